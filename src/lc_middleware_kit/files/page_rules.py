"""The ruled lines of a PDF's page, which mark the cells of its tables and forms."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

# In points. A thick rule is drawn as a thin box, whose short sides are no rules.
_SHORTEST = 4
_SLANT = 1
_RULES_TRIED = 500

_Rule = tuple[float, float, float]  # Where it stands, and where it begins and ends.
Segment = tuple[float, float, float, float]


class Box(NamedTuple):
    left: float
    right: float
    top: float
    bottom: float


class Rules:
    """Made from straight segments, each as x0, y0, x1, y1, with y running down the page."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        upright, level = set(), set()
        for x0, y0, x1, y1 in segments:
            if abs(x0 - x1) < _SLANT and abs(y0 - y1) > _SHORTEST:
                upright.add((round(x0, 1), min(y0, y1), max(y0, y1)))
            elif abs(y0 - y1) < _SLANT and abs(x0 - x1) > _SHORTEST:
                level.add((round(y0, 1), min(x0, x1), max(x0, x1)))
        self._upright, self._level = sorted(upright), sorted(level)

    def parts(self, left: float, right: float, y: float) -> bool:
        """Whether a rule stands between two places on a line."""
        first, last = bisect_left(self._upright, (left,)), bisect_left(self._upright, (right,))
        return _nearest(self._upright, range(first, last), y) is not None

    def box_around(self, x: float, y: float) -> Box | None:
        """Many tables have no rule at their outer sides, so one side is enough."""
        (left, right), (top, bottom) = _sides(self._upright, x, y), _sides(self._level, y, x)
        if top is None or bottom is None or (left is None and right is None):
            return None
        _, begin, end = top
        return Box(left[0] if left else begin, right[0] if right else end, top[0], bottom[0])


def _sides(rules: list[_Rule], at: float, along: float) -> tuple[_Rule | None, _Rule | None]:
    index = bisect_left(rules, (at,))
    return _nearest(rules, range(index - 1, -1, -1), along), _nearest(rules, range(index, len(rules)), along)


def _nearest(rules: list[_Rule], order: range, along: float) -> _Rule | None:
    return next((rules[i] for i in islice(order, _RULES_TRIED) if rules[i][1] <= along <= rules[i][2]), None)
