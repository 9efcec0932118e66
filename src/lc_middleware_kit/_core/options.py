"""Checks of options that several layers take."""

from collections.abc import Iterable

from langchain_core.tools import BaseTool

from lc_middleware_kit.errors import ConfigurationError

Names = str | Iterable[str | BaseTool]


def names(option: str, value: Names) -> frozenset[str]:
    """Read an option that lists names. A lone string is one name, never its letters."""
    items = [value] if isinstance(value, str) else value
    found = [item.name if isinstance(item, BaseTool) else item for item in items]
    if not all(isinstance(name, str) and name for name in found):
        raise ConfigurationError(f"{option} must list names, as non-empty strings.")
    return frozenset(found)
