"""Find runs of digits, cut them into values and have each identified."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._identifiers import identify
from lc_middleware_kit.detection._labels import CONTRARY, DIRECT, FAR, NO_LABEL, Label
from lc_middleware_kit.detection._page import Page
from lc_middleware_kit.detection._pattern import KANJI, pattern
from lc_middleware_kit.detection._phones import is_international
from lc_middleware_kit.detection._vocabulary import NUMBER, OTHER, SYMBOL

# What follows a quantity, and so never an identifier.
UNIT = (
    rf"(?: (?!.[{KANJI}]))?(?:[円万億兆枚台点倍歳才泊桁割分秒%]|[個件回人名本年月日時](?![人名線事義社店金齢中])|[かヶカ][月所国]"
    r"|ドル|ユーロ|ポイント|バイト|キロ|メートル|パーセント"
    r"|(?:[kmg]?b|bytes?|[mnk]s|[kc]m|[mk]g|yen|jpy|usd|px|pt)(?![a-z]))"
)
_UNIT = pattern(UNIT)
_GAP = r"(?: ?[-.・/の~〜_] ?| ?\( ?|\) ?-? ?|-\(|  ?)"
_DATE = r"(?<=[12])[09][0-9]{2}[-/.][01]?[0-9][-/.][0-3]?[0-9](?![-0-9])"
_RUN = pattern(rf"[0-9](?:{_DATE}|((?:[0-9]|(?=[^\w]|[の_]){_GAP}[0-9]){{6,}}+))")
# The values that may stand side by side in one run.
_PIECE = pattern(
    r"(?<![0-9])(?<![0-9]-)(?:"
    r"(?<=\+)[0-9](?:[-. ()]{0,3}[0-9]){7,14}"
    r"|0[0-9]{1,4}[-. ()の]{1,3}[0-9]{1,4}[-. ()の]{1,3}[0-9]{3,4}"
    r"|[0-9]{4} [0-9]{4} [0-9]{4}(?: [0-9]{4}|(?<![0-9]{4} [0-9]{4} [0-9]{4} [0-9]{4}))"
    r"|[0-9]{4} [0-9]{6}(?: [0-9]{4,5})?"
    r"|(?<![0-9]\.)(?=[-0-9]{7})[0-9]++(?:-[0-9]++)*+(?!\.[0-9])"
    r")(?![0-9]|-[0-9])"
)
_NOT_DIGITS = pattern("[^0-9]+")
_ODD_GAPS = pattern(r"[0-9]+\.[0-9]+|.*[/~〜_].*|[0-9]+(?:\.[0-9]{1,3}){3}")
_LIST_GAP = pattern(r"[\s,、・/\"'*-]*(?:と|や|および|及び|または|and|or|[0-9]\.)?[\s,、\"']*")
_IN_A_CODE = pattern(r"(?<=[a-z¥$])|(?<=[a-z0-9]-|[¥$] )")
_CODE_GOES_ON = pattern(r"-?(?!tel|fax|ext|x[0-9]|e-?mail|mail|http)[a-z]")
_DOCUMENT = pattern(
    r"(?:(?<=(?<![a-z0-9])[a-z]{2})|(?<=(?<![a-z0-9])[a-z]{2}[ -]))[0-9]{7}(?:[0-9][ -]?([a-z]{2}))?(?![a-z0-9])"
)
_PASSPORT_WORD = pattern("パスポート|旅券|passport")
_LONGEST = 48

_SHORT_LABELS = ("保険", "口座", "記号", "枝番", "普通", "当座", "健保", "国保", "insur", "account")
_SHORT = pattern(
    r"[0-9](?<![0-9a-z][0-9])(?<![0-9][-,.:/][0-9])(?![0-9]{0,3}[-/.][0-9]{1,4}[-/.])"
    rf"[0-9]*+(?:[-・][0-9]++)*+(?![a-z)]|[.:/][0-9]|,[0-9]{{3}}(?![0-9])|{UNIT})"
)
_HEALTH_CONTEXT = pattern("保険[証者]|健康保険|健保|国保|資格確認|枝番|insur")
_BANK_CONTEXT = pattern("ゆうちょ|郵貯|郵便局|通帳|口座|振込|振り込")


def find_numbers(page: Page) -> Iterator[Finding]:
    reader = _Reader(page)
    text = page.text
    for run in _RUN.finditer(text):
        if not run[1]:
            continue
        start, end = run.span()
        if end - start <= _LONGEST and (found := reader.read(start, end)):
            yield found
            start = found.end
        if start < end and not run[0].replace("-", "").isdigit():
            yield from reader.read_pieces(start, end)
    if any(map(page.lowered.__contains__, _SHORT_LABELS)):
        yield from _short_numbers(page, reader.seen)


class _Reader:
    """Reads a page's numbers in order, so that a list's label reaches all its items."""

    def __init__(self, page: Page) -> None:
        self.seen: set[int] = set()  # where identified numbers begin
        self._page = page
        self._last = (NO_LABEL, 0, 0)

    def read_pieces(self, start: int, end: int) -> Iterator[Finding]:
        position = start
        while piece := _PIECE.search(self._page.text, position, end):
            found = self.read(*piece.span()) if piece.span() != (start, end) else None
            if found:
                yield found
            position = found.end if found else piece.start() + 1

    def read(self, start: int, end: int) -> Finding | None:
        text, lowered = self._page.text, self._page.lowered
        source = grouped = text[start:end]
        digits = source.replace("-", "")
        if not digits.isdigit():
            grouped = _NOT_DIGITS.sub("-", source)
            digits = grouped.replace("-", "")
        if len(digits) > 20 or (grouped.count("-") < 2 and _UNIT.match(lowered, end)):
            return None
        # The bracket of (03)1234-5678 opens before the digits.
        bracket = text.rfind("(", max(0, start - 2), start) if ")" in source.partition("(")[0] else -1
        if (
            text[start - 1 : start] == "+"
            and digits[0] != "0"
            and (stop := _international_end(text, start, end))
        ):
            return Finding("phone_number", start - 1 if bracket < 0 else bracket, stop)
        if len(digits) < 9 and (document := _DOCUMENT.match(lowered, start)):
            first = start - 2 - (lowered[start - 1] in " -")
            if found := self._document(
                first, document.end(), "residence_card" if document[1] else "passport"
            ):
                return found
        if source is not grouped and not _is_one_value(source, digits):
            return None
        start = start if bracket < 0 else bracket
        kind, distance = label = self._label(start, end)
        verdict = identify(digits, grouped, label)
        if not verdict:
            return None
        is_field = distance == DIRECT and kind == verdict[0]
        if not is_field and (_IN_A_CODE.match(lowered, start) or _CODE_GOES_ON.match(lowered, end)):
            return None
        self.seen.add(start)
        return Finding(verdict[0], start, end, (), verdict[1])

    def _label(self, start: int, end: int) -> Label:
        page = self._page
        label, last_start, last_end = self._last
        listed = label[0] and 0 < start - last_end < 12 and _LIST_GAP.fullmatch(page.lowered, last_end, start)
        if not listed or page.cell(start):
            label = page.label(start, end)
        elif end - start != last_end - last_start:
            label = (label[0], FAR)
        self._last = (label, start, end)
        return label

    def _document(self, start: int, end: int, type: str) -> Finding | None:
        kind, distance = self._label(start, end)
        if kind == type:
            sure = True
        elif (distance == DIRECT and kind == OTHER) or not self._page.text[start:end].isupper():
            sure = False
        else:  # a residence card's shape is rare, but a passport's is that of many a serial number
            sure = type != "passport" or bool(
                _PASSPORT_WORD.search(self._page.lowered, max(0, start - 100), end + 40)
            )
        return Finding(type, start, end) if sure else None


def _is_one_value(source: str, digits: str) -> bool:
    """A long value keeps to one kind of gap, and closes its brackets."""
    if _ODD_GAPS.fullmatch(source) or source.count("(") > source.count(")"):
        return False
    return len(digits) < 12 or " " not in source or "-" not in source.replace(" - ", "")


def _international_end(text: str, start: int, end: int) -> int | None:
    """Drop groups from the end until a number remains, as other digits may follow after a space."""
    while end - start > 7:
        grouped = _NOT_DIGITS.sub("-", text[start:end])
        if is_international(grouped.replace("-", ""), grouped):
            return end
        end = text.rfind(" ", start, end)
    return None


def _short_numbers(page: Page, seen: set[int]) -> Iterator[Finding]:
    """Insurance and account numbers may be of any length, so nothing but a label marks them."""
    text = page.lowered
    for number in _SHORT.finditer(text):
        start, end = number.span()
        if start in seen or end - start > 20:
            continue
        kind, distance = page.label(start, end)
        if distance != DIRECT:
            continue
        if kind in (SYMBOL, NUMBER):
            if _BANK_CONTEXT.search(text, max(0, start - 40), start):
                kind = "bank_account"
            elif _HEALTH_CONTEXT.search(text, max(0, start - 100), end + 30):
                kind = "health_insurance"
        if kind == "health_insurance" or (kind == "bank_account" and 5 <= end - start <= 16):
            yield Finding(kind, start, end)
