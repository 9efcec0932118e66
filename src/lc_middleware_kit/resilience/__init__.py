"""Retries, fallback and circuit breakers, and limits on what a turn or a thread may use."""

from lc_middleware_kit._models.breaker import Circuit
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
from lc_middleware_kit.resilience.limits import LimitsMiddleware
from lc_middleware_kit.resilience.middleware import ResilienceMiddleware

__all__ = [
    "Circuit",
    "InvalidToolCallError",
    "LimitsMiddleware",
    "ModelAccessError",
    "ModelCallError",
    "ModelRefusedError",
    "ModelUnavailableError",
    "ReplyTruncatedError",
    "RequestRejectedError",
    "RequestTooLongError",
    "ResilienceMiddleware",
]
