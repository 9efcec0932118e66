"""Checks of the options that middleware takes."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from lc_middleware_kit.errors import ConfigurationError

_LONGEST_WAIT = 1_000_000


class Named(Protocol):
    """A tool, as far as an option needs it."""

    name: str


Names = str | Iterable[str | Named]


def names(option: str, value: Names) -> frozenset[str]:
    """Read an option that lists names. A lone string is one name, never its letters."""
    items = [value] if isinstance(value, str) or hasattr(value, "name") else value
    # A mapping would be read by its keys alone, so {"send_email": False} would mean its opposite.
    if isinstance(items, Mapping) or not isinstance(items, Iterable):
        raise ConfigurationError(f"{option} must be a list of names, not a {type(value).__name__}.")
    found: list[Any] = [getattr(item, "name", item) for item in items]
    if not all(isinstance(name, str) and name for name in found):
        raise ConfigurationError(f"{option} must list names, as non-empty strings.")
    return frozenset(found)


def whole(option: str, value: object, least: int = 0) -> int:
    if type(value) is not int or value < least:
        raise ConfigurationError(f"{option} must be a whole number from {least} up, not {value!r}.")
    return value


def number(option: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise ConfigurationError(f"{option} must be a finite number from 0 up, not {value!r}.")
    return value


def time_limit(option: str, value: object) -> float | None:
    """Seconds, or None for no limit. Locks and sockets cannot wait for as long as a huge number asks."""
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= _LONGEST_WAIT:
        raise ConfigurationError(
            f"{option} must be a number of seconds above 0 and up to {_LONGEST_WAIT:,}, "
            f"or None for no limit, not {value!r}."
        )
    return value
