"""One call of the controller, from taking the thread to the response."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import aclosing, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypedDict
from uuid import uuid4

from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from lc_middleware_kit._concurrency.clock import Clock
from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._graph.compat import node_after_tools
from lc_middleware_kit._graph.config import Agent
from lc_middleware_kit._graph.ledger import check_claims
from lc_middleware_kit._messages.tool_results import tool_messages
from lc_middleware_kit._text import well_formed
from lc_middleware_kit.approval.decisions import is_question
from lc_middleware_kit.approval.ids import action_id
from lc_middleware_kit.controller.answers import Answer, check_applied
from lc_middleware_kit.controller.errors import ApprovalNotPendingError, LeaseLostError
from lc_middleware_kit.controller.lease import Lease
from lc_middleware_kit.controller.notices import Language
from lc_middleware_kit.controller.outcome import Outcome
from lc_middleware_kit.controller.progress import Progress
from lc_middleware_kit.controller.recovery import repairs
from lc_middleware_kit.controller.response import AgentResponse, StreamEvent
from lc_middleware_kit.controller.thread import Thread
from lc_middleware_kit.errors import ConfigurationError

Message: TypeAlias = str | list[str | dict[str, Any]] | HumanMessage | Command[Any]


class RunOptions(TypedDict, total=False):
    """The keywords of every function that runs an agent.

    Attributes:
        config: Passed on to the agent.
        context: Passed on to the agent.
        language: Of the notices for end users: `ja`, the default, or `en`.
        wait: How many seconds to wait for another run on the thread before answering `thread_busy`.
            The default is 30.
        require_atomic_claims: False accepts a checkpointer on which two runs could hold one thread. An agent
            with an `ApprovalMiddleware` goes by that layer's option.
    """

    config: RunnableConfig | None
    context: Any
    language: Language
    wait: float
    require_atomic_claims: bool


@dataclass
class Run:
    thread: Thread
    given: HumanMessage | Command[Any] | Answer
    options: RunOptions
    is_new_thread: bool
    outcome: Outcome = field(default_factory=Outcome)
    progress: Progress = field(default_factory=Progress)
    _emit: Callable[[StreamEvent], None] | None = None
    _held: Lease | None = None
    _has_hung_up: bool = False
    _deadline: asyncio.Timeout | None = None  # Cancels the graph of an async run, and nothing else.
    _stored_actions: int = 0

    @classmethod
    def of(
        cls, agent: Agent, given: Message | Answer, thread_id: str | None, options: RunOptions, io: IO
    ) -> "Run":
        """Check a call. Misuse raises here; from here on, a failure is a response."""
        if unknown := options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(f"Unexpected keyword: {', '.join(sorted(unknown))}")
        if options.get("language", "ja") not in ("ja", "en"):
            raise ConfigurationError('language must be "ja" or "en".')
        if not isinstance(options.get("wait", 0), int | float):
            raise ConfigurationError("wait must be a number of seconds.")
        if isinstance(given, list) and any(isinstance(block, dict) and "role" in block for block in given):
            raise ConfigurationError(
                "message is one message. Import a history with the agent's update_state."
            )
        if isinstance(given, str | list):
            given = HumanMessage(well_formed(given) if isinstance(given, str) else given)
        if not isinstance(given, HumanMessage | Command | Answer):
            raise ConfigurationError(
                f"message must be text, content blocks or a HumanMessage, not {type(given).__name__}."
            )
        if isinstance(given, HumanMessage) and not (
            given.content.strip() if isinstance(given.content, str) else given.content
        ):
            raise ConfigurationError(
                "message is empty, and providers refuse a history that holds an empty message."
            )
        config = options.get("config")
        configured = (config or {}).get("configurable", {}).get("thread_id")
        if None not in (thread_id, configured) and str(thread_id) != str(configured):
            raise ConfigurationError("thread_id and config name different threads.")
        thread_id = configured if thread_id is None else thread_id
        is_new = thread_id is None and isinstance(given, HumanMessage)
        return cls(Thread.of(agent, uuid4().hex if is_new else thread_id, config, io), given, options, is_new)

    async def response(self, emit: Callable[[StreamEvent], None] | None = None) -> AgentResponse:
        """Run to the end. `emit` is given the text and the progress on the way."""
        self._emit = emit
        try:
            async with self._lease():
                await self._attempt()
        except (ConfigurationError, NotImplementedError):
            raise  # Misuse, such as a sync checkpointer in an async run.
        except Exception as error:
            self.outcome.error = error
            if self.thread.saver and not self.outcome.questions and not self._has_hung_up:
                with suppress(Exception):  # The error may be the database's.
                    self.outcome.questions = await self.thread.read_waiting()
        self._tell(self.progress.withdraw())
        return self.outcome.response(self.thread, self.options.get("language", "ja"))

    def hang_up(self) -> None:
        """Nobody is listening any more. Stop, unless an action is under way: then stop once it is stored."""
        self._has_hung_up = True
        if self._deadline and not self._is_acting:
            self._deadline.reschedule(0)

    async def let_go(self) -> bool:
        """Free the thread of a blocking run that has yet to notice a hang-up, unless a tool is running."""
        if self._is_acting or self.outcome.running_tools:
            return False
        if self._held:
            await self._held.release(self.thread.io)
        return True

    @property
    def _is_acting(self) -> bool:
        return self.thread.saver is not None and len(self.thread.records.begun) > self._stored_actions

    @asynccontextmanager
    async def _lease(self) -> AsyncIterator[None]:
        thread = self.thread
        if thread.saver and not thread.approval and self.options.get("require_atomic_claims", True):
            await check_claims(thread.saver, thread.id, thread.io)  # The approval layer checks for itself.
        # Nobody else knows a new thread's id yet, unless the inbox tells them.
        if thread.saver is None or (self.is_new_thread and thread.agent.store is None):
            yield
            return
        self._held = Lease(thread.saver, thread.id, Clock())
        async with self._held.held(self.options.get("wait", 30.0), lambda: self._has_hung_up, thread.io):
            thread.write_through(self._held.fenced_saver())
            yield

    async def _attempt(self) -> None:
        given = await self._input()
        await self._stream(given)
        if self._has_hung_up:
            return
        if self._redraft_is_due():
            await self._stream(Command(goto=node_after_tools(self.thread.agent)))
        answers = given.resume if isinstance(given, Command) and isinstance(given.resume, dict) else {}
        problems = {i.id: i.value.get("problem", "") for i in self.outcome.interrupts if is_question(i)}
        for action, decision in answers.items():
            if action in self.thread.records:
                check_applied(self.thread.records[action], decision, problems.get(action, ""))

    async def _input(self) -> Any:
        """The run's input, scrubbed. What is refused here has changed nothing."""
        thread, given = self.thread, self.given
        await thread.open()
        if isinstance(given, HumanMessage):
            masked = await thread.mask({"messages": [given]})
            closed = [] if self.is_new_thread else await thread.close_last_step()
            self.outcome.cut_off = thread.cut_off
            return {**masked, "messages": [*closed, *masked["messages"]]}
        if isinstance(given, Command) and given.resume is None:
            return await thread.mask(given)
        snapshot = await thread.snapshot()
        self.outcome.interrupts = list(snapshot.interrupts)
        self.outcome.questions = [item for item in snapshot.interrupts if is_question(item)]
        await thread.read_records(
            self.outcome.questions, snapshot.config["configurable"].get("checkpoint_id", "0")
        )
        if answer := given if isinstance(given, Answer) else Answer.within(given, thread):
            try:
                return await answer.as_input(thread, snapshot, self.options.get("context"))
            except ApprovalNotPendingError:
                record = thread.records[answer.approval_id]
                if record.id in thread.records and record.outcome == "unknown":
                    self.outcome.cut_off = [record.tool]
                raise
        if not snapshot.tasks:
            raise ApprovalNotPendingError("Nothing on this thread waits for an answer. Nothing was run.")
        return await thread.mask(given)

    async def _stream(self, given: Any) -> None:
        thread, outcome = self.thread, self.outcome
        outcome.interrupts = []
        modes = ["values", "updates", "messages", "tools"] if self._emit else ["values", "updates"]
        chunks = thread.stream(given, stream_mode=modes, context=self.options.get("context"))
        try:
            async with (
                nullcontext() if thread.io.blocking else asyncio.timeout(None) as deadline,
                aclosing(chunks),
            ):
                try:
                    async for chunk in chunks:
                        self._take(*chunk)
                        if self._has_hung_up and not self._is_acting:
                            break
                        self._deadline = deadline  # Only now, when the input is on its way to be stored.
                finally:
                    self._deadline = None
        except Exception as error:
            if self._has_hung_up and isinstance(error, TimeoutError | LeaseLostError):
                return
            if thread.saver and (update := repairs(error, outcome.values.get("messages", []))):
                await thread.update({"messages": update}, "model")
            raise

    def _take(self, mode: str, payload: Any) -> None:
        if mode == "messages":
            boundary = self.thread.boundary
            self._tell(
                self.progress.on_message(*(boundary.restore_chunk(mode, payload) if boundary else payload))
            )
        elif mode == "tools":
            self._tell(self.progress.on_tool(payload))
        elif mode == "values":  # A step has ended.
            self.outcome.values, self.outcome.finished_calls = payload, set()
            self._stored_actions = len(self.thread.records.begun) if self.thread.saver else 0
        elif "__interrupt__" in payload:
            self.outcome.is_paused = True
            self.outcome.interrupts += payload["__interrupt__"]
        elif "model" in payload:
            self.progress.confirm()
        elif isinstance(update := payload.get("tools"), dict):
            self.outcome.finished_calls |= {m.tool_call_id for m in tool_messages(update.get("messages"))}

    def _tell(self, events: Iterable[StreamEvent]) -> None:
        for event in events:
            if self._emit:
                self._emit(event)

    def _redraft_is_due(self) -> bool:
        """A tool that returns directly ends the turn even if it is rejected, and the reason goes unread."""
        turn = self.outcome.turn
        if (
            not isinstance(self.given, Answer)
            or self.outcome.is_paused
            or not turn
            or turn[-1].type != "tool"
        ):
            return False
        author = next(message for message in reversed(turn) if isinstance(message, AIMessage))
        records = [self.thread.records[action_id(author, call)] for call in author.tool_calls]
        decisions = [record.decision for record in records if record.id in self.thread.records]
        is_structured = self.outcome.values.get("structured_response") is not None
        return not is_structured and any(d.get("type") == "reject" and d.get("message") for d in decisions)
