"""Scans a text of any length a piece at a time, each with what it needs of the text around it."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from lc_middleware_kit.detection import Finding
from lc_middleware_kit.detection._folding import Folded
from lc_middleware_kit.detection._structure import read_tables

PIECE_LENGTH = 200_000
# Further than any label stands from its value, and longer than any value, such as a private key.
_OVERLAP = 8_000
_HEADER_LINES = 4
_REST_OF_A_LINE = 500


class Piece(NamedTuple):
    """Whole lines of a text, unless a line is longer than a piece. The findings count from its start."""

    text: str
    findings: list[Finding]


def scanned_pieces(
    blocks: Iterable[str], scan: Callable[[str], list[Finding]], length: int
) -> Iterator[Piece]:
    before, rest = "", ""
    for block in blocks:
        rest += block
        while len(rest) > length + _OVERLAP:
            window = before + rest[: _cut(rest, length, length + _OVERLAP)]
            findings = scan(window)
            end = _cut(window, len(before), len(before) + length)
            for found in findings:
                if found.start < end < found.end:
                    end = window.find("\n", found.end, found.end + _REST_OF_A_LINE) + 1 or found.end
            yield _piece(window, findings, len(before), end)
            before, rest = _context(window, end), rest[end - len(before) :]
    if rest:
        yield _piece(before + rest, scan(before + rest), len(before), len(before) + len(rest))


def moved(found: Finding, by: int) -> Finding:
    parts = tuple((start + by, end + by) for start, end in found.parts)
    return found._replace(start=found.start + by, end=found.end + by, parts=parts)


def _piece(window: str, findings: list[Finding], start: int, end: int) -> Piece:
    inside = (
        found if found.start >= start else found._replace(start=start, parts=())
        for found in findings
        if found.end > start and found.start < end
    )
    return Piece(window[start:end], [moved(found, -start) for found in inside] if start else list(inside))


def _cut(text: str, least: int, most: int) -> int:
    """The last place in a range at which a line ends, or failing that a phrase."""
    return next((at + 1 for mark in "\n\r。, " if (at := text.rfind(mark, least, most)) >= 0), most)


def _line_start(text: str, position: int, lines_back: int = 0) -> int:
    mark = "\n" if "\n" in text else "\r"
    for _ in range(lines_back + 1):
        position = max(text.rfind(mark, 0, position), 0)
    return position + 1 if text.startswith(mark, position) else position


def _context(window: str, end: int) -> str:
    """The lines before `end`, after the header of the table that they are in."""
    start = _cut(window, max(end - 2 * _OVERLAP, 0), end - _OVERLAP) if end > 2 * _OVERLAP else 0
    folded = Folded(window)
    # The fullest column of each table has a cell in nearly every row.
    columns = [
        max((column.cells for column in table), key=len)
        for table in read_tables(folded.text, folded)
        if table
    ]
    for cells in sorted(filter(None, columns), key=len, reverse=True):
        places = folded.restore([Finding("", at, at + 1) for at, _ in cells])
        starts = [place.start for place in places]
        if starts[0] < start <= starts[-1]:
            first_row = _line_start(window, starts[0])
            header = window[_line_start(window, starts[0], _HEADER_LINES) : first_row]
            row = _row_start(window, first_row, starts[bisect_right(starts, start) - 1])
            if end - row < 4 * _OVERLAP:
                return header[-_OVERLAP:] + window[row:end]
    return window[start:end]


def _row_start(window: str, first_row: int, cell: int) -> int:
    """A line's end inside quotes is not the end of a row."""
    start = _line_start(window, cell)
    quotes, candidate = window.count('"', first_row, start), start
    while quotes % 2 and candidate > max(first_row, start - _OVERLAP):
        previous = _line_start(window, candidate, 1)
        quotes, candidate = quotes - window.count('"', previous, candidate), previous
    return start if quotes % 2 else candidate
