"""Cut a text into its cells and what lies between them, so that each different piece is read once."""

from bisect import bisect_right
from collections.abc import Sequence

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._labels import NO_LABEL, Label
from lc_middleware_kit.detection._layout import LabelledCell
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._placeholders import BLANK
from lc_middleware_kit.detection._structure.tables import Cell
from lc_middleware_kit.detection._vocabulary import CONTRARY

_SEPARATOR = f"\n{BLANK}\n"
# Punctuation, a short number, a decimal or a date: nothing, unless a label says otherwise.
_PLAIN = pattern(
    r"\W*+(?:[0-9]{1,6}(?:\.[0-9]+)?|[12][0-9]{3}[-/][01]?[0-9][-/][0-3]?[0-9](?:[ T][0-9:.+Z]{5,21})?)?\W*"
)


class Pieces:
    """The pieces of one text that are still to be read, each with the places where it stands."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._ends: dict[int, int] = {}
        self._places: dict[Label, dict[str, list[int]]] = {}
        self._starts: list[int] = []
        self._origins: list[list[int]] = []

    def add(self, cells: Sequence[Cell], unread: Sequence[Cell], label: Label) -> None:
        """Cut out a column's cells, of which those that are `unread` become pieces."""
        self._ends.update([(start, start + len(value)) for start, value in cells])
        places = self._places.setdefault(label, {})
        for start, value in unread:
            places.setdefault(value, []).append(start)

    def join(self) -> tuple[str, list[LabelledCell]]:
        """One text of all the pieces, and their labels."""
        text, position, between = self._text, 0, self._places.setdefault(NO_LABEL, {})
        for start, end in [*sorted(self._ends.items()), (len(text), 0)]:
            if start - position > 1 or text[position:start].isalpha():
                between.setdefault(text[position:start], []).append(position)
            if end > position:
                position = end
        pieces, cells, length = [], [], 0
        for label, places in self._places.items():
            for piece, origins in places.items():
                if (label[0] and label[0] not in CONTRARY) or not _PLAIN.fullmatch(piece):
                    pieces.append(piece)
                    self._starts.append(length)
                    self._origins.append(origins)
                    if label[0]:
                        cells.append((length, length + len(piece), label))
                    length += len(piece) + len(_SEPARATOR)
        return _SEPARATOR.join(pieces), cells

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
