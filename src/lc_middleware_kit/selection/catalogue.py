"""One set of tools, indexed, and its ranking for a conversation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lc_middleware_kit.selection.lexical import LexicalIndex
from lc_middleware_kit.selection.semantic import SemanticIndex
from lc_middleware_kit.selection.terms import Analyzer
from lc_middleware_kit.selection.tool_text import ToolText


class Ranking(NamedTuple):
    """Tool names, best first, and whether anything in the query supports that order."""

    names: list[str]
    has_signal: bool


class Catalogue:
    """The indexes of one set of tools. `semantic` is set once their vectors have arrived."""

    def __init__(self, tools: Sequence[ToolText], analyzer: Analyzer) -> None:
        self.tools = tools
        self.semantic: SemanticIndex | None = None
        self._analyzer = analyzer
        self._names = np.array([tool.name for tool in tools], dtype=object)
        self._lexical = LexicalIndex(tools, analyzer)

    def rank(self, turns: Sequence[str], vectors: Sequence[Sequence[float]]) -> Ranking:
        """Rank for `turns`, newest first, whose embeddings are `vectors`."""
        total = np.zeros(len(self.tools))
        for age, turn in enumerate(turns):
            total += 0.5**age * self._lexical.scores(self._analyzer.words(turn))
            if self.semantic:
                total += 0.5**age * self.semantic.scores(vectors[age])
        return Ranking(self._names[np.argsort(-total, kind="stable")].tolist(), bool(total.max() > 0.5))
