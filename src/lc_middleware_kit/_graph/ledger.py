"""Facts about a thread that all workers agree on, kept in the thread's own checkpointer.

A checkpointer keeps the first write that a task makes to a checkpoint and ignores later ones, so
writing a token and reading it back is an atomic claim. The ledger makes such writes, one task id
for each key, to empty checkpoints ("pages") in a namespace of its own. They go with the thread.
Pruning keeps only the last page of each namespace, so what must last is kept on a single page.
"""

import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import uuid4

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointMetadata, CheckpointTuple, empty_checkpoint
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.types import SCHEDULED

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._graph.config import Saver
from lc_middleware_kit.errors import ConfigurationError

T = TypeVar("T")

NAMESPACE_PREFIX = "lc_kit_"
"""Begins each ledger's namespace, whose end carries its format's version."""
# Page ids sort before those of real checkpoints, so a page is never a thread's latest checkpoint.
_PAGE_ID = "00000000-0000-6000-8000-"

Entries = dict[str, Any]


@dataclass(frozen=True)
class Ledger:
    saver: Saver
    thread_id: str
    io: IO
    namespace: str

    async def peek(self, page: int = 0) -> Entries:
        """A page's entries. It has none until it is created."""
        return _entries(await self._run(self.saver.get_tuple, self.saver.aget_tuple, self._address(page)))

    async def read_latest(self) -> tuple[int, Entries]:
        """The number and the entries of the last page."""
        saved = await self._run(self.saver.get_tuple, self.saver.aget_tuple, self._address(None))
        return (int(saved.checkpoint["id"].removeprefix(_PAGE_ID)) if saved else 0), _entries(saved)

    async def add(self, key: str, value: Any, page: int = 0) -> None:
        """Write an entry, unless the key already has one."""
        await self._write(page, key, self.namespace, value)

    async def replace(self, key: str, value: Any, page: int = 0) -> None:
        """Write an entry that can be written again, as one on a reserved channel can."""
        await self._write(page, key, SCHEDULED, value)

    async def _write(self, page: int, key: str, channel: str, value: Any) -> None:
        write = self.saver.put_writes, self.saver.aput_writes, self._address(page), [(channel, value)], key
        try:
            await self._run(*write)
        except Exception:
            # MongoDB raises at the loser of a race, and a pool replaces a connection that has dropped.
            await self._run(*write)

    async def create(self, page: int = 0) -> None:
        """Make a page. One that is there keeps its entries."""
        checkpoint = empty_checkpoint()
        checkpoint["id"] = self._address(page)["configurable"]["checkpoint_id"]
        metadata = CheckpointMetadata(source="update", step=-1, parents={})
        await self._run(self.saver.put, self.saver.aput, self._address(None), checkpoint, metadata, {})

    def _address(self, page: int | None) -> RunnableConfig:
        place = {"thread_id": self.thread_id, "checkpoint_ns": self.namespace}
        return {
            "configurable": place if page is None else {**place, "checkpoint_id": f"{_PAGE_ID}{page:012d}"}
        }

    async def _run(self, sync: Callable[..., T], twin: Callable[..., Awaitable[T]], *args: Any) -> T:
        if isinstance(self.saver, InMemorySaver):
            # It has no lock of its own. This one hangs on `stack`, which LangGraph's copies of a saver share.
            with vars(self.saver.stack).setdefault("lc_kit_lock", threading.Lock()):
                return sync(*args)
        return await self.io.call(sync, twin, *args)


async def check_claims(saver: Saver, thread_id: str, io: IO) -> None:
    """Refuse a checkpointer that claims and leases cannot rely on. Each one is probed once."""
    if (flaw := vars(saver).get("lc_kit_flaw")) is None:
        flaw = vars(saver)["lc_kit_flaw"] = await _flaw(Ledger(saver, thread_id, io, "lc_kit_probe_v1"))
    if flaw:
        raise ConfigurationError(
            f"{type(saver).__name__} {flaw}. Use the SQLite, PostgreSQL or MongoDB checkpointer, or accept "
            "that risk with require_atomic_claims=False."
        )


async def _flaw(probe: Ledger) -> str:
    if type(probe.saver) is InMemorySaver:
        return ""
    key = uuid4().hex
    await probe.create()
    for value in ("first", "second"):
        await probe.add(key, value)
    if (await probe.peek()).get(key) != "first":
        return (
            "does not keep the first of two writes, so claims on it are not atomic: an approved action "
            "could run twice, and two runs could hold one thread"
        )
    if await probe.peek(page=1):
        return "keeps only the checkpoint that was written last, so a late worker could erase a newer turn"
    return ""


def _entries(saved: CheckpointTuple | None) -> Entries:
    return {key: value for key, _, value in (saved and saved.pending_writes) or ()}
