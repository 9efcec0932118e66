"""A thread that a model can no longer take goes on without its older part, which stays in state."""

from collections.abc import Sequence
from itertools import accumulate

from langchain_core.messages import AnyMessage, HumanMessage

from lc_middleware_kit._messages.metadata import add_metadata, kit_metadata
from lc_middleware_kit._messages.thinking import drop_thinking
from lc_middleware_kit._messages.tokens import count_message
from lc_middleware_kit._messages.turns import is_from_user

_MARK = "history_starts_at"
_NOTE = "[The earlier conversation was left out, because the model could not take it. Ask rather than guess.]"


def mark_if_full(messages: Sequence[AnyMessage], last: AnyMessage, freed: int) -> AnyMessage:
    """After an overflow, have the `last` message say where to start, unless enough tokens were `freed`."""
    sent = messages[_bounds(messages)[0] :]
    before = [0, *accumulate(map(count_message, sent))]
    turns = [index for index, message in enumerate(sent) if index and is_from_user(message)]
    if not turns or freed * 10 >= before[-1]:
        return last
    start = next((index for index in turns if before[index] * 2 >= before[-1]), turns[-1])
    return starting_at(sent[start], last)


def starting_at(first: AnyMessage, last: AnyMessage) -> AnyMessage:
    """A copy of the `last` message, which says that nothing before `first` is to be sent."""
    return add_metadata(last.model_copy(), **{_MARK: first.id})


def trimmed(messages: list[AnyMessage]) -> list[AnyMessage]:
    """The history from where the latest mark says. The same list, if there is none."""
    start, marked = _bounds(messages)
    if not start:
        return messages
    kept = [
        m
        for m in messages[:start]
        if m.type == "system" or m.additional_kwargs.get("lc_source") == "summarization"
    ]
    note = HumanMessage(_NOTE, additional_kwargs={"lc_source": "trimming"})
    return [*kept, note, *drop_thinking(messages[start:marked]), *messages[marked:]]


def _bounds(messages: Sequence[AnyMessage]) -> tuple[int, int]:
    """Where the history starts, and where the message that says so is."""
    for marked in range(len(messages) - 1, -1, -1):
        if messages[marked].response_metadata and (first := kit_metadata(messages[marked]).get(_MARK)):
            return next((index for index in range(marked + 1) if messages[index].id == first), 0), marked
    return 0, 0
