"""Sums over events."""

from dataclasses import dataclass

from lc_middleware_kit.log.events import Event

# The other kinds happen inside one of these, so their time is already counted.
TIMED = frozenset({"model_call", "tool_call", "selection", "summary"})


@dataclass(slots=True)
class Totals:
    """What a turn, a thread or a whole log has used.

    Attributes:
        model_calls: Calls of the agent's model. One that was retried counts once.
        tool_calls: Tool calls, whatever their outcome.
        retries: Repeated attempts of models and tools.
        fallbacks: Moves to another model.
        errors: Model and tool calls that ended in an error.
        input_tokens: Tokens sent, with those of discarded attempts, selections and summaries.
        output_tokens: Tokens written, likewise.
        cost: US dollars for the tokens whose price is known, or None when there were none.
        unpriced_tokens: Tokens that `cost` leaves out.
        duration: Seconds spent in models and tools. Parallel calls add up; waiting for a person does not.
    """

    model_calls: int = 0
    tool_calls: int = 0
    retries: int = 0
    fallbacks: int = 0
    errors: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    unpriced_tokens: int = 0
    duration: float = 0.0

    def add(self, event: Event) -> None:
        """Count one more event."""
        kind = event.kind
        if kind in ("model_call", "tool_call"):
            self.model_calls += kind == "model_call"
            self.tool_calls += kind == "tool_call"
            self.errors += event.outcome == "error"
        self.retries += kind == "retry"
        self.fallbacks += kind == "fallback"
        self.input_tokens += event.input_tokens
        self.output_tokens += event.output_tokens
        if event.cost is None:
            self.unpriced_tokens += event.input_tokens + event.output_tokens
        else:
            self.cost = (self.cost or 0.0) + event.cost
        if kind in TIMED:
            self.duration += event.duration

    def __str__(self) -> str:
        counts = {
            "model calls": self.model_calls,
            "tool calls": self.tool_calls,
            "retries": self.retries,
            "fallbacks": self.fallbacks,
            "errors": self.errors,
            "tokens": self.input_tokens + self.output_tokens,
        }
        parts = [f"{label} {count:,}" for label, count in counts.items() if count]
        if self.cost is not None:
            parts.append(f"{'at least ' if self.unpriced_tokens else ''}${self.cost:.6f}")
        return ", ".join([*parts, f"{self.duration:.3f}s"])
