"""Retries, fallback, circuit breakers, timeouts and limits."""

from lc_middleware_kit.resilience.breaker import Circuit
from lc_middleware_kit.resilience.errors import (
    InvalidRequestError,
    ModelAccessError,
    ModelCallError,
    ModelRefusedError,
    ModelUnavailableError,
    PromptTooLongError,
)
from lc_middleware_kit.resilience.limits import LimitsMiddleware
from lc_middleware_kit.resilience.middleware import ResilienceMiddleware

__all__ = [
    "Circuit",
    "InvalidRequestError",
    "LimitsMiddleware",
    "ModelAccessError",
    "ModelCallError",
    "ModelRefusedError",
    "ModelUnavailableError",
    "PromptTooLongError",
    "ResilienceMiddleware",
]
