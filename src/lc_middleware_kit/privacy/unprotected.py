"""What the guard does from inside the graph, when `protect` has not put a door on it."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage, RemoveMessage

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.notes import annotate, notes
from lc_middleware_kit._core.turn import turn_start
from lc_middleware_kit.detection import TextTooLongError
from lc_middleware_kit.privacy.errors import PIIDetectionError
from lc_middleware_kit.privacy.session import Session, checksum, is_scrubbed
from lc_middleware_kit.privacy.vault import VAULT

BLOCKED = "lc_kit_blocked_v1"
"""State key: why this turn's input was refused. A node can remove the input or raise, but not both."""


async def scrub_state(session: Session, state: Mapping[str, Any], io: IO) -> dict[str, Any]:
    """Scrub the messages that are new or were changed, and mask the last turn's reply again."""
    messages: list[BaseMessage] = state["messages"]
    start = turn_start(messages)
    session.turn_id = messages[start].id if start >= 0 else None
    remasked = masked_again(messages) if session.vault else []
    new = [m for m in messages if not is_scrubbed(m) and not any(m.id == other.id for other in remasked)]
    try:
        admitted = await session.admit(io, new)
    except (PIIDetectionError, TextTooLongError) as error:
        if session.is_inside:  # A subagent's state ends with its run.
            raise
        removed = [RemoveMessage(str(message.id)) for message in new]
        return {"messages": [*remasked, *removed], BLOCKED: [error.code, *error.args]}
    return {"messages": [*remasked, *admitted], BLOCKED: None, **session.vault.unsaved(state.get(VAULT))}


def masked_again(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """The replies that `restore_reply` left in state, as the model wrote them."""
    restored = [m for m in messages if notes(m).get("restored") and notes(m)["restored"] == checksum(m)]
    return [_with_content(message, notes(message)["masked"], restored=None) for message in restored]


def raise_if_blocked(session: Session, state: Mapping[str, Any]) -> None:
    if state.get(BLOCKED) and not session.is_inside:
        code, *args = state[BLOCKED]
        raise (PIIDetectionError if code == PIIDetectionError.code else TextTooLongError)(*args)


def restore_reply(session: Session, state: Mapping[str, Any]) -> dict[str, Any] | None:
    reply = state["messages"][-1] if state["messages"] else None
    if session.is_inside or reply is None or (content := session.restore(reply).content) == reply.content:
        return None
    restored = _with_content(reply, content, masked=reply.content)
    return {"messages": [annotate(restored, restored=checksum(restored))]}


def _with_content(message: BaseMessage, content: Any, **facts: Any) -> BaseMessage:
    return annotate(message.model_copy(update={"content": content}), **facts)
