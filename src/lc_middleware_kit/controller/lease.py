"""One run at a time on a thread, across workers.

Two runs from one checkpoint fork the thread, and one branch is lost. So each run first claims the
next numbered slot in the thread's ledger, and keeps moving that slot's expiry forward until it
ends. The slot of a worker that died expires. That an action runs once does not rest on this.

A worker that was only frozen must not write when it wakes, so each of its writes confirms the lease
first. One that freezes between the two writes a checkpoint whose id is older than its successor's, and
checkpointers go by that id.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from copy import copy
from functools import wraps
from typing import Any
from uuid import uuid4

from langchain_core.runnables import RunnableConfig

from lc_middleware_kit._concurrency.clock import Clock
from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, run_sync
from lc_middleware_kit._graph.config import Saver
from lc_middleware_kit._graph.ledger import NAMESPACE_PREFIX, Ledger
from lc_middleware_kit.controller.errors import LeaseLostError, ThreadBusyError

# Pruning keeps only the last page of a namespace, so nothing else may live in this one.
_NAMESPACE = "lc_kit_lease_v1"
LIFETIME = 10.0
_RENEW_EVERY = LIFETIME / 4
# Every run reads the last page, so pages stay short.
_SLOTS_A_PAGE = 8


class Lease:
    """One run's hold on a thread."""

    def __init__(self, saver: Saver, thread_id: str, clock: Clock) -> None:
        self._saver, self._thread_id, self._clock = saver, thread_id, clock
        self._token = uuid4().hex
        self._slot: int | None = None
        # Half a lifetime short of the expiry, which leaves room for clocks that differ.
        self._safe_until = 0.0
        self._is_over = False

    @asynccontextmanager
    async def held(self, wait: float, is_unwanted: Callable[[], bool], io: IO) -> AsyncIterator[None]:
        """Hold the thread, after waiting up to `wait` seconds for it."""
        deadline, pause = self._clock.monotonic() + wait, 0.01
        try:
            while not await self._take(io):
                if self._clock.monotonic() >= deadline or is_unwanted():
                    raise ThreadBusyError(
                        f"Another run held this thread for {wait} seconds. Nothing was changed."
                    )
                await io.call(self._clock.sleep, self._clock.asleep, pause)
                pause = min(pause * 1.5, 0.25)
            async with self._renewed(io):
                yield
        finally:
            await self.release(io)

    async def release(self, io: IO) -> None:
        """Free the thread. The run can write no more."""
        self._is_over = True
        if self._slot is not None:
            page, key = _place(self._slot)
            with suppress(Exception):  # At worst, the slot expires.
                await self._ledger(io).add(f"{key}/released", True, page)

    def fenced_saver(self) -> Saver:
        """The checkpointer, which refuses this run's checkpoints once another run has had the thread."""
        saver, fenced = self._saver, copy(self._saver)

        def fence(name: str) -> None:
            write, awrite = getattr(saver, name), getattr(saver, f"a{name}")

            @wraps(write)
            def checked(config: RunnableConfig, *args: Any, **kwargs: Any) -> Any:
                run_sync(self._confirm(config, BLOCKING))
                return write(config, *args, **kwargs)

            @wraps(awrite)
            async def achecked(config: RunnableConfig, *args: Any, **kwargs: Any) -> Any:
                await self._confirm(config, ASYNC)
                return await awrite(config, *args, **kwargs)

            vars(fenced).update({name: checked, f"a{name}": achecked})

        fence("put")
        fence("put_writes")
        vars(fenced).update(get_tuple=saver.get_tuple, aget_tuple=saver.aget_tuple)  # It may reconnect.
        return fenced

    async def _confirm(self, config: RunnableConfig, io: IO) -> None:
        place = config["configurable"]
        # A late worker must still say how its action ended.
        if place["thread_id"] != self._thread_id or place.get("checkpoint_ns", "").startswith(
            NAMESPACE_PREFIX
        ):
            return
        if self._is_over or not (self._clock.time() < self._safe_until or await self._retake(io)):
            raise LeaseLostError(
                "This worker stalled, and another run took the thread. Its turn was not stored."
            )

    async def _take(self, io: IO) -> bool:
        page, entries = await self._ledger(io).read_latest()
        taken = sum(f"run/{number}" in entries for number in range(_SLOTS_A_PAGE))
        last = f"run/{taken - 1}"
        if taken and f"{last}/released" not in entries:
            until = entries.get(f"{last}/until", entries[last]["until"])
            if until > self._clock.time():
                return False
        return await self._claim(page * _SLOTS_A_PAGE + taken, io)

    async def _retake(self, io: IO) -> bool:
        """After a stall, the next slot is free only if nobody has had the thread since."""
        slot = self._slot or 0
        return await self._claim(slot + 1, io) or self._slot != slot  # Another of this run's writes took it.

    async def _claim(self, slot: int, io: IO) -> bool:
        ledger, now, (page, key) = self._ledger(io), self._clock.time(), _place(slot)
        if slot % _SLOTS_A_PAGE == 0:
            await ledger.create(page)
        await ledger.add(key, {"token": self._token, "until": now + LIFETIME}, page)
        latest, entries = await ledger.read_latest()  # The page may have been pruned, and made again.
        is_first = latest == page and entries.get(key, {}).get("token") == self._token
        if not is_first or f"run/{slot % _SLOTS_A_PAGE + 1}" in entries:
            return False
        self._slot, self._safe_until = slot, entries[key]["until"] - LIFETIME / 2
        return True

    async def _renew(self, io: IO) -> None:
        with suppress(Exception):  # The next write confirms the lease.
            if self._is_over:
                return
            if (now := self._clock.time()) >= self._safe_until:
                await self._retake(io)
                return
            page, key = _place(self._slot or 0)
            await self._ledger(io).replace(f"{key}/until", now + LIFETIME, page)
            self._safe_until = now + LIFETIME / 2

    @asynccontextmanager
    async def _renewed(self, io: IO) -> AsyncIterator[None]:
        """Renewal has stopped when this ends, so that it cannot take a slot after the release."""
        if io.blocking:
            ended = threading.Event()
            thread = threading.Thread(
                target=self._renew_until, args=(ended,), name="lc-kit-lease", daemon=True
            )
            thread.start()
            try:
                yield
            finally:
                ended.set()
                thread.join()
        else:
            aended = asyncio.Event()
            task = asyncio.create_task(self._arenew_until(aended))
            try:
                yield
            finally:
                aended.set()
                await task

    def _renew_until(self, ended: threading.Event) -> None:
        while not ended.wait(_RENEW_EVERY):
            run_sync(self._renew(BLOCKING))

    async def _arenew_until(self, ended: asyncio.Event) -> None:
        while not ended.is_set():
            try:
                await asyncio.wait_for(ended.wait(), _RENEW_EVERY)
            except TimeoutError:
                await self._renew(ASYNC)

    def _ledger(self, io: IO) -> Ledger:
        return Ledger(self._saver, self._thread_id, io, _NAMESPACE)


def _place(slot: int) -> tuple[int, str]:
    """A slot's page and key."""
    page, number = divmod(slot, _SLOTS_A_PAGE)
    return page, f"run/{number}"
