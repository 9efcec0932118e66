"""Tool results: how a call ended, and the results that the kit gives in a tool's place."""

from collections.abc import Sequence
from typing import Literal, cast

from langchain_core.messages import BaseMessage, ToolCall, ToolMessage
from langgraph.types import Command

from lc_middleware_kit._messages.metadata import METADATA_KEY, kit_metadata

ToolOutcome = Literal[
    "success",
    "error",
    "unknown",
    "invalid",
    "refused",
    "limited",
    "rejected",
    "cancelled",
    "expired",
    "waiting",
]
"""How a call ended. The first three mean that the tool ran, or may have; the rest that it did not."""


def result_for(call: ToolCall, outcome: ToolOutcome, text: str) -> ToolMessage:
    """Answer a tool call in the tool's place."""
    return ToolMessage(
        text,
        name=call["name"],
        tool_call_id=call["id"],
        status="success" if outcome == "success" else "error",
        response_metadata={METADATA_KEY: {"outcome": outcome}},
    )


def outcome_unknown(call: ToolCall, cause: str = "was cut off") -> ToolMessage:
    return result_for(
        call,
        "unknown",
        f"The outcome is unknown: the call {cause} and may or may not have taken effect. "
        "Do not repeat it; tell the user to check.",
    )


def outcome_of(message: ToolMessage) -> ToolOutcome:
    return cast("ToolOutcome", kit_metadata(message).get("outcome", message.status))


def tool_messages(result: object) -> list[ToolMessage]:
    """The tool messages in whatever a tool call returned: a message, a command or a list of both."""
    if isinstance(result, Command) and isinstance(result.update, dict):
        return tool_messages(result.update.get("messages"))
    if isinstance(result, list | tuple):
        return [message for item in result for message in tool_messages(item)]
    return [result] if isinstance(result, ToolMessage) else []


def as_approved(call: ToolCall) -> ToolCall:
    """Tell the middleware inside that a person approved this call, so that it may run only once."""
    return cast("ToolCall", {**call, METADATA_KEY: "approved"})


def as_unasked(call: ToolCall) -> ToolCall:
    """Tell the middleware inside that this action may run only once, and that nobody has seen it."""
    return cast("ToolCall", {**call, METADATA_KEY: "unasked"})


def is_approved(call: ToolCall) -> bool:
    return call.get(METADATA_KEY) == "approved"


def is_action(call: ToolCall) -> bool:
    """Whether a call may run only once, approved or not."""
    return METADATA_KEY in call


def asked_again(messages: Sequence[BaseMessage]) -> str | None:
    """The id of the kept approval whose call the last AI message repeats, if the kit wrote that message."""
    author = next((message for message in reversed(messages) if message.type == "ai"), None)
    return None if author is None else kit_metadata(author).get("approval")
