"""Token use that no response shows: discarded attempts, summaries and selections."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import cast

from langchain_core.messages import AIMessage, BaseMessage

from lc_middleware_kit._messages.tokens import count_message
from lc_middleware_kit._models.prices import rates_of

# Anthropic's client reports cache writes under one of these, by how long the entry lives.
_CACHE_WRITES = ("cache_creation", "ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")

_meters: ContextVar[tuple[list["Usage"], ...]] = ContextVar("lc_kit_meters", default=())


@dataclass(frozen=True)
class Usage:
    """What one reply used. The cache counts are parts of `input_tokens`."""

    model: str | None
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    unreported: Sequence[BaseMessage] = field(default=(), repr=False, compare=False)
    """What was sent and then the reply, if the server gave no counts."""

    @classmethod
    def of(cls, reply: AIMessage, sent: Sequence[BaseMessage] = ()) -> "Usage":
        model = reply.response_metadata.get("model_name")
        if not (used := reply.usage_metadata) or not used["input_tokens"]:
            return cls(model, 0, used["output_tokens"] if used else 0, unreported=[*sent, reply])
        parts = cast("dict[str, int | None]", used.get("input_token_details") or {})
        written = sum(parts.get(key) or 0 for key in _CACHE_WRITES)
        return cls(model, used["input_tokens"], used["output_tokens"], parts.get("cache_read") or 0, written)

    def or_estimate(self) -> "Usage":
        """Some servers report no usage, above all in a stream. A limit has to hold there too."""
        if not self.unreported:
            return self
        *sent, written = map(count_message, self.unreported)
        return Usage(self.model, sum(sent), self.output_tokens or written)

    def cost(self) -> float | None:
        """US dollars, or None when the price is unknown."""
        if self.model is None or (rates := rates_of(self.model, self.input_tokens)) is None:
            return None
        read, written = self.cache_read_tokens, self.cache_write_tokens
        return (
            rates.request
            + rates.input * max(self.input_tokens - read - written, 0)
            + rates.cache_read * read
            + rates.cache_write * written
            + rates.output * self.output_tokens
        )


@contextmanager
def collect_usage() -> Iterator[list[Usage]]:
    """Collect what the layers inside report with `report_usage`."""
    spent: list[Usage] = []
    token = _meters.set((*_meters.get(), spent))
    try:
        yield spent
    finally:
        _meters.reset(token)


def report_usage(usage: Usage) -> None:
    """Report a reply that will not be part of the model call's response."""
    for spent in _meters.get():
        spent.append(usage)
