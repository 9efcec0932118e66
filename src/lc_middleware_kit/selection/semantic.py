"""Meaning scores: how close a message's embedding is to each tool's."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.selection.lexical import Match
from lc_middleware_kit.selection.terms import JAPANESE, split_name
from lc_middleware_kit.selection.tool_text import ToolText

Vector = NDArray[np.float32]

_NAME_WEIGHT = 0.5
_EXAMPLE_WEIGHT = 0.5
_LONGEST_PASSAGE = 2_000  # characters; providers refuse text past their token limit
_SIGNAL = 0.3
_SMALLEST_GROUP = 5  # fewer tools have no telling median


def passages(tool: ToolText) -> dict[str, float]:
    """Return the texts to embed for a tool, each with its share of the tool's vector.

    Name and description are embedded apart: joined, they rank worse than the description alone.
    """
    weights = {split_name(tool.name) or tool.name: _NAME_WEIGHT}
    weights |= dict.fromkeys(tool.examples, _EXAMPLE_WEIGHT) | {tool.description: 1.0}
    return {text.strip()[:_LONGEST_PASSAGE]: weight for text, weight in weights.items() if text.strip()}


class VectorCache:
    """The most recently used embeddings, keyed by digest so that no text is kept."""

    def __init__(self, capacity: int) -> None:
        self._vectors: LRUCache[bytes, Vector] = LRUCache(capacity)

    def split(self, texts: Iterable[str]) -> tuple[dict[str, Vector], list[str]]:
        """Return the vectors that are known, and the texts that still need one."""
        known, missing = {}, []
        for text in dict.fromkeys(texts):
            if (vector := self._vectors.get(_digest(text))) is None:
                missing.append(text)
            else:
                known[text] = vector
        return known, missing

    def add(self, texts: Sequence[str], embedded: Sequence[Sequence[float]]) -> dict[str, Vector]:
        """Keep freshly embedded texts, and return them as unit vectors."""
        if len(embedded) != len(texts):
            raise ConfigurationError(f"`embeddings` returned {len(embedded)} vectors for {len(texts)} texts.")
        vectors = dict(zip(texts, map(_unit, embedded), strict=True))
        for text, vector in vectors.items():
            self._vectors.put(_digest(text), vector)
        return vectors


class SemanticIndex:
    """One vector for each tool of a catalogue."""

    def __init__(self, tools: Sequence[ToolText], vectors: Mapping[str, Vector]) -> None:
        blends = (sum(weight * vectors[text] for text, weight in passages(tool).items()) for tool in tools)
        self._matrix = np.array([_unit(blend) for blend in blends])
        japanese = np.array([bool(JAPANESE.search(tool.description)) for tool in tools])
        by_language = [np.flatnonzero(japanese), np.flatnonzero(~japanese)]
        self._groups = (
            by_language if min(map(len, by_language)) >= _SMALLEST_GROUP else [np.arange(len(tools))]
        )

    def match(self, vector: Vector) -> Match:
        """Score every tool by how far it is from the median tool towards a perfect match.

        Raw cosines would not do: one encoder gives unrelated texts 0.1, another 0.8. Encoders also
        favour text in the message's own language, so each language has its own median.
        """
        if vector.shape != self._matrix.shape[1:]:
            raise ConfigurationError("`embeddings` must give queries and documents vectors of one length.")
        closeness = (self._matrix @ vector).astype(float)
        for group in self._groups:
            cosines = closeness[group]
            median = np.sort(cosines)[(len(group) - 1) // 2]
            closeness[group] = (cosines - median) / max(1 - median, 1e-3)
        return Match(closeness, bool(closeness.max() >= _SIGNAL))


def _unit(vector: ArrayLike) -> Vector:
    values = np.asarray(vector, dtype=np.float32)
    return values / np.float32(np.linalg.norm(values) or 1)


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
