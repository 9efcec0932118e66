"""Checks of numeric options."""

import math

from lc_middleware_kit.errors import ConfigurationError


def whole(option: str, value: object, least: int = 0) -> int:
    if type(value) is not int or value < least:
        raise ConfigurationError(f"{option} must be a whole number from {least} up, not {value!r}.")
    return value


def number(option: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise ConfigurationError(f"{option} must be a finite number from 0 up, not {value!r}.")
    return value


def time_limit(option: str, value: object) -> float | None:
    if value == 0:
        raise ConfigurationError(f"{option} must be a number of seconds above 0, or None for no limit.")
    return None if value is None else number(option, value)
