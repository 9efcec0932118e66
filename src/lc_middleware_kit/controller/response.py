"""What the controller returns."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, field_validator

from lc_middleware_kit._text import well_formed

Status = Literal["success", "pending_approval", "interrupted", "pii_blocked", "limit_reached", "error"]


class _Model(BaseModel):
    model_config = ConfigDict(defer_build=True)  # Building the schemas would slow every import.

    @field_validator("*", mode="before")
    @classmethod
    def _fit_for_json(cls, value: Any) -> Any:
        if type(value) is dict:
            return {cls._fit_for_json(key): cls._fit_for_json(item) for key, item in value.items()}
        if type(value) is list:
            return [cls._fit_for_json(item) for item in value]
        return well_formed(value) if isinstance(value, str) else value


class Approval(_Model):
    """A tool call that waits for a person.

    Attributes:
        id: What `resume_agent` takes as `approval_id`.
        thread_id: The conversation that it belongs to.
        tool: The tool's name.
        args: The arguments, with real values.
        allowed_decisions: What the reviewer may answer.
        requested_at: When the model asked. Release 0.1.0 stored no times.
        expires_at: When it can no longer be answered, if ever.
        cursor: What `pending_approvals` takes as `after`, for the page that follows this approval.
        problem: In the inbox, `wrong_key` if the guard's keys do not open its thread. It then has no `args`.
    """

    id: str
    thread_id: str = ""
    tool: str
    args: dict[str, Any]
    allowed_decisions: list[str]
    requested_at: datetime | None = None
    expires_at: datetime | None = None
    cursor: str = ""
    problem: str | None = None


class ApprovalRecord(_Model):
    """One approval in a thread's history.

    Attributes:
        id: The approval's id.
        thread_id: The conversation that it belongs to.
        tool: The tool's name.
        args: The arguments as they ran, or else as they were shown, with real values.
        decision: `approve`, `edit` or `reject`. None if nobody has answered.
        reviewer: Who answered, if the answer said.
        reason: Why, if the answer said.
        outcome: `success` or `error` if the tool ran, and `unknown` if it began and no end is on record.
            Otherwise it did not run: `pending`, `rejected`, `cancelled`, `expired`, or `refused` or
            `invalid` if the guard or the tool's schema stopped it after its approval.
        requested_at: When the model asked. Release 0.1.0 stored no times.
        expires_at: When it expires or would have, if ever.
        decided_at: When it was answered or cancelled, or expired.
        finished_at: When the tool ended.
    """

    id: str
    thread_id: str
    tool: str
    args: dict[str, Any]
    decision: str | None
    reviewer: str | None
    reason: str | None
    outcome: str
    requested_at: datetime | None
    expires_at: datetime | None
    decided_at: datetime | None
    finished_at: datetime | None


class Pause(_Model):
    """An interrupt that is not one of the kit's approvals.

    Attributes:
        id: Its key in `Command(resume={id: answer})`, which `invoke_agent` takes as the message.
        value: What it asks, as JSON data.
    """

    id: str
    value: Any


class Failure(_Model):
    """Why a turn did not finish.

    Attributes:
        code: A stable name for the cause.
        detail: One line for the developer. It has a provider's scrubbed message and request id, and of
            any other error that is not the kit's, only the class.
    """

    code: str
    detail: str


class AgentResponse(_Model):
    """How a turn ended, or where it paused.

    Attributes:
        status: Which of the two, and how.
        message: For the end user: the reply on `success`, and otherwise a notice in their language.
        thread_id: The thread, for the next call.
        approvals: The calls that wait for a person, those kept from earlier turns included.
        cancelled_approvals: Those that this message cancelled.
        interrupts: The other interrupts that wait.
        pii_type: The type that was blocked.
        limit: The limit that ended the turn or refused a tool call.
        error: The cause, on `error`, `limit_reached` and `pii_blocked`.
        structured_response: The agent's `response_format`, with real values.
        tools_run: Each call of this turn that ran, or may have, by its tool's name. A resume goes on
            with the same turn, so its list repeats the earlier calls.
        unknown_outcomes: The tools whose effect is not known, after a crash or timeout. It includes a call
            that an earlier turn left unfinished.
        refused_tools: The tools that the guard, a limit or the selector did not let run.
        refusal_reasons: By tool, what the model was told, which names the setting behind it.
        unknown_placeholders: What the model made up even when asked again. The reply has marks such as
            `[UNKNOWN_EMAIL]` in their places.
        model: The model that answered last.
        truncated: The reply was cut short by the token limit.
    """

    status: Status
    message: str
    thread_id: str
    approvals: list[Approval] = []
    cancelled_approvals: list[Approval] = []
    interrupts: list[Pause] = []
    pii_type: str | None = None
    limit: str | None = None
    error: Failure | None = None
    structured_response: Any = None
    tools_run: list[str] = []
    unknown_outcomes: list[str] = []
    refused_tools: list[str] = []
    refusal_reasons: dict[str, str] = {}
    unknown_placeholders: list[str] = []
    model: str | None = None
    truncated: bool = False


class StreamEvent(_Model):
    """One step of a streamed turn.

    Attributes:
        kind: `text` adds to the reply. `reset` withdraws the text of a failed attempt. `tool_start`
            and `tool_end` surround each attempt at a tool. `response` comes once, last.
        text: The text that is added, or withdrawn, with real values.
        tool: The tool's name.
        outcome: How the tool ended: `success` or `error`.
        response: The turn's result.
    """

    kind: Literal["text", "reset", "tool_start", "tool_end", "response"]
    text: str = ""
    tool: str | None = None
    outcome: str | None = None
    response: AgentResponse | None = None
