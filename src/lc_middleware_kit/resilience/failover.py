"""One model call, through as many attempts and models as it takes."""

import logging
import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._concurrency.timeouts import TimeLimiter
from lc_middleware_kit._middleware.base import CallModel
from lc_middleware_kit._models.breaker import Breaker
from lc_middleware_kit._models.failures import asked_wait, request_id
from lc_middleware_kit._models.no_retries import NoRetryClients
from lc_middleware_kit._models.stand_ins import report_stand_in
from lc_middleware_kit.log import ExecutionLog
from lc_middleware_kit.resilience.attempt import Attempt
from lc_middleware_kit.resilience.backoff import Backoff
from lc_middleware_kit.resilience.errors import (
    FallbackTooSmallError,
    ModelAccessError,
    ModelUnavailableError,
    RequestRejectedError,
)
from lc_middleware_kit.resilience.faults import EMPTY, OVERFLOW, Fault
from lc_middleware_kit.resilience.requests import request_for

# The longest `Retry-After` that is worth waiting for while another model could answer.
_LONGEST_WAIT_WITH_A_FALLBACK = 2.0

logger = logging.getLogger("lc_middleware_kit.resilience")


@dataclass(frozen=True, eq=False)
class Route:
    """A model, with its breaker."""

    model: BaseChatModel
    breaker: Breaker


@dataclass(frozen=True)
class Failure:
    route: Route
    fault: Fault
    error: Exception | None


@dataclass(frozen=True)
class Policy:
    """What all the calls of one middleware share. Only a deadline that the user set ends a live stream."""

    backoff: Backoff
    timeout: float
    deadline: float
    deadline_ends_streams: bool
    clients: NoRetryClients
    limiter: TimeLimiter
    log: ExecutionLog


@dataclass
class Failover:
    """One model call. `routes` begin with the main model's, whose `model_identity` is `main`."""

    policy: Policy
    main: Hashable
    routes: Sequence[Route]
    request: ModelRequest[Any]
    call: CallModel
    io: IO
    _failures: list[Failure] = field(default_factory=list)
    _began: float = 0.0
    _streamed: float = 0.0
    _empty_answer: tuple[Attempt, ModelResponse[Any]] | None = None

    async def response(self) -> ModelResponse[Any]:
        """The first usable response, or a `ModelCallError`."""
        self._began = self._now()
        for route, is_probe, later in self._in_order():
            self._announce(route)
            try:
                result = await self._try_model(route, later)
            finally:
                if is_probe:
                    route.breaker.release_probe()
            if not isinstance(result, Failure) or result.fault is OVERFLOW:
                self._report_stand_in(route)
            if not isinstance(result, Failure):
                if self._empty_answer:
                    _discard(*self._empty_answer)
                return result
            if self._empty_answer:
                return self._empty_answer[1]
            self._failures.append(result)
            if not result.fault.fall_back or self._time_left() <= 0:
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

    async def _try_model(self, route: Route, later: Sequence[Route]) -> ModelResponse[Any] | Failure:
        """Try one model until it answers or is not worth another attempt."""
        request, backoff = self._request_for(route), self.policy.backoff
        began_healthy, retries = route.breaker.is_closed, 0
        # A model that hangs must leave time for the next.
        reserved = self._time_left() / 2 if _any_healthy(later) and self.policy.deadline < math.inf else 0.0
        while True:
            before = self._time_left() - reserved
            result = await self._attempt(route, request, before)
            if not isinstance(result, Failure) or not result.fault.retry:
                return result
            # A call that began on a healthy model keeps its retries if there is nowhere else to go.
            if not route.breaker.is_closed and (_any_healthy(later) or not began_healthy):
                return result
            delay = backoff.delay(retries, result.error, has_fallback=_any_healthy(later))
            left = self._time_left() - reserved
            # The next attempt may be as slow as this one, and that time is better spent on a fallback.
            needed = before - left if reserved else 0.0
            if delay is None or delay + needed >= left:
                return result
            self._record("retry", route, "scheduled", reason=result.fault.reason, duration=delay)
            await backoff.wait(delay, self.io)
            retries += 1
            if self._time_left() <= reserved or (not route.breaker.is_closed and _any_healthy(later)):
                return result

    async def _attempt(
        self, route: Route, request: ModelRequest[Any], seconds: float
    ) -> ModelResponse[Any] | Failure:
        policy = self.policy
        total = self._time_left() if policy.deadline_ends_streams else math.inf
        attempt = Attempt(
            route.model, request, total, first=min(policy.timeout, seconds), silence=policy.timeout
        )
        try:
            response = await policy.limiter.run(lambda: self.call(request), attempt, self.io)
        except Exception as error:
            if (fault := attempt.fault_of(error, is_fallback=route is not self.routes[0])) is None:
                raise
            return self._failed(route, fault, error)
        finally:
            self._streamed += 0.0 if policy.deadline_ends_streams else attempt.last_output - attempt.started
        fault = attempt.fault_in(response)
        if fault is EMPTY and request.messages and request.messages[-1].type == "tool":
            # A model may have nothing to add to a tool's result, and an error would invite a second run.
            if self._empty_answer is None:
                self._empty_answer = attempt, response
                return self._failed(route, replace(EMPTY, blames_model=False), None)
        elif fault:
            _discard(attempt, response)
            return self._failed(route, fault, None)
        if route.breaker.note_success():
            self._record("circuit", route, "closed")
        return response

    def _request_for(self, route: Route) -> ModelRequest[Any]:
        request = request_for(route.model, self.request)
        model = self.policy.clients.without_retries(route.model, self.io)
        return request if model is request.model else request.override(model=model)

    def _failed(self, route: Route, fault: Fault, error: Exception | None) -> Failure:
        asked = asked_wait(error, self.policy.backoff.clock.time()) or 0.0
        if fault.blames_model and route.breaker.note_failure(
            asked if asked > _LONGEST_WAIT_WITH_A_FALLBACK else None
        ):
            self._record("circuit", route, "open", reason=fault.reason)
        if fault.raises in (ModelAccessError, RequestRejectedError, None):
            # A fallback would hide this, and it may not pass by itself.
            problem = "cannot be used" if fault.blames_model else "cannot take a request"
            logger.warning("The model %s %s: %s.", route.breaker.name, problem, fault.reason)
        return Failure(route, fault, error)

    def _announce(self, route: Route) -> None:
        if route is not self.routes[0]:
            reason = self._failures[-1].fault.reason if self._failures else "circuit_open"
            self._record("fallback", route, "switched", reason=reason)

    def _report_stand_in(self, route: Route) -> None:
        report_stand_in(
            self.main, route.model if route is not self.routes[0] and self._main_is_down() else None
        )

    def _main_is_down(self) -> bool:
        """False if it only turned down this one request. With no failure, it was passed over."""
        return all(f.fault.blames_model for f in self._failures if f.route is self.routes[0])

    def _error(self) -> Exception:
        """The error that tells the caller most: one that it can act on, else one that may pass."""
        failures = self._failures
        telling = [
            *(f for f in failures if not f.fault.fall_back),
            *(f for f in failures if f.fault is OVERFLOW),
            *(f for f in failures if f.route is self.routes[0] and not f.fault.blames_model),
            *(f for f in failures if f.fault.raises is ModelUnavailableError),
            *(f for f in failures if f.fault.raises),
            *failures,
        ][0]
        if telling.fault.raises is None:
            return cast("Exception", telling.error)
        is_in_outage = telling.fault is OVERFLOW and self._main_is_down()
        kind = FallbackTooSmallError if is_in_outage else telling.fault.raises
        error = kind([(f.route.breaker.name, f.fault.reason) for f in failures], request_id(telling.error))
        error.__cause__ = telling.error
        return error

    def _record(self, kind: Any, route: Route, outcome: str, **details: Any) -> None:
        self.policy.log.record(self.request, kind, route.breaker.name, outcome, **details)

    def _time_left(self) -> float:
        return self.policy.deadline - (self._now() - self._began - self._streamed)

    def _now(self) -> float:
        return self.policy.backoff.clock.monotonic()


def _discard(attempt: Attempt, response: ModelResponse[Any]) -> None:
    for reply in response.result:
        if isinstance(reply, AIMessage):
            attempt.discard(reply)


def _any_healthy(routes: Sequence[Route]) -> bool:
    return any(route.breaker.is_closed for route in routes)
