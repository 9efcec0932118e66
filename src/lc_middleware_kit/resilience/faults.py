"""What an error means. No provider SDK is imported: their errors are known by shape."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from langchain_core import exceptions as langchain
from langchain_core.messages import AIMessage

from lc_middleware_kit._core.repair import is_thinking
from lc_middleware_kit.errors import KitError
from lc_middleware_kit.resilience import errors


@dataclass(frozen=True)
class Fault:
    """A kind of failure, and what to do about it."""

    reason: str
    error: type[errors.ModelCallError] = errors.ModelUnavailableError
    retry: bool = True
    fall_back: bool = True
    counts: bool = True  # Against the model, in its circuit breaker.


TIMEOUT = Fault("timeout")
CONNECTION = Fault("connection")
RATE_LIMIT = Fault("rate_limit")
OVERLOADED = Fault("overloaded")
SERVER = Fault("server_error")
EMPTY = Fault("empty_reply")
BILLING = Fault("billing", retry=False)
NOT_FOUND = Fault("not_found", retry=False)
AUTH = Fault("auth", errors.ModelAccessError, retry=False)
OTHER = Fault("model_error", retry=False)
OVERFLOW = Fault("context_overflow", errors.PromptTooLongError, retry=False, counts=False)
INVALID = Fault("invalid_request", errors.InvalidRequestError, retry=False, fall_back=False, counts=False)
REFUSAL = Fault("refusal", errors.ModelRefusedError, retry=False, fall_back=False, counts=False)

_BY_STATUS = {
    401: AUTH,
    402: BILLING,
    403: AUTH,
    404: NOT_FOUND,
    408: TIMEOUT,
    409: SERVER,
    429: RATE_LIMIT,
    529: OVERLOADED,
}
# An error in the middle of a stream comes with status 200, or none, and only names its type.
_BY_TYPE = {
    "api_error": SERVER,
    "authentication_error": AUTH,
    "billing_error": BILLING,
    "invalid_request_error": INVALID,
    "not_found_error": NOT_FOUND,
    "overloaded_error": OVERLOADED,
    "permission_error": AUTH,
    "rate_limit_error": RATE_LIMIT,
    "rate_limit_exceeded": RATE_LIMIT,
    "request_too_large": INVALID,
    "server_error": SERVER,
    "timeout_error": TIMEOUT,
}
_BY_CLASS: tuple[tuple[Any, Fault], ...] = (
    (langchain.ModelAuthenticationError | langchain.ModelPermissionDeniedError, AUTH),
    (langchain.ModelNotFoundError, NOT_FOUND),
    (langchain.ModelInvalidRequestError, INVALID),
    (langchain.ModelRateLimitError, RATE_LIMIT),
    (langchain.ModelTimeoutError | TimeoutError, TIMEOUT),
    (langchain.ModelConnectionError | langchain.IncompleteStreamError | ConnectionError, CONNECTION),
)
# The bases in httpx, requests, aiohttp, botocore, the standard library and the provider SDKs.
_BY_CLASS_NAME = {
    **dict.fromkeys(["APITimeoutError", "Timeout", "TimeoutException", "ReadTimeoutError"], TIMEOUT),
    **dict.fromkeys(["APIConnectionError", "TransportError", "ClientConnectionError"], CONNECTION),
    **dict.fromkeys(["ConnectionError", "ChunkedEncodingError", "URLError", "gaierror"], CONNECTION),
    "APIError": SERVER,
    "ContentFilterFinishReasonError": REFUSAL,
}
_BILLING_MARKS = ("insufficient_quota", "enforced_spend_limit_reached", "credit balance is too low")
_REFUSAL_ENDINGS = ("refusal", "content_filter")
_LASTING_TOOL_ERRORS = (
    *(ArithmeticError, AssertionError, AttributeError, ImportError, LookupError, MemoryError, NameError),
    *(NotImplementedError, RecursionError, SyntaxError, TypeError, ValueError),
    *(FileExistsError, FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError),
)
# The DB-API's names for a statement that will fail again.
_LASTING_SQL_ERRORS = frozenset({"DataError", "IntegrityError", "NotSupportedError", "ProgrammingError"})


def fault_of(error: BaseException) -> Fault | None:
    """The fault behind an error, or None when that is no provider's or network's doing."""
    if isinstance(error, KitError):
        return None
    if isinstance(error, langchain.ContextOverflowError):
        return OVERFLOW
    if isinstance(error, langchain.ModelRefusalError):
        return REFUSAL
    fault = _from_reply(error) or _from_class(error)
    if fault in (RATE_LIMIT, INVALID, SERVER):
        text = f"{error} {getattr(error, 'body', '')}"
        if any(mark in text for mark in _BILLING_MARKS):
            return BILLING
    return fault


def _from_reply(error: BaseException) -> Fault | None:
    response = getattr(error, "response", None)
    statuses = [getattr(error, name, None) for name in ("status_code", "status", "code")]
    statuses.append(getattr(response, "status_code", None))
    if isinstance(response, dict):  # botocore
        statuses.append(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
    kinds = [getattr(error, name, None) for name in ("code", "type")]
    if isinstance(error, ValueError) and error.args and isinstance(body := error.args[0], dict):
        # ChatOpenAI's way to report a gateway that answers 200 with an error in the body.
        statuses.append(body.get("code"))
        kinds.append(body.get("type"))
    for status in statuses:
        if isinstance(status, int) and 400 <= status < 600:
            return _BY_STATUS.get(status, INVALID if status < 500 else SERVER)
    return next((_BY_TYPE[kind] for kind in kinds if isinstance(kind, str) and kind in _BY_TYPE), None)


def _from_class(error: BaseException) -> Fault | None:
    for classes, fault in _BY_CLASS:
        if isinstance(error, classes):
            return fault
    for base in type(error).__mro__:
        if base.__name__ in _BY_CLASS_NAME:
            return _BY_CLASS_NAME[base.__name__]
    if isinstance(error, langchain.ModelError):
        return SERVER if error.is_retryable else OTHER
    return None


def fault_in(reply: AIMessage) -> Fault | None:
    """The fault in a reply that arrived as a success."""
    metadata = reply.response_metadata
    endings = (metadata.get(key) for key in ("normalized_finish_reason", "finish_reason", "stop_reason"))
    blocks = [reply.content] if isinstance(reply.content, str) else reply.content
    if (
        any(ending in _REFUSAL_ENDINGS for ending in endings)
        or reply.additional_kwargs.get("refusal")
        or any(isinstance(block, dict) and block.get("type") == "refusal" for block in blocks)
    ):
        return REFUSAL
    calls = reply.tool_calls or reply.invalid_tool_calls
    return None if calls or any(map(_says_something, blocks)) or "audio" in reply.additional_kwargs else EMPTY


def _says_something(block: str | dict[str, Any]) -> bool:
    if isinstance(block, dict) and block.get("type") != "text":
        return not is_thinking(block)
    return bool((block if isinstance(block, str) else block.get("text", "")).strip())


def can_pass(error: Exception) -> bool:
    """Whether a tool that raised this might succeed with the same arguments."""
    if fault := fault_of(error):
        return fault.retry
    if isinstance(verdict := getattr(error, "is_retryable", None), bool):
        return verdict
    bases = (base.__name__ for base in type(error).__mro__)
    return not isinstance(error, _LASTING_TOOL_ERRORS) and _LASTING_SQL_ERRORS.isdisjoint(bases)


def asked_wait(error: BaseException | None, now: float) -> float:
    """The seconds that a reply's `Retry-After` asks for, or 0."""
    found = getattr(getattr(error, "response", None), "headers", None) or getattr(error, "headers", None)
    if found is None or not hasattr(found, "items"):
        return 0.0
    headers: Mapping[str, str] = {str(name).lower(): str(value) for name, value in found.items()}
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * unit)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(0.0, mktime_tz(date) - now)
    return 0.0
