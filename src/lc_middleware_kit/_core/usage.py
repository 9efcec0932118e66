"""Token use that no response shows: discarded attempts, summaries and selections."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from langchain_core.messages import AIMessage

_meters: ContextVar[tuple[list["Usage"], ...]] = ContextVar("lc_kit_meters", default=())


@dataclass(frozen=True)
class Usage:
    """What one reply used."""

    model: str | None
    input_tokens: int
    output_tokens: int

    @classmethod
    def of(cls, reply: AIMessage) -> "Usage":
        used = reply.usage_metadata
        return cls(
            reply.response_metadata.get("model_name"),
            used["input_tokens"] if used else 0,
            used["output_tokens"] if used else 0,
        )

    def cost(self) -> float | None:
        """US dollars, or None when the price is unknown."""
        return None


@contextmanager
def metered() -> Iterator[list[Usage]]:
    """Collect what the layers inside report with `spend`."""
    spent: list[Usage] = []
    token = _meters.set((*_meters.get(), spent))
    try:
        yield spent
    finally:
        _meters.reset(token)


def spend(usage: Usage) -> None:
    """Report a reply that will not be part of the model call's response."""
    for spent in _meters.get():
        spent.append(usage)
