"""The models that a call can go to, each with its client and its breaker."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from lc_middleware_kit._core.models import MODELS_REMEMBERED, Clients, model_name
from lc_middleware_kit._core.recent import Recent
from lc_middleware_kit.resilience.breaker import Breaker, Circuit

_ADDRESS_FIELDS = ("_url", "_base", "_endpoint", "deployment_name", "region_name")


@dataclass(frozen=True, eq=False)
class Route:
    """One model, ready to be called."""

    client: BaseChatModel
    name: str
    package: str
    breaker: Breaker


class Routes:
    """Finds the route to any model, since a layer further out may choose one for each call."""

    def __init__(self, clients: Clients, new_breaker: Callable[[str], Breaker]) -> None:
        self._clients = clients
        self._new_breaker = new_breaker
        self._routes: Recent[int, Route] = Recent(MODELS_REMEMBERED)
        self._breakers: Recent[Hashable, tuple[Breaker, BaseChatModel]] = Recent(MODELS_REMEMBERED)

    def to(self, model: BaseChatModel) -> Route:
        client = self._clients.single_shot(model)
        if route := self._routes.get(id(client)):
            return route
        name = model_name(model)
        bare = getattr(model, "bound", model)
        # Holding the model keeps its id, which may be its key, from being reused.
        breaker, _ = self._breakers.setdefault((name, _account(bare)), (self._new_breaker(name), model))
        return self._routes.setdefault(id(client), Route(client, name, _package(bare), breaker))

    def circuits(self) -> list[Circuit]:
        circuits = (breaker.snapshot() for _, (breaker, _) in self._breakers.items())
        return sorted(circuits, key=lambda circuit: circuit.model)


def _account(model: Any) -> Hashable:
    """What tells this model from a namesake: one tenant's bad key must not shut out another's."""
    fields = vars(model)
    keys = [value for value in fields.values() if isinstance(value, SecretStr)]
    addresses = [str(value) for name, value in fields.items() if name.endswith(_ADDRESS_FIELDS)]
    return (type(model), *keys, *addresses) if keys else id(model)


def _package(model: Any) -> str:
    """The integration that a model comes from, such as `langchain_openai`, also through a subclass."""
    bases = [base for base in type(model).__mro__ if BaseChatModel in base.__bases__]
    return (bases[-1] if bases else type(model)).__module__.partition(".")[0]
