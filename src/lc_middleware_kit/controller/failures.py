"""What a response says of the error that ended a turn."""

from typing import Any

from langchain.agents.middleware import PIIDetectionError
from langchain.agents.middleware.model_call_limit import ModelCallLimitExceededError
from langchain.agents.middleware.tool_call_limit import ToolCallLimitExceededError
from langchain_core.exceptions import ModelError
from langgraph.errors import GraphRecursionError

from lc_middleware_kit._models.failures import request_id
from lc_middleware_kit._placeholders import redacted
from lc_middleware_kit._text import splice
from lc_middleware_kit._tracebacks import error_kind, log_crash
from lc_middleware_kit.controller.notices import Language, notice
from lc_middleware_kit.controller.response import Failure
from lc_middleware_kit.detection import scan
from lc_middleware_kit.errors import KitError, LimitReachedError

_STOCK_LIMITS = (
    (ModelCallLimitExceededError, "model_calls"),
    (ToolCallLimitExceededError, "tool_calls"),
    (GraphRecursionError, "recursion_limit"),
)
# More is scanned than is shown, so that no value is cut in half and missed.
_SCANNED, _SHOWN = 2_000, 400


def failure_fields(error: Exception, language: Language, thread_id: str, tool: str) -> dict[str, Any]:
    """The response's fields for an error. `tool` is the one that raised it, if one did."""
    # Only the kit's own errors are known to hold no personal data.
    detail = str(error) if isinstance(error, KitError) else error_kind(error)
    if isinstance(error, PIIDetectionError):
        was_typed = getattr(error, "source", "input") == "input"
        message = notice("pii_blocked" if was_typed else "pii_found", language, error.pii_type)
        failure = Failure(code="pii_blocked", detail=detail)
        return {"status": "pii_blocked", "message": message, "pii_type": error.pii_type, "error": failure}
    stock_limit = next((name for kind, name in _STOCK_LIMITS if isinstance(error, kind)), None)
    if limit := error.limit if isinstance(error, LimitReachedError) else stock_limit:
        return {**error_fields("limit_reached", detail, language), "status": "limit_reached", "limit": limit}
    if isinstance(error, ModelError):
        detail = _with_providers_words(detail, error.__cause__ if isinstance(error, KitError) else error)
    if isinstance(error, KitError):
        cut = {"truncated": True} if error.code == "reply_truncated" else {}
        return error_fields(error.code, detail, language) | cut
    log_crash(error, thread_id, tool)
    return error_fields("model_error" if isinstance(error, ModelError) else "run_failed", detail, language)


def error_fields(code: str, detail: str, language: Language) -> dict[str, Any]:
    return {"status": "error", "message": notice(code, language), "error": Failure(code=code, detail=detail)}


def _with_providers_words(detail: str, cause: BaseException | None) -> str:
    if cause is None:
        return detail
    # A provider may quote the request, or the key.
    said = " ".join(str(cause)[:_SCANNED].split())
    said = splice(said, ((found.start, found.end, redacted(found.type)) for found in scan(said)))[:_SHOWN]
    detail = f"{detail} The provider said: {said}" if said else detail
    named = request_id(cause)
    return f"{detail} Request id: {named}" if named and named not in detail else detail
