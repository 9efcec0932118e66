"""Repairs without which a provider answers 400 to a history."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage

from lc_middleware_kit._core.notes import answer

_THINKING = ("thinking", "redacted_thinking", "reasoning")


def outcome_unknown(call: ToolCall, cause: str = "was cut off") -> ToolMessage:
    return answer(
        call,
        "unknown",
        f"The outcome is unknown: the call {cause} and may or may not have taken effect. "
        "Do not repeat it; tell the user to check.",
    )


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


def answer_open_calls(
    messages: list[AnyMessage],
    answer_for: Callable[[AIMessage, ToolCall], ToolMessage] = lambda _, call: outcome_unknown(call),
) -> list[AnyMessage]:
    """Give every tool call a result. Returns the same list when none was missing."""
    missing = open_calls(messages)
    repaired = list(messages) if missing else messages
    for index, message, call in reversed(missing):
        repaired.insert(index, answer_for(message, call))
    return repaired


def is_thinking(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") in _THINKING


def drop_thinking(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Drop thinking blocks, which are valid only after the exact prefix that they were made for."""
    kept: list[AnyMessage] = []
    for message in messages:
        if (
            message.type == "ai"
            and isinstance(message.content, list)
            and any(map(is_thinking, message.content))
        ):
            content = [block for block in message.content if not is_thinking(block)]
            if content or message.tool_calls:
                kept.append(message.model_copy(update={"content": content}))
        else:
            kept.append(message)
    return kept
