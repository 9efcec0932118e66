"""Weighs what one model call uses against the limits."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from langchain_core.messages import ToolCall

from lc_middleware_kit.resilience.tally import Amounts, Pool, Tally, total

THREAD = "thread_"
_END_THE_TURN = ("model_calls", "tokens", "cost")


def tool_counters(tool: str) -> tuple[str, str]:
    return f"tool_limits[{tool}]", "tool_calls"


@dataclass
class Budget:
    """An agent's tally, with the use of the agents above and beside it when it is a subagent."""

    limits: Mapping[str, float]
    tally: Tally
    pool: Pool | None = None
    seat: tuple[str | None, str] = (None, "")

    def used(self) -> tuple[Amounts, Amounts]:
        """What the user's turn and thread have used."""
        if self.pool is None:
            return self.tally.turn, self.tally.thread
        draws = {**self.pool.draws, self.seat: self.tally.turn}.values()
        return total([self.pool.turn, *draws]), total([self.pool.thread, *draws])

    def charge(self, amounts: Mapping[str, float]) -> None:
        with self._shared():
            self.tally.add(amounts)

    def take_model_call(self) -> str | None:
        """Count a model call, or name the limit that forbids it."""
        with self._shared():
            if not (spent := self._first_spent(_END_THE_TURN)):
                self.tally.add({"model_calls": 1})
            return spent

    def take_tool_calls(self, calls: Sequence[ToolCall]) -> dict[str, str]:
        """Count the calls that fit, in order, and give the limit that each of the rest is beyond."""
        refused = {}
        with self._shared():
            for call in calls:
                if spent := self._first_spent(tool_counters(call["name"])):
                    refused[call["id"] or ""] = spent
                else:
                    self.tally.add(self.tool_use(call["name"], 1))
        return refused

    def tool_use(self, tool: str, calls: int) -> Amounts:
        """Only tools with a limit get a counter, so the tally stays small whatever a model calls."""
        own, overall = tool_counters(tool)
        limited = own in self.limits or THREAD + own in self.limits
        return {own: calls, overall: calls} if limited else {overall: calls}

    def _first_spent(self, counters: Sequence[str]) -> str | None:
        turn, thread = self.used()
        for prefix, used in ((THREAD, thread), ("", turn)):
            for counter in counters:
                if (most := self.limits.get(prefix + counter)) is not None and used.get(counter, 0) >= most:
                    return prefix + counter
        return None

    @contextmanager
    def _shared(self) -> Iterator[None]:
        if self.pool is None:
            yield
            return
        with self.pool.lock:
            yield
            self.pool.draws[self.seat] = self.tally.turn
