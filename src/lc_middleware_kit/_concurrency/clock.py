"""Time, behind an object that tests can replace."""

import asyncio
import time


class Clock:
    """The real clock. `lc_middleware_kit.testing.FakeClock` stands in for it."""

    def time(self) -> float:
        """Seconds since the epoch."""
        return time.time()

    def monotonic(self) -> float:
        """Seconds that never run backwards, for durations."""
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        """Block for a while."""
        time.sleep(seconds)

    async def asleep(self, seconds: float) -> None:
        """Yield to the event loop for a while."""
        await asyncio.sleep(seconds)
