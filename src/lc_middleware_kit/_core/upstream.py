"""Every use of a name that LangChain or LangGraph keeps private, so that an upgrade breaks one file."""

import inspect
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any, cast

from langchain.agents import create_agent
from langchain.agents.middleware import ModelRequest, ToolRetryMiddleware
from langchain.agents.middleware.model_fallback import _sanitize_request_for_fallback
from langchain.chat_models.base import _ConfigurableModel
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tools import BaseTool
from langchain_core.tracers.context import _configure_hooks, tracing_v2_callback_var
from langgraph._internal._config import ensure_config
from langgraph._internal._constants import (
    CONFIG_KEY_CHECKPOINTER,
    CONFIG_KEY_RESUME_MAP,
    CONFIG_KEY_SCRATCHPAD,
    CONFIG_KEY_TASK_ID,
    TASKS,
)
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.pregel._read import PregelNode
from langsmith import tracing_context
from langsmith.utils import tracing_is_enabled

Agent = CompiledStateGraph[Any, Any, Any, Any]
Saver = BaseCheckpointSaver[Any]


def run_config(agent: Agent, config: RunnableConfig | None) -> RunnableConfig:
    """The config that a run of `agent` would have here: the ambient one, the agent's and the call's."""
    return ensure_config(agent.config, config)


def checkpointer_of(config: RunnableConfig, agent: Agent | None = None) -> Saver | None:
    """The checkpointer of the run that `config` belongs to, or that `agent` would start with it."""
    if agent is None:
        saver = config.get("configurable", {}).get(CONFIG_KEY_CHECKPOINTER)
    else:
        saver = agent._resolve_checkpointer(config)
    return saver if isinstance(saver, BaseCheckpointSaver) else None


def with_setting(config: RunnableConfig, key: str, value: Any) -> RunnableConfig:
    return {**config, "configurable": {**config.get("configurable", {}), key: value}}


def with_checkpointer(config: RunnableConfig, saver: Any) -> RunnableConfig:
    return with_setting(config, CONFIG_KEY_CHECKPOINTER, saver)


def is_subgraph_run(config: RunnableConfig | None) -> bool:
    return CONFIG_KEY_TASK_ID in (config or {}).get("configurable", {})


def is_durable(saver: Saver | None) -> bool:
    # LangGraph's development server subclasses the in-memory saver, with storage that goes to disk.
    return saver is not None and not (isinstance(saver, InMemorySaver) and type(saver.storage) is defaultdict)


def lock_of(saver: InMemorySaver) -> threading.Lock:
    """A lock for a saver that has none. It hangs on `stack`, which LangGraph's copies of a saver share."""
    return cast("threading.Lock", vars(saver.stack).setdefault("lc_kit_lock", threading.Lock()))


def has_tool_tasks(saved: CheckpointTuple) -> bool:
    """Whether the step after this checkpoint runs tool calls."""
    return bool(saved.checkpoint["channel_values"].get(TASKS))


def resume_values(config: RunnableConfig) -> tuple[Mapping[str, Any], Any]:
    """What this run was resumed with: the values by interrupt id, and the value that has no id.

    `interrupt()` would store an answer before it is checked, and cannot tell those two apart.
    """
    settings = config["configurable"]
    return settings.get(CONFIG_KEY_RESUME_MAP) or {}, settings[CONFIG_KEY_SCRATCHPAD].get_null_resume(False)


def inherited_answers(config: RunnableConfig) -> dict[str, Any]:
    """The settings in which a parent graph hands its resume values to a subgraph."""
    answers = config["configurable"].get(CONFIG_KEY_RESUME_MAP)
    return {CONFIG_KEY_RESUME_MAP: answers} if answers else {}


def model_written_args(tool: BaseTool, args: dict[str, Any]) -> dict[str, Any]:
    """A tool's arguments without the injected ones."""
    return tool._filter_injected_args(args)


def delegates(tool: BaseTool) -> bool:
    """Whether this is the tool by which deepagents hands work to a subagent."""
    return getattr(getattr(tool, "func", None), "__module__", None) == "deepagents.middleware.subagents"


def tools_of(agent: Agent) -> Mapping[str, BaseTool]:
    """The tools that an agent can run, by name."""
    node = agent.nodes.get("tools")
    return cast("Mapping[str, BaseTool]", getattr(node and node.bound, "tools_by_name", {}))


def retried_tools(layer: ToolRetryMiddleware[Any, Any]) -> set[str] | None:
    """The tools that the stock retry covers. None is all of them."""
    return None if layer._tool_filter is None else set(layer._tool_filter)


def nodes_without(agent: Agent, skipped: str) -> dict[str, PregelNode]:
    """The agent's nodes, where whatever led to `skipped` leads straight to the node after it."""
    nodes = dict(agent.nodes)
    triggers = nodes.pop(skipped).triggers if skipped in nodes else []
    for start, end in agent.builder.edges:
        if start == skipped and end in nodes:
            nodes[end] = nodes[end].copy({"triggers": [*nodes[end].triggers, *triggers]})
    return nodes


@contextmanager
def ambient(config: RunnableConfig) -> Iterator[None]:
    """Make `config` the one that runnables inherit."""
    token = var_child_runnable_config.set(config)
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)


@contextmanager
def unobserved() -> Iterator[None]:
    """Switch off the tracers and handlers that attach themselves to every run, whatever its config."""
    hooks: list[Any] = [tracing_v2_callback_var, *(hook[0] for hook in _configure_hooks)]
    tokens = [(hook, hook.set(None)) for hook in hooks if hook.get() is not None]
    try:
        with tracing_context(enabled=False) if tracing_is_enabled() else nullcontext():
            yield
    finally:
        for hook, token in reversed(tokens):
            hook.reset(token)


def without_foreign_cache_markers(request: ModelRequest[Any], model: BaseChatModel) -> ModelRequest[Any]:
    """The request without the prompt-cache settings that `model` would reject."""
    return _sanitize_request_for_fallback(request, model)


def sdk_client_behind(resource: object) -> Any:
    """The SDK client that a resource, such as OpenAI's `chat.completions`, belongs to."""
    return getattr(resource, "_client", None)


def stack_being_built() -> list[Any]:
    """The `middleware` argument of the `create_agent` call that is on this thread's call stack, if any.

    A request lists middleware's tools among the user's with nothing to tell them apart, and a run
    exposes neither the graph nor its middleware. Only the builder knows.
    """
    builder = inspect.unwrap(create_agent).__code__
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not builder:
        frame = frame.f_back
    return list(frame.f_locals.get("middleware", ())) if frame else []


def first_step(config: RunnableConfig) -> int:
    """From a node's config, the step at which this run of the graph began. A resume is a new run."""
    return int(config["configurable"][CONFIG_KEY_SCRATCHPAD].stop - config["recursion_limit"])


def as_configured(model: BaseChatModel) -> BaseChatModel:
    """The real model that `init_chat_model(configurable_fields=...)` stands for in this run."""
    given = cast("object", model)
    return cast("BaseChatModel", given._model()) if type(given) is _ConfigurableModel else model


def client_kind(model: BaseChatModel) -> str:
    """The sort of API that a model speaks, such as `anthropic-chat`."""
    return str(getattr(model, "_llm_type", ""))


def sdk_attributes(*, blocking: bool) -> tuple[str, ...]:
    """Where chat models keep an SDK client, or one of its resources, for sync or for async calls."""
    names = ("client", "root_client", "_client")
    return names if blocking else ("async_client", "root_async_client", "_async_client")
