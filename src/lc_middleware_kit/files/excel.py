"""Reads an Excel workbook: every sheet, hidden or not, with its comments, shapes and page headers."""

import re
from collections.abc import Iterator
from functools import cache
from io import BytesIO
from typing import Any

from docx.oxml import parse_xml
from openpyxl import load_workbook

from lc_middleware_kit.files.limits import Budget
from lc_middleware_kit.files.markup import Markup, attribute, kind_of
from lc_middleware_kit.files.parts import Part
from lc_middleware_kit.files.sheets import cell_text, sheet_part

_PLACES = {
    "comments": "comments",
    "threadedComment": "comments",
    "drawing": "shapes",
    "chart": "chart",
    "diagramData": "diagram",
}
_PAGE_HEADER = re.compile(rb"<(?:\w+:)?(?:odd|even|first)(?:Header|Footer)\b[^<>]*>([^<]+)")
_PAGE_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|[0-9]+ ?|[A-Z])')
# A program that writes a formula leaves its result for Excel to work out.
_NO_RESULT = re.compile(rb"</f>\s*(?:<v\s*/>|<v></v>|)\s*</c>")

Row = tuple[int, dict[int, str]]


def read(data: bytes, workbook: Any, markup: Markup, budget: Budget) -> Iterator[Part]:
    @cache
    def sheets(*, results: bool) -> dict[str, Any]:
        book = load_workbook(BytesIO(data), read_only=True, data_only=results, keep_links=False)
        return {sheet.title: sheet for sheet in book.worksheets}

    for number, entry in enumerate(parse_xml(workbook.blob).iterfind("{*}sheets/{*}sheet"), 1):
        place, title = f"sheet {number}", entry.get("name")
        source = workbook.rels[attribute(entry, "id")].target_part
        budget.spend(1, "parts")
        is_grid = title in sheets(results=True)  # A chart may have a sheet to itself.
        rows = dict(_rows(sheets(results=True)[title], budget)) if is_grid else {}
        if is_grid and _NO_RESULT.search(source.blob):
            rows = {n: cells | rows.get(n, {}) for n, cells in _rows(sheets(results=False)[title], budget)}
        yield sheet_part(place, title, rows.items(), budget)
        yield from (Part(f"{place}, {name}", text) for name, text in _around(source, markup) if text.strip())


def _rows(sheet: Any, budget: Budget) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state a size that leaves cells out.
    for number, row in enumerate(sheet.iter_rows(), 1):
        budget.spend(len(row) or 1, "cells")
        cells = {
            column: value if type(value) is str else cell_text(value, cell.number_format or "")
            for column, cell in enumerate(row)
            if (value := cell.value) not in (None, "")
        }
        if cells:
            yield number, cells


def _around(part: Any, markup: Markup) -> Iterator[tuple[str, str]]:
    """What a sheet holds outside its cells."""
    headers = (parse_xml(b"<t>%s</t>" % text).text for text in _PAGE_HEADER.findall(part.blob))
    yield "page header", "\n".join(_PAGE_CODE.sub(" ", header).strip() for header in headers)
    links = part.rels.values()
    yield "links", "\n".join(link.target_ref for link in links if kind_of(link) == "hyperlink")
    for owner in [part, *(link.target_part for link in links if kind_of(link) == "drawing")]:
        for link in owner.rels.values():
            if kind_of(link) in _PLACES and not link.is_external:
                yield _PLACES[kind_of(link)], markup.part(link.target_part)
