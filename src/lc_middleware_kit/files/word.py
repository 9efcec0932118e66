"""Reads a Word document: its body, and all that stands around it."""

from collections.abc import Iterator
from typing import Any

from lc_middleware_kit.files.markup import Markup, kind_of
from lc_middleware_kit.files.parts import Part

_PLACES = {
    "header": "header",
    "footer": "footer",
    "footnotes": "footnotes",
    "endnotes": "endnotes",
    "comments": "comments",
    "chart": "chart",
    "diagramData": "diagram",
}


def read(document: Any, markup: Markup) -> Iterator[Part]:
    yield Part("", markup.part(document))
    around = (
        (_PLACES[kind_of(link)], markup.part(link.target_part))
        for link in document.rels.values()
        if kind_of(link) in _PLACES and not link.is_external
    )
    # Sections often repeat one header.
    yield from (Part(place, text) for place, text in dict.fromkeys(around) if text.strip())
