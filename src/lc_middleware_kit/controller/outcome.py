"""Builds the response from what a run left behind."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain.agents.middleware import PIIDetectionError
from langchain.agents.middleware.model_call_limit import ModelCallLimitExceededError
from langchain.agents.middleware.tool_call_limit import ToolCallLimitExceededError
from langchain_core.exceptions import ModelError
from langchain_core.messages import AnyMessage, ToolMessage
from langgraph.errors import GraphRecursionError
from langgraph.types import Interrupt
from pydantic_core import to_jsonable_python

from lc_middleware_kit._graph.config import tools_of
from lc_middleware_kit._messages.metadata import kit_metadata
from lc_middleware_kit._messages.tool_results import outcome_of, tool_messages
from lc_middleware_kit._messages.turns import turn_start
from lc_middleware_kit._tracebacks import error_kind, error_place
from lc_middleware_kit.approval.decisions import is_question
from lc_middleware_kit.approval.edits import text_of
from lc_middleware_kit.controller.notices import Language, notice
from lc_middleware_kit.controller.response import AgentResponse, Approval, Failure, Pause
from lc_middleware_kit.controller.thread import Thread
from lc_middleware_kit.errors import KitError, LimitReachedError

_STOCK_LIMITS = (
    (ModelCallLimitExceededError, "model_calls"),
    (ToolCallLimitExceededError, "tool_calls"),
    (GraphRecursionError, "recursion_limit"),
)


@dataclass
class Outcome:
    """The run's last state and interrupts, with placeholders, and the error that ended it."""

    values: dict[str, Any] = field(default_factory=dict)
    interrupts: list[Interrupt[Any]] = field(default_factory=list)
    is_paused: bool = False
    error: Exception | None = None

    def response(self, thread: Thread, language: Language) -> AgentResponse:
        messages = self.values.get("messages", [])
        turn = messages[turn_start(messages) + 1 :]
        approvals = approvals_in(thread, self.interrupts, turn)
        others = [thread.restore(item) for item in self.interrupts if not is_question(item)]
        fields: dict[str, Any] = {
            "thread_id": thread.id,
            "approvals": approvals,
            "interrupts": [
                Pause(id=item.id, value=to_jsonable_python(item.value, fallback=repr)) for item in others
            ],
            **_activity(turn, tools_of(thread.agent), self.values.get("structured_response") is not None),
        }
        if self.error is not None:
            fields.update(_failure(self.error, language))
        elif self.is_paused:
            status = "pending_approval" if approvals else "interrupted"
            fields.update(status=status, message=notice(status, language))
        else:
            fields.update(self._ending(thread, turn, language))
        return AgentResponse(**fields)

    def _ending(self, thread: Thread, turn: list[AnyMessage], language: Language) -> dict[str, Any]:
        """The last message is the reply. It may be that of a tool that returns directly."""
        structured = thread.restore({"structured_response": self.values.get("structured_response")})
        has_receipt = structured["structured_response"] is not None
        last = next((m for m in reversed(turn) if m.type == "ai" or not has_receipt), None)
        outcome = outcome_of(last) if isinstance(last, ToolMessage) else "success"
        if outcome == "success":
            return {
                **structured,
                "status": "success",
                "message": thread.restore(text_of(last)) if last else "",
            }
        if outcome == "rejected":
            return {"status": "success", "message": notice(outcome, language)}
        failure = Failure(code="tool_failed", detail=f"A tool that returns directly ended as {outcome}.")
        return {"status": "error", "message": notice(failure.code, language), "error": failure}


def approvals_in(
    thread: Thread, interrupts: Sequence[Interrupt[Any]], turn: Sequence[AnyMessage] = ()
) -> list[Approval]:
    """The kit's own interrupts, restored, in the order in which the model asked."""
    order = {call["id"]: index for m in turn if m.type == "ai" for index, call in enumerate(m.tool_calls)}
    asked = sorted(
        (thread.restore(i).value for i in interrupts if is_question(i)),
        key=lambda q: order.get(q["tool_call_id"], 0),
    )
    return [
        Approval(
            id=q["id"],
            tool=q["name"],
            args=q["args"],
            allowed_decisions=q["allowed_decisions"],
        )
        for q in asked
    ]


def _activity(turn: list[AnyMessage], tools: Collection[str], is_structured: bool) -> dict[str, Any]:
    def is_no_tools(message: ToolMessage) -> bool:
        """The agent also answers a structured response, and a name that the model invented, as a tool."""
        return (
            message.name not in tools
            and "outcome" not in kit_metadata(message)
            and (is_structured or message.status == "error")
        )

    results = [(m, outcome_of(m)) for m in tool_messages(turn) if m.name and not is_no_tools(m)]
    refusals = {m.name: str(m.text) for m, outcome in results if outcome in ("refused", "limited")}
    return {
        "tools_run": [m.name for m, outcome in results if outcome in ("success", "error", "unknown")],
        "unknown_outcomes": [m.name for m, outcome in results if outcome == "unknown"],
        "refused_tools": list(refusals),
        "refusal_reasons": refusals,
        "limit": next((kit_metadata(m).get("limit") for m, outcome in results if outcome == "limited"), None),
        "model": next(
            (m.response_metadata.get("model_name") for m in reversed(turn) if m.type == "ai"), None
        ),
    }


def _failure(error: Exception, language: Language) -> dict[str, Any]:
    # Only the kit's own errors are known to hold no personal data.
    detail = str(error) if isinstance(error, KitError) else error_kind(error)
    if isinstance(error, PIIDetectionError):
        was_typed = getattr(error, "source", "input") == "input"
        message = notice("pii_blocked" if was_typed else "pii_found", language, error.pii_type)
        failure = Failure(code="pii_blocked", detail=detail)
        return {"status": "pii_blocked", "message": message, "pii_type": error.pii_type, "error": failure}
    stock_limit = next((name for kind, name in _STOCK_LIMITS if isinstance(error, kind)), None)
    if limit := error.limit if isinstance(error, LimitReachedError) else stock_limit:
        failure = Failure(code="limit_reached", detail=detail)
        return {
            "status": "limit_reached",
            "message": notice(failure.code, language),
            "limit": limit,
            "error": failure,
        }
    if isinstance(error, KitError):
        code = error.code
    else:
        code = "model_error" if isinstance(error, ModelError) else "run_failed"
        logging.getLogger("lc_middleware_kit").error(
            "A turn failed with %s at %s", detail, error_place(error)
        )
    return {"status": "error", "message": notice(code, language), "error": Failure(code=code, detail=detail)}
