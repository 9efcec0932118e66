"""What a turn and its thread have used, and the form in which graph state keeps that."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from lc_middleware_kit._core.stored import check_version

_VERSION = 1

Amounts = dict[str, float]
"""Use, by the name of the limit that it counts towards, such as `tokens` or `tool_limits[search]`."""


def total(parts: Iterable[Mapping[str, float]]) -> Amounts:
    amounts: Amounts = {}
    for part in parts:
        for name, amount in part.items():
            amounts[name] = amounts.get(name, 0) + amount
    return amounts


@dataclass
class Tally:
    """The use of one agent on one thread.

    Attributes:
        turn_id: The latest user message that was seen.
        turn: What this turn has used.
        thread: What the thread has used, this turn included.
        reply_id: The latest reply, if it called tools.
        refused: For each of that reply's calls that must not run, the limit that it is beyond.
    """

    turn_id: str | None = None
    turn: Amounts = field(default_factory=dict)
    thread: Amounts = field(default_factory=dict)
    reply_id: str | None = None
    refused: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, stored: Mapping[str, Any] | None) -> "Tally":
        if not stored:
            return cls()
        check_version("This thread's count of used limits", stored, _VERSION)
        return cls(**{name: value for name, value in stored.items() if name != "version"})

    def dump(self) -> dict[str, Any]:
        return {"version": _VERSION, **vars(self)}

    def add(self, amounts: Mapping[str, float]) -> None:
        # New dicts, since the old ones belong to a checkpoint.
        self.turn, self.thread = total([self.turn, amounts]), total([self.thread, amounts])


@dataclass
class Pool:
    """The budget that the subagents of one batch of tool calls draw on together.

    Attributes:
        turn: What the delegating agent's turn had used before the batch.
        thread: The same for its thread.
        draws: What each subagent has used so far, by the call that started it and its namespace.
    """

    turn: Amounts
    thread: Amounts
    draws: dict[tuple[str | None, str], Amounts] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
