"""Model clients, as the kit calls them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable, RunnableBinding

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit.errors import ConfigurationError

_CLIENTS_REMEMBERED = 128
_NAME_FIELDS = ("model_name", "model", "model_id")
# Behind a gateway these take a stream that was cut off for a whole reply, unless told otherwise.
_END_STREAMS_WITH_A_REASON = ("anthropic-chat", "openai-chat", "azure-openai-chat")
# Where chat models keep an SDK client, or one of its resources.
_SYNC_CLIENTS = ("client", "root_client", "_client")
_ASYNC_CLIENTS = ("async_client", "root_async_client", "_async_client")


def load_model(model: str | BaseChatModel) -> BaseChatModel:
    if not isinstance(model, str | Runnable):
        raise ConfigurationError(f"model must be a chat model or its name, not {type(model).__name__}.")
    return init_chat_model(model) if isinstance(model, str) else model


def declared_name(model: BaseChatModel) -> str | None:
    for field in _name_fields(type(model)):
        if (name := getattr(model, field, None)) and isinstance(name, str):
            return name
    return None


@lru_cache(maxsize=64)
def _name_fields(kind: type) -> Sequence[str]:
    """Those that are worth asking for: a pydantic model is slow to say that it lacks an attribute."""
    if not issubclass(kind, BaseChatModel) or kind.model_config.get("extra") == "allow":
        return _NAME_FIELDS
    return [field for field in _NAME_FIELDS if field in kind.model_fields or hasattr(kind, field)]


def model_name(model: BaseChatModel) -> str:
    return declared_name(model) or type(model).__name__


def client_kind(model: BaseChatModel) -> str:
    """The sort of API that a model speaks, such as `anthropic-chat`."""
    return str(getattr(model, "_llm_type", ""))


class NoRetryClients:
    """Makes models send one request for each call, and give it up after `timeout` seconds."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        # An entry holds its original, so that no other object can take its id.
        self._made: LRUCache[int, tuple[Any, Any]] = LRUCache(_CLIENTS_REMEMBERED)

    def single_shot(self, model: BaseChatModel, io: IO) -> BaseChatModel:
        """A copy that shares the model's connections, or the model itself if it has no retries to stop."""
        if isinstance(given := cast("object", model), RunnableBinding):
            bound = self.single_shot(cast("BaseChatModel", given.bound), io)
            return cast("BaseChatModel", given.model_copy(update={"bound": bound}))
        if "max_retries" not in vars(model):
            return model
        # Google's client counts attempts, and reads 0 as its default.
        changes: dict[str, Any] = {"max_retries": 1 if "google-generative" in client_kind(model) else 0}
        if client_kind(model) in _END_STREAMS_WITH_A_REASON and model.require_finish_signal is None:
            changes["require_finish_signal"] = True
        for attribute in _SYNC_CLIENTS if io.blocking else _ASYNC_CLIENTS:
            if (client := getattr(model, attribute, None)) is not None:
                made = self._made.get(id(client))
                made = made or self._made.setdefault(id(client), (client, self._without_retries(client)))
                changes[attribute] = made[1]
        copy = model.model_copy()
        vars(copy).update(changes)
        return copy

    def _without_retries(self, client: Any) -> Any:
        if not _is_sdk_client(client):
            owner = getattr(client, "_client", None)  # A resource, such as OpenAI's `chat.completions`.
            return type(client)(self._without_retries(owner)) if _is_sdk_client(owner) else client
        own = getattr(client.timeout, "read", client.timeout)
        if self._timeout is None or (isinstance(own, int | float) and own < self._timeout):
            return client.with_options(max_retries=0)
        return client.with_options(max_retries=0, timeout=self._timeout)


def _is_sdk_client(client: Any) -> bool:
    return hasattr(client, "with_options") and isinstance(getattr(client, "max_retries", None), int)


def set_model_name(reply: BaseMessage, model: BaseChatModel) -> None:
    """Make a reply say which model wrote it, if its client has not."""
    if not reply.response_metadata.get("model_name"):
        reply.response_metadata = {**reply.response_metadata, "model_name": model_name(model)}
