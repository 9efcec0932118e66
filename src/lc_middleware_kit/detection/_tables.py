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
_LINE = pattern(r"(?<![^\r\n])(?= *[^ \r\n])[^\r\n]+")
_HTML_ROW = pattern(r"<tr\b(?:[^<]++|<(?!/?tr\b))*+")
_HTML_CELL = pattern(r"<t[dh]\b[^<>]*+>((?:[^<]++|<(?!/?t[dh]\b))*+)")
_LIST_ROW = pattern(r"[\[(]((?:\s*+(?:\"[^\"\n]*+\"|'[^'\n]*+'|[-\w.]++)\s*+,?)++)[\])]")
_LIST_CELL = pattern(r"\"([^\"]*)\"|'([^']*)'|([-\w.]+)")
_MARKS = r"\t|,;，｜"
# A line that could be a header, over one with the same delimiter. It may begin inside a JSON string.
_HEADER = pattern(
    r'[\n\r:](?:(?<!:)|(?<=":) ?")('
    rf'(?:"[^"\r\n]{{0,40}}"|[^{_MARKS}"\r\n。@]{{0,40}}+(?<![0-9]{{3}}))([{_MARKS}])'
    r'(?:[^\r\n。@:]++|(?<!"):)*+(?=[\r\n]\s*+(?:"|[^\r\n]*?\2))'
    rf"| *+(?:[^{_MARKS}\s。、@:0-9]{{1,20}}+ *+){{2,20}}+(?=[\r\n]++[^\r\n ]*+ ))"
)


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
            if _is_header(text, spans) or (delimiter[0] == " " and len(spans) != len(kinds)):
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
        if len(spans) != len(kinds) or not any(kinds) or _is_header(text, spans):
            kinds = [field_kind(text[slice(*span)]) for span in spans]
        else:
            yield from (Cell(*span, kind) for span, kind in zip(spans, kinds, strict=True))


def _is_header(text: str, spans: list[Span]) -> bool:
    """A row that begins with a label starts a new table, or is one field of a form."""
    for start, end in spans:
        if first := text[start:end].strip():
            return not first[-1].isdigit() and field_kind(first) not in ("", PERSON)
    return False
