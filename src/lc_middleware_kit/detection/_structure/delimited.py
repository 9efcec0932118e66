"""Read CSV, TSV, Markdown and HTML tables."""

from collections.abc import Iterator
from itertools import accumulate

from lc_middleware_kit.detection._headers import field_label
from lc_middleware_kit.detection._labels import DIRECT, is_label
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._structure.tables import Cell, Column, Row, Table, tables
from lc_middleware_kit.detection._vocabulary import PERSON

_DELIMITERS = "\t|,;，｜│┆"
_CELLS = {
    mark: pattern(
        rf' *+(?:"((?:[^"]|""){{0,2000}}+)" *|((?:[^\{mark}\r\n ]++| ++(?![\{mark}\r\n]|\Z))*+) *+)'
        rf"(?:(\{mark})|(?=[\r\n])|\Z)"
    )
    for mark in _DELIMITERS
}
# A line of short cells, over one with the same delimiter. It may begin inside a JSON string.
_FIRST_LINE = pattern(
    r'[\n\r:](?:(?<!:)|(?<=":) ?")('
    rf'(?:"[^"\r\n]{{0,60}}"|[^{_DELIMITERS}"\r\n。={{]{{0,60}}+)([{_DELIMITERS}])'
    r"""(?:[^\r\n:={]++|(?<!["']):|(?<!\w)=)*+)(?=[\r\n]\s*+(?:"|[-+├╞][-=═]{2}|[^\r\n]*?\2))"""
)
_LINE = pattern(r"\s*[\r\n](?= *[^ \r\n])([^\r\n]+)")
_RULE = pattern(r"[-+=:| ─-╿]+")
_SINGLE_VALUE = pattern(r'\r?\n(?:""\r?\n)*([^\s,|:。、"]{1,40}+(?: [^\s,|:。、"]{1,20}+){0,2})(?=[\r\n]|\Z)')
_SINGLE_HEADER = pattern(
    r"\n([^\W\d]\w{0,23}+(?: [A-Za-z]++){0,2})(?=\r?\n[^\s。]++(?: [^\s。]++){0,2}\r?\n\S)"
)
_HTML_ROW = pattern(r"<tr\b(?:[^<]++|<(?!/?tr\b))*+")
_HTML_CELL = pattern(
    r"<t[dh]\b[^<>]*+>(?:\s|<(?!/?t[dh]\b)[^<>]*+>)*+((?:[^<\s]++|\s++(?!</)|<(?!/|t[dh]\b))*+)"
)


def delimited_tables(text: str) -> Iterator[Table]:
    position, padded = 0, "\n" + text
    while first := _FIRST_LINE.search(padded, position):
        mark = max(_DELIMITERS, key=first[1].count)
        rows = list(_rows(text, first.start(1) - 1, first.end() - 1, mark))
        position = max(first.end(), rows[-1][-1][0])
        for table in tables(rows):
            # Commas with a space after them and no header are those of prose.
            if mark not in ",;" or f"{mark} " not in first[1] or any(label[0] for label, _ in table):
                yield table


def single_columns(text: str) -> Iterator[Table]:
    """A label on a line of its own, over lines that each hold one short value."""
    position, padded = 0, "\n" + text
    while header := _SINGLE_HEADER.search(padded, position):
        position, label, cells = header.end(), field_label(header[1]), []
        while (
            label[1] == DIRECT and (line := _SINGLE_VALUE.match(padded, position)) and not is_label(line[1])
        ):
            cells.append((line.start(1) - 1, line[1]))
            position = line.end()
        if len(cells) > 1 and label[0] not in (PERSON, "secret"):
            yield [Column(label, cells)]


def html_tables(text: str) -> Iterator[Table]:
    rows = (
        [(cell.start(1), cell[1]) for cell in _HTML_CELL.finditer(text, *row.span())]
        for row in _HTML_ROW.finditer(text)
    )
    return tables(filter(None, rows))


def _rows(text: str, start: int, end: int, mark: str) -> Iterator[Row]:
    """Split each line up to the first that has no delimiter."""
    line, before, after = text[start:end], f" {mark}", f"{mark} "
    while True:
        if '"' in line or before in line or after in line or line[0] == " " or line[-1] == " ":
            row, end = _quoted_row(text, start, mark)
        else:
            values = line.split(mark)
            starts = accumulate([len(value) + 1 for value in values], initial=start)
            row = list(zip(starts, values, strict=False))
        yield row[1:] if line[0] == mark and mark in "|｜│" else row
        while (found := _LINE.match(text, end)) and found[1][0] in "-+|├╞" and _RULE.fullmatch(found[1]):
            end = found.end()
        if not found or (mark not in found[1] and found[1][0] != '"'):
            return
        line, (start, end) = found[1], found.span(1)


def _quoted_row(text: str, start: int, mark: str) -> tuple[list[Cell], int]:
    """A quoted cell may go on past the line's end."""
    row = []
    for cell in _CELLS[mark].finditer(text, start):
        group = 2 if cell[1] is None else 1
        row.append((cell.start(group), cell[group]))
        start = cell.end()
        if not cell[3]:
            break
    return row, start
