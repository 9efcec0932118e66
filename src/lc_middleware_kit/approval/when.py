"""Whether a call needs a person."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from copy import deepcopy
from inspect import isawaitable, iscoroutine

from langchain.agents.middleware import ToolCallRequest

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._middleware.tool_proxy import ToolProxy
from lc_middleware_kit._placeholders import PLACEHOLDER
from lc_middleware_kit._tracebacks import error_kind, error_place
from lc_middleware_kit.errors import ConfigurationError

Predicate = Callable[[ToolCallRequest], bool | Awaitable[bool]]


def checked_predicates(when: object, read_only: frozenset[str]) -> dict[str, Predicate]:
    when = {} if when is None else when
    if not isinstance(when, Mapping) or not all(isinstance(k, str) and callable(v) for k, v in when.items()):
        raise ConfigurationError(
            "when maps a tool's name to a function, which takes its ToolCallRequest and returns whether "
            "to ask. A tool that never needs approval goes in read_only."
        )
    if both := sorted(read_only & when.keys()):
        raise ConfigurationError(f"{', '.join(both)} is in both read_only and when.")
    return dict(when)


async def needs_a_person(predicate: Predicate | None, request: ToolCallRequest, io: IO) -> bool:
    """True unless the predicate, given real values, plainly says no."""
    if predicate is None:
        return True
    call, tool = request.tool_call, request.tool
    if isinstance(tool, ToolProxy):
        call = tool.real_call(call)
    elif PLACEHOLDER.search(str(call["args"])):  # A guard inside this layer has the values.
        return True
    try:
        # A plain request: the guard's own would mask the values again. A copy, so that it changes nothing.
        answer: object = predicate(ToolCallRequest(deepcopy(call), tool, request.state, request.runtime))
        if io.blocking and iscoroutine(answer):
            answer.close()
            raise TypeError("An async predicate needs an async run.")
        answer = await answer if isawaitable(answer) else answer
        return answer is None or bool(answer)
    except Exception as error:
        logging.getLogger("lc_middleware_kit").warning(
            "The predicate for %s failed with %s at %s, so a person is asked.",
            call["name"],
            error_kind(error),
            error_place(error),
        )
        return True


def remote_servers(tools: Iterable[object]) -> set[str]:
    """The MCP servers that a provider would call without asking anyone."""
    declared = [tool for tool in tools if isinstance(tool, dict)]
    return {str(tool.get("mcp_server_name")) for tool in declared if tool.get("type") == "mcp_toolset"} | {
        str(tool.get("server_label"))
        for tool in declared
        if tool.get("type") == "mcp" and tool.get("require_approval") not in (None, "always")
    }
