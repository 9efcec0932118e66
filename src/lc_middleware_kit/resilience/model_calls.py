"""One model call: its attempts, model after model, until one answers."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain.agents.structured_output import StructuredOutputError
from langchain_core.messages import AIMessage

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.layer import CallModel
from lc_middleware_kit._core.models import sign
from lc_middleware_kit._core.timeouts import TimeLimiter
from lc_middleware_kit._core.usage import Usage, spend
from lc_middleware_kit.log import ExecutionLog
from lc_middleware_kit.resilience import faults
from lc_middleware_kit.resilience.backoff import Backoff
from lc_middleware_kit.resilience.breaker import State
from lc_middleware_kit.resilience.handover import hand_over, mark_author
from lc_middleware_kit.resilience.routes import Route

logger = logging.getLogger("lc_middleware_kit.resilience")

_LONG_WAIT = 5.0  # Seconds of `Retry-After` beyond which a healthy fallback is the better choice.
_NEED_A_PERSON = (faults.AUTH, faults.BILLING, faults.NOT_FOUND)


@dataclass(frozen=True)
class ModelPolicy:
    """What all model calls of one middleware share."""

    backoff: Backoff
    timeout: float | None
    deadline: float | None
    limiter: TimeLimiter
    log: ExecutionLog


@dataclass(frozen=True)
class _Failure:
    fault: faults.Fault
    cause: Exception | None = None


@dataclass
class ModelCall:
    """Takes one request to the first model that answers it."""

    policy: ModelPolicy
    routes: Sequence[Route]
    request: ModelRequest[Any]
    call: CallModel
    io: IO
    _failures: dict[Route, _Failure] = field(default_factory=dict)
    _ends_at: float = math.inf

    async def run(self) -> ModelResponse[Any]:
        self._ends_at = self._now() + (self.policy.deadline or math.inf)
        # Models with an open circuit come round again: when nothing else is left, they are worth a try.
        for last_resort in (False, True):
            for route in self.routes:
                if route in self._failures or (self._failures and self._time_left() <= 0):
                    continue
                state = route.breaker.admit()
                if state == "open" and not last_resort:
                    continue
                outcome = await self._ask(route, state)
                if isinstance(outcome, ModelResponse):
                    return outcome
                self._failures[route] = outcome
                # A fallback that rejects the request speaks only for itself.
                if outcome.fault is faults.REFUSAL or (
                    route is self.routes[0] and not outcome.fault.fall_back
                ):
                    raise self._error(outcome) from outcome.cause
        first = next(self._failures[route] for route in self.routes if route in self._failures)
        raise self._error(first) from first.cause

    async def _ask(self, route: Route, state: State) -> ModelResponse[Any] | _Failure:
        started, result = self._now(), "error"
        try:
            if state == "half_open":
                self.policy.log.record(self.request, "circuit", route.name, "half_open")
            outcome = await self._with_retries(route, state)
            if isinstance(outcome, ModelResponse):
                result = "success"
            elif outcome.fault in _NEED_A_PERSON:
                logger.warning("The model %s cannot be used: %s.", route.name, outcome.fault.reason)
        finally:
            if state == "half_open":
                route.breaker.release()
        if route is not self.routes[0]:
            last = next(reversed(self._failures.values()), None)
            reason = last.fault.reason if last else "circuit_open"
            duration = self._now() - started
            self.policy.log.record(
                self.request, "fallback", route.name, result, reason=reason, duration=duration
            )
        return outcome

    async def _with_retries(self, route: Route, state: State) -> ModelResponse[Any] | _Failure:
        log, backoff = self.policy.log, self.policy.backoff
        request = self._request_for(route)
        attempt = 0
        while True:
            attempt += 1
            started = self._now()
            outcome = await self._attempt(route, request)
            if isinstance(outcome, ModelResponse):
                if route.breaker.succeeded():
                    log.record(request, "circuit", route.name, "closed")
                return outcome
            fault = outcome.fault
            asked = faults.asked_wait(outcome.cause, backoff.clock.time())
            spare = self._has_spare(route)
            rest = asked if spare and asked > _LONG_WAIT else 0.0
            if fault.counts and route.breaker.failed(probe=state == "half_open", rest=rest):
                log.record(request, "circuit", route.name, "open", reason=fault.reason)
            if not fault.retry or state != "closed" or (spare and not route.breaker.is_closed):
                return outcome
            delay = backoff.delay(attempt, asked)
            # A retry may take as long again, and must leave a fallback as much.
            reserve = 2 * (self._now() - started) if spare else 0.0
            if delay is None or delay + reserve >= self._time_left():
                return outcome
            log.record(request, "retry", route.name, "model", reason=fault.reason, duration=delay)
            await backoff.wait(delay, self.io)

    async def _attempt(self, route: Route, request: ModelRequest[Any]) -> ModelResponse[Any] | _Failure:
        seconds = max(0.0, min(self.policy.timeout or math.inf, self._time_left()))
        try:
            response = await self.policy.limiter.run(
                lambda: self.call(request), None if seconds == math.inf else seconds, self.io
            )
        except StructuredOutputError as error:
            # A refusal or an empty reply fails to parse before it can be looked at.
            self._discard(error.ai_message, route)
            if fault := faults.fault_in(error.ai_message):
                return _Failure(fault, error)
            raise
        except Exception as error:
            if (fault := faults.fault_of(error)) is None:
                raise
            self._discard(getattr(error, "raw_message", None), route)
            return _Failure(fault, error)
        for reply in response.result:
            if isinstance(reply, AIMessage):
                if fault := faults.fault_in(reply):
                    self._discard(reply, route)
                    return _Failure(fault)
                sign(reply, route.name)
                mark_author(reply, route, self.routes[0])
        return response

    def _request_for(self, route: Route) -> ModelRequest[Any]:
        if len(self.routes) > 1:
            return hand_over(self.request, route, self.routes[0])
        return (
            self.request if route.client is self.request.model else self.request.override(model=route.client)
        )

    def _discard(self, reply: object, route: Route) -> None:
        if isinstance(reply, AIMessage):
            sign(reply, route.name)
            spend(Usage.of(reply))

    def _has_spare(self, current: Route) -> bool:
        untried = (route for route in self.routes if route is not current and route not in self._failures)
        return any(route.breaker.is_ready for route in untried)

    def _error(self, failure: _Failure) -> Exception:
        return failure.fault.error(
            [(route.name, each.fault.reason) for route, each in self._failures.items()]
        )

    def _now(self) -> float:
        return self.policy.backoff.clock.monotonic()

    def _time_left(self) -> float:
        return self._ends_at - self._now()
