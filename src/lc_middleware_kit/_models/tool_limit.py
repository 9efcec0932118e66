"""Lets a selector say which tools to keep, when a model further in cannot take them all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain.agents.middleware import ModelRequest

_worst_first: ContextVar[Sequence[str]] = ContextVar("lc_kit_expendable_tools", default=())


@contextmanager
def expendable_tools(worst_first: Sequence[str]) -> Iterator[None]:
    """Name the tools that the model call inside may go without."""
    token = _worst_first.set(worst_first)
    try:
        yield
    finally:
        _worst_first.reset(token)


def excess_tools(request: ModelRequest[Any], limit: int | None) -> int:
    """How many tools a request has beyond a provider's limit. Structured output may take up one."""
    return 0 if limit is None else max(0, len(request.tools) + (request.response_format is not None) - limit)


def within_tool_limit(request: ModelRequest[Any], limit: int | None) -> ModelRequest[Any]:
    """Leave out the worst tools beyond the limit. With no ranking all stay, and the provider says no."""
    if not _worst_first.get() or not (excess := excess_tools(request, limit)):
        return request
    offered = {getattr(tool, "name", None) for tool in request.tools}
    dropped = set([name for name in _worst_first.get() if name in offered][:excess])
    return request.override(tools=[t for t in request.tools if getattr(t, "name", None) not in dropped])
