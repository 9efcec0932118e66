"""The one layer that retries."""

from collections.abc import Callable, Collection, Iterable, Mapping
from random import Random
from typing import Any

from langchain.agents.middleware import ModelRequest, ToolCallRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable

from lc_middleware_kit._core.clock import Clock
from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.layer import CallModel, CallTool, ModelLayer, ModelResult, ToolLayer, ToolResult
from lc_middleware_kit._core.models import Clients, load_model
from lc_middleware_kit._core.options import Names, names
from lc_middleware_kit._core.repair import answer_open_calls
from lc_middleware_kit._core.timeouts import TimeLimiter
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log import ExecutionLog
from lc_middleware_kit.log.store import own_or_given
from lc_middleware_kit.resilience.backoff import Backoff
from lc_middleware_kit.resilience.breaker import Breaker, Circuit
from lc_middleware_kit.resilience.checks import check_number
from lc_middleware_kit.resilience.faults import can_pass
from lc_middleware_kit.resilience.model_calls import ModelCall, ModelPolicy
from lc_middleware_kit.resilience.routes import Routes
from lc_middleware_kit.resilience.tool_calls import ToolPolicy

RetryOn = type[Exception] | tuple[type[Exception], ...] | Callable[[Exception], bool]


class ResilienceMiddleware(ModelLayer, ToolLayer):
    """Retries models and listed tools, falls back to other models, and bounds every wait.

    It owns retries: those of the provider SDKs are switched off. When no model answers, it raises a
    `ModelCallError`. When a tool fails, the model is told the error's kind and the turn goes on.

    Args:
        fallback_models: Models to try, in order, when the agent's own fails. Any provider will do.
        retry_tools: The tools that are safe to run again. No other is ever retried.
        max_retries: Retries after the first attempt, for each model and each listed tool.
        timeout: Seconds for one model attempt, from the request to the last token.
        deadline: Seconds for a whole model call, with its retries, waits and fallbacks. By default
            180, or three times `timeout` if that is more.
        tool_timeout: Seconds for one run of a tool, after which its outcome is reported as unknown.
        retry_on: The errors of listed tools to retry: classes, or a function that decides. By default,
            all but those that would come again, such as `ValueError` or a 404.
        initial_delay: Seconds before the first retry.
        backoff_factor: What each further delay is multiplied by.
        max_delay: The longest wait. A longer `Retry-After` ends the retries.
        jitter: Whether to vary each delay by up to a quarter.
        failure_threshold: Failed attempts in a row that open a model's circuit.
        cooldown: Seconds until an open circuit lets a probe through.
        log: Where `retry`, `fallback` and `circuit` events go.
        clock: Tells the time and sleeps. Tests pass a `FakeClock`.
        random: The source of jitter.

    Attributes:
        log: The log, which is this layer's own if none was given.
    """

    def __init__(
        self,
        *,
        fallback_models: str | BaseChatModel | Iterable[str | BaseChatModel] = (),
        retry_tools: Names = (),
        max_retries: int = 2,
        timeout: float | None = 60,
        deadline: float | None = None,
        tool_timeout: float | None = None,
        retry_on: RetryOn = can_pass,
        initial_delay: float = 0.25,
        backoff_factor: float = 2.0,
        max_delay: float = 60,
        jitter: bool = True,
        failure_threshold: int = 5,
        cooldown: float = 30,
        log: ExecutionLog | None = None,
        clock: Clock | None = None,
        random: Random | None = None,
    ) -> None:
        super().__init__()
        for option, seconds in {
            "timeout": timeout,
            "deadline": deadline,
            "tool_timeout": tool_timeout,
        }.items():
            check_number(option, seconds, least=None, optional=True)
        check_number("failure_threshold", failure_threshold, whole=True, least=1)
        check_number("cooldown", cooldown)
        if deadline is None and timeout is not None:
            deadline = max(180, 3 * timeout)
        self.log = own_or_given(log)
        backoff = Backoff(
            max_retries=max_retries,
            initial_delay=initial_delay,
            backoff_factor=backoff_factor,
            max_delay=max_delay,
            jitter=jitter,
            clock=clock or Clock(),
            random=random or Random(),
        )
        limiter = TimeLimiter()
        self._models = ModelPolicy(backoff, timeout, deadline, limiter, self.log)
        self._tools = ToolPolicy(
            backoff, names("retry_tools", retry_tools), _as_test(retry_on), tool_timeout, limiter, self.log
        )
        self._routes = Routes(
            Clients(timeout), lambda model: Breaker(model, failure_threshold, cooldown, backoff.clock)
        )
        self._fallbacks = _load_all(fallback_models)

    def circuits(self) -> list[Circuit]:
        """The breaker of each model that a call has had on its list, by name."""
        return self._routes.circuits()

    def named_tools(self) -> Mapping[str, Collection[str]]:
        return {"retry_tools": self._tools.retry_tools}

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        if (messages := answer_open_calls(request.messages)) is not request.messages:
            request = request.override(messages=messages)
        routes = [self._routes.to(model) for model in (request.model, *self._fallbacks)]
        return await ModelCall(self._models, routes, request, call, io).run()

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        return await self._tools.run(request, call, io)


def _load_all(models: Any) -> list[BaseChatModel]:
    listed = (
        list(models) if isinstance(models, Iterable) and not isinstance(models, str | Runnable) else [models]
    )
    if not all(isinstance(model, str | Runnable) for model in listed):
        raise ConfigurationError("fallback_models must list chat models, or names such as 'provider:model'.")
    return [load_model(model) for model in listed]


def _as_test(retry_on: Any) -> Callable[[Exception], bool]:
    if callable(retry_on) and not isinstance(retry_on, type):
        return lambda error: bool(retry_on(error))
    classes = tuple(retry_on) if isinstance(retry_on, Iterable) else (retry_on,)
    if not all(isinstance(item, type) and issubclass(item, Exception) for item in classes):
        raise ConfigurationError("retry_on must be exception classes, or a function that takes the error.")
    return lambda error: isinstance(error, classes)
