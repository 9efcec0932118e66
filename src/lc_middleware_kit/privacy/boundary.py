"""One call of a protected graph: its input is scrubbed, and its output is restored."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphInterrupt
from langgraph.graph import add_messages
from langgraph.types import Command, Interrupt, Overwrite

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._graph.compat import inherited_answers
from lc_middleware_kit._graph.config import Agent, checkpointer_of, is_durable, run_config
from lc_middleware_kit._messages.turns import turn_start
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.masking.keys import KEY_VARIABLE
from lc_middleware_kit.masking.masker import Source
from lc_middleware_kit.privacy.guard import PIIGuardMiddleware
from lc_middleware_kit.privacy.migration import STATE_KEY
from lc_middleware_kit.privacy.session import Constants, RunState, Session, messages_of
from lc_middleware_kit.privacy.streams import MessageRestorer

_LARGE_VAULT = 2_000
_INTERRUPTS = "__interrupt__"


def check_key(guard: PIIGuardMiddleware, saver: Any) -> None:
    if guard.keyring.is_random and is_durable(saver):
        raise ConfigurationError(
            "A durable checkpointer needs a key that outlives this process, or its threads could never be "
            f"read again. Set {KEY_VARIABLE}, or pass key= to the guard (pii_key= to create_email_agent)."
        )


def _as_messages(given: Any) -> list[BaseMessage]:
    with suppress(ValueError, NotImplementedError):  # Their text quotes the message.
        return convert_to_messages(given if isinstance(given, list) else [given])
    raise ConfigurationError(
        'A message is text, a message object, or a dict with a known "role" and "content".'
    )


class Boundary:
    """Opens a thread's vault for one call.

    Attributes:
        session: The guard's view of the run.
        config: The caller's config, now carrying the open vault.
    """

    def __init__(
        self, agent: Agent, guard: PIIGuardMiddleware, session: Session, config: RunnableConfig
    ) -> None:
        self.session = session
        self.config = session.run.added_to(config)
        self._agent = agent
        self._mask_output = guard.apply_to_output
        self._source: Source = "input"
        self._inherited: dict[str, Any] = {}
        # As a node of an unprotected graph: by id, each message that came in, masked and as it was.
        self._parents_messages: dict[str | None, tuple[BaseMessage, BaseMessage]] | None = None
        # By the identity of a model run's metadata, since the chunks of one reply may differ in id.
        self._replies: dict[int, tuple[object, MessageRestorer]] = {}

    @classmethod
    async def open(
        cls,
        agent: Agent,
        guard: PIIGuardMiddleware,
        constants: Constants,
        config: RunnableConfig | None,
        io: IO,
    ) -> "Boundary":
        whole = run_config(agent, config)
        settings, saver = whole["configurable"], checkpointer_of(whole, agent)
        if saver is not None and settings.get("thread_id") is None:
            raise ConfigurationError(
                'This agent has a checkpointer, so it needs a thread: pass {"configurable": '
                '{"thread_id": ...}} as the config, or use invoke_agent, which starts one.'
            )
        if (session := guard.enclosing_session(whole)) is None:
            check_key(guard, saver)
            session = await guard.open_session(whole, saver, settings.get("checkpoint_ns") or "", io)
        if constants not in session.run.constants:
            session.run.constants.append(constants)
        session.passed.update(constants.prompt)
        boundary = cls(agent, guard, session, config or {})
        if session.is_enclosed and not RunState.sees_values(whole):
            boundary._source = "middleware"  # What a protected parent hands down is mostly clean.
        elif settings.get("checkpoint_ns") and not session.is_enclosed:
            boundary._inherited, boundary._parents_messages = inherited_answers(whole), {}
        return boundary

    async def mask(self, given: Any, io: IO) -> Any:
        """Scrub a run's input or a state update, and store what that put in the vault."""
        while self._inherited:
            key, answers = self._inherited.popitem()
            self.config["configurable"][key] = await self._mask_answer(answers, io)
        if isinstance(given, Command):
            resume = await self._mask_answer(given.resume, io)
            goto = await self.session.ascrub(given.goto, "input", io)
            given = replace(given, resume=resume, goto=goto, update=await self._mask_state(given.update, io))
        else:
            given = await self._mask_state(given, io)
        await self.session.save(io)
        return given

    async def _mask_state(self, given: Any, io: IO) -> Any:
        if given is None:
            return None
        is_agent = STATE_KEY in self._agent.channels
        if not isinstance(given, Mapping) and not is_agent:
            return await self.session.ascrub(given, self._source, io, typed=[given])
        if not isinstance(given, Mapping):
            raise ConfigurationError(
                f'Input is a dict such as {{"messages": [...]}}, not {type(given).__name__}.'
            )
        values = {key: value for key, value in given.items() if key != STATE_KEY}
        others = dict(values)
        reducer = getattr(self._agent.channels.get("messages"), "operator", None)
        if "messages" in values and (is_agent or reducer is add_messages):
            values["messages"] = await self._mask_messages(others.pop("messages"), io)
        if others:  # A hand-written graph may keep what the user typed in any field.
            values.update(
                await self.session.ascrub(others, self._source, io, typed=[] if is_agent else [others])
            )
        return values

    async def _mask_answer(self, answer: Any, io: IO) -> Any:
        return await self.session.ascrub(answer, "input", io, typed=[answer], is_answer=True)

    async def _mask_messages(self, given: Any, io: IO) -> Any:
        if isinstance(given, Overwrite):
            return Overwrite(await self._mask_messages(given.value, io))
        messages, session = _as_messages(given), self.session
        restored = session.vault.restored_messages  # The same thread may have had a turn without `protect`.
        history = await self._history(io) if restored or any(m.type == "ai" for m in messages) else []
        again = [old for m in history if (old := restored.pop((m.id, session.vault.fingerprint(m)), None))]
        stored = {message.id: message for message in [*history, *again]}
        # What a client sends back as it got it must not change.
        same = {
            id(m): stored[m.id] for m in messages if m.id in stored and self._says_the_same(m, stored[m.id])
        }
        # The id is given here so that the guard's events can name their turn.
        new = [
            m if m.id else m.model_copy(update={"id": str(uuid4())}) for m in messages if id(m) not in same
        ]
        session.turn_id = new[start].id if (start := turn_start(new)) >= 0 else None
        typed = [m for m in new if m.type == "human" and self._source == "input"]
        scrubbed = await session.ascrub(new, self._source, io, typed=typed)
        if self._parents_messages is not None:
            self._parents_messages |= {m.id: (clean, m) for clean, m in zip(scrubbed, new, strict=True)}
        masked = iter(scrubbed)
        return [*again, *(same.get(id(message)) or next(masked) for message in messages)]

    async def _history(self, io: IO) -> list[BaseMessage]:
        if (store := self.session.run.store) is None or store.graph_namespace or self.session.is_enclosed:
            return []
        state = await io.call(self._agent.get_state, self._agent.aget_state, self.config)
        return list(state.values.get("messages", ()))

    def _says_the_same(self, given: BaseMessage, stored: BaseMessage) -> bool:
        versions = (given, stored, self.session.restorer.strings(stored))
        first, *others = [(m.type, m.content, getattr(m, "tool_calls", None)) for m in versions]
        return first in others

    def restore(self, value: Any) -> Any:
        """Restore a result, an update or an interrupt, unless the caller is a tool of the enclosing run."""
        if self.session.is_enclosed:
            return value
        if isinstance(value, Interrupt):  # A person is asked, and has to see what would really be sent.
            return self.session.restorer.reviewed.strings(value)
        if type(value) in (list, tuple):
            return type(value)(map(self.restore, value))
        if not isinstance(value, dict):
            return self.session.restorer.data(value)
        state = {key: item for key, item in value.items() if key not in (STATE_KEY, _INTERRUPTS)}
        pauses = {_INTERRUPTS: self.restore(value[_INTERRUPTS])} if _INTERRUPTS in value else {}
        restored = self.session.restore_state(state) | pauses
        if (given := self._parents_messages) and (stored := messages_of(state)):
            # The parent would store what comes back, and lose for good what was redacted on the way in.
            pairs = (given.get(message.id, (None, None)) for message in stored)
            restored["messages"] = [
                original if masked == message else new
                for (masked, original), message, new in zip(pairs, stored, restored["messages"], strict=True)
            ]
        return restored

    async def arestore(self, restore: Callable[..., Any], *args: Any, io: IO) -> Any:
        """Call one of the restoring methods, off the event loop if that may take a while."""
        return await io.offload(restore, *args) if len(self.session.vault) > _LARGE_VAULT else restore(*args)

    @contextmanager
    def restoring_interrupts(self) -> Iterator[None]:
        """A graph that is a node of another hands its interrupts up as an exception."""
        try:
            yield
        except GraphInterrupt as pause:
            raise GraphInterrupt(self.restore(pause.args[0])) from None

    def restore_chunk(self, mode: str, payload: Any) -> Any:
        """Restore one item of a stream. The modes meant for debugging stay as they are, like traces."""
        if self.session.is_enclosed or mode in ("debug", "tasks", "checkpoints"):
            return payload
        if mode == "updates":
            return {node: self.restore(update) for node, update in payload.items()}
        if mode != "messages":
            return self.restore(payload)
        message, metadata = payload
        if not isinstance(message, AIMessageChunk):
            is_unmasked = self._mask_output and isinstance(message, AIMessage)
            return self.restore(self._masked(message) if is_unmasked else message), metadata
        if id(metadata) not in self._replies:
            self._replies[id(metadata)] = (
                metadata,
                MessageRestorer(self.session, mask_output=self._mask_output),
            )
        return self._replies[id(metadata)][1].restore(message), metadata

    def _masked(self, reply: AIMessage) -> Any:
        """A model that does not stream has its reply sent on whole, before the guard has masked it."""
        scrubber = self.session.scrubber("output")
        scrubber.read(reply)
        return scrubber.scrub()
