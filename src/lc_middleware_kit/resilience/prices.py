"""Prices for a cost limit, which must never take an unknown price for zero."""

from collections.abc import Mapping, Sequence

from lc_middleware_kit._models.usage import Usage
from lc_middleware_kit._options import number
from lc_middleware_kit.errors import ConfigurationError

_MILLION = 1_000_000


class Prices:
    def __init__(self, own: Mapping[str, tuple[float, float]]) -> None:
        if not isinstance(own, Mapping) or not all(
            isinstance(rates, Sequence) and len(rates) == 2 for rates in own.values()
        ):
            raise ConfigurationError("prices must map a model's name to two prices: (input, output).")
        self._own = {name: [number(f"prices[{name}]", rate) for rate in own[name]] for name in own}

    def cost(self, usage: Usage) -> float:
        name = usage.model or ""
        # A reply may name a dated version of the model that was asked for.
        if rates := self._own.get(name) or self._own.get(name.partition("-20")[0]):
            return (usage.input_tokens * rates[0] + usage.output_tokens * rates[1]) / _MILLION
        if (cost := usage.cost()) is None:
            tier = f" in the {usage.service_tier} tier" if usage.service_tier else ""
            raise ConfigurationError(
                f"A cost limit needs the price of {name}{tier}, which is unknown. Install or upgrade "
                f'lc-middleware-kit[prices], or pass prices={{"{name}": (input, output)}}, '
                "in dollars for a million tokens."
            )
        return cost
