"""Find runs of digits, cut them into values and have each identified."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._identifiers import identify
from lc_middleware_kit.detection._labels import CONTRARY, DIRECT, FAR, NO_LABEL, Label
from lc_middleware_kit.detection._page import Page
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._phones import is_international
from lc_middleware_kit.detection._vocabulary import NUMBER, SYMBOL

# What follows a quantity, and so never an identifier.
UNIT = (
    r" ?(?:[円万億兆件個枚台点回倍歳才泊桁割分秒%]|[人名本年月日時](?![事義人金中間])|[かヶカ][月所国]|[,.][0-9]{3}\b"
    r"|ドル|ユーロ|ポイント|バイト|キロ|メートル|パーセント|(?:[kmg]?b|bytes?|[mnk]?[smg]|yen|jpy|usd|px|pt)(?![a-z]))"
)
_UNIT = pattern(UNIT)
_GAP = r"(?: ?[-.・/の~〜_] ?| ?\( ?|\) ?-? ?|-\(|  ?)"
_RUN = pattern(rf"[0-9](?:{_GAP}?+[0-9]){{6,}}+")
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
_CODE_BEFORE = pattern(r"(?:[a-z]|[a-z0-9]-|[¥$] ?)\Z")
_CODE_AFTER = pattern(r"-?(?!tel|fax|ext|x[0-9]|e-?mail|mail|http)[a-z]")
_DOCUMENT = pattern(r"(?<![a-z0-9])[a-z]{2}[ -]?(?:[0-9]{7}|[0-9]{8}[ -]?([a-z]{2}))(?![a-z0-9])")
_LONGEST = 48

_SHORT_LABELS = ("保険", "口座", "記号", "枝番", "普通", "当座", "健保", "国保", "insur", "account", "acct")
_SHORT = pattern(
    rf"[0-9](?<![0-9a-z][0-9])(?<![0-9][-,.:/][0-9])[0-9]*+(?:[-・][0-9]++)*+(?![a-z)]|[.:/][0-9]|{UNIT})"
)
_HEALTH_CONTEXT = pattern("保険[証者]|健康保険|健保|国保|資格確認|枝番|insur")
_BANK_CONTEXT = pattern("ゆうちょ|郵貯|郵便局|通帳|口座|振込|振り込")


def find_numbers(page: Page) -> Iterator[Finding]:
    reader = _Reader(page)
    text = page.text
    for run in _RUN.finditer(text):
        start, end = run.span()
        if end - start <= _LONGEST and (found := reader.read(start, end, whole=True)):
            yield found
            continue
        position = start
        while piece := _PIECE.search(text, position, end):
            found = reader.read(*piece.span()) if piece.span() != run.span() else None
            if found:
                yield found
            position = found.end if found else piece.start() + 1
    if any(map(page.lowered.__contains__, _SHORT_LABELS)):
        yield from _short_numbers(page)


class _Reader:
    """Reads a page's numbers in order, so that a list's label reaches all its items."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._last_label = NO_LABEL
        self._last_end = self._last_length = 0

    def read(self, start: int, end: int, *, whole: bool = False) -> Finding | None:
        text, lowered = self._page.text, self._page.lowered
        source = text[start:end]
        grouped = _NOT_DIGITS.sub("-", source)
        digits = grouped.replace("-", "")
        if len(digits) > 20:
            return None
        if ")" in source.partition("(")[0]:  # the bracket of (03)1234-5678 opens before the digits
            opening = text.rfind("(", max(0, start - 2), start)
        else:
            opening = -1
        if text[start - 1 : start] == "+" and digits[0] != "0" and not _UNIT.match(lowered, end):
            if found := _international(text, start, end):
                return found._replace(start=opening) if opening >= 0 else found
        if len(digits) in (7, 8) and (document := _DOCUMENT.search(lowered, max(0, start - 3), end + 4)):
            if document.start() < start:
                return self._document(*document.span(), "residence_card" if document[1] else "passport")
        start = opening if opening >= 0 else start
        label = self._label(start, end)
        if grouped != source and (_ODD_GAPS.fullmatch(source) or source.count("(") > source.count(")")):
            return None
        is_field = label.distance == DIRECT and label.kind not in CONTRARY and label.kind != NUMBER
        if whole and " " in source and "-" in source.replace(" - ", "") and len(digits) > 11:
            return None  # one value keeps to one kind of gap
        if not is_field and (
            _CODE_BEFORE.search(lowered, max(0, start - 2), start) or _CODE_AFTER.match(lowered, end)
        ):
            return None
        if grouped.count("-") < 2 and _UNIT.match(lowered, end):
            return None
        verdict = identify(digits, grouped, label)
        return verdict and Finding(verdict[0], start, end, (), verdict[1])

    def _label(self, start: int, end: int) -> Label:
        page = self._page
        listed = self._last_label.kind and 0 < start - self._last_end < 12
        if not (listed and _LIST_GAP.fullmatch(page.lowered, self._last_end, start) and not page.cell(start)):
            self._last_label = page.label(start, end)
        elif self._last_label.kind not in CONTRARY or end - start != self._last_length:
            self._last_label = Label(self._last_label.kind, FAR)
        self._last_end, self._last_length = end, end - start
        return self._last_label

    def _document(self, start: int, end: int, type: str) -> Finding | None:
        kind, distance = self._label(start, end)
        if kind == type:
            return Finding(type, start, end)
        if distance == DIRECT and kind in CONTRARY:
            return None
        if type == "residence_card":
            return Finding(type, start, end) if self._page.text[start:end].isupper() else None
        nearby = self._page.lowered[max(0, start - 100) : end + 40]
        return (
            Finding(type, start, end)
            if any(word in nearby for word in ("パスポート", "旅券", "passport"))
            else None
        )


def _international(text: str, start: int, end: int) -> Finding | None:
    """Drop groups from the end until a number remains, as other digits may follow after a space."""
    while end - start > 7:
        grouped = _NOT_DIGITS.sub("-", text[start:end])
        if is_international(grouped.replace("-", ""), grouped):
            return Finding("phone_number", start - 1, end)
        end = text.rfind(" ", start, end)
    return None


def _short_numbers(page: Page) -> Iterator[Finding]:
    """Insurance and account numbers may be of any length, so nothing but a label marks them."""
    text = page.lowered
    for number in _SHORT.finditer(text):
        start, end = number.span()
        kind, distance = page.label(start, end)
        if distance != DIRECT or end - start > 20:
            continue
        if kind in (SYMBOL, NUMBER):
            if _BANK_CONTEXT.search(text, max(0, start - 40), start):
                kind = "bank_account"
            elif _HEALTH_CONTEXT.search(text, max(0, start - 100), end + 30):
                kind = "health_insurance"
        if kind == "health_insurance" or (kind == "bank_account" and 5 <= end - start <= 16):
            yield Finding(kind, start, end)
