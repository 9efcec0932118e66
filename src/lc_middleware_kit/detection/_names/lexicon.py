"""What the dictionaries say of a word: how likely it is as a surname, a given name or anything else.

Every figure is a cost: a negative log probability in nats. A difference of costs is a log odds.
A million words would take seconds to load as a `dict`, so they ship as a ready-made cuckoo hash table.
"""

from functools import cache
from threading import Lock
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection.data import read_arrays

Array = NDArray[Any]
_Hash = TypeVar("_Hash", int, Array)

NEVER = 99
NAME = 6  # that a name begins at all
BASE = 0x9E3779B97F4A7C15  # a word's hash is a polynomial in this, modulo 2**64
_MASK = 2**64 - 1
_UNLISTED = 17  # that a name is in no dictionary
_PART = pattern(r"[^\s・=+/.,;^_]+")
_SPACED_OUT = pattern(r"[^ -ɏ](?: +[^ -ɏ]){2,}")


class Entry(NamedTuple):
    other: int
    surname: int
    given: int
    odds: int  # that the word, met alone, is a name


UNKNOWN = Entry(NEVER, NEVER, NEVER, 0)


class Lexicon:
    """Words, whatever their case and accents.

    Attributes:
        letters: The plain lower-case form of each code point.
        scripts: The script of each code point.
        slots: For each word, its fingerprint, its row of `profiles`, and the rows of its word vectors in
            lower case and with a capital.
        profiles: The three costs, then further evidence for the tagger. The first row is an unknown word's.
    """

    def __init__(self, letters: Array, scripts: Array, slots: Array, profiles: Array) -> None:
        self.letters, self.scripts, self.slots, self.profiles = letters, scripts, slots, profiles
        self._letters, self._slots = letters.data, slots.data  # quicker for one item at a time
        self._entries = [
            Entry(other, surname, given, other - NAME - min(surname, given + 1))
            if min(other, surname, given) < NEVER
            else UNKNOWN
            for other, surname, given in profiles[:, :3].tolist()
        ]

    def look_up(self, word: str) -> Entry:
        letters, slots = self._letters, self._slots
        hashed, last = 0, len(letters) - 1
        for letter in reversed(word):
            hashed = hashed * BASE + letters[min(ord(letter), last)] & _MASK
        fingerprint, first, second = probes(hashed, len(slots))
        if slots[first, 0] == fingerprint:
            return self._entries[slots[first, 1]]
        return self._entries[slots[second, 1]] if slots[second, 0] == fingerprint else UNKNOWN

    def look_up_all(self, hashes: Array) -> Array:
        """The slot of each hashed word, or the empty first slot."""
        fingerprints, first, second = probes(hashes, len(self.slots))
        stored = self.slots[:, 0]
        first, second = first.view(np.int64), second.view(np.int64)
        found = np.where(stored[first] == fingerprints, first, second * (stored[second] == fingerprints))
        return self.slots.take(found, axis=0)


def probes(hashed: _Hash, size: int) -> tuple[_Hash, _Hash, _Hash]:
    """A word's fingerprint, and the two slots that it may be in."""
    mixed = hashed * BASE & _MASK
    mixed = (mixed ^ mixed >> 32) * BASE & _MASK
    return mixed >> 48, mixed % size, (mixed >> 20) % size


@cache
def _load() -> Lexicon:
    return Lexicon(**read_arrays("lexicon.npz"))


_LOADING = Lock()  # or a burst of first requests would each load a copy


def lexicon() -> Lexicon:
    with _LOADING:
        return _load()


def look_up(word: str) -> Entry:
    return lexicon().look_up(word)


def name_parts(text: str, start: int, end: int) -> tuple[Span, ...]:
    """Cut a full name into surname, given name and so on. A single piece has no parts."""
    if _SPACED_OUT.fullmatch(text, start, end):  # 山 田 太 郎
        places = [place for place in range(start, end) if text[place] != " "]
    else:
        parts = tuple(part.span() for part in _PART.finditer(text, start, end))
        if len(parts) != 1:
            return parts
        places = list(range(*parts[0]))
    cut = _surname_length("".join(text[place] for place in places))
    return ((places[0], places[cut - 1] + 1), (places[cut], places[-1] + 1)) if cut else ()


def _surname_length(name: str) -> int:
    """Where an unspaced Japanese name is most likely cut, or 0 if it is one piece."""
    if name < "ぁ" or len(name) > 12:
        return 0
    if len(name) == 4 and look_up(name[:2]).surname < 10 and look_up(name[2:]).given < 14:
        return 2  # as most are
    whole = look_up(name)
    # Kana spell so many names that both halves must be listed. Four kanji are seldom one piece.
    unlisted, alone = (NEVER, 25) if name < "㐀" else (_UNLISTED, 20 if len(name) < 3 else 30)
    costs = {0: min(min(whole.surname, whole.given) + (NAME if len(name) < 4 else 12), alone)}
    for cut in range(1, len(name)):
        surname, given = look_up(name[:cut]).surname, look_up(name[cut:]).given
        costs[cut] = min(surname, unlisted + abs(cut - 2)) + min(given, unlisted + abs(len(name) - cut - 2))
    return min(costs, key=costs.__getitem__)
