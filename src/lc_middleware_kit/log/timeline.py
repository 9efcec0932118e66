"""Events as text for a person to read."""

from collections.abc import Iterable
from datetime import datetime

from lc_middleware_kit.log.events import Event, printable
from lc_middleware_kit.log.totals import Totals


def render(events: Iterable[Event]) -> str:
    """Group events by thread and turn, each turn under its totals."""
    threads: dict[str | None, dict[str | None, list[Event]]] = {}
    for event in events:
        threads.setdefault(event.thread_id, {}).setdefault(event.turn_id, []).append(event)
    lines = []
    for thread, turns in threads.items():
        lines.append(f"thread {printable(thread)}")
        for number, turn in enumerate(turns.values(), 1):
            totals = Totals()
            for event in turn:
                totals.add(event)
            lines.append(f"  turn {number}: {totals}")
            lines += [f"    {_clock(event.time)} {event}" for event in turn]
    return "\n".join(lines) or "(no events)"


def _clock(time: float) -> str:
    return datetime.fromtimestamp(time).time().isoformat("milliseconds")
