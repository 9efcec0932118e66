"""The record of one thing that happened."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from time import time
from typing import Any, Literal

from lc_middleware_kit._models.usage import Usage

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

UNKNOWN_TOOL = "(unknown)"
"""Stands for a tool name that a model invented, which is text of its own."""

_TOOLS_SHOWN = 8


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One thing that happened. It never holds message text, arguments or exception text.

    Attributes:
        kind: What sort of thing happened.
        name: The model, tool, limit or type of personal data that it happened to.
        outcome: How it ended, such as `success` or `error`.
        thread_id: The conversation, if the run had one.
        turn_id: The id of the user message that began the turn. A resume does not change it.
        time: When it ended, in seconds since the epoch.
        duration: How long it took, in seconds.
        reason: Why it ended so: an error's class or a fixed word.
        count: How many things the event stands for, such as values that were masked.
        input_tokens: Tokens sent to a model. No token is in two events of one log.
        output_tokens: Tokens that a model wrote.
        cost: US dollars for those tokens, or None when the price is unknown.
        tools: The tools that a selection offered.
        provider: Who served the model, as `init_chat_model` names it, such as `azure_openai`.
    """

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
    provider: str | None = None

    def __str__(self) -> str:
        """One readable line, without the time, thread and turn."""
        parts = [f"{self.kind:<10}", printable(self.name), self.outcome]
        if self.reason:
            parts.append(f"({self.reason})")
        if self.count != 1:
            parts.append(f"x{self.count}")
        if self.tools:
            more = len(self.tools) - _TOOLS_SHOWN
            parts.append(f"[{', '.join(self.tools[:_TOOLS_SHOWN])}{f' and {more} more' if more > 0 else ''}]")
        if self.duration:
            parts.append(f"{self.duration:.3f}s")
        if self.input_tokens or self.output_tokens:
            parts.append(f"{self.input_tokens:,}+{self.output_tokens:,} tokens")
        if self.cost:
            parts.append(f"${self.cost:.6f}")
        return " ".join(parts)


def printable(text: str | None) -> str:
    """Escape line breaks and control codes, so that an id from a client cannot forge a line."""
    if text is None:
        return "-"
    return text if text.isprintable() else repr(text)


def spending(usages: Iterable[Usage]) -> dict[str, Any]:
    """The token, cost and provider fields of an event that stands for these replies."""
    sent = written = 0
    cost = provider = None
    for usage in usages:
        provider = usage.provider
        sent += usage.input_tokens
        written += usage.output_tokens
        if (price := usage.cost()) is not None:
            cost = (cost or 0.0) + price
    return {"input_tokens": sent, "output_tokens": written, "cost": cost, "provider": provider}
