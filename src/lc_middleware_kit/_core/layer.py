"""Bases that turn one coroutine into a middleware's sync and async hooks.

There are two because `create_agent` calls every hook that a class defines, and each call has a price.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Mapping
from inspect import signature
from typing import Any, TypeAlias, TypeVar

from langchain.agents.middleware import (
    AgentMiddleware,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
)
from langchain_core.messages import ToolMessage
from langgraph.types import Command

from lc_middleware_kit._core.io import ASYNC, BLOCKING, IO, awaitable, finish

Hook = TypeVar("Hook", bound=Callable[..., Any])
ModelResult: TypeAlias = ModelResponse[Any] | ExtendedModelResponse[Any]
ToolResult: TypeAlias = ToolMessage | Command[Any]
CallModel: TypeAlias = Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
CallTool: TypeAlias = Callable[[ToolCallRequest], Awaitable[ToolResult]]


def _signed(hook: Hook) -> Hook:
    """LangSmith's wrapper asks for a hook's signature on every call, which is slow unless it is stored."""
    hook.__signature__ = signature(hook)  # type: ignore[attr-defined]
    return hook


class Layer(AgentMiddleware[Any, Any, Any]):
    """A middleware of the kit."""

    def named_tools(self) -> Mapping[str, Collection[str]]:
        """The tool names in each option, for the factories to check against the real tools."""
        return {}


class ModelLayer(Layer, ABC):
    """Wraps model calls."""

    @abstractmethod
    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult: ...

    @_signed
    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResult:
        return finish(self._around_model(request, awaitable(handler), BLOCKING))

    @_signed
    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResult:
        return await self._around_model(request, handler, ASYNC)


class ToolLayer(Layer, ABC):
    """Wraps tool calls."""

    @abstractmethod
    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult: ...

    @_signed
    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        return finish(self._around_tool(request, awaitable(handler), BLOCKING))

    @_signed
    async def awrap_tool_call(self, request: ToolCallRequest, handler: CallTool) -> ToolResult:
        return await self._around_tool(request, handler, ASYNC)


def with_update(response: ModelResponse[Any], update: dict[str, Any]) -> ModelResult:
    """Attach a state update, if there is one, to a model's response."""
    return ExtendedModelResponse(response, Command(update=update)) if update else response
