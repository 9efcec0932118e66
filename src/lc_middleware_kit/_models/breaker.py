"""A circuit breaker for one model."""

import threading
from dataclasses import dataclass
from typing import Literal

from lc_middleware_kit._concurrency.clock import Clock

CircuitState = Literal["closed", "open", "half_open"]


@dataclass(frozen=True)
class Circuit:
    """A model's breaker at one moment.

    Attributes:
        model: The model's name.
        state: `closed` when it is healthy, `open` while it is passed over, `half_open` during a probe.
        failures: Its failed attempts since it last answered.
        retry_in: Seconds until a call may try it again.
    """

    model: str
    state: CircuitState
    failures: int
    retry_in: float


class Breaker:
    """Opens after failures in a row, and then lets one call through in each cooldown."""

    def __init__(self, name: str, threshold: int, cooldown: float, clock: Clock) -> None:
        self.name = name
        self._threshold = threshold
        self._cooldown = cooldown
        self._clock = clock
        self._lock = threading.Lock()
        self._state: CircuitState = "closed"
        self._failures = 0
        self._next_probe = 0.0

    @property
    def is_closed(self) -> bool:
        return self._state == "closed"

    def claim_probe(self) -> bool:
        """Whether the caller is the one to probe. If so, it must call `release_probe` in the end."""
        with self._lock:
            if self._state != "open" or self._clock.monotonic() < self._next_probe:
                return False
            self._state = "half_open"
            return True

    def release_probe(self) -> None:
        """Let the next call probe, if this probe has shown nothing about the model's health."""
        with self._lock:
            if self._state == "half_open":
                self._state = "open"

    def note_success(self) -> bool:
        """Returns whether this closed the breaker."""
        with self._lock:
            was_closed = self.is_closed
            self._state, self._failures = "closed", 0
            return not was_closed

    def note_failure(self, rest: float | None) -> bool:
        """Returns whether this opened the breaker, as a `rest` that the provider asks for does at once."""
        with self._lock:
            self._failures += 1
            if self._state == "open" or (self.is_closed and self._failures < self._threshold and not rest):
                return False
            pause = min(rest or self._cooldown, self._cooldown)
            self._state, self._next_probe = "open", self._clock.monotonic() + pause
            return True

    def snapshot(self) -> Circuit:
        with self._lock:
            wait = 0.0 if self.is_closed else max(0.0, self._next_probe - self._clock.monotonic())
            return Circuit(self.name, self._state, self._failures, wait)
