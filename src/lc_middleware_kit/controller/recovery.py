"""Keeps from the model what failed this turn and would fail every later one. Nothing is deleted."""

from collections.abc import Sequence
from itertools import takewhile

from langchain.agents.middleware import PIIDetectionError
from langchain_core.messages import AnyMessage, BaseMessage, RemoveMessage, ToolMessage

from lc_middleware_kit._messages.metadata import METADATA_KEY, add_metadata, kit_metadata
from lc_middleware_kit._messages.tokens import count_message
from lc_middleware_kit._messages.tool_results import outcome_of
from lc_middleware_kit._messages.trimming import mark_if_full, starting_at
from lc_middleware_kit._messages.turns import is_from_user
from lc_middleware_kit._models.failures import blames_a_setting, reason_of
from lc_middleware_kit.errors import KitError

_RESULT_WITHHELD = (
    "[The tool ran. Its result was withheld, because the model could not take it. Ask for less.]"
)
_MESSAGE_WITHHELD = "[This message was withheld, because the model could not take it. Nothing was done.]"
_ORIGINAL = "withheld_content"
_LINE_OF_TEXT = 1000
_REFUSALS_IN_A_ROW = 3


def repairs(error: Exception, messages: Sequence[AnyMessage]) -> list[BaseMessage]:
    """The update to `messages` that puts a note in place of what the model could not take."""
    if not messages:
        return []
    unread = list(takewhile(lambda message: message.type != "ai", reversed(messages)))
    is_first_call = is_from_user(messages[-1])
    if isinstance(error, PIIDetectionError):
        # The guard keeps nothing that it blocks. Stock PIIMiddleware leaves the raw value in the thread.
        if isinstance(error, KitError):
            return []
        return [RemoveMessage(str(messages[-1].id))] if is_first_call else [*_withheld(unread)]
    if (reason := reason_of(error)) not in ("context_overflow", "invalid_request", "refusal"):
        return []
    is_outage = isinstance(error, KitError) and error.code == "model_unavailable"
    if is_outage or (reason == "invalid_request" and any(map(blames_a_setting, (error, error.__cause__)))):
        return []
    # A short result is an unlikely cause. It goes only if the next turn fails as well.
    suspects = unread if is_first_call or reason == "refusal" else [m for m in unread if not _is_short(m)]
    notes = {note.id: note for note in _withheld(suspects)}
    if reason == "context_overflow" and unread:
        freed = sum(count_message(message) for message in suspects if message.id in notes)
        last = notes.get(messages[-1].id, messages[-1])
        if (marked := mark_if_full(messages, last, freed)) is not last:
            notes[marked.id] = marked
    elif reason == "refusal" and is_first_call and sum(map(_is_note, unread)) >= _REFUSALS_IN_A_ROW - 1:
        # The filter objects to something earlier, and would refuse every later turn.
        notes[messages[-1].id] = starting_at(messages[-1], notes.get(messages[-1].id, messages[-1]))
    return list(notes.values())


def as_written(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """The messages, with the user's own words in place of each note."""
    return [_original(message) if _is_note(message) else message for message in messages]


def _withheld(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    notes: list[AnyMessage] = []
    for message in messages:
        if message.content in (_RESULT_WITHHELD, _MESSAGE_WITHHELD):
            continue
        if isinstance(message, ToolMessage) and outcome_of(message) in ("success", "error"):
            kept = {"content": message.content, "artifact": message.artifact}
            notes.append(message.model_copy(update={"content": _RESULT_WITHHELD, "artifact": kept}))
        elif message.type == "human":
            note = message.model_copy(update={"content": _MESSAGE_WITHHELD})
            notes.append(add_metadata(note, **{_ORIGINAL: message.content}))
    return notes


def _original(note: AnyMessage) -> AnyMessage:
    facts = dict(kit_metadata(note))
    content = facts.pop(_ORIGINAL)
    return note.model_copy(
        update={"content": content, "response_metadata": {**note.response_metadata, METADATA_KEY: facts}}
    )


def _is_note(message: AnyMessage) -> bool:
    return _ORIGINAL in kit_metadata(message)


def _is_short(message: AnyMessage) -> bool:
    return isinstance(message.content, str) and len(message.content) < _LINE_OF_TEXT
