"""Describe a text to the tagger, unit by unit.

A unit is one kanji, hiragana or sign, a word in katakana or an alphabet, or a run of digits or spaces.
A run is a stretch of one script. A phrase is a run, or katakana runs with dots between: ジョン・スミス.
"""

from typing import NamedTuple

import numpy as np

from lc_middleware_kit.detection._morphemes import parts_of_speech, tokenize
from lc_middleware_kit.detection._names.lexicon import BASE, Array, Lexicon
from lc_middleware_kit.detection._pattern import pattern

SIGN, HIRAGANA, KATAKANA, KANJI, LOWER, UPPER, CASELESS, DIGIT, SPACE, BLANK = SCRIPTS = range(10)
SHAPES = 32 * len(SCRIPTS)
STRETCHES = 10  # that are looked up for each unit
LONGEST = 4096  # characters in one text; Sudachi takes 49,149 bytes
# Sudachi refuses or expands some characters, and would take a dot into an unknown word.
_UNREADABLE = pattern("[・\ud800-\udfff\u3200-\u33ff\ufb00-\ufdff]")


class Units(NamedTuple):
    """One row for each unit."""

    starts: Array
    ends: Array
    hashes: Array
    shapes: Array  # script, case and length; for Japanese, its place in its word and in its run
    grammar: Array  # its word's part of speech
    profiles: Array  # of itself, its word, run and phrase, and the 2 to 4 characters that it begins or ends
    vectors: Array  # of its word and its run


class Reader:
    """Turns text into `Units`.

    Args:
        words: The lexicon.
        grammar: The parts of speech that the tagger knows.
    """

    def __init__(self, words: Lexicon, grammar: list[str]) -> None:
        self._words = words
        # Sudachi's own numbers change with its dictionary's version.
        numbers = {name: number for number, name in enumerate(grammar, 1)}
        self._grammar = np.array([numbers.get(name, 0) for name in parts_of_speech()])
        self._powers, self._inverses = (
            np.cumprod(np.array([1, *[base] * LONGEST], np.uint64)) for base in (BASE, pow(BASE, -1, 2**64))
        )

    def read(self, text: str) -> Units:
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        scripts = self._words.scripts.take(codes, mode="clip")
        is_japanese = (scripts >= HIRAGANA) & (scripts <= KANJI)
        words, tags = (
            self._morphemes(text) if is_japanese.any() else (np.array([0, len(text)]), np.array([0]))
        )
        units, runs, phrases = _edges(codes, scripts, words)
        starts, ends = units[:-1], units[1:]
        script, is_japanese = scripts[starts].astype(np.int64), is_japanese[starts]

        word = np.where(is_japanese, _around(words, starts), (starts, ends))
        run = _around(runs, starts)
        stretches = [(starts, ends), word, run, _around(phrases, starts)]
        stretches += [pair for size in (2, 3, 4) for pair in ((starts, starts + size), (ends - size, ends))]
        hashes = self._hashes(codes, *np.array(stretches).swapaxes(0, 1))
        slots = self._words.look_up_all(hashes)

        lengths, capitals = ends - starts, np.add.reduceat(scripts == UPPER, starts, dtype=np.int64)
        case = np.minimum(lengths, 7) + 8 * (capitals > 1) + 16 * (capitals == lengths)
        place = (starts == word[0]) + 2 * (ends == word[1]) + 4 * (starts == run[0]) + 8 * (ends == run[1])
        shapes = 32 * script + np.where(is_japanese, place + 16 * (lengths > 3), case)
        grammar = tags[words.searchsorted(starts, "right") - 1] * is_japanese
        # An English word has one vector in lower case, and one with a capital.
        vectors = np.array([slots[1, :, 2], np.where(is_japanese, slots[2, :, 2], slots[2, :, 3])])
        return Units(starts, ends, hashes[0], shapes, grammar, slots[:, :, 1].T, vectors.T)

    def _morphemes(self, text: str) -> tuple[Array, Array]:
        """The edges of Sudachi's words, and their parts of speech."""
        words = list(tokenize(_UNREADABLE.sub("*", text)))
        tags = self._grammar[[word.part_of_speech_id() for word in words]]
        return np.array([0, *[word.end() for word in words]]), tags

    def _hashes(self, codes: Array, starts: Array, ends: Array) -> Array:
        """Hash many stretches at once, from running sums. One that leaves the text gets 0."""
        sums = np.zeros(len(codes) + 1, np.uint64)
        np.cumsum(self._words.letters.take(codes, mode="clip") * self._powers[: len(codes)], out=sums[1:])
        hashes: Array = sums.take(ends, mode="clip") - sums.take(starts, mode="clip")
        hashes *= self._inverses.take(starts, mode="clip") * ((starts >= 0) & (ends <= len(codes)))
        return hashes


def _edges(codes: Array, scripts: Array, words: Array) -> tuple[Array, Array, Array]:
    """Where the units, the runs and the phrases begin, and where the last one ends."""
    caseless, is_katakana = scripts - (scripts == UPPER), scripts == KATAKANA
    runs = np.ones(len(codes) + 1, bool)
    runs[1:-1] = caseless[1:] != caseless[:-1]
    units = np.zeros_like(runs)
    units[words] = True
    units[:-1] = np.where(is_katakana, units[:-1], scripts <= KANJI)
    dots = ((codes[1:-1] == ord("・")) & is_katakana[:-2] & is_katakana[2:]).nonzero()[0]
    phrases = runs.copy()
    phrases[dots + 1] = phrases[dots + 2] = False
    return (units | runs).nonzero()[0], runs.nonzero()[0], phrases.nonzero()[0]


def _around(edges: Array, places: Array) -> tuple[Array, Array]:
    """The nearest edge on each side of each place."""
    following = edges.searchsorted(places, "right")
    return edges[following - 1], edges[following]
