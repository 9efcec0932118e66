"""A folded text, with what its layout says about each place in it."""

from bisect import bisect_left

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._labels import DIRECT, FAR, NAME_KINDS, Label, label_after, label_before
from lc_middleware_kit.detection._pattern import lower
from lc_middleware_kit.detection._tables import Cell, cells
from lc_middleware_kit.detection._vocabulary import TOPIC


class Page:
    """What every finder is given. Tables are read only if a finder asks."""

    __slots__ = ("_cells", "addresses", "lowered", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.lowered = lower(text)
        self.addresses: list[Span] = []  # once found, no one looks for names in them
        self._cells: list[Cell] | None = None

    @property
    def cells(self) -> list[Cell]:
        if self._cells is None:
            self._cells = cells(self.text)
        return self._cells

    def cell(self, position: int) -> Cell | None:
        if not (cells := self.cells):
            return None
        index = bisect_left(cells, (position + 1,))
        return cells[index - 1] if index and position < cells[index - 1].end else None

    def label(self, start: int, end: int) -> Label:
        """What the value in this span is said to be: by the words before it, its column or those after."""
        text, lowered, cell = self.text, self.lowered, self.cell(start)
        label = label_before(text, lowered, start, cell.start if cell else 0)
        if label[1] == DIRECT:
            return label
        if cell:
            # Under a vague header such as 書類番号, the cell to the left may name the document.
            if cell.kind in ("", TOPIC) and text[cell.start - 1] not in "\r\n":
                beside = label_before(text, lowered, start, text.rfind("\n", max(0, start - 40), start) + 1)
                if beside[1] == DIRECT:
                    return beside
            if cell.kind and cell.kind not in NAME_KINDS:
                return cell.kind, DIRECT
        return (label[1] == FAR and label_after(lowered, end)) or label
