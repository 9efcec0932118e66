"""What `scan` and `mask` do with one file."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from lc_middleware_kit.command.document import Document, Place, Rules
from lc_middleware_kit.errors import KitError
from lc_middleware_kit.masking.keys import Keyring

STDIN = "-"

_CONTROL = re.compile(r"[\0-\x1f\x7f-\x9f]")

Write = Callable[[str], object]
OnProgress = Callable[[int], None]
"""Told how many of a file's bytes have been read."""


@dataclass(frozen=True)
class File:
    """A file to read. `name` is its path below the folder that was given."""

    path: str
    name: str
    size: int


@dataclass
class Outcome:
    findings: int = 0
    errors: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    """It is sent to other processes, so it holds plain data."""

    rules: Rules

    def run(self, file: File, write: Write, on_progress: OnProgress) -> Outcome:
        outcome = Outcome()
        try:
            with self._opened(file, on_progress) as document:
                outcome.errors += (f"{part.place}: {part.error}" for part in document.parts if part.error)
                outcome.findings = self._write(file, document, write)
        except BrokenPipeError:
            raise
        except OSError as error:
            is_other = error.filename not in (None, file.path)
            outcome.errors.append(f"{error.filename}: {error.strerror}" if is_other else str(error.strerror))
        except KitError as error:
            outcome.errors.append(str(error))
        outcome.errors = [shown(f"{file.path}: {error}") for error in outcome.errors]
        return outcome

    @contextmanager
    def _opened(self, file: File, on_progress: OnProgress) -> Iterator[Document]:
        with nullcontext(sys.stdin.buffer) if file.path == STDIN else open(file.path, "rb") as stream:

            def on_piece() -> None:
                on_progress(stream.tell() if file.size else 0)

            with Document(stream, file.path, self.rules, on_piece) as document:
                yield document

    def _write(self, file: File, document: Document, write: Write) -> int:
        raise NotImplementedError


@dataclass(frozen=True)
class Scan(Job):
    as_json: bool

    def _write(self, file: File, document: Document, write: Write) -> int:
        count, path = 0, shown(file.path)
        for place in document.places():
            write(_json_line(file.path, place) if self.as_json else _line(path, place))
            count += 1
        return count


@dataclass(frozen=True)
class Mask(Job):
    key: str = field(repr=False)
    folder: Path | None

    def _write(self, file: File, document: Document, write: Write) -> int:
        texts = document.masked(Keyring(self.key))
        if self.folder is None:
            for text in texts:
                write(text)
            return 0
        target = self.folder / (file.name if document.is_text else f"{file.name}.txt")
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("x", encoding="utf-8", errors="replace", newline="") as output:
            output.writelines(texts)
        return 0


def shown(text: str) -> str:
    """A file's name cannot start a line of its own, or steer the terminal."""
    return _CONTROL.sub(lambda control: repr(control[0])[1:-1], text)


def _line(path: str, place: Place) -> str:
    where = place.cell or f"{place.line}:{place.column}"
    return f"{path}:{place.part}{place.part and ':'}{where}: {place.type}\n"


def _json_line(path: str, place: Place) -> str:
    fields = {"path": path, **{name: value for name, value in place._asdict().items() if value}}
    return json.dumps(fields, ensure_ascii=False) + "\n"
