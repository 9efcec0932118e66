"""How likely a word is as a surname, as a given name and as anything else.

Every figure is a cost: a negative log probability in nats. A difference of costs is a log odds.
"""

from functools import cache
from itertools import repeat
from operator import add
from threading import Lock
from typing import NamedTuple

from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection.data import read_lines

_PART = pattern(r"[^ ・=+/.,]+")
NEVER = 99
NAME = 6  # that a name begins at all
_UNLISTED = 2.5  # that a name is in no dictionary
_ONE_LETTER = 2.5
_THREE_LETTERS = 1.5
_RARE_LETTER = 12


class Entry(NamedTuple):
    other: int
    surname: int
    given: int
    odds: int  # that the word, met alone, is a name

    @property
    def is_everyday(self) -> bool:
        """True of 秋 and タスク, which are names only if an honorific or a role says so."""
        return self.other < 14 and self.odds < -2


UNKNOWN = Entry(NEVER, NEVER, NEVER, 0)


class Lexicon:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        for line in read_lines("words.txt.gz"):
            costs = line.split(" ")
            other, surname, given = map(int, costs[:3])
            entry = Entry(other, surname, given, other - NAME - min(surname, given + 1))
            self.entries.update(zip(costs[3:], repeat(entry)))
        self._weights = {key: float(value) for key, value in map(str.split, read_lines("letters.txt.gz"))}

    def spelled(self, kind: str, word: str) -> float:
        """The cost of an unlisted surname (`s`) or given name (`g`) of up to three kanji."""
        weight = self._weights.get
        if len(word) == 1:
            return _UNLISTED + _ONE_LETTER + weight(f"{kind}1{word}", _RARE_LETTER)
        cost = (
            _UNLISTED + weight(f"{kind}<{word[0]}", _RARE_LETTER) + weight(f"{kind}>{word[-1]}", _RARE_LETTER)
        )
        return cost if len(word) == 2 else cost + _THREE_LETTERS + weight(f"{kind}-{word[1]}", _RARE_LETTER)

    def sounds(self, katakana: str) -> float:
        """Log odds, from its sounds alone, that a katakana word is a name."""
        return sum(map(self._weights.get, grams(katakana), repeat(0.0)))


_load = cache(Lexicon)
_LOADING = Lock()  # or a burst of first requests would each load a copy


def lexicon() -> Lexicon:
    with _LOADING:
        return _load()


def grams(word: str) -> list[str]:
    marked = f"^{word}$"
    pairs = list(map(add, marked, marked[1:]))
    return [*pairs, *map(add, pairs, marked[2:])]


def look_up(word: str) -> Entry:
    return _load().entries.get(word.lower(), UNKNOWN)


def name_parts(text: str, start: int, end: int) -> tuple[tuple[int, int], ...]:
    """Cut a name at its separators, or else between its surname and its given name."""
    parts = tuple(part.span() for part in _PART.finditer(text, start, end))
    word, entry = text[start:end], _load().entries.get
    if len(parts) == 1 and word >= "\u2000":
        whole = entry(word, UNKNOWN)
        best = min(whole.surname + 6, whole.given + 6, 25)
        for cut in range(1, len(word)):
            if (cost := entry(word[:cut], UNKNOWN).surname + entry(word[cut:], UNKNOWN).given) < best:
                best, parts = cost, ((start, start + cut), (start + cut, end))
    return parts if len(parts) > 1 else ()
