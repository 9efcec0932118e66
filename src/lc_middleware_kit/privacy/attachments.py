"""Finds the files in content blocks, bytes and strings, and reads each as one text."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

from lc_middleware_kit.files import HEAD_BYTES, Part, UnreadableFileError, joined, read_file
from lc_middleware_kit.files.errors import damaged, unsupported
from lc_middleware_kit.files.formats import is_mime
from lc_middleware_kit.files.limits import check_size
from lc_middleware_kit.files.text import JIS_ESCAPE, decode, without_jis

MEDIA = frozenset(
    {"image", "image_url", "input_image", "audio", "input_audio", "video", "video_url", "media"}
    | {"file", "input_file", "document", "text-plain", "container_upload", "resource"}
    | {"inline_data", "inlineData"}
)
"""The types of the blocks that carry a file. Bedrock and Gemini use them as keys instead."""

_NESTING = MEDIA | {"source", "extras", "metadata"}
_CONTENT = ("base64", "file_data", "blob", "bytes", "data", "url", "file_url", "image_url")
_MEDIA_TYPE = ("mime_type", "media_type", "mimeType")
_NAME = ("filename", "name", "title")
_FOR_PROVIDERS = frozenset(
    {
        "type",
        "source_type",
        "format",
        "detail",
        "index",
        "cache_control",
        "citations",
        *_CONTENT,
        *_MEDIA_TYPE,
    }
)
_NO_TEXT = {"image": "an image", "audio": "audio", "video": "a video"}

_DATA_URL = re.compile(r"data:(?P<type>[\w.+-]+/[\w.+-]+|(?=;))(?P<options>(?:;[^;,\s]{1,200}){0,8}),")
# How a PDF, a ZIP archive and an old Office file begin in Base64.
_PDF, _ZIP, _OLE = "JVBERi0", "UEsDB", "0M8R4KGx"
_BASE64 = r"(?:[\w+/-]{60,76}+(?:\r?\n|(?:\\r)?\\n)(?=[\w+/-]{2}))*+[\w+/-]++={0,2}"
_EMBEDDED = re.compile(
    r"(?:data:(?!image/|font/)[\w.+/;=-]{0,200};base64,(?=[\w+/]{4})"
    rf"|(?<![\w+/-])(?=(?:{_PDF}|{_ZIP}|{_OLE})[\w+/-]{{50}})){_BASE64}",
    re.ASCII,
)
# A text file has no mark at its start, so only a whole string, or a whole JSON value, is tried.
_WHOLE_VALUE = re.compile(rf'(?<![^"])(?=[\w+/-]{{40}}){_BASE64}(?:\s+|\\r|\\n)*+(?![^"])', re.ASCII)
_LINES = re.compile(rb"\xff\xfe|[^\0-\b\n\x0e-\x1a]*+\n[^\0-\b\x0e-\x1a]++\Z")
_FILE_START = re.compile(r"%PDF-|data:|From |\s{0,8}[\w-]{1,40}: ", re.ASCII)
_ENCODED_MAIL = re.compile(r"(?im)^content-transfer-encoding: *(?:base64|quoted-p)|=\?[\w-]+\?[bq]\?")
_TEXT_TYPE = re.compile(r"(?i)text/|(?:json|xml|yaml)\b")
_NOT_BASE64 = re.compile(r"\s+|\\[rn]")


class Reading(NamedTuple):
    """A file as text, with a note in place of all that could not be read.

    Attributes:
        error: Why the file as a whole could not be read.
        parts_withheld: How many of its pages or attachments could not be.
    """

    text: str
    error: UnreadableFileError | None = None
    parts_withheld: int = 0


class Attachment(NamedTuple):
    """A file as it was sent: bytes, Base64 or a data URL. `details` is what else its block says."""

    content: bytes | str
    name: str = ""
    media_type: str = ""
    details: str = ""

    def read(self) -> Reading:
        try:
            parts = self._parts()
        except UnreadableFileError as error:
            return Reading(error.note, error)
        heading = Part("file", title=self.name).heading if self.name else ""
        withheld = sum(part.error is not None for part in parts)
        return Reading(heading + self.details + joined(parts), None, withheld)

    def _parts(self) -> list[Part]:
        content = self.content
        url = _DATA_URL.match(content) if isinstance(content, str) else None
        media_type = (url["type"] if url and url["type"] else self.media_type).lower()
        if what := _NO_TEXT.get(media_type.partition("/")[0]):
            raise unsupported(what)
        if isinstance(content, str):
            content = content[url.end() :] if url else content
            check_size(len(content) * 2 // 3)
            is_base64 = not url or url["options"].endswith(";base64")
            content = _from_base64(content) if is_base64 else unquote_to_bytes(content)
        return read_file(content, self.name, media_type)


def fields_in(block: dict[str, Any], depth: int = 0) -> Iterator[dict[str, Any]]:
    """A block, and the dicts in it in which providers put a file's details."""
    yield block
    for key, inner in block.items() if depth < 2 else ():
        if key in _NESTING and isinstance(inner, dict):
            yield from fields_in(inner, depth + 1)


def attachment_in(block: dict[str, Any]) -> Attachment | None:
    """The file that a block carries in itself, rather than as plain text or by its address."""
    dicts = list(fields_in(block))

    def first(keys: tuple[str, ...]) -> str:
        return next((d[key] for key in keys for d in dicts if isinstance(d.get(key), str)), "")

    for fields in dicts:
        for key in _CONTENT:
            content = fields.get(key)
            if isinstance(content, bytes | bytearray):
                content = bytes(content)
            elif not isinstance(content, str) or not _is_encoded(fields, key):
                continue
            kind = next((k for k in _NO_TEXT if k in block or k in str(block.get("type"))), "")
            name = first(_NAME)
            return Attachment(content, name, first(_MEDIA_TYPE) or kind, _details(dicts, name))
    return None


def _details(dicts: list[dict[str, Any]], name: str) -> str:
    """Fields such as Anthropic's `context`, or a record's owner, would be lost with the block."""
    return "".join(
        f"{key}: {json.dumps(value, ensure_ascii=False, default=str)}\n"
        for fields in dicts
        for key, value in fields.items()
        if key not in _FOR_PROVIDERS and value is not name and value is not None
        if not any(value is inner for inner in dicts) and not (key == "id" and str(value).startswith("lc_"))
    )


def is_file_block(value: dict[Any, Any]) -> bool:
    """Whether a dict outside a message's content is a block that carries a file all the same."""
    kind = value.get("type")
    is_media = kind in MEDIA if type(kind) is str else len(value) == 1 and not MEDIA.isdisjoint(value)
    if not (is_media or "base64" in value) or (file := attachment_in(value)) is None:
        return False
    if not is_media:
        return bool(file.name or file.media_type)
    # {"type": "document", "data": "..."} may be anyone's record.
    is_declared = "/" in file.media_type or "base64" in value
    return is_declared or isinstance(file.content, bytes) or file.content.startswith("data:")


def with_text_rewritten(block: dict[str, Any], rewrite: Callable[[str, str | None], Any]) -> dict[str, Any]:
    """Rewrite a UTF-8 file inside its Base64, where the threads that 0.1.0 stored have placeholders."""
    file = attachment_in(block)
    if file is None or not isinstance(old := file.content, str):
        return block
    head, new = old[: old.find(",") + 1], old
    with suppress(ValueError):
        if _TEXT_TYPE.search(head or file.media_type):
            text = b64decode(old[len(head) :]).decode()
            if (rewritten := rewrite(text, None)) is not text:
                new = head + b64encode(rewritten.encode()).decode()

    def rebuilt(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: rebuilt(item, name) for name, item in value.items()}
        return new if value is old else rewrite(value, key) if isinstance(value, str) else value

    return block if (result := rebuilt(block, "")) == block else result


def unread(value: Any) -> UnreadableFileError:
    """Why something that holds no file of its own cannot be scanned."""
    is_block = isinstance(value, dict)
    return unsupported(
        "a file that is given by URL or id" if is_block else f"a {type(value).__name__} object"
    )


def holds_file(text: str) -> bool:
    """Whether a string is a file, or has one in it, in a form that hides its text from the scanner."""
    if "\x1b" in text and JIS_ESCAPE.search(text):
        return True
    if len(text) < 16:
        return False
    if _FILE_START.match(text) and (_is_mail(text) or _is_pdf(text) or _is_data_url(text)):
        return True
    has_hint = "base64," in text or _PDF in text or _ZIP in text or _OLE in text
    if has_hint and _EMBEDDED.search(text):
        return True
    return any(_is_text_file(value[0]) for value in _WHOLE_VALUE.finditer(text))


def read_string(text: str) -> Reading:
    """A string that `holds_file`, with each file's text in its place."""
    if _is_data_url(text):
        return Attachment(text).read()
    if _is_pdf(text) or _is_mail(text):
        reading = Attachment(text.encode(errors="replace")).read()
        if _is_pdf(text) or not reading.error or reading.error.reason != "damaged":
            return reading  # Otherwise it only quotes a mail's headers.
    readings = []

    def replace(file: re.Match[str]) -> str:
        readings.append(reading := Attachment(file[0]).read())
        is_quoted = file.string[file.start() - 1 : file.end() + 1] == f'"{file[0]}"'
        return json.dumps(reading.text, ensure_ascii=False)[1:-1] if is_quoted else reading.text

    text = _WHOLE_VALUE.sub(lambda value: replace(value) if _is_text_file(value[0]) else value[0], text)
    opened = without_jis(_EMBEDDED.sub(replace, text))
    error = next((reading.error for reading in readings if reading.error), None)
    return Reading(opened, error, sum(reading.parts_withheld for reading in readings))


def _is_encoded(fields: dict[str, Any], key: str) -> bool:
    if key.endswith("url"):
        return _DATA_URL.match(fields[key]) is not None
    return key != "data" or "text" not in (fields.get("type"), fields.get("source_type"))


def _is_data_url(text: str) -> bool:
    return _DATA_URL.match(text) is not None and " " not in text and text.isascii()


def _is_pdf(text: str) -> bool:
    return text.startswith("%PDF-") and "endobj" in text


def _is_mail(text: str) -> bool:
    return is_mime(text[:HEAD_BYTES].encode(errors="replace")) and _ENCODED_MAIL.search(text) is not None


def _is_text_file(base64: str) -> bool:
    """Several lines of text. Keys, hashes and tokens decode to none."""
    with suppress(UnreadableFileError):
        return bool(_LINES.match(data := _from_base64(base64)) and decode(data))
    return False


def _from_base64(text: str) -> bytes:
    if "\n" in text or "\\" in text or " " in text:
        text = _NOT_BASE64.sub("", text)
    text = text.rstrip("=")
    with suppress(ValueError):
        return b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
    raise damaged("file's Base64")
