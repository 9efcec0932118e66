"""Read a text's tables and records as columns, and type each column once."""

import re

from lc_middleware_kit.detection._folding import Folded
from lc_middleware_kit.detection._structure.aligned import aligned_tables
from lc_middleware_kit.detection._structure.delimited import delimited_tables, html_tables, single_columns
from lc_middleware_kit.detection._structure.fields import line_fields, vcards
from lc_middleware_kit.detection._structure.records import bracketed_records
from lc_middleware_kit.detection._structure.tables import Table

_BRACKETED = re.compile(rb"""[=:,](?:(?<==)|(?<=:)\s*+["'\[{]|(?<=["']:)|(?<=[\])"'],)\s*+[\[("'])""")
_DELIMITED = re.compile(rb"[\t|,;]")


def read_tables(text: str, folded: Folded | None = None) -> list[Table]:
    """Every table and kind of record in the text. Aligned columns are measured in `folded`'s source."""
    found: list[Table] = []
    marks = text.encode("ascii", "ignore")  # short, if the text is Japanese
    if _BRACKETED.search(marks):
        found += bracketed_records(text)
    if b"</" in marks:
        found += html_tables(text)
    if b":" in marks or b"</" in marks:
        found += line_fields(text)
    if b";" in marks:
        found += vcards(text)
    if b"\n" in marks or b"\r" in marks:
        if (
            _DELIMITED.search(marks) or "，" in text or "｜" in text or "│" in text
        ) and b":VCARD" not in marks:
            found += delimited_tables(text)
        found += single_columns(text)
        if b" " in marks:
            found += aligned_tables(text, folded)
    return found
