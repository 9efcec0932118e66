"""Retries, fallback and circuit breakers, and limits on what a turn or a thread may use."""

from lc_middleware_kit._models.breaker import Circuit
from lc_middleware_kit.resilience.errors import (
    ModelAccessError,
    ModelCallError,
    ModelRefusedError,
    ModelUnavailableError,
    RequestRejectedError,
    RequestTooLongError,
)
from lc_middleware_kit.resilience.limits import LimitsMiddleware
from lc_middleware_kit.resilience.middleware import ResilienceMiddleware

__all__ = [
    "Circuit",
    "LimitsMiddleware",
    "ModelAccessError",
    "ModelCallError",
    "ModelRefusedError",
    "ModelUnavailableError",
    "RequestRejectedError",
    "RequestTooLongError",
    "ResilienceMiddleware",
]
