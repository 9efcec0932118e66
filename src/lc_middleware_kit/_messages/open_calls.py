"""Tool calls that have no result, for which a provider answers 400 to the whole history."""

from collections.abc import Callable, Sequence

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage

from lc_middleware_kit._messages.tool_results import outcome_unknown


def open_calls(messages: Sequence[AnyMessage]) -> list[tuple[int, AIMessage, ToolCall]]:
    """Each tool call with no result, with the index where its result belongs and its message."""
    found = []
    for index, message in enumerate(messages):
        if message.type == "ai" and message.tool_calls:
            end = index + 1
            answered = set()
            while end < len(messages) and (result := messages[end]).type == "tool":
                answered.add(result.tool_call_id)
                end += 1
            found += [(end, message, call) for call in message.tool_calls if call["id"] not in answered]
    return found


def close_open_calls(
    messages: list[AnyMessage], result: Callable[[AIMessage, ToolCall], ToolMessage] | None = None
) -> list[AnyMessage]:
    """Give every tool call a result, by default of an unknown outcome. The same list if none was missing."""
    if not (missing := open_calls(messages)):
        return messages
    closed = list(messages)
    for index, message, call in reversed(missing):
        closed.insert(index, result(message, call) if result else outcome_unknown(call))
    return closed
