"""A reviewer's answer, checked against the thread before anything runs."""

from dataclasses import dataclass
from typing import Any

from langgraph.types import Command, StateSnapshot

from lc_middleware_kit._graph.config import tools_of
from lc_middleware_kit._messages.turns import turn_start
from lc_middleware_kit.approval.decisions import DECISIONS, Decision, decision_problem, is_question
from lc_middleware_kit.approval.ids import action_id
from lc_middleware_kit.controller.errors import ApprovalNotPendingError, InvalidAnswerError
from lc_middleware_kit.controller.thread import Thread
from lc_middleware_kit.errors import ConfigurationError


@dataclass(frozen=True)
class Answer:
    approval_id: str
    decision: Decision

    @classmethod
    def of(cls, decision: str, approval_id: str, reason: str | None, args: dict[str, Any] | None) -> "Answer":
        if decision not in DECISIONS:
            raise ConfigurationError(f"decision must be one of: {', '.join(DECISIONS)}.")
        if not isinstance(approval_id, str) or not approval_id:
            raise ConfigurationError("approval_id must be the id of one of the response's approvals.")
        if (decision == "edit") != (args is not None):
            raise ConfigurationError('args goes with decision="edit", and holds all of the new arguments.')
        if decision == "edit":
            return cls(approval_id, {"type": decision, "edited_action": {"args": args}})
        return cls(
            approval_id,
            {"type": decision, **({"message": reason} if reason and decision == "reject" else {})},
        )

    async def as_input(self, thread: Thread, snapshot: StateSnapshot) -> Command[Any] | None:
        """The scrubbed input that carries the turn on."""
        asked = next(
            (item.value for item in snapshot.interrupts if item.id == self.approval_id and is_question(item)),
            None,
        )
        if asked is None:
            if snapshot.tasks and not snapshot.interrupts and self._is_of_this_turn(snapshot):
                return None  # It was answered, and then the worker or the model failed.
            raise ApprovalNotPendingError("No such approval waits on this thread. Nothing was run.")
        tool = tools_of(thread.agent).get(asked["name"])
        if problem := decision_problem(self.decision, asked["allowed_decisions"], asked["name"], tool):
            raise InvalidAnswerError(problem)
        command: Command[Any] = await thread.mask(Command(resume={self.approval_id: self.decision}))
        edit = command.resume[self.approval_id].get("edited_action")  # type: ignore[index]
        if thread.boundary and thread.boundary.session.has_lost_values(edit):
            raise InvalidAnswerError(
                "The edit holds a value that the guard removes for good, so it could not run."
            )
        return command

    def _is_of_this_turn(self, snapshot: StateSnapshot) -> bool:
        messages = snapshot.values["messages"]
        turn = messages[turn_start(messages) + 1 :]
        return any(
            action_id(m, call) == self.approval_id for m in turn if m.type == "ai" for call in m.tool_calls
        )
