"""The circuit breaker of one model."""

import threading
from dataclasses import dataclass
from typing import Literal

from lc_middleware_kit._core.clock import Clock

State = Literal["closed", "open", "half_open"]


@dataclass(frozen=True)
class Circuit:
    """A model's breaker at one moment.

    Attributes:
        model: The model's name.
        state: `closed` (in use), `open` (passed over) or `half_open` (one call is probing it).
        failures: Failed attempts since its last success.
        retry_in: Seconds until the next probe.
    """

    model: str
    state: State
    failures: int
    retry_in: float


class Breaker:
    """Opens after a run of failures, and after each cooldown lets one probe through."""

    def __init__(self, model: str, threshold: int, cooldown: float, clock: Clock) -> None:
        self._model = model
        self._threshold = threshold
        self._cooldown = cooldown
        self._clock = clock
        self._lock = threading.Lock()
        self._state: State = "closed"
        self._failures = 0
        self._probe_at = 0.0

    @property
    def is_closed(self) -> bool:
        return self._state == "closed"

    @property
    def is_ready(self) -> bool:
        """Whether `admit` would let a call through now."""
        return self.is_closed or (self._state == "open" and self._clock.monotonic() >= self._probe_at)

    def admit(self) -> State:
        """`closed` lets a call through, `open` does not, and `half_open` makes it the probe."""
        with self._lock:
            if not self.is_ready:
                return "open"
            if self._state == "open":
                self._state = "half_open"
            return self._state

    def release(self) -> None:
        """End a probe. If it proved nothing, as when it was cancelled, the next call probes."""
        with self._lock:
            if self._state == "half_open":
                self._state = "open"

    def succeeded(self) -> bool:
        """Count a success, and say whether it closed the circuit."""
        with self._lock:
            changed = not self.is_closed
            self._state, self._failures = "closed", 0
            return changed

    def failed(self, *, probe: bool, rest: float = 0.0) -> bool:
        """Count a failure, and say whether it opened the circuit. A `rest` opens it for that long."""
        with self._lock:
            self._failures += 1
            worn_out = self._failures >= self._threshold
            opens = (worn_out or rest > 0) if self.is_closed else probe
            if opens:
                self._state = "open"
                self._probe_at = self._clock.monotonic() + min(rest or self._cooldown, self._cooldown)
            return opens

    def snapshot(self) -> Circuit:
        with self._lock:
            left = max(0.0, self._probe_at - self._clock.monotonic()) if self._state == "open" else 0.0
            return Circuit(self._model, self._state, self._failures, left)
