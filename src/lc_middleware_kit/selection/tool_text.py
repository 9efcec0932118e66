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


class Fingerprint(NamedTuple):
    """What a catalogue's text is made from.

    It is taken at every query, so it is compared rather than hashed, and held in columns: unchanged
    strings and schemas then compare by identity, and a thousand tools allocate four lists.
    """

    names: list[str]
    descriptions: list[str]
    schemas: list[object]
    others: list[tuple[int, object, object, object]]

    @classmethod
    def of(cls, tools: Sequence[Any]) -> "Fingerprint":
        """Take the fingerprint of `tools`."""
        # `isinstance` on an abstract pydantic class is slow, so ask once per class.
        other_types = {kind for kind in set(map(type, tools)) if not issubclass(kind, BaseTool)}
        others: list[tuple[int, object, object, object]] = []
        if other_types:
            others = [
                (position, tool, getattr(tool, "__name__", None), tool.__doc__)
                for position, tool in enumerate(tools)
                if type(tool) in other_types
            ]
            tools = [tool for tool in tools if type(tool) not in other_types]
        return cls(
            [tool.name for tool in tools],
            [tool.description for tool in tools],
            [tool.args_schema for tool in tools],
            others,
        )

    def frozen(self) -> "Fingerprint":
        """Return a copy that stops being equal when a dict tool is edited in place."""
        return self._replace(others=_copy_containers(self.others))


def _copy_containers(value: Any) -> Any:
    # Not `deepcopy`, which would copy the object behind a bound method.
    if isinstance(value, dict):
        return {key: _copy_containers(member) for key, member in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_copy_containers, value))
    return value
