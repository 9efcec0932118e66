"""The keys that middleware keeps in graph state."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar

from langchain.agents.middleware.types import OmitFromSchema

from lc_middleware_kit._graph.config import Agent
from lc_middleware_kit.errors import ConfigurationError

T = TypeVar("T")

KEY_PREFIX = "lc_kit_"
"""Begins the kit's own state keys, which hold nothing that has not passed the guard."""


@dataclass(frozen=True, eq=False)
class _Merge:
    """A reducer that merges dicts. The graph keeps it, and it keeps its owner."""

    owner: object
    __name__ = "merge"

    def __call__(self, current: dict[str, Any], update: dict[str, Any]) -> dict[str, Any]:
        return {**current, **update}


def owned_state(owner: object, key: str, omit: OmitFromSchema, **other_fields: Any) -> Any:
    """A state schema with a dict under `key`, by which `find_owner` finds `owner`."""
    fields = {key: NotRequired[Annotated[dict[str, Any], omit, _Merge(owner)]], **other_fields}
    return TypedDict("KitState", fields)  # type: ignore[operator]


def find_owner(agent: Agent, key: str, kind: type[T]) -> T | None:
    """Find a middleware again in a compiled graph, which keeps no list of them."""
    owner = getattr(getattr(agent.channels.get(key), "operator", None), "owner", None)
    return owner if isinstance(owner, kind) else None


def check_version(what: str, stored: Mapping[str, Any], supported: int) -> None:
    """Refuse data from a later release rather than misread it."""
    if (version := stored.get("version")) != supported:
        raise ConfigurationError(
            f"{what} has format version {version!r}, and this release reads version {supported}. "
            "Upgrade lc-middleware-kit to the release that wrote it."
        )


def read_state(state: Mapping[str, Any], key: str, supported: int) -> Any:
    """A middleware's record in graph state, or None if the thread has none."""
    if (stored := state.get(key)) is not None:
        check_version(f"This thread's {key}", stored, supported)
    return stored
