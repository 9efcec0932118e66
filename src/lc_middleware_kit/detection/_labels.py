"""Find the word that labels a value, before it or after it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lc_middleware_kit.detection._pattern import KANJI, KATAKANA, pattern
from lc_middleware_kit.detection._placeholders import BLANK
from lc_middleware_kit.detection._trie import Trie
from lc_middleware_kit.detection._vocabulary import (
    BRANCH,
    CODE_KINDS,
    CONTRARY,
    CUES,
    NAME_KINDS,
    NUMBER,
    OTHER,
    PARCEL,
    SYMBOL,
    TOPIC,
    WORDS,
)

DIRECT, NEAR, FAR = range(3)
_HAVE_ROW_IDS = frozenset({"phone_number", "credit_card", "bank_account", "address", "email"})
_REACH = 48


# What a value is said to be, and whether by its field name, in the same clause or shortly before.
Label = tuple[str, int]
NO_LABEL = ("", FAR)


class Mention(NamedTuple):
    """A label, or a cue that only hints at a kind, and where it stands."""

    kind: str
    start: int
    end: int
    is_label: bool


@cache
def label_kinds() -> dict[str, str]:
    """Each spelling of each label, with its kind."""
    return {
        spelling: kind
        for kind, words in WORDS.items()
        for word in words.split()
        for spelling in _spellings(word, kind)
    }


def _spellings(word: str, kind: str) -> list[str]:
    if word.isascii() or kind in CONTRARY:
        return [word.replace("_", joint) for joint in ("_", " ", "-", "")]
    # Forms justify their labels: 個 人 番 号, 氏   名.
    return [(" " * gap).join(word) for gap in range(5 if len(word) == 2 else 2)]


@cache
def _backwards(*, names: bool) -> Trie:
    """Read backwards, the nearest label comes first, and a compound's head before its modifiers."""
    return Trie(word[::-1] for word, kind in label_kinds().items() if (kind in NAME_KINDS) == names)


@cache
def all_labels() -> Trie:
    return Trie(label_kinds())


@cache
def _of_codes() -> tuple[Trie, re.Pattern[str]]:
    """The labels and cues of codes, and a quick search for the places where one may begin."""
    words = [*_CUES, *(word for word, kind in label_kinds().items() if kind in CODE_KINDS)]
    wide = [word for word in words if not "a" <= word[0] <= "z"]
    first, second = (re.escape("".join({word[index : index + 1] for word in wide})) for index in (0, 1))
    alone = "".join(word for word in wide if len(word) == 1)
    begins = rf"(?<=[A-Za-z])(?<![A-Za-z][a-z])|(?<![a-z])(?=[{second}A-Z])|(?<=[{alone}])"
    return Trie(words), re.compile(rf"[A-Za-z{first}](?:{begins})")


_LEADS_ON = pattern(r" ?[(←]()| ?(?:が|は|も|に|へ|まで|って|という|。これが|、これが)([^。\n0-9]{0,8})")
_HAS_ITS_OWN = pattern(r"[a-z]|[^。\n0-9、,)]{0,6}[0-9]")
_FILLER = rf"\([^()\n]{{0,14}}\)|<[^<>\n]{{0,30}}>|[^\w。!?(<{BLANK}]++|[_(<]"
_DIRECT_GAP = pattern(
    rf"(?:{_FILLER}|は|が|を|も|の|って|です|第|[1-9](?![0-9])|is |i?like )*+(?:[a-z]{{1,3}}-?)?"
)
_NEAR_GAP = pattern(rf"(?:[^。!?\n0-9\"{BLANK}]|[0-9]{{1,3}}(?![0-9])){{0,20}}")
_JOINT = pattern(r"[ _.・/-]?(?:の|証|カード|等)?[ _.・/-]?")
_NOUN_END = pattern(f"(?:[{KANJI}{KATAKANA}a-z]_?|[{KANJI}][みりえけせし])\\Z")
_IN_A_LOANWORD = pattern(
    f"インスタン|インスタレ|キー[{KATAKANA}](?<!ボ)|(?<=[{KATAKANA}])(?:ライン|パス[はが:])"
)
_CUES = {word.replace("_", " "): kind for kind, words in CUES.items() for word in words.split()}
_LETTERS = pattern("[a-z0-9]*")
_RANDOM = pattern("[a-z][0-9]+[a-z]|[a-z0-9]{22}")


def mentions(text: str, lowered: str) -> Iterator[Mention]:
    """The labels and cues of codes, which have too many shapes to be looked for first."""
    (words, beginnings), covered = _of_codes(), 0
    for start in map(re.Match.start, beginnings.finditer(text)):
        if start < covered or not (end := words.longest(lowered, start)):
            continue
        covered = end
        if (found := lowered[start:end]).isascii():
            if not (_parts_words(text, start) and _parts_words(text, end)):
                continue
            word = _LETTERS.findall(lowered[max(0, start - 24) : start][::-1])[0][::-1]
            word += _LETTERS.findall(lowered[start : end + 24])[0]
            is_whole = not _RANDOM.search(word)
        else:
            is_whole = not _IN_A_LOANWORD.match(text, start)
        if is_whole:
            cue = _CUES.get(found)
            yield Mention(cue or label_kinds()[found], start, end, not cue)


def label_before(text: str, lowered: str, start: int, floor: int = 0, *, names: bool = False) -> Label:
    """The nearest label before `start`: of a name if `names`, else of any other value."""
    kind, end = nearest_label(text, lowered, start, max(floor, start - _REACH), names)
    if not kind:
        return NO_LABEL
    if _DIRECT_GAP.fullmatch(lowered, end, start):
        return kind, DIRECT
    if lowered.startswith("=", end):  # the label has had its value
        return NO_LABEL
    return kind, NEAR if _NEAR_GAP.fullmatch(lowered, end, start) else FAR


def label_after(lowered: str, end: int) -> Label | None:
    """The label in 「…が私のマイナンバーです」 or 「…に電話して」."""
    if lead := _LEADS_ON.match(lowered, end):
        for start in range(lead.start(lead.lastindex or 0), lead.end() + 1):
            kind = label_kinds().get(lowered[start : (stop := all_labels().longest(lowered, start))])
            if kind and kind not in NAME_KINDS and not _HAS_ITS_OWN.match(lowered, stop):
                return kind, NEAR
    return None


def is_label(word: str) -> bool:
    return word.lower() in label_kinds()


def nearest_label(text: str, lowered: str, stop: int, floor: int, names: bool) -> tuple[str, int]:
    """The kind and the end of the last label in a stretch."""
    number_start = number_end = 0
    for first, last in _backwards(names=names).spans(lowered[floor:stop][::-1]):
        start, end = stop - last, stop - first
        word = lowered[start:end]
        if word < "{" and not (
            _parts_words(text, start) and (end == number_start or _parts_words(text, end))
        ):
            continue
        kind = label_kinds()[word]
        if kind == NUMBER:
            number_start, number_end = start, number_end or end
        elif not number_end:
            return kind, end
        elif _JOINT.fullmatch(lowered, end, number_start):
            # card_id and contact_id are keys of a database.
            is_key = kind in _HAVE_ROW_IDS and lowered.startswith("id", number_start)
            is_named = kind in (TOPIC, PARCEL) and "の" not in lowered[end:number_start]
            return OTHER if is_key or is_named else kind, number_end
        elif not _is_named_number(lowered, number_start):
            return kind, number_end if kind in (SYMBOL, BRANCH) else end
        else:
            break
    if not number_end:
        return "", 0
    return TOPIC if _is_named_number(lowered, number_start) else NUMBER, number_end


def _is_named_number(lowered: str, start: int) -> bool:
    """車台番号, user_id and #123 probably number something else. A bare 番号 may be anything."""
    return lowered.startswith(("id", "#", "コード", "code"), start) or bool(
        _NOUN_END.search(lowered, max(0, start - 2), start)
    )


def _parts_words(text: str, index: int) -> bool:
    """Tell whether a Latin word can end here, as `tel` does in `telNo` but not in `hotel`."""
    pair = text[index - 1 : index + 1] if index else ""
    if len(pair) < 2 or not (pair.isascii() and pair.isalpha()):
        return True
    return pair[1].isupper() and (pair[0].islower() or text[index + 1 : index + 2].islower())
