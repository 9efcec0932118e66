"""Events as JSON Lines, and back."""

import json
import os
import threading
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import TextIO

from lc_middleware_kit._core.stored import check_version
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
                with self._target.open("ab", buffering=0) as file:
                    file.write(line.encode())
            else:
                self._target.write(line)
                self._target.flush()


def read_events(path: str | os.PathLike[str]) -> Iterator[Event]:
    """Read what a `JsonLinesSink` wrote, in this release or an earlier one.

    Raises:
        ConfigurationError: At a line that is no event, or one in a later format.
    """
    with open(path, encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield _parse(line, f"Line {number} of {path}")


def _parse(line: str, where: str) -> Event:
    try:
        record = json.loads(line)
        check_version(where, record, VERSION)
        known = {name: record[name] for name in _FIELDS if name in record}
        return Event(**{**known, "tools": tuple(known.get("tools", ()))})
    except (json.JSONDecodeError, AttributeError, TypeError) as error:
        raise ConfigurationError(f"{where} is not an event: {error}") from error
