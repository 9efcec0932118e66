"""Puts the characters of a PDF's page together as lines and tables.

A PDF only says where each character stands. A value is found only if it is in one piece, and beside
its label or under its header. Distances are in ems, the size of the text.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from lc_middleware_kit.files.parts import row_text

_WORD_GAP = 0.17
_CELL_GAP = 0.8
_SAME_LINE = 0.5
_NEXT_LINE = 2.3
_PROSE_WIDTH = 14
_MARGIN_SLACK = 2.5
_LATIN_BREAK = re.compile(r"[A-Za-z,.;:)][A-Za-z0-9(]|[0-9][A-Za-z]")


@dataclass(slots=True)
class _Run:
    """Characters that were written one after another, with no wide gap."""

    text: str
    direction: int
    start: float
    end: float
    line: float
    em: float


class PageLayout:
    def __init__(self) -> None:
        self._runs: list[_Run] = []
        self._last_line = 0.0

    def add(self, character: str, direction: int, start: float, end: float, line: float, em: float) -> None:
        run = self._runs[-1] if self._runs else None
        drop, self._last_line = (line - self._last_line) / em, line
        if run and run.direction == direction:
            gap = (start - run.end) / em
            if abs(drop) < _SAME_LINE and -_SAME_LINE < gap < _CELL_GAP:
                is_spaced = gap > (_WORD_GAP if (run.text[-1] + character).isascii() else _SAME_LINE)
                run.text += (
                    f" {character}" if is_spaced and " " not in (character, run.text[-1]) else character
                )
                run.end = end
                return
            # Some programs set vertical writing as one upright character under another.
            is_stacked = run.end - run.start < 1.2 * em and abs(start - run.start) < _SAME_LINE * em
            if is_stacked and _SAME_LINE < drop < 1.1:
                run.text += character
                return
        if character.strip():
            self._runs.append(_Run(character, direction, start, end, line, em))

    def text(self, page_width: float) -> str:
        runs = sorted(_paragraphs(self._runs, page_width), key=lambda run: (run.direction, run.line))
        lines: list[str] = []
        for is_table, group in groupby(_rows(runs), key=lambda row: len(row) > 1):
            rows = list(group)
            lines += _table(rows) if is_table else (row[0].text.strip() for row in rows)
        return "\n".join(lines)


def _paragraphs(runs: list[_Run], page_width: float) -> Iterator[_Run]:
    """Join a line that was full, which may end inside a name or a number, to the next."""
    margin = page_width - min((run.start for run in runs if run.direction == 0), default=0)
    paragraph = last = None
    for run in runs:
        if paragraph and last and _is_below(last, run):
            is_full = run.direction == 0 and last.end > margin - _MARGIN_SLACK * last.em
            if is_full or (_is_prose(last) and _is_prose(run)):  # Two columns of prose are no table.
                space = " " if _LATIN_BREAK.fullmatch(last.text[-1] + run.text[0]) else ""
                paragraph.text += (space if is_full else "\n") + run.text
                last = run
                continue
        if paragraph:
            yield paragraph
        paragraph = last = run
    if paragraph:
        yield paragraph


def _is_prose(run: _Run) -> bool:
    return run.end - run.start > _PROSE_WIDTH * run.em


def _is_below(last: _Run, run: _Run) -> bool:
    is_next = run.direction == last.direction and _SAME_LINE < (run.line - last.line) / last.em < _NEXT_LINE
    return is_next and _is_prose(last) and abs(run.start - last.start) < 4 * last.em


def _rows(runs: list[_Run]) -> Iterator[list[_Run]]:
    """The runs of each line, from its start. Those that touch become one."""
    lines: list[list[_Run]] = []
    for run in runs:
        first = lines[-1][0] if lines else None
        if first and first.direction == run.direction and run.line - first.line < _SAME_LINE * first.em:
            lines[-1].append(run)
        else:
            lines.append([run])
    for line in lines:
        row: list[_Run] = []
        for run in sorted(line, key=lambda run: run.start):
            if row and run.text == row[-1].text and run.start - row[-1].start < _WORD_GAP * run.em:
                continue  # Bold, made by writing it twice.
            if row and abs(run.start - row[-1].end) < _WORD_GAP * run.em:
                row[-1].text += run.text
                row[-1].end = run.end
            else:
                row.append(run)
        yield from ([run] for run in row) if any("\n" in run.text for run in row) else [row]


def _table(rows: list[list[_Run]]) -> Iterator[str]:
    """The fullest row marks the columns, so an empty cell does not move the rest under other headers."""
    fullest = max(rows, key=len)
    edges = [(left.end + right.start) / 2 for left, right in pairwise(fullest)]
    for row in rows:
        cells: list[str] = []
        for index, run in enumerate(row):
            column = min(bisect_right(edges, (run.start + run.end) / 2), len(fullest) - len(row) + index)
            cells += [*[""] * (column - len(cells)), run.text.strip()]
        yield row_text(cells + [""] * (len(fullest) - len(cells)))
