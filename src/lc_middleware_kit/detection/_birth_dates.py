"""Find dates of birth: dates in any calendar that a label marks."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._labels import DIRECT, FAR
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import KANJI, KATAKANA, NUMERALS, pattern

_HINT = pattern(
    r"生(?:[年まれ日誕]| 年|(?<=[日出0-9) ]生))|歳(?![ぁ-ん])|産まれ|うまれ|たんじょう|せいねん"
    r"|セイネン|バースデー"
    r"|birth|seinen|bday|born|d\.?o\.?b"
)
_REACH = 70
_SMALL = f"(?:[0-9]{{1,2}}|[ol][0-9]|[{NUMERALS}]{{1,3}})"
_ERA = r"(?:明治|大正|昭和|平成|令和|[明大昭平令]|(?<![a-z])[mtshr]\.?)"
_YEAR = rf"(?:{_ERA} ?(?:{_SMALL}|元)|(?:18|19|20)[0-9]{{2}}|[一二][{NUMERALS}]{{1,6}})"
_OTHER_CALENDAR = r" ?(?:\([^(),\"\n]{2,8}\) ?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = "[0-9]{1,2}(?:st|nd|rd|th)?"
DATE = (
    rf"(?:{_YEAR}|[0-9]{{2}}){_OTHER_CALENDAR}(?:年|ねん){_OTHER_CALENDAR}"
    rf"の?{_SMALL} ?(?:月|がつ)(?:[ の]?{_SMALL} ?(?:日|にち))?"
    rf"|{_YEAR} ?[-/.・ ] ?[0-9]{{1,2}} ?[-/.・ ] ?[0-9]{{1,2}}"
    r"|[0-9]{1,2}[-/.][0-9]{1,2}[-/.](?:19|20)?[0-9]{2}|[3-9][0-9]/[0-9]{1,2}/[0-9]|(?:19"
    r"|20)[0-9]{2}, ?[0-9]{1,2}, ?[0-9]{1,2}"
    rf"|(?:19[0-9]{{2}}|20[0-9]{{2}}|{_ERA}[0-9]{{2}})[01][0-9][0-3][0-9]"
    rf"|{_DAY}(?: of |[ -])?{_MONTH},?[ -]?(?:[0-9]{{4}}|(?<=-)[0-9]{{2}})|{_MONTH} {_DAY},? [0-9]{{4}}"
    rf"|(?P<yearless>{_SMALL}月{_SMALL}日)"
)
# Long enough ago to be an adult's birth.
OLD = r"19[0-9]{2}|18[0-9]{2}|200[0-9]|[明大昭mts]|(?:平成?|h\.?) ?(?:元|[01]?[0-9](?![0-9]))"
_DATE = pattern(rf"(?=[0-9{NUMERALS}明大昭平令adfhjmnorst])(?<![0-9])(?:{DATE})(?![0-9])")
_IS_OLD = pattern(f"(?:{OLD}|{_MONTH} {_DAY},? 19)")
_TIME_OF_DAY = pattern("[ t](?!00:00|15:00)[0-9]{2}:[0-9]{2}:")  # a log's, and not midnight here or in UTC
_BORN = pattern(
    rf"\)? ?\(?(?:生まれ|生れ|うまれ|生(?![{KANJI}{KATAKANA}])|出生"
    r"|[にの、][^。\n0-9]{0,20}?(?:生まれ|産まれ|出生|生誕))"
    r"|(?: ?\(| )満?[0-9]{1,3}歳(?=[\s)]|\Z)"
)
_SOMETHING_ELSE = pattern(
    "クーポン|特典|会|パーティ|プレゼント|ケーキ|祝|キャンペーン|イベント|予約|まで|の[^はが]*[はがを]"
)


def find_birth_dates(layout: Layout) -> Iterator[Finding]:
    text = layout.lowered
    if layout.digits < 3 and "月" not in text:
        return
    stretches = [(max(0, hint.start() - _REACH // 2), hint.end() + _REACH) for hint in _HINT.finditer(text)]
    covered = 0
    for first, last in stretches:
        # A date that begins in the stretch may end past it.
        while (date := _DATE.search(text, max(first, covered), last + 30)) and date.start() < last:
            start, covered = date.span()
            kind, distance = layout.label(start, covered)
            labelled = kind == "date_of_birth" and _is_meant(text, start, distance, date["yearless"])
            if (labelled and not _TIME_OF_DAY.match(text, covered)) or _BORN.match(text, covered):
                yield Finding("date_of_birth", start, covered)
        covered = max(covered, last)


def _is_meant(text: str, start: int, distance: int, yearless: str | None) -> bool:
    """Tell whether a birth label that stands before the date is about this date."""
    before = text[max(0, start - 40) : start]
    head, _, gap = before.rpartition("生")
    if gap.startswith(("まれ", "れ")) and head.endswith(("年", "月", "日")):  # it closes an earlier date
        return False
    if distance == DIRECT or (not yearless and _IS_OLD.match(text, start) and not _DATE.search(gap)):
        return True
    if (yearless and distance == FAR) or _SOMETHING_ELSE.search(gap) or _DATE.search(gap):
        return False
    return distance != FAR or "生年月日" in before or "誕生日" in before or "of birth" in before
