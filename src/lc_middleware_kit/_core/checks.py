"""Checks of numeric options."""

import math

from lc_middleware_kit.errors import ConfigurationError

_LONGEST_WAIT = 1_000_000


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
