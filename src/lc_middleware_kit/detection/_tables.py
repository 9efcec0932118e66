"""Find the cells of tables whose header names a field."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._labels import field_kind
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._vocabulary import PERSON


class Cell(NamedTuple):
    start: int
    end: int
    kind: str


def _cell_pattern(delimiter: str) -> str:
    return rf'(?: *"((?:[^"]|""){{0,2000}}+)" *|([^{delimiter}\r\n]*+))(?:({delimiter})|(?=[\r\n])|\Z)'


_DELIMITED = {delimiter: pattern(_cell_pattern(f"\\{delimiter}")) for delimiter in "\t|,;，｜"}
_ALIGNED_CELL = pattern(r"\S+(?: \S+)*")
_WORD_CELL = pattern(r"\S+")
_LINE = pattern(r"(?<![^\r\n])(?= *[^ \r\n])[^\r\n]+")
_HTML_ROW = pattern(r"<tr\b(?:[^<]++|<(?!/?tr\b))*+")
_HTML_CELL = pattern(r"<t[dh]\b[^<>]*+>((?:[^<]++|<(?!/?t[dh]\b))*+)")
_LIST_ROW = pattern(r"[\[(]((?:\s*+(?:\"[^\"\n]*+\"|'[^'\n]*+'|[-\w.]++)\s*+,?)++)[\])]")
_LIST_CELL = pattern(r"\"([^\"]*)\"|'([^']*)'|([-\w.]+)")
_DIGITS = pattern("[0-9]{2}")
_MARKS = r"\t|,;，｜"
# A line that could be a header, over one with the same delimiter. It may begin inside a JSON string.
_HEADER = pattern(
    r'[\n\r:](?:(?<!:)|(?<=":) ?")('
    rf'(?:"[^"\r\n]{{0,40}}"|[^{_MARKS}"\r\n。@]{{0,40}}+(?<![0-9]{{3}}))([{_MARKS}])'
    r'(?:[^\r\n。@:]++|(?<!"):)*+(?=[\r\n]\s*+(?:"|[^\r\n]*?\2))'
    rf"| *+(?:[^{_MARKS}\s。、@:0-9]{{1,20}}+(?: ++|(?=[\r\n]))){{2,20}}+(?=[\r\n]++[^\r\n ]*+ ))"
)


def cells(text: str) -> list[Cell]:
    """The cells under a header in CSV, TSV, Markdown, aligned text, HTML, SQL or nested lists, in order."""
    found: list[Cell] = []
    if "\n" in text or "\r" in text:
        found += _line_tables(text)
    if "<tr" in text:
        found += _under_headers(text, _marked_rows(text, _HTML_ROW, _HTML_CELL))
    if "]," in text or "), (" in text or "VALUES" in text or ") values" in text:
        found += _under_headers(text, _marked_rows(text, _LIST_ROW, _LIST_CELL))
    return sorted(found)


def _marked_rows(text: str, rows: re.Pattern[str], cells: re.Pattern[str]) -> Iterator[list[Span]]:
    for row in rows.finditer(text):
        yield [cell.span(cell.lastindex or 0) for cell in cells.finditer(text, *row.span())]


def _line_tables(text: str) -> Iterator[Cell]:
    position, padded = 0, "\n" + text
    while line := _HEADER.search(padded, position):
        header, start, position = line[1], line.start(1) - 1, line.end() - 1
        delimiter = max(_DELIMITED, key=header.count) if line[2] else "  " if "  " in header.strip() else " "
        spans = _row(text, start, position, delimiter)[0]
        kinds = [field_kind(text[slice(*span)]) for span in spans]
        if sum(map(bool, kinds)) < (1 if line[2] else 2):
            position += 1
            continue
        while (line := _LINE.search(text, position)) and (delimiter in line[0] or line[0][0] == '"'):
            spans, end = _row(text, *line.span(), delimiter)
            if _is_header(text, spans, kinds) or (delimiter[0] == " " and len(spans) != len(kinds)):
                break
            yield from (Cell(*span, kind) for span, kind in zip(spans, kinds, strict=False))
            position = end
        position += 1


def _row(text: str, start: int, end: int, delimiter: str) -> tuple[list[Span], int]:
    """Split the line. A quoted cell may go on past the line's end."""
    if delimiter not in _DELIMITED:
        cell_pattern = _WORD_CELL if delimiter == " " else _ALIGNED_CELL
        return [cell.span() for cell in cell_pattern.finditer(text, start, end)], end
    spans = []
    while cell := _DELIMITED[delimiter].match(text, start):
        spans.append(cell.span(1 if cell[1] is not None else 2))
        start = cell.end()
        if not cell[3]:
            break
    return spans, max(start, end)


def _under_headers(text: str, rows: Iterable[list[Span]]) -> Iterator[Cell]:
    kinds: list[str] = []
    for spans in rows:
        if len(spans) != len(kinds) or not any(kinds) or _is_header(text, spans, kinds):
            kinds = [field_kind(text[slice(*span)]) for span in spans]
        else:
            yield from (Cell(*span, kind) for span, kind in zip(spans, kinds, strict=True))


def _is_header(text: str, spans: list[Span], kinds: list[str]) -> bool:
    """Tell whether a row under a header of these kinds starts a new table, or is the next field of a form."""
    values = [value for start, end in spans if (value := text[start:end].strip())]
    if not values or values[0][-1].isdigit():
        return False
    is_form = not any(kinds[2 if spans[0][0] == spans[0][1] else 1 :])  # Markdown begins with an empty cell
    if is_form and field_kind(values[0]) not in ("", PERSON):
        return True
    if _DIGITS.search(text, spans[0][0], spans[-1][1]):
        return False
    return 2 * sum(bool(field_kind(value)) for value in values) > len(values)
