"""A tool that stands in for another during one call, and checks of a tool's arguments."""

from typing import Any, Self

from langchain_core.messages import ToolCall
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from pydantic import BaseModel, ConfigDict, ValidationError

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, run_sync
from lc_middleware_kit._placeholders import PLACEHOLDER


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

    def real_call(self, call: ToolCall) -> ToolCall:
        """The call with the values that its placeholders stand for, if a proxy of this tool knows them."""
        return self.tool.real_call(call) if isinstance(self.tool, ToolProxy) else call

    async def storable(self, text: str, io: IO) -> str:
        """Text from this call that can be stored at once, before the middleware outside has seen it."""
        return await self.tool.storable(text, io) if isinstance(self.tool, ToolProxy) else text

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return run_sync(self._call(input, config or {}, BLOCKING))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await self._call(input, config or {}, ASYNC)

    async def _call(self, call: ToolCall, config: RunnableConfig, io: IO) -> Any:
        return await io.call(self.tool.invoke, self.tool.ainvoke, call, config)

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("A proxy is invoked with a tool call.")


def describe(error: ValidationError, *, excuse_placeholders: bool = False) -> str:
    """A validation error's places and causes, without the values that its own text quotes."""
    return "; ".join(
        f"{'.'.join(map(str, item['loc']))}: {item['msg']}"
        for item in error.errors()
        if not (excuse_placeholders and isinstance(item["input"], str) and PLACEHOLDER.search(item["input"]))
    )


def argument_problem(tool: BaseTool, args: dict[str, Any]) -> str:
    """What is wrong with the arguments, or "". A placeholder passes for any value, being no value yet."""
    if isinstance(tool, ToolProxy):  # It may know the real values.
        return tool.problem_with(args)
    schema = tool.tool_call_schema
    if isinstance(schema, dict):
        missing = [f"{name}: Field required" for name in schema.get("required", ()) if name not in args]
        return "; ".join(missing)
    try:
        if issubclass(schema, BaseModel):
            schema.model_validate(args)
    except ValidationError as error:
        return describe(error, excuse_placeholders=True)
    return ""


def delegates(tool: BaseTool) -> bool:
    """Whether this tool hands work to a subagent, as the one of deepagents does."""
    return "subagent_type" in getattr(tool.args_schema, "model_fields", ())
