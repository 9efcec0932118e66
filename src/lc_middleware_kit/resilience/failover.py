"""One model call, through as many attempts and models as it takes."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._concurrency.timeouts import TimeLimiter
from lc_middleware_kit._middleware.base import CallModel
from lc_middleware_kit._models.breaker import Breaker
from lc_middleware_kit._models.clients import NoRetryClients, set_model_name
from lc_middleware_kit._models.usage import Usage, report_usage
from lc_middleware_kit.log import ExecutionLog
from lc_middleware_kit.resilience.backoff import Backoff
from lc_middleware_kit.resilience.errors import ModelAccessError, ModelUnavailableError
from lc_middleware_kit.resilience.faults import OVERFLOW, REFUSAL, Fault, asked_wait, fault_in, fault_of
from lc_middleware_kit.resilience.portable import for_fallback, readable_by

# The longest `Retry-After` that is worth waiting for while another model could answer.
_LONGEST_WAIT_WITH_A_FALLBACK = 2.0

logger = logging.getLogger("lc_middleware_kit.resilience")


@dataclass(frozen=True, eq=False)
class Route:
    model: BaseChatModel
    breaker: Breaker


@dataclass(frozen=True)
class Failure:
    model: str
    fault: Fault
    error: Exception | None


@dataclass(frozen=True)
class Policy:
    """What all the calls of one middleware share."""

    backoff: Backoff
    timeout: float
    deadline: float
    clients: NoRetryClients
    limiter: TimeLimiter
    log: ExecutionLog


@dataclass
class Failover:
    policy: Policy
    routes: Sequence[Route]
    request: ModelRequest[Any]
    call: CallModel
    io: IO
    _failures: list[Failure] = field(default_factory=list)

    async def response(self) -> ModelResponse[Any]:
        """The first usable response, or a `ModelCallError`."""
        end = self._now() + self.policy.deadline
        for route, is_probe, later in self._in_order():
            self._announce(route)
            try:
                result = await self._persist(route, later, end)
            finally:
                if is_probe:
                    route.breaker.release_probe()
            if not isinstance(result, Failure):
                return result
            self._failures.append(result)
            # What a fallback cannot take, such as tools, the next one may.
            goes_on = result.fault.fall_back or (result.fault is not REFUSAL and route is not self.routes[0])
            if not goes_on or self._now() >= end:
                break
        raise self._error()

    def _in_order(self) -> Iterator[tuple[Route, bool, Sequence[Route]]]:
        """Models with an open breaker come last: to try one is better than to fail for certain."""
        passed_over = []
        for index, route in enumerate(self.routes):
            if route.breaker.claim_probe():
                self._record("circuit", route, "half_open")
                yield route, True, self.routes[index + 1 :]
            elif route.breaker.is_closed:
                yield route, False, self.routes[index + 1 :]
            else:
                passed_over.append(route)
        for route in passed_over:
            yield route, False, ()

    async def _persist(
        self, route: Route, later: Sequence[Route], end: float
    ) -> ModelResponse[Any] | Failure:
        """Try one model until it answers or is not worth another attempt."""
        request, backoff = self._request_for(route), self.policy.backoff
        began_healthy, retries, started = route.breaker.is_closed, 0, self._now()
        if _any_healthy(later):
            end = (started + end) / 2  # A model that hangs must leave time for the next.
        while True:
            result = await self._attempt(route, request, min(self.policy.timeout, end - started))
            if not isinstance(result, Failure) or not result.fault.retry:
                return result
            # A call that began on a healthy model keeps its retries if there is nowhere else to go.
            if not route.breaker.is_closed and (_any_healthy(later) or not began_healthy):
                return result
            delay = backoff.delay(retries, result.error)
            now = self._now()
            # The next attempt may be as slow as this one, and that time is better spent on a fallback.
            needed = now - started if _any_healthy(later) else 0.0
            if delay is None or now + delay + needed >= end:
                return result
            self._record("retry", route, "scheduled", reason=result.fault.reason, duration=delay)
            await backoff.wait(delay, self.io)
            retries, started = retries + 1, self._now()
            if started >= end or (not route.breaker.is_closed and _any_healthy(later)):
                return result

    async def _attempt(
        self, route: Route, request: ModelRequest[Any], seconds: float
    ) -> ModelResponse[Any] | Failure:
        limit = seconds if seconds < math.inf else None
        try:
            response = await self.policy.limiter.run(lambda: self.call(request), limit, self.io)
        except Exception as error:
            fault = fault_of(error)
            # Structured output fails to parse when the reply is empty or a refusal.
            reply = getattr(error, "ai_message", None) or getattr(error, "raw_message", None)
            if isinstance(reply, AIMessage):
                set_model_name(reply, route.model)
                report_usage(Usage.of(reply, request.messages))
                fault = fault if fault and fault.raises else fault_in(reply) or fault
            if fault is None:
                raise
            return self._failed(route, fault, error)
        for reply in response.result:
            if isinstance(reply, AIMessage):
                set_model_name(reply, route.model)
                if response.structured_response is None and (fault := fault_in(reply)):
                    report_usage(Usage.of(reply, request.messages))
                    return self._failed(route, fault, None)
        if route.breaker.note_success():
            self._record("circuit", route, "closed")
        return response

    def _request_for(self, route: Route) -> ModelRequest[Any]:
        request = self.request if route is self.routes[0] else for_fallback(self.request, route.model)
        messages = readable_by(route.model, request.messages) if len(self.routes) > 1 else request.messages
        model = self.policy.clients.single_shot(route.model, self.io)
        if model is request.model and messages is request.messages:
            return request
        return request.override(model=model, messages=messages)

    def _failed(self, route: Route, fault: Fault, error: Exception | None) -> Failure:
        asked = asked_wait(error, self.policy.backoff.clock.time()) or 0.0
        if fault.blames_model and route.breaker.note_failure(
            asked if asked > _LONGEST_WAIT_WITH_A_FALLBACK else None
        ):
            self._record("circuit", route, "open", reason=fault.reason)
        if fault.raises in (ModelAccessError, None):
            # A fallback would hide this, and it may not pass by itself.
            logger.warning("The model %s cannot be used: %s.", route.breaker.name, fault.reason)
        return Failure(route.breaker.name, fault, error)

    def _announce(self, route: Route) -> None:
        if route is not self.routes[0]:
            reason = self._failures[-1].fault.reason if self._failures else "circuit_open"
            self._record("fallback", route, "switched", reason=reason)

    def _error(self) -> Exception:
        """The error that tells the caller most: one that it can act on, else one that may pass."""
        failures = self._failures
        telling = [
            *(f for f in failures if not f.fault.fall_back),
            *(f for f in failures if f.fault is OVERFLOW),
            *(f for f in failures if f.fault.raises is ModelUnavailableError),
            *(f for f in failures if f.fault.raises),
            *failures,
        ][0]
        if telling.fault.raises is None:
            return cast("Exception", telling.error)
        error = telling.fault.raises([(f.model, f.fault.reason) for f in failures])
        error.__cause__ = telling.error
        return error

    def _record(self, kind: Any, route: Route, outcome: str, **details: Any) -> None:
        self.policy.log.record(self.request, kind, route.breaker.name, outcome, **details)

    def _now(self) -> float:
        return self.policy.backoff.clock.monotonic()


def _any_healthy(routes: Sequence[Route]) -> bool:
    return any(route.breaker.is_closed for route in routes)
