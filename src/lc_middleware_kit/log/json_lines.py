"""Events as JSON Lines, and back."""

import json
import os
import threading
import warnings
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, TextIO

from lc_middleware_kit._graph.state import check_version
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log.events import Event

# A new field keeps the version, since readers skip what they do not know.
VERSION = 1
_FIELDS = tuple(field.name for field in fields(Event))


class JsonLinesSink:
    """Appends each event as one JSON object, with the format's `version`.

    A file is opened for each event, so it may be rotated, or shared by several processes.

    Args:
        target: A file's path, or an open text stream such as `sys.stdout`.
    """

    def __init__(self, target: str | os.PathLike[str] | TextIO) -> None:
        self._target = Path(target).absolute() if isinstance(target, str | os.PathLike) else target
        self._lock = threading.Lock()
        try:
            self._write("")
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise ConfigurationError(f"Cannot write events to {target!r}: {error}") from error

    def __call__(self, event: Event) -> None:
        record = {"version": VERSION, **{name: getattr(event, name) for name in _FIELDS}}
        self._write(json.dumps(record, separators=(",", ":")) + "\n")

    def _write(self, line: str) -> None:
        with self._lock:
            if isinstance(self._target, Path):
                with self._target.open("a+b", buffering=0) as file:
                    # A crash may have left half a line, which this event must not join.
                    if line and file.seekable() and file.tell():
                        file.seek(-1, os.SEEK_END)
                        line = line if file.read(1) == b"\n" else f"\n{line}"
                    file.write(line.encode())
            else:
                self._target.write(line)
                self._target.flush()


def read_events(path: str | os.PathLike[str]) -> Iterator[Event]:
    """Read what a `JsonLinesSink` wrote, in this release or an earlier one.

    A line that a crash cut short is skipped with a warning.

    Raises:
        ConfigurationError: At a line that is no event, or one in a later format.
    """
    with open(path, encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            where = f"Line {number} of {path}"
            try:
                yield from [_parse(json.loads(line), where)] if line.strip() else ()
            except json.JSONDecodeError as error:
                if not line.startswith(("{", "\0")):
                    raise ConfigurationError(f"{where} is not an event: {error}") from error
                warnings.warn(f"{where} was cut short, as by a crash, and is skipped.", stacklevel=2)


def _parse(record: Any, where: str) -> Event:
    try:
        check_version(where, record, VERSION)
        known = {name: record[name] for name in _FIELDS if name in record}
        return Event(**{**known, "tools": tuple(known.get("tools", ()))})
    except (AttributeError, TypeError) as error:
        raise ConfigurationError(f"{where} is not an event: {error}") from error
