"""One system message, which is all that many providers and chat templates allow."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from langchain_core.messages import AnyMessage, BaseMessage, SystemMessage


def split_system_messages(
    messages: list[AnyMessage], may_come_late: Callable[[], bool]
) -> tuple[list[AnyMessage], list[AnyMessage]]:
    """The system messages to merge and the rest of a history, which is the same list if there are none."""
    if not (found := [message for message in messages if message.type == "system"]):
        return [], messages
    if not may_come_late():
        return [*found], [message for message in messages if message.type != "system"]
    leading = list(takewhile(lambda message: message.type == "system", messages))
    return leading, messages[len(leading) :]


def merge_system_messages(messages: Sequence[BaseMessage]) -> SystemMessage:
    """Join them in order. Content blocks stay blocks, with their cache markers."""
    contents = [message.content for message in messages if message.content]
    extras = messages[0].additional_kwargs
    if all(isinstance(content, str) for content in contents):
        return SystemMessage("\n\n".join(map(str, contents)), additional_kwargs=extras)
    blocks: list[Any] = []
    for content in contents:
        blocks += [{"type": "text", "text": content}] if isinstance(content, str) else content
    return SystemMessage(blocks, additional_kwargs=extras)
