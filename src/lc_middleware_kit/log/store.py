"""The bounded log."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from lc_middleware_kit._core.turn import Request, thread_id, turn_id
from lc_middleware_kit.log.events import Event, Kind


class ExecutionLog:
    """Keeps the latest events."""

    def __init__(self, *, max_events: int = 10_000, sinks: Iterable[Callable[[Event], object]] = ()) -> None:
        self._events: deque[Event] = deque(maxlen=max_events)

    def add(self, event: Event) -> None:
        """Keep an event."""
        self._events.append(event)

    def record(self, request: Request, kind: Kind, name: str, outcome: str, **details: Any) -> None:
        """Add an event about a model or tool call, under that call's thread and turn."""
        self.add(
            Event(
                kind=kind,
                name=name,
                outcome=outcome,
                thread_id=thread_id(request),
                turn_id=turn_id(request),
                **details,
            )
        )

    def events(self, thread_id: str | None = None, kind: Kind | None = None) -> list[Event]:
        """The events, oldest first."""
        return [e for e in list(self._events) if thread_id in (None, e.thread_id) and kind in (None, e.kind)]
