"""Tells the tools that library middleware brought from the agent's own, which a request does not."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from inspect import getmodule, isclass
from types import ModuleType

from langchain.agents.middleware import AgentMiddleware
from langchain_core.tools import BaseTool


def middleware_tools(tools: Sequence[BaseTool]) -> Iterator[str]:
    """Name the leading tools that are defined beside a middleware class, and not beside the last tool.

    `create_agent` lists middleware's tools before the agent's own.
    """
    for tool in tools:
        if (module := _module_of(tool)) is _module_of(tools[-1]) or not _defines_middleware(module):
            return
        yield tool.name


def _module_of(tool: BaseTool) -> ModuleType | None:
    return getmodule(getattr(tool, "func", None) or getattr(tool, "coroutine", None) or type(tool))


@lru_cache(maxsize=256)
def _defines_middleware(module: ModuleType | None) -> bool:
    classes = filter(isclass, vars(module).values()) if module else ()
    return any(AgentMiddleware in kind.__mro__ and getmodule(kind) is module for kind in classes)
