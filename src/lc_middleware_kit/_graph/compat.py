"""Every use of a name that LangChain or LangGraph keeps private.

Each is looked up when it is used, so one that moves breaks only the feature that needs it.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any, cast

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ToolRetryMiddleware
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.prebuilt import ToolNode
from langsmith import tracing_context

from lc_middleware_kit._graph.config import Agent
from lc_middleware_kit.errors import ConfigurationError


@contextmanager
def needed_for(feature: str) -> Iterator[None]:
    """Turn a missing private name into an error that names the feature and the installed versions."""
    try:
        yield
    except (ImportError, AttributeError, KeyError) as error:
        installed = ", ".join(
            f"{name} {version(name)}" for name in ("langchain", "langchain-core", "langgraph")
        )
        raise ConfigurationError(
            f"{feature} needs a name that has moved in {installed} ({error}). "
            "Upgrade lc-middleware-kit, or install the versions that it declares."
        ) from error


@needed_for("Approval")
def resume_values(config: RunnableConfig) -> tuple[Mapping[str, Any], Any]:
    """What this run was resumed with: the values by interrupt id, and the value that has no id.

    `interrupt()` would store an answer before it is checked, and cannot tell those two apart.
    """
    from langgraph._internal._constants import CONFIG_KEY_RESUME_MAP, CONFIG_KEY_SCRATCHPAD

    settings = config["configurable"]
    return settings.get(CONFIG_KEY_RESUME_MAP) or {}, settings[CONFIG_KEY_SCRATCHPAD].get_null_resume(False)


@needed_for("A protected agent inside another graph")
def inherited_answers(config: RunnableConfig) -> dict[str, Any]:
    """The setting in which a parent graph hands its resume values to a subgraph."""
    from langgraph._internal._constants import CONFIG_KEY_RESUME_MAP

    answers = config["configurable"].get(CONFIG_KEY_RESUME_MAP)
    return {CONFIG_KEY_RESUME_MAP: answers} if answers else {}


@needed_for("A revealed tool")
def with_answers(config: RunnableConfig, convert: Callable[[Any], Any]) -> RunnableConfig:
    """A config in which `interrupt()` returns converted answers, and still stores the originals."""
    from langgraph._internal._constants import CONFIG_KEY_SCRATCHPAD, CONFIG_KEY_SEND, RESUME

    settings = config["configurable"]
    pad, send = settings[CONFIG_KEY_SCRATCHPAD], settings[CONFIG_KEY_SEND]

    def next_answer(consume: bool = False) -> Any:
        if (answer := pad.get_null_resume(consume)) is not None and consume:
            pad.resume.append(answer)
        return convert(answer)

    def store(writes: Any) -> Any:
        return send([(key, pad.resume[: len(value)] if key == RESUME else value) for key, value in writes])

    converted = replace(pad, resume=[convert(answer) for answer in pad.resume], get_null_resume=next_answer)
    return {**config, "configurable": {**settings, CONFIG_KEY_SCRATCHPAD: converted, CONFIG_KEY_SEND: store}}


@needed_for("LimitsMiddleware")
def run_number(config: RunnableConfig) -> int:
    """From a node's config, a number that tells this run from the last. A resume is a new run."""
    from langgraph._internal._constants import CONFIG_KEY_SCRATCHPAD

    return int(config["configurable"][CONFIG_KEY_SCRATCHPAD].stop - config.get("recursion_limit", 0))


@needed_for("The guard")
def model_written_args(tool: BaseTool, args: dict[str, Any]) -> dict[str, Any]:
    """A tool's arguments without the injected ones."""
    return tool._filter_injected_args(args)


@needed_for("The guard")
def replace_argument_parser(tool: BaseTool, parse: Callable[..., Any]) -> None:
    """Have a tool call `parse(its own parser, arguments, call id)` once callbacks have heard of its run."""
    vars(tool)["_to_args_and_kwargs"] = partial(parse, tool._to_args_and_kwargs)


@needed_for("A ToolNode in a protected graph")
def with_tool_middleware(node: ToolNode, middleware: AgentMiddleware[Any, Any, Any]) -> ToolNode:
    """A copy of a tool node, with a middleware's tool hooks outside its own."""

    def around(outer: Any, inner: Any) -> Any:
        return (
            outer if inner is None else lambda given, run: outer(given, lambda changed: inner(changed, run))
        )

    wrapped = copy(node)
    wrapped.func, wrapped.afunc = wrapped._func, wrapped._afunc
    wrapped._wrap_tool_call = around(middleware.wrap_tool_call, node._wrap_tool_call)
    if node._awrap_tool_call or not node._wrap_tool_call:  # Otherwise an async run uses the sync hook.
        wrapped._awrap_tool_call = around(middleware.awrap_tool_call, node._awrap_tool_call)
    return wrapped


def given_to_create_agent(agent: Agent) -> Mapping[str, Any]:
    """The `system_message` and `default_tools` that an agent was built with. Empty if they cannot be read."""
    node = agent.builder.nodes.get("model")
    function = getattr(node and node.runnable, "func", None)
    return inspect.getclosurevars(function).nonlocals if inspect.isfunction(function) else {}


@contextmanager
def without_global_handlers() -> Iterator[None]:
    """Switch off the tracers and handlers that attach themselves to every run, whatever its config."""
    with needed_for("The guard"):
        from langchain_core.tracers.context import _configure_hooks, tracing_v2_callback_var

    # A hook that an environment variable switches on makes a new handler, unless it has one.
    silent: list[tuple[Any, Any]] = [
        (var, env and BaseCallbackHandler()) for var, _, _, env in _configure_hooks
    ]
    tokens = [(var, var.set(handler)) for var, handler in [*silent, (tracing_v2_callback_var, None)]]
    try:
        with tracing_context(enabled=False, parent=False):
            yield
    finally:
        for var, token in reversed(tokens):
            var.reset(token)


@needed_for("check_stack")
def retried_tools(layer: ToolRetryMiddleware[Any, Any]) -> set[str] | None:
    """The tools that the stock retry covers. None is all of them."""
    return None if layer._tool_filter is None else set(layer._tool_filter)


@needed_for("A fallback model")
def without_foreign_cache_markers(request: ModelRequest[Any], model: BaseChatModel) -> ModelRequest[Any]:
    """The request without the prompt-cache settings that `model` would reject."""
    from langchain.agents.middleware.model_fallback import _sanitize_request_for_fallback

    return _sanitize_request_for_fallback(request, model)


def as_configured(model: Runnable[Any, Any]) -> BaseChatModel:
    """The real model that `init_chat_model(configurable_fields=...)` stands for in this run."""
    if not isinstance(model, BaseChatModel):
        with needed_for("A configurable model"):
            from langchain.chat_models.base import _ConfigurableModel

            model = model._model() if type(model) is _ConfigurableModel else model
    return cast("BaseChatModel", model)


def uses_responses_api(model: Any, request: Mapping[str, Any]) -> bool:
    """Whether OpenAI's client would send a request with these settings and tools to the Responses API."""
    decide = getattr(model, "_use_responses_api", None)
    return bool(decide and decide({**model.model_kwargs, **request}))


@needed_for("A kept approval")
def node_before_tools(agent: Agent) -> str:
    """The node that sends an agent's calls to its tools: the model, or the last hook after it."""
    return {name: node for node, edges in agent.builder.branches.items() for name in edges}["model_to_tools"]


@needed_for("A redraft")
def node_after_tools(agent: Agent) -> str:
    """The node that follows an agent's tools: the model, or the first hook before it."""
    return next(iter((agent.builder.branches["tools"]["tools_to_model"].ends or {}).values()), "model")
