"""Runs a tool so that values exist only inside its function.

Callbacks hear of one run, with placeholders in and out. It is the run of a copy of the tool, which gets
its real arguments after the run has started, and whose result is scrubbed before the run ends.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Literal

from langchain.tools import ToolRuntime
from langchain_core.callbacks.manager import BaseRunManager
from langchain_core.messages import BaseMessage, ToolCall
from langchain_core.messages.tool import ToolOutputMixin
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langchain_core.tools.base import TOOL_MESSAGE_BLOCK_TYPES
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from pydantic import ValidationError

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, awaitable, run_sync
from lc_middleware_kit._graph.compat import replace_argument_parser, with_answers, without_global_handlers
from lc_middleware_kit._graph.config import use_config, with_setting
from lc_middleware_kit._messages.metadata import add_metadata
from lc_middleware_kit._middleware.tool_proxy import describe
from lc_middleware_kit.privacy.exceptions import without_values
from lc_middleware_kit.privacy.objects import as_text
from lc_middleware_kit.privacy.request_check import RequestCheck, check_in
from lc_middleware_kit.privacy.session import Session

Access = Literal["values", "placeholders", "neither"]
"""What a tool may be given: it is in `reveal_to`, in `keep_placeholders_for`, or in neither."""


@dataclass
class ToolRun:
    session: Session
    tool: BaseTool
    access: Access
    real_args: dict[str, Any]
    _is_invalid: bool = False

    async def result(self, call: ToolCall, config: RunnableConfig, io: IO) -> Any:
        """Run the tool on a call whose arguments are masked."""
        inner = self._inner_config(call, config)
        if type(self.tool).invoke is not BaseTool.invoke or type(self.tool).run is not BaseTool.run:
            # It has logic of its own before `_run`, which needs the real arguments. No callback hears of it.
            real = {**call, "args": self._arguments(call["args"], inner)}
            return await self._scrubbed(
                lambda: io.call(self.tool.invoke, self.tool.ainvoke, real, inner), inner, io
            )
        copy = self._copy(inner)
        self.session.run.guarded_calls.add(call["id"])
        heard: dict[str, Any] = {key: config.get(key) for key in ("callbacks", "tags", "metadata")}
        result = await io.call(
            copy.run, copy.arun, call["args"], config=inner, tool_call_id=call["id"], **heard
        )
        return add_metadata(result, outcome="invalid") if self._is_invalid else result

    def _inner_config(self, call: ToolCall, config: RunnableConfig) -> RunnableConfig:
        config = self.session.run.added_to(config, sees_values=self.access != "placeholders")
        if self.access == "placeholders":  # As a subagent's tool does, whose runs are traced as usual.
            return config
        if any(call["args"][name] != real for name, real in self.real_args.items()):
            # A graph that the tool runs would store the values as its input.
            config = with_setting(config, CONFIG_KEY_CHECKPOINTER, None)
        if self.access == "values":
            config = with_answers(config, self.session.restorer.data)
        # Only a tool that is trusted with values may hand them to a model.
        checks: list[Any] = (
            [] if self.access == "values" else [check_in(config) or RequestCheck(self.session, (), None)]
        )
        return {**config, "callbacks": checks}

    def _copy(self, config: RunnableConfig) -> BaseTool:
        copy = self.tool.model_copy()

        def parse(original: Callable[..., Any], args: dict[str, Any], call_id: str | None) -> Any:
            try:
                return original(self._arguments(args, config), call_id)
            except ValidationError as error:  # Its own text quotes the values.
                said = self.tool.handle_validation_error
                said = said(error) if callable(said) else said if isinstance(said, str) else None
                copy.handle_validation_error = self.session.scrub(
                    said or f"Not run: {describe(error)}", "tool"
                )
                self._is_invalid = True
                raise
            except Exception as error:
                failure = error
            raise without_values(failure, self.session, "tool")

        @wraps(self.tool._run)
        def run(*args: Any, **kwargs: Any) -> Any:
            work = awaitable(lambda: self.tool._run(*args, **self._unheard(kwargs)))
            return run_sync(self._scrubbed(work, config, BLOCKING))

        @wraps(self.tool._arun)
        async def arun(*args: Any, **kwargs: Any) -> Any:
            return await self._scrubbed(
                lambda: self.tool._arun(*args, **self._unheard(kwargs)), config, ASYNC
            )

        replace_argument_parser(copy, parse)
        vars(copy).update(_run=run, _arun=arun)
        return copy

    async def _scrubbed(self, work: Callable[[], Any], config: RunnableConfig, io: IO) -> Any:
        try:
            with nullcontext() if self.access == "placeholders" else _untraced(config):
                result = await work()
        except Exception as error:
            failure = error
        else:
            has_artifact = self.tool.response_format == "content_and_artifact" and isinstance(result, tuple)
            content, *artifact = result if has_artifact and result else [result]
            message = _as_message(content if _is_ready(content) else await io.offload(as_text, content))
            message, *artifact = await self.session.ascrub([message, *artifact], "tool", io)
            content = message.content if type(message) is _Content else message
            return (content, *artifact) if has_artifact else content
        # Past the `except`, so that the copy does not have the original as its context.
        raise without_values(failure, self.session, "tool")

    def _unheard(self, kwargs: dict[str, Any]) -> dict[str, Any]:
        manager = kwargs.get("run_manager")
        is_hidden = self.access != "placeholders" and isinstance(manager, BaseRunManager)
        return (
            {**kwargs, "run_manager": type(manager).get_noop_manager()} if manager and is_hidden else kwargs
        )

    def _arguments(self, args: dict[str, Any], config: RunnableConfig) -> dict[str, Any]:
        injected = {
            name: self._injected(arg, config) for name, arg in args.items() if name not in self.real_args
        }
        return injected | self.real_args

    def _injected(self, value: Any, config: RunnableConfig) -> Any:
        if isinstance(value, ToolRuntime):
            return replace(value, config=config, state=self._injected(value.state, config))
        # The conversation stays masked: a tool that reads it usually hands it to a model.
        if self.access != "values" or (
            isinstance(value, list) and value and isinstance(value[0], BaseMessage)
        ):
            return value
        if isinstance(value, dict):
            return {key: self._injected(item, config) for key, item in value.items()}
        return self.session.restorer.data(value)


@contextmanager
def _untraced(config: RunnableConfig) -> Iterator[None]:
    with use_config(config), without_global_handlers():
        yield


class _Content(BaseMessage):
    """A result that LangChain has yet to put in a message. In one, its content blocks are read as such."""

    type: str = "content"


def _as_message(content: Any) -> Any:
    is_output = isinstance(content[0] if isinstance(content, list) and content else content, ToolOutputMixin)
    return content if is_output else _Content(content=content)


def _is_ready(content: Any) -> bool:
    """Whether LangChain takes a result as it is: text, content blocks, messages or commands."""
    if not isinstance(content, list):
        return isinstance(content, str | ToolOutputMixin)
    return all(
        isinstance(item, str | ToolOutputMixin)
        or (isinstance(item, dict) and item.get("type") in TOOL_MESSAGE_BLOCK_TYPES)
        for item in content
    )
