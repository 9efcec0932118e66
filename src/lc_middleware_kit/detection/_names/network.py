"""The tagger: a small convolutional network, run with NumPy."""

from functools import cache
from threading import Lock

import numpy as np

from lc_middleware_kit.detection._names.features import Reader, Units
from lc_middleware_kit.detection._names.lexicon import NEVER, Array, lexicon
from lc_middleware_kit.detection.data import read_arrays

OUTSIDE, BEGINS, INSIDE = range(3)
_BLOCK = 16  # rows in one product; BLAS would start threads for more, and they cost more than they save


class Tagger:
    """Says of each unit how likely it is to lie outside a name, to begin one and to continue one."""

    def __init__(self, weights: dict[str, Array]) -> None:
        words = lexicon()
        self.read = Reader(words, weights.pop("tags").tolist()).read
        self._vocabulary = weights.pop("vocabulary")
        self._dilations = weights.pop("dilations").tolist()
        self._weights = {name: array.astype(np.float32) for name, array in weights.items()}
        self._evidence = evidence(words.profiles)

    def tag(self, units: Units) -> Array:
        weights, count = self._weights, len(units.starts)
        margin, rows = max(self._dilations), -count % _BLOCK + count
        known = (self._evidence.take(units.profiles, 0), weights["vectors"].take(units.vectors, 0))
        inputs = np.zeros((rows, len(weights["input"])), np.float32)
        np.concatenate([array.reshape(count, -1) for array in known], axis=1, out=inputs[:count])
        padded = np.zeros((rows + 2 * margin, weights["input"].shape[1]), np.float32)
        state = padded[margin : margin + count]
        state += _product(inputs, weights["input"])[:count]
        state += weights["units"].take(numbered(self._vocabulary, units.hashes), 0)
        state += weights["shapes"].take(units.shapes, 0)
        state += weights["grammar"].take(units.grammar, 0)
        for step, kernel, bias in zip(self._dilations, weights["kernels"], weights["biases"], strict=True):
            taps = [padded[at : at + rows] for at in (margin - step, margin, margin + step)]
            change = _product(np.concatenate(taps, axis=1), kernel)[:count]
            change += bias
            state += np.maximum(change, 0, out=change)
        scores = _product(padded[margin:-margin], weights["output"])[:count] + weights["prior"]
        odds = np.exp(scores.clip(-40, 40))
        chances: Array = odds / odds.sum(axis=1, keepdims=True)
        return chances


def _product(rows: Array, matrix: Array) -> Array:
    product: Array = rows.reshape(-1, _BLOCK, len(matrix)) @ matrix
    return product.reshape(len(rows), -1)


def evidence(profiles: Array) -> Array:
    """The lexicon's profiles as numbers near 1, with 0 for what is not known."""
    costs = profiles[:, :3].astype(np.float32)
    frequencies = np.where(costs < NEVER, (22 - costs).clip(1) / 8, 0)
    odds = (costs[:, :1].clip(0, 21) - costs[:, 1:].min(axis=1, keepdims=True) - 4).clip(0) / 4
    return np.hstack([frequencies, odds, profiles[:, 3:6], profiles[:, 6:] / 3], dtype=np.float32)


def numbered(vocabulary: Array, hashes: Array) -> Array:
    """Each hash's place in the sorted vocabulary, or 0."""
    places = vocabulary.searchsorted(hashes)
    numbers: Array = places * (vocabulary.take(places, mode="clip") == hashes)
    return numbers


@cache
def _load() -> Tagger:
    return Tagger(read_arrays("tagger.npz"))


_LOADING = Lock()


def tagger() -> Tagger:
    with _LOADING:
        return _load()
