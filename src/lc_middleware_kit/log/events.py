"""The record of one thing that happened."""

from dataclasses import dataclass, field
from time import time
from typing import Literal

Kind = Literal[
    "model_call",
    "tool_call",
    "retry",
    "fallback",
    "circuit",
    "limit",
    "pii",
    "approval",
    "selection",
    "summary",
]


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One thing that happened. It never holds message text, arguments or exception text."""

    kind: Kind
    name: str
    outcome: str
    thread_id: str | None = None
    turn_id: str | None = None
    time: float = field(default_factory=time)
    duration: float = 0.0
    reason: str | None = None
    count: int = 1
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    tools: tuple[str, ...] = ()
