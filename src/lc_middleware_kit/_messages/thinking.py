"""Thinking blocks are valid only after the exact tools and messages that they were made for.

A layer that changes this prefix gives each version of it a name. Replies that think are stamped with
the name, and later requests keep only the thinking that bears the current one. What was dropped
stays dropped, whatever else happens to the history.
"""

import zlib
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AnyMessage, BaseMessage

from lc_middleware_kit._messages.metadata import add_metadata, kit_metadata

_THINKING = ("thinking", "redacted_thinking", "reasoning")


def is_thinking(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") in _THINKING


def drop_thinking(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """The messages without their thinking blocks, and without the replies that hold nothing else."""
    kept: list[AnyMessage] = []
    for message in messages:
        if not _thinks(message):
            kept.append(message)
            continue
        content = [block for block in message.content if not is_thinking(block)]
        if content or getattr(message, "tool_calls", None):
            kept.append(message.model_copy(update={"content": content}))
    return kept


def checksum(text: str) -> str:
    """A short name for a text, the same in every process."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def stamp_thinking(replies: Sequence[BaseMessage], layer: str, prefix: str) -> None:
    for reply in replies:
        if _thinks(reply):
            add_metadata(reply, **{layer: prefix})


def drop_stale_thinking(messages: list[AnyMessage], layer: str, prefix: str) -> list[AnyMessage]:
    """Returns the same list when there was nothing to drop."""
    for index in range(len(messages) - 1, -1, -1):
        if _thinks(messages[index]) and kit_metadata(messages[index]).get(layer) != prefix:
            return drop_thinking(messages[: index + 1]) + messages[index + 1 :]
    return messages


def _thinks(message: BaseMessage) -> bool:
    return (
        isinstance(message.content, list) and message.type == "ai" and any(map(is_thinking, message.content))
    )
