"""Cut a text into its cells and what lies between them, so that each different piece is read once."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._labels import NO_LABEL, Label
from lc_middleware_kit.detection._layout import LabelledCell
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._placeholders import BLANK
from lc_middleware_kit.detection._structure.columns import Reading
from lc_middleware_kit.detection._vocabulary import CONTRARY

_SEPARATOR = f"\n{BLANK}\n"
_BETWEEN = re.compile(b"\0\0+")  # one character between two cells is their delimiter
# Punctuation, an amount, a row's id or a date: nothing, unless a label says otherwise.
_PLAIN = pattern(
    r"\W*+(?:(?<!〒)(?<!〒 )(?<!\+)[A-Z]?[0-9]{1,9}(?:\.[0-9]+)?|[0-9]{1,3}(?:,[0-9]{3}){1,2}"
    r"|[12][0-9]{3}[-/][01]?[0-9][-/][0-3]?[0-9](?:[ T][0-9:.+Z]{5,21})?)?\W*"
)


class Pieces:
    """What is left to read of a text: the columns' unread cells, and what lies between their cells.

    Attributes:
        text: Each different piece once.
        cells: The labels of the pieces in `text`.
    """

    def __init__(self, text: str, columns: Iterable[Reading]) -> None:
        places: defaultdict[Label, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        in_a_cell = bytearray(len(text))
        for label, cells, _, unread in columns:
            for start, value in cells:
                size = len(value)
                in_a_cell[start : start + size] = b"\1" * size
            origins, is_plain = places[label], _PLAIN.fullmatch if label[0] in ("", *CONTRARY) else None
            for start, value in unread:
                if value in origins or not (is_plain and is_plain(value)):
                    origins[value].append(start)
        for gap in _BETWEEN.finditer(in_a_cell):
            places[NO_LABEL][text[gap.start() : gap.end()]].append(gap.start())

        self.cells: list[LabelledCell] = []
        self._starts: list[int] = []
        self._origins: list[list[int]] = []
        length = 0
        for label, origins in places.items():
            for piece in origins:
                self._starts.append(length)
                self._origins.append(origins[piece])
                if label[0]:
                    self.cells.append((length, length + len(piece), label))
                length += len(piece) + len(_SEPARATOR)
        self.text = _SEPARATOR.join(piece for origins in places.values() for piece in origins)

    def restore(self, findings: list[Finding]) -> list[Finding]:
        """Copy each finding in the joined text to every place where its piece stands."""
        restored = []
        for finding in findings:
            index = bisect_right(self._starts, finding.start) - 1
            restored += [moved(finding, origin - self._starts[index]) for origin in self._origins[index]]
        return restored


def moved(finding: Finding, by: int) -> Finding:
    type, start, end, parts, bare = finding
    return Finding(type, start + by, end + by, parts and tuple([(a + by, b + by) for a, b in parts]), bare)
