"""Lets a run start from a checkpoint that has just been read, since a long thread is slow to load."""

from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple

from lc_middleware_kit._core.upstream import (
    Agent,
    checkpointer_of,
    is_subgraph_run,
    run_config,
    with_checkpointer,
)


def starting_from(saved: CheckpointTuple | None, agent: Agent, config: RunnableConfig) -> RunnableConfig:
    """The config for one run, which takes `saved` over and may change it."""
    merged = run_config(agent, config)
    if saved is None or is_subgraph_run(merged):
        return config
    return with_checkpointer(config, _Preloaded(checkpointer_of(merged, agent), saved))


class _Preloaded:
    """Is the saver in all but the first read, which is the run's own."""

    def __init__(self, saver: Any, saved: CheckpointTuple) -> None:
        self._saver = saver
        self._unread = [saved]

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._saver.__class__

    def __getattr__(self, name: str) -> Any:
        return getattr(self._saver, name)

    def get_tuple(self, config: RunnableConfig) -> Any:
        return self._unread.pop() if self._unread else self._saver.get_tuple(config)

    async def aget_tuple(self, config: RunnableConfig) -> Any:
        return self._unread.pop() if self._unread else await self._saver.aget_tuple(config)
