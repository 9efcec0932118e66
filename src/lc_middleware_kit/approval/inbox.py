"""An index, in the graph's store, of the approvals that may be waiting.

It is never the truth. A listing is written before its approval can be seen and removed after that is
decided, so a crash can only leave one too many, and readers check each against its thread.
"""

import logging
from bisect import bisect_right
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from sys import maxsize
from typing import NamedTuple
from urllib.parse import quote, unquote

from langgraph.store.base import BaseStore, PutOp
from langgraph.store.memory import InMemoryStore

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._tracebacks import error_kind

# The name carries the format's version.
_ROOT = "lc_kit_inbox_v1"


class Listing(NamedTuple):
    """It is stored as a namespace, because namespaces are all that a store can list in order."""

    order: str
    approval_id: str
    thread_id: str
    owner: str

    @classmethod
    def at(cls, namespace: tuple[str, ...]) -> "Listing":
        _, order, approval_id, thread_id, owner = namespace
        return cls(order, approval_id, unquote(thread_id), owner.removeprefix("by"))

    @property
    def namespace(self) -> tuple[str, ...]:
        thread_id = quote(self.thread_id, safe="").replace(".", "%2E")  # A label cannot hold a period.
        return _ROOT, self.order, self.approval_id, thread_id, f"by{self.owner}"


def owner_of(agent_name: str | None, tool: str) -> str:
    """Tells apart the listings of agents that share a store."""
    return blake2b(f"{agent_name}/{tool}".encode(), digest_size=4).hexdigest()


@dataclass(frozen=True)
class Inbox:
    store: BaseStore | None
    io: IO

    async def add(self, listing: Listing) -> None:
        await self._write([_put(listing)])

    async def mend(self, listings: Sequence[Listing]) -> None:
        """Add listings that should be there already. If that fails, the next reader does it."""
        await self._tidy([_put(listing) for listing in listings])

    async def discard(self, listings: Sequence[Listing]) -> None:
        """Remove listings. If that fails, the next reader does it."""
        await self._tidy([PutOp(listing.namespace, "waits", None) for listing in listings])

    async def listings(self, after: tuple[str, ...], expected: int) -> AsyncGenerator[Listing, None]:
        """The listings past an order and an id, oldest first. About `expected` of them will be read."""
        # A store cannot start at a key, and its offsets shift as reviewers answer.
        limit = maxsize if after else expected
        last = (_ROOT, *after)
        while True:
            found = await self._namespaces(limit)
            for namespace in found[bisect_right(found, last, key=lambda namespace: namespace[:3]) :]:
                last = namespace[:3]
                yield Listing.at(namespace)
            if len(found) != limit:
                return
            limit *= 8

    async def _namespaces(self, limit: int) -> list[tuple[str, ...]]:
        if (store := self.store) is None:
            return []
        while isinstance(store, InMemoryStore):  # It goes on listing the namespaces that it has emptied.
            with suppress(RuntimeError):  # It has no lock, and another thread has just written.
                return sorted(item.namespace for item in store.search((_ROOT,), limit=maxsize))
        listed = self.io.call(store.list_namespaces, store.alist_namespaces, prefix=(_ROOT,), limit=limit)
        return sorted(await listed)

    async def _tidy(self, writes: list[PutOp]) -> None:
        try:
            await self._write(writes)
        except Exception as error:
            logging.getLogger("lc_middleware_kit").warning("The inbox was not tidied: %s", error_kind(error))

    async def _write(self, writes: list[PutOp]) -> None:
        if self.store is not None and writes:
            await self.io.call(self.store.batch, self.store.abatch, writes)


def _put(listing: Listing) -> PutOp:
    return PutOp(listing.namespace, "waits", {"waits": True}, index=False)
