"""The three scenarios as ready agents."""

import warnings
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any, Literal, cast

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from lc_middleware_kit._graph.config import Agent
from lc_middleware_kit._middleware.base import KitMiddleware
from lc_middleware_kit._models.clients import load_model
from lc_middleware_kit._options import Names
from lc_middleware_kit.approval.when import Predicate, remote_servers
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.privacy import PIIGuardMiddleware, protect
from lc_middleware_kit.scenarios.check import check_stack
from lc_middleware_kit.scenarios.order import Middleware
from lc_middleware_kit.scenarios.stacks import (
    Model,
    StackOptions,
    Tools,
    email_stack,
    resilient_stack,
    tool_names,
    tool_selector_stack,
)
from lc_middleware_kit.selection import ToolRanker


def create_email_agent(
    model: Model,
    tools: Tools,
    *,
    read_only: Names = (),
    when: Mapping[str, Predicate] | None = None,
    on_new_message: Literal["cancel", "keep"] | None = None,
    expires_after: float | None = None,
    reveal_to: Names = (),
    block_input: Names | None = None,
    summary_model: Model | None = None,
    summarize_at: int | None = None,
    pii_key: str | Sequence[str] | None = None,
    **options: Any,
) -> Agent:
    """An agent whose models see no personal data, and whose actions wait for a person and run once.

    Args:
        model: A chat model, or its name as `provider:name`.
        tools: The agent's tools.
        read_only: The tools that need no approval. A call that a person approves gets real values.
        when: By tool, a function that says whether a call needs approval, as in `ApprovalMiddleware`.
        on_new_message: `keep` lets approvals wait while the user goes on talking. The default is `cancel`.
        expires_after: How many seconds an approval waits. The default is for ever.
        reveal_to: The tools that get real values in calls that nobody approved.
        block_input: The types that are blocked in what the user types. The default is phone numbers and
            My Numbers.
        summary_model: Writes the summaries. The default is `model`.
        summarize_at: How many tokens of history start a summary. The default is 50,000.
        pii_key: Seals the vault. The default is the `LC_KIT_PII_KEY` variable.
        **options: `log`, `fallback_models`, `timeout`, `middleware`, and the keywords of `create_agent`.
            `checkpointer` is in memory by default; with False, a server or a parent graph supplies it.
    """
    model = load_model(model)
    stack = email_stack(
        model,
        tools,
        read_only=read_only,
        when=when,
        on_new_message=on_new_message,
        expires_after=expires_after,
        reveal_to=reveal_to,
        block_input=block_input,
        summary_model=summary_model,
        summarize_at=summarize_at,
        pii_key=pii_key,
        **_take_stack_options(options),
    )
    return _build(model, tools, stack, options)


def create_resilient_agent(
    model: Model,
    tools: Tools,
    *,
    retry_tools: Names = (),
    tool_limits: Mapping[str, int] | None = None,
    **options: Any,
) -> Agent:
    """An agent that outlasts failing tools and models, within 5 model calls and 10 tool calls a turn.

    Args:
        model: A chat model, or its name as `provider:name`.
        tools: The agent's tools.
        retry_tools: The tools that are safe to run again after a failure.
        tool_limits: By tool, the most calls in one turn.
        **options: As in `create_email_agent`.
    """
    stack = resilient_stack(retry_tools=retry_tools, tool_limits=tool_limits, **_take_stack_options(options))
    return _build(model, tools, stack, options)


def create_tool_selector_agent(
    model: Model,
    tools: Tools,
    *,
    selector_model: Model | None = None,
    max_tools: int | None = None,
    always_include: Names = (),
    ranker: ToolRanker | None = None,
    **options: Any,
) -> Agent:
    """An agent that is offered only the few tools that each turn needs.

    Args:
        model: A chat model, or its name as `provider:name`.
        tools: The agent's tools.
        selector_model: Picks the tools. The default is `model`; a smaller one will do.
        max_tools: The most tools that it picks. The default is 3.
        always_include: The tools that are offered on top of those.
        ranker: Shortlists a catalogue that is too large for the selector model.
        **options: As in `create_email_agent`.
    """
    stack = tool_selector_stack(
        selector_model=selector_model,
        max_tools=max_tools,
        always_include=always_include,
        ranker=ranker,
        **_take_stack_options(options),
    )
    return _build(model, tools, stack, options)


def _take_stack_options(options: dict[str, Any]) -> StackOptions:
    return cast(
        "StackOptions", {name: options.pop(name) for name in StackOptions.__annotations__ if name in options}
    )


def _build(model: Model, tools: Tools, stack: list[Middleware], options: dict[str, Any]) -> Agent:
    _check_tool_names(tools, stack)
    given = options.pop("checkpointer", None)
    checkpointer = InMemorySaver() if given is None else None if given is False else given
    agent = create_agent(load_model(model), tools, middleware=stack, checkpointer=checkpointer, **options)
    if any(isinstance(layer, PIIGuardMiddleware) for layer in stack):
        agent = protect(agent)
    for problem in check_stack(stack, checkpointer=True):  # Those that no order mends.
        warnings.warn(problem, stacklevel=3)
    return agent


def _check_tool_names(tools: Tools, stack: list[Middleware]) -> None:
    known = tool_names([*tools, *(tool for layer in stack for tool in getattr(layer, "tools", ()))])
    known |= {tool["name"] for tool in tools if isinstance(tool, dict) and "name" in tool} | remote_servers(
        tools
    )
    for layer in stack:
        for option, named in (layer.named_tools() if isinstance(layer, KitMiddleware) else {}).items():
            for name in sorted(set(named) - known):
                close = get_close_matches(name, known, n=1)
                hint = (
                    f"Did you mean {close[0]!r}?" if close else f"The tools are: {', '.join(sorted(known))}."
                )
                raise ConfigurationError(
                    f"{option} names {name!r}, which is not one of the agent's tools. {hint}"
                )
