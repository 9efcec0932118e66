"""The text in Office XML. Word, drawings and Excel's comments name paragraphs and tables alike."""

from collections.abc import Iterator
from typing import Any

from docx.oxml import parse_xml

from lc_middleware_kit.files.limits import Budget
from lc_middleware_kit.files.parts import PICTURE, row_text

_TEXT = frozenset({"t", "v"})
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, whose tab stops are no tabs; a second copy of a drawing, for old programs; Excel's hidden kana.
_SKIPPED = frozenset({"pPr", "rPr", "tblPr", "tcPr", "Fallback", "rPh"})
_ASIDES = {"del": "deleted", "moveFrom": "moved", "rt": "reading", "txbxContent": "text box"}


def kind_of(link: Any) -> str:
    """What a relationship between two parts of a package is, such as `header`."""
    return str(link.reltype.rpartition("/")[2])


def name_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Any, name: str) -> str:
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")


class Markup:
    """Reads the parts of one package."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget

    def part(self, part: Any) -> str:
        """A part's text, then the addresses that it links to."""
        links = [link.target_ref for link in part.rels.values() if kind_of(link) == "hyperlink"]
        root = part.element if hasattr(part, "element") else parse_xml(part.blob)
        return "\n".join(filter(None, [self.text(root), *(f"link: {link}" for link in links)]))

    def text(self, element: Any) -> str:
        text = "\n".join(self._lines(element)).strip("\n")
        self._budget.spend(len(text), "characters")
        return text

    def _lines(self, element: Any) -> Iterator[str]:
        for child in element:
            name = name_of(child)
            if name == "tbl":
                yield from ("", *self._rows(child), "")
            elif name in ("p", "text", "pt", "pic") and (name != "pt" or child.get("idx")):
                asides: list[str] = []
                own = child.text or "" if name == "text" else ""  # A threaded comment has no runs.
                yield PICTURE if name == "pic" else own.strip() + self._inline(child, asides)
                yield from asides
            elif name not in _SKIPPED:
                if author := attribute(child, "author"):
                    yield f"author: {author}"
                yield from self._lines(child)

    def _inline(self, element: Any, asides: list[str]) -> str:
        """What would split a word, such as its reading or a deleted letter, is set aside."""
        pieces = []
        for child in element:
            name = name_of(child)
            if name in _TEXT or name == "delText":
                pieces.append(child.text or "")
            elif name in _MARKS:
                pieces.append(_MARKS[name])
            elif name in _ASIDES:
                is_box = name == "txbxContent"
                text = "\n".join(self._lines(child)) if is_box else self._inline(child, asides)
                asides += [f"({_ASIDES[name]}) {text}"] if text else []
            elif name in ("blip", "imagedata"):
                asides.append(PICTURE)
            elif name == "instrText" and "HYPERLINK" in (child.text or "") and '"' in child.text:
                asides.append("link: " + child.text.split('"')[1])
            elif name not in _SKIPPED:
                pieces.append(self._inline(child, asides))
        return "".join(pieces)

    def _rows(self, table: Any) -> Iterator[str]:
        after: list[str] = []
        for row in _children(table, "tr"):
            cells = [""] * _span(row, "{*}trPr/{*}gridBefore", 0)
            for cell in _children(row, "tc"):
                text = "\n".join(self._lines(cell)).strip()
                if cell.find(".//{*}tbl") is not None:  # On one line, its values would lose their headers.
                    after += ["", text]
                    text = ""
                cells += [text, *[""] * (_span(cell, "{*}tcPr/{*}gridSpan", 1) - 1)]
            self._budget.spend(len(cells), "cells")
            yield row_text(cells)
        yield from after


def _children(element: Any, name: str) -> Iterator[Any]:
    """Rows and cells may stand inside content controls."""
    for child in element:
        yield from [child] if name_of(child) == name else _children(child, name)


def _span(element: Any, path: str, default: int) -> int:
    found = element.find(path)
    return default if found is None else min(int(attribute(found, "val")), 64)
