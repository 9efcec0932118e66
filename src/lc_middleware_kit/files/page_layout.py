"""Puts the characters of a PDF's page together as lines and tables.

A PDF only says where each character stands. A value is found only if it is in one piece, and beside
its label or under its header. Distances are in ems, the size of the text.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple

from lc_middleware_kit.files.page_rules import Box, Rules
from lc_middleware_kit.files.parts import row_text

_PADDING = 0.05
_WORD_GAP = 0.17
_CELL_GAP = 0.8
_SAME_LINE = 0.5
_NEXT_LINE = 2.3
_PROSE_WIDTH = 14
_MARGIN_SLACK = 2.5
_LINES_OF_A_CELL = 8
_FIRST_CJK = "\u2e80"
_LEADING_DIGITS = re.compile("[0-9]{1,4}")
_SENTENCE_ENDS = ("。", "！", "？")
_WHOLE_NUMBERS = re.compile(r"(?:\d-?){6}\d\n(?:\d-?){7}")
_LATIN_BREAK = re.compile(r"[A-Za-z,.;:)][A-Za-z0-9(]|[0-9][A-Za-z]|[.,;:)][^ -~]")
_EMAIL_BREAK = re.compile(r"[\w.+-]\n[\w.+-]*@|@[\w-]*\.?\n|@(?:[\w-]+\.)+(?:\w?|co|ne|or|ac|go)\n", re.ASCII)


@dataclass(slots=True)
class _Run:
    """Characters that were written one after another, with no wide gap."""

    text: str
    direction: int
    start: float
    end: float
    line: float
    em: float


class Character(NamedTuple):
    """It is measured along and across its direction of writing: 0 is rightwards, 1 downwards, and so on."""

    text: str
    direction: int
    start: float
    end: float
    line: float
    em: float


def page_text(characters: list[Character], rules: Rules, page_width: float) -> str:
    cells, free = _cells(_runs(characters, rules), rules)
    runs = sorted([*cells, *_paragraphs(free, page_width)], key=lambda run: (run.direction, run.line))
    lines: list[str] = []
    for is_table, group in groupby(_rows(runs), key=lambda row: len(row) > 1):
        rows = list(group)
        lines += _table(rows) if is_table else (row[0].text.strip() for row in rows)
    return "\n".join(lines)


def _runs(characters: list[Character], rules: Rules) -> list[_Run]:
    runs: list[_Run] = []
    for last, character in pairwise([None, *characters]):
        if last and character and runs and runs[-1].direction == character.direction:
            run, (text, direction, start, end, line, em) = runs[-1], character
            gap, drop = (start - run.end) / em, (line - last.line) / em
            is_next = abs(line - run.line) < _SAME_LINE * em and -_SAME_LINE < gap < _CELL_GAP
            # Only the padding of two cells makes a gap, so the rules are not asked about every letter.
            is_parted = gap > _PADDING and not direction and rules.parts(last.start, end, line - em / 3)
            if is_next and not is_parted:
                is_spaced = gap > (_WORD_GAP if max(last.text, text) < _FIRST_CJK else _SAME_LINE)
                run.text += f" {text}" if is_spaced and " " not in (last.text, text) else text
                run.end = end
                continue
            # Some programs set vertical writing as one upright character under another.
            is_stacked = run.end - run.start < 1.2 * em and abs(start - run.start) < _SAME_LINE * em
            if is_stacked and _SAME_LINE < drop < 1.1:
                run.text += text
                continue
        if character and character.text.strip():
            runs.append(_Run(*character))
    return runs


def _cells(runs: list[_Run], rules: Rules) -> tuple[list[_Run], list[_Run]]:
    """One run for each ruled cell, however its text wraps, and the runs that are in none."""
    boxes: dict[Box | None, list[_Run]] = {}
    for run in runs:
        box = None if run.direction else rules.box_around(run.start + run.em / 4, run.line - run.em / 3)
        boxes.setdefault(box, []).append(run)
    cells, taken = [], set[int]()
    for box, inside in boxes.items():
        lines = list(_rows(sorted((replace(run) for run in inside), key=lambda run: run.line))) if box else []
        # A frame around a page, or around a table with no rules of its own, is no cell.
        if box is None or len(lines) > _LINES_OF_A_CELL or sum(len(line) > 1 for line in lines) > 1:
            continue
        text = " ".join(run.text for run in lines[0])
        for above, line in pairwise(lines):
            is_full = _is_wrapped(box.right - box.left - (above[-1].end - above[0].start), line[0])
            text += _joint(above[-1].text, line[0].text, " ") if is_full else " "
            text += " ".join(run.text for run in line)
        em = inside[0].em
        cells.append(_Run(text, 0, box.left + em / 4, box.right - em / 4, box.top + em, em))
        taken.update(map(id, inside))
    return cells, [run for run in runs if id(run) not in taken]


def _is_wrapped(room: float, below: _Run) -> bool:
    """Whether the room left on a line was too little for what the next begins with."""
    digits = _LEADING_DIGITS.match(below.text)
    return room < (_MARGIN_SLACK + (digits.end() / 2 if digits else 0)) * below.em


def _joint(above: str, below: str, apart: str) -> str:
    """What stands between a full line and the next: `apart`, unless a word or a sentence goes on."""
    if above.endswith(_SENTENCE_ENDS) or _WHOLE_NUMBERS.search(f"{above[-20:]}\n{below[:20]}"):
        return apart
    is_word_end = _LATIN_BREAK.fullmatch(above[-1] + below[0])
    return " " if is_word_end and not _EMAIL_BREAK.search(f"{above[-60:]}\n{below[:60]}") else ""


def _paragraphs(runs: list[_Run], page_width: float) -> Iterator[_Run]:
    """Join a line that was full, which may end inside a name or a number, to the next."""
    margin = page_width - min((run.start for run in runs if run.direction == 0), default=0)
    paragraph = last = None
    for run in runs:
        if paragraph and last and _is_below(last, run):
            is_full = run.direction == 0 and _is_wrapped(margin - last.end, run)
            if is_full or (_is_prose(last) and _is_prose(run)):  # Two columns of prose are no table.
                paragraph.text += (_joint(last.text, run.text, "\n") if is_full else "\n") + run.text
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
