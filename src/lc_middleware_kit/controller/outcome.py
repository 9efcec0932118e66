"""Builds the response from what a run left behind."""

from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langgraph.types import Interrupt
from pydantic_core import to_jsonable_python

from lc_middleware_kit._graph.config import tools_of
from lc_middleware_kit._messages.finish_reasons import has_broken_call, is_truncated
from lc_middleware_kit._messages.metadata import kit_metadata
from lc_middleware_kit._messages.tool_results import asked_again, outcome_of, tool_messages
from lc_middleware_kit._messages.turns import turn_start
from lc_middleware_kit.approval.decisions import is_question
from lc_middleware_kit.approval.edits import text_of
from lc_middleware_kit.approval.ids import action_id
from lc_middleware_kit.controller.approvals import as_approval, waiting
from lc_middleware_kit.controller.errors import ApprovalExpiredError, ApprovalNotPendingError
from lc_middleware_kit.controller.failures import error_fields, failure_fields
from lc_middleware_kit.controller.notices import Language, notice
from lc_middleware_kit.controller.response import AgentResponse, Pause
from lc_middleware_kit.controller.thread import Thread
from lc_middleware_kit.privacy import VaultKeyError

_RAN = ("success", "error", "unknown")
_STOCK_LIMIT = "Tool call limit exceeded."


@dataclass
class Outcome:
    """The run's last state and interrupts, with placeholders, and the error that ended it.

    Attributes:
        questions: The approvals that the thread was paused on when the run began.
        cut_off: The tools of calls from before this run, whose outcome it found to be unknown.
        finished_calls: The ids of the calls that have ended in a step that has not.
    """

    values: dict[str, Any] = field(default_factory=dict)
    interrupts: list[Interrupt[Any]] = field(default_factory=list)
    questions: list[Interrupt[Any]] = field(default_factory=list)
    is_paused: bool = False
    error: Exception | None = None
    cut_off: list[str] = field(default_factory=list)
    finished_calls: set[str] = field(default_factory=set)

    @property
    def running_tools(self) -> list[str]:
        last = self.values.get("messages", [])[-1:]
        calls = [call for message in last if message.type == "ai" for call in message.tool_calls]
        return [call["name"] for call in calls if call["id"] not in self.finished_calls]

    @property
    def turn(self) -> list[AnyMessage]:
        """The messages since the user's last, or since a reviewer's late answer."""
        messages = self.values.get("messages", [])
        turn: list[AnyMessage] = messages[turn_start(messages) + 1 :]
        return turn[max((index for index, m in enumerate(turn) if asked_again([m])), default=0) :]

    def response(self, thread: Thread, language: Language) -> AgentResponse:
        turn, is_unreadable = self.turn, isinstance(self.error, VaultKeyError)
        others = [thread.restore(item) for item in self.interrupts if not is_question(item)]
        fields: dict[str, Any] = {
            "thread_id": thread.id,
            "approvals": [] if is_unreadable else waiting(thread, [*self.questions, *self.interrupts]),
            "interrupts": [
                Pause(id=item.id, value=to_jsonable_python(item.value, fallback=repr)) for item in others
            ],
            **_activity(turn, thread, self.values.get("structured_response") is not None),
        }
        fields["unknown_outcomes"][:0] = self.cut_off
        if thread.saver is not None:
            claimed = [thread.records[action] for action in thread.records.claimed]
            fields["cancelled_approvals"] = [
                as_approval(thread, record)
                for record in claimed
                if record.is_for_a_person and record.outcome == "cancelled"
            ]
        if self.error is not None:
            self._add_unstored_actions(thread, turn, fields)
            # The approval layer logs the crashes of actions, and lets none through.
            tools = dict.fromkeys(tool for tool in self.running_tools if not thread.is_gated(tool))
            fields.update(failure_fields(self.error, language, thread.id, " or ".join(tools)))
            is_refusal = isinstance(self.error, ApprovalNotPendingError | ApprovalExpiredError)
            if not is_refusal and self._has_acted(thread):
                fields["message"] = notice("failed_after_acting", language)  # Not "try again".
            elif fields["status"] == "limit_reached" and fields["tools_run"]:
                fields["message"] = notice("limit_after_acting", language)
        elif self.is_paused:
            status = "pending_approval" if any(map(is_question, self.interrupts)) else "interrupted"
            # Where approvals are kept, the user who reads this is not the one who approves.
            is_kept = status == "pending_approval" and thread.approval and thread.approval.keeps
            fields.update(status=status, message=notice("waiting" if is_kept else status, language))
        else:
            fields.update(self._ending(thread, turn, language, has_acted=bool(fields["tools_run"])))
        return AgentResponse(**fields)

    def _has_acted(self, thread: Thread) -> bool:
        return thread.saver is not None and any(
            thread.records[a].outcome in _RAN for a in thread.records.begun
        )

    def _add_unstored_actions(self, thread: Thread, turn: list[AnyMessage], fields: dict[str, Any]) -> None:
        """The run failed before their step ended, so only their records tell of them."""
        stored = {message.tool_call_id for message in tool_messages(turn)}
        told = {
            action_id(m, call)
            for m in turn
            if m.type == "ai"
            for call in m.tool_calls
            if call["id"] in stored
        }
        for action in dict.fromkeys(thread.records.begun if thread.saver else ()):
            record = thread.records[action]
            if action not in told and record.outcome in _RAN:
                fields["tools_run"].append(record.tool)
                fields["unknown_outcomes"] += [record.tool] * (record.outcome == "unknown")

    def _ending(
        self, thread: Thread, turn: list[AnyMessage], language: Language, has_acted: bool
    ) -> dict[str, Any]:
        """The last message is the reply. It may be that of a tool that returns directly."""
        structured = thread.restore({"structured_response": self.values.get("structured_response")})
        has_receipt = structured["structured_response"] is not None
        last = next((m for m in reversed(turn) if m.type == "ai" or not has_receipt), None)
        if isinstance(last, AIMessage) and has_broken_call(last):
            return error_fields(
                "invalid_tool_call", "A tool call was cut off or malformed, and did not run.", language
            )
        outcome = outcome_of(last) if isinstance(last, ToolMessage) else "success"
        if outcome == "success":
            text = thread.restore(text_of(last)) if last else ""
            is_silent = has_acted and not has_receipt and not text.strip()
            return {
                **structured,
                "status": "success",
                "message": notice("done", language) if is_silent else text,
            }
        if outcome in ("rejected", "waiting"):
            return {"status": "success", "message": notice(outcome, language)}
        return error_fields("tool_failed", f"A tool that returns directly ended as {outcome}.", language)


def _activity(turn: list[AnyMessage], thread: Thread, is_structured: bool) -> dict[str, Any]:
    tools = tools_of(thread.agent)
    calls = [(m, call) for m in turn if m.type == "ai" for call in m.tool_calls]
    unrecorded = {
        c["id"] for m, c in calls if thread.is_gated(c["name"]) and action_id(m, c) not in thread.records
    }

    def ending(message: ToolMessage) -> str:
        """Other middleware answers a call that it stops with a plain error."""
        is_stopped = message.tool_call_id in unrecorded or message.text.startswith(_STOCK_LIMIT)
        return "refused" if is_stopped and outcome_of(message) == "error" else outcome_of(message)

    def is_no_tools(message: ToolMessage) -> bool:
        """The agent also answers a structured response, and a name that the model invented, as a tool."""
        return (
            message.name not in tools
            and "outcome" not in kit_metadata(message)
            and (is_structured or message.status == "error")
        )

    results = [(m, ending(m)) for m in tool_messages(turn) if m.name and not is_no_tools(m)]
    refusals = {m.name: str(m.text) for m, outcome in results if outcome in ("refused", "limited")}
    reply = next((m for m in reversed(turn) if m.type == "ai"), None)
    return {
        "tools_run": [m.name for m, outcome in results if outcome in _RAN],
        "unknown_outcomes": [m.name for m, outcome in results if outcome == "unknown"],
        "refused_tools": list(refusals),
        "refusal_reasons": refusals,
        "limit": next((kit_metadata(m).get("limit") for m, outcome in results if outcome == "limited"), None),
        "unknown_placeholders": [p for m in turn for p in kit_metadata(m).get("unknown_placeholders", ())],
        "model": reply and reply.response_metadata.get("model_name"),
        "truncated": reply is not None and is_truncated(reply),
    }
