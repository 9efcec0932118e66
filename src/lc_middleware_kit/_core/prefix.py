"""Thinking blocks are valid only after the exact tools and messages that they were made for.

A layer that changes this prefix gives each version of it a name. Replies that think are stamped with
the name, and later requests keep only the thinking that bears the current one. What was dropped
stays dropped, whatever else happens to the history.
"""

import zlib
from collections.abc import Sequence

from langchain_core.messages import AnyMessage, BaseMessage

from lc_middleware_kit._core.notes import annotate, notes
from lc_middleware_kit._core.repair import drop_thinking, is_thinking


def checksum(text: str) -> str:
    """A short name for a text, the same in every process."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def stamp_thinking(replies: Sequence[BaseMessage], layer: str, prefix: str) -> None:
    for reply in replies:
        if _thinks(reply):
            annotate(reply, **{layer: prefix})


def drop_stale_thinking(messages: list[AnyMessage], layer: str, prefix: str) -> list[AnyMessage]:
    """Returns the same list when there was nothing to drop."""
    for index in range(len(messages) - 1, -1, -1):
        if _thinks(messages[index]) and notes(messages[index]).get(layer) != prefix:
            return drop_thinking(messages[: index + 1]) + messages[index + 1 :]
    return messages


def _thinks(message: BaseMessage) -> bool:
    return (
        isinstance(message.content, list) and message.type == "ai" and any(map(is_thinking, message.content))
    )
