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
    """

    code = "model_error"
    _summary = "No model answered"

    def __init__(self, failures: Sequence[tuple[str, str]]) -> None:
        self.failures = tuple(failures)
        self.args = (self.failures,)

    def __str__(self) -> str:
        return f"{self._summary}: {', '.join(f'{name} ({reason})' for name, reason in self.failures)}."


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
