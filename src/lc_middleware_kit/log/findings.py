"""What the guard has found, added up."""

from collections import Counter
from collections.abc import Iterable

from lc_middleware_kit.log.events import Event


def count_findings(events: Iterable[Event]) -> Counter[tuple[str, str]]:
    """Count the values that the guard found, by type and source, such as `("email", "tool")`.

    Args:
        events: Those of `ExecutionLog.events()`, or of `read_events` for a file.
    """
    counts: Counter[tuple[str, str]] = Counter()
    for event in events:
        if event.kind == "pii" and event.outcome != "refused":  # A refusal is about a tool.
            counts[event.name, event.reason or ""] += event.count
    return counts
