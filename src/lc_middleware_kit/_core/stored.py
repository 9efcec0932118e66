"""The format version of what the kit stores."""

from collections.abc import Mapping
from typing import Any

from lc_middleware_kit.errors import ConfigurationError

LATE_RESULTS = "lc_kit_late_results_v1"
"""State key: by action id, the results that the approval layer gave to calls that a message left behind."""


def check_version(what: str, stored: Mapping[str, Any], supported: int) -> None:
    """Refuse data from a later release rather than misread it."""
    if (version := stored.get("version")) != supported:
        raise ConfigurationError(
            f"{what} has format version {version!r}, and this release reads version {supported}. "
            "Upgrade lc-middleware-kit to the release that wrote it."
        )


def read_state(state: Mapping[str, Any], key: str, supported: int) -> Any:
    """A layer's record in graph state, or None if the thread has none."""
    if (stored := state.get(key)) is not None:
        check_version(f"This thread's {key}", stored, supported)
    return stored
