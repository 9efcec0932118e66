"""Takes out of a thread what failed this turn and would fail every later one."""

from collections.abc import Sequence
from itertools import takewhile

from langchain.agents.middleware import PIIDetectionError
from langchain_core.exceptions import ContextOverflowError, ModelInvalidRequestError
from langchain_core.messages import AnyMessage, BaseMessage, RemoveMessage, ToolMessage

from lc_middleware_kit._messages.turns import is_from_user
from lc_middleware_kit.errors import KitError

_SET_ASIDE = "[This result was withheld, because the model could not take it. Ask for less.]"


def repairs(error: Exception, messages: Sequence[AnyMessage]) -> list[BaseMessage]:
    """The update to `messages`: remove the user's message, or set the newest tool results aside."""
    # The guard keeps nothing that it blocks, but stock PIIMiddleware does.
    is_stock_block = isinstance(error, PIIDetectionError) and not isinstance(error, KitError)
    is_unacceptable = isinstance(error, ContextOverflowError | ModelInvalidRequestError) or (
        isinstance(error, KitError) and error.code in ("context_overflow", "invalid_request")
    )
    if not messages or not (is_stock_block or is_unacceptable):
        return []
    if is_from_user(messages[-1]):
        return [RemoveMessage(str(messages[-1].id))]
    newest = takewhile(lambda message: message.type == "tool", reversed(messages))
    return [
        _set_aside(message)
        for message in newest
        if isinstance(message, ToolMessage) and not _is_small(message)
    ]


def _is_small(message: ToolMessage) -> bool:
    """A line of text breaks no request, and may be what tells the model that an action has run."""
    return isinstance(message.content, str) and len(message.content) < 1000


def _set_aside(message: ToolMessage) -> ToolMessage:
    kept = {"content": message.content, "artifact": message.artifact}
    return message.model_copy(update={"content": _SET_ASIDE, "artifact": kept})
