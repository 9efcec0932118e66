"""Find runs of digits, cut them into values and have each identified."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._labels import DIRECT, FAR, NO_LABEL, Label
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._numbers.identifiers import Verdict, identify
from lc_middleware_kit.detection._numbers.phones import is_international
from lc_middleware_kit.detection._numbers.short import short_numbers
from lc_middleware_kit.detection._pattern import UNIT, pattern
from lc_middleware_kit.detection._vocabulary import GOODS, NUMBER, OTHER, PARCEL

_LONGEST = 48
_GAP = r"(?:-\r?\n| ?[-.・/の~〜_] ?| ?\( ?|\) ?-? ?|-\(|  ?)"
_DATE = r"(?<=[12])[09][0-9]{2}[-/.][01]?[0-9][-/.][0-3]?[0-9](?![-0-9])"
_THOUSANDS = r"(?<![0-9][0-9])[0-9]{0,2}+(?:[,.][0-9]{3}){2,5}(?![-0-9 ])"
_DICTATED = r"(?<=0)(?<![0-9/].)[5-9]0(?:の?、 ?[0-9]{4}の?、 ?|,[0-9]{4},|/[0-9]{4}/)[0-9]{4}(?![0-9])"
# Seven digits or more. A date is matched too, so that no run begins inside it.
_RUN = pattern(
    rf"[0-9](?=[^ぁ-ねは-ヺ一-龥]{{6}})(?:{_DATE}|{_THOUSANDS}|(?P<dictated>{_DICTATED})"
    rf"|(?P<run>(?:[0-9]|(?=[\Wの_]){_GAP}[0-9]){{6,}}+))"
)
# The values that may stand side by side in one run.
_PIECE = pattern(
    r"(?<![0-9])(?<![0-9]-)(?:"
    r"(?<=\+)[0-9](?:[-. ()]{0,3}[0-9]){7,14}"
    r"|0[0-9]{1,4}[-.\s()の]{1,3}[0-9]{1,4}[-.\s()の]{1,3}[0-9]{3,4}"
    r"|[0-9]{4} [0-9]{4} [0-9]{4}(?: [0-9]{4}|(?<![0-9]{4} [0-9]{4} [0-9]{4} [0-9]{4}))"
    r"|[0-9]{4} [0-9]{6}(?: [0-9]{4,5})?"
    r"|(?<![0-9]{2}\.)(?=[-0-9]{7})[0-9]++(?:-[0-9]++)*+(?!\.(?!0(?![0-9]))[0-9])"
    r")(?![0-9]|-[0-9])"
)
_CELL = pattern("[^,]+")
_NOT_DIGITS = pattern("[^0-9]+")
_NOT_ONE_VALUE = pattern(r"[0-9]+\.[0-9]+|.*[/~〜_].*|[0-9]+(?:\.[0-9]{1,3}){3}|.*\([^)]*")
# Letters and digits in turn, before or after the run, make it a stretch of a random id, whatever its label.
_ID_GOES_ON = pattern(
    r"-?[a-f][-0-9a-f]{3,}+(?<=[0-9a-f]{4})(?![a-z])|(?!x[0-9]|tel|fax|ext|or)[a-z]++[0-9]|[a-f]++\b"
)
_ID_SO_FAR = pattern(r"(?:[0-9](?!tel|fax|or)[a-z]{1,8}|_[a-f]{1,8}|call_)\Z")
_DECIMAL = pattern(r"[0-9]+\.[0-9]+")
_UNIT = pattern(UNIT)
_LIST_GAP = pattern(r"[\s,、・/\"'*-]*(?:と|や|および|及び|または|and|or|[0-9]\.)?[\s,、\"']*")
_IN_A_CODE = pattern(
    r"(?<=[a-z¥$])(?!0[0-9]{1,3}-)|(?<=[a-z0-9_]-|[¥$] )|(?<=:[0-9]{2}\.)|(?<=[0-9]\.)[0-9]{7}|(?<=[a-z0-9]_"
    r"|[ =:]-)[1-9][0-9]{11}"
)
_CODE_GOES_ON = pattern(r"-?(?!tel|fax|ext|x[0-9]|e-?mail|mail|http|or[ 0])[a-z]")
# Matched from the digits on: TK1234567 is a passport's shape, and AB12345678CD a residence card's.
_DOCUMENT = pattern(
    r"(?:(?<=(?<![a-z0-9])[a-z]{2})|(?<=(?<![a-z0-9])[a-z]{2}[ -]))"
    r"[0-9]{7}(?:[0-9][ -]?([a-z]{2}))?(?![a-z0-9])"
)
_AS_ON_A_LICENCE = pattern("(?:(?<=第)|(?<=第 ))[0-9]{12} ?号")
# Banks write the kind of account as one letter, or in their fixed-width files as one digit.
_AS_IN_A_TRANSFER = pattern(
    r"(?:(?<= [フト普当] )|(?<= [0-9]{4}-[0-9]{3} )|(?<=\W普)|(?<=    )[12]"
    r"(?=[0-9]{7}[ァ-ヺ]))([0-9]{7})(?![-0-9])"
)
_IN_FOURS = pattern("[0-9]{4}-[0-9]{4}-[0-9]{4}")
_MY_NUMBER_WORD = pattern("マイナンバー|個人番号")
_PASSPORT_WORD = pattern("パスポート|旅券|passport")


def find_numbers(layout: Layout) -> list[Finding]:
    found: list[Finding] = []
    if not layout.digits:
        return found
    reader = _Reader(layout)
    for run in _RUN.finditer(layout.text) if layout.digits > 6 else ():
        if run.lastgroup == "run" and run.start() not in layout.settled:
            found += reader.read_run(*run.span())
        elif run.lastgroup == "dictated":  # one finding for each cell, in case this is CSV
            found += [
                Finding("phone_number", *cell.span()) for cell in _CELL.finditer(layout.text, *run.span())
            ]
    return [*found, *short_numbers(layout, found)]


class _Reader:
    """Reads a text's numbers in order, so that a list's label reaches all its items."""

    __slots__ = ("_last", "_layout")

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._last = (NO_LABEL, 0, 0)

    def read_run(self, start: int, end: int) -> Iterator[Finding]:
        """Read the run as one value, or else piece by piece."""
        position = start
        if end - start <= _LONGEST and (found := self._read(start, end)):
            yield found
            position = found.end
        elif self._layout.text[start:end].isdigit():
            return
        while end - position > 6 and (piece := _PIECE.search(self._layout.text, position, end)):
            if piece.span() == (start, end):
                return
            found = self._read(*piece.span())
            is_a_reading = found and found.bare and " " in piece[0] and found.type != "my_number"
            if found and not is_a_reading:  # in a row of measurements, some look right by chance
                yield found
            position = found.end if found else piece.start() + 1

    def _read(self, start: int, end: int) -> Finding | None:
        text, lowered = self._layout.text, self._layout.lowered
        source = text[start:end]
        is_tidy = source.replace("-", "").isdigit()
        grouped = source if is_tidy else _NOT_DIGITS.sub("-", source)
        digits = grouped.replace("-", "")
        if len(digits) < 9 and (found := self._document(start)):
            return found
        if len(digits) > 20 or (source[0] != "0" and _UNIT.match(lowered, end) and source.count("-") < 2):
            return None
        first = start - text.endswith("+", 0, start)
        if ")" in source.partition("(")[0]:  # the bracket of (03)1234-5678 opens before the digits
            first -= text.endswith("(", 0, first)
        if "+" in text[first:start]:
            if _DECIMAL.fullmatch(source) and self._layout.label(first, end)[0] != "phone_number":
                return None
            if stop := _international_end(text, start, end):
                return Finding("phone_number", first, stop)
            first = start
        if not is_tidy and not _is_one_value(source, grouped):
            return None
        kind, distance = label = self._label(first, end)
        if len(digits) < 9 and (account := _AS_IN_A_TRANSFER.match(text, start)):
            return Finding("bank_account", *account.span(1))
        if len(digits) == 12 and (distance == FAR or kind == NUMBER) and _AS_ON_A_LICENCE.match(text, start):
            return Finding("drivers_license", start, end)
        if not (verdict := identify(digits, grouped, label) or _mistyped(text, start, grouped, label)):
            return None
        is_field = distance == DIRECT and kind == verdict[0]
        if _ID_GOES_ON.match(lowered, end) or _ID_SO_FAR.search(lowered, max(0, start - 9), start):
            return None
        if not is_field and (_IN_A_CODE.match(lowered, first) or _CODE_GOES_ON.match(lowered, end)):
            return None
        return Finding(verdict[0], first, end, (), verdict[1])

    def _document(self, start: int) -> Finding | None:
        text, lowered = self._layout.text, self._layout.lowered
        if not (shape := _DOCUMENT.match(lowered, start)):
            return None
        type = "residence_card" if shape[1] else "passport"
        start, end = start - 2 - (text[start - 1] in " -"), shape.end()
        label = self._label(start, end)
        if label[0] != type:
            if (label[0] in (OTHER, GOODS) and label[1] == DIRECT) or not text[start:end].isupper():
                return None
            # A residence card's shape is rare, but a passport's is that of many a serial number.
            if type == "passport" and not _PASSPORT_WORD.search(lowered, max(0, start - 100), end + 40):
                return None
        return Finding(type, start, end)

    def _label(self, start: int, end: int) -> Label:
        layout = self._layout
        label, last_start, last_end = self._last
        listed = (
            label[0] and 0 < start - last_end < 12 and _LIST_GAP.fullmatch(layout.lowered, last_end, start)
        )
        if not listed or layout.cell(start):
            label = layout.label(start, end)
        elif end - start != last_end - last_start:
            label = (label[0], FAR)
        self._last = (label, start, end)
        return label


def _mistyped(text: str, start: int, grouped: str, label: Label) -> Verdict | None:
    """Three groups of four that fail the check digit, in talk about My Numbers."""
    if (label[0] and label[1] != FAR) or label[0] == PARCEL or not _IN_FOURS.fullmatch(grouped):
        return None
    return ("my_number", True) if _MY_NUMBER_WORD.search(text, max(0, start - 150), start + 80) else None


def _is_one_value(source: str, grouped: str) -> bool:
    """A value of many groups keeps to one kind of gap."""
    if _NOT_ONE_VALUE.fullmatch(source):
        return False
    marks = source.replace(" - ", "")
    return grouped.count("-") < 3 or " " not in source or ("-" not in marks and "." not in marks)


def _international_end(text: str, start: int, end: int) -> int | None:
    """Drop groups from the end until a number remains, as other digits may follow after a space."""
    while end - start > 7:
        grouped = _NOT_DIGITS.sub("-", text[start:end])
        if is_international(grouped.replace("-", ""), grouped):
            return end
        end = text.rfind(" ", start, end)
    return None
