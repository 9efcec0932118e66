"""Finding a layer again in a compiled graph, which keeps no list of its middleware."""

from dataclasses import dataclass
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar

from langchain.agents.middleware.types import OmitFromSchema

from lc_middleware_kit._core.upstream import Agent

T = TypeVar("T")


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
    return state_with(fields)


def state_with(fields: dict[str, Any]) -> Any:
    return TypedDict("KitState", fields)  # type: ignore[operator]


def find_owner(agent: Agent, key: str, kind: type[T]) -> T | None:
    owner = getattr(getattr(agent.channels.get(key), "operator", None), "owner", None)
    return owner if isinstance(owner, kind) else None
