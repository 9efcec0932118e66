"""Copies of chat models that send one request for each call, so that retries never multiply."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextvars import ContextVar
from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._concurrency.threads import Threads
from lc_middleware_kit._models.providers import inner_field, provider_of

_CLIENTS_REMEMBERED = 128
# Where chat models keep an SDK client, or one of its resources. boto3's serves async calls too.
_SYNC_CLIENTS = ("client", "root_client", "_client")
_ASYNC_CLIENTS = ("client", "async_client", "root_async_client", "_async_client")

_boto_call: ContextVar["_BotoWithoutRetries | None"] = ContextVar("lc_kit_boto_call", default=None)


class NoRetryClients:
    """Makes models send one request for each call, and give it up after `timeout` seconds of silence."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._threads = Threads()
        # An entry holds its original, so that no other object can take its id.
        self._made: LRUCache[int, tuple[Any, Any]] = LRUCache(_CLIENTS_REMEMBERED)

    def without_retries(self, model: BaseChatModel, io: IO) -> BaseChatModel:
        """A copy that shares the model's connections, or the model itself if it has no retries to stop."""
        if name := inner_field(model):
            return model.model_copy(update={name: self.without_retries(vars(model)[name], io)})
        if "max_retries" not in vars(model):
            return model
        provider, copy = provider_of(model), model.model_copy()
        fields = vars(copy)
        for name, value in provider.single_attempt.items():
            fields[name] = {**fields[name], **value} if isinstance(value, Mapping) else value
        # Behind a gateway, clients take a stream that was cut off for a whole reply unless told otherwise.
        if provider.ends_streams_with_a_reason and model.require_finish_signal is None:
            fields["require_finish_signal"] = True
        for attribute in _SYNC_CLIENTS if io.blocking else _ASYNC_CLIENTS:
            if (client := getattr(model, attribute, None)) is not None:
                made = self._made.get(id(client))
                made = made or self._made.setdefault(id(client), (client, self._client(client)))
                fields[attribute] = made[1]
        if not io.blocking and isinstance(fields.get("client"), _BotoWithoutRetries):
            _block_on(self._threads, copy)
        return copy

    def _client(self, client: Any) -> Any:
        if hasattr(getattr(client, "meta", None), "events"):
            return _BotoWithoutRetries(client, self._timeout)
        if not _is_sdk_client(client):
            owner = getattr(client, "_client", None)  # A resource, such as OpenAI's `chat.completions`.
            return type(client)(self._client(owner)) if _is_sdk_client(owner) else client
        own = getattr(client.timeout, "read", client.timeout)
        if self._timeout is None or (isinstance(own, int | float) and own < self._timeout):
            return client.with_options(max_retries=0)
        return client.with_options(max_retries=0, timeout=self._timeout)


def _is_sdk_client(client: Any) -> bool:
    return hasattr(client, "with_options") and isinstance(getattr(client, "max_retries", None), int)


class _BotoWithoutRetries:
    """A boto3 client cannot be copied with other options, so it gets hooks that act only in these calls."""

    def __init__(self, client: Any, timeout: float | None) -> None:
        self._boto = client
        # A read timeout other than boto's default is the user's own choice.
        self.timeout = timeout if client.meta.config.read_timeout == 60 else None
        for event, hook in (("needs-retry", _refuse_retry), ("before-call", _set_read_timeout)):
            client.meta.events.register_first(f"{event}.bedrock-runtime", hook, unique_id=f"lc-kit-{event}")

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._boto, name)
        return partial(self._call, found) if name in self._boto.meta.method_to_api_mapping else found

    def _call(self, operation: Callable[..., Any], /, **parameters: Any) -> Any:
        token = _boto_call.set(self)
        try:
            return operation(**parameters)
        finally:
            _boto_call.reset(token)


def _refuse_retry(**_: Any) -> bool | None:
    return False if _boto_call.get() else None


def _set_read_timeout(context: dict[str, Any], **_: Any) -> None:
    if (caller := _boto_call.get()) and caller.timeout:
        context["read_timeout"] = caller.timeout


def _block_on(threads: Threads, model: BaseChatModel) -> None:
    """Give a blocking client async methods that never queue.

    LangChain's use the event loop's default executor, where a few slow calls hold up all the others.
    """

    async def generate(messages: Any, stop: Any = None, run_manager: Any = None, **settings: Any) -> Any:
        manager = run_manager and run_manager.get_sync()
        return await threads.run(lambda: model._generate(messages, stop, manager, **settings))

    async def stream(
        messages: Any, stop: Any = None, run_manager: Any = None, **settings: Any
    ) -> AsyncIterator[Any]:
        chunks = model._stream(messages, stop, **settings)
        while (chunk := await threads.run(lambda: next(chunks, None))) is not None:
            yield chunk

    if type(model)._agenerate is BaseChatModel._agenerate:
        vars(model).update(_agenerate=generate, _astream=stream)
