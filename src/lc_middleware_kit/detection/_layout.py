"""A folded text, with what its layout says about each place in it."""

from bisect import bisect_left
from collections.abc import Container, Iterable

from lc_middleware_kit.detection._labels import (
    DIRECT,
    FAR,
    NO_LABEL,
    Label,
    Mention,
    label_after,
    label_before,
    mentions,
)
from lc_middleware_kit.detection._pattern import lower, pattern
from lc_middleware_kit.detection._vocabulary import NAME_KINDS

# The start and end of a table's cell or a record's field, and what its header or key says.
LabelledCell = tuple[int, int, Label]

_CODE = pattern("[0-9A-Za-z@#][!-~][!-~]++(?![年円人名個件万])")
_QUOTED_PASSWORD = pattern("「(?<=[ド葉え].「)")
_REACH = 80  # a header says little about the far end of a long cell


class Layout:
    """What every finder of running text is given.

    Attributes:
        ascii: The text's ASCII characters alone. In Japanese they are few, so a finder looks here first.
        digits: How many digits the text has.
        has_code: Whether three ASCII characters stand together that are not an amount. Most prose has none.
        mentions: The labels and cues of codes.
        settled: Where the values start that their column has found already.
    """

    __slots__ = ("_cells", "ascii", "digits", "has_code", "lowered", "mentions", "settled", "text")

    def __init__(self, text: str, cells: Iterable[LabelledCell] = (), settled: Container[int] = ()) -> None:
        self.text = text
        self.lowered = lower(text)
        narrow = text.encode("ascii", "ignore")
        self.ascii = narrow.decode()
        self.digits = len(narrow) - len(narrow.translate(None, b"0123456789"))
        self.has_code = bool(_CODE.search(self.ascii) and _CODE.search(text))
        is_wanted = self.has_code or ("「" in text and _QUOTED_PASSWORD.search(text))
        self.mentions: list[Mention] = list(mentions(text, self.lowered)) if is_wanted else []
        self.settled = settled
        self._cells = sorted(cells)

    def cell(self, position: int) -> LabelledCell | None:
        index = bisect_left(self._cells, (position + 1,))
        return self._cells[index - 1] if index and position < self._cells[index - 1][1] else None

    def label(self, start: int, end: int) -> Label:
        """What the value in this span is said to be: by the words before it, its column or those after."""
        floor, _, header = (self._cells and self.cell(start)) or (0, 0, NO_LABEL)
        label = label_before(self.text, self.lowered, start, 0 if header[0] in NAME_KINDS else floor)
        if label[1] == DIRECT:
            return label
        if header[0] and header[0] not in NAME_KINDS and start - floor < _REACH:
            return header
        return (label[1] == FAR and label_after(self.lowered, end)) or label
