"""Limits that hold across resumes, restarts, parallel calls and subagents."""

from collections.abc import Collection, Mapping
from contextvars import ContextVar
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentState, ModelRequest, ToolCallRequest
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langgraph.channels import UntrackedValue
from langgraph.config import get_config
from langgraph.types import Command

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.layer import (
    CallModel,
    CallTool,
    ModelLayer,
    ModelResult,
    ToolLayer,
    ToolResult,
    with_update,
)
from lc_middleware_kit._core.notes import annotate, answer, notes, outcome_of, tool_messages
from lc_middleware_kit._core.recent import Recent
from lc_middleware_kit._core.turn import Request, graph_namespace, is_from_user, thread_id, turn_id
from lc_middleware_kit._core.upstream import checkpointer_of
from lc_middleware_kit._core.usage import metered
from lc_middleware_kit.errors import ConfigurationError, LimitReachedError
from lc_middleware_kit.log import ExecutionLog
from lc_middleware_kit.log.store import own_or_given
from lc_middleware_kit.resilience.budget import THREAD, Budget
from lc_middleware_kit.resilience.checks import check_number
from lc_middleware_kit.resilience.meter import Meter, usage_of
from lc_middleware_kit.resilience.tally import Amounts, Pool, Tally, total

_TALLY = "lc_kit_limits"
_RUNNING = "lc_kit_limits_running"
_REMEMBERED = 1_000
_DID_NOT_RUN = ("refused", "rejected", "cancelled")


class LimitsState(AgentState[Any]):
    lc_kit_limits: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]
    # Never saved, so it is set from a run's first model call to that run's end.
    lc_kit_limits_running: NotRequired[Annotated[bool, UntrackedValue, PrivateStateAttr]]


class LimitsMiddleware(ModelLayer, ToolLayer):
    """Limits what one user turn, or a whole thread, may use. None is no limit.

    A spent tool limit refuses the calls beyond it, and the model still answers. Any other limit ends
    the turn with `LimitReachedError`, before the next model call. A subagent that is given the same
    instance draws on the same budget.

    Args:
        model_calls: Model calls in a turn. Retries, summaries and selections are not counted.
        tool_calls: Tool calls in a turn.
        tool_limits: Calls in a turn, for each named tool.
        tokens: Input and output tokens in a turn, with those of retries, summaries and selections.
        cost: US dollars for those tokens.
        thread_model_calls: As `model_calls`, for the whole thread. Thread limits need a checkpointer.
        thread_tool_calls: As `tool_calls`, for the whole thread.
        thread_tool_limits: As `tool_limits`, for the whole thread.
        thread_tokens: As `tokens`, for the whole thread.
        thread_cost: As `cost`, for the whole thread.
        prices: US dollars per million input and output tokens, by model name. Other models' prices come
            from the `prices` extra.
        log: Where `limit` events go.

    Attributes:
        log: The log, which is this layer's own if none was given.
        needs_checkpointer: Whether there is a thread limit.
    """

    state_schema = LimitsState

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
        super().__init__()
        self._limits = {
            **_read_limits("", model_calls, tool_calls, tool_limits, tokens, cost),
            **_read_limits(
                THREAD, thread_model_calls, thread_tool_calls, thread_tool_limits, thread_tokens, thread_cost
            ),
        }
        self._named = {
            "tool_limits": [*(tool_limits or ())],
            "thread_tool_limits": [*(thread_tool_limits or ())],
        }
        self._meter = Meter(prices or {}, priced=cost is not None or thread_cost is not None)
        self.log = own_or_given(log)
        self.needs_checkpointer = any(name.startswith(THREAD) for name in self._limits)
        # Set while a tool runs, for any subagent that it starts: the caller's budget and the tool call.
        self._caller: ContextVar[tuple[Budget, ToolCallRequest] | None] = ContextVar("caller", default=None)
        self._pools: Recent[tuple[str | None, str], Pool] = Recent(_REMEMBERED)
        # A call that raises cannot write to state, so what it used waits for the thread's next call.
        self._unsaved: Recent[str | None, Amounts] = Recent(_REMEMBERED)

    def named_tools(self) -> Mapping[str, Collection[str]]:
        return self._named

    def remaining(self, state: Mapping[str, Any]) -> dict[str, float]:
        """What each limit has left, in a thread's latest turn or in the whole thread.

        Args:
            state: The thread's state: `agent.get_state(config).values`.

        Returns:
            The amounts by limit, such as `{"model_calls": 23, "tool_limits[search_web]": 1}`.
        """
        tally = Tally.load(state.get(_TALLY))
        used = {**tally.turn, **{THREAD + name: amount for name, amount in tally.thread.items()}}
        return {name: max(most - used.get(name, 0), 0) for name, most in self._limits.items()}

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        budget = self._budget(request)
        if self.needs_checkpointer and budget.pool is None and checkpointer_of(get_config()) is None:
            raise ConfigurationError(
                "A thread limit needs a checkpointer to keep its count: pass checkpointer= to the agent."
            )
        thread = thread_id(request) if self.needs_checkpointer and budget.pool is None else None
        tally = budget.tally
        _catch_up(budget, request)
        if unsaved := self._unsaved.get(thread) or {}:
            tally.thread = total([tally.thread, unsaved])
        with metered() as spent:
            try:
                if limit := budget.take_model_call():
                    self.log.record(request, "limit", limit, "reached")
                    raise LimitReachedError(limit, self._limits[limit])
                response = await call(request)
            except BaseException:
                if thread and spent:
                    self._unsaved.put(thread, total([unsaved, self._meter.amounts(spent)]))
                raise
        self._unsaved.discard(thread)
        replies = [message for message in response.result if isinstance(message, AIMessage)]
        budget.charge(self._meter.amounts([*spent, *(usage_of(reply, request) for reply in replies)]))
        # The whole batch is decided here, once, so neither parallel calls nor a resume can race.
        answered = {message.tool_call_id for message in tool_messages(response.result)}
        calls = [each for reply in replies for each in reply.tool_calls]
        tally.reply_id = (replies[-1].id or "") if calls else None
        tally.refused = budget.take_tool_calls([each for each in calls if each["id"] not in answered])
        for each in calls:
            if limit := tally.refused.get(each["id"] or ""):
                self.log.record(request, "limit", limit, "refused", tools=(each["name"],))
        update: dict[str, Any] = {_TALLY: tally.dump()}
        return with_update(response, update if _RUNNING in request.state else {**update, _RUNNING: True})

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        budget, call_id = self._budget(request), request.tool_call["id"] or ""
        if limit := budget.tally.refused.get(call_id):
            text = f"Not run: the limit {limit} is spent. Do not call it again; answer with what you have."
            return annotate(answer(request.tool_call, "limited", text), limit=limit)
        token = self._caller.set((budget, request))
        try:
            result = await call(request)
        except LimitReachedError:
            if not self._drawn_by(request):
                raise
            # The budget is this agent's too: its next model call ends the turn, with this call answered.
            result = answer(request.tool_call, "error", "The subagent was stopped by a limit.")
        finally:
            self._caller.reset(token)
        if used := total(self._drawn_by(request)):
            for message in tool_messages(result)[:1]:
                annotate(message, used=used)
        _mark_injected(result)
        return result

    def _budget(self, request: Request) -> Budget:
        tally = Tally.load(request.state.get(_TALLY))
        if (caller := self._caller.get()) is None:
            return Budget(self._limits, tally)
        above, delegating = caller
        pool = self._pools.setdefault(_batch(delegating), Pool(*above.used()))
        return Budget(self._limits, tally, pool, (delegating.tool_call["id"], graph_namespace(get_config())))

    def _drawn_by(self, request: ToolCallRequest) -> list[Amounts]:
        """What each subagent that this tool call started has used."""
        draws = {**pool.draws} if (pool := self._pools.get(_batch(request))) else {}
        return [used for (call_id, _), used in draws.items() if call_id == request.tool_call["id"]]


def _batch(request: ToolCallRequest) -> tuple[str | None, str]:
    info = request.runtime.execution_info
    return thread_id(request), info.checkpoint_id if info else ""


def _read_limits(
    prefix: str, model_calls: Any, tool_calls: Any, tool_limits: Any, tokens: Any, cost: Any
) -> dict[str, float]:
    tools = tool_limits or {}
    if not isinstance(tools, Mapping) or not all(isinstance(tool, str) for tool in tools):
        raise ConfigurationError(f"{prefix}tool_limits must map tool names to numbers of calls.")
    limits = {"model_calls": model_calls, "tool_calls": tool_calls, "tokens": tokens, "cost": cost}
    limits |= {f"tool_limits[{tool}]": most for tool, most in tools.items()}
    for name, most in limits.items():
        least = 0 if name.startswith("tool_") else None
        check_number(prefix + name, most, whole=name != "cost", least=least, optional=True)
    return {prefix + name: most for name, most in limits.items() if most is not None}


def _catch_up(budget: Budget, request: ModelRequest[Any]) -> None:
    """Bring the tally up to date with what has happened since the last model call."""
    tally = budget.tally
    for result in _results_of(tally.reply_id, request.state["messages"]):
        if outcome_of(result) in _DID_NOT_RUN and result.tool_call_id not in tally.refused:
            tally.add(budget.tool_use(result.name or "", -1))
        if used := notes(result).get("used"):
            tally.add(used)
    # Only a new run can begin a turn: a user-role message that appears within one is a layer's.
    latest = turn_id(request) or tally.turn_id
    if _RUNNING not in request.state and (latest != tally.turn_id or tally.reply_id is None):
        tally.turn = {}
    tally.turn_id = latest


def _results_of(reply_id: str | None, messages: list[AnyMessage]) -> list[ToolMessage]:
    if reply_id is not None:
        for index in range(len(messages) - 1, -1, -1):
            if messages[index].type == "ai":
                return tool_messages(messages[index + 1 :]) if messages[index].id == reply_id else []
    return []


def _mark_injected(result: object) -> None:
    """Mark the user-role messages that a tool adds, so that none looks like the start of a turn."""
    for command in result if isinstance(result, list) else [result]:
        if isinstance(command, Command) and isinstance(command.update, dict):
            added = command.update.get("messages")
            for message in filter(is_from_user, added if isinstance(added, list) else ()):
                message.additional_kwargs = {**message.additional_kwargs, "lc_source": "tool"}
