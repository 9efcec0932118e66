"""Where each layer belongs in a stack."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from langchain.agents import middleware as stock

from lc_middleware_kit.approval import ApprovalMiddleware
from lc_middleware_kit.log import ExecutionLogMiddleware
from lc_middleware_kit.privacy import PIIGuardMiddleware
from lc_middleware_kit.resilience import LimitsMiddleware, ResilienceMiddleware
from lc_middleware_kit.selection import LoggingToolSelectorMiddleware
from lc_middleware_kit.summary import SummaryMiddleware

Middleware: TypeAlias = stock.AgentMiddleware[Any, Any, Any]

_ANY_OTHER = ()
_OUTERMOST_FIRST: tuple[tuple[type, ...], ...] = (
    (LimitsMiddleware,),  # Counts what all the others spend.
    (PIIGuardMiddleware,),  # Outside everything that calls a model.
    (stock.PIIMiddleware,),
    (LoggingToolSelectorMiddleware, stock.LLMToolSelectorMiddleware),
    (SummaryMiddleware, stock.SummarizationMiddleware),
    _ANY_OTHER,  # May change a call, so a reviewer sees the call after them.
    (ApprovalMiddleware, stock.HumanInTheLoopMiddleware),
    (
        stock.ModelCallLimitMiddleware,
        stock.ToolCallLimitMiddleware,
    ),  # after_model hooks run from the inside out.
    (ExecutionLogMiddleware,),  # One event a call, however many attempts it took.
    (stock.ModelFallbackMiddleware,),
    (stock.ModelRetryMiddleware,),
    (ResilienceMiddleware,),
    (stock.ToolErrorMiddleware,),  # These two need a tool's exception, which resilience turns into a result.
    (stock.ToolRetryMiddleware,),
)


def hides_model_errors(layer: Middleware) -> bool:
    """Whether a layer returns a model's error as if it were the model's answer."""
    return isinstance(layer, stock.ModelRetryMiddleware) and layer.on_failure != "error"


def arrange(layers: Iterable[Middleware]) -> list[Middleware]:
    """Sort layers, outermost first. Those of one rank keep their order."""
    return sorted(layers, key=_rank)


def _rank(layer: Middleware) -> float:
    if hides_model_errors(layer):
        return _OUTERMOST_FIRST.index((stock.ModelFallbackMiddleware,)) - 0.5
    ranks = (rank for rank, kinds in enumerate(_OUTERMOST_FIRST) if isinstance(layer, kinds))
    return next(ranks, _OUTERMOST_FIRST.index(_ANY_OTHER))
