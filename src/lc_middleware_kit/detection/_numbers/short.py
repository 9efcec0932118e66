"""Find insurance and account numbers that are too short for anything but a label to mark them."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._labels import DIRECT
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import UNIT, pattern
from lc_middleware_kit.detection._vocabulary import NUMBER, SYMBOL

_HINT = pattern("保険|口座|記号|枝番|普通|当座|健保|国保|insur|account")
# A whole number that is no part of a date, a time, a decimal or an amount.
_NUMBER = pattern(
    r"[0-9](?<![0-9a-z][0-9])(?<![0-9][-.:/][0-9])(?!(?<=[0-9],[0-9])[0-9]{2}(?![0-9]))"
    r"(?![0-9]{0,3}[-/.][0-9]{1,4}[-/.])"
    rf"[0-9]*+(?:[-・][0-9]++)*+(?![a-z]|[.:/][0-9]|(?<![0-9]{{4}}),[0-9]{{3}}(?![0-9])|{UNIT})"
)
_LETTERED_SYMBOL = pattern(r"記号[は :\"]{0,4}+((?![がのをとも及お]|.?番)[^\W0-9]{1,3}-?[0-9]{1,6})")
_HEALTH_CONTEXT = pattern("保険[証者の]|健康保険|健保|国保|資格確認|枝番|insur")
_BANK_CONTEXT = pattern("ゆうちょ|郵貯|郵便局|通帳|口座|振込|振り込")


def short_numbers(layout: Layout, found: list[Finding]) -> Iterator[Finding]:
    """Look at every number but those that are `found` already."""
    text = layout.lowered
    if not (hint := _HINT.search(text)):
        return
    taken = {finding.start for finding in found}
    for symbol in _LETTERED_SYMBOL.finditer(text) if "記号" in text else ():
        if _HEALTH_CONTEXT.search(text, max(0, symbol.start() - 100), symbol.end() + 30):
            yield Finding("health_insurance", *symbol.span(1))
    for number in _NUMBER.finditer(text, hint.end()):
        start, end = number.span()
        if start in taken or start in layout.settled or end - start > 20:
            continue
        kind, distance = layout.label(start, end)
        if distance != DIRECT:
            continue
        if kind in (SYMBOL, NUMBER):
            if _BANK_CONTEXT.search(text, max(0, start - 40), end + 24):
                kind = "bank_account"
            elif _HEALTH_CONTEXT.search(text, max(0, start - 100), end + 30):
                kind = "health_insurance"
        if kind == "health_insurance" or (kind == "bank_account" and 5 <= end - start <= 16):
            yield Finding(kind, start, end)
