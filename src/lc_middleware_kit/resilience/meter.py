"""Tokens and dollars, for the limits that count them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AIMessage

from lc_middleware_kit._core.models import model_name
from lc_middleware_kit._core.tokens import count_message
from lc_middleware_kit._core.usage import Usage
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.resilience.checks import check_number
from lc_middleware_kit.resilience.tally import Amounts

_HOW_TO_PRICE = "give prices={name: (input, output)} in US dollars per million tokens"


def usage_of(reply: AIMessage, request: ModelRequest[Any]) -> Usage:
    """What a reply used. If its server does not say, an estimate: a limit must not go blind."""
    usage = Usage.of(reply)
    if not reply.usage_metadata:
        sent = [*filter(None, [request.system_message]), *request.messages]
        usage = Usage(usage.model, sum(map(count_message, sent)), count_message(reply))
    return usage if usage.model else replace(usage, model=model_name(request.model))


class Meter:
    """Turns usage into the amounts that limits count."""

    def __init__(self, prices: Mapping[str, Sequence[float]], *, priced: bool) -> None:
        for model, pair in prices.items():
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise ConfigurationError(f"prices[{model!r}] is not a pair: {_HOW_TO_PRICE}.")
            for price in pair:
                check_number(f"prices[{model!r}]", price)
        if priced and not prices and find_spec("genai_prices") is None:
            raise ConfigurationError(
                f"A cost limit needs prices: install 'lc-middleware-kit[prices]', or {_HOW_TO_PRICE}."
            )
        self._prices = dict(prices)
        self._priced = priced

    def amounts(self, usages: Iterable[Usage]) -> Amounts:
        used = list(usages)
        amounts: Amounts = {"tokens": sum(usage.input_tokens + usage.output_tokens for usage in used)}
        if self._priced:
            amounts["cost"] = sum(map(self._cost, used))
        return amounts

    def _cost(self, usage: Usage) -> float:
        if usage.model in self._prices:
            sent, written = self._prices[usage.model]
            return (sent * usage.input_tokens + written * usage.output_tokens) / 1e6
        if (cost := usage.cost()) is None:
            raise ConfigurationError(
                f"The cost limit cannot hold, since the price of {usage.model!r} is unknown: {_HOW_TO_PRICE}."
            )
        return cost
