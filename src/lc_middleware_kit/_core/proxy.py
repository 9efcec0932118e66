"""A tool that stands in for another during one call."""

from typing import Any, Self

from langchain_core.messages import ToolCall
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from pydantic import ConfigDict

from lc_middleware_kit._core.arguments import argument_problem
from lc_middleware_kit._core.io import ASYNC, BLOCKING, IO, finish


class ToolProxy(BaseTool):
    """Looks like its tool to other layers. A subclass decides what invoking it does."""

    model_config = ConfigDict(defer_build=True)

    tool: BaseTool

    @classmethod
    def around(cls, tool: BaseTool, **fields: Any) -> Self:
        return cls.model_construct(
            **{name: getattr(tool, name) for name in BaseTool.model_fields}, tool=tool, **fields
        )

    @property
    def original(self) -> BaseTool:
        return self.tool.original if isinstance(self.tool, ToolProxy) else self.tool

    @property
    def args(self) -> dict[str, Any]:
        return self.tool.args

    @property
    def tool_call_schema(self) -> Any:
        return self.tool.tool_call_schema

    def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
        return self.tool.get_input_schema(config)

    @property
    def func(self) -> Any:
        """Where LangGraph looks for the injected arguments of a tool that was added at run time."""
        return getattr(self.tool, "func", None) or getattr(self.tool, "coroutine", None)

    def problem_with(self, args: dict[str, Any]) -> str:
        return argument_problem(self.tool, args)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return finish(self._call(input, config or {}, BLOCKING))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await self._call(input, config or {}, ASYNC)

    async def _call(self, call: ToolCall, config: RunnableConfig, io: IO) -> Any:
        return await io.call(self.tool.invoke, self.tool.ainvoke, call, config)

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("A proxy is invoked with a tool call.")
