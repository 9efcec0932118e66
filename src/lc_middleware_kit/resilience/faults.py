"""What an error or an unusable reply means: whether to retry, to fall back, and to blame the model.

SDK errors are known by their attributes and class names, so that no SDK has to be imported.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from traceback import walk_tb
from types import MappingProxyType
from typing import Any

from langchain.agents.middleware import PIIDetectionError
from langchain_core import exceptions as stock
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import ToolException
from langgraph.errors import GraphBubbleUp, is_invalid_resume

from lc_middleware_kit._messages.finish_reasons import finish_reasons, is_refusal
from lc_middleware_kit._messages.thinking import is_thinking
from lc_middleware_kit._tracebacks import error_kind
from lc_middleware_kit.errors import KitError
from lc_middleware_kit.resilience.errors import (
    ModelAccessError,
    ModelCallError,
    ModelRefusedError,
    ModelUnavailableError,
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


TIMEOUT = Fault("timeout")
CONNECTION = Fault("connection")
RATE_LIMIT = Fault("rate_limit")
OVERLOADED = Fault("overloaded")
SERVER_ERROR = Fault("server_error")
CONFLICT = Fault("conflict")
CUT_OFF = Fault("incomplete_stream")
EMPTY = Fault("empty_reply")
OTHER = Fault("model_error", retry=False)
AUTH = Fault("authentication", ModelAccessError, retry=False)
BILLING = Fault("billing", ModelAccessError, retry=False)
FORBIDDEN = Fault("permission_denied", ModelAccessError, retry=False)
NOT_FOUND = Fault("model_not_found", ModelAccessError, retry=False)
OVERFLOW = Fault("context_overflow", RequestTooLongError, retry=False, blames_model=False)
INVALID = Fault("invalid_request", RequestRejectedError, retry=False, fall_back=False, blames_model=False)
REFUSAL = Fault("refusal", ModelRefusedError, retry=False, fall_back=False, blames_model=False)

_BY_STATUS = MappingProxyType(
    {
        401: AUTH,
        402: BILLING,
        403: FORBIDDEN,
        404: NOT_FOUND,
        408: TIMEOUT,
        409: CONFLICT,
        429: RATE_LIMIT,
        529: OVERLOADED,
    }
)
# An error in mid-stream comes after the status 200, and has only its type or code.
_BY_TYPE = (
    ("context_length_exceeded", OVERFLOW),
    ("overloaded_error", OVERLOADED),
    ("rate_limit_error", RATE_LIMIT),
    ("rate_limit_exceeded", RATE_LIMIT),
    ("timeout_error", TIMEOUT),
    ("authentication_error", AUTH),
    ("permission_error", FORBIDDEN),
    ("not_found_error", NOT_FOUND),
    ("request_too_large", INVALID),
    ("invalid_request_error", INVALID),
)
_BY_CLASS = (
    (stock.ModelAuthenticationError, AUTH),
    (stock.ModelPermissionDeniedError, FORBIDDEN),
    (stock.ModelNotFoundError, NOT_FOUND),
    (stock.ModelInvalidRequestError, INVALID),
    (stock.ModelRateLimitError, RATE_LIMIT),
    (stock.ModelConnectionError, CONNECTION),
    (stock.IncompleteStreamError, CUT_OFF),
)
_BILLING_SIGNS = (
    "insufficient_quota",
    "enforced_spend_limit_reached",
    "billing_error",
    "credit balance is too low",
)
_TIMEOUT_CLASSES = frozenset(
    {
        "TimeoutError",
        "ModelTimeoutError",
        "APITimeoutError",
        "TimeoutException",
        "Timeout",
        "ReadTimeoutError",
    }
)
_CONNECTION_CLASSES = frozenset(
    {
        "ConnectionError",
        "APIConnectionError",
        "ClientConnectionError",
        "NetworkError",
        "RemoteProtocolError",
        "ProxyError",
        "gaierror",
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


def fault_of(error: Exception) -> Fault | None:
    """What a model call's error means, or None if it is not the model's."""
    if is_signal(error):
        return None
    if isinstance(error, stock.ContextOverflowError):
        return OVERFLOW
    if isinstance(error, stock.ModelRefusalError) or "ContentFilterFinishReasonError" in _classes(error):
        return REFUSAL
    fault = _fault_by_status(error) or _fault_by_class(error)
    if fault is None:
        if not _came_from_a_model(error):
            return None
        is_outage = may_pass(error)  # A fallback must not hide a bug.
        return Fault(error_kind(error), None, retry=False, fall_back=is_outage, blames_model=is_outage)
    said = f"{getattr(error, 'code', '')} {getattr(error, 'body', '')} {error}"
    if fault in (RATE_LIMIT, INVALID, SERVER_ERROR) and any(sign in said for sign in _BILLING_SIGNS):
        return BILLING
    return REFUSAL if getattr(error, "code", None) == "content_filter" else fault


def fault_in(reply: AIMessage) -> Fault | None:
    """What is wrong with a reply that came without an error."""
    if is_refusal(reply):
        return REFUSAL
    blocks = [reply.content] if isinstance(reply.content, str) else reply.content
    calls = reply.tool_calls or reply.invalid_tool_calls
    if calls or reply.additional_kwargs.get("audio") or any(map(_says_something, blocks)):
        return None
    return OVERFLOW if "context_exceeded" in finish_reasons(reply) else EMPTY


def may_pass(error: Exception) -> bool:
    """Whether whatever raised this may work a moment later."""
    if isinstance(verdict := getattr(error, "is_retryable", None), bool):
        return verdict
    fault = _fault_by_status(error) or _fault_by_class(error)
    if fault is None:
        return not isinstance(error, _LASTING_ERRORS) and _LASTING_IN_SQL.isdisjoint(_classes(error))
    # From a business API, 409 means that the thing exists or has changed.
    return fault.retry and fault is not CONFLICT


def is_timeout(error: Exception) -> bool:
    return not _TIMEOUT_CLASSES.isdisjoint(_classes(error))


def asked_wait(error: BaseException | None, now: float) -> float | None:
    """The seconds that a server asked for with `retry-after-ms` or `retry-after`."""
    headers = getattr(getattr(error, "response", error), "headers", None)
    if not isinstance(headers, Mapping):
        return None
    found = {str(name).lower(): str(value) for name, value in headers.items()}
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if not math.isnan(seconds := float(found[name]) * unit):
                return max(0.0, seconds)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(found.get("retry-after", "")):
            return max(0.0, mktime_tz(date) - now)
    return None


def _came_from_a_model(error: Exception) -> bool:
    """False for the error of a layer inside, which another model would not mend."""
    frames = walk_tb(error.__traceback__)
    return any(isinstance(frame.f_locals.get("self"), BaseChatModel) for frame, _ in frames)


def _fault_by_status(error: Exception) -> Fault | None:
    status = next((value for value in _statuses(error) if isinstance(value, int) and value < 600), 0)
    return _BY_STATUS.get(status, INVALID if status < 500 else SERVER_ERROR) if status >= 400 else None


def _statuses(error: Exception) -> Iterator[object]:
    """The places where clients put an HTTP status."""
    response = getattr(error, "response", None)
    for holder in (error, response):
        yield from (getattr(holder, name, None) for name in ("status_code", "status", "code"))
    if isinstance(response, dict):  # boto3
        yield response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    # A gateway may answer 200 with an error in the body, which `ChatOpenAI` raises as a `ValueError`.
    if type(error) is ValueError and error.args and isinstance(error.args[0], dict):
        yield error.args[0].get("code")


def _fault_by_class(error: Exception) -> Fault | None:
    if is_timeout(error):
        return TIMEOUT
    if fault := next((fault for kind, fault in _BY_CLASS if isinstance(error, kind)), None):
        return fault
    if isinstance(error, stock.ModelError):
        return SERVER_ERROR if error.is_retryable else OTHER
    classes = _classes(error)
    if not _CONNECTION_CLASSES.isdisjoint(classes):
        return CONNECTION
    if "APIError" in classes or getattr(error, "status_code", None) == 200:
        labels = (getattr(error, "code", None), getattr(error, "type", None))
        return next((fault for label, fault in _BY_TYPE if label in labels), SERVER_ERROR)
    return None


def _classes(error: Exception) -> list[str]:
    return [kind.__name__ for kind in type(error).__mro__]


def _says_something(block: str | dict[str, Any]) -> bool:
    if isinstance(block, str):
        return bool(block.strip())
    return bool(block.get("text", "").strip()) if block.get("type") == "text" else not is_thinking(block)
