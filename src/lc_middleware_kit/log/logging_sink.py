"""Events as records of Python's `logging`."""

import logging

from lc_middleware_kit.log.events import Event, printable

_TROUBLE_KINDS = frozenset({"retry", "fallback", "circuit", "limit"})
_TROUBLE_OUTCOMES = frozenset({"error", "unknown", "fallback", "refused", "blocked"})


class LoggingSink:
    """Writes each event as one line: at `WARNING` when something went wrong, otherwise at `INFO`.

    The record's `lc_kit_event` attribute is the `Event`, for structured formatters.

    Args:
        logger: A logger, or its name.
    """

    def __init__(self, logger: logging.Logger | str = "lc_middleware_kit.events") -> None:
        self._logger = logging.getLogger(logger) if isinstance(logger, str) else logger

    def __call__(self, event: Event) -> None:
        trouble = event.kind in _TROUBLE_KINDS or event.outcome in _TROUBLE_OUTCOMES
        self._logger.log(
            logging.WARNING if trouble else logging.INFO,
            "%s thread=%s turn=%s",
            event,
            printable(event.thread_id),
            printable(event.turn_id),
            extra={"lc_kit_event": event},
        )
