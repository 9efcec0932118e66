"""How long to wait before trying again."""

from dataclasses import dataclass
from random import Random

from lc_middleware_kit._concurrency.clock import Clock
from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._models.failures import asked_wait

_JITTER = 0.25


@dataclass(frozen=True)
class Backoff:
    max_retries: int
    initial_delay: float
    factor: float | None
    max_delay: float
    jitter: bool
    clock: Clock
    random: Random

    def delay(self, retries: int, error: BaseException | None, *, has_fallback: bool = False) -> float | None:
        """The wait after `retries` retries. None if that was the last, or the server asks for too long."""
        if retries >= self.max_retries:
            return None
        spread = self.random.uniform(-_JITTER, _JITTER) if self.jitter else 0.0
        if asked := asked_wait(error, self.clock.time()):
            # Never sooner than asked, and not every caller at the same instant.
            return asked + min(asked, 1.0) * abs(spread) if asked <= self.max_delay else None
        # Growing delays wait out an outage, which is pointless while another model can answer.
        default = 1.0 if has_fallback else 2.0
        # As in the stock retry, a factor of 0 means a constant delay.
        factor = default if self.factor is None else self.factor or 1.0
        grown = self.initial_delay * factor ** min(retries, 64)
        return min(min(grown, self.max_delay) * (1 + spread), self.max_delay)

    async def wait(self, seconds: float, io: IO) -> None:
        await io.call(self.clock.sleep, self.clock.asleep, seconds)
