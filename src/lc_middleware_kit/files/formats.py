"""Tells a file's format from its content, since names and media types are often wrong, and reads it."""

import re
from importlib import import_module
from itertools import count
from typing import Literal

from lc_middleware_kit.files.errors import UnreadableFileError, damaged, too_large, unsupported
from lc_middleware_kit.files.limits import MAX_DEPTH, Budget
from lc_middleware_kit.files.parts import Part
from lc_middleware_kit.files.text import decode

Format = Literal["text", "mail", "pdf", "office", "old_office"]

HEAD_BYTES = 1 << 16
"""How much of a file tells its format."""

_NAMES = {"mail": "mail", "pdf": "PDF", "office": "Word or Excel file", "old_office": "Office file"}
_SIGNATURE = re.compile(
    rb"(?P<pdf>(?:\xef\xbb\xbf)?\s{0,64}%PDF-)|(?P<office>PK\x03\x04)|(?P<old_office>\xd0\xcf\x11\xe0)"
    rb"|(?P<image>\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(?:hei|avif))"
    rb"|(?P<archive>\x1f\x8b|7z\xbc\xaf|Rar!\x1a)|(?P<rtf>\{\\rtf)",
    re.DOTALL,
)
_REFUSED = {"image": "an image", "archive": "a compressed archive", "rtf": "an RTF document"}
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,8}(?:From .*\n)?(?:[\w-]++:.*\n(?:[ \t].*\n)*+){2,}+")
_MAIL_HEADER = re.compile(rb"(?im)^(?:from|to|subject|mime-version):")
_MIME_HEADER = re.compile(rb"(?im)^content-(?:type|transfer-encoding):|=\?[\w-]+\?[bq]\?")
_DECLARED = re.compile(r"(?i)(?:\.|/)pdf$|\.(?:docx|xlsx)$|officedocument")


def format_of(head: bytes, name: str = "", media_type: str = "") -> Format:
    """The format of a file that begins with `head`. One that holds no text is refused."""
    if signature := _SIGNATURE.match(head):
        if (kind := str(signature.lastgroup)) in _REFUSED:
            raise unsupported(_REFUSED[kind])
        return kind  # type: ignore[return-value]
    if name.lower().endswith((".eml", ".mbox")) or media_type == "message/rfc822" or is_mime(head):
        return "mail"
    # Its compressed content might pass for text.
    if _DECLARED.search(name) or _DECLARED.search(media_type):
        raise damaged("document")
    return "text"


def is_mime(head: bytes) -> bool:
    """Whether this is the start of a mail whose text may be encoded."""
    headers = _HEADERS.match(head)
    return bool(headers and _MAIL_HEADER.search(headers[0]) and _MIME_HEADER.search(headers[0]))


def read_file(data: bytes, name: str = "", media_type: str = "") -> list[Part]:
    """Read all the text in a file, and in the files inside it.

    Raises:
        UnreadableFileError: It is encrypted, damaged, too large or not text, or a library is missing.
    """
    return _read(data, name, media_type, Budget(len(data)), 0)


def _read(data: bytes, name: str, media_type: str, budget: Budget, depth: int) -> list[Part]:
    if depth > MAX_DEPTH:
        raise too_large(f"{MAX_DEPTH} files inside one another")
    if (kind := format_of(data[:HEAD_BYTES], name, media_type)) == "text":
        budget.spend(len(text := decode(data)), "characters")
        return [Part("", text)]
    numbers = count(1)

    def read_attachment(data: bytes, name: str, media_type: str) -> list[Part]:
        place = f"attachment {next(numbers)}"
        budget.spend(1, "parts")
        try:
            parts = _read(data, name, media_type, budget, depth + 1)
        except UnreadableFileError as error:
            if error.reason == "too_large":
                raise
            return [Part(place, title=name, error=error)]
        if not parts or parts[0].place:
            parts.insert(0, Part(""))
        inner = [part._replace(place=f"{place}, {part.place}".removesuffix(", ")) for part in parts]
        return [inner[0]._replace(title=name), *inner[1:]]

    try:
        return list(import_module(f"{__package__}.{kind}").read(data, budget, read_attachment))
    except UnreadableFileError as error:
        failure = UnreadableFileError(*error.args)
    except ImportError:
        failure = UnreadableFileError(
            "missing_extra", f"reading this {_NAMES[kind]} needs the extra lc-middleware-kit[files]"
        )
    except Exception:  # A parser fails in any way on a broken file.
        failure = damaged(_NAMES[kind])
    raise failure  # Past the `except`, as a parser's own error may quote the file.
