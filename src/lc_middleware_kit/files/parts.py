"""What is read from a file: its sheets, pages and attachments, as text."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from lc_middleware_kit.files.errors import UnreadableFileError

PICTURE = "[picture]"


class Part(NamedTuple):
    """One stretch of a file.

    Attributes:
        place: Where it is, such as `attachment 1, sheet 2`. It holds nothing that the author wrote.
        text: Its text. A table is a line for each row, with tabs between the cells.
        title: The name that the author gave it.
        error: Why it could not be read, if the rest of the file could.
        rows: For a sheet, the number of the row on each line.
        columns: For a sheet, the letters of each column in the text.
    """

    place: str
    text: str = ""
    title: str = ""
    error: UnreadableFileError | None = None
    rows: Sequence[int] = ()
    columns: Sequence[str] = ()

    @property
    def heading(self) -> str:
        words = ": ".join(filter(None, (self.place, " ".join(self.title.split()))))
        return f"[{words}]\n" if words else ""

    @property
    def whole(self) -> str:
        return self.heading + (self.error.note if self.error else self.text)


ReadAttachment = Callable[[bytes, str, str], list[Part]]
"""Reads a file inside the file, given its bytes, name and media type."""


def joined(parts: Iterable[Part]) -> str:
    """A file's whole text, each part under its heading."""
    return "\n\n".join(part.whole for part in parts)


def row_text(cells: Iterable[str]) -> str:
    """A table's row on one line, so that each value stays under its header."""
    return "\t".join(map(_cell_text, cells))


def _cell_text(cell: str) -> str:
    if "\n" in cell or "\t" in cell or "\r" in cell:
        cell = " ".join(cell.split())
    # An opening quote would make one cell of all up to the next quote.
    return '"' + cell.replace('"', '""') + '"' if cell.startswith('"') else cell
