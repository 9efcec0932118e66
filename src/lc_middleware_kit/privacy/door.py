"""One call's way through the boundary: scrubbed on the way in, restored on the way out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphInterrupt
from langgraph.types import Command, Overwrite

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.start import Start
from lc_middleware_kit._core.upstream import inherited_answers, is_durable
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.privacy.guard import PIIGuardMiddleware
from lc_middleware_kit.privacy.keys import KEY_VARIABLE
from lc_middleware_kit.privacy.scrubber import Scrubber
from lc_middleware_kit.privacy.streams import MessageRestorer
from lc_middleware_kit.privacy.unprotected import masked_again
from lc_middleware_kit.privacy.vault import VAULT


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


class Door:
    """Opens a thread's vault for one call.

    Attributes:
        session: The guard's view of the run.
        config: The caller's config, now carrying the open vault.
    """

    def __init__(self, guard: PIIGuardMiddleware, start: Start, config: RunnableConfig | None) -> None:
        self.session = guard.open_session(start.config)
        self.config = self.session.shared.added_to(config or {})
        self._is_nested = self.session.is_inside  # Already behind another door with the same key.
        self._mask_output = guard.apply_to_output
        self._state = start.values
        self._inherited = {} if self._is_nested else inherited_answers(start.config)
        # By the identity of a model run's metadata, since the chunks of one reply may differ in id.
        self._replies: dict[int, tuple[object, MessageRestorer]] = {}
        if not self._is_nested:
            check_key(guard, start.saver)
        self.session.vault.absorb(self._state.get(VAULT))
        for _, channel, value in (start.saved and start.saved.pending_writes) or ():
            if channel == VAULT:
                self.session.vault.absorb(value)

    async def admit(self, given: Any, io: IO) -> Any:
        """Scrub a run's input or a state update, and add what it put in the vault."""
        while self._inherited:  # Taken out, as a command's update comes through here again.
            key, answers = self._inherited.popitem()
            self.config["configurable"][key] = await self._admit_answer(answers, io)
        if isinstance(given, Command):
            resume = await self._admit_answer(given.resume, io)
            goto = await self.session.scrub_async(io, given.goto, "input")
            update = await self.admit(given.update or {}, io)
            return replace(given, resume=resume, goto=goto, update=update or None)
        if given is None:
            return None
        if not isinstance(given, Mapping):
            raise ConfigurationError(
                f'Input is a dict such as {{"messages": [...]}}, not {type(given).__name__}.'
            )
        values = dict(given)
        values.pop(VAULT, None)
        if "messages" in values:
            values["messages"] = await self._admit_messages(values["messages"], io)
        if others := {key: value for key, value in values.items() if key != "messages"}:
            values.update(await self.session.scrub_async(io, others, "input"))
        return {**values, **self.session.vault.unsaved(self._state.get(VAULT))}

    async def _admit_answer(self, answer: Any, io: IO) -> Any:
        return await self.session.scrub_async(io, answer, "input", typed=[answer], is_answer=True)

    async def _admit_messages(self, given: Any, io: IO) -> Any:
        if isinstance(given, Overwrite):
            return Overwrite(await self._admit_messages(given.value, io))
        messages = _as_messages(given)
        stored = self._sent_back(messages)
        # The id is given here so that the guard's events can name their turn.
        new = [
            m if m.id else m.model_copy(update={"id": str(uuid4())}) for m in messages if id(m) not in stored
        ]
        self.session.turn_id = next(
            (message.id for message in reversed(new) if message.type == "human"), None
        )
        admitted = iter(await self.session.admit(io, new))
        # The same thread may have had a turn without this door.
        last = history[-1:] if isinstance(history := self._state.get("messages"), list) else []
        return [*masked_again(last), *(stored.get(id(message)) or next(admitted) for message in messages)]

    def _sent_back(self, messages: list[BaseMessage]) -> dict[int, BaseMessage]:
        """The stored versions of messages that a client returns as it got them, which must not change."""
        history = self._state.get("messages")
        if not isinstance(history, list) or not any(message.id for message in messages):
            return {}
        by_id = {message.id: message for message in history}

        def said(message: BaseMessage) -> tuple[Any, ...]:
            return message.type, message.content, getattr(message, "tool_calls", None)

        pairs = ((message, by_id[message.id]) for message in messages if message.id in by_id)
        return {
            id(given): old
            for given, old in pairs
            if said(given) in (said(old), said(self.session.restore(old)))
        }

    def release(self, value: Any) -> Any:
        """Restore a result, an update or an interrupt, unless the caller is a tool of the enclosing run."""
        if self._is_nested:
            return value
        if isinstance(value, list):
            return [self.release(item) for item in value]
        if isinstance(value, dict):
            return self.session.restore_state({key: item for key, item in value.items() if key != VAULT})
        return self.session.restore(value)

    @contextmanager
    def releasing_interrupts(self) -> Iterator[None]:
        """A graph that is a node of another hands its interrupts up as an exception."""
        try:
            yield
        except GraphInterrupt as pause:
            raise GraphInterrupt(self.release(pause.args[0])) from None

    def release_chunk(self, mode: str, payload: Any) -> Any:
        """Restore one item of a stream. The modes meant for debugging stay as they are, like traces."""
        if self._is_nested or mode in ("debug", "tasks", "checkpoints"):
            return payload
        if mode == "updates":
            return {node: self.release(update) for node, update in payload.items()}
        if mode != "messages":
            return self.release(payload)
        message, metadata = payload
        if not isinstance(message, AIMessageChunk):
            is_unmasked = self._mask_output and isinstance(message, AIMessage)
            return self.release(self._masked(message) if is_unmasked else message), metadata
        if id(metadata) not in self._replies:
            self._replies[id(metadata)] = (
                metadata,
                MessageRestorer(self.session, mask_output=self._mask_output),
            )
        return self._replies[id(metadata)][1].restore(message), metadata

    def _masked(self, reply: AIMessage) -> Any:
        """A model that does not stream has its reply sent on whole, before the guard has masked it."""
        scrubber = Scrubber(self.session.policy, self.session.vault, "output")
        scrubber.read(reply)
        return scrubber.scrub()
