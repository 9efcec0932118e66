"""Makes a conversation that one model began acceptable to another."""

from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AIMessage, AnyMessage

from lc_middleware_kit._core.notes import annotate, notes
from lc_middleware_kit._core.upstream import without_foreign_cache_markers
from lc_middleware_kit.resilience.routes import Route

_PORTABLE_SETTINGS = ("temperature", "top_p", "max_tokens", "stop", "parallel_tool_calls")


def _dialect(route: Route) -> str:
    """Models of one dialect read each other's content blocks. Among Claude models the API sorts that out."""
    return route.package if route.package == "langchain_anthropic" else f"{route.package}:{route.name}"


def mark_author(reply: AIMessage, route: Route, primary: Route) -> None:
    if _dialect(route) != _dialect(primary):
        annotate(reply, dialect=_dialect(route))


def hand_over(request: ModelRequest[Any], route: Route, primary: Route) -> ModelRequest[Any]:
    """The request as `route` can take it. What is stored in the thread does not change."""
    target, usual = _dialect(route), _dialect(primary)
    messages: list[AnyMessage] = []
    for message in request.messages:
        if message.type != "ai" or notes(message).get("dialect", usual) == target:
            messages.append(message)
        elif message.text or message.tool_calls or message.invalid_tool_calls:
            messages.append(_plain(message))
    request = request.override(model=route.client, messages=messages)
    if route is primary:
        return request
    if route.package != primary.package:
        request = request.override(
            tools=[tool for tool in request.tools if not _is_built_in(tool)],
            model_settings={k: v for k, v in request.model_settings.items() if k in _PORTABLE_SETTINGS},
        )
    return without_foreign_cache_markers(request, route.client)


def _plain(reply: AIMessage) -> AIMessage:
    """A reply's text and tool calls: thinking, citations and server-side tools are its provider's own."""
    return AIMessage(
        str(reply.text),
        name=reply.name,
        tool_calls=reply.tool_calls,
        invalid_tool_calls=reply.invalid_tool_calls,
    )


def _is_built_in(tool: object) -> bool:
    """Whether the provider runs this tool itself, as with its web search."""
    return isinstance(tool, dict) and tool.get("type", "function") not in ("function", "object", "custom")
