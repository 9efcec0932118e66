"""Reads `.xls`. Its container also holds `.doc`, `.msg`, and every encrypted Word or Excel file."""

from collections.abc import Iterator
from io import StringIO
from typing import Any

import xlrd

from lc_middleware_kit.files.errors import encrypted, unsupported
from lc_middleware_kit.files.limits import Budget
from lc_middleware_kit.files.parts import Part, ReadAttachment
from lc_middleware_kit.files.sheets import cell_text, sheet_part

_REFUSED = {
    "__substg1.0_": "an Outlook .msg file (save it as .eml)",
    "WordDocument": "an old Word .doc file (save it as .docx)",
    "PowerPoint Document": "a PowerPoint file",
}
_NOT_READ = "[shapes and page headers of an .xls file are not read]"


def read(data: bytes, budget: Budget, read_attachment: ReadAttachment) -> Iterator[Part]:
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise encrypted("Word or Excel file")
    for stream, what in _REFUSED.items():
        if stream.encode("utf-16-le") in data:
            raise unsupported(what)
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, on_demand=True, ragged_rows=True, logfile=StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise encrypted("Excel file") from None
        raise unsupported("an object of another program") from None
    for index in range(book.nsheets):
        sheet, place = book.sheet_by_index(index), f"sheet {index + 1}"
        budget.spend(sum(map(sheet.row_len, range(sheet.nrows))), "cells")
        rows = ((row + 1, _cells(sheet.row(row), book)) for row in range(sheet.nrows))
        yield sheet_part(place, sheet.name, rows, budget)
        if notes := "\n".join(note.text for note in sheet.cell_note_map.values()):
            yield Part(f"{place}, comments", notes)
        if links := "\n".join(str(link.url_or_path) for link in sheet.hyperlink_list if link.type == "url"):
            yield Part(f"{place}, links", links)
        book.unload_sheet(index)
    yield Part("note", _NOT_READ)


def _cells(row: list[Any], book: Any) -> dict[int, str]:
    return {column: _text(cell, book) for column, cell in enumerate(row) if cell.value != ""}


def _text(cell: Any, book: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code[cell.value])
    value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= value < 2_900_000:  # Up to the year 9999.
        moment = xlrd.xldate_as_datetime(value, book.datemode)
        value = moment.time() if value < 1 else moment
    number_format = book.format_map.get(book.xf_list[cell.xf_index].format_key)
    return cell_text(value, getattr(number_format, "format_str", None) or "")
