"""The middleware of each scenario, in a working order."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict, Unpack

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool

from lc_middleware_kit._core.options import Names
from lc_middleware_kit._core.upstream import delegates
from lc_middleware_kit.approval import ApprovalMiddleware
from lc_middleware_kit.log import ExecutionLog, ExecutionLogMiddleware
from lc_middleware_kit.log.store import own_or_given
from lc_middleware_kit.privacy import PIIGuardMiddleware
from lc_middleware_kit.resilience import LimitsMiddleware, ResilienceMiddleware
from lc_middleware_kit.scenarios.order import Middleware, arrange
from lc_middleware_kit.selection import LoggingToolSelectorMiddleware, ToolRanker
from lc_middleware_kit.summary import SummaryMiddleware

Model: TypeAlias = str | BaseChatModel
Tools: TypeAlias = Sequence[BaseTool | Callable[..., Any] | dict[str, Any]]

BLOCKED_BY_DEFAULT = ("phone_number", "my_number")


class StackOptions(TypedDict, total=False):
    """The keywords of every scenario.

    Attributes:
        log: The log of the scenario's own layers.
        fallback_models: The models to try, in order, when the main one fails.
        timeout: Seconds for each attempt at a model. The default is 60, and 120 for a summary. A selection
            never gets more than 10.
        middleware: Extra layers, in any order. A layer of the kit replaces the scenario's own of that
            class, and with it the options that would have gone to that one.
    """

    log: ExecutionLog | None
    fallback_models: Sequence[Model]
    timeout: float | None
    middleware: Sequence[Middleware]


def email_stack(
    model: Model,
    tools: Tools,
    *,
    read_only: Names = (),
    reveal_to: Names = (),
    block_input: Names = BLOCKED_BY_DEFAULT,
    summary_model: Model | None = None,
    summarize_at: int = 50_000,
    pii_key: str | Sequence[str] | None = None,
    **options: Unpack[StackOptions],
) -> list[Middleware]:
    """The layers of `create_email_agent`, for another agent builder. Wrap what that builds in `protect`.

    Args:
        model: The agent's model, which writes the summaries unless `summary_model` is given.
        tools: The agent's tools. Those that need approval get real values.
        read_only: As in `create_email_agent`.
        reveal_to: As in `create_email_agent`.
        block_input: As in `create_email_agent`.
        summary_model: As in `create_email_agent`.
        summarize_at: As in `create_email_agent`.
        pii_key: As in `create_email_agent`.
        **options: `log`, `fallback_models`, `timeout` and `middleware`.
    """
    log = _log_in(options)
    own = [
        PIIGuardMiddleware(block_input=block_input, reveal_to=reveal_to, key=pii_key, log=log),
        SummaryMiddleware(
            summary_model or model, summarize_at=summarize_at, timeout=options.get("timeout", 120), log=log
        ),
        ApprovalMiddleware(read_only=read_only, log=log),
        LimitsMiddleware(log=log),
    ]
    blocked = block_input if block_input is not BLOCKED_BY_DEFAULT else ()
    _warn_if_replaced(options, PIIGuardMiddleware, reveal_to=reveal_to, pii_key=pii_key, block_input=blocked)
    _warn_if_replaced(options, ApprovalMiddleware, read_only=read_only)
    layers = _completed(own, log, options)
    approval = next(layer for layer in layers if isinstance(layer, ApprovalMiddleware))
    theirs = [tool for layer in layers for tool in getattr(layer, "tools", ()) if not delegates(tool)]
    reviewed = tool_names([*tools, *theirs]) - approval.read_only
    return [layer.revealing(reviewed) if isinstance(layer, PIIGuardMiddleware) else layer for layer in layers]


def resilient_stack(
    *, retry_tools: Names = (), tool_limits: Mapping[str, int] | None = None, **options: Unpack[StackOptions]
) -> list[Middleware]:
    """The layers of `create_resilient_agent`, for another agent builder, with the same keywords."""
    log = _log_in(options)
    limits = LimitsMiddleware(model_calls=5, tool_calls=10, tool_limits=tool_limits, log=log)
    _warn_if_replaced(options, LimitsMiddleware, tool_limits=tool_limits)
    return _completed([limits], log, options, retry_tools)


def tool_selector_stack(
    *,
    selector_model: Model | None = None,
    max_tools: int = 3,
    always_include: Names = (),
    ranker: ToolRanker | None = None,
    **options: Unpack[StackOptions],
) -> list[Middleware]:
    """The layers of `create_tool_selector_agent`, for another agent builder, with the same keywords."""
    log = _log_in(options)
    selector = LoggingToolSelectorMiddleware(
        model=selector_model,
        max_tools=max_tools,
        always_include=always_include,
        ranker=ranker,
        timeout=min(options.get("timeout") or 10, 10),
        log=log,
    )
    unused = {"selector_model": selector_model, "always_include": always_include, "ranker": ranker}
    _warn_if_replaced(options, LoggingToolSelectorMiddleware, **unused)
    return _completed([selector, LimitsMiddleware(log=log)], log, options)


def tool_names(tools: Iterable[Any]) -> set[str]:
    """The names of the tools that the agent runs itself, which a provider's own (a dict) is not."""
    return {
        tool.name if isinstance(tool, BaseTool) else tool.__name__
        for tool in tools
        if not isinstance(tool, dict)
    }


def _log_in(options: StackOptions) -> ExecutionLog:
    if unknown := options.keys() - StackOptions.__annotations__.keys():
        raise TypeError(f"Unexpected keyword: {', '.join(sorted(unknown))}")
    return own_or_given(options.get("log"))


def _warn_if_replaced(options: StackOptions, kind: type, **given: object) -> None:
    unused = [name for name, value in given.items() if value]
    if unused and any(isinstance(layer, kind) for layer in options.get("middleware", ())):
        warnings.warn(
            f"Your {kind.__name__} replaces the scenario's own, so this has no effect: {', '.join(unused)}. "
            "Set it on your layer.",
            stacklevel=3,
        )


def _completed(
    own: Sequence[Middleware], log: ExecutionLog, options: StackOptions, retry_tools: Names = ()
) -> list[Middleware]:
    resilience = ResilienceMiddleware(
        fallback_models=options.get("fallback_models", ()),
        retry_tools=retry_tools,
        timeout=options.get("timeout", 60),
        log=log,
    )
    unused = {"fallback_models": options.get("fallback_models"), "timeout": options.get("timeout")}
    _warn_if_replaced(options, ResilienceMiddleware, retry_tools=retry_tools, **unused)
    extra = list(options.get("middleware", ()))
    defaults = [*own, ExecutionLogMiddleware(log), resilience]
    return arrange(
        [*(layer for layer in defaults if not any(isinstance(e, type(layer)) for e in extra)), *extra]
    )
