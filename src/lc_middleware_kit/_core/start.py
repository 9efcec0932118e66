"""Where a run would start. The checkpoint is read once, since a long thread is slow to load."""

from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.upstream import (
    Agent,
    Saver,
    checkpointer_of,
    is_subgraph_run,
    run_config,
    with_checkpointer,
)
from lc_middleware_kit.errors import ConfigurationError


@dataclass(frozen=True)
class Start:
    """The run's whole config, its checkpointer and the checkpoint that it would go on from."""

    config: RunnableConfig
    saver: Saver | None
    saved: CheckpointTuple | None

    @classmethod
    async def of(cls, agent: Agent, config: RunnableConfig | None, io: IO) -> "Start":
        config = run_config(agent, config)
        if (saver := checkpointer_of(config, agent)) is None:
            return cls(config, None, None)
        settings = config["configurable"]
        if settings.get("thread_id") is None:  # The kit's own settings would hide this from LangGraph.
            raise ConfigurationError(
                'This agent has a checkpointer, so it needs a thread: pass {"configurable": '
                '{"thread_id": ...}} as the config, or use invoke_agent, which starts one.'
            )
        place = {"checkpoint_ns": "", **settings, "thread_id": str(settings["thread_id"])}
        return cls(config, saver, await io.call(saver.get_tuple, saver.aget_tuple, {"configurable": place}))

    @property
    def values(self) -> dict[str, Any]:
        return self.saved.checkpoint["channel_values"] if self.saved else {}

    def handed_to(self, config: RunnableConfig) -> RunnableConfig:
        """The config for one run, which takes the checkpoint over and may change it."""
        if self.saver is None or is_subgraph_run(self.config):
            return config
        return with_checkpointer(config, _Preloaded(self.saver, self.saved))


class _Preloaded:
    """Is the saver in all but the first read, which is the run's own."""

    def __init__(self, saver: Any, saved: CheckpointTuple | None) -> None:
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
