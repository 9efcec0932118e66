"""Read marked text, such as 「⟦person_name:田中⟧さん」."""

import re
from pathlib import Path

from lc_middleware_kit.detection._folding import Folded
from lc_middleware_kit.detection._names.network import BEGINS, INSIDE, OUTSIDE

NAME = "person_name"
UNSURE = "unsure"  # the type of a stretch that counts neither way
IGNORED = -1  # and its label
Record = list[tuple[str, str]]  # stretches of text, each with its type, or with "" if it is not marked

_MARK = re.compile(r"⟦(\w+):([^⟦⟧]+)⟧")


def parse(marked: str) -> Record:
    """Fold a record as the scanner would, and cut it at its marks."""
    first, *others = _MARK.split(Folded(marked).text)
    record = [(first, "")]
    for kind, value, after in zip(others[::3], others[1::3], others[2::3], strict=True):
        record += [(value, kind), (after, "")]
    if any("⟦" in text or "⟧" in text for text, _ in record):
        raise ValueError(f"A mark is broken in: {marked}")
    return [piece for piece in record if piece[0]]


def text_of(record: Record) -> str:
    return "".join(text for text, _ in record)


def labels_of(record: Record) -> list[int]:
    """The label of each character."""
    labels = []
    for text, kind in record:
        first, other = {NAME: (BEGINS, INSIDE), UNSURE: (IGNORED, IGNORED)}.get(kind, (OUTSIDE, OUTSIDE))
        labels += [first, *[other] * len(text)][: len(text)]
    return labels


def read_corpus(folder: Path) -> list[Record]:
    """Read every file. A line of `===` separates two records."""
    files = (path.read_text("utf-8").strip() for path in sorted(folder.glob("*.txt")))
    return [parse(marked) for file in files for marked in file.split("\n===\n") if marked]
