"""One thread of one agent, as it stands when a call begins."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AnyMessage, BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.constants import CONFIG_KEY_CHECKPOINTER, END
from langgraph.types import Interrupt, StateSnapshot

from lc_middleware_kit._concurrency.clock import Clock
from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._graph.config import Agent, Saver, checkpointer_of, run_config, with_setting
from lc_middleware_kit._graph.state import find_owner
from lc_middleware_kit._messages.open_calls import open_calls
from lc_middleware_kit._messages.tool_results import outcome_of, tool_messages
from lc_middleware_kit._messages.turns import turn_start
from lc_middleware_kit.approval.abandoned import settle
from lc_middleware_kit.approval.decisions import is_question, stored_questions
from lc_middleware_kit.approval.middleware import STATE_KEY, ApprovalMiddleware
from lc_middleware_kit.approval.record import Asked, Records
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.privacy.boundary import Boundary, check_key
from lc_middleware_kit.privacy.protected_graph import ProtectedAgent, guard_of, protected_graph


@dataclass
class Thread:
    agent: Agent
    id: str
    config: RunnableConfig
    io: IO
    saver: Saver | None
    approval: ApprovalMiddleware | None
    boundary: Boundary | None = None
    _records: Records | None = None
    cut_off: list[str] = field(default_factory=list)
    """The tools of the calls that `close_last_step` found to have an unknown outcome."""

    @classmethod
    def of(cls, agent: Agent, thread_id: object, config: RunnableConfig | None, io: IO) -> "Thread":
        if not (thread_id := "" if thread_id is None else str(thread_id)):
            raise ConfigurationError("thread_id must not be empty.")
        config = with_setting(config or {}, "thread_id", thread_id)
        saver = checkpointer_of(run_config(agent, config), agent)
        if guard := guard_of(agent):
            check_key(guard, saver)
            agent = protected_graph(agent, guard)
        approval = find_owner(agent, STATE_KEY, ApprovalMiddleware)
        if saver is None:
            return cls(agent, thread_id, config, io, None, approval)
        records = Records.of(saver, agent.store, config, approval.clock if approval else Clock(), io)
        return cls(agent, thread_id, records.added_to(config), io, saver, approval, None, records)

    @property
    def records(self) -> Records:
        if self._records is None:
            raise ConfigurationError("This agent has no checkpointer, so it keeps no threads.")
        return self._records

    def write_through(self, saver: Saver) -> None:
        self.config = with_setting(self.config, CONFIG_KEY_CHECKPOINTER, saver)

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
        return await self.records.ledger.io.call(self.agent.get_state, self.agent.aget_state, self.config)

    async def update(self, values: Any, as_node: str) -> None:
        await self.io.call(self.agent.update_state, self.agent.aupdate_state, self.config, values, as_node)

    async def mask(self, given: Any) -> Any:
        return await self.boundary.mask(given, self.io) if self.boundary else given

    async def mask_note(self, text: str) -> str:
        """Mask text that is only put on record. It is no user's input, so `block_input` does not apply."""
        return await self.boundary.session.ascrub(text, "middleware", self.io) if self.boundary else text

    def restore(self, value: Any) -> Any:
        return self.boundary.restore(value) if self.boundary else value

    def restore_for_review(self, value: Any) -> Any:
        """Restore what a reviewer reads, who has to see the values in URLs too."""
        return self.restore(Interrupt(value, "")).value

    async def read_records(self, questions: list[Interrupt[Any]], checkpoint_id: str = "0") -> None:
        """Read the thread's actions, and give a record to each of these questions that has lost its own."""
        records = self.records
        await records.read()
        for place, item in enumerate(questions):
            if item.id not in records:
                said = item.value
                asked = Asked(
                    call={"name": said["name"], "args": said["args"], "id": said["tool_call_id"]},
                    allowed=said["allowed_decisions"],
                    order=f"{checkpoint_id}-{place:04d}",
                )
                await records.recover(item.id, asked, await records.version_1(), was_asked=True)

    async def read_waiting(self) -> list[Interrupt[Any]]:
        """Read the thread's actions and open its vault, and return the questions that it is paused on."""
        questions = list((await stored_questions(self.records.ledger)).values())
        await self.read_records(questions)
        await self.open()  # Last, so that the vault is no older than what it restores.
        return questions

    async def close_last_step(self, snapshot: StateSnapshot | None = None) -> list[BaseMessage]:
        """Before a new message: keep the results of finished calls, and return the update for the rest."""
        if self.saver is None:
            return []
        keeps = self.approval is not None and self.approval.keeps
        if snapshot is None:
            latest = with_setting(self.config, "checkpoint_ns", "")
            if (saved := await self.io.call(self.saver.get_tuple, self.saver.aget_tuple, latest)) is None:
                return []
            stored = saved.checkpoint["channel_values"].get("messages")
            # Most threads are at rest, and a snapshot would load the whole history again.
            if isinstance(stored, list) and not saved.pending_writes and not open_calls(stored):
                return await self._settle(stored, {}, keeps) if keeps else []
            snapshot = await self.snapshot()
        await self.read_records([item for item in snapshot.interrupts if is_question(item)])
        if any(task.result for task in snapshot.tasks):
            await self.update(None, END)
        return await self._settle(snapshot.values.get("messages", []), snapshot.values.get(STATE_KEY), keeps)

    async def _settle(self, messages: list[AnyMessage], finished: Any, keeps: bool) -> list[BaseMessage]:
        records = self.records
        update = await settle(records, messages, keeps=keeps, finished=finished, is_gated=self.is_gated)
        earlier = set(map(id, messages))
        added = [result for result in tool_messages(update) if id(result) not in earlier]
        unknown = [str(result.name) for result in added if outcome_of(result) == "unknown"]
        self.cut_off += [tool for tool in unknown if self.approval is None or self.is_gated(tool)]
        if self.approval:
            turn = messages[start].id if (start := turn_start(messages)) >= 0 else None
            self.approval.log_closed([records[action] for action in records.claimed], turn)
        return update

    def is_gated(self, tool: str) -> bool:
        return self.approval is not None and tool not in self.approval.read_only
