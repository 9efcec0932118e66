"""Limits on calls, tokens and cost, for each turn and each thread."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, cast

from langchain.agents.middleware import ModelRequest, ToolCallRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.config import get_config

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._graph.config import checkpointer_of
from lc_middleware_kit._messages.metadata import add_metadata
from lc_middleware_kit._messages.tool_results import result_for, tool_messages
from lc_middleware_kit._messages.turns import Request
from lc_middleware_kit._middleware.base import (
    CallModel,
    CallTool,
    ModelMiddleware,
    ModelResult,
    ToolMiddleware,
    ToolResult,
    remembers_options,
    with_update,
)
from lc_middleware_kit._models.clients import declared_name, label_reply
from lc_middleware_kit._models.prices import load_prices
from lc_middleware_kit._models.providers import provider_of
from lc_middleware_kit._models.usage import Usage, collect_usage
from lc_middleware_kit._options import number, whole
from lc_middleware_kit.errors import ConfigurationError, LimitReachedError
from lc_middleware_kit.log.store import ExecutionLog, own_or_given
from lc_middleware_kit.resilience.budget import THREAD, Budget, Unsaved, thread_part
from lc_middleware_kit.resilience.prices import Prices
from lc_middleware_kit.resilience.usage_record import (
    KEY,
    LimitsState,
    UsageRecord,
    current_usage,
    place_of,
    stored_usage,
    task_id,
    within_the_turn,
)

_THREADS_REMEMBERED = 1_000
_SPENDING = ("tokens", "cost")

# The tool calls that the running code is inside of, outermost first, each with the counts that it uses.
_callers: ContextVar[tuple[tuple[object, ToolCallRequest], ...]] = ContextVar("lc_kit_callers", default=())


class LimitsMiddleware(ModelMiddleware, ToolMiddleware):
    """Bounds what one user turn, and a whole thread, may use. The counts outlive resumes and restarts.

    A spent tool limit refuses the calls beyond it, and the model still answers. Any other raises
    `LimitReachedError` in place of the next model call. None means no limit. A subagent that is given
    the same instance spends from its parent's limits.

    Args:
        model_calls: Model calls in a turn. Retries, summaries and selections are not counted.
        tool_calls: Calls of all tools in a turn.
        tool_limits: Calls in a turn, by tool name.
        tokens: Input and output tokens in a turn, with those of retries, summaries and selections.
        cost: US dollars for those tokens. A model whose price is unknown is an error.
        thread_model_calls: As `model_calls`, for a thread. Thread limits need a checkpointer.
        thread_tool_calls: As `tool_calls`, for a thread.
        thread_tool_limits: As `tool_limits`, for a thread.
        thread_tokens: As `tokens`, for a thread.
        thread_cost: As `cost`, for a thread.
        prices: Dollars for a million input and output tokens, by model name. They come before those
            of the `prices` extra.
        log: Where to record `limit` events. The default is a log of its own.

    Attributes:
        log: The log in use.
        needs_checkpointer: Whether there is a thread limit.
    """

    state_schema = LimitsState
    _shared_with_copies = ("_unsaved",)

    @remembers_options
    def __init__(
        self,
        *,
        model_calls: int | None = 25,
        tool_calls: int | None = 50,
        tool_limits: Mapping[str, int] | None = None,
        tokens: int | None = None,
        cost: float | None = None,
        thread_model_calls: int | None = None,
        thread_tool_calls: int | None = None,
        thread_tool_limits: Mapping[str, int] | None = None,
        thread_tokens: int | None = None,
        thread_cost: float | None = None,
        prices: Mapping[str, tuple[float, float]] | None = None,
        log: ExecutionLog | None = None,
    ) -> None:
        self.log = own_or_given(log)
        self._maxima = {
            **_maxima("", model_calls, tool_calls, tool_limits, tokens, cost),
            **_maxima(
                THREAD, thread_model_calls, thread_tool_calls, thread_tool_limits, thread_tokens, thread_cost
            ),
        }
        self.needs_checkpointer = bool(thread_part(self._maxima))
        self._named = {
            "tool_limits": {*(tool_limits or ())},
            "thread_tool_limits": {*(thread_tool_limits or ())},
        }
        self._counters = {name.removeprefix(THREAD) for name in self._maxima}
        self._is_metered = not self._counters.isdisjoint(_SPENDING)
        self._prices = Prices(prices or {})
        if "cost" in self._counters:
            load_prices()
        self._unsaved: LRUCache[Hashable, Unsaved] = LRUCache(_THREADS_REMEMBERED)

    def named_tools(self) -> Mapping[str, Collection[str]]:
        return {option: tools for option, tools in self._named.items() if tools or option == "tool_limits"}

    def remaining(self, state: Mapping[str, Any]) -> dict[str, float]:
        """What is left of each limit, in a thread and in its latest turn.

        Args:
            state: The thread's state: `agent.get_state(config).values`.

        Returns:
            An amount for each limit that is set, such as `model_calls` or `tool_limits[search_web]`.
        """
        record: Mapping[str, Any] = stored_usage(state) or {}
        used, maxima = record.get("used", {}), record.get("maxima", self._maxima)
        return {name: max(0, maximum - used.get(name, 0)) for name, maximum in maxima.items()}

    def check_price(self, model: BaseChatModel) -> None:
        """Raise `ConfigurationError`, before anything is spent, if a cost limit lacks this model's price."""
        if "cost" in self._counters and (name := declared_name(model)):
            self._prices.cost(Usage(name, 0, 0, provider=provider_of(model).name))

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        config = get_config()
        parent = next((asked for counts, asked in _callers.get() if counts is self._unsaved), None)
        record = current_usage(request, config)
        if parent is None:
            budget = self._budget(request, config, record)
            budget.take_back(task_id(request), _SPENDING)
        else:
            outer = parent.runtime.config
            budget = self._budget(parent, outer, stored_usage(parent.state) or current_usage(parent, outer))
        self.check_price(request.model)
        if limit := budget.take(["model_calls"], needs=_SPENDING):
            self.log.record(request, "limit", limit, "reached")
            raise LimitReachedError(limit, self._maxima[limit])
        with collect_usage() as spent:
            try:
                response = await call(request)
                spent += (_usage(request, m) for m in response.result if isinstance(m, AIMessage))
            except BaseException:
                budget.add("model_calls", -1)
                raise
            finally:
                self._charge(budget, spent)
        record["maxima"] = self._maxima
        record["refused"] = self._refusals(request, response.result, budget)
        if parent is None:
            record["used"] = budget.hand_over(task_id(request))
            if not self._is_metered:
                self._unsaved.discard(place_of(request, config, record))
        return with_update(response, {KEY: record})

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        asked, record = request.tool_call, stored_usage(request.state)
        if record and (limit := record["refused"].get(str(asked["id"]))):
            span = "conversation" if limit.startswith(THREAD) else "turn"
            text = f"Not run: the limit {limit} is spent for this {span}. Answer with what you have."
            return add_metadata(result_for(asked, "limited", text), limit=limit)
        token = _callers.set((*_callers.get(), (self._unsaved, request)))
        try:
            return cast("ToolResult", within_the_turn(await call(request), request))
        finally:
            _callers.reset(token)

    def _budget(self, request: Request, config: RunnableConfig, record: UsageRecord) -> Budget:
        if self.needs_checkpointer and checkpointer_of(config) is None:
            limits = ", ".join(thread_part(self._maxima))
            raise ConfigurationError(
                f"A thread limit ({limits}) needs a checkpointer: pass one to create_agent."
            )
        place = place_of(request, config, record)
        unsaved = self._unsaved.get(place) or self._unsaved.setdefault(place, Unsaved(record["turn"]))
        with unsaved.lock:
            if unsaved.turn != record["turn"]:
                unsaved.turn, unsaved.used = record["turn"], thread_part(unsaved.used)
        return Budget(self._maxima, record["used"], unsaved)

    def _charge(self, budget: Budget, spent: Sequence[Usage]) -> None:
        if self._is_metered:
            spent = [usage.or_estimate() for usage in spent]
        budget.add("tokens", sum(usage.input_tokens + usage.output_tokens for usage in spent))
        if "cost" in self._counters:
            budget.add("cost", sum(map(self._prices.cost, spent)))

    def _refusals(self, request: Request, result: Sequence[BaseMessage], budget: Budget) -> dict[str, str]:
        """Decide on a whole batch here, in order, so that neither a race nor a replay can change it."""
        answered = {message.tool_call_id for message in tool_messages(result)}  # Structured output.
        refused = {}
        for asked in (c for reply in result if isinstance(reply, AIMessage) for c in reply.tool_calls):
            own = f"tool_limits[{asked['name']}]"
            counters = [own, "tool_calls"] if own in self._counters else ["tool_calls"]
            if asked["id"] not in answered and (limit := budget.take(counters)):
                refused[str(asked["id"])] = limit
                self.log.record(request, "limit", limit, "refused")
        return refused


def _usage(request: ModelRequest[Any], reply: AIMessage) -> Usage:
    label_reply(reply, request.model)
    return Usage.of(reply, [*filter(None, [request.system_message]), *request.messages])


def _maxima(
    scope: str, model_calls: object, tool_calls: object, by_tool: object, tokens: object, cost: object
) -> dict[str, float]:
    by_tool = {} if by_tool is None else by_tool
    if not isinstance(by_tool, Mapping) or not all(name and isinstance(name, str) for name in by_tool):
        raise ConfigurationError(f"{scope}tool_limits must map tool names to numbers of calls.")
    given = {"model_calls": model_calls, "tool_calls": tool_calls, "tokens": tokens, "cost": cost}
    given |= {f"tool_limits[{name}]": maximum for name, maximum in by_tool.items()}
    return {
        scope + name: (number if name == "cost" else whole)(scope + name, maximum)
        for name, maximum in given.items()
        if maximum is not None
    }
