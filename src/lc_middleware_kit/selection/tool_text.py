"""What a tool says about itself, whichever form LangChain was given it in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from lc_middleware_kit.errors import ConfigurationError

ToolLike: TypeAlias = BaseTool | Callable[..., Any] | dict[str, Any]


class ToolText(NamedTuple):
    """The searchable text of one tool."""

    name: str
    description: str
    parameters: str
    examples: tuple[str, ...]


def read_tool(tool: ToolLike, examples: Mapping[str, tuple[str, ...]]) -> ToolText:
    """Collect a tool's text. Its MCP server's name, if any, counts with its parameters."""
    spec = _function_spec(tool)
    words = list(_schema_words(spec.get("parameters")))
    if isinstance(tool, BaseTool):
        spec = {**spec, "name": tool.name, "description": tool.description or spec.get("description")}
        server = ((tool.metadata or {}).get("mcp") or {}).get("server") or ""
        words.append(str(server.get("name", "") if isinstance(server, dict) else server))
    name = spec.get("name")
    if not isinstance(name, str) or not name.strip():
        raise ConfigurationError(
            f"Cannot rank this {type(tool).__name__}: pass a BaseTool, a function or a schema with a name."
        )
    return ToolText(name, spec.get("description") or "", "\n".join(words), examples.get(name, ()))


def _function_spec(tool: ToolLike) -> Mapping[str, Any]:
    if isinstance(tool, dict) and tool.keys().isdisjoint({"name", "title", "toolSpec"}):
        return tool.get("function") or {**tool, "name": _provider_tool_name(tool)}
    if isinstance(tool, BaseTool | dict) or callable(tool):
        converted = convert_to_openai_tool(tool)
        return converted.get("function") or converted
    return {}


def _provider_tool_name(tool: dict[str, Any]) -> str | None:
    """Name a tool such as `{"type": "web_search"}` or `{"google_search": {}}`, but no bare JSON schema."""
    if "properties" in tool:
        return None
    return tool.get("type") or next((key for key, value in tool.items() if isinstance(value, dict)), None)


def _schema_words(schema: object) -> Iterator[str]:
    """Yield the property names, descriptions and choices of a JSON schema, at any depth."""
    if isinstance(schema, list):
        for member in schema:
            yield from _schema_words(member)
    elif isinstance(schema, dict):
        for keyword, value in schema.items():
            if keyword == "properties" and isinstance(value, dict):
                yield from value
                yield from _schema_words(list(value.values()))
            elif keyword == "description" and isinstance(value, str):
                yield value
            elif keyword == "enum":
                yield from (choice for choice in value if isinstance(choice, str))
            else:
                yield from _schema_words(value)


def fingerprint(tools: Sequence[ToolLike]) -> list[object]:
    """Return a value that equals its `snapshot` for as long as the tools' text is unchanged.

    It is compared, not hashed: hashing would have to serialise every schema on every query.
    """
    # `isinstance` on an abstract pydantic class is slow, so ask once per class.
    tool_classes = {cls for cls in set(map(type, tools)) if issubclass(cls, BaseTool)}
    items: Sequence[Any] = tools
    return [
        (tool.name, tool.description, tool.args_schema, tool.metadata and tool.metadata.get("mcp"))
        if type(tool) in tool_classes
        else (tool, getattr(tool, "__name__", None), tool.__doc__)
        for tool in items
    ]


def snapshot(value: Any) -> Any:
    """Copy the containers in a fingerprint, so that a schema edited in place no longer equals it."""
    if isinstance(value, dict):
        return {key: snapshot(member) for key, member in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(snapshot, value))
    return value
