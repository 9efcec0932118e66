"""How likely a word is as a surname, as a given name and as anything else.

Every figure is a cost: a negative log probability in nats. A difference of costs is a log odds.
"""

from functools import cache
from itertools import repeat
from operator import add
from typing import NamedTuple

from lc_middleware_kit.detection._names.cues import HONORIFICS, TITLES
from lc_middleware_kit.detection.data import read_lines

NEVER = 99
NAME = 6  # that a name begins at all
_UNLISTED = 2.5  # that a name is in no dictionary
_LENGTH = {"s": (NEVER, 3.5, 0.3, 1.8), "g": (NEVER, 2.5, 0.3, 1.8)}
_RARE_LETTER = 12


class Entry(NamedTuple):
    other: int
    surname: int
    given: int

    @property
    def odds(self) -> int:
        """Log odds that the word, met alone, is a name."""
        return self.other - NAME - min(self.surname, self.given + 1)


UNKNOWN = Entry(NEVER, NEVER, NEVER)


class Lexicon:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.plain: set[str] = set()  # words that are no name, unless an honorific says so
        for line in read_lines("words.txt.gz"):
            other, surname, given, *words = line.split(" ")
            entry = Entry(int(other), int(surname), int(given))
            self.entries.update(zip(words, repeat(entry)))
            if entry.odds <= -5:
                # One kanji that is a frequent surname may begin a full name, as in 東 光.
                self.plain.update(words if entry.surname > 9 else (word for word in words if len(word) > 1))
        self.plain -= {*TITLES.split(), *HONORIFICS.split()}
        self._weights = {key: float(value) for key, value in map(str.split, read_lines("letters.txt.gz"))}

    def spelled(self, kind: str, word: str) -> float:
        """The cost of an unlisted surname (`s`) or given name (`g`) of up to three kanji."""
        cost = _UNLISTED + _LENGTH[kind][len(word)]
        for place, letter in zip(letter_places(word), word, strict=True):
            cost += self._weights.get(kind + place + letter, _RARE_LETTER)
        return cost

    def sounds(self, katakana: str) -> float:
        """Log odds, from its sounds alone, that a katakana word is a name."""
        return sum(map(self._weights.get, grams(katakana), repeat(0.0)))


@cache
def lexicon() -> Lexicon:
    return Lexicon()


def letter_places(word: str) -> str:
    return ("", "1", "<>", "<->")[len(word)]


def grams(word: str) -> list[str]:
    marked = f"^{word}$"
    pairs = list(map(add, marked, marked[1:]))
    return [*marked, *pairs, *map(add, pairs, marked[2:])]
