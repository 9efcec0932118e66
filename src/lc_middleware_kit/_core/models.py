"""Model clients, as the kit calls them: with no retries of their own, and never without a timeout."""

from collections.abc import Sequence
from typing import Any, cast

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableBinding, RunnableConfig
from langgraph.constants import TAG_NOSTREAM
from pydantic import BaseModel

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.recent import Recent
from lc_middleware_kit._core.timeouts import TimeLimiter
from lc_middleware_kit._core.upstream import forget_client_settings, sdk_client_behind
from lc_middleware_kit._core.usage import Usage, spend

MODELS_REMEMBERED = 64


def load_model(model: str | BaseChatModel) -> BaseChatModel:
    return init_chat_model(model) if isinstance(model, str) else model


def model_name(model: BaseChatModel) -> str:
    for field in ("model_name", "model", "model_id", "deployment_name"):
        if isinstance(name := getattr(model, field, None), str) and name:
            return name
    return type(model).__name__


def sign(reply: BaseMessage, name: str) -> None:
    """Say which model wrote a reply, when its client did not."""
    if not reply.response_metadata.get("model_name"):
        reply.response_metadata = {**reply.response_metadata, "model_name": name}


class Clients:
    """Gives each model's twin that makes one request for each call. The model itself is not changed."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._twins: Recent[int, tuple[object, dict[str, Any], BaseChatModel]] = Recent(MODELS_REMEMBERED)

    def single_shot(self, model: BaseChatModel) -> BaseChatModel:
        known = self._twins.get(id(model))
        if known is None or known[1] != vars(model):  # Its owner may have changed a field since.
            # Holding the model keeps its id from being reused.
            known = (model, dict(vars(model)), self._copy(model))
            self._twins.put(id(model), known)
        return known[2]

    def _copy(self, model: Any) -> Any:
        if isinstance(model, RunnableBinding):
            return model.model_copy(update={"bound": self._copy(model.bound)})
        if not isinstance(model, BaseModel):
            return model
        fields = vars(model)
        # A plain copy would share the SDK clients that are already built, and their retries with them.
        changes = {name: client for name, value in fields.items() if (client := self._client(value))}
        if "max_retries" in fields:
            changes["max_retries"] = 0
        if "default_request_timeout" in fields:
            changes["default_request_timeout"] = fields["default_request_timeout"] or self._timeout
        if not changes:
            return model
        twin = cast("BaseChatModel", model.model_copy(update=changes))
        forget_client_settings(twin)
        return twin

    def _client(self, value: Any) -> Any:
        """A copy of an SDK client or of one of its resources; None for anything else."""
        if _is_sdk_client(value):
            # The client's timeout frees the thread and the socket of an attempt that was abandoned.
            return value.with_options(max_retries=0, timeout=value.timeout or self._timeout)
        if _is_sdk_client(owner := sdk_client_behind(value)):
            return type(value)(self._client(owner))
        return None


def _is_sdk_client(value: object) -> bool:
    return hasattr(type(value), "with_options") and hasattr(value, "max_retries")


class SideCaller:
    """Makes a layer's own model calls: one attempt, with a timeout, metered, and out of the user's stream."""

    def __init__(self, *, timeout: float) -> None:
        self._timeout = timeout
        self._clients = Clients(timeout)
        self._limiter = TimeLimiter()

    async def ask(
        self,
        model: BaseChatModel,
        messages: Sequence[BaseMessage],
        io: IO,
        *,
        tools: Sequence[dict[str, Any]] = (),
    ) -> AIMessage:
        twin = self._clients.single_shot(model)
        client = twin.bind_tools(tools) if tools else twin
        config: RunnableConfig = {"tags": [TAG_NOSTREAM]}
        reply = await self._limiter.run(
            lambda: io.call(client.invoke, client.ainvoke, messages, config), self._timeout, io
        )
        sign(reply, model_name(model))
        spend(Usage.of(reply))
        return reply
