"""Turn rows of cells, from any format, into labelled columns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from lc_middleware_kit.detection._headers import field_label
from lc_middleware_kit.detection._labels import DIRECT, NO_LABEL, Label, is_label
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._vocabulary import PERSON, TOPIC

Cell = tuple[int, str]  # where the value starts, and the value
Row = Sequence[Cell]


class Column(NamedTuple):
    """The values under one header, or under one key in all records."""

    label: Label
    cells: Sequence[Cell]


Table = list[Column]

_YEAR = r"(?:19|20)[0-9]{2}(?![-/.年][0-9]+[-/.月][0-9]|[-0-9]{4}|[0-9])"
_DATA = pattern(rf"(?<![0-9A-Za-z_])(?!{_YEAR})[0-9]{{3}}|[0-9]{{5}}|[@。]|\A(?!{_YEAR})[0-9]+\Z")
_VALUE = pattern(r"[0-9]{5}|[0-9]-[0-9]{4}|[@。]")
_ACCOUNT_KINDS = ("預金", "普通", "当座")  # beside these stand balances as often as numbers
_FEWEST_ROWS = 2  # without a header


def field_tables(fields: dict[str, dict[str, list[Cell]]]) -> Iterator[Table]:
    """A table for each parent key. One value under a key that says nothing is left to the running text."""
    for parent, keys in fields.items():
        table = [Column(field_label(key, parent), cells) for key, cells in keys.items()]
        if table := [column for column in table if column.label[0] or len(column.cells) > 1]:
            yield table


def tables(rows: Iterable[Row], header: Row = ()) -> Iterator[Table]:
    """Cut the rows into tables at each header."""
    body: list[Row] = []
    for row in rows:
        if _is_header(row, header):
            if body:
                yield columns(header, body)
            header, body = row, []
        else:
            body.append(row)
    if body or header:
        yield columns(header, body)


def columns(header: Row, body: list[Row]) -> Table:
    """The columns of one table. A form, whose labels run down its side, gives a column for each label."""
    labels = [field_label(name) for _, name in header]
    if labels and _is_form(labels, body):
        labels, body = [], [header, *body]
    unnamed = ("", DIRECT) if labels else NO_LABEL  # under a header, the cell before says nothing
    table: Table = []
    side: Sequence[Cell] = ()
    for label, cells in zip_longest(labels, zip_longest(*body, fillvalue=(0, ""))):
        label, cells = label if label and label[0] else unnamed, cells or ()
        # Under a vague header such as 書類番号, the cell to the left may name the document.
        named = {_side_label(name) for _, name in side[:8]} - {None} if label[0] in ("", TOPIC) else set()
        for said, group in (_grouped(cells, side, label) if named else {label: cells}).items():
            if labels or said[0] or len(body) >= _FEWEST_ROWS:
                table.append(Column(said, [cell for cell in group if cell[1]]))
        is_turned = not labels and len(named) > 1 and not any(is_label(name) for _, name in cells[:8])
        side = side if is_turned else cells
    return table


def _grouped(cells: Sequence[Cell], names: Sequence[Cell], default: Label) -> dict[Label, Sequence[Cell]]:
    groups: dict[Label, list[Cell]] = {}
    for cell, (_, name) in zip(cells, names, strict=False):
        groups.setdefault(_side_label(name) or default, []).append(cell)
    return dict(groups)


def _side_label(name: str) -> Label | None:
    label = (
        NO_LABEL
        if len(name) > 24 or _DATA.search(name) or name.endswith(_ACCOUNT_KINDS)
        else field_label(name)
    )
    return label if label[0] and label[1] == DIRECT else None


def _is_form(labels: list[Label], body: list[Row]) -> bool:
    """Tell whether what looked like a header is a form's first field."""
    if any(kind not in ("", PERSON) for kind, _ in labels[1:]):
        return False
    return not body or any((_side_label(row[0][1]) or (PERSON,))[0] != PERSON for row in body[:8] if row)


def _is_header(row: Row, header: Row) -> bool:
    if len(row) == len(header):
        if row[0][1][-1:].isdigit() or row[-1][1][-1:].isdigit():
            return False  # the usual case, told quickly
        names = [name for _, name in row if name]
        if any(map(_DATA.search, names)) or not any(map(is_label, names)):
            return False
        return 2 * sum(bool(_side_label(name)) for name in names) > len(names) > 1
    names = [name for _, name in row if name]
    is_data = [len(name) > 64 or bool(_DATA.search(name)) for name in names]
    if header and any(is_data):
        return False
    labelled = [not data and bool(field_label(name)[0]) for name, data in zip(names, is_data, strict=True)]
    if any(is_data):  # columns may be named for days, but in a form no label follows a label
        return any(map(all, pairwise(labelled))) and not any(map(_VALUE.search, names))
    return sum(labelled) > (1 if len(row) < len(header) else 0)
