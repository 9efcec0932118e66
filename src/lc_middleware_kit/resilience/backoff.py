"""How long to wait before a retry."""

from dataclasses import dataclass
from random import Random

from lc_middleware_kit._core.clock import Clock
from lc_middleware_kit._core.io import IO
from lc_middleware_kit.resilience.checks import check_number

_JITTER = 0.25


@dataclass(frozen=True, kw_only=True)
class Backoff:
    """Jittered exponential backoff, for models and tools alike."""

    max_retries: int
    initial_delay: float
    backoff_factor: float
    max_delay: float
    jitter: bool
    clock: Clock
    random: Random

    def __post_init__(self) -> None:
        check_number("max_retries", self.max_retries, whole=True)
        for option in ("initial_delay", "backoff_factor", "max_delay"):
            check_number(option, getattr(self, option))

    def delay(self, attempt: int, asked: float) -> float | None:
        """The wait after failed attempt number `attempt`, or None when there is to be no retry."""
        if attempt > self.max_retries or asked > self.max_delay:
            return None
        # A factor of 0 means a constant delay, as in stock middleware. The cap keeps the power finite.
        delay = self.initial_delay * (self.backoff_factor or 1) ** min(attempt - 1, 64)
        spread = self.random.uniform(-_JITTER, _JITTER) if self.jitter else 0.0
        return max(asked, min(min(delay, self.max_delay) * (1 + spread), self.max_delay))

    async def wait(self, seconds: float, io: IO) -> None:
        await io.call(self.clock.sleep, self.clock.asleep, seconds)
