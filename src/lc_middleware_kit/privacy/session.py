"""What the guard knows during one run. It travels in the run's config, so subagents share it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig

from lc_middleware_kit._core.io import BLOCKING, IO, finish
from lc_middleware_kit._core.notes import annotate, notes
from lc_middleware_kit._core.repair import drop_thinking, is_thinking
from lc_middleware_kit._core.upstream import with_setting
from lc_middleware_kit.log import Event, ExecutionLog
from lc_middleware_kit.privacy.errors import Source
from lc_middleware_kit.privacy.policy import Policy
from lc_middleware_kit.privacy.rewriter import THOUGHTS, Rewriter, strings_in
from lc_middleware_kit.privacy.scrubber import Scrubber
from lc_middleware_kit.privacy.vault import Vault

# LangGraph keeps keys that begin with two underscores out of metadata and checkpoints.
_CONFIG_KEY = "__lc_kit_privacy"
# Some milliseconds of scanning. Less is not worth a thread.
_LONG_TEXT = 10_000


@dataclass(repr=False)
class Shared:
    """The open vault, and each structured response of this run, masked and real."""

    vault: Vault
    structured: list[tuple[Any, Any]] = field(default_factory=list)

    @staticmethod
    def of(config: RunnableConfig) -> "Shared | None":
        shared = config.get("configurable", {}).get(_CONFIG_KEY)
        return shared if isinstance(shared, Shared) else None

    def added_to(self, config: RunnableConfig) -> RunnableConfig:
        return with_setting(config, _CONFIG_KEY, self)


@dataclass(repr=False)
class Session:
    """One guard's view of a run.

    Attributes:
        is_inside: The run was let in by `protect` or by a guarded tool, which does the restoring.
    """

    policy: Policy
    log: ExecutionLog
    shared: Shared
    is_inside: bool
    thread_id: str | None
    turn_id: str | None = None

    @property
    def vault(self) -> Vault:
        return self.shared.vault

    def restore(self, value: Any) -> Any:
        vault = self.vault
        return Rewriter(lambda text, _: vault.restore(text)).value(value) if vault else value

    def restore_state(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Restore state, or an update to it."""
        restored = dict(self.restore(values))
        for masked, real in self.shared.structured:
            if values.get("structured_response") == masked:
                restored["structured_response"] = real
        return restored

    def has_lost_values(self, value: Any) -> bool:
        """Whether data holds a mark, or an unknown or broken placeholder, which nothing can restore."""
        rests = map(self.vault.without_placeholders, strings_in(value))
        return any(self.policy.has_stand_in(rest) or self.vault.has_code_in(rest) for rest in rests)

    def scrub(self, value: Any, source: Source) -> Any:
        return finish(self.scrub_async(BLOCKING, value, source))

    async def scrub_async(
        self, io: IO, value: Any, source: Source, *, typed: Iterable[Any] = (), is_answer: bool = False
    ) -> Any:
        """Scrub, off the event loop if that will take a while."""
        scrubber = Scrubber(self.policy, self.vault, source, is_answer=is_answer)
        is_slow = scrubber.read(value, typed=typed) > _LONG_TEXT or self.vault.is_slow_to_search
        try:
            return await io.offload(scrubber.scrub) if is_slow else scrubber.scrub()
        finally:
            for (pii_type, outcome), count in scrubber.counts.items():
                self.record(pii_type, outcome, reason=source, count=count)

    async def admit(
        self, io: IO, messages: Sequence[BaseMessage], *, may_block: bool = True
    ) -> list[BaseMessage]:
        """Scrub messages from outside. Returns one marked copy for each."""
        typed = [message for message in messages if message.type == "human" and may_block]
        thoughts = [_thoughts(message) for message in messages]
        scrubbed, checked = await self.scrub_async(io, [messages, thoughts], "input", typed=typed)
        admitted: list[BaseMessage] = []
        has_changed = False
        for message, new, before, after in zip(messages, scrubbed, thoughts, checked, strict=True):
            # Thinking cannot be edited, and is valid only after the prefix that it was made for.
            if before and (has_changed or after is not before):
                new = _without_thoughts(new)
            has_changed = has_changed or new is not message
            admitted.append(mark_scrubbed(new.model_copy()))
        return admitted

    def record(self, name: str, outcome: str, **details: Any) -> None:
        event = Event(
            kind="pii", name=name, outcome=outcome, thread_id=self.thread_id, turn_id=self.turn_id, **details
        )
        self.log.add(event)


def checksum(message: BaseMessage) -> int:
    return crc32(str(message.content).encode(errors="surrogatepass"))


def is_scrubbed(message: BaseMessage) -> bool:
    """Whether a message is marked, and its content is still what was marked."""
    return bool(notes(message).get("scrubbed") == checksum(message))


def mark_scrubbed(message: BaseMessage) -> BaseMessage:
    """Note that a message holds no values, so that it is never scanned again."""
    return annotate(message, scrubbed=checksum(message))


def _thoughts(message: BaseMessage) -> list[Any]:
    blocks: list[Any] = (
        [block for block in message.content if is_thinking(block)]
        if isinstance(message.content, list)
        else []
    )
    readable = [
        block.get("thinking") or block.get("reasoning") or block.get("summary") or "" for block in blocks
    ]
    return [
        *readable,
        *(value for key, value in message.additional_kwargs.items() if key in THOUGHTS),
    ]


def _without_thoughts(message: AIMessage) -> BaseMessage:
    extras = {key: value for key, value in message.additional_kwargs.items() if key not in THOUGHTS}
    kept = drop_thinking([message])
    return message.model_copy(
        update={"content": kept[0].content if kept else "", "additional_kwargs": extras}
    )
