"""For each way that an attempt can fail: whether to retry, to fall back, and to blame the model."""

from dataclasses import dataclass
from types import MappingProxyType

from langchain.agents.middleware import PIIDetectionError
from langchain_core.messages import AIMessage
from langchain_core.tools import ToolException
from langgraph.errors import GraphBubbleUp, is_invalid_resume

from lc_middleware_kit._messages.finish_reasons import (
    finish_reasons,
    has_broken_call,
    is_empty,
    is_refusal,
    is_truncated,
)
from lc_middleware_kit._models.failures import http_reason, reason_of
from lc_middleware_kit._tracebacks import error_kind
from lc_middleware_kit.errors import KitError
from lc_middleware_kit.resilience.errors import (
    InvalidToolCallError,
    ModelAccessError,
    ModelCallError,
    ModelRefusedError,
    ModelUnavailableError,
    ReplyTruncatedError,
    RequestRejectedError,
    RequestTooLongError,
)


@dataclass(frozen=True)
class Fault:
    """One way for an attempt to fail. Without `raises`, the error is unknown and is raised as it is."""

    reason: str
    raises: type[ModelCallError] | None = ModelUnavailableError
    retry: bool = True
    fall_back: bool = True
    blames_model: bool = True


EMPTY = Fault("empty_reply")
MALFORMED = Fault("invalid_tool_call", InvalidToolCallError, blames_model=False)
OVERFLOW = Fault("context_overflow", RequestTooLongError, retry=False, blames_model=False)
REFUSAL = Fault("refusal", ModelRefusedError, retry=False, fall_back=False, blames_model=False)
TRUNCATED = Fault("truncated", ReplyTruncatedError, retry=False, fall_back=False, blames_model=False)

_FAULTS = MappingProxyType(
    {
        fault.reason: fault
        for fault in (
            *map(Fault, ("timeout", "connection", "rate_limit", "overloaded", "server_error", "conflict")),
            Fault("incomplete_stream"),
            Fault("model_error", retry=False),
            *(
                Fault(reason, ModelAccessError, retry=False)
                for reason in ("authentication", "billing", "permission_denied", "model_not_found")
            ),
            # What one model rejects, another may take: its limits and its account are not the same.
            Fault("invalid_request", RequestRejectedError, retry=False, blames_model=False),
            OVERFLOW,
            REFUSAL,
            TRUNCATED,
        )
    }
)
# The names that every Python database driver uses.
_LASTING_IN_SQL = frozenset({"DataError", "IntegrityError", "NotSupportedError", "ProgrammingError"})
_LASTING_ERRORS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    FileExistsError,
    FileNotFoundError,
    ImportError,
    IsADirectoryError,
    LookupError,
    MemoryError,
    NameError,
    NotADirectoryError,
    NotImplementedError,
    PermissionError,
    RecursionError,
    SyntaxError,
    ToolException,
    TypeError,
    ValueError,
)


def is_signal(error: Exception) -> bool:
    """Whether an error is a message to a layer further out, and no failure of a model or tool."""
    return isinstance(error, GraphBubbleUp | KitError | PIIDetectionError) or is_invalid_resume(error)


def fault_of(error: Exception) -> Fault:
    """What a model's error means. One that is not recognised goes to the next model."""
    if reason := reason_of(error):
        return _FAULTS[reason]
    return Fault(error_kind(error), None, retry=False, blames_model=may_pass(error))


def fault_in(reply: AIMessage) -> Fault | None:
    """What is wrong with a reply that came without an error. Text that was cut short is still an answer."""
    if is_refusal(reply):
        return REFUSAL
    if has_broken_call(reply):
        return TRUNCATED if is_truncated(reply) else MALFORMED
    if "error" in (reasons := finish_reasons(reply)):
        return _FAULTS["server_error"]
    if not is_empty(reply):
        return None
    return OVERFLOW if "context_exceeded" in reasons else None if is_truncated(reply) else EMPTY


def may_pass(error: Exception) -> bool:
    """Whether whatever raised this may work a moment later."""
    if isinstance(verdict := getattr(error, "is_retryable", None), bool):
        return verdict
    if reason := http_reason(error):
        # From a business API, 409 means that the thing exists or has changed.
        return _FAULTS[reason].retry and reason != "conflict"
    classes = (kind.__name__ for kind in type(error).__mro__)
    return not isinstance(error, _LASTING_ERRORS) and _LASTING_IN_SQL.isdisjoint(classes)
