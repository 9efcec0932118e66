"""Reads a PDF: the text of its pages, its form fields, its comments and its attached files."""

import zlib
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import islice
from math import hypot
from typing import Any

from pdfminer import pdftypes
from pdfminer.ascii85 import ascii85decode, asciihexdecode
from pdfminer.lzw import LZWDecoder
from pdfminer.pdfdevice import PDFTextDevice
from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError
from pdfminer.pdffont import PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import PDFStream, dict_value, list_value, resolve1, stream_value
from pdfminer.psparser import PSLiteral
from pdfminer.utils import apply_matrix_pt, decode_text

from lc_middleware_kit.files.errors import UnreadableFileError, damaged, encrypted, image_only, too_large
from lc_middleware_kit.files.limits import Budget
from lc_middleware_kit.files.page_layout import Character, page_text
from lc_middleware_kit.files.page_rules import Rules, Segment
from lc_middleware_kit.files.parts import PICTURE, Part, ReadAttachment

_UNKNOWN = "\ufffd"
# A drawing that is used many times costs this much each time, beside its bytes.
_BYTES_A_CALL = 200
_CHARACTERS_A_PAGE = 200_000
_THICKEST_RULE = 3


def read(data: bytes, budget: Budget, read_attachment: ReadAttachment) -> Iterator[Part]:
    try:
        document = PDFDocument(_Parser(data, budget))
    except PDFEncryptionError:
        raise encrypted("PDF") from None
    pages = list(islice(PDFPage.create_pages(document), budget.left("pages") + 1))
    budget.spend(len(pages), "pages")
    if not pages:
        raise damaged("PDF")
    resources, parts = PDFResourceManager(), []
    files = _tree_values(dict_value(document.catalog.get("Names", {})).get("EmbeddedFiles"), budget)
    for number, page in enumerate(pages, 1):
        parts.append(_page(f"page {number}", page, resources, budget))
        notes = [dict_value(note) for note in list_value(page.annots or [])]
        files += [note["FS"] for note in notes if "FS" in note]
        if text := "\n".join(dict.fromkeys(filter(None, map(_note_text, notes)))):
            budget.spend(len(text), "characters")
            parts.append(Part(f"page {number}, fields and comments", text))
    for file in map(dict_value, files):
        if content := dict_value(file.get("EF", {})).get("F"):
            name = _string(file.get("UF") or file.get("F"))
            parts += read_attachment(stream_value(content).get_data(), name, "")
    if not any(part.text for part in parts) and (error := next((p.error for p in parts if p.error), None)):
        raise image_only("PDF") if error.args == image_only("page").args else error
    yield from parts


def _page(place: str, page: PDFPage, resources: PDFResourceManager, budget: Budget) -> Part:
    device = _Device(resources, budget)
    _Interpreter(resources, device).process_page(page)
    left, bottom, right, top = page.mediabox
    width = abs(top - bottom if page.rotate % 180 else right - left)
    text = page_text(device.characters, Rules(device.segments), width)
    budget.spend(len(text), "characters")
    # Half of a name or an address could not be found, and would pass.
    if text.count(_UNKNOWN) > len(text) / 10:
        cause = "the PDF's fonts do not say which characters they draw; run OCR on it first"
        return Part(place, error=UnreadableFileError("no_text", cause))
    if not text and (device.has_picture or device.has_drawing):
        return Part(place, error=image_only("page"))
    return Part(place, f"{text}\n{PICTURE}" if device.has_picture else text)


def _note_text(note: dict[str, Any]) -> str:
    field = dict_value(note.get("Parent", {})) | note
    if "FT" in field:
        value = _string(field.get("V"))
        return value and f"{_string(field.get('TU') or field.get('T'))}: {value}"
    author, link = _string(note.get("T")), _string(dict_value(note.get("A", {})).get("URI"))
    lines = (author and f"author: {author}", _string(note.get("Contents")), link and f"link: {link}")
    return "\n".join(filter(None, lines))


def _string(value: Any) -> str:
    value = resolve1(value)
    if isinstance(value, list):
        return ", ".join(map(_string, value))
    value = value.name if isinstance(value, PSLiteral) else value
    value = value.get_data() if isinstance(value, PDFStream) else value
    if isinstance(value, bytes):
        return value[3:].decode() if value.startswith(b"\xef\xbb\xbf") else decode_text(value)
    return value if isinstance(value, str) else ""


def _tree_values(tree: Any, budget: Budget) -> list[Any]:
    budget.spend(1, "parts")
    node = dict_value(tree or {})
    inner = (value for kid in list_value(node.get("Kids", [])) for value in _tree_values(kid, budget))
    return [*list_value(node.get("Names", []))[1::2], *inner]


class _Stream(PDFStream):
    """pdfminer unpacks a stream whatever its size, and takes a broken one for empty."""

    budget: Budget

    def decode(self) -> None:
        data = self.rawdata or b""
        if self.decipher:
            data = self.decipher(self.objid or 0, self.genno or 0, data, self.attrs)
        for name, _ in self.get_filters():
            most = self.budget.left("bytes when unpacked") + 1
            if name in pdftypes.LITERALS_FLATE_DECODE:
                # Without its header, so that a wrong checksum is let pass, as viewers do.
                data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data[2:], most)
            elif name in pdftypes.LITERALS_LZW_DECODE:
                pieces, data = LZWDecoder(BytesIO(data)).run(), bytearray()  # type: ignore[assignment]
                while len(data) < most and (piece := next(pieces, None)) is not None:
                    data += piece
            elif name in pdftypes.LITERALS_ASCII85_DECODE:
                data = ascii85decode(data)
            elif name in pdftypes.LITERALS_ASCIIHEX_DECODE:
                data = asciihexdecode(data)
            else:
                raise damaged("PDF")  # The other filters are for images, which are never unpacked.
            self.budget.spend(len(data), "bytes when unpacked")
        super().decode()


class _Parser(PDFParser):
    def __init__(self, data: bytes, budget: Budget) -> None:
        super().__init__(BytesIO(data))
        self._budget = budget

    def push(self, *entries: Any) -> None:
        for position, item in entries:
            if isinstance(item, PDFStream):
                item = _Stream(item.attrs, item.rawdata or b"", item.decipher)
                item.budget = self._budget
            super().push((position, item))


class _Device(PDFTextDevice):
    """Collects the characters and the straight lines of one page."""

    def __init__(self, resources: PDFResourceManager, budget: Budget) -> None:
        super().__init__(resources)
        self.budget = budget
        self.characters: list[Character] = []
        self.segments: list[Segment] = []
        self.has_picture = self.has_drawing = False

    def render_image(self, name: str, stream: PDFStream) -> None:
        self.has_picture = True

    def paint_path(self, state: Any, stroke: bool, fill: bool, evenodd: bool, path: Sequence[Any]) -> None:
        # A wide filled box is shading, often of one line in a cell.
        is_rule = stroke or len(path) > 5 or self._is_thin(path)
        points: list[tuple[float, float]] = []
        for operator, *numbers in path:
            self.has_drawing |= operator == "c"  # Letters that are drawn as outlines have curves.
            if operator == "m":
                points.clear()
            if numbers and self.ctm:
                x, y = apply_matrix_pt(self.ctm, (numbers[-2], numbers[-1]))
                points.append((x, -y))
            elif points:
                points.append(points[0])
            if operator in "lh" and len(points) > 1 and is_rule:
                self.segments.append((*points[-2], *points[-1]))

    def _is_thin(self, path: Sequence[Any]) -> bool:
        corners = [apply_matrix_pt(self.ctm, step[-2:]) for step in path if len(step) > 2 and self.ctm]
        return any(max(side) - min(side) < _THICKEST_RULE for side in zip(*corners, strict=True))

    def render_char(
        self, matrix: Any, font: Any, size: float, scaling: float, rise: float, cid: int, *colours: Any
    ) -> float:
        try:
            character = font.to_unichr(cid)
        except PDFUnicodeNotDefined:
            character = _UNKNOWN
        advance: float = font.char_width(cid) * size * scaling
        a, b, c, d, x, y = matrix
        dx, dy = (-c, -d) if font.is_vertical() else (a, b)
        if abs(dx) >= abs(dy):
            direction, start, line = (0, x, -y) if dx >= 0 else (2, -x, y)
        else:
            direction, start, line = (1, -y, -x) if dy < 0 else (3, y, x)
        width = abs(advance) * hypot(dx, dy)
        if character:
            em = abs(size) * hypot(c, d) or 1
            self.characters.append(Character(character, direction, start, start + width, line, em))
        if len(self.characters) > _CHARACTERS_A_PAGE:
            raise too_large(f"{_CHARACTERS_A_PAGE:,} characters on a page")
        return advance


class _Interpreter(PDFPageInterpreter):
    device: _Device

    def execute(self, streams: Sequence[object]) -> None:
        for stream in map(stream_value, streams):
            was_unpacked = stream.data is not None
            size = len(stream.get_data())
            self.device.budget.spend(_BYTES_A_CALL + (size if was_unpacked else 0), "bytes when unpacked")
        super().execute(streams)
