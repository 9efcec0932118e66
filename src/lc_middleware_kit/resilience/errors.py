"""What is raised when no model gives an answer."""

from collections.abc import Sequence

from langchain_core.exceptions import (
    ContextOverflowError,
    ModelAuthenticationError,
    ModelError,
    ModelInvalidRequestError,
    ModelRefusalError,
)

from lc_middleware_kit.errors import KitError


class ModelCallError(KitError, ModelError):
    """No model gave an answer. It holds none of a provider's text: that is in `__cause__`.

    Attributes:
        failures: The name of each model that was tried, and the reason why it last failed.
        request_id: The provider's id of the request that `__cause__` comes from, if it gave one.
    """

    code = "model_error"
    _summary = "No model answered"

    def __init__(self, failures: Sequence[tuple[str, str]], request_id: str | None = None) -> None:
        self.failures = tuple(failures)
        self.request_id = request_id
        self.args = (self.failures, request_id)

    def __str__(self) -> str:
        tried = ", ".join(f"{name} ({reason})" for name, reason in self.failures)
        return f"{self._summary}: {tried}." + (f" Request id: {self.request_id}" if self.request_id else "")


class ModelUnavailableError(ModelCallError):
    """The models are down, overloaded or too slow. A later turn may work."""

    code = "model_unavailable"


class ModelAccessError(ModelCallError, ModelAuthenticationError):
    """Every provider turned the account away."""

    code = "model_auth"
    _summary = "No model can be used; check the API key, the billing and the model's name"


class ModelRefusedError(ModelCallError, ModelRefusalError):
    """The model, or its provider's content filter, declined to answer."""

    code = "model_refused"
    raw_message = None
    _summary = "The model declined to answer"


class RequestRejectedError(ModelCallError, ModelInvalidRequestError):
    """The provider found the request invalid, so sending it again cannot help."""

    code = "invalid_request"
    _summary = "The provider rejected the request"


class RequestTooLongError(ModelCallError, ContextOverflowError):
    """The request does not fit a model's context window, and no other model answered."""

    code = "context_overflow"
    _summary = "The conversation is too long for the model"


class ReplyTruncatedError(ModelCallError):
    """The token limit cut off a tool call or a structured reply. No call of that reply has run."""

    code = "reply_truncated"
    _summary = "The token limit cut off a tool call or a structured reply; raise the model's max_tokens"


class InvalidToolCallError(ModelCallError):
    """The models wrote only malformed tool calls, and none of those has run."""

    code = "invalid_tool_call"
    _summary = "The model wrote a malformed tool call, which did not run"


class FallbackTooSmallError(ModelUnavailableError, ContextOverflowError):
    """The main model is down, and the request does not fit a fallback. A summary or a later turn may work."""
