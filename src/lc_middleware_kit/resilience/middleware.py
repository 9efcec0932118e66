"""Retries, fallback, circuit breakers and timeouts, in one layer."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from itertools import count
from random import Random
from typing import Any, TypeAlias

from langchain.agents.middleware import ModelRequest, ToolCallRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableBinding

from lc_middleware_kit._concurrency.clock import Clock
from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._concurrency.timeouts import TimeLimiter, TimeLimitError
from lc_middleware_kit._graph.compat import as_configured
from lc_middleware_kit._messages.metadata import add_metadata
from lc_middleware_kit._messages.open_calls import close_open_calls
from lc_middleware_kit._messages.tool_results import is_action, outcome_unknown, result_for
from lc_middleware_kit._messages.turns import thread_id
from lc_middleware_kit._middleware.base import (
    CallModel,
    CallTool,
    ModelMiddleware,
    ModelResult,
    ToolMiddleware,
    ToolResult,
    remembers_options,
)
from lc_middleware_kit._models.breaker import Breaker, Circuit
from lc_middleware_kit._models.clients import load_model, model_identity, model_name
from lc_middleware_kit._models.failures import is_timeout
from lc_middleware_kit._models.no_retries import NoRetryClients
from lc_middleware_kit._options import Names, names, number, time_limit, whole
from lc_middleware_kit._tracebacks import error_kind, log_crash
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log.store import ExecutionLog, own_or_given
from lc_middleware_kit.resilience.backoff import Backoff
from lc_middleware_kit.resilience.failover import Failover, Policy, Route
from lc_middleware_kit.resilience.faults import is_signal, may_pass

RetryOn: TypeAlias = type[Exception] | tuple[type[Exception], ...] | Callable[[Exception], bool]

_MODELS_REMEMBERED = 1_000
_SHORTEST_DEFAULT_DEADLINE = 240


class ResilienceMiddleware(ModelMiddleware, ToolMiddleware):
    """Keeps a turn going when a model or a tool fails. It switches the SDKs' own retries off.

    When no model answers it raises a `ModelCallError`. When a tool fails, the model is told the
    error's kind, without its text, and the turn goes on.

    Args:
        fallback_models: The models to try, in order, when the agent's own fails.
        retry_tools: The tools that are safe to run again. No other tool is retried.
        max_retries: Retries for each model, and for each listed tool.
        timeout: The longest that a model may be silent, in seconds, or None for no limit.
        deadline: Seconds for a whole model call, with its retries and fallbacks. The default is four
            times `timeout`, at least 240, and does not count the time in which a model streams.
        tool_timeout: Seconds for each attempt at a tool. Past it, the outcome is reported as unknown.
        retry_on: The errors for which a listed tool is retried, as classes or a function. The default
            is those that can pass.
        initial_delay: Seconds before the first retry.
        backoff_factor: What each later delay is multiplied by. The default is 2, and 1 while a healthy
            fallback could answer.
        max_delay: The longest delay, and the longest `Retry-After` that is waited for.
        jitter: Whether to vary each delay by up to a quarter.
        failure_threshold: The failed attempts in a row that open a model's breaker.
        cooldown: Seconds for which a model with an open breaker is passed over.
        clock: The clock for delays, the deadline and the cooldown, such as a `FakeClock`.
        random: The source of jitter.
        log: Where to record `retry`, `fallback` and `circuit` events. The default is a log of its own.

    Attributes:
        log: The log in use.
        max_retries: As given.
        fallback_models: As given, with a model in place of each name.
    """

    _shared_with_copies = ("_breakers", "_fallback_breakers")

    @remembers_options
    def __init__(
        self,
        *,
        fallback_models: Sequence[str | BaseChatModel] = (),
        retry_tools: Names = (),
        max_retries: int = 2,
        timeout: float | None = 60,
        deadline: float | None = None,
        tool_timeout: float | None = None,
        retry_on: RetryOn = may_pass,
        initial_delay: float = 0.25,
        backoff_factor: float | None = None,
        max_delay: float = 60.0,
        jitter: bool = True,
        failure_threshold: int = 5,
        cooldown: float = 30.0,
        clock: Clock | None = None,
        random: Random | None = None,
        log: ExecutionLog | None = None,
    ) -> None:
        self.log = own_or_given(log)
        self.max_retries = whole("max_retries", max_retries)
        self._retry_tools = names("retry_tools", retry_tools)
        self._retry_on = _as_predicate(retry_on)
        self._tool_timeout = time_limit("tool_timeout", tool_timeout)
        self._threshold = whole("failure_threshold", failure_threshold, 1)
        self._cooldown = number("cooldown", cooldown)
        self._backoff = Backoff(
            max_retries,
            number("initial_delay", initial_delay),
            None if backoff_factor is None else number("backoff_factor", backoff_factor),
            number("max_delay", max_delay),
            jitter,
            clock or Clock(),
            random or Random(),
        )
        seconds = time_limit("timeout", timeout) or math.inf
        total = time_limit("deadline", deadline) or max(4 * seconds, _SHORTEST_DEFAULT_DEADLINE)
        clients = NoRetryClients(min(seconds, total) if total < math.inf else None)
        self._policy = Policy(
            self._backoff, seconds, total, deadline is not None, clients, TimeLimiter(), self.log
        )
        self.fallback_models = _loaded(fallback_models)
        self._fallback_breakers = {id(model): self._new_breaker(model) for model in self.fallback_models}
        self._breakers: LRUCache[Hashable, Breaker] = LRUCache(_MODELS_REMEMBERED)

    def named_tools(self) -> Mapping[str, Collection[str]]:
        return {"retry_tools": self._retry_tools}

    def circuits(self) -> list[Circuit]:
        """The breaker of each main model that has been called, and then of each fallback."""
        breakers = [breaker for _, breaker in self._breakers.items()]
        return [breaker.snapshot() for breaker in (*breakers, *self._fallback_breakers.values())]

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        if (messages := close_open_calls(request.messages)) is not request.messages:
            request = request.override(messages=messages)
        if (model := as_configured(request.model)) is not request.model:
            request = request.override(model=model)
        key = model_identity(model)
        breaker = self._breakers.get(key) or self._breakers.setdefault(key, self._new_breaker(model))
        routes = [Route(model, breaker)] + [
            Route(other, self._fallback_breakers.setdefault(id(other), self._new_breaker(other)))
            for other in self.fallback_models
            if other is not model
        ]
        return await Failover(self._policy, key, routes, request, call, io).response()

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        asked, attempts = request.tool_call, count()
        while True:
            try:
                return await self._policy.limiter.run(lambda: call(request), self._tool_timeout, io)
            except TimeLimitError:
                # It may still be running, so even a listed tool is not started again.
                return outcome_unknown(asked, "timed out")
            except Exception as error:
                if is_signal(error) or is_action(asked):
                    raise
                kind, delay = error_kind(error), None
                if asked["name"] in self._retry_tools and self._retry_on(error):
                    delay = self._backoff.delay(next(attempts), error)
                if delay is None:
                    log_crash(error, thread_id(request), asked["name"])
                    if is_timeout(error):
                        return outcome_unknown(asked, f"timed out ({kind})")
                    return add_metadata(
                        result_for(asked, "error", f"The tool failed with {kind}."), error=kind
                    )
            self.log.record(request, "retry", asked["name"], "scheduled", reason=kind, duration=delay)
            await self._backoff.wait(delay, io)

    def _new_breaker(self, model: BaseChatModel) -> Breaker:
        return Breaker(model_name(model), self._threshold, self._cooldown, self._backoff.clock)


def _loaded(models: Any) -> list[BaseChatModel]:
    kinds = (str, BaseChatModel, RunnableBinding)
    given: Any = [models] if isinstance(models, kinds) else models
    if not isinstance(given, Sequence) or not all(isinstance(model, kinds) for model in given):
        raise ConfigurationError("fallback_models must be a list of chat models or their names.")
    return [load_model(model) for model in given]


def _as_predicate(retry_on: Any) -> Callable[[Exception], bool]:
    if callable(retry_on) and not isinstance(retry_on, type):
        return lambda error: bool(retry_on(error))
    kinds = tuple(retry_on) if isinstance(retry_on, tuple | list) else (retry_on,)
    if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in kinds):
        raise ConfigurationError("retry_on must be exception classes, or a function from an error to a bool.")
    return lambda error: isinstance(error, kinds)
