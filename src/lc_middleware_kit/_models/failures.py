"""Why a request failed, in the same words for every client.

LangChain's standard error classes decide where they can. The tables hold what its clients leave
unmapped. SDK errors are known by their attributes and class names, so that no SDK is imported.
"""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from types import MappingProxyType
from typing import Any, Literal

from langchain_core import exceptions as stock

from lc_middleware_kit.errors import KitError

Reason = Literal[
    "timeout",
    "connection",
    "rate_limit",
    "overloaded",
    "server_error",
    "conflict",
    "incomplete_stream",
    "model_error",
    "authentication",
    "billing",
    "permission_denied",
    "model_not_found",
    "context_overflow",
    "invalid_request",
    "refusal",
    "truncated",
]

# OpenAI's 429 for one request with more tokens than a minute allows. No wait can mend it.
_LARGER_THAN_THE_RATE = "request too large for"
# Causes that hide behind a status such as 400, or behind none. Each is sought in the error's codes and text.
_SIGNS: Mapping[Reason, tuple[str, ...]] = MappingProxyType(
    {
        "context_overflow": (
            "context_length_exceeded",  # OpenAI, Azure
            "exceeds the context window",
            "prompt is too long",  # Anthropic
            "exceed context limit",
            "maximum context length",  # vLLM
            "maximum model length",
            "exceed_context_size_error",  # llama.cpp
            "contextwindowexceedederror",  # LiteLLM
        ),
        "refusal": (
            "content_filter",  # OpenAI, Azure
            "content_policy_violation",
            "invalid_prompt",
            "content filter",  # Azure's output filter, Anthropic
            "contentfilterfinishreasonerror",
        ),
        "truncated": ("lengthfinishreasonerror",),  # OpenAI, with structured output
        "billing": (
            "insufficient_quota",  # OpenAI
            "billing_hard_limit_reached",
            "billing_not_active",
            "billing_error",  # Anthropic
            "enforced_spend_limit_reached",
            "credit balance is too low",
            "you have reached your specified",
            "servicequotaexceededexception",  # Bedrock
        ),
        "authentication": (
            "api_key_invalid",  # Gemini
            "anthropic authentication failed",
            "nocredentialserror",  # Bedrock
        ),
        "permission_denied": (
            "organization has been disabled",  # Anthropic
            "organization must be verified",  # OpenAI
            "operation not allowed",  # Bedrock
            "from unsupported countries",
            "failed_precondition",  # Gemini, in a region or plan that it does not serve
        ),
        "model_not_found": (
            "model_not_found",  # OpenAI
            "model identifier is invalid",  # Bedrock
            "with on-demand throughput isn",
        ),
    }
)
_BY_STATUS: Mapping[int, Reason] = MappingProxyType(
    {
        401: "authentication",
        402: "billing",
        403: "permission_denied",
        404: "model_not_found",
        408: "timeout",
        409: "conflict",
        429: "rate_limit",
        529: "overloaded",
    }
)
# An error in mid-stream comes after the status 200, and has only its code.
_BY_CODE: Mapping[str, Reason] = MappingProxyType(
    {
        "overloaded_error": "overloaded",  # Anthropic
        "rate_limit_error": "rate_limit",
        "timeout_error": "timeout",
        "authentication_error": "authentication",
        "permission_error": "permission_denied",
        "not_found_error": "model_not_found",
        "request_too_large": "invalid_request",
        "invalid_request_error": "invalid_request",
        "rate_limit_exceeded": "rate_limit",  # OpenAI, Azure
        "too_many_requests": "rate_limit",
        "server_is_overloaded": "overloaded",
        "server_error": "server_error",
        "invalid_api_key": "authentication",
        "invalid_image": "invalid_request",
        "throttlingexception": "rate_limit",  # Bedrock
        "serviceunavailableexception": "server_error",
        "internalserverexception": "server_error",
        "modelerrorexception": "server_error",
        "modelstreamerrorexception": "server_error",
        "modeltimeoutexception": "timeout",
        "validationexception": "invalid_request",
    }
)
_BY_CLASS: tuple[tuple[type[Exception], Reason], ...] = (
    (stock.ModelAuthenticationError, "authentication"),
    (stock.ModelPermissionDeniedError, "permission_denied"),
    (stock.ModelNotFoundError, "model_not_found"),
    (stock.ModelInvalidRequestError, "invalid_request"),
    (stock.ModelRateLimitError, "rate_limit"),
    (stock.ModelConnectionError, "connection"),
    (stock.IncompleteStreamError, "incomplete_stream"),
)
_TIMEOUT_CLASSES = frozenset(
    {"TimeoutError", "ModelTimeoutError", "APITimeoutError", "TimeoutException", "Timeout"}
    | {"ReadTimeoutError", "ConnectTimeoutError"}
)
_CONNECTION_CLASSES = frozenset(
    {"ConnectionError", "APIConnectionError", "ClientConnectionError", "ClientPayloadError", "NetworkError"}
    | {"HTTPClientError", "ProtocolError", "ProxyError", "gaierror"}
)
_WAIT_HEADERS = (("retry-after-ms", 0.001), ("x-amz-retry-after", 0.001), ("retry-after", 1.0))
_ID_HEADERS = ("request-id", "x-request-id", "apim-request-id", "x-amzn-requestid")
_REQUEST_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)
# In a Responses stream, LangChain turns the error into text: `code: message`, or the `repr` of its object.
_CODE_IN_TEXT = re.compile(r"(?:ResponseError\(code='|\{'code': ')?([a-z_]+)[':]")


def reason_of(error: BaseException) -> Reason | None:
    """Why a model's client raised this, or None if the error is not recognised."""
    if isinstance(error, stock.ModelRefusalError):
        return "refusal"
    # Gemini's client takes any error that mentions a token limit for an overflow, even a 429.
    if isinstance(error, stock.ContextOverflowError) and _status(error) != 429:
        return "context_overflow"
    if isinstance(error, KitError):
        return http_reason(error)
    codes = list(_codes(error))
    by_code = next((_BY_CODE[code] for code in codes if code in _BY_CODE), None)
    general = http_reason(error)
    if by_code and (_status(error) in (0, 424) and general in (None, "server_error", "invalid_request")):
        general = by_code
    if general not in (None, "invalid_request", "server_error", "rate_limit", "model_error"):
        return general
    said = " ".join([*codes, *_classes(error), str(error)]).lower()
    if _LARGER_THAN_THE_RATE in said:
        return "context_overflow"
    sought: list[Reason] = ["billing"] if general == "rate_limit" else list(_SIGNS)
    return next((reason for reason in sought if any(sign in said for sign in _SIGNS[reason])), general)


def http_reason(error: BaseException) -> Reason | None:
    """What any HTTP client's error means, by its status or else its class."""
    if status := _status(error):
        return _BY_STATUS.get(status, "invalid_request" if status < 500 else "server_error")
    if is_timeout(error):
        return "timeout"
    if reason := next((reason for kind, reason in _BY_CLASS if isinstance(error, kind)), None):
        return reason
    if isinstance(error, stock.ModelError):
        return "server_error" if error.is_retryable else "model_error"
    classes = _classes(error)
    if not _CONNECTION_CLASSES.isdisjoint(classes):
        return "connection"
    is_in_stream = "APIError" in classes or "EventStreamError" in classes
    return "server_error" if is_in_stream or getattr(error, "status_code", None) == 200 else None


def is_timeout(error: BaseException) -> bool:
    return not _TIMEOUT_CLASSES.isdisjoint(_classes(error))


def asked_wait(error: BaseException | None, now: float) -> float | None:
    """The seconds that a server asked for, in a header or in Google's `RetryInfo`."""
    headers = _headers(error)
    asked = [(headers[name], unit) for name, unit in _WAIT_HEADERS if name in headers]
    asked += [(str(detail.get("retryDelay")).removesuffix("s"), 1.0) for detail in _google_details(error)]
    for amount, unit in asked:
        with suppress(ValueError):
            if not math.isnan(seconds := float(amount) * unit):
                return max(0.0, seconds)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(0.0, mktime_tz(date) - now)
    return None


def request_id(error: BaseException | None) -> str | None:
    """The id by which the provider's support can find the request."""
    headers = _headers(error)
    return next((headers[name] for name in _ID_HEADERS if _REQUEST_ID.fullmatch(headers.get(name, ""))), None)


def blames_a_setting(error: BaseException | None) -> bool:
    """Whether the provider names a parameter other than the messages as the cause, as OpenAI does."""
    return isinstance(name := _field(error, "param"), str) and not name.startswith(
        ("messages", "input", "prompt")
    )


def _with_cause(error: BaseException | None) -> list[BaseException]:
    """Gemini's client raises a bare LangChain error from the SDK's, which has the details."""
    cause = error.__cause__ if error and "GoogleGenerativeAIError" in _classes(error) else None
    return [link for link in (error, cause) if link is not None]


def _field(holder: object, *path: str) -> Any:
    for name in path:
        holder = holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
    return holder


def _status(error: BaseException) -> int:
    """The HTTP status of a failure, wherever the client put it, or 0."""
    places = [
        _field(holder, name)
        for link in _with_cause(error)
        for holder in (link, _field(link, "response"), _body(link))
        for name in ("status_code", "status", "code")
    ]
    places.append(_field(error, "response", "ResponseMetadata", "HTTPStatusCode"))
    return next((status for status in places if isinstance(status, int) and 400 <= status < 600), 0)


def _body(error: BaseException) -> object:
    """The error in a response whose status was 200, which `ChatOpenAI` raises as a bare `ValueError`."""
    return error.args[0] if type(error) is ValueError and error.args else getattr(error, "body", None)


def _codes(error: BaseException) -> Iterator[str]:
    body = _body(error)
    holders = (error, body, _field(body, "error"), _field(body, "error", "details"))
    codes = [_field(holder, name) for holder in holders for name in ("code", "type", "error_code")]
    codes.append(_field(error, "response", "Error", "Code"))
    if isinstance(body, str) and (match := _CODE_IN_TEXT.match(body)):
        codes.append(match[1])
    return (code.lower() for code in codes if isinstance(code, str))


def _headers(error: BaseException | None) -> dict[str, str]:
    for link in _with_cause(error):
        for path in (("response", "headers"), ("headers",), ("response", "ResponseMetadata", "HTTPHeaders")):
            if isinstance(headers := _field(link, *path), Mapping):
                return {str(name).lower(): str(value) for name, value in headers.items()}
    return {}


def _google_details(error: BaseException | None) -> Iterator[Mapping[str, Any]]:
    for link in _with_cause(error):
        if isinstance(details := _field(link, "details", "error", "details"), list):
            yield from (detail for detail in details if isinstance(detail, Mapping))


def _classes(error: BaseException) -> list[str]:
    return [kind.__name__ for kind in type(error).__mro__]
