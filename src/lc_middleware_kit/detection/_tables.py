"""Find the cells of tables whose header names a field."""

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
_LINE = pattern(r"[^\r\n]+")
_HTML_ROW = pattern(r"<tr\b(?:[^<]++|<(?!/?tr\b))*+")
_HTML_CELL = pattern(r"<t[dh]\b[^<>]*+>((?:[^<]++|<(?!/?t[dh]\b))*+)")
_LIST_ROW = pattern(r"[\[(]((?:\s*+(?:\"[^\"\n]*+\"|'[^'\n]*+'|[-\w.]++)\s*+,?)++)[\])]")
_LIST_CELL = pattern(r"\"([^\"]*)\"|'([^']*)'|([-\w.]+)")
_NOT_A_HEADER = pattern(r"[0-9]{3}|[。@]|\":")


def cells(text: str) -> list[Cell]:
    """The cells under a header in CSV, TSV, Markdown, aligned text, HTML or lists of lists, in order."""
    found: list[Cell] = []
    if "\n" in text or "\r" in text:
        found += _line_tables(text)
    if "<tr" in text:
        found += _under_headers(
            text,
            (
                [cell.span(1) for cell in _HTML_CELL.finditer(text, *row.span())]
                for row in _HTML_ROW.finditer(text)
            ),
        )
    if "]," in text or "), (" in text:
        found += _under_headers(
            text,
            (
                [cell.span(cell.lastindex or 0) for cell in _LIST_CELL.finditer(text, *row.span(1))]
                for row in _LIST_ROW.finditer(text)
            ),
        )
    return sorted(found)


def _line_tables(text: str) -> Iterator[Cell]:
    position = 0
    while line := _LINE.search(text, position):
        position = line.end()
        header = line[0].rpartition('": "')[2]  # a table may begin inside a JSON string
        if len(header) > 5000 or _NOT_A_HEADER.search(header):
            continue
        start = position - len(header)
        delimiter = max(_DELIMITED, key=header.count)
        if delimiter not in header:
            delimiter = "  " if "  " in header.strip() else " "
            if delimiter not in header or len(header) > 200 or ":" in header:
                continue
        spans = _row(text, start, position, delimiter)[0]
        kinds = [field_kind(text[slice(*span)]) for span in spans]
        if sum(map(bool, kinds)) < (2 if delimiter.isspace() and delimiter != "\t" else 1):
            continue
        while (line := _LINE.search(text, position)) and delimiter in line[0]:
            spans, end = _row(text, *line.span(), delimiter)
            if _is_header(text, spans) or (delimiter[0] == " " and len(spans) != len(kinds)):
                break
            yield from (Cell(*span, kind) for span, kind in zip(spans, kinds, strict=False))
            position = end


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
        if len(spans) != len(kinds) or not any(kinds) or _is_header(text, spans):
            kinds = [field_kind(text[slice(*span)]) for span in spans]
        else:
            yield from (Cell(*span, kind) for span, kind in zip(spans, kinds, strict=True))


def _is_header(text: str, spans: list[Span]) -> bool:
    """A row that begins with a label starts a new table, or is one field of a form."""
    first = next(filter(None, (text[start:end].strip() for start, end in spans)), "")
    return not first[-1:].isdigit() and field_kind(first) not in ("", PERSON)
