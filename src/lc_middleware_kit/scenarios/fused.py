"""Neighbouring layers of the kit as one middleware.

`create_agent` puts a tracing wrapper around every hook, which costs more than most layers do.
"""

from collections.abc import Iterable
from functools import partial
from itertools import groupby
from typing import Any, get_type_hints

from langchain.agents.middleware import ExtendedModelResponse, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.tools import BaseTool
from langgraph.types import Command

from lc_middleware_kit._core.discovery import state_with
from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.layer import CallModel, CallTool, ModelLayer, ModelResult, ToolLayer, ToolResult
from lc_middleware_kit.scenarios.order import Middleware


def fuse(stack: Iterable[Middleware]) -> list[Middleware]:
    """Only wrappers are kept, so a graph that has a guard must be protected."""
    fused: list[Middleware] = []
    # A user's subclass may override the hooks, and stays as it is.
    for is_ours, layers in groupby(
        stack, lambda layer: type(layer).__module__.startswith("lc_middleware_kit.")
    ):
        neighbours = list(layers)
        fused += [_Fused(neighbours)] if is_ours else neighbours
    return fused


class _Fused(ModelLayer, ToolLayer):
    def __init__(self, layers: list[Middleware]) -> None:
        self._name = "+".join(layer.name.removesuffix("Middleware") for layer in layers)
        self._unasked = layers
        self._model_layers = [layer for layer in layers if isinstance(layer, ModelLayer)]
        self._tool_layers = [layer for layer in reversed(layers) if isinstance(layer, ToolLayer)]
        schemas = [get_type_hints(layer.state_schema, include_extras=True) for layer in layers]
        self.state_schema = state_with({key: hint for schema in schemas for key, hint in schema.items()})

    @property
    def name(self) -> str:
        return self._name

    @property
    def tools(self) -> list[BaseTool]:  # type: ignore[override]
        """Asks the layers once: the selector then looks at the whole stack, this layer included."""
        layers, self._unasked = self._unasked, []
        return [tool for layer in layers for tool in getattr(layer, "tools", ())]

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        updates: list[tuple[str, Any]] = []

        async def through(depth: int, request: ModelRequest[Any]) -> ModelResponse[Any]:
            if depth == len(self._model_layers):
                return await call(request)
            result = await self._model_layers[depth]._around_model(request, partial(through, depth + 1), io)
            if not isinstance(result, ExtendedModelResponse):
                return result
            update = result.command and result.command.update
            updates.extend(update.items() if isinstance(update, dict) else update or ())
            return result.model_response

        response = await through(0, request)
        return ExtendedModelResponse(response, Command(update=updates)) if updates else response

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        for layer in self._tool_layers:
            call = partial(layer._around_tool, call=call, io=io)
        return await call(request)
