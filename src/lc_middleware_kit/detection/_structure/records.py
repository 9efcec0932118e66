"""Read what brackets and keys hold: JSON, Python's reprs, source code, SQL, query strings and logs.

The reader follows no grammar, so that it also reads data that is cut off, commented or inside other text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lc_middleware_kit.detection._headers import field_label
from lc_middleware_kit.detection._labels import NO_LABEL
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._structure.tables import Cell, Row, Table, columns, field_tables, tables

_WRAPPER = r"(?:\w++\.)?(?:date|datetime|datetime64|Timestamp|Decimal|int64|float64|str_|ISODate|SecretStr)\("
_QUOTED = r"""(?:[A-Za-z]|DATE )?(?:"(?P<double>[^"\n]{0,300}+)"|'(?P<single>[^'\n]{0,300}+)')"""
_VALUE = (
    rf"""(?:{_WRAPPER}['"]?(?P<wrapped>[^()'"\n]{{1,60}}+)[^()\n]{{0,40}}+\)|{_QUOTED}(?![\w"']|\s*:(?!:))"""
    r"""|`(?P<ticked>[^`\n]{1,64}+)`"""
    r"""|(?P<word>[^\s,;&=:"'\[\](){}<>]++(?:[ :](?<=[^ -~] )[^ -~]++(?![=:])| [A-Z][a-z]++(?![=:\w])"""
    r"""|:[0-9]++)*+)(?![(\[="']))"""
)
_TOKEN = pattern(
    r"""[\[({,=:\])}](?:(?<=[\])}])|(?<=[\[({,])\s*+(?:(?P<key>"[^"\n]{1,64}+"|'[^'\n]{1,64}+'|\w{1,64}+)"""
    rf"""\s*+(?::=?|=>?))?|(?<==)[=>]?|(?<=:)(?=\s*+["'\[{{]|(?<=["']:)))\s*+(?:(?<![\])}}]){_VALUE})?"""
)
_KEY_BACKWARDS = pattern(r"""[ :=!]{0,3}\]?["'`]?([\w.-]{1,64})""")
_CLASS_BACKWARDS = pattern(r"\w{1,40}")
_IN_BACKWARDS = pattern(r" ?(?:NI|ni) [`\"]?(\w{1,40})")
_ADJACENT = pattern(r"""\s*"?""")
_INDEX = pattern(r"(?i:values?|[^\W\d_]{0,4}[-_]?[0-9][-0-9T:. ]*)")
_HEADER_KEYS = frozenset({"columns", "headers", "header", "fields", "cols", "column_names"})
_NAMING_KEYS = frozenset(
    {"name", "label", "key", "field", "code", "title", "type", "question", "system", "kind"}
)
_DEEPEST = 50


@dataclass(slots=True)
class _Bracket:
    """An open bracket, and the two keys that lead to it."""

    parent: str = ""
    key: str = ""
    is_keyed: bool = False  # it is the value of a key, not an item of a list
    named: str = ""  # as in {"label": "生年月日", "value": ...}
    items: list[Cell] = field(default_factory=list)
    code: set[int] = field(default_factory=set)  # where the items that are variables start

    def data(self) -> list[Cell]:
        return [(start, "" if start in self.code else value) for start, value in self.items]


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._open = [_Bracket()]
        self._fields: dict[str, dict[str, list[Cell]]] = {}
        self._rows: list[Row] = []
        self._header: Row = ()

    def read(self) -> Iterator[Table]:
        text, key, key_end = self._text, "", 0
        for token in _TOKEN.finditer(text):
            start = token.start()
            mark, group = text[start], token.lastgroup
            if mark in "])}":
                self._close()
                continue
            if mark in "[({":
                self._enter(start, key if _ADJACENT.fullmatch(text, key_end, start) else "")
            key, key_end = self._key(token, mark), token.end()
            if group and group != "key":
                if key:
                    self._add(key, (token.start(group), token[group]))
                elif mark not in "=:":
                    self._open[-1].items.append((token.start(group), token[group]))
                    if group == "word" and "A" <= token[group][0] <= "z":
                        self._open[-1].code.add(token.start(group))
                key = ""
        while len(self._open) > 1:
            self._close()
        yield from field_tables(self._fields)
        if self._rows:
            yield from self._tables()

    def _key(self, token: re.Match[str], mark: str) -> str:
        if mark not in "=:":
            return (token["key"] or "").strip("\"'")
        found = _KEY_BACKWARDS.match(self._text[max(0, token.start() - 68) : token.start()][::-1])
        return found[1][::-1] if found else ""

    def _enter(self, start: int, key: str) -> None:
        outer = self._open[-1]
        before = "" if key else self._text[max(0, start - 48) : start][::-1]
        if listed := _IN_BACKWARDS.match(before):  # WHERE last_name IN (...)
            bracket = _Bracket("", listed[1][::-1], True)
        elif name := _CLASS_BACKWARDS.match(before):
            bracket = _Bracket("", name[0][::-1])  # Customer(name=...)
        elif outer.named and key in ("data", "value", "values"):
            bracket = _Bracket(outer.key, outer.named, True)
        elif not key or _is_index(key):
            bracket = _Bracket(outer.parent, outer.key, bool(key))
        else:
            bracket = _Bracket(outer.key, key, True)
        self._open.append(bracket)
        if len(self._open) > _DEEPEST:
            del self._open[1]

    def _add(self, key: str, cell: Cell) -> None:
        bracket = self._open[-1]
        parent = bracket.key
        if _is_index(key) or (bracket.named and key in ("number", "no")):
            parent, key = bracket.parent, bracket.named or bracket.key
        elif (
            key.rpartition("_")[2] in _NAMING_KEYS and len(cell[1]) < 24 and field_label(cell[1]) != NO_LABEL
        ):
            bracket.named = cell[1] if field_label(bracket.key) == NO_LABEL else ""
        self._fields.setdefault(parent, {}).setdefault(key, []).append(cell)

    def _close(self) -> None:
        if len(self._open) == 1 or not (bracket := self._open.pop()).items:
            return
        if bracket.is_keyed and bracket.key in _HEADER_KEYS:
            self._header = max(self._header, bracket.items, key=len)
        elif bracket.is_keyed:
            self._fields.setdefault(bracket.parent, {}).setdefault(bracket.key, []).extend(bracket.items)
        elif len(bracket.items) > 1 or len(self._header) == 1:
            self._rows.append(
                bracket.items if len(bracket.code) in (0, len(bracket.items)) else bracket.data()
            )

    def _tables(self) -> Iterator[Table]:
        if self._header and (body := [row for row in self._rows if len(row) == len(self._header)]):
            yield columns(self._header, body)
        by_length: dict[int, list[Row]] = {}
        for row in self._rows:
            if len(row) != len(self._header):
                by_length.setdefault(len(row), []).append(row)
        for rows in by_length.values():
            if len(rows) > 1:
                yield from tables(rows)


def bracketed_records(text: str) -> Iterator[Table]:
    return _Reader(text).read()


def _is_index(key: str) -> bool:
    """Tell whether a key only numbers or wraps a value, as pandas' index and kintone's `value` do."""
    return bool(_INDEX.fullmatch(key)) and field_label(key) == NO_LABEL
