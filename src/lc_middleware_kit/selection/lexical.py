"""Keyword scores: BM25 over a tool's fields, in which each query word counts once, by its best match."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lc_middleware_kit.selection.terms import JAPANESE, Analyzer, Word
from lc_middleware_kit.selection.tool_text import ToolText

Scores = NDArray[np.float64]

_SATURATION = 1.6  # BM25's k1
_LENGTH_PENALTY = 0.4  # BM25's b
_NAME, _DESCRIPTION, _PARAMETERS, _EXAMPLES = 1.5, 1.0, 0.3, 0.7
_GENERIC = 0.5
_LOANWORD = 0.8

# What a message's specific words must score to count as a signal. A word that could not be carried
# into some tool's language may be the one that matters, so each such word raises the bar.
_SIGNAL = 0.5
_SIGNAL_PER_UNREAD_WORD = 0.6
_FAINT = 0.3


class Match(NamedTuple):
    """Each tool's score for one message, and whether the best is more than chance."""

    scores: Scores
    has_signal: bool


class LexicalIndex:
    """An inverted index of one catalogue."""

    def __init__(self, tools: Sequence[ToolText], analyzer: Analyzer) -> None:
        self._size = len(tools)
        self._in_japanese = {bool(JAPANESE.search(" ".join((t.description, *t.examples)))) for t in tools}
        frequencies: defaultdict[str, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        for field_weight, texts in (
            (_NAME, [tool.name for tool in tools]),
            (_DESCRIPTION, [tool.description for tool in tools]),
            (_PARAMETERS, [tool.parameters for tool in tools]),
            (_EXAMPLES, ["\n".join(tool.examples) for tool in tools]),
        ):
            documents = [analyzer.words(text) for text in texts]
            average = sum(map(len, documents)) / max(1, sum(map(bool, documents)))
            for position, words in enumerate(documents):
                for word in words:
                    share = field_weight / (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * len(words) / average)
                    for term, closeness in word.terms.items():
                        frequencies[term][position] += share * closeness
                    if word.sound:
                        frequencies[_sound_term(word.sound, japanese=word.japanese)][position] += share
        self._postings = {term: self._posting(found) for term, found in frequencies.items()}

    def _posting(self, found: dict[int, float]) -> tuple[NDArray[np.intp], Scores]:
        rarity = self._idf(len(found)) / self._idf(1)
        frequency = np.array(list(found.values()))
        return np.array(list(found)), rarity * frequency * (_SATURATION + 1) / (frequency + _SATURATION)

    def _idf(self, count: int) -> float:
        return math.log(1 + (self._size - count + 0.5) / (count + 0.5))

    def match(self, words: Sequence[Word]) -> Match:
        """Score every tool. A word that only one tool's description has is worth about 1."""
        specific, generic = np.zeros(self._size), np.zeros(self._size)
        unread = 0
        for word in {tuple(word.terms): word for word in words}.values():
            best = self._word_scores(word)
            if word.generic:
                generic += best
            else:
                specific += best
            if word.topical and not word.translated and (not word.japanese) in self._in_japanese:
                unread += bool(best.max() < _FAINT)
        bar = _SIGNAL + _SIGNAL_PER_UNREAD_WORD * unread
        return Match(specific + _GENERIC * generic, bool(specific.max(initial=0) >= bar))

    def _word_scores(self, word: Word) -> Scores:
        terms = word.terms
        if word.sound and not word.translated:
            # Only across scripts: within English, "card" would match "cord".
            terms = terms | {_sound_term(word.sound, japanese=not word.japanese): _LOANWORD}
        best = np.zeros(self._size)
        for term, closeness in terms.items():
            if posting := self._postings.get(term):
                positions, weights = posting
                best[positions] = np.maximum(best[positions], closeness * weights)
        return best


def _sound_term(sound: str, *, japanese: bool) -> str:
    return f"{'katakana' if japanese else 'latin'}:{sound}"
