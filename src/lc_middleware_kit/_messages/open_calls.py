"""Tool calls that have no result, for which a provider answers 400 to the whole history."""

from collections.abc import Callable, Sequence

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage

from lc_middleware_kit._messages.metadata import add_metadata, kit_metadata
from lc_middleware_kit._messages.tool_results import outcome_unknown

LATE_RESULTS = "lc_kit_late_results_v1"
"""State key: by action id, the results that approval gave to calls that a new message left open."""


def open_calls(messages: Sequence[AnyMessage]) -> list[tuple[int, AIMessage, ToolCall]]:
    """Each tool call with no real result, with the index where its result belongs and its message."""
    found = []
    for index, message in enumerate(messages):
        if message.type == "ai" and message.tool_calls:
            end = index + 1
            answered = set()
            while end < len(messages) and (result := messages[end]).type == "tool":
                if not _is_provisional(result):
                    answered.add(result.tool_call_id)
                end += 1
            found += [(end, message, call) for call in message.tool_calls if call["id"] not in answered]
    return found


def close_open_calls(
    messages: list[AnyMessage], known: Callable[[AIMessage, ToolCall], ToolMessage | None] = lambda *_: None
) -> list[AnyMessage]:
    """Give every tool call a result, and return the same list if none was missing.

    A result that is not `known` is provisional: middleware further in, which may know it, replaces it.
    """
    if not (missing := open_calls(messages)):
        return messages
    closed: list[AnyMessage | None] = [None if _is_provisional(message) else message for message in messages]
    for index, message, call in reversed(missing):
        closed.insert(index, known(message, call) or add_metadata(outcome_unknown(call), provisional=True))
    return [message for message in closed if message is not None]


def _is_provisional(message: AnyMessage) -> bool:
    return "provisional" in kit_metadata(message)
