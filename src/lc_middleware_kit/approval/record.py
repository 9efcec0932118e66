"""What a thread's ledger holds about its actions.

Under an action's id: `/asked`, the call as it was shown; `/kept`, that it outlived its turn; `/0`, the
decision that came first, whose author alone may run it; `/0/end`, how that run ended. A tool that itself
interrupts is entered again when resumed, so an end of `paused` opens `/1`, and so on.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NotRequired, TypedDict, cast
from uuid import uuid4

from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.store.base import BaseStore
from langgraph.types import Interrupt

from lc_middleware_kit._concurrency.clock import Clock
from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._graph.config import Saver, with_setting
from lc_middleware_kit._graph.ledger import Entries, Ledger
from lc_middleware_kit._messages.tool_results import ToolOutcome, outcome_unknown, result_for
from lc_middleware_kit.approval.decisions import Decision, question
from lc_middleware_kit.approval.edits import edit_note, prefaced
from lc_middleware_kit.approval.inbox import Inbox, Listing

_NAMESPACE = "lc_kit_ledger_v2"
_NAMESPACE_V1 = "lc_kit_ledger_v1"
# LangGraph keeps keys that begin with two underscores out of metadata and checkpoints.
_CONFIG_KEY = "__lc_kit_records"

# The decisions that no reviewer makes.
CANCEL, EXPIRE, UNASKED = "cancel", "expire", "unasked"
PAUSED = "paused"
_NOT_RUN: dict[str, ToolOutcome] = {"reject": "rejected", CANCEL: "cancelled", EXPIRE: "expired"}


class Asked(TypedDict):
    """An action, as it first came to the approval layer.

    Attributes:
        call: The call that the reviewer is shown. Middleware outside may make another on a resume.
        allowed: What the reviewer may answer. Empty if `when` let the call run unasked.
        order: Sorts actions by age, and those of one reply as the model wrote them.
        time: When it was asked.
        expires: When it can no longer be approved.
        has_context: Its run had a context, which its tool may need.
        owner: Tells its agent from others that share the store. Empty if that is not known.
        is_lost: Its first record has been deleted, so it may have run.
    """

    call: ToolCall
    allowed: list[str]
    order: str
    time: NotRequired[float]
    expires: NotRequired[float]
    has_context: NotRequired[bool]
    owner: NotRequired[str]
    is_lost: NotRequired[bool]


@dataclass(frozen=True)
class Records:
    """A thread's actions, as last read or written.

    The controller puts its own in the run's config. It then knows what ran, even if the database is gone.

    Attributes:
        begun: The ids of the actions that this run has set about.
        claimed: The ids of those on which this run's decision came first.
    """

    ledger: Ledger
    inbox: Inbox
    clock: Clock
    entries: Entries = field(default_factory=dict)
    begun: list[str] = field(default_factory=list)
    claimed: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, saver: Saver, store: BaseStore | None, config: RunnableConfig, clock: Clock, io: IO
    ) -> "Records":
        settings = config["configurable"]
        own = cls(Ledger(saver, str(settings["thread_id"]), io, _NAMESPACE), Inbox(store, io), clock)
        shared: Records | None = settings.get(_CONFIG_KEY)
        if shared is None or shared.ledger.thread_id != own.ledger.thread_id:
            return own
        return replace(own, entries=shared.entries, begun=shared.begun, claimed=shared.claimed)

    def added_to(self, config: RunnableConfig) -> RunnableConfig:
        return with_setting(config, _CONFIG_KEY, self)

    def __getitem__(self, action_id: str) -> "Record":
        return Record(self, action_id)

    def __contains__(self, action_id: object) -> bool:
        return f"{action_id}/asked" in self.entries

    def __iter__(self) -> Iterator["Record"]:
        """Oldest first."""
        found = [self[key.removesuffix("/asked")] for key in list(self.entries) if key.endswith("/asked")]
        return iter(sorted(found, key=lambda record: record.asked["order"]))

    async def read(self) -> None:
        self.entries.update(await self.ledger.peek())

    async def add(self, key: str, value: Any) -> Any:
        """Write an entry, and return the one that came first."""
        if not self.entries:
            await self.ledger.create()
        await self.ledger.add(key, value)
        await self.read()
        return self.entries[key]

    async def version_1(self) -> Entries:
        return await replace(self.ledger, namespace=_NAMESPACE_V1).peek()

    async def recover(self, action_id: str, asked: Asked, old: Entries, *, was_asked: bool) -> None:
        """Give a record to an action that has none, if `old` has one in version 1 or it `was_asked` before.

        An action whose record has been pruned or has expired is never run: it may have run already.
        """
        own = {key: value for key, value in old.items() if key.startswith(action_id)}
        shown = own.pop(f"{action_id}/asked", None)
        for key, value in own.items():
            await self.add(key, {"outcome": value} if key.endswith("/end") else value)
        if shown:
            asked = {**asked, "call": {**asked["call"], "args": shown["args"]}}
        if shown is not None or was_asked:
            await self.add(f"{action_id}/asked", {**asked, "is_lost": shown is None})


@dataclass(frozen=True)
class Record:
    """One action."""

    records: Records
    id: str

    @property
    def asked(self) -> Asked:
        return cast("Asked", self._get("asked"))

    @property
    def tool(self) -> str:
        return self.asked["call"]["name"]

    @property
    def args(self) -> dict[str, Any]:
        """The arguments that it runs with."""
        edit = self.decision["edited_action"] if self.decided_as == "edit" else self.asked["call"]
        return dict(edit["args"])

    @property
    def listing(self) -> Listing:
        asked = self.asked
        return Listing(asked["order"], self.id, self.records.ledger.thread_id, asked.get("owner", ""))

    @property
    def first_claim(self) -> dict[str, Any]:
        return self._claim(0) or {}

    @property
    def decision(self) -> Decision:
        """The decision that came first. Empty if there is none."""
        return dict(self.first_claim.get("decision", {}))

    @property
    def decided_as(self) -> str | None:
        return self.decision.get("type")

    @property
    def has_expired(self) -> bool:
        if self.decision:
            return self.decided_as == EXPIRE
        return self.asked.get("expires", float("inf")) <= self.records.clock.time()

    @property
    def is_for_a_person(self) -> bool:
        return bool(self.asked["allowed"])

    @property
    def is_open(self) -> bool:
        """Whether an answer could still decide it."""
        return self.is_for_a_person and not self.decision and not self.has_expired

    @property
    def is_kept(self) -> bool:
        return self._get("kept") is not None

    @property
    def run(self) -> int:
        """How often the tool has paused itself."""
        run = 0
        while (self._get(f"{run}/end") or {}).get("outcome") == PAUSED:
            run += 1
        return run

    @property
    def end(self) -> dict[str, Any]:
        return self._get(f"{self.run}/end") or {}

    @property
    def may_be_running(self) -> bool:
        return self.outcome == "unknown" and not self.end

    @property
    def outcome(self) -> ToolOutcome:
        if (claim := self._claim(self.run)) is None:
            return "expired" if self.has_expired else "waiting"
        return _NOT_RUN.get(claim["decision"]["type"]) or self.end.get("outcome", "unknown")

    def lacks_context(self, context: object) -> bool:
        """A rejection needs it too: the turn goes on, and the redraft's tool may read it."""
        return self.asked.get("has_context", False) and context is None

    def question(self, problem: str = "") -> Interrupt[Any]:
        return question(self.id, self.asked["call"], self.asked["allowed"], problem)

    async def keep(self) -> None:
        await self.records.inbox.add(self.listing)
        await self.records.add(f"{self.id}/kept", True)

    async def claim(self, decision: Decision) -> bool:
        """Returns whether this decision came first."""
        if self._claim(run := self.run) is not None:
            return False
        claim = {"token": uuid4().hex, "decision": decision, "time": self.records.clock.time()}
        is_first = (await self.records.add(f"{self.id}/{run}", claim))["token"] == claim["token"]
        if is_first:
            self.records.claimed.append(self.id)
        if is_first and self.is_for_a_person:
            await self.records.inbox.discard([self.listing])
        return bool(is_first)

    async def close(self) -> None:
        """Cancel it, or write down that it expired. Both are claims, so neither is said of one that runs."""
        await self.claim({"type": EXPIRE if self.has_expired else CANCEL})

    async def note_end(self, outcome: str, output: str | None = None) -> None:
        """A write that fails must not cost the result, which the next checkpoint may yet store."""
        key, end = f"{self.id}/{self.run}/end", {"outcome": outcome, "time": self.records.clock.time()}
        self.records.entries[key] = {**end, "output": output}
        with suppress(Exception):
            await self.records.ledger.add(key, self.records.entries[key])

    def report(self, call: ToolCall) -> ToolMessage:
        """The action's result, for anyone who is not running it."""
        outcome = self.outcome
        if outcome == "unknown":
            return outcome_unknown(call)
        if outcome in ("success", "error"):
            ended = "succeeded" if outcome == "success" else "failed"
            said = [f"This already ran and {ended}. Do not repeat it."]
            said += [edit_note(self.args)] if self.decided_as == "edit" else []
            if (output := self.end.get("output")) is None:
                said.append("Its output is lost.")
            return prefaced(result_for(call, outcome, output or ""), " ".join(said))
        reason = self.decision.get("message")
        why = {
            "waiting": "it waits for a reviewer, and you will be given its result. Do not call it again.",
            "rejected": "the reviewer rejected this call. "
            + (f"Their reason: {reason}" if reason else "Do not try it again unless the user asks."),
            "cancelled": "the user sent a new message before answering.",
            "expired": "nobody approved it in time. Do not try it again unless the user asks.",
        }
        return result_for(call, outcome, self.end.get("output") or f"Not run: {why.get(outcome, outcome)}")

    def _claim(self, run: int) -> dict[str, Any] | None:
        is_lost = self.asked.get("is_lost")
        return {"decision": {"type": "approve"}} if is_lost else self._get(str(run))

    def _get(self, part: str) -> Any:
        return self.records.entries.get(f"{self.id}/{part}")
