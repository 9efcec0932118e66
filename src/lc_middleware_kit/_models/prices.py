"""Token prices from the optional `genai-prices`, whose own calculation is too slow for every call."""

import time
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from lc_middleware_kit._models.providers import provider_named


class Rates(NamedTuple):
    """US dollars for a request, and for one token of each kind."""

    request: float
    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float


def load_prices() -> None:
    """Read the price list now. It takes some tenths of a second, which a turn should not wait for."""
    _by_prompt_size("", None, None, 0)


def rates_of(model: str, provider: str | None, service_tier: str | None, input_tokens: int) -> Rates | None:
    """The rates for a prompt of this size, or None when the price is unknown. No tier is the standard one."""
    for above, rates in _by_prompt_size(model, provider, service_tier, int(time.time() // 60)):
        if input_tokens > above:
            return rates
    return None


@lru_cache(maxsize=256)
def _by_prompt_size(
    model: str, provider: str | None, tier: str | None, minute: int
) -> list[tuple[int, Rates]]:
    """Rates by the prompt size above which they hold, largest first. Some change with the time of day."""
    try:
        import genai_prices

        name, price_list = model.removeprefix("models/"), provider_named(provider).price_list
        found = genai_prices.calc_price(genai_prices.Usage(), name, provider_id=price_list).model
    except (ImportError, LookupError):
        return []
    context = {"service_tier": tier} if tier else None
    if context and all(variant.when != context for variant in found.price_variants or ()):
        return []
    prices = found.get_prices(datetime.fromtimestamp(minute * 60, UTC), context)
    read, write = (
        prices.input_mtok if price is None else price
        for price in (prices.cache_read_mtok, prices.cache_write_mtok)
    )
    per_million = [prices.input_mtok, prices.output_mtok, read, write, prices.cache_write_1h_mtok or write]
    starts = {tier.start for price in per_million for tier in getattr(price, "tiers", ())}
    request = _at(prices.requests_kcount, 0) / 1e3
    return [
        (start, Rates(request, *(_at(price, start) / 1e6 for price in per_million)))
        for start in sorted({-1, *starts}, reverse=True)
    ]


def _at(price: Any, above: int) -> float:
    if hasattr(price, "tiers"):
        price = [price.base, *(tier.price for tier in price.tiers if tier.start <= above)][-1]
    return float(price or 0)
