"""Events that happen inside another call: those of inner layers, and those of subagents."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

from lc_middleware_kit._messages.turns import Request, thread_id, turn_id
from lc_middleware_kit.log.events import Event

_watchers: ContextVar[tuple[tuple[object, list[Event]], ...]] = ContextVar("lc_kit_watchers", default=())
_outer_turn: ContextVar[tuple[str | None, str | None] | None] = ContextVar("lc_kit_turn", default=None)


@contextmanager
def watching(log: object) -> Iterator[list[Event]]:
    """Collect what the layers inside the current call add to a log."""
    seen: list[Event] = []
    token = _watchers.set((*_watchers.get(), (log, seen)))
    try:
        yield seen
    finally:
        _watchers.reset(token)


def tell_watchers(log: object, event: Event) -> None:
    for watched, seen in _watchers.get():
        if watched is log:
            seen.append(event)


@contextmanager
def inside_turn(request: Request) -> Iterator[None]:
    """A subagent's task looks like a user's message, but what it spends belongs to this call's turn."""
    thread, outer = thread_id(request), _outer_turn.get()
    token = _outer_turn.set(outer if outer and outer[0] == thread else (thread, turn_id(request)))
    try:
        yield
    finally:
        _outer_turn.reset(token)


def in_outer_turn(event: Event) -> Event:
    thread, turn = _outer_turn.get() or (None, None)
    if turn in (None, event.turn_id) or thread != event.thread_id:
        return event
    return replace(event, turn_id=turn)
