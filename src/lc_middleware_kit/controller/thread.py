"""One thread of one agent, as it stands when a call begins."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AnyMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.constants import END
from langgraph.types import StateSnapshot

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._graph.config import Agent, checkpointer_of, run_config, with_setting
from lc_middleware_kit._graph.ledger import Ledger
from lc_middleware_kit._graph.state import find_owner
from lc_middleware_kit._messages.open_calls import LATE_RESULTS, open_calls
from lc_middleware_kit._messages.turns import turn_start
from lc_middleware_kit.approval.abandoned import close_call
from lc_middleware_kit.approval.middleware import ApprovalMiddleware
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log import Event
from lc_middleware_kit.privacy.boundary import Boundary, check_key
from lc_middleware_kit.privacy.protected_graph import ProtectedAgent, guard_of, protected_graph


@dataclass
class Thread:
    agent: Agent
    id: str
    config: RunnableConfig
    io: IO
    ledger: Ledger | None
    boundary: Boundary | None = None

    @classmethod
    def of(cls, agent: Agent, thread_id: object, config: RunnableConfig | None, io: IO) -> "Thread":
        if not (thread_id := "" if thread_id is None else str(thread_id)):
            raise ConfigurationError("thread_id must not be empty.")
        config = with_setting(config or {}, "thread_id", thread_id)
        saver = checkpointer_of(run_config(agent, config), agent)
        if guard := guard_of(agent):
            check_key(guard, saver)
            agent = protected_graph(agent, guard)
        return cls(agent, thread_id, config, io, None if saver is None else Ledger(saver, thread_id, io))

    async def open(self) -> None:
        """Open the thread's vault, if the agent has a guard."""
        if isinstance(self.agent, ProtectedAgent):
            self.boundary = await self.agent.open_boundary(self.config, self.io)

    def stream(self, given: Any, **options: Any) -> AsyncGenerator[Any, None]:
        """Run the agent on input that `mask` has passed. What it yields is not restored."""
        config = (self.boundary or self).config
        options |= {"is_masked": True} if self.boundary else {}
        return self.io.iterate(self.agent.stream, self.agent.astream, given, config, **options)

    async def snapshot(self) -> StateSnapshot:
        if self.ledger is None:
            raise ConfigurationError("This agent has no checkpointer, so it keeps no threads.")
        return await self.io.call(self.agent.get_state, self.agent.aget_state, self.config)

    async def update(self, values: Any, as_node: str) -> None:
        await self.io.call(self.agent.update_state, self.agent.aupdate_state, self.config, values, as_node)

    async def mask(self, given: Any) -> Any:
        return await self.boundary.mask(given, self.io) if self.boundary else given

    def restore(self, value: Any) -> Any:
        return self.boundary.restore(value) if self.boundary else value

    async def close_last_step(self) -> list[ToolMessage]:
        """Before a new message: keep the results of finished calls, and return results for the rest."""
        if self.ledger is None:
            return []
        saver, latest = self.ledger.saver, with_setting(self.config, "checkpoint_ns", "")
        if (saved := await self.io.call(saver.get_tuple, saver.aget_tuple, latest)) is None:
            return []
        stored = saved.checkpoint["channel_values"].get("messages")
        # Most threads are at rest, and a snapshot would load the whole history again.
        if isinstance(stored, list) and not _open_at_end(stored):
            return []
        snapshot = await self.snapshot()
        if any(task.result for task in snapshot.tasks):
            await self.update(None, END)
        messages = snapshot.values.get("messages", [])
        approval = find_owner(self.agent, LATE_RESULTS, ApprovalMiddleware)
        results = []
        for message, call in _open_at_end(messages):
            result, is_cancelled = await close_call(self.ledger, message, call)
            results.append(result)
            if is_cancelled and approval:
                place = {"thread_id": self.id, "turn_id": messages[turn_start(messages)].id}
                approval.log.add(Event(kind="approval", name=call["name"], outcome="cancelled", **place))
        return results


def _open_at_end(messages: list[AnyMessage]) -> list[tuple[Any, Any]]:
    start = len(messages) - 1
    while start > 0 and messages[start].type == "tool":
        start -= 1
    return [(message, call) for _, message, call in open_calls(messages[start:])]
