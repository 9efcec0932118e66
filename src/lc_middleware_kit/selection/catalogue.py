"""One set of tools, indexed, and its ranking for a conversation."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lc_middleware_kit.selection.lexical import LexicalIndex, Match, Scores
from lc_middleware_kit.selection.semantic import SemanticIndex, Vector, passages
from lc_middleware_kit.selection.terms import Analyzer
from lc_middleware_kit.selection.tool_text import ToolText

_HISTORY_READ = 10
_TURNS_SCORED = 3
_DECAY = 0.4
_MEANING = 2.0
_EDGE = 1_000  # characters read at each end of a long message, where the request usually stands

# The privacy guard's placeholders. Their code is noise, and so is the type of a name or an address.
_PLACEHOLDER = re.compile(
    r"(?:PERSON_NAME|ADDRESS)_[A-Z2-7]{6,26}"
    r"|(?:(?<=EMAIL)|(?<=_NUMBER)|(?<=_CODE))_[A-Z2-7]{6}(?![A-Z])"
    r"|(?<=[A-Z])_(?=[A-Z]{0,25}[2-7])[A-Z2-7]{6,26}"
    r"|\[REDACTED_\w+\]"
)
_ELLIPTICAL = re.compile(r"^(?:and|then|(?:what|how) about)\b|(?:は|も|で|なら|だと)\W*$", re.IGNORECASE)


class Turn(NamedTuple):
    """A user's message, as it is embedded, and its keyword match."""

    text: str
    word_count: int
    keywords: Match


class Ranking(NamedTuple):
    """Tool names, best first, and whether anything in the conversation supports that order."""

    names: list[str]
    has_signal: bool


class Catalogue:
    """The indexes of one set of tools. `semantic` is set once their vectors have arrived."""

    def __init__(self, tools: Sequence[ToolText], analyzer: Analyzer) -> None:
        self._tools = tools
        self.semantic: SemanticIndex | None = None
        self._analyzer = analyzer
        self._names = np.array([tool.name for tool in tools], dtype=object)
        self._distinct_names = frozenset(self._names)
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
        """Order the tools. Ties keep the catalogue's order, and a query that is a tool's name wins."""
        matches = [self._match(turn, vectors) for turn in turns]
        total: Scores = np.zeros(len(self._tools))
        for position, (scores, _) in enumerate(matches):
            # However wordy, an earlier turn must not outweigh the one that sets the topic.
            ceiling = max(matches[0].scores.max(), 1)
            total += scores * (_DECAY**position * ceiling / max(scores.max(), ceiling))
        names: list[str] = self._names[np.argsort(-total, kind="stable")].tolist()
        named = [query.strip()] if query.strip() in self._distinct_names else []
        if named or len(names) > len(self._distinct_names):
            names = list(dict.fromkeys(named + names))
        return Ranking(names, bool(named or (matches and matches[0].has_signal)))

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
    return _PLACEHOLDER.sub("", unicodedata.normalize("NFKC", message)).strip()
