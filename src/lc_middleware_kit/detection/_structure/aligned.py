"""Read tables whose columns are lined up with spaces, as pandas and database shells print them."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise
from unicodedata import east_asian_width

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._folding import Folded
from lc_middleware_kit.detection._headers import field_label
from lc_middleware_kit.detection._labels import is_label
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._structure.tables import Cell, Column, Row, Table, columns

_NAME = r"""(?![0-9]{5}|0[0-9]+-)[^\s,|;。、@:="'{}]{1,32}+"""
_HEADER = pattern(
    rf"""[\n\r"'](?: ++{_NAME}|{_NAME} ++{_NAME})(?: ++{_NAME})*+ *+(?=\r?\n[^\r\n ]*+ |\r?\n[-=]{{3}})"""
)
_LINE = pattern(r"\r?\n([^\r\n]+)")
_QUOTED_LINE = pattern(r"""\r?\n((?:[^\r\n"']++|["'](?![,}\])]|\Z))+)""")
_RULE = pattern(r"[-= ]+")
_WORD = pattern(r"\S+")
_FIELD = pattern(r"\S+(?: \S+)*")
_INDEX = pattern("[!-~]*[0-9]")
_FIRST_WORD = pattern(r"\s+(\S+)(?: \S+)*  ")
_FREE = pattern("0+")
_SERIES_END = pattern(r"\nName: ([^\n]{1,64}?),(?: Length: [0-9]+,)? dtype: ")
_SERIES_ITEM = pattern(r"  (\S+(?: \S+)*+) *+\Z")

_Line = tuple[int, str, str]  # its start, its folded text, and the text as written


def aligned_tables(text: str, folded: Folded | None) -> Iterator[Table]:
    if "dtype: " in text:
        yield from _series(text)
    position, padded = 0, "\n" + text
    while found := _HEADER.search(padded, position):
        position, header = found.end(), found[0][1:]
        labelled = sum(bool(field_label(name)[0]) for name in header.split())
        if header[0] == " " and (side := _FIRST_WORD.match(padded, position)):  # a frame's index
            labelled += side[1] == "0" or bool(field_label(side[1])[0])
        if labelled < (1 if "  " in header or header[0] == " " else 2):
            continue
        rows = _split(text, (found.start(), found.end() - 1), folded)
        if len(rows) < 2:
            continue
        position = max(position, max(rows[-1])[0])
        yield columns(rows[0], rows[1:])


def _split(text: str, header: Span, folded: Folded | None) -> list[Row]:
    """Try each way of lining up, and keep the one that explains the most lines."""
    lines = partial(_lines, text, *header, folded)
    tries = [_by_count(lines(), _FIELD), _by_count(lines(), _WORD)]
    lengths = {len(written) for _, _, written in islice(lines(), 2)}
    if len(lengths) == 1 or "  " in f" {text[header[0] : header[1]]}":
        printed = (_by_gutters(lines(), measure) for measure in (len, _width))
        tries.insert(0, max(printed, key=lambda rows: sum(bool(value) for row in rows for _, value in row)))
    return max(tries, key=len)


def _lines(text: str, start: int, end: int, folded: Folded | None) -> Iterator[_Line]:
    """The lines up to a blank one or, if the table began inside a string, up to the closing quote."""
    next_line = _QUOTED_LINE if text.endswith(('"', "'"), 0, start) else _LINE
    while True:
        line = text[start:end]
        if not _RULE.fullmatch(line):
            yield start, line, folded.as_written(start, end) if folded else line
        if not (found := next_line.match(text, end)):
            return
        start, end = found.span(1)


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)


def _by_count(lines: Iterator[_Line], field: re.Pattern[str]) -> list[Row]:
    """In a table that was typed by hand, each row has as many fields as the header."""
    rows: list[Row] = []
    for start, line, _ in lines:
        row = [(start + found.start(), found[0]) for found in field.finditer(line)]
        if len(row) < 2 or (rows and len(row) != len(rows[0])):
            break
        rows.append(row)
    return rows


def _by_gutters(lines: Iterator[_Line], measure: Callable[[str], int]) -> list[Row]:
    """Cut between the header's words, at the places that are blank in every line."""
    placed: list[tuple[int, str, list[Span]]] = []
    names: list[Span] = []
    has_index = False
    inked = 0  # a bit for each place where some value has a character
    length = even = 0  # where the lines are all as long as the header, the first that is not ends the table
    for start, line, written in lines:
        words = _places(written, measure)
        ink = inked | sum(_bits(*word) for word in words)
        if not words:
            break
        if not placed:
            names, length = _names(line, words), measure(written)
        elif len(placed) == 1 and words[-1][1] < names[0][0]:  # pandas names its index there
            names, has_index = _names(line, words) + names, True
        elif measure(written) == length:
            inked, even = ink, even + 1
        elif even < max(2, len(placed) - 1) and all(~ink & gap for gap in _wide_gaps(names)):
            inked = ink
        else:
            break
        placed.append((start, line, words))
    if not inked:
        return []
    cuts = _cuts(names, inked, placed[-1][1])
    rows: list[Row] = [_cells(*line, cuts) for line in placed]
    if has_index:
        rows[:2] = [[upper if upper[1] else lower for upper, lower in zip(rows[0], rows[1], strict=True)]]
    return rows


def _cuts(names: list[Span], inked: int, last_line: str) -> list[int]:
    picture, cuts = f"{inked:b}"[::-1].ljust(names[-1][1], "0"), []
    for one, two in pairwise([(0, 0), *names]):
        free = [run for run in _FREE.finditer(picture, one[1], two[0]) if run.start()]
        widest = max(free, key=lambda run: (len(run[0]), run.start() == one[1], run.start()), default=None)
        if not widest:
            continue
        if not one[1]:  # left of the first name is an index, or else half of a value such as 山田 太郎
            is_cut = len(widest[0]) > 1 or bool(_INDEX.match(last_line))
        else:  # a word with no value under it is part of a longer name
            is_cut = two[0] - one[1] > 1 or bool(inked & _bits(*one) and inked & _bits(*two))
        if is_cut:
            cuts.append(widest.start())
    return cuts


def _names(line: str, places: list[Span]) -> list[Span]:
    """The places of a header's words, with those of a label such as `date of birth` joined."""
    words, names, index = line.split()[: len(places)], [], 0
    while index < len(words):
        phrases = ((size, " ".join(words[index : index + size])) for size in (3, 2))
        size = next((size for size, phrase in phrases if phrase in line and is_label(phrase)), 1)
        names.append((places[index][0], places[min(index + size, len(words)) - 1][1]))
        index += size
    return names


def _wide_gaps(names: list[Span]) -> list[int]:
    """One space may stand inside a column's name, so only a wider gap must stay free."""
    gaps = [_bits(one[1], two[0]) for one, two in pairwise(names)]
    return [gap for gap in gaps if gap.bit_count() > 1] or gaps


def _bits(first: int, last: int) -> int:
    return (1 << last) - (1 << first)


def _places(line: str, measure: Callable[[str], int]) -> list[Span]:
    places, position, offset = [], 0, 0
    for word in _WORD.finditer(line):
        first = position + measure(line[offset : word.start()])
        position, offset = first + measure(word[0]), word.end()
        places.append((first, position))
    return places


def _cells(start: int, line: str, places: list[Span], cuts: list[int]) -> list[Cell]:
    cells = [(start, "")] * (len(cuts) + 1)
    for word, (place, _) in zip(_WORD.finditer(line), places, strict=False):
        column = bisect_right(cuts, place)
        first = cells[column][0] - start if cells[column][1] else word.start()
        cells[column] = (start + first, line[first : word.end()])
    return cells


def _series(text: str) -> Iterator[Table]:
    """A pandas Series has its name below its values."""
    for footer in _SERIES_END.finditer(text):
        cells, end = [], footer.start()
        while end > 0:
            start = text.rfind("\n", 0, end) + 1
            if not (item := _SERIES_ITEM.search(text, start, end)):
                break
            cells.append((item.start(1), item[1]))
            end = 0 if "dtype: " in text[start:end] else start - 1
        yield [Column(field_label(footer[1]), cells[::-1])]
