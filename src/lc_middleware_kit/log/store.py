"""The bounded log."""

import inspect
import logging
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from copy import copy
from typing import Any, TypeAlias, get_args

from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._messages.turns import Request, thread_id, turn_id
from lc_middleware_kit._options import whole
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log.events import Event, Kind
from lc_middleware_kit.log.nesting import in_outer_turn, tell_watchers
from lc_middleware_kit.log.timeline import render
from lc_middleware_kit.log.totals import Totals

Sink: TypeAlias = Callable[[Event], object]

logger = logging.getLogger("lc_middleware_kit.log")


class ExecutionLog:
    """Keeps the latest events, adds them up and hands each to the sinks. Printing it gives a timeline.

    It may be shared by any number of layers, agents and threads.

    Args:
        max_events: How many events to keep. Totals are kept for as many threads, and as many turns.
        sinks: Plain functions that get each event as it is added. One that raises is reported to
            Python logging and fails nothing.
    """

    def __init__(self, *, max_events: int = 10_000, sinks: Iterable[Sink] = ()) -> None:
        whole("max_events", max_events, 1)
        self._sinks = _checked(sinks)
        self._failing: set[int] = set()
        self._lock = threading.Lock()
        self._events: deque[Event] = deque(maxlen=max_events)
        self._total = Totals()
        self._by_thread: LRUCache[Hashable, Totals] = LRUCache(max_events)
        self._by_turn: LRUCache[Any, Totals] = LRUCache(max_events)
        self._latest_turn: LRUCache[str, str] = LRUCache(max_events)

    def add(self, event: Event) -> None:
        """Keep an event, and hand it to the sinks."""
        event, thread = in_outer_turn(event), event.thread_id
        with self._lock:
            self._events.append(event)
            self._total.add(event)
            _count(self._by_thread, thread, event)
            _count(self._by_turn, (thread, event.turn_id), event)
            if thread is not None and event.turn_id is not None:
                self._latest_turn.put(thread, event.turn_id)
        tell_watchers(self, event)
        for index, sink in enumerate(self._sinks):
            self._deliver(index, sink, event)

    def record(self, request: Request, kind: Kind, name: str, outcome: str, **details: Any) -> None:
        """Add an event about a model or tool call, under that call's thread and turn."""
        thread, turn = thread_id(request), turn_id(request)
        if turn is None and thread is not None:
            turn = self._latest_turn.get(thread)
        self.add(Event(kind=kind, name=name, outcome=outcome, thread_id=thread, turn_id=turn, **details))

    def events(self, thread_id: str | None = None, kind: Kind | None = None) -> list[Event]:
        """The events that are still kept, oldest first: all, or those of one thread or kind."""
        if kind is not None and kind not in get_args(Kind):
            raise ConfigurationError(f"Unknown kind {kind!r}. The kinds are: {', '.join(get_args(Kind))}.")
        thread = None if thread_id is None else str(thread_id)
        with self._lock:
            events = list(self._events)
        return [event for event in events if thread in (None, event.thread_id) and kind in (None, event.kind)]

    def totals(self, thread_id: str | None = None) -> Totals:
        """The totals of one thread, or of the whole log. They include events that are no longer kept."""
        with self._lock:
            return copy(self._total if thread_id is None else self._by_thread.get(str(thread_id)) or Totals())

    def turns(self, thread_id: str | None) -> dict[str | None, Totals]:
        """The totals of each turn of a thread, by `turn_id`, oldest first. None is runs with no thread."""
        wanted = None if thread_id is None else str(thread_id)
        with self._lock:
            return {
                turn: copy(totals) for (thread, turn), totals in self._by_turn.items() if thread == wanted
            }

    def timeline(self, thread_id: str | None = None) -> str:
        """The events that are still kept as text, grouped by thread and turn, in local time."""
        return render(self.events(thread_id))

    def __str__(self) -> str:
        return self.timeline()

    def __repr__(self) -> str:
        return f"<ExecutionLog: {len(self._events)} events>"

    def _deliver(self, index: int, sink: Sink, event: Event) -> None:
        try:
            sink(event)
        except Exception as error:
            # Once for each outage, or a dead collector would flood the application's log.
            if index not in self._failing:
                self._failing.add(index)
                name = getattr(sink, "__name__", type(sink).__name__)
                logger.warning("The sink %s raised %s and is missing events.", name, type(error).__name__)
        else:
            self._failing.discard(index)


def own_or_given(log: ExecutionLog | None) -> ExecutionLog:
    """Read a layer's `log` option."""
    if log is not None and not isinstance(log, ExecutionLog):
        raise ConfigurationError(f"log must be an ExecutionLog, not a {type(log).__name__}.")
    return ExecutionLog() if log is None else log


def _count(table: LRUCache[Any, Totals], key: Hashable, event: Event) -> None:
    (table.get(key) or table.setdefault(key, Totals())).add(event)


def _checked(sinks: Iterable[Sink]) -> tuple[Sink, ...]:
    if not isinstance(sinks, Iterable):
        raise ConfigurationError("sinks must be a list, even of one: sinks=[my_sink].")
    found = tuple(sinks)
    for sink in found:
        if not callable(sink) or isinstance(sink, type):
            raise ConfigurationError(f"A sink is a function or instance that takes an event, not {sink!r}.")
        if inspect.iscoroutinefunction(sink) or inspect.iscoroutinefunction(type(sink).__call__):
            raise ConfigurationError("A sink cannot be async. Have a plain function put events on a queue.")
    return found
