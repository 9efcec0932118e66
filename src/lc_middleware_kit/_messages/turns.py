"""Which thread and which user turn a call belongs to."""

from collections.abc import Sequence

from langchain.agents.middleware import ModelRequest, ToolCallRequest
from langchain_core.messages import BaseMessage, HumanMessage

Request = ModelRequest | ToolCallRequest


def thread_id(request: Request) -> str | None:
    """The thread of a model or tool call, if the run has one."""
    info = request.runtime.execution_info
    return None if info is None or info.thread_id is None else str(info.thread_id)


def is_from_user(message: BaseMessage) -> bool:
    """Whether a person wrote this. Middleware marks its own user-role messages with `lc_source`."""
    return isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs


def turn_start(messages: Sequence[BaseMessage]) -> int:
    """The index of the user message that began the latest turn, or -1."""
    for index in range(len(messages) - 1, -1, -1):
        if is_from_user(messages[index]):
            return index
    return -1


def turn_id(request: Request) -> str | None:
    """The id of the user message that began this turn, which a resume does not change.

    It is None once stock summarisation has removed that message: the turn is still the same one.
    """
    messages: Sequence[BaseMessage] = request.state["messages"]
    start = turn_start(messages)
    return messages[start].id if start >= 0 else None
