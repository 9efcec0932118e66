"""What a compiled agent and a run's config say about the run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import CONFIG_KEYS, var_child_runnable_config
from langchain_core.tools import BaseTool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.graph.state import CompiledStateGraph

Agent = CompiledStateGraph[Any, Any, Any, Any]
Saver = BaseCheckpointSaver[Any]


def run_config(agent: Agent, config: RunnableConfig | None) -> RunnableConfig:
    """The `configurable` settings that a run of `agent` would have here."""
    settings: dict[str, Any] = {}
    for given in filter(None, (agent.config, config)):
        settings |= given.get("configurable", {})
        settings |= {key: value for key, value in given.items() if key not in CONFIG_KEYS}
    # A run that names a thread is no part of the run that it was started from.
    outer = None if settings.get("thread_id") else var_child_runnable_config.get()
    return {"configurable": {**(outer or {}).get("configurable", {}), **settings}}


def checkpointer_of(config: RunnableConfig, agent: Agent | None = None) -> Saver | None:
    """The checkpointer of the run that `config` belongs to, or that `agent` would start with it."""
    own = None if agent is None else agent.checkpointer
    saver = own is not False and config.get("configurable", {}).get(CONFIG_KEY_CHECKPOINTER, own)
    return saver if isinstance(saver, BaseCheckpointSaver) else None


def with_setting(config: RunnableConfig, key: str, value: Any) -> RunnableConfig:
    return {**config, "configurable": {**config.get("configurable", {}), key: value}}


def graph_namespace(config: RunnableConfig) -> str:
    """From a node's config, the checkpoint namespace of its graph: "" unless that is a subagent."""
    return str(config["configurable"]["checkpoint_ns"]).rpartition("|")[0]


def is_durable(saver: Saver | None) -> bool:
    # LangGraph's development server subclasses the in-memory saver, with storage that goes to disk.
    return saver is not None and not (isinstance(saver, InMemorySaver) and type(saver.storage) is defaultdict)


def tools_of(agent: Agent) -> Mapping[str, BaseTool]:
    """The tools that an agent can run, by name."""
    node = agent.builder.nodes.get("tools")
    return cast("Mapping[str, BaseTool]", getattr(node and node.runnable, "tools_by_name", {}))


@contextmanager
def use_config(config: RunnableConfig | None) -> Iterator[None]:
    """Make `config` the one that runnables inherit."""
    token = var_child_runnable_config.set(config)
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)
