"""Read word vectors, which tell the tagger that a word it never met is like one that it did."""

import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import srsly
from spacy.strings import hash_string

WIDTH = 128


def read_vectors(package: str) -> tuple[dict[str, int], np.ndarray]:
    """Each word's row, and the rows' main components. Rare words share the row of a frequent neighbour."""
    [folder] = Path(find_spec(package).origin).parent.glob("*/vocab")
    rows = srsly.read_msgpack(folder / "key2row")
    strings = json.loads((folder / "strings.json").read_text("utf-8"))
    vectors = np.load(folder / "vectors")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
    vectors -= vectors.mean(axis=0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -WIDTH:]
    words = {word: rows[key] for word in strings if (key := hash_string(word)) in rows}
    return words, vectors / vectors.std()
