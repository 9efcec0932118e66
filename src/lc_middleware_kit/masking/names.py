"""How the parts of a name relate: which is the surname, and which other name is its reading."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from lc_middleware_kit.detection.spellings import can_be_read, has_kanji, look_up

_MOST_PARTS = 4
_GAP = re.compile(r"(?:[ \u3000\xa0・･=＝.]|\\u3000|\\u30fb){0,3}")
_LISTED_FIRST = re.compile("[぀-ゟ가-힣]|^[^ ]+, ")
_FOREIGN = re.compile("[A-Za-z・･=＝]")
_READING_WORD = r"(?i:フリガナ|ﾌﾘｶﾞﾅ|ふりがな|よみ|ヨミ|読み|カナ|かな|ローマ字|英字|kana|yomi|romaji|reading)"
_READING_LABEL = re.compile(rf"\W{{0,6}}\w{{0,6}}[(（]?{_READING_WORD}\w{{0,3}}\W{{1,6}}")
_BRACKET = re.compile(r"(?:さん|様|氏)?\s?[(（【《]\s?")
_FAR = 30


class Name(NamedTuple):
    """A name in a text, with its surname first among its parts. A single word has no parts."""

    start: int
    end: int
    value: str
    parts: tuple[str, ...]


def is_one_name(text: str, parts: Sequence[tuple[int, int]]) -> bool:
    """Whether a name's parts can share a placeholder. In two cells or two lines, each needs its own."""
    gaps = [text[left[1] : right[0]] for left, right in pairwise(parts)]
    return gaps == [", "] or (len(parts) <= _MOST_PARTS and all(map(_GAP.fullmatch, gaps)))


def surname_first(name: str, parts: Sequence[str]) -> tuple[str, ...]:
    """The parts of a full name, with the surname moved to the front."""
    first, last = parts[0], parts[-1]
    if has_kanji(first) or _LISTED_FIRST.search(name):
        is_first = True
    elif first.isupper() != last.isupper() and min(len(first), len(last)) > 1:  # YAMADA Taro
        is_first = first.isupper()
    else:
        one, other = look_up(first), look_up(last)
        # Costs, so that lower is likelier. The script's usual order wins a close call.
        lead = min(one.given, 20) + min(other.surname, 20) - min(one.surname, 20) - min(other.given, 20)
        is_first = len(last) == 1 or (lead > 3 if _FOREIGN.search(name) else lead > -3)
    return tuple(parts) if is_first else (last, *parts[:-1])


def is_surname_and_given_name(name: str, surname: str, given: str) -> bool:
    """Whether a name of two parts is surely not one long surname, or two given names."""
    whole, first, second = look_up(name), look_up(surname), look_up(given)
    if has_kanji(surname):
        return whole.surname > first.surname + second.given or min(whole.surname, whole.given) > 20
    return "-" not in name and first.surname <= first.given and second.given < second.surname


def readings_among(text: str, names: Sequence[Name]) -> Iterator[tuple[Name, Name]]:
    """Each name in kanji that has its kana or romaji beside it, with that reading."""
    in_kanji = [has_kanji(name.value) for name in names]
    for index, reading in enumerate(names):
        for other in (index - 1, index - 2, index + 1) if not in_kanji[index] else ():
            if 0 <= other < len(names) and in_kanji[other]:
                left, right = sorted([names[other], reading])
                gap = text[left.end : right.start]
                if len(gap) <= _FAR and _is_reading(names[other], reading, gap):
                    yield names[other], reading
                    break


def _is_reading(name: Name, reading: Name, gap: str) -> bool:
    """Names stand side by side for many reasons, so the dictionary has to agree."""
    words, sounds = name.parts or (name.value,), reading.parts or (reading.value,)
    if len(words) != len(sounds):
        cuts = ((reading.value[:cut], reading.value[cut:]) for cut in range(1, len(reading.value)))
        return len(words) == 2 and any(all(map(can_be_read, words, cut)) for cut in cuts)
    fits = list(map(can_be_read, words, sounds))
    if _BRACKET.fullmatch(gap) or _READING_LABEL.fullmatch(gap):
        return False not in fits and any(fits)
    return len(fits) > 1 and all(fits)
