"""A clock that never waits."""

import asyncio
import threading

from lc_middleware_kit._concurrency.clock import Clock


class FakeClock(Clock):
    """Pass it as `clock=`: sleeping moves it forward at once.

    Attributes:
        sleeps: The length of every sleep, in order.
    """

    def __init__(self, start: float = 1_800_000_000.0) -> None:
        self.sleeps: list[float] = []
        self._now = start
        self._lock = threading.Lock()

    def advance(self, seconds: float) -> None:
        """Let time pass without a sleep."""
        with self._lock:
            self._now += seconds

    def time(self) -> float:
        return self._now

    def monotonic(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        self.sleeps.append(seconds)
        self.advance(seconds)

    async def asleep(self, seconds: float) -> None:
        self.sleep(seconds)
        await asyncio.sleep(0)
