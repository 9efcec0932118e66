"""The middleware of each scenario, in a working order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, Unpack

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool

from lc_middleware_kit._middleware.base import KitMiddleware
from lc_middleware_kit._middleware.tool_proxy import delegates
from lc_middleware_kit._options import Names
from lc_middleware_kit.approval import ApprovalMiddleware
from lc_middleware_kit.approval.when import Predicate
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log import ExecutionLog, ExecutionLogMiddleware
from lc_middleware_kit.log.store import own_or_given
from lc_middleware_kit.privacy import PIIGuardMiddleware
from lc_middleware_kit.resilience import LimitsMiddleware, ResilienceMiddleware
from lc_middleware_kit.scenarios.order import Middleware, arrange
from lc_middleware_kit.selection import LoggingToolSelectorMiddleware, ToolRanker
from lc_middleware_kit.summary import SummaryMiddleware

Model: TypeAlias = str | BaseChatModel
Tools: TypeAlias = Sequence[BaseTool | Callable[..., Any] | dict[str, Any]]

Layer = TypeVar("Layer", bound=KitMiddleware)


class StackOptions(TypedDict, total=False):
    """The keywords of every scenario.

    Attributes:
        log: The log of the scenario's own layers.
        fallback_models: The models to try, in order, when the main one fails.
        timeout: Seconds for each attempt at a model. The default is 60, and 120 for a summary. A selection
            never gets more than 10.
        middleware: Extra layers, in any order. A layer of the kit adds its options to the scenario's own
            layer of that class. An option may be set in only one of the two places.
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
    when: Mapping[str, Predicate] | None = None,
    on_new_message: Literal["cancel", "keep"] | None = None,
    expires_after: float | None = None,
    reveal_to: Names = (),
    block_input: Names | None = None,
    summary_model: Model | None = None,
    summarize_at: int | None = None,
    pii_key: str | Sequence[str] | None = None,
    **options: Unpack[StackOptions],
) -> list[Middleware]:
    """The layers of `create_email_agent`, for another agent builder. Wrap what that builds in `protect`.

    Args:
        model: The agent's model, which writes the summaries unless `summary_model` is given.
        tools: The agent's tools. Their approved calls get real values.
        read_only: As in `create_email_agent`.
        when: As in `create_email_agent`.
        on_new_message: As in `create_email_agent`.
        expires_after: As in `create_email_agent`.
        reveal_to: As in `create_email_agent`.
        block_input: As in `create_email_agent`.
        summary_model: As in `create_email_agent`.
        summarize_at: As in `create_email_agent`.
        pii_key: As in `create_email_agent`.
        **options: `log`, `fallback_models`, `timeout` and `middleware`.
    """
    stack = _Stack(options)
    approval = stack.add(
        ApprovalMiddleware,
        read_only=read_only or None,
        when=when,
        on_new_message=on_new_message,
        expires_after=expires_after,
    )
    timeout = {"timeout": options["timeout"]} if "timeout" in options else {}
    stack.add(SummaryMiddleware, {"model": model, **timeout}, model=summary_model, summarize_at=summarize_at)
    stack.add(LimitsMiddleware)
    guard = stack.add(
        PIIGuardMiddleware,
        {"block_input": ("phone_number", "my_number")},
        block_input=block_input,
        reveal_to=reveal_to or None,
        key=pii_key,
    )
    reviewed = tool_names([*tools, *filterfalse(delegates, stack.tools)]) - approval.read_only
    stack.layers[stack.layers.index(guard)] = guard.revealing(reviewed)
    return stack.completed()


def resilient_stack(
    *, retry_tools: Names = (), tool_limits: Mapping[str, int] | None = None, **options: Unpack[StackOptions]
) -> list[Middleware]:
    """The layers of `create_resilient_agent`, for another agent builder, with the same keywords."""
    stack = _Stack(options)
    stack.add(LimitsMiddleware, {"model_calls": 5, "tool_calls": 10}, tool_limits=tool_limits)
    return stack.completed(retry_tools)


def tool_selector_stack(
    *,
    selector_model: Model | None = None,
    max_tools: int | None = None,
    always_include: Names = (),
    ranker: ToolRanker | None = None,
    **options: Unpack[StackOptions],
) -> list[Middleware]:
    """The layers of `create_tool_selector_agent`, for another agent builder, with the same keywords."""
    stack = _Stack(options)
    stack.add(
        LoggingToolSelectorMiddleware,
        {"timeout": min(timeout, 10)} if (timeout := options.get("timeout")) else {},
        model=selector_model,
        max_tools=max_tools,
        always_include=always_include or None,
        ranker=ranker,
    )
    stack.add(LimitsMiddleware)
    return stack.completed()


def tool_names(tools: Iterable[Any]) -> set[str]:
    """The names of the tools that the agent runs itself, which a provider's own (a dict) is not."""
    return {
        tool.name if isinstance(tool, BaseTool) else tool.__name__
        for tool in tools
        if not isinstance(tool, dict)
    }


class _Stack:
    """A scenario's layers, merged with those in `middleware=`."""

    def __init__(self, options: StackOptions) -> None:
        if unknown := options.keys() - StackOptions.__annotations__.keys():
            raise TypeError(f"Unexpected keyword: {', '.join(sorted(unknown))}")
        self.layers = list(options.get("middleware", ()))
        self.tools = [tool for layer in self.layers for tool in getattr(layer, "tools", ())]
        self._options = options
        self._log = own_or_given(options.get("log"))

    def add(self, kind: type[Layer], defaults: Mapping[str, Any] | None = None, **keywords: Any) -> Layer:
        """Add a layer, or add to the user's own. `keywords` are the factory's, where None is not set."""
        given = {option: value for option, value in keywords.items() if value is not None}
        return self._merge(kind, defaults or {}, given)

    def completed(self, retry_tools: Names = ()) -> list[Middleware]:
        """Add the layers that every scenario has, and sort them all."""
        given = {
            name: value for name, value in self._options.items() if name in ("fallback_models", "timeout")
        }
        given |= {"retry_tools": retry_tools} if retry_tools else {}
        for model in self._merge(ResilienceMiddleware, {}, given).fallback_models:
            # Otherwise a missing price would first show in the middle of an outage.
            self.add(LimitsMiddleware).check_price(model)
        self.add(ExecutionLogMiddleware)
        return arrange(map(self._finished, self.layers))

    def _merge(self, kind: type[Layer], defaults: Mapping[str, Any], given: dict[str, Any]) -> Layer:
        theirs = next((layer for layer in self.layers if isinstance(layer, kind)), None)
        if theirs is None:
            self.layers.append(own := kind(**{**defaults, **given, "log": self._log}))
            return own
        if both := sorted(filter(theirs.sets, given)):
            raise ConfigurationError(
                f"{', '.join(both)} is set both by the factory's keywords and on your {theirs.name}. "
                "Set it in one place."
            )
        unset = {option: value for option, value in defaults.items() if not theirs.sets(option)}
        self.layers[self.layers.index(theirs)] = merged = theirs.with_options(**unset | given)
        return merged

    def _finished(self, layer: Middleware) -> Middleware:
        if isinstance(layer, LoggingToolSelectorMiddleware) and self.tools:
            always = {*layer.named_tools()["always_include"], *tool_names(self.tools)}
            layer = layer.with_options(always_include=always)
        if (
            isinstance(layer, KitMiddleware)
            and self._options.get("log") is not None
            and not layer.sets("log")
        ):
            layer = layer.with_options(log=self._log)
        return layer
