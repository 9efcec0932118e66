"""Finds the mistakes in a stack that raise no error."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any

from langchain.agents import middleware as stock
from langgraph.checkpoint.base import BaseCheckpointSaver

from lc_middleware_kit._graph.compat import retried_tools
from lc_middleware_kit._graph.config import is_durable
from lc_middleware_kit.approval import ApprovalMiddleware
from lc_middleware_kit.privacy import PIIGuardMiddleware
from lc_middleware_kit.resilience import LimitsMiddleware, ResilienceMiddleware
from lc_middleware_kit.scenarios.order import Middleware, hides_model_errors
from lc_middleware_kit.selection import LoggingToolSelectorMiddleware
from lc_middleware_kit.summary import SummaryMiddleware

_APPROVALS = (ApprovalMiddleware, stock.HumanInTheLoopMiddleware)
_MODEL_RETRIES = (ResilienceMiddleware, stock.ModelRetryMiddleware)
_KIT_MODEL_CALLERS = (LoggingToolSelectorMiddleware, SummaryMiddleware)
_MODEL_CALLERS = (
    *_KIT_MODEL_CALLERS,
    stock.AutoModeMiddleware,
    stock.LLMToolEmulator,
    stock.LLMToolSelectorMiddleware,
    stock.ModelRouterMiddleware,
    stock.SummarizationMiddleware,
)


def check_stack(
    middleware: Iterable[Middleware], checkpointer: BaseCheckpointSaver[Any] | bool | None = None
) -> list[str]:
    """List what is wrong with a stack of kit or stock middleware.

    Args:
        middleware: The layers, outermost first, as `create_agent` takes them.
        checkpointer: The agent's checkpointer, or True if a server or a parent graph supplies one.

    Returns:
        One sentence for each problem, and one for its fix. Empty if none was found.
    """
    layers = list(middleware)
    repeated = [name for name, count in Counter(layer.name for layer in layers).items() if count > 1]
    return [
        *(f"{name} is in the stack twice, which create_agent refuses. Keep one." for name in repeated),
        *(problem for layer in layers for problem in _alone(layer, checkpointer)),
        *(problem for outer, inner in combinations(layers, 2) for problem in _together(outer, inner)),
    ]


def _alone(layer: Middleware, checkpointer: Any) -> Iterator[str]:
    has_no_checkpointer = checkpointer is None or checkpointer is False
    if has_no_checkpointer and isinstance(layer, _APPROVALS):
        yield f"{layer.name} cannot pause for approval with no checkpointer. Pass checkpointer= to the agent."
    if has_no_checkpointer and _has_thread_limit(layer):
        yield (
            f"{layer.name} has a thread limit, which cannot be counted with no checkpointer. "
            "Pass checkpointer= to the agent."
        )
    is_saver = isinstance(checkpointer, BaseCheckpointSaver)
    if (
        isinstance(layer, PIIGuardMiddleware)
        and layer.keyring.is_random
        and is_saver
        and is_durable(checkpointer)
    ):
        yield (
            f"{layer.name} has a random key, so threads in a durable checkpointer could never be read "
            "again. Pass key= or set LC_KIT_PII_KEY, and wrap the agent in protect()."
        )
    if isinstance(layer, stock.SummarizationMiddleware) and _lacks_profile(layer):
        yield (
            f"{layer.name} has a fraction in its trigger or keep, but its model has no profile with "
            'max_input_tokens to take a fraction of. Use ("tokens", n), or give the model a profile.'
        )


def _together(outer: Middleware, inner: Middleware) -> Iterator[str]:
    if hides_model_errors(inner) and isinstance(outer, stock.ModelFallbackMiddleware | ResilienceMiddleware):
        yield (
            f"{inner.name} returns errors as assistant messages, so the fallback in {outer.name} never "
            'sees one. Give the retry on_failure="error", or use ResilienceMiddleware for both.'
        )
    if _retries_models(outer) and _retries_models(inner):
        yield f"{outer.name} and {inner.name} both retry model calls, so attempts multiply. Keep one."
    if _overlap(_retried(outer), _retried(inner)):
        yield f"{outer.name} and {inner.name} both retry the same tools, so attempts multiply. Keep one."
    if isinstance(inner, PIIGuardMiddleware) and isinstance(outer, _MODEL_CALLERS):
        yield (
            f"{outer.name} calls a model outside the guard, which cannot vouch for what it sends. "
            f"Move {inner.name} before it."
        )
    if isinstance(inner, _APPROVALS) and _retries_gated_tools(outer, inner):
        yield (
            f"{outer.name} is a retry outside the approval in {inner.name}, so it would enter an approved "
            f"action again. Move it after {inner.name}, and retry only tools that are safe to repeat."
        )
    if isinstance(outer, _APPROVALS) and isinstance(inner, _APPROVALS):
        yield f"{outer.name} and {inner.name} both ask for approval. Keep one."
    if isinstance(inner, LimitsMiddleware) and isinstance(outer, _KIT_MODEL_CALLERS):
        yield f"{inner.name} cannot count the tokens that {outer.name} spends. Move the limits first."


def _has_thread_limit(layer: Middleware) -> bool:
    if isinstance(layer, stock.ModelCallLimitMiddleware | stock.ToolCallLimitMiddleware):
        return layer.thread_limit is not None
    return isinstance(layer, LimitsMiddleware) and layer.needs_checkpointer


def _lacks_profile(layer: stock.SummarizationMiddleware[Any, Any]) -> bool:
    sizes = [*(layer.trigger if isinstance(layer.trigger, list) else [layer.trigger]), layer.keep]
    has_fraction = any("fraction" in size for size in sizes if isinstance(size, tuple | Mapping))
    return has_fraction and not (layer.model.profile or {}).get("max_input_tokens")


def _retries_models(layer: Middleware) -> bool:
    return isinstance(layer, _MODEL_RETRIES) and layer.max_retries > 0


def _retried(layer: Middleware) -> set[str] | None:
    """The tools that a layer retries. None is all of them."""
    if isinstance(layer, stock.ToolRetryMiddleware) and layer.max_retries > 0:
        return retried_tools(layer)
    return set(layer.named_tools()["retry_tools"]) if isinstance(layer, ResilienceMiddleware) else set()


def _overlap(first: set[str] | None, second: set[str] | None) -> bool:
    if first is None or second is None:
        return set() not in (first, second)
    return bool(first & second)


def _retries_gated_tools(retry: Middleware, approval: Any) -> bool:
    retried = _retried(retry)
    if isinstance(approval, ApprovalMiddleware):
        return retried is None or bool(retried - approval.read_only)
    return _overlap(retried, set(approval.interrupt_on))
