"""Keyword scores: BM25 over a tool's fields, in which each query word counts once, by its best match."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lc_middleware_kit.selection.terms import Analyzer, Word
from lc_middleware_kit.selection.tool_text import ToolText

Scores = NDArray[np.float64]

P = dict(k1=1.2, b=0.5, name=1.5, params=0.3, examples=0.7, idf=1.0)


class LexicalIndex:
    """An inverted index of one catalogue."""

    def __init__(self, tools: Sequence[ToolText], analyzer: Analyzer) -> None:
        self._size = len(tools)
        frequencies: defaultdict[str, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        fields = (
            (P["name"], [tool.name for tool in tools]),
            (1.0, [tool.description for tool in tools]),
            (P["params"], [tool.parameters for tool in tools]),
            (P["examples"], ["\n".join(tool.examples) for tool in tools]),
        )
        for field_weight, texts in fields:
            documents = [analyzer.words(text) for text in texts]
            average = sum(map(len, documents)) / max(1, sum(map(bool, documents)))
            for position, words in enumerate(documents):
                for word in words:
                    share = field_weight / (1 - P["b"] + P["b"] * len(words) / average)
                    for term, closeness in word.items():
                        frequencies[term][position] += share * closeness
        self._postings = {term: self._posting(found) for term, found in frequencies.items()}

    def _posting(self, found: dict[int, float]) -> tuple[NDArray[np.intp], Scores]:
        rarity = (
            math.log(1 + (self._size - len(found) + 0.5) / (len(found) + 0.5))
            / math.log(1 + (self._size - 0.5) / 1.5)
        ) ** P["idf"]
        frequency = np.array(list(found.values()))
        return np.array(list(found)), rarity * frequency * (P["k1"] + 1) / (frequency + P["k1"])

    def scores(self, words: Sequence[Word]) -> Scores:
        """Score every tool. A word found in only one tool's description is worth about 1."""
        total = np.zeros(self._size)
        for word in {tuple(word): word for word in words}.values():
            best = np.zeros(self._size)
            for term, closeness in word.items():
                if posting := self._postings.get(term):
                    positions, weights = posting
                    best[positions] = np.maximum(best[positions], closeness * weights)
            total += best
        return total
