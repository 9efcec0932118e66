"""Keeps a hung selector or summariser from costing every turn a whole timeout."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from langchain_core.exceptions import ModelTimeoutError

from lc_middleware_kit._core.recent import Recent
from lc_middleware_kit.errors import KitError

_TIMEOUTS_IN_A_ROW = 2
_REST_IN_TIMEOUTS = 6
_MODELS_REMEMBERED = 64


class ModelRestingError(KitError):
    """The model was not called, since its last calls timed out."""

    code = "model_resting"


class Patience:
    """Rests a model that keeps timing out. Errors that come quickly cost nothing, and do not count."""

    def __init__(self, timeout: float | None) -> None:
        self._rest = (timeout or 0) * _REST_IN_TIMEOUTS
        self._timeouts: Recent[str, tuple[int, float]] = Recent(_MODELS_REMEMBERED)

    @contextmanager
    def waiting_for(self, model: str) -> Iterator[None]:
        """Surround a call of `model`, or raise `ModelRestingError`."""
        count, latest = self._timeouts.get(model) or (0, 0.0)
        if count >= _TIMEOUTS_IN_A_ROW and monotonic() < latest + self._rest:
            raise ModelRestingError
        try:
            yield
        except (TimeoutError, ModelTimeoutError):
            self._timeouts.put(model, (count + 1, monotonic()))
            raise
        self._timeouts.discard(model)
