"""Meaning scores: how close a query's embedding is to each tool's."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lc_middleware_kit.selection.terms import split_name
from lc_middleware_kit.selection.tool_text import ToolText

Vectors = NDArray[np.float32]


def passages(tool: ToolText) -> list[str]:
    """Return the texts that are embedded for a tool."""
    return [f"{split_name(tool.name)}: {tool.description}", *tool.examples]


def unit(vectors: ArrayLike) -> Vectors:
    rows = np.asarray(vectors, dtype=np.float32)
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)


class SemanticIndex:
    """One vector for each tool of a catalogue."""

    def __init__(self, tools: Sequence[Sequence[Vectors]]) -> None:
        self._vectors = unit([np.mean(vectors, axis=0) for vectors in tools])

    def scores(self, vector: Sequence[float]) -> Vectors:
        """Score every tool, in standard deviations above the catalogue's mean."""
        similarity = self._vectors @ unit(vector)
        return (similarity - similarity.mean()) / max(similarity.std(), 1e-6)
