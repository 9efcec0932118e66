"""The count that graph state keeps, and when a turn's part of it starts again."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Annotated, Any, NotRequired, TypedDict, cast

from langchain.agents.middleware import AgentState, ToolCallRequest
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.runtime import ExecutionInfo
from langgraph.types import Command

from lc_middleware_kit._graph.compat import run_number
from lc_middleware_kit._graph.config import checkpointer_of, graph_namespace
from lc_middleware_kit._graph.state import read_state
from lc_middleware_kit._messages.tool_results import asked_again, outcome_of, tool_messages
from lc_middleware_kit._messages.turns import Request, is_from_user, thread_id
from lc_middleware_kit.resilience.budget import THREAD, thread_part

KEY = "lc_kit_limits"
VERSION = 1


class UsageRecord(TypedDict):
    """What graph state holds.

    Attributes:
        version: The format.
        origin: Names a run that has no checkpointer.
        turn: The user message that began the turn.
        run: Tells the graph's latest run from the one before.
        maxima: The limits that applied, with those that a factory added.
        used: The amount for each limit's name.
        refused: For each call of the latest reply that must not run, the limit that refuses it.
    """

    version: int
    origin: str
    turn: str | None
    run: int
    maxima: NotRequired[dict[str, float]]
    used: dict[str, float]
    refused: dict[str, str]


class LimitsState(AgentState[Any]):
    lc_kit_limits: NotRequired[Annotated[UsageRecord, PrivateStateAttr]]


def stored_usage(state: Mapping[str, Any]) -> UsageRecord | None:
    return cast("UsageRecord | None", read_state(state, KEY, VERSION))


def current_usage(request: Request, config: RunnableConfig) -> UsageRecord:
    """The stored record, without the turn's part if a new turn has begun."""
    turn, run, stored = _turn(request), run_number(config), stored_usage(request.state)
    if stored is None:
        return UsageRecord(version=VERSION, origin=task_id(request), turn=turn, run=run, used={}, refused={})
    # A user's message starts a run. One that appears in the middle of a run is some middleware's.
    is_new = turn not in (None, stored["turn"]) and run != stored["run"]
    used = _refunded(stored["used"], request.state["messages"])
    return {
        **stored,
        "turn": turn or stored["turn"],
        "run": run,
        "used": thread_part(used) if is_new else used,
    }


def _turn(request: Request) -> str | None:
    """A reviewer's answer to a kept approval begins a turn too."""
    for message in reversed(request.state["messages"]):
        if is_from_user(message) or asked_again([message]):
            return cast("str | None", message.id)
    return None


def _refunded(used: dict[str, float], messages: Sequence[BaseMessage]) -> dict[str, float]:
    """Give back the latest reply's calls that never ran, so that a rejected draft can be redone."""
    used = dict(used)
    for result in tool_messages(list(takewhile(lambda message: message.type != "ai", reversed(messages)))):
        if outcome_of(result) in ("invalid", "refused", "rejected", "cancelled"):
            for counter in ("tool_calls", f"tool_limits[{result.name}]"):
                used |= {name: used[name] - 1 for name in (counter, THREAD + counter) if used.get(name)}
    return used


def place_of(request: Request, config: RunnableConfig, record: UsageRecord) -> Hashable:
    """Whose count this is. Without a checkpointer a thread id means nothing, and each run has its own."""
    return (
        (thread_id(request), graph_namespace(config))
        if checkpointer_of(config) is not None
        else record["origin"]
    )


def task_id(request: Request) -> str:
    return cast("ExecutionInfo", request.runtime.execution_info).task_id


def within_the_turn(result: object, request: ToolCallRequest) -> object:
    """Mark the user-role messages that a tool adds, or each would begin a turn with fresh limits."""
    if isinstance(result, list):
        return [within_the_turn(item, request) for item in result]
    if not isinstance(result, Command) or result.graph or not isinstance(result.update, dict):
        return result
    if not isinstance(added := result.update.get("messages"), list):
        return result
    earlier = {message.id for message in request.state["messages"]}
    messages = [
        message.model_copy(update={"additional_kwargs": {**message.additional_kwargs, "lc_source": "tool"}})
        if is_from_user(message) and message.id not in earlier
        else message
        for message in convert_to_messages(added)
    ]
    return replace(result, update={**result.update, "messages": messages})
