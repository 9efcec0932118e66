"""Read a text's tables and records as columns, and type each column once."""

from collections.abc import Iterator

from lc_middleware_kit.detection._folding import Folded
from lc_middleware_kit.detection._structure.aligned import aligned_tables
from lc_middleware_kit.detection._structure.delimited import delimited_tables, html_tables
from lc_middleware_kit.detection._structure.fields import line_fields, vcards
from lc_middleware_kit.detection._structure.records import bracketed_records
from lc_middleware_kit.detection._structure.tables import Table


def read_tables(text: str, folded: Folded | None = None) -> Iterator[Table]:
    """Every table and kind of record in the text. Aligned columns are measured in `folded`'s source."""
    yield from bracketed_records(text)
    if "</" in text:
        yield from html_tables(text)
    if ":" in text or "</" in text:
        yield from line_fields(text)
        yield from vcards(text)
    if "\n" in text or "\r" in text:
        yield from delimited_tables(text)
        yield from aligned_tables(text, folded)
