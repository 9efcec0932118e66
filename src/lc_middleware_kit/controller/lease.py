"""One run at a time on a thread, across workers.

Two runs from one checkpoint fork the thread, and one branch is lost. So each run first claims the
next numbered slot in the thread's ledger, and keeps moving that slot's expiry forward until it
ends. The slot of a worker that died expires. That an action runs once does not rest on this.
"""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from uuid import uuid4

from lc_middleware_kit._concurrency.clock import Clock
from lc_middleware_kit._concurrency.io import run_sync
from lc_middleware_kit._graph.ledger import Ledger
from lc_middleware_kit.controller.errors import ThreadBusyError

# Pruning keeps only the last page of a namespace, so nothing else may live in this one.
_NAMESPACE = "lc_kit_lease_v1"
LIFETIME = 10.0
_RENEW_EVERY = LIFETIME / 4
# Every run reads the last page, so pages stay short.
_SLOTS_A_PAGE = 8


@dataclass(frozen=True)
class _Slot:
    ledger: Ledger
    clock: Clock
    page: int
    key: str

    async def hold_for(self, seconds: float) -> None:
        # A write that fails must not fail the turn: at worst, the slot expires.
        with suppress(Exception):
            await self.ledger.replace(
                f"{self.key}/until", self.clock.time() + seconds if seconds else 0, self.page
            )

    def renew_until(self, ended: threading.Event) -> None:
        while not ended.wait(_RENEW_EVERY):
            run_sync(self.hold_for(LIFETIME))

    async def arenew_until(self, ended: asyncio.Event) -> None:
        while not ended.is_set():
            try:
                await asyncio.wait_for(ended.wait(), _RENEW_EVERY)
            except TimeoutError:
                await self.hold_for(LIFETIME)


@asynccontextmanager
async def lease(ledger: Ledger, wait: float, clock: Clock) -> AsyncIterator[None]:
    """Hold the thread, after waiting up to `wait` seconds for it."""
    ledger = replace(ledger, namespace=_NAMESPACE)
    deadline, pause = clock.monotonic() + wait, 0.01
    while (slot := await _try_to_claim(ledger, clock)) is None:
        if clock.monotonic() >= deadline:
            raise ThreadBusyError(f"Another run held this thread for {wait} seconds. Nothing was changed.")
        await ledger.io.call(clock.sleep, clock.asleep, pause)
        pause = min(pause * 1.5, 0.25)
    try:
        async with _renewed(slot):
            yield
    finally:
        await slot.hold_for(0)


async def _try_to_claim(ledger: Ledger, clock: Clock) -> _Slot | None:
    page, entries = await ledger.read_latest()
    taken = sum(f"run/{number}" in entries for number in range(_SLOTS_A_PAGE))
    last = f"run/{taken - 1}"
    if taken and entries.get(f"{last}/until", entries[last]["until"]) > clock.time():
        return None
    if taken == _SLOTS_A_PAGE:
        page, taken = page + 1, 0
        await ledger.read(page)
    claim = {"token": uuid4().hex, "until": clock.time() + LIFETIME}
    is_first = await ledger.claim(f"run/{taken}", claim, page) == claim
    return _Slot(ledger, clock, page, f"run/{taken}") if is_first else None


@asynccontextmanager
async def _renewed(slot: _Slot) -> AsyncIterator[None]:
    """Renewal has stopped when this ends, so that none can land after the release."""
    if slot.ledger.io.blocking:
        ended = threading.Event()
        thread = threading.Thread(target=slot.renew_until, args=(ended,), name="lc-kit-lease", daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()
    else:
        aended = asyncio.Event()
        task = asyncio.create_task(slot.arenew_until(aended))
        try:
            yield
        finally:
            aended.set()
            await task
