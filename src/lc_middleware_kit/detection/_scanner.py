"""Run the finders over a text and settle their overlaps."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, chain

from lc_middleware_kit.detection._addresses import find_addresses
from lc_middleware_kit.detection._birth_dates import find_birth_dates
from lc_middleware_kit.detection._codes import (
    find_documents,
    find_handles,
    find_ip_addresses,
    find_labelled_codes,
    find_nearby_codes,
    find_plates,
    find_secrets,
)
from lc_middleware_kit.detection._emails import find_emails
from lc_middleware_kit.detection._encoded import encoded_texts
from lc_middleware_kit.detection._finding import PII_TYPES, Finding, blank_out
from lc_middleware_kit.detection._folding import Folded
from lc_middleware_kit.detection._headers import field_label, is_address_piece
from lc_middleware_kit.detection._labels import NO_LABEL, Label
from lc_middleware_kit.detection._layout import LabelledCell, Layout
from lc_middleware_kit.detection._names import find_names
from lc_middleware_kit.detection._numbers import find_numbers
from lc_middleware_kit.detection._placeholders import BLANK, hide
from lc_middleware_kit.detection._recognizer import Recognizer
from lc_middleware_kit.detection._structure import read_tables
from lc_middleware_kit.detection._structure.columns import Reading, address_pieces, type_table
from lc_middleware_kit.detection._structure.names import labelled_names, names_a_thing
from lc_middleware_kit.detection._structure.pieces import Pieces, moved
from lc_middleware_kit.detection._structure.rosters import values_after
from lc_middleware_kit.detection._structure.tables import Column, Table
from lc_middleware_kit.errors import ConfigurationError

_Finder = Callable[[Layout], Iterable[Finding]]

_NUMBERS = {
    *("phone_number", "my_number", "credit_card", "postal_code", "bank_account", "drivers_license"),
    *("passport", "residence_card", "pension_number", "health_insurance", "national_id"),
}
# Each finder of running text, whether it needs `Layout.has_code`, and its types.
# Of two findings with the same span, the later one wins.
_FINDERS: list[tuple[_Finder, bool, set[str]]] = [
    (find_addresses, False, {"address", "postal_code"}),
    (find_numbers, False, _NUMBERS),
    (find_labelled_codes, False, {"secret", "social_handle", "license_plate", "address", *_NUMBERS}),
    (find_documents, False, {"bank_account", "passport", "national_id"}),
    (find_plates, False, {"license_plate"}),
    (find_ip_addresses, True, {"ip_address"}),
    (find_handles, True, {"social_handle"}),
    (find_birth_dates, False, {"date_of_birth"}),
    (find_emails, False, {"email"}),
    (find_secrets, True, {"secret"}),
]
_LONG_COLUMN = 32
_LONGEST_LABEL = 200
_END = "\x1e"  # parts the cells of a column while they are folded together


class Scanner:
    """Finds a chosen set of types. One instance may be shared between threads.

    Args:
        types: The types to find; all built-in ones by default. A recognizer's type is always found.
        recognizers: Your own recognizers.

    Attributes:
        types: Every type that this scanner can report.

    Raises:
        ConfigurationError: A type is unknown.
    """

    def __init__(self, types: Iterable[str] | None = None, recognizers: Iterable[Recognizer] = ()) -> None:
        self._recognizers = tuple(recognizers) if isinstance(recognizers, Iterable) else (None,)
        if not all(isinstance(recognizer, Recognizer) for recognizer in self._recognizers):
            raise ConfigurationError("recognizers= takes a list of Recognizer objects.")
        own = [recognizer.type for recognizer in self._recognizers]
        known = tuple(dict.fromkeys([*PII_TYPES, *own]))
        chosen = known if types is None else _names(types)
        if unknown := [name for name in chosen if name not in known]:
            raise ConfigurationError(f"Unknown PII type {unknown[0]!r}. The types are: {', '.join(known)}.")
        self.types = tuple(name for name in known if name in chosen or name in own)
        self._built_in = frozenset(chosen).intersection(PII_TYPES)
        self._finders = [(finder, needs) for finder, needs, gives in _FINDERS if gives & self._built_in]
        self._known = known

    def scan(self, text: str, *, label: str | None = None) -> list[Finding]:
        """Find personal data in a text.

        Args:
            text: Any text: prose, JSON, CSV, HTML or a log.
            label: The name of the field that holds the text. It counts as a JSON key would, and may
                begin with the parent key, as `Account.Name` does.

        Returns:
            Findings, sorted and disjoint.

        Raises:
            TextTooLongError: The text is longer than `MAX_TEXT_LENGTH`.
        """
        if not isinstance(text, str):
            raise TypeError(f"Only a str can be scanned, not {type(text).__name__}.")
        folded = Folded(text)
        visible = hide(self._known, folded.text)
        tables = read_tables(visible, folded)
        if label and (header := _header(label))[0]:
            tables.append([Column(header, [(0, visible)])])
        findings = folded.restore(self._find(visible, tables))
        if self._recognizers:
            findings += self._recognize(text, folded, visible)
        return _disjoint(findings) if len(findings) > 1 else findings

    def scan_column(self, values: Sequence[str], *, label: str | None = None) -> list[list[Finding]]:
        """Find personal data in a table's column, or in one field of many records.

        The column is typed once, from its label and its values together.

        Args:
            values: The cells, as text.
            label: The header or key. It may begin with the parent key, as `Account.Name` does.

        Returns:
            For each value, its findings, sorted and disjoint.

        Raises:
            TextTooLongError: The different values together are longer than `MAX_TEXT_LENGTH`.
        """
        if isinstance(values, str) or not all(isinstance(value, str) for value in values):
            raise TypeError("A column is a sequence of str.")
        if not (distinct := list(dict.fromkeys(values))):
            return []
        folded = Folded(_END.join(value.replace(_END, BLANK) for value in distinct))
        visible = hide(self._known, folded.text)
        cells = visible.split(_END)
        if len(cells) != len(distinct):  # an escape in a value stood for the separator
            return [self.scan(value, label=label) for value in values]
        column = Column(
            _header(label or ""), [cell for cell in zip(_starts(cells), cells, strict=True) if cell[1]]
        )
        if label and is_address_piece(Folded(label[-_LONGEST_LABEL:]).text):
            reading = address_pieces(visible, column.cells, self._built_in)
        else:
            [reading] = type_table(visible, [column], self._built_in)
        findings = self._by_piece(visible, [reading]) + reading.findings
        starts = _starts(distinct)
        found: dict[str, list[Finding]] = {value: [] for value in distinct}
        for finding in _disjoint(folded.restore(findings)):
            index = bisect_right(starts, finding.start) - 1
            found[distinct[index]].append(moved(finding, -starts[index]))
        for value in distinct if self._recognizers else ():
            alone = Folded(value)
            found[value] = _disjoint(
                found[value] + self._recognize(value, alone, hide(self._known, alone.text))
            )
        return [found[value].copy() for value in values]

    def _recognize(self, text: str, folded: Folded, visible: str) -> list[Finding]:
        findings = []
        for recognizer in self._recognizers:
            findings += folded.restore(list(recognizer._find(visible)))
            if folded.text != text:
                findings += recognizer._find(hide(self._known, text))
        return findings

    def _find(self, text: str, tables: list[Table]) -> list[Finding]:
        if not tables:
            return self._in_running_text(Layout(text))
        readings = [type_table(text, table, self._built_in) for table in tables]
        long = [table for table in readings if any(len(column.findings) >= _LONG_COLUMN for column in table)]
        columns = list(chain.from_iterable(readings))
        running = (
            self._by_piece(text, chain.from_iterable(long)) if long else self._in_place(text, columns, [])
        )
        return running + [found for column in columns for found in column.findings]

    def _in_place(self, text: str, columns: list[Reading], cells: list[LabelledCell]) -> list[Finding]:
        """Read the whole text, with each cell under its label."""
        for label, column, _, _ in columns:
            if label != NO_LABEL:
                cells += [(start, start + len(value), label) for start, value in column]
        settled = {found.start for column in columns for found in column.findings if found.type in _NUMBERS}
        return self._in_running_text(Layout(text, cells, settled))

    def _by_piece(self, text: str, columns: Iterable[Reading]) -> list[Finding]:
        """Leave out the cells that their column settles, and read what repeats only once."""
        pieces = Pieces(text, columns)
        inner = [
            column
            for table in read_tables(pieces.text)
            for column in type_table(pieces.text, table, self._built_in)
        ]
        findings = self._in_place(pieces.text, inner, pieces.cells)
        return pieces.restore(findings + [found for column in inner for found in column.findings])

    def _in_running_text(self, layout: Layout) -> list[Finding]:
        findings: list[Finding] = []
        for finder, needs_code in self._finders:
            if layout.has_code or not needs_code:
                findings += finder(layout)
        for (start, end), decoded in encoded_texts(layout) if layout.has_code else ():
            findings[:0] = [
                Finding(found.type, start, end, bare=found.bare) for found in self.scan(decoded)[:1]
            ]
        nearby = list(find_nearby_codes(layout, findings)) if layout.mentions else []
        if "person_name" in self._built_in:
            names = [
                name
                for name in find_names(_without_addresses(layout.text, findings))
                if not names_a_thing(layout, name)
            ]
            findings[:0] = [*labelled_names(layout), *names, *values_after(names, layout)]
        findings[:0] = nearby  # the weakest evidence, so it loses a tie
        if findings and len(self._built_in) < len(PII_TYPES):
            findings = [found for found in findings if found.type in self._built_in]
        return findings


def scan(text: str, types: Iterable[str] | None = None) -> list[Finding]:
    """Find personal data in a text.

    Args:
        text: Any text: prose, JSON, CSV, HTML or a log.
        types: The types to find; all of `PII_TYPES` by default.

    Returns:
        Findings, sorted and disjoint.

    Raises:
        ConfigurationError: A type is unknown.
        TextTooLongError: The text is longer than `MAX_TEXT_LENGTH`.
    """
    return _shared_scanner(None if types is None else _names(types)).scan(text)


@lru_cache(maxsize=64)
def _shared_scanner(types: tuple[str, ...] | None) -> Scanner:
    return Scanner(types)


@lru_cache(maxsize=1024)
def _header(label: str) -> Label:
    return field_label(Folded(label[-_LONGEST_LABEL:]).text) if label else NO_LABEL


def _starts(values: list[str]) -> list[int]:
    return list(accumulate((len(value) + 1 for value in values[:-1]), initial=0))


def _without_addresses(text: str, findings: list[Finding]) -> str:
    """Towns and buildings bear people's names."""
    return blank_out(text, [found for found in findings if found.type == "address"])


def _names(types: Iterable[str]) -> tuple[str, ...]:
    return (types,) if isinstance(types, str) else tuple(types)


def _disjoint(findings: list[Finding]) -> list[Finding]:
    """Drop what lies inside another finding and trim what sticks out, so no character is let go."""
    kept: list[Finding] = []
    covered = 0
    findings.reverse()  # of equal spans the later one wins, which is a user's recognizer
    for finding in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        if finding.end > covered:
            kept.append(finding if finding.start >= covered else finding._replace(start=covered, parts=()))
            covered = finding.end
    return kept
