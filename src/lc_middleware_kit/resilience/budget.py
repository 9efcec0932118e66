"""What a turn and a thread have used, under the names of the limits that bound it."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

THREAD = "thread_"

Amounts = Mapping[str, float]


def thread_part(used: Amounts) -> dict[str, float]:
    return {name: amount for name, amount in used.items() if name.startswith(THREAD)}


@dataclass
class Unsaved:
    """Use that is not in graph state, which changes only when the agent's own model answers.

    It is that of calls in flight, of failed calls and of subagents.
    """

    turn: str | None
    used: dict[str, float] = field(default_factory=dict)
    # The task that last saved, and what. A retrying layer further out throws that update away.
    handed_over: tuple[str, Amounts] | None = None
    lock: threading.RLock = field(default_factory=threading.RLock)


@dataclass(frozen=True)
class Budget:
    """One model call's view of the limits. Subagents that run in parallel share `unsaved`."""

    maxima: Amounts
    saved: Amounts
    unsaved: Unsaved

    def take(self, counters: Sequence[str], *, needs: Sequence[str] = ()) -> str | None:
        """Count one on each counter, unless one of them or of `needs` is spent: then name that limit."""
        with self.unsaved.lock:
            for counter in (*counters, *needs):
                for name in (THREAD + counter, counter):
                    if name in self.maxima and self._used(name) >= self.maxima[name]:
                        return name
            for counter in counters:
                self.add(counter, 1)
        return None

    def add(self, counter: str, amount: float) -> None:
        with self.unsaved.lock:
            used = self.unsaved.used
            for name in (counter, THREAD + counter):
                used[name] = used.get(name, 0) + amount

    def hand_over(self, task: str) -> dict[str, float]:
        """The totals, for graph state to keep from now on."""
        with self.unsaved.lock:
            totals = {name: self._used(name) for name in (*self.saved, *self.unsaved.used)}
            self.unsaved.handed_over, self.unsaved.used = (task, self.unsaved.used), {}
        return totals

    def take_back(self, task: str, counters: Sequence[str]) -> None:
        """Count again what this same task has handed over before, since state never got it."""
        last = self.unsaved.handed_over
        if last and last[0] == task:
            self.unsaved.handed_over = None
            for counter in counters:
                self.add(counter, last[1].get(counter, 0))

    def _used(self, name: str) -> float:
        # Rounded, so that ten times 0.1 dollars is one dollar.
        return round(self.saved.get(name, 0) + self.unsaved.used.get(name, 0), 12)
