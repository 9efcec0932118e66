"""Token use that no response shows: discarded attempts, summaries and selections."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import cast

from langchain_core.messages import AIMessage, BaseMessage

from lc_middleware_kit._messages.metadata import kit_metadata
from lc_middleware_kit._messages.tokens import count_message
from lc_middleware_kit._models.prices import rates_of

# The counts of cache writes are named by how long the entry lives, or by OpenAI's service tier.
_CACHE_WRITES = ("cache_creation", "ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
_STANDARD_TIERS = (None, "auto", "default", "standard", "standard_only", "on_demand", "unspecified")

_meters: ContextVar[tuple[list["Usage"], ...]] = ContextVar("lc_kit_meters", default=())


@dataclass(frozen=True)
class Usage:
    """What one reply used. The cache counts are parts of `input_tokens`."""

    model: str | None
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0
    """The part of `cache_write_tokens` that is kept for an hour."""
    provider: str | None = None
    service_tier: str | None = None
    """None for the standard one."""
    unreported: Sequence[BaseMessage] = field(default=(), repr=False, compare=False)
    """What was sent and then the reply, if the server gave no counts."""

    @classmethod
    def of(cls, reply: AIMessage, sent: Sequence[BaseMessage] = ()) -> "Usage":
        model, tier = reply.response_metadata.get("model_name"), _service_tier(reply)
        provider = kit_metadata(reply).get("provider") or reply.response_metadata.get("model_provider")
        if not (used := reply.usage_metadata) or not used["input_tokens"]:
            written = used["output_tokens"] if used else 0
            return cls(model, 0, written, provider=provider, service_tier=tier, unreported=[*sent, reply])
        details = cast("dict[str, int | None]", used.get("input_token_details") or {})
        parts = {key.removeprefix(f"{tier}_"): count or 0 for key, count in details.items()}
        return cls(
            model,
            used["input_tokens"],
            used["output_tokens"],
            cache_read_tokens=parts.get("cache_read", 0),
            cache_write_tokens=sum(parts.get(key, 0) for key in _CACHE_WRITES),
            cache_write_1h_tokens=parts.get("ephemeral_1h_input_tokens", 0),
            provider=provider,
            service_tier=tier,
        )

    def or_estimate(self) -> "Usage":
        """Some servers report no usage, above all in a stream. A limit has to hold there too."""
        if not self.unreported:
            return self
        *sent, written = map(count_message, self.unreported)
        return replace(
            self, input_tokens=sum(sent), output_tokens=self.output_tokens or written, unreported=()
        )

    def cost(self) -> float | None:
        """US dollars, or None when the price is unknown."""
        rates = self.model and rates_of(self.model, self.provider, self.service_tier, self.input_tokens)
        if not rates:
            return None
        read, written, lasting = self.cache_read_tokens, self.cache_write_tokens, self.cache_write_1h_tokens
        return (
            rates.request
            + rates.input * max(self.input_tokens - read - written, 0)
            + rates.cache_read * read
            + rates.cache_write * (written - lasting)
            + rates.cache_write_1h * lasting
            + rates.output * self.output_tokens
        )


def _service_tier(reply: AIMessage) -> str | None:
    """Where OpenAI, Anthropic and Bedrock name it. Gemini does not, and then it is the one asked for."""
    about = reply.response_metadata
    usage = about.get("usage")
    tier = (
        about.get("service_tier")
        or (usage.get("service_tier") if isinstance(usage, dict) else None)
        or (about.get("serviceTier") or {}).get("type")
        or kit_metadata(reply).get("service_tier")
    )
    return None if tier in _STANDARD_TIERS else str(tier)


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
