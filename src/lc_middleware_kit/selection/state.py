"""What a thread keeps of its latest selection."""

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired, TypedDict

from langchain.agents.middleware import AgentState
from langchain.agents.middleware.types import PrivateStateAttr

from lc_middleware_kit._messages.thinking import checksum
from lc_middleware_kit._messages.turns import Request, turn_start

KEY = "lc_kit_selection"
VERSION = 1


class Selection(TypedDict):
    version: int
    turn: str | None
    chosen: list[str] | None  # None is every tool.
    catalogue: str  # A checksum of the names that there were to choose from,
    size: int  # and their number.
    prefix: str | None  # Names the tool list for thinking blocks. None until a tool is first left out.
    refuse: list[str]  # Tools that were left out and that the latest reply calls.
    worst_first: NotRequired[
        list[str]
    ]  # With every tool on offer, what a model that takes fewer goes without.


class SelectorState(AgentState[Any]):
    lc_kit_selection: NotRequired[Annotated[Selection, PrivateStateAttr]]


def new_selection(turn: str | None, chosen: list[str] | None, candidates: Sequence[str]) -> Selection:
    return Selection(
        version=VERSION,
        turn=turn,
        chosen=chosen,
        catalogue=_name_of(candidates),
        size=len(candidates),
        prefix=None,
        refuse=[],
    )


def turn_of(request: Request) -> str | None:
    """Chat interfaces edit a message under its old id, so the text is part of a turn's identity."""
    messages = request.state["messages"]
    start = turn_start(messages)
    return f"{messages[start].id}:{checksum(messages[start].text)}" if start >= 0 else None


def still_holds(selection: Selection, turn: str | None, candidates: Sequence[str]) -> bool:
    """False in a new turn, and once outer middleware adds or swaps tools. Taking some away is no reason."""
    if turn not in (None, selection["turn"]):  # None: stock summarisation has removed the user's message.
        return False
    if selection["catalogue"] == _name_of(candidates):
        return True
    chosen = selection["chosen"]
    return len(candidates) < selection["size"] and not (chosen and set(chosen).isdisjoint(candidates))


def next_prefix(before: str | None, offered: Sequence[str]) -> str:
    """A list that comes back gets a new name, since the thinking made under it is already dropped."""
    changes, _, old = (before or "0:").partition(":")
    new = _name_of(offered)
    return f"{int(changes) + (new != old)}:{new}"


def _name_of(tools: Sequence[str]) -> str:
    return checksum("\n".join(tools))
