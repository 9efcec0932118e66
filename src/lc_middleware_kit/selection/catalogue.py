"""One set of tools, indexed, and its ranking for a conversation."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lc_middleware_kit._placeholders import MARK, NAME, PLACEHOLDER, type_of
from lc_middleware_kit.selection.lexical import LexicalIndex, Match, Scores
from lc_middleware_kit.selection.semantic import SemanticIndex, Vector, passages
from lc_middleware_kit.selection.terms import Analyzer
from lc_middleware_kit.selection.tool_text import ToolText

_HISTORY_READ = 10
_TURNS_SCORED = 3
_DECAY = 0.4
_MEANING = 2.0
_EDGE = 1_000  # characters read at each end of a long message, where the request usually stands

_STAND_IN = re.compile(f"({PLACEHOLDER.pattern})|{MARK}")
_ELLIPTICAL = re.compile(r"^(?:and|then|(?:what|how) about)\b|(?:は|も|で|なら|だと)\W*$", re.IGNORECASE)


class Turn(NamedTuple):
    """A user's message, as it is embedded, and its keyword match."""

    text: str
    word_count: int
    keywords: Match


class Ranking(NamedTuple):
    """A catalogue's names and scores, and whether anything in the conversation supports those scores."""

    names: Sequence[str]
    scores: Scores
    has_signal: bool

    def positions(self, limit: int | None = None) -> list[int]:
        """Return the best tools' places in the catalogue. Ties keep their order."""
        positions: list[int] = np.argsort(-self.scores, kind="stable")[:limit].tolist()
        return positions

    def best(self, limit: int | None = None) -> list[str]:
        """Return the best tools' names."""
        return [self.names[position] for position in self.positions(limit)]


class Catalogue:
    """The indexes of one set of tools. `semantic` is set once their vectors have arrived."""

    def __init__(self, tools: Sequence[ToolText], analyzer: Analyzer) -> None:
        self._tools = tools
        self.semantic: SemanticIndex | None = None
        self._analyzer = analyzer
        self._names = [tool.name for tool in tools]
        self._positions = {name: position for position, name in enumerate(self._names)}
        self._lexical = LexicalIndex(tools, analyzer)

    def passages(self) -> list[str]:
        """Return every text that `set_vectors` needs a vector for."""
        return [text for tool in self._tools for text in passages(tool)]

    def set_vectors(self, vectors: Mapping[str, Vector]) -> None:
        """Rank by meaning as well from now on."""
        self.semantic = SemanticIndex(self._tools, vectors)

    def turns(self, query: str, history: Sequence[str]) -> list[Turn]:
        """Pick the messages to score, the one that sets the topic first.

        That is the query, unless it is a follow-up such as 「じゃあ大阪は？」. Follow-ups in the history
        are passed over, so that a chain of them does not wear the topic away.
        """
        topics: list[Turn] = []
        follow_up: list[Turn] = []
        for age, message in enumerate([query, *reversed(history[-_HISTORY_READ:])]):
            text = _readable(message)
            words = self._analyzer.words(text)
            turn = Turn(text, len(words), self._lexical.match(words))
            new_words = sum(word.topical for word in words)
            if turn.keywords.has_signal or new_words > (1 if _ELLIPTICAL.search(text) else 0):
                topics.append(turn)
            elif age == 0 and text:
                follow_up.append(turn)
            if len(topics) + len(follow_up) == _TURNS_SCORED:
                break
        return topics[:1] + follow_up + topics[1:]

    def rank(self, query: str, turns: Sequence[Turn], vectors: Mapping[str, Vector]) -> Ranking:
        """Score the tools for `turns`. A query that is a tool's name wins outright."""
        matches = [self._match(turn, vectors) for turn in turns]
        total, has_signal = matches[0] if matches else (np.zeros(len(self._names)), False)
        for age, (scores, _) in enumerate(matches[1:], 1):
            # However wordy, another turn must not outweigh the one that sets the topic.
            ceiling = matches[0].scores.max(initial=1)
            total = total + scores * (_DECAY**age * ceiling / scores.max(initial=ceiling))
        if (named := self._positions.get(query.strip())) is not None:
            total[named], has_signal = np.inf, True
        return Ranking(self._names, total, has_signal)

    def _match(self, turn: Turn, vectors: Mapping[str, Vector]) -> Match:
        if self.semantic is None:
            return turn.keywords
        meaning = self.semantic.match(vectors[turn.text])
        # Keyword scores grow with a message's length and closeness does not.
        weight = _MEANING * math.sqrt(max(turn.word_count, 1))
        return Match(
            turn.keywords.scores + weight * meaning.scores, turn.keywords.has_signal or meaning.has_signal
        )


def _readable(message: str) -> str:
    if len(message) > 2 * _EDGE:
        message = f"{message[:_EDGE]} {message[-_EDGE:]}"
    return _STAND_IN.sub(_as_words, unicodedata.normalize("NFKC", message)).strip()


def _as_words(stand_in: re.Match[str]) -> str:
    """A placeholder's type hints at a tool, unless it is a name or an address. Its code is noise."""
    pii_type = type_of(stand_in[1]) if stand_in[1] else ""
    return " " if pii_type in (NAME, "address") else f" {pii_type} "
