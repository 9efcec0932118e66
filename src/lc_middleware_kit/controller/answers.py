"""A reviewer's answer, checked against the thread before anything runs."""

from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AnyMessage
from langgraph.types import Command, StateSnapshot

from lc_middleware_kit._graph.compat import node_before_tools
from lc_middleware_kit._graph.config import tools_of
from lc_middleware_kit._messages.turns import turn_start
from lc_middleware_kit._text import well_formed
from lc_middleware_kit.approval.decisions import (
    DECISIONS,
    NO_CONTEXT,
    Decision,
    decision_problem,
    is_question,
    same_decision,
)
from lc_middleware_kit.approval.ids import action_id
from lc_middleware_kit.approval.kept import call_again
from lc_middleware_kit.approval.record import Record
from lc_middleware_kit.controller.errors import (
    ApprovalExpiredError,
    ApprovalNotPendingError,
    ContextMissingError,
    InvalidAnswerError,
    ThreadBusyError,
)
from lc_middleware_kit.controller.thread import Thread
from lc_middleware_kit.errors import ConfigurationError

_NOTHING_WAITS = "No such approval waits on this thread. Nothing was run."


@dataclass(frozen=True)
class Answer:
    approval_id: str
    decision: Decision

    @classmethod
    def of(
        cls,
        decision: str,
        approval_id: str,
        reason: str | None,
        args: dict[str, Any] | None,
        reviewer: str | None,
    ) -> "Answer":
        if decision not in DECISIONS:
            raise ConfigurationError(f"decision must be one of: {', '.join(DECISIONS)}.")
        if not isinstance(approval_id, str) or not approval_id:
            raise ConfigurationError("approval_id must be the id of one of the response's approvals.")
        if (decision == "edit") != (args is not None):
            raise ConfigurationError('args goes with decision="edit", and holds all of the new arguments.')
        if not isinstance(reason, str | None) or not isinstance(reviewer, str | None):
            raise ConfigurationError("reason and reviewer must be text.")
        notes = {"message": reason, "reviewer": reviewer}
        said: Decision = {"type": decision} | {key: well_formed(text) for key, text in notes.items() if text}
        return cls(approval_id, said | ({"edited_action": {"args": args}} if decision == "edit" else {}))

    @classmethod
    def within(cls, command: Command[Any], thread: Thread) -> "Answer | None":
        """The answer, if all that a command does is to decide one approval."""
        if (
            isinstance(command.resume, dict)
            and len(command.resume) == 1
            and not (command.update or command.goto)
        ):
            ((approval_id, decision),) = command.resume.items()
            # A tool that was approved may ask a question of its own, but that has another id.
            if approval_id in thread.records and isinstance(decision, dict):
                return cls(approval_id, decision)
        return None

    async def as_input(self, thread: Thread, snapshot: StateSnapshot, context: object) -> Command[Any]:
        """The scrubbed input that carries the turn on. `thread.records` has been read."""
        if self.approval_id not in thread.records:
            raise ApprovalNotPendingError(_NOTHING_WAITS)
        record = thread.records[self.approval_id]
        is_paused_on = any(item.id == record.id and is_question(item) for item in snapshot.interrupts)
        if record.has_expired:
            await record.close()
            if thread.approval and thread.records.claimed:
                thread.approval.log_closed([record], None)
            raise _refusal(record)
        if record.decision:
            # The same answer finishes a turn in which the worker or the model failed.
            has_failed = is_paused_on or (
                snapshot.tasks and not snapshot.interrupts and _is_of_this_turn(record, snapshot)
            )
            if not has_failed or self.decision.get("type") != record.decided_as:
                raise _refusal(record)
        elif not (is_paused_on or record.is_kept):
            raise ApprovalNotPendingError(_NOTHING_WAITS)
        decision = await self._checked(thread, record, context)
        if record.decision and not same_decision(record.decision, decision):
            raise _refusal(record)
        if not record.decision and not is_paused_on:
            await _call_again(thread, record, snapshot)
        # This run holds the thread, so an action that another run began is reported, and not waited for.
        begun = {other.id: other.decision for other in thread.records if other.may_be_running}
        return Command(resume={**begun, record.id: decision})

    async def _checked(self, thread: Thread, record: Record, context: object) -> Decision:
        tool = tools_of(thread.agent).get(record.tool)
        if problem := decision_problem(self.decision, record.asked["allowed"], record.tool, tool):
            raise InvalidAnswerError(problem)
        if record.lacks_context(context):
            raise ContextMissingError(NO_CONTEXT)
        unsent = ("reviewer",) if self.decision["type"] == "reject" else ("reviewer", "message")
        notes = {key: await thread.mask_note(self.decision[key]) for key in unsent if key in self.decision}
        sent = {key: value for key, value in self.decision.items() if key not in notes}
        decision: Decision = (await thread.mask(Command(resume=sent))).resume
        if thread.boundary and thread.boundary.session.has_lost_values(decision.get("edited_action")):
            raise InvalidAnswerError(
                "The edit holds a value that the guard removes for good, so it could not run."
            )
        return decision | notes


def check_applied(record: Record, decision: object, problem: str) -> None:
    """After the run: raise unless this decision is the one on record."""
    if record.id in record.records.claimed and not record.has_expired:
        return
    if record.is_open:
        error = ContextMissingError if problem == NO_CONTEXT else InvalidAnswerError
        raise error(problem or "Other middleware stopped the call before the answer was taken.")
    if not isinstance(decision, dict) or not record.decision or not same_decision(record.decision, decision):
        raise _refusal(record)


def _refusal(record: Record) -> Exception:
    if record.has_expired:
        return ApprovalExpiredError("This approval has expired. Nothing was run.")
    return ApprovalNotPendingError(
        f"This approval was decided already ({record.decided_as}), and its outcome is: {record.outcome}. "
        "This answer changed nothing."
    )


async def _call_again(thread: Thread, record: Record, snapshot: StateSnapshot) -> None:
    """Bring a kept call back to the end of the conversation, with its tool about to run."""
    keeps = thread.approval is not None and thread.approval.keeps
    calls = _actions(snapshot.values["messages"])
    if any(not (keeps and item.id in calls) for item in snapshot.interrupts):
        raise ThreadBusyError("The thread is paused on another question, which this answer would cancel.")
    closed = await thread.close_last_step(snapshot)
    # The hooks after the model passed this call once, and a limit among them would count it twice.
    await thread.update({"messages": [*closed, call_again(record)]}, node_before_tools(thread.agent))


def _is_of_this_turn(record: Record, snapshot: StateSnapshot) -> bool:
    messages = snapshot.values.get("messages", [])
    return record.id in _actions(messages[turn_start(messages) + 1 :])


def _actions(messages: list[AnyMessage]) -> set[str]:
    return {action_id(m, call) for m in messages if m.type == "ai" for call in m.tool_calls}
