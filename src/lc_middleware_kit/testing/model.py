"""A chat model that follows a script."""

import json
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias
from uuid import uuid4

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ToolCall
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import PrivateAttr

from lc_middleware_kit._placeholders import STOP, exact_pattern, type_of
from lc_middleware_kit.detection import PII_TYPES
from lc_middleware_kit.errors import KitError


@dataclass(frozen=True)
class ModelCall:
    """What the model was sent in one request.

    Attributes:
        messages: The system message, if any, and the history.
        tools: The names of the tools on offer.
    """

    messages: list[BaseMessage]
    tools: list[str]

    @property
    def last(self) -> BaseMessage:
        """The newest message."""
        return self.messages[-1]

    @property
    def text(self) -> str:
        """The whole request as one string: every message's content and tool calls."""
        return "\n".join(f"{m.content}{getattr(m, 'tool_calls', None) or ''}" for m in self.messages)

    def placeholders(self, pii_type: str) -> list[str]:
        """The placeholders of one type in the history, oldest first, then in the system prompt. Each once."""
        history = ModelCall(sorted(self.messages, key=lambda m: m.type == "system"), self.tools).text
        found = (token.rstrip(STOP) for token in exact_pattern((*PII_TYPES, pii_type)).findall(history))
        return list(dict.fromkeys(token for token in found if type_of(token) == pii_type))


Reply: TypeAlias = str | ToolCall | list[ToolCall] | AIMessage | BaseException
Step: TypeAlias = Reply | Callable[[ModelCall], Reply]


class ScriptExhaustedError(KitError, AssertionError):
    """The model was called more often than its script has steps."""

    code = "script_exhausted"


def tool_call(name: str, /, **args: Any) -> ToolCall:
    """A step that calls one tool. A list of them calls several at once."""
    return ToolCall(name=name, args=args, id=None, type="tool_call")


class ScriptedChatModel(BaseChatModel):
    """A chat model that calls tools, streams, and records what it was sent.

    Args:
        script: One step for each call, or one function that answers every call. A step is text, a
            `tool_call`, a list of them, an `AIMessage`, an exception to raise, or a function from
            the `ModelCall` to any of those.
        **fields: `model_name`, `chunk_size` (characters in each streamed chunk), and any field of
            `BaseChatModel`.
    """

    model_name: str = "scripted"
    chunk_size: int = 4
    _script: Sequence[Step] | Callable[[ModelCall], Reply] = PrivateAttr()
    _calls: list[ModelCall] = PrivateAttr(default_factory=list)
    _lock: threading.Lock = PrivateAttr(default_factory=threading.Lock)

    def __init__(self, script: Sequence[Step] | Callable[[ModelCall], Reply], **fields: Any) -> None:
        super().__init__(**fields)
        self._script = [script] if isinstance(script, str) else script

    @property
    def calls(self) -> list[ModelCall]:
        """Every request so far, in order."""
        return self._calls

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Runnable[LanguageModelInput, AIMessage]:
        return self.bind(tool_names=[_name_of(tool) for tool in tools])

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages, kwargs))])

    async def _agenerate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return self._generate(messages, **kwargs)

    def _stream(
        self, messages: list[BaseMessage], *args: Any, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        for chunk in _chunks(self._reply(messages, kwargs), self.chunk_size):
            yield ChatGenerationChunk(message=chunk)

    async def _astream(
        self, messages: list[BaseMessage], *args: Any, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        for chunk in self._stream(messages, **kwargs):
            yield chunk

    def _reply(self, messages: list[BaseMessage], options: dict[str, Any]) -> AIMessage:
        call = ModelCall(list(messages), options.get("tool_names", []))
        step = self._next_step(call)
        reply = step(call) if callable(step) else step
        if isinstance(reply, BaseException):
            raise reply
        message = _as_message(reply)
        message.response_metadata.setdefault("model_name", self.model_name)
        if message.usage_metadata is None:
            # A token a character: about right for Japanese, and easy to predict in a test.
            sent, written = sum(len(str(m.content)) for m in messages), len(message.text) + 1
            message.usage_metadata = {
                "input_tokens": sent,
                "output_tokens": written,
                "total_tokens": sent + written,
            }
        return message

    def _next_step(self, call: ModelCall) -> Step:
        with self._lock:
            self._calls.append(call)
            number = len(self._calls)
        if callable(self._script):
            return self._script
        if number > len(self._script):
            raise ScriptExhaustedError(
                f"The script has {len(self._script)} steps, and this is call {number}."
            )
        return self._script[number - 1]


def _name_of(tool: Any) -> str:
    if isinstance(tool, BaseTool):
        return tool.name
    if isinstance(tool, dict) and "function" not in tool:
        return str(tool.get("name") or tool.get("title") or tool["type"])
    return str(convert_to_openai_tool(tool)["function"]["name"])


def _as_message(reply: str | ToolCall | list[ToolCall] | AIMessage) -> AIMessage:
    if isinstance(reply, AIMessage):
        message = reply.model_copy(deep=True)
    elif isinstance(reply, str):
        message = AIMessage(reply)
    else:
        message = AIMessage("", tool_calls=reply if isinstance(reply, list) else [reply])
    message.tool_calls = [
        {**call, "id": call["id"] or f"call_{uuid4().hex[:12]}"} for call in message.tool_calls
    ]
    return message


def _chunks(message: AIMessage, size: int) -> Iterator[AIMessageChunk]:
    def pieces(text: str) -> list[str]:
        return [text[start : start + size] for start in range(0, len(text), size)]

    if isinstance(message.content, str):
        yield from (AIMessageChunk(content=piece) for piece in pieces(message.content))
    else:
        for index, item in enumerate(message.content):
            block = {"type": "text", "text": item} if isinstance(item, str) else item
            parts = [{"text": piece} for piece in pieces(block["text"])] if block["type"] == "text" else [{}]
            yield from (AIMessageChunk(content=[{**block, **part, "index": index}]) for part in parts)
    for index, call in enumerate(message.tool_calls):
        opening = tool_call_chunk(name=call["name"], id=call["id"], args="", index=index)
        rest = [
            tool_call_chunk(args=p, index=index) for p in pieces(json.dumps(call["args"], ensure_ascii=False))
        ]
        yield from (AIMessageChunk(content="", tool_call_chunks=[part]) for part in [opening, *rest])
    yield AIMessageChunk(
        content="",
        additional_kwargs=message.additional_kwargs,
        response_metadata=message.response_metadata,
        usage_metadata=message.usage_metadata,
        chunk_position="last",
    )
