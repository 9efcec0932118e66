"""What the guard knows during one run. It travels in the run's config, so subagents share it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool

from lc_middleware_kit._concurrency.io import BLOCKING, IO, run_sync
from lc_middleware_kit._graph.config import with_setting
from lc_middleware_kit._placeholders import mark_pattern
from lc_middleware_kit._text import Edit, splice
from lc_middleware_kit.log import Event, ExecutionLog
from lc_middleware_kit.masking.invented import invented_in
from lc_middleware_kit.masking.masker import Masker, Source
from lc_middleware_kit.masking.policy import Policy
from lc_middleware_kit.masking.vault import Vault
from lc_middleware_kit.privacy.restorer import Restorer
from lc_middleware_kit.privacy.rewriter import Rewriter, strings_in, thoughts_in
from lc_middleware_kit.privacy.scrubber import Scrubber
from lc_middleware_kit.privacy.vault_store import VaultStore

# LangGraph keeps keys that begin with two underscores out of metadata and checkpoints.
_CONFIG_KEY = "__lc_kit_privacy"
_SEES_VALUES = "__lc_kit_sees_values"
# Some milliseconds of scanning. Less is not worth a thread.
_LONG_TEXT = 3_000


@dataclass(frozen=True, eq=False)
class Constants:
    """The system prompt and the tools that an agent was built with, which are sent as they are."""

    prompt: list[str]
    tools: Mapping[int, BaseTool | dict[str, Any]]  # By `id`.

    def texts(self) -> Iterator[str]:
        yield from self.prompt
        for tool in self.tools.values():
            yield f"{tool.name} {tool.description}" if isinstance(tool, BaseTool) else str(tool)


@dataclass(repr=False, eq=False)
class RunState:
    """What the guards of one run share.

    Attributes:
        constants: Those of each protected agent in the run.
        model_written: The strings in this run's replies.
        passed: By policy, those and the strings that have been scrubbed.
        structured: Each structured response, masked and real.
        guarded_calls: The ids of the tool calls that a guard has run.
        refusal: Without `protect`, why the input was removed. A node can remove it or raise, but not both.
    """

    vault: Vault
    store: VaultStore | None
    constants: list[Constants] = field(default_factory=list)
    model_written: list[str] = field(default_factory=list)
    passed: defaultdict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    structured: list[tuple[Any, Any]] = field(default_factory=list)
    guarded_calls: set[str | None] = field(default_factory=set)
    refusal: Exception | None = None

    @staticmethod
    def of(config: RunnableConfig) -> "RunState | None":
        run = config.get("configurable", {}).get(_CONFIG_KEY)
        return run if isinstance(run, RunState) else None

    @staticmethod
    def sees_values(config: RunnableConfig) -> bool:
        """Whether `config` is that of a tool's own code, where values are real."""
        return bool(config.get("configurable", {}).get(_SEES_VALUES))

    def added_to(self, config: RunnableConfig, *, sees_values: bool = False) -> RunnableConfig:
        return with_setting(with_setting(config, _CONFIG_KEY, self), _SEES_VALUES, sees_values)


def messages_of(state: Any) -> list[Any]:
    """The messages in any graph's state."""
    found = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", state)
    return found if isinstance(found, list) and found and isinstance(found[-1], BaseMessage) else []


@dataclass(repr=False)
class Session:
    """One guard's view of a run.

    Attributes:
        is_enclosed: The run was started by `protect` or by a guarded tool, which restores its output.
        needs_values: Whether the guard would give a tool of this name real values.
        is_correcting: The model is being asked again, because it made up a placeholder.
    """

    policy: Policy
    log: ExecutionLog
    run: RunState
    is_enclosed: bool
    thread_id: str | None
    turn_id: str | None = None
    needs_values: Callable[[str], bool] = lambda tool: False
    is_correcting: bool = False

    @property
    def vault(self) -> Vault:
        return self.run.vault

    @property
    def passed(self) -> set[str]:
        return self.run.passed[self.policy.id]

    @property
    def restorer(self) -> Restorer:
        return Restorer(self.vault, self.policy.trusted_hosts)

    def restore_state(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Restore state, or an update to it."""
        restored = dict(self.restorer.data(values))
        for masked, real in self.run.structured:
            if values.get("structured_response") == masked:
                restored["structured_response"] = real
        return restored

    def has_lost_values(self, value: Any) -> bool:
        """Whether data holds a mark, or an unknown or broken placeholder, which nothing can restore."""
        marks = mark_pattern(self.policy.types)
        return any(
            marks.search(text) or self.vault.is_bare_code(text) or self.invented_in(text)
            for text in strings_in(value)
        )

    def invented_in(self, text: str) -> list[Edit]:
        """An edit that puts a mark in place of each placeholder that stands for nothing."""
        given = (text for constants in self.run.constants for text in constants.texts())
        return invented_in(text, self.vault, self.policy.types, given)

    def is_clean(self, message: BaseMessage) -> bool:
        """Whether exactly this message has passed a guard with this policy."""
        return self.vault.is_clean(message, self.policy.id)

    def mark_clean(self, message: BaseMessage) -> None:
        self.vault.mark_clean(message, self.policy.id)

    def with_marks(self, data: Any) -> Any:
        """Data that a model wrote, with those marks in it."""
        return Rewriter(lambda text, _: splice(text, self.invented_in(text))).value(data)

    def trust(self, reply: BaseMessage) -> None:
        """Leave what a model wrote as it is. It was sent no value, so it can have made one up at most."""
        calls = reply.tool_calls if isinstance(reply, AIMessage) else []
        written = strings_in([reply, thoughts_in(reply), [(call["name"], call["id"]) for call in calls]])
        self.run.model_written += [text for text in written if text not in self.passed]
        self.passed.update(written)

    def scrubber(self, source: Source, *, seen: Iterable[str] = (), is_answer: bool = False) -> Scrubber:
        """A scrubber for text from `source`. Middleware may repeat what is trusted, or has been `seen`."""
        if source != "middleware":
            return Scrubber(Masker(self.policy, self.vault, source, is_answer=is_answer))
        trusted = chain(
            self.run.model_written, *(constants.texts() for constants in self.run.constants), seen
        )
        return Scrubber(Masker(self.policy, self.vault, source, trusted), self.passed)

    def scrub(self, value: Any, source: Source) -> Any:
        return run_sync(self.ascrub(value, source, BLOCKING))

    async def ascrub(
        self, value: Any, source: Source, io: IO, *, typed: Iterable[Any] = (), is_answer: bool = False
    ) -> Any:
        """Scrub, off the event loop if that will take a while."""
        scrubber = self.scrubber(source, is_answer=is_answer)
        size = scrubber.read(value, typed=typed)
        is_slow = size > _LONG_TEXT or (size and self.vault.is_slow_to_search)
        try:
            return await io.offload(scrubber.scrub) if is_slow else scrubber.scrub()
        finally:
            if source != "data":  # That has no run, and would grow without end.
                self.passed.update(scrubber.results)
            for (pii_type, outcome), count in scrubber.masker.counts.items():
                self.record(pii_type, outcome, reason=source, count=count)

    async def save(self, io: IO, *, is_at_rest: bool = False) -> None:
        """Store new values. Which messages are clean can wait until the turn ends or pauses."""
        if self.run.store and (is_at_rest or self.vault.has_new_values):
            await self.run.store.save(self.vault, io)

    def record(self, name: str, outcome: str, **details: Any) -> None:
        event = Event(
            kind="pii", name=name, outcome=outcome, thread_id=self.thread_id, turn_id=self.turn_id, **details
        )
        self.log.add(event)
