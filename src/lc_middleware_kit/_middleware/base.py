"""Bases that turn one coroutine into a middleware's sync and async hooks.

There are two because `create_agent` calls every hook that a class defines, and each call has a price.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from copy import copy
from functools import wraps
from inspect import signature
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, cast

from langchain.agents.middleware import (
    AgentMiddleware,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
)
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.types import Command

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, awaitable, run_sync
from lc_middleware_kit._messages.finish_reasons import is_truncated
from lc_middleware_kit.errors import KitError

Method = TypeVar("Method", bound=Callable[..., Any])
ModelResult: TypeAlias = ModelResponse[Any] | ExtendedModelResponse[Any]
ToolResult: TypeAlias = ToolMessage | Command[Any]
CallModel: TypeAlias = Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
CallTool: TypeAlias = Callable[[ToolCallRequest], Awaitable[ToolResult]]


def remembers_options(init: Method) -> Method:
    """Make a constructor keep the options that it was given, so that a factory can add to them."""
    positional = list(signature(init).parameters)[1:]

    @wraps(init)
    def construct(self: "KitMiddleware", *args: Any, **kwargs: Any) -> None:
        kwargs = {
            name: list(value) if isinstance(value, Iterator) else value for name, value in kwargs.items()
        }
        init(self, *args, **kwargs)
        self._construct, self._options = construct, {**dict(zip(positional, args, strict=False)), **kwargs}

    return cast("Method", construct)


class KitMiddleware(AgentMiddleware[Any, Any, Any]):
    """A middleware of the kit."""

    _construct: Callable[..., None]
    _options: dict[str, Any]
    _shared_with_copies: ClassVar[tuple[str, ...]] = ()
    """The attributes that hold what it learns at run time, which its owner may go on asking it for."""

    def named_tools(self) -> Mapping[str, Collection[str]]:
        """The tool names in each option, for the factories to check against the real tools."""
        return {}

    def sets(self, option: str) -> bool:
        """Whether the constructor was given this option."""
        return option in self._options

    def with_options(self, **options: Any) -> Self:
        """A copy that has these options too, or the middleware itself if there are none."""
        if not options:
            return self
        merged = copy(self)
        self._construct(merged, **{**self._options, **options})
        shared = [name for name in ("log", *self._shared_with_copies) if name not in options]
        vars(merged).update({name: vars(self)[name] for name in shared})
        return merged


class ModelMiddleware(KitMiddleware, ABC):
    """Wraps model calls."""

    @abstractmethod
    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult: ...

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResult:
        return _without_cut_calls(run_sync(self._around_model(request, awaitable(handler), BLOCKING)))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResult:
        return _without_cut_calls(await self._around_model(request, handler, ASYNC))


class CutOffCallError(KitError):
    """Stands for `ReplyTruncatedError` in a stack that has no `ResilienceMiddleware`."""

    code = "reply_truncated"


def _without_cut_calls(result: ModelResult) -> ModelResult:
    """Whichever of the kit's layers an agent has, a call whose 5000 was cut to 50 must not run."""
    for reply in (result.model_response if isinstance(result, ExtendedModelResponse) else result).result:
        if reply.type == "ai" and (asked := cast("AIMessage", reply)).tool_calls and is_truncated(asked):
            raise CutOffCallError("The token limit cut off a tool call; raise the model's max_tokens.")
    return result


class ToolMiddleware(KitMiddleware, ABC):
    """Wraps tool calls."""

    @abstractmethod
    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult: ...

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        return run_sync(self._around_tool(request, awaitable(handler), BLOCKING))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: CallTool) -> ToolResult:
        return await self._around_tool(request, handler, ASYNC)


def with_update(response: ModelResponse[Any], update: dict[str, Any]) -> ModelResult:
    """Attach a state update, if there is one, to a model's response."""
    return ExtendedModelResponse(response, Command(update=update)) if update else response
