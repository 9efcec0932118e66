"""The check of numeric options."""

import math
from typing import Any

from lc_middleware_kit.errors import ConfigurationError


def check_number(
    option: str, value: Any, *, whole: bool = False, least: float | None = 0, optional: bool = False
) -> None:
    """Refuse all but a finite number of at least `least`, or above zero when that is None."""
    if value is None and optional:
        return
    is_number = isinstance(value, int if whole else int | float) and not isinstance(value, bool)
    if is_number and math.isfinite(value) and (value > 0 if least is None else value >= least):
        return
    kind = "a whole number" if whole else "a number"
    bound = "above 0" if least is None else f"of at least {least:g}"
    raise ConfigurationError(
        f"{option} must be {kind} {bound}{', or None' if optional else ''}: got {value!r}."
    )
