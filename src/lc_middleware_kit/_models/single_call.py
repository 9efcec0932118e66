"""The model calls that middleware makes for itself, to summarise or to select tools."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langgraph.constants import TAG_NOSTREAM

from lc_middleware_kit._concurrency.clock import Clock
from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._concurrency.timeouts import TimeLimiter
from lc_middleware_kit._graph.compat import as_configured
from lc_middleware_kit._models.breaker import Breaker
from lc_middleware_kit._models.clients import label_reply, model_name
from lc_middleware_kit._models.failures import is_timeout
from lc_middleware_kit._models.no_retries import NoRetryClients
from lc_middleware_kit._models.usage import Usage, report_usage
from lc_middleware_kit.errors import KitError

_TIMEOUTS_IN_A_ROW = 2
_COOLDOWN_IN_TIMEOUTS = 6
_MODELS_REMEMBERED = 64


class ModelRestingError(KitError):
    """The model was not called, since its last calls timed out."""

    code = "model_resting"


class SingleCaller:
    """Calls a model once, with a timeout, and keeps the reply out of the user's stream.

    A model that keeps timing out opens its breaker. Errors that come quickly cost nothing, and do not count.
    """

    def __init__(self, *, timeout: float | None) -> None:
        self._timeout = timeout
        self._clients = NoRetryClients(timeout)
        self._limiter = TimeLimiter()
        self._breakers: LRUCache[str, Breaker] = LRUCache(_MODELS_REMEMBERED)

    async def ask(
        self,
        model: BaseChatModel,
        messages: Sequence[BaseMessage],
        io: IO,
        *,
        tools: Sequence[dict[str, Any]] = (),
    ) -> AIMessage:
        model = as_configured(model)
        name, cooldown = model_name(model), (self._timeout or 0) * _COOLDOWN_IN_TIMEOUTS
        breaker = self._breakers.setdefault(name, Breaker(name, _TIMEOUTS_IN_A_ROW, cooldown, Clock()))
        if not breaker.is_closed and not breaker.claim_probe():
            raise ModelRestingError
        try:
            client = self._clients.without_retries(model, io)
            bound = client.bind_tools(tools) if tools else client
            reply = await self._limiter.run(
                lambda: io.call(bound.invoke, bound.ainvoke, messages, {"tags": [TAG_NOSTREAM]}),
                self._timeout,
                io,
            )
        except Exception as error:
            if is_timeout(error):
                breaker.note_failure(None)
            raise
        finally:
            breaker.release_probe()
        breaker.note_success()
        label_reply(reply, model)
        report_usage(Usage.of(reply, messages))
        return reply
