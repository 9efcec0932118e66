"""Weigh the words around a possible name."""

from functools import cache
from typing import NamedTuple

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._names.lexicon import UNKNOWN, Entry, Lexicon
from lc_middleware_kit.detection._names.neighbours import (
    AFTER,
    BEFORE,
    HONORIFICS,
    INTRODUCTIONS,
    MESSAGES,
    PERSONAL,
    POLITE,
    TELLING,
    TITLES,
)
from lc_middleware_kit.detection._pattern import KANJI, KATAKANA, NUMERALS, any_of, pattern

_LONE = -1.5  # a lone word must be clearly more of a name than anything else
_FULL = -1.0
_TITLED = 8
_COPULA = 3
# The weights of the patterns' named groups, which stand for whole classes of words.
_LEFT: dict[str | None, float] = {None: 0, "role": 3, "mention": 5, "line": 0, "compound": -2}
_RIGHT: dict[str | None, float] = {None: 0, "age": 7, "contact": 5, "speaker": 4, "compound": -4}


class Candidate(NamedTuple):
    """A name, if its score is above zero."""

    score: float
    start: int
    end: int
    parts: tuple[Span, ...] = ()


@cache
def _weights() -> tuple[dict[str, float], dict[str, float]]:
    """Those of the words before a name, spelled backwards, and those of the words after it."""
    return (
        {word[::-1]: weight for weight, group in BEFORE.items() for word in group.split()},
        {word: weight for weight, group in AFTER.items() for word in group.split()},
    )


_WHOLE = rf"(?!(?<=[{KATAKANA}])[{KATAKANA}])"  # サンプル holds no サン


def _title() -> str:
    return any_of(f"{HONORIFICS} {INTRODUCTIONS} {TITLES}") + _WHOLE


_TITLE = pattern(_title)
_BACKWARDS = pattern(
    lambda: (
        rf"(?:の|るあで|は|[ ・:(、]{{1,2}})?({any_of(_weights()[0])})"
        r"|(?P<role>(?:の|るあで|・)[者長員士師家手役主官優生将])|"
        r"(?P<mention>@| ?:(?:o[Tt]|OT|mor[Ff]|[Cc]{2}[Bb]?)(?:\n|\Z))"
        rf"|(?P<line> ?[-・→>*]?(?:[\n\]]|\Z))|(?P<compound>[{KANJI}{KATAKANA}])"
    )
)
_RANK = " |[元前]?副|[元前新米英仏独露]|国家|海軍|陸軍|担当|名誉|執行"  # may stand before a title
_FORWARDS = pattern(
    lambda: (
        rf"(?:(?:{_RANK})(?={_title()}|御中))?({any_of(_weights()[1])}){_WHOLE}"
        rf"|(?P<age> ?\([0-9]{{1,2}}[歳才]?\)|[0-9{NUMERALS}]{{1,2}}世)"
        r"|(?P<contact>[ \t(<:]{1,3}(?:0[5-9]0-?[0-9]{4}|[A-Za-z0-9._-]{1,40}@))"
        rf"|(?P<speaker> ?[:>)]|「)|(?P<compound>[{KANJI}{KATAKANA}0-9A-Za-z])"
    )
)
_NEXT_ITEM = pattern(lambda: rf"[{KANJI}{KATAKANA}]{{1,8}}+(?=[のにでへ])({any_of(AFTER[-4])})")
# Before a title, but no name: 奥様, お城様, 3名様, 高さまで.
_SHAM = pattern(
    lambda: (
        rf"{any_of(POLITE)}|(?<=[御0-9]).(?={_title()})|[{NUMERALS}何数各両][名人方](?=[様さ])"
        "|[高長深広重強厚太早速甘若安良]さま"
    )
)
_PERSONAL_CLAUSE = pattern(
    lambda: rf"(?:(?:[はが]|こそ)[^。\n]{{0,40}}?|[とにをも][^。\n]{{0,4}}?){any_of(PERSONAL)}"
)
_CORRESPONDENCE = pattern(
    lambda: (
        rf"(?:[にへ](?![あい行着来つ住出向]|[おて])|からの|との|の(?:[^。、\n]{{1,5}}の)?(?={any_of(MESSAGES)}))"
        rf"(?:「[^」\n]{{0,40}}」)?[^。、\n]{{0,16}}?{any_of(MESSAGES + TELLING)}"
        rf"(?:(?<=[っんいえき])|(?![{KANJI}{KATAKANA}])|(?=[確送調]))"
    )
)
# Matched backwards: a closing line, or a department.
_SIGNS_OFF = pattern(r" *\n\s*[。!]?(?:すま|たしま|いさだく|上以|具敬|々草|--)| +[部課係室]")
_LINE_END = pattern(r" *(?:[\r\n]|\Z)")


_RANKED_TITLE = pattern(
    lambda: rf"(?:[元前現]副?|副|初代|歴代)(?:国防|国務|財務|外務)?{_title()}(?<![様殿氏君んま])"
)


def after_rank(text: str, start: int) -> int:
    """Step over 前大統領 or 初代社長, whose first letters look like a surname with a title."""
    title = _RANKED_TITLE.match(text, start)
    return title.end() if title else start


def context(text: str, start: int, end: int, lone: Entry | None = None) -> float:
    """What a span's neighbours add to its log odds. They rule out a `lone` word, but hardly a full name."""
    lefts, rights = _weights()
    before = _BACKWARDS.match(text[start - 8 if start > 8 else 0 : start][::-1])
    after = _FORWARDS.match(text, end)
    left_class, right_class = before and before.lastgroup, after and after.lastgroup
    left = lefts[before[1]] if before and before[1] else _LEFT[left_class]
    right = rights[after[1]] if after and after[1] else _RIGHT[right_class]
    previous = text[start - 1 : start]
    if right >= _TITLED:
        if _SHAM.match(text, start):
            return -20
        left = max(left, 0 if previous == " " else -3)
    elif right == _COPULA and previous in "のはが、。\n":
        right += 2  # 「総務の林です」
    elif item := after and after[1] in ("と", "や") and _NEXT_ITEM.match(text, end + 1):
        right = min(right, rights[item[1]])  # 「川口と上田の天気」
    elif right_class == "speaker" and left_class != "line":
        right = 0
    elif previous + text[end : end + 1] in ("「」", "『』"):
        left -= 3  # the title of a work
    if not lone:
        return _FULL + max(left, -4) + max(right, -4)
    if not right_class and _COPULA < right < _TITLED and left <= 0 and lone.is_everyday:
        right = 2
    if end - start == 1 and previous in ("お", "ご"):  # お礼, ご縁
        return -20
    if end - start == 1 and left <= 0:  # one kanji is more often a suffix, or the pond that it says
        left -= 4 if left_class == "compound" and right < _TITLED else 2 * (right < 4)
    return _LONE + left + right


def has_title(text: str, end: int) -> bool:
    return _TITLE.match(text, end + (text[end : end + 1] == " ")) is not None


def title_starts(text: str, start: int, end: int) -> set[int]:
    """Where honorifics and titles begin, from `start` to `end` inclusive. 本部長 holds 部長 too."""
    starts = set()
    while (title := _TITLE.search(text, start, end + 9)) and (start := title.start()) <= end + 1:
        starts.add(start - (text[start - 1] == " "))
        start += 1
    return starts


def clause_weight(text: str, start: int, end: int, words: Lexicon) -> float:
    """What the rest of its clause adds: the word is written to, signs a letter, or does as people do."""
    if words.entries.get(text[start:end], UNKNOWN).is_everyday:
        return 0
    if _CORRESPONDENCE.match(text, end):
        return 5
    if _LINE_END.match(text, end) and _SIGNS_OFF.match(text[max(0, start - 12) : start][::-1]):
        return 4
    return 2.5 if _PERSONAL_CLAUSE.match(text, end) else 0
