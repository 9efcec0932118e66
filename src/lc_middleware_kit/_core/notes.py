"""What the kit records on messages: in `response_metadata`, which no provider is sent."""

from collections.abc import Mapping
from traceback import walk_tb
from typing import Any, Literal, TypeVar, cast

from langchain_core.messages import BaseMessage, ToolCall, ToolMessage
from langgraph.types import Command

# The key carries the format's version, since notes are stored with their messages.
NOTES = "lc_kit_v1"

Message = TypeVar("Message", bound=BaseMessage)

ToolOutcome = Literal["success", "error", "unknown", "invalid", "refused", "limited", "rejected", "cancelled"]
"""How a call ended. The first three mean that the tool ran, or may have; the rest that it did not."""


def notes(message: BaseMessage) -> Mapping[str, Any]:
    return cast("Mapping[str, Any]", message.response_metadata.get(NOTES, {}))


def annotate(message: Message, **facts: Any) -> Message:
    """Add notes, in place, to a message that is not yet in graph state."""
    message.response_metadata = {**message.response_metadata, NOTES: {**notes(message), **facts}}
    return message


def answer(call: ToolCall, outcome: ToolOutcome, text: str) -> ToolMessage:
    """Answer a tool call in the tool's place."""
    return ToolMessage(
        text,
        name=call["name"],
        tool_call_id=call["id"],
        status="success" if outcome == "success" else "error",
        response_metadata={NOTES: {"outcome": outcome}},
    )


def prefaced(message: ToolMessage, text: str) -> ToolMessage:
    """A result with a line for the model before it, which `text_of` leaves out again."""
    body = message.content
    content = f"{text}\n{body}" if isinstance(body, str) else [{"type": "text", "text": f"{text}\n"}, *body]
    return annotate(message.model_copy(update={"content": content}), is_prefaced=True)


def text_of(message: BaseMessage) -> str:
    text = str(message.text)
    return text.partition("\n")[2] if notes(message).get("is_prefaced") else text


def outcome_of(message: ToolMessage) -> ToolOutcome:
    return cast("ToolOutcome", notes(message).get("outcome", message.status))


def messages_in(result: object) -> list[BaseMessage]:
    """The messages in whatever a tool call returned: a message, a command or a list of both."""
    if isinstance(result, Command) and isinstance(result.update, dict):
        return messages_in(result.update.get("messages"))
    if isinstance(result, list | tuple):
        return [message for item in result for message in messages_in(item)]
    return [result] if isinstance(result, BaseMessage) else []


def tool_messages(result: object) -> list[ToolMessage]:
    return [message for message in messages_in(result) if isinstance(message, ToolMessage)]


def error_kind(error: BaseException) -> str:
    """The name of an error's class. The guard's value-free copy of an error keeps the original's."""
    return cast("str", getattr(error, "original_kind", type(error).__name__))


def error_place(error: BaseException) -> str:
    """Where an error was raised, innermost first, with none of the text or source lines of a traceback."""
    frames = [f"{frame.f_code.co_filename}:{line}" for frame, line in walk_tb(error.__traceback__)]
    return " < ".join(frames[:-4:-1])


def as_approved(call: ToolCall) -> ToolCall:
    """Tell the layers inside that this call may run only once."""
    return cast("ToolCall", {**call, NOTES: "approved"})


def is_approved(call: ToolCall) -> bool:
    return NOTES in call
