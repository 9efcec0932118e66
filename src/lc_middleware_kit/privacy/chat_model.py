"""A chat model that is sent placeholders, and whose replies come back restored.

It starts no run of its own, so callbacks and traces hear only of the wrapped model's.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, cast

from langchain_core.exceptions import OutputParserException
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatResult, LLMResult
from langchain_core.runnables import Runnable, RunnableBinding, RunnableConfig, ensure_config
from langgraph.constants import TAG_NOSTREAM
from pydantic import BaseModel, ValidationError

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, iterate_sync, run_sync
from lc_middleware_kit._messages.metadata import Message, add_metadata
from lc_middleware_kit._middleware.tool_proxy import describe
from lc_middleware_kit._models.clients import declared_name
from lc_middleware_kit.privacy.fields import with_iso_dates, with_name_parts
from lc_middleware_kit.privacy.guard import PIIGuardMiddleware
from lc_middleware_kit.privacy.replies import invented_by, masked_output, with_marks
from lc_middleware_kit.privacy.requests import CORRECTION, with_note
from lc_middleware_kit.privacy.session import RunState, Session
from lc_middleware_kit.privacy.streams import MessageRestorer


class ProtectedChatModel(BaseChatModel):
    """What `protect` makes of a chat model. Each call has a vault of its own, or that of its graph."""

    wrapped: Any
    # Behind a function, because tracers serialise a model's fields.
    guard: Callable[[], PIIGuardMiddleware]

    @property
    def _llm_type(self) -> str:
        return "protected"

    @property
    def model_name(self) -> str | None:
        model: Any = self.wrapped.bound if isinstance(self.wrapped, RunnableBinding) else self.wrapped
        return declared_name(model)

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> "ProtectedChatModel":
        return self.model_copy(update={"wrapped": self.wrapped.bind_tools(tools, **kwargs)})

    def with_structured_output(self, schema: Any, **kwargs: Any) -> Runnable[LanguageModelInput, Any]:
        return _StructuredOutput(self, schema, kwargs)

    def invoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        return run_sync(self._reply(input, config, kwargs, BLOCKING))

    async def ainvoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        return await self._reply(input, config, kwargs, ASYNC)

    def stream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[AIMessageChunk]:
        return iterate_sync(self._chunks(input, config, kwargs, BLOCKING))

    def astream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[AIMessageChunk]:
        return self._chunks(input, config, kwargs, ASYNC)

    def generate(
        self, messages: list[list[BaseMessage]], stop: Any = None, callbacks: Any = None, **kwargs: Any
    ) -> LLMResult:
        config = _config_in(kwargs, callbacks)
        return _as_result([self.invoke(each, config, stop=stop, **kwargs) for each in messages])

    async def agenerate(
        self, messages: list[list[BaseMessage]], stop: Any = None, callbacks: Any = None, **kwargs: Any
    ) -> LLMResult:
        config = _config_in(kwargs, callbacks)
        return _as_result(
            await asyncio.gather(*(self.ainvoke(each, config, stop=stop, **kwargs) for each in messages))
        )

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.invoke(messages, stop=stop, **kwargs))])

    async def _reply(
        self, given: Any, config: RunnableConfig | None, kwargs: dict[str, Any], io: IO
    ) -> AIMessage:
        call = await self.masked_call(given, config, io)
        reply = await io.call(self.wrapped.invoke, self.wrapped.ainvoke, call.messages, call.config, **kwargs)
        if invented_by(reply, call.session, _tools_in(reply)):
            reply = await call.again(self.wrapped, kwargs, io)
        return call.restored(reply)

    async def _chunks(
        self, given: Any, config: RunnableConfig | None, kwargs: dict[str, Any], io: IO
    ) -> AsyncGenerator[Any, None]:
        call = await self.masked_call(given, config, io)
        restorer = MessageRestorer(call.session, mask_output=call.mask_output)
        chunks = io.iterate(self.wrapped.stream, self.wrapped.astream, call.messages, call.config, **kwargs)
        async with aclosing(chunks):
            async for chunk in chunks:
                if not isinstance(chunk, AIMessageChunk):  # A model that does not stream.
                    yield call.restored(chunk)
                elif call.is_restored:
                    is_last = chunk.chunk_position == "last"
                    yield (
                        _as_written_for_placeholders(restorer.restore(chunk))
                        if is_last
                        else restorer.restore(chunk)
                    )
                else:
                    yield chunk

    async def masked_call(self, given: LanguageModelInput, config: RunnableConfig | None, io: IO) -> "_Call":
        guard, config = self.guard(), ensure_config(config)
        settings = config.get("configurable", {})
        # Placeholders are the same from call to call, so that a history with thinking in it stays valid.
        session = guard.enclosing_session(config) or guard.standalone_session(
            str(settings.get("thread_id") or "")
        )
        is_restored = not session.is_enclosed or RunState.sees_values(config)
        if is_restored and "checkpoint_ns" in settings:  # An unprotected graph would stream the placeholders.
            config = {**config, "tags": [*config.get("tags", []), TAG_NOSTREAM]}
        messages = self._convert_input(given).to_messages()
        if is_restored:
            messages = await session.ascrub(
                messages, "input", io, typed=[m for m in messages if m.type == "human"]
            )
        else:
            messages = await session.ascrub(messages, "middleware", io)
        first = messages[0] if messages and isinstance(messages[0], SystemMessage) else None
        messages = [with_note(first), *messages[first is not None :]]
        session.mark_clean(messages[0])
        return _Call(session, messages, config, is_restored, guard.apply_to_output)


@dataclass
class _Call:
    session: Session
    messages: list[BaseMessage]
    config: RunnableConfig
    is_restored: bool  # In a protected graph, a reply keeps its placeholders until it leaves the graph.
    mask_output: bool

    async def again(self, model: Runnable[Any, Any], kwargs: dict[str, Any], io: IO) -> Any:
        """Ask once more, after a reply with a placeholder that the model made up."""
        self.session.is_correcting = True
        self.session.mark_clean(system := with_note(cast("SystemMessage", self.messages[0]), CORRECTION))
        return await io.call(model.invoke, model.ainvoke, [system, *self.messages[1:]], self.config, **kwargs)

    def restored(self, reply: AIMessage) -> AIMessage:
        if self.mask_output:
            reply = masked_output(self.session, reply, _tools_in(reply))
        reply = with_marks(self.session, reply, _tools_in(reply))
        if not self.is_restored:
            return reply
        restorer = self.session.restorer
        # The caller runs these calls, so one that would send values to a stranger keeps its placeholders.
        calls = [
            c if restorer.would_send_values(c["args"]) else {**c, "args": restorer.strings(c["args"])}
            for c in with_name_parts(reply.tool_calls, self.session.vault)
        ]
        restored: AIMessage = restorer.strings(reply)
        return _as_written_for_placeholders(restored.model_copy(update={"tool_calls": calls}))

    def restored_data(self, data: Any) -> Any:
        data = self.session.scrub(data, "output") if self.mask_output else data
        return self.session.restorer.strings(
            with_name_parts(self.session.with_marks(data), self.session.vault)
        )


class _StructuredOutput(Runnable[LanguageModelInput, Any]):
    """Asks for the schema as JSON, and validates that once the values are back, as an `EmailStr` needs."""

    def __init__(self, model: ProtectedChatModel, schema: Any, options: dict[str, Any]) -> None:
        self._model = model
        self._class = schema if isinstance(schema, type) and issubclass(schema, BaseModel) else None
        self._includes_raw = options.get("include_raw", False)
        self._schema = self._class.model_json_schema() if self._class else schema
        self._chain = model.wrapped.with_structured_output(self._schema, **options)

    def invoke(self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return run_sync(self._output(input, config, kwargs, BLOCKING))

    async def ainvoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Any:
        return await self._output(input, config, kwargs, ASYNC)

    async def _output(self, given: Any, config: RunnableConfig | None, kwargs: dict[str, Any], io: IO) -> Any:
        call = await self._model.masked_call(given, config, io)
        output = await io.call(self._chain.invoke, self._chain.ainvoke, call.messages, call.config, **kwargs)
        if call.session.with_marks(output) is not output:
            output = await call.again(self._chain, kwargs, io)
        parsed, error = self._parsed(call, output["parsed"] if self._includes_raw else output)
        if self._includes_raw:
            return {
                "raw": call.restored(output["raw"]),
                "parsed": parsed,
                "parsing_error": output["parsing_error"] or error,
            }
        if error:
            raise error
        return parsed

    def _parsed(self, call: _Call, masked: Any) -> tuple[Any, Exception | None]:
        real = with_iso_dates(call.restored_data(masked), self._schema, call.session.vault)
        try:
            parsed = self._class.model_validate(real) if self._class and real is not None else real
        except ValidationError as error:  # Its own text quotes the values.
            return None, OutputParserException(call.session.scrub(describe(error), "tool"))
        return (parsed if call.is_restored else call.session.scrub(parsed, "middleware")), None


def _tools_in(reply: AIMessage) -> set[str]:
    return {call["name"] for call in reply.tool_calls}


def _as_written_for_placeholders(reply: Message) -> Message:
    """Its thinking was made for the masked history, so masking that history again leaves it valid."""
    return add_metadata(reply, saw_placeholders=True)


def _config_in(kwargs: dict[str, Any], callbacks: Any) -> RunnableConfig:
    """Take the keywords of `generate` that belong in a config out of `kwargs`."""
    given = {key: kwargs.pop(key, None) for key in ("tags", "metadata", "run_name", "run_id")}
    return cast("RunnableConfig", {"callbacks": callbacks, **given})


def _as_result(replies: Sequence[AIMessage]) -> LLMResult:
    return LLMResult(generations=[[ChatGeneration(message=reply)] for reply in replies])
