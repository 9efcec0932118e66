"""Which of an agent's tools belong to its middleware.

A model request lists them among the user's tools with nothing to tell them apart, and a run exposes
neither the graph nor its middleware. Only `create_agent` knows. It reads each middleware's `tools`
while it builds the graph, and at that moment its `middleware` argument is on the call stack.
"""

import inspect

from langchain.agents import create_agent
from langchain_core.tools import BaseTool


def middleware_tool_names() -> frozenset[str]:
    """The names of all middleware's tools, when called under `create_agent`. Otherwise none."""
    builder = inspect.unwrap(create_agent).__code__
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not builder:
        frame = frame.f_back
    stack = frame.f_locals["middleware"] if frame is not None else ()
    return frozenset(
        getattr(tool, "name", None) or tool.__name__
        for layer in stack
        if not isinstance(layer, KnowsStackTools)
        for tool in getattr(layer, "tools", ())
    )


class KnowsStackTools:
    """Lets a middleware that has no tools learn those of the rest of its stack."""

    _stack_tools: frozenset[str] = frozenset()

    @property
    def tools(self) -> list[BaseTool]:
        """Empty: this middleware adds no tools."""
        self._stack_tools |= middleware_tool_names()
        return []
