"""What a tool says about itself, whichever form LangChain was given it in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from lc_middleware_kit.errors import ConfigurationError

ToolLike: TypeAlias = BaseTool | Callable[..., Any] | Mapping[str, Any]


class ToolText(NamedTuple):
    """The searchable text of one tool."""

    name: str
    description: str
    parameters: str
    examples: tuple[str, ...]


def read_tool(tool: ToolLike, examples: Mapping[str, tuple[str, ...]]) -> ToolText:
    """Collect a tool's text. A provider's built-in tool that has no name goes by its type."""
    if isinstance(tool, Mapping) and "name" not in tool and "title" not in tool and "type" in tool:
        spec = tool.get("function") or {"name": tool["type"], **tool}
    else:
        try:
            converted = convert_to_openai_tool(tool)
        except ValueError as error:
            raise ConfigurationError(
                f"Cannot rank this {type(tool).__name__}: pass a BaseTool, a function or a schema with a name."
            ) from error
        spec = converted.get("function", converted)
    name = tool.name if isinstance(tool, BaseTool) else spec["name"]
    parameters = " ".join(_schema_words(spec.get("parameters")))
    return ToolText(name, spec.get("description") or "", parameters, examples.get(name, ()))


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
        (tool.name, tool.description, tool.args_schema or type(tool))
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
