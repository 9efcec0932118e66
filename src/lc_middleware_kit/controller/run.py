"""One call of the controller, from taking the thread to the response."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypedDict
from uuid import uuid4

from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from lc_middleware_kit._concurrency.clock import Clock
from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._graph.config import Agent
from lc_middleware_kit._text import well_formed
from lc_middleware_kit.controller.answers import Answer
from lc_middleware_kit.controller.errors import InvalidAnswerError
from lc_middleware_kit.controller.lease import lease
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
    """

    config: RunnableConfig | None
    context: Any
    language: Language
    wait: float


@dataclass
class Run:
    thread: Thread
    given: HumanMessage | Command[Any] | Answer
    options: RunOptions
    is_new_thread: bool
    outcome: Outcome = field(default_factory=Outcome)
    progress: Progress = field(default_factory=Progress)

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

    async def response(self) -> AgentResponse:
        async for _ in self._attempt(["values", "updates"]):
            pass
        return self.outcome.response(self.thread, self.options.get("language", "ja"))

    async def events(self) -> AsyncGenerator[StreamEvent, None]:
        async with aclosing(self._attempt(["values", "updates", "messages", "tools"])) as events:
            async for event in events:
                yield event
        for event in self.progress.withdraw():
            yield event
        yield StreamEvent(
            kind="response", response=self.outcome.response(self.thread, self.options.get("language", "ja"))
        )

    async def _attempt(self, modes: list[str]) -> AsyncGenerator[StreamEvent, None]:
        # Nobody else knows a new thread's id yet.
        ledger = None if self.is_new_thread else self.thread.ledger
        try:
            async with lease(ledger, self.options.get("wait", 30.0), Clock()) if ledger else nullcontext():
                given = await self._input()
                async with aclosing(self._stream(given, modes)) as events:
                    async for event in events:
                        yield event
                self._check_answer_was_taken()
        except (ConfigurationError, NotImplementedError):
            raise  # Misuse, such as a sync checkpointer in an async run.
        except Exception as error:
            self.outcome.error = error

    async def _input(self) -> Any:
        """The run's input, scrubbed. What is refused here has changed nothing."""
        thread = self.thread
        await thread.open()
        if isinstance(self.given, Answer):
            snapshot = await thread.snapshot()
            self.outcome.interrupts = list(snapshot.interrupts)
            return await self.given.as_input(thread, snapshot)
        if isinstance(self.given, Command):
            return await thread.mask(self.given)
        given = await thread.mask({"messages": [self.given]})
        closed = [] if self.is_new_thread else await thread.close_last_step()
        return {**given, "messages": [*closed, *given["messages"]]}

    async def _stream(self, given: Any, modes: list[str]) -> AsyncGenerator[StreamEvent, None]:
        thread, outcome = self.thread, self.outcome
        outcome.interrupts = []
        chunks = thread.stream(given, stream_mode=modes, context=self.options.get("context"))
        try:
            async with aclosing(chunks):
                async for chunk in chunks:
                    for event in self._take(*chunk):
                        yield event
        except Exception as error:
            if thread.ledger and (update := repairs(error, outcome.values.get("messages", []))):
                await thread.update({"messages": update}, "model")
            raise

    def _take(self, mode: str, payload: Any) -> list[StreamEvent]:
        if mode == "messages":
            boundary = self.thread.boundary
            return list(
                self.progress.on_message(*(boundary.restore_chunk(mode, payload) if boundary else payload))
            )
        if mode == "tools":
            return list(self.progress.on_tool(payload))
        if mode == "values":
            self.outcome.values = payload
        elif "__interrupt__" in payload:
            self.outcome.is_paused = True
            self.outcome.interrupts += payload["__interrupt__"]
        elif "model" in payload:
            self.progress.confirm()
        return []

    def _check_answer_was_taken(self) -> None:
        """Only the approval layer itself can check an edit for a subagent's tool."""
        for interrupt in self.outcome.interrupts:
            if isinstance(self.given, Answer) and interrupt.id == self.given.approval_id:
                raise InvalidAnswerError(interrupt.value.get("problem", ""))
