"""Writes a worksheet's cells as a table of text, each as Excel shows it where that matters."""

import re
from collections.abc import Iterable
from datetime import datetime, time

from openpyxl.utils import get_column_letter

from lc_middleware_kit.files.limits import Budget
from lc_middleware_kit.files.parts import Part, row_text

_NOT_SHOWN = re.compile(r'\[[^\]]*\]|[\\"]|_.')
_DIGIT_PATTERN = re.compile(r"[〒(]?0[-0() ]*0")
_CONDITION = re.compile(r"\[<=?([0-9]+)\]")


def sheet_part(place: str, title: str, rows: Iterable[tuple[int, dict[int, str]]], budget: Budget) -> Part:
    """Each row is its number, and its texts by column from 0. Empty rows and columns are left out."""
    filled = {}
    for number, cells in rows:
        if cells:
            budget.spend(sum(map(len, cells.values())), "characters")
            filled[number] = cells
    columns = sorted({column for cells in filled.values() for column in cells})
    budget.spend(len(filled) * len(columns), "characters")
    lines = (row_text([cells.get(column, "") for column in columns]) for cells in filled.values())
    letters = [get_column_letter(column + 1) for column in columns]
    return Part(place, "\n".join(lines), title, rows=list(filled), columns=letters)


def cell_text(value: object, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if not isinstance(value, int | float):
        return str(value)
    if "%" in number_format:
        return f"{value * 100:.15g}%"
    if value % 1 or abs(value) >= 1e21:
        return f"{value:.15g}"
    return _padded(int(value), number_format) if "00" in number_format and value >= 0 else str(int(value))


def _padded(number: int, number_format: str) -> str:
    """A phone number or postal code that is stored as a number has its zeros and dashes in its format."""
    sections = number_format.split(";")
    shown = next((s for s in sections if not (top := _CONDITION.search(s)) or number <= int(top[1])), "")
    pattern = _NOT_SHOWN.sub("", shown)
    if not _DIGIT_PATTERN.fullmatch(pattern):
        return str(number)
    digits = str(number).zfill(places := pattern.count("0"))
    extra = len(digits) - places
    return pattern.replace("0", "{}").format(digits[: extra + 1], *digits[extra + 1 :])
