"""Lets a selector or summariser that uses the agent's model follow the agent to a fallback."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from langchain_core.language_models import BaseChatModel

from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._graph.compat import as_configured
from lc_middleware_kit._models.clients import model_identity

_MODELS_REMEMBERED = 1_000

_listeners: ContextVar[tuple["StandIns", ...]] = ContextVar("lc_kit_stand_ins", default=())


class StandIns:
    """For each main model that is down, the fallback that answers in its place."""

    def __init__(self) -> None:
        self.by_identity: LRUCache[Hashable, BaseChatModel] = LRUCache(_MODELS_REMEMBERED)

    def model_for(self, model: BaseChatModel) -> BaseChatModel:
        return self.by_identity.get(model_identity(as_configured(model))) or model

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Learn from the model call inside."""
        token = _listeners.set((*_listeners.get(), self))
        try:
            yield
        finally:
            _listeners.reset(token)


def report_stand_in(main: Hashable, fallback: BaseChatModel | None) -> None:
    """Say which fallback stands in for the model with the identity `main`. None says that it is back."""
    for listener in _listeners.get():
        if fallback is None:
            listener.by_identity.discard(main)
        else:
            listener.by_identity.put(main, fallback)
