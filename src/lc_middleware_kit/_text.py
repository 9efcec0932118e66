"""Edits of plain text."""

import re
from collections.abc import Iterable
from operator import is_
from typing import Any

Edit = tuple[int, int, str]
"""The start and end of a span, and what replaces it."""

_SURROGATE = re.compile("[\ud800-\udfff]")


def splice(text: str, edits: Iterable[Edit]) -> str:
    """Replace sorted, disjoint spans. Returns the same object if there are none."""
    pieces: list[str] = []
    position = 0
    for start, end, replacement in edits:
        pieces += text[position:start], replacement
        position = end
    return "".join([*pieces, text[position:]]) if pieces else text


def well_formed(text: str) -> str:
    """The text with U+FFFD for each half of a cut emoji, which neither JSON nor a provider takes."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def well_formed_data(value: Any) -> Any:
    """Text, or lists and dicts of it, made `well_formed`. The same object if it already is."""
    if isinstance(value, str):
        return well_formed(value)
    if type(value) is list:
        items = list(map(well_formed_data, value))
        return value if all(map(is_, items, value)) else items
    if type(value) is dict:
        pairs = [*value, *value.values()]
        mended = well_formed_data(pairs)
        return value if mended is pairs else dict(zip(mended, mended[len(value) :], strict=False))
    return value
