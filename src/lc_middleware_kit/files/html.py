"""The text of a mail's HTML, in which a tag may stand in the middle of a name or a number."""

import re
from html.parser import HTMLParser

from lc_middleware_kit.files.parts import PICTURE, row_text

_BLOCKS = frozenset({"br", "p", "div", "li", "dt", "table", "blockquote", "pre", "hr", "title"})
_HEADING = re.compile("h[1-6]")
_SPACE = re.compile(r"[ \t\r\n]+")
_EMPTY_LINES = re.compile(r" *\n(?: *\n)*( *)")


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[list[str]]] = [[[]]]  # The page, then each open row: the pieces of its cells.
        self._open_rows: list[int] = []  # For each open table, how many rows were open before it.
        self._is_code = False
        self._link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_code = tag in ("style", "script")
        if tag == "table":
            self._open_rows.append(len(self.rows))
        elif tag == "tr" and self._open_rows:
            self.close_rows(self._open_rows[-1])
            self.rows.append([[]])
        elif tag in ("td", "th") and len(self.rows) > 1:
            self.rows[-1].append([])
        elif tag == "a":
            self._link = dict(attrs).get("href") or ""
        elif tag == "img":
            self._write(f"{PICTURE} {dict(attrs).get('alt') or ''}")
        if tag in _BLOCKS or _HEADING.fullmatch(tag):
            self._write("\n")

    def handle_endtag(self, tag: str) -> None:
        self._is_code = False
        if tag == "table" and self._open_rows:
            self.close_rows(self._open_rows.pop())
        elif tag == "a" and self._link:
            self._write(f" <{self._link}>")
            self._link = ""
        if tag in _BLOCKS or _HEADING.fullmatch(tag):
            self._write("\n")

    def handle_data(self, data: str) -> None:
        if data.strip() == self._link.removeprefix("mailto:"):
            self._link = ""
        if not self._is_code:
            self._write(_SPACE.sub(" ", data))

    def close_rows(self, keep: int) -> None:
        while len(self.rows) > keep:
            stray, *cells = ("".join(pieces).strip(" \n") for pieces in self.rows.pop())
            # A row of one cell, or one that holds a table, only lays the page out.
            is_layout = len(cells) < 2 or any("\t" in cell for cell in cells)
            self._write(stray + ("\n".join(cells) if is_layout else row_text(cells)) + "\n")

    def _write(self, text: str) -> None:
        self.rows[-1][-1].append(text)


def html_text(html: str) -> str:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    reader.close_rows(1)
    return _EMPTY_LINES.sub("\n", "".join(reader.rows[0][0])).strip()
