"""Thinking blocks, and the ids of stored replies, are valid only after the exact request that led to them.

A layer that changes this prefix gives each version of it a name. Replies that depend on it are stamped
with the name, and later requests keep only the thinking that bears the current one. What was dropped
stays dropped, whatever else happens to the history.
"""

import zlib
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AnyMessage, BaseMessage

from lc_middleware_kit._messages.metadata import add_metadata, kit_metadata

_THINKING = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")
_STORED_IDS = ("id", "interaction_id")


def is_thinking(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") in _THINKING


def is_stored(reply: BaseMessage) -> bool:
    """Whether a reply's ids name what its provider has stored, as in OpenAI's Responses API."""
    about = reply.response_metadata
    return "interaction_id" in about or str(about.get("id")).startswith("resp_")


def drop_thinking(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """The messages without their thinking and stored ids, and without the replies that hold nothing else."""
    kept: list[AnyMessage] = []
    for message in messages:
        if not _depends_on_prefix(message):
            kept.append(message)
        elif (bare := _without_thinking(message)).content or getattr(message, "tool_calls", None):
            kept.append(bare)
    return kept


def checksum(text: str) -> str:
    """A short name for a text, the same in every process."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def stamp_thinking(replies: Sequence[BaseMessage], layer: str, prefix: str) -> None:
    for reply in replies:
        if _depends_on_prefix(reply):
            add_metadata(reply, **{layer: prefix})


def drop_stale_thinking(messages: list[AnyMessage], layer: str, prefix: str) -> list[AnyMessage]:
    """Returns the same list when there was nothing to drop."""
    for index in range(len(messages) - 1, -1, -1):
        if _depends_on_prefix(messages[index]) and kit_metadata(messages[index]).get(layer) != prefix:
            return drop_thinking(messages[: index + 1]) + messages[index + 1 :]
    return messages


def _depends_on_prefix(message: BaseMessage) -> bool:
    return message.type == "ai" and (
        is_stored(message) or (isinstance(message.content, list) and any(map(is_thinking, message.content)))
    )


def _without_thinking(reply: AnyMessage) -> AnyMessage:
    blocks = [] if isinstance(reply.content, str) else reply.content
    content = [block for block in blocks if not is_thinking(block)]
    has_items = any(isinstance(block, dict) and str(block.get("id")).startswith("rs_") for block in blocks)
    if not has_items and not is_stored(reply):
        return reply.model_copy(update={"content": content})
    # The Responses API refuses an item's id without the reasoning item that came with it.
    about = {key: value for key, value in reply.response_metadata.items() if key not in _STORED_IDS}
    content = [_without_id(block) for block in content if _stands_without_id(block)]
    return reply.model_copy(
        update={"content": content if blocks else reply.content, "response_metadata": about}
        | {"additional_kwargs": {}}  # With `output_version="v0"`, the ids are here.
    )


def _stands_without_id(block: str | dict[str, Any]) -> bool:
    if isinstance(block, str) or block.get("type") in ("text", "refusal", "tool_call") or "call_id" in block:
        return True
    return "id" not in block and block.get("type") not in ("server_tool_result", "non_standard")


def _without_id(block: str | dict[str, Any]) -> str | dict[str, Any]:
    if isinstance(block, str):
        return block
    item_id = "extras" if block.get("type") == "tool_call" else "id"
    return {key: value for key, value in block.items() if key != item_id}
