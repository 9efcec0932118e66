"""Why no model answered. Each error is also LangChain's own for that cause, so other layers know it."""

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
    """No model gave an answer. The provider's own error, with its text, is the `__cause__`.

    Attributes:
        failures: Each model that was tried, with the reason for its last failure.
    """

    summary = "No model answered"

    def __init__(self, failures: Sequence[tuple[str, str]] = ()) -> None:
        self.failures = tuple(failures)
        self.args = (self.failures,)

    def __str__(self) -> str:
        return f"{self.summary} ({', '.join(f'{model}: {reason}' for model, reason in self.failures)})."


class ModelUnavailableError(ModelCallError):
    """The models are down, overloaded, too slow, out of credit or unknown to their provider."""

    code = "model_unavailable"


class ModelAccessError(ModelCallError, ModelAuthenticationError):
    """The provider rejected the API key or its permissions."""

    code = "model_auth"
    summary = "The provider rejected the API key or its permissions"


class InvalidRequestError(ModelCallError, ModelInvalidRequestError):
    """The provider rejected the request itself, so repeating it cannot help."""

    code = "invalid_request"
    summary = "The provider rejected the request"


class PromptTooLongError(ModelCallError, ContextOverflowError):
    """The conversation does not fit the model's context window."""

    code = "context_overflow"
    summary = "The conversation does not fit the context window"


class ModelRefusedError(ModelCallError, ModelRefusalError):
    """The model declined to answer. No other model is asked."""

    code = "model_refused"
    summary = "The model declined to answer"
    raw_message = None
