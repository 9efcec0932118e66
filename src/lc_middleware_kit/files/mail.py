"""Reads mail: its headers, its bodies and its attachments."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from typing import Any, cast

from lc_middleware_kit.files.errors import UnreadableFileError, damaged, encrypted, too_large
from lc_middleware_kit.files.html import html_text
from lc_middleware_kit.files.limits import MAX_DEPTH, Budget
from lc_middleware_kit.files.parts import Part, ReadAttachment
from lc_middleware_kit.files.text import decode

_NEXT_MAIL = re.compile(rb"(?m)^From .*\n(?=[\w-]+:)")
_MACHINERY = re.compile(r"(?i)mime-version|content-|arc-|.*-signature")
_FOLD = re.compile(r"\r?\n(?=[ \t])")
_ENCODED_WORDS = re.compile(r"=\?[\w*-]+\?[BbQq]\?[^?]*\?=(?:\s*=\?[\w*-]+\?[BbQq]\?[^?]*\?=)*")
_BASE64_LINES = re.compile(rb"\s*(?:[A-Za-z0-9+/]++=* *(?:\r?\n|\Z))++")
_MIME_NOTICE = re.compile(r"(?i)\bMIME\b")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
# Mailers give these labels to whatever they send, so the bytes decide.
_UNRELIABLE = re.compile(r"ascii|utf-8|shift_jis|cp932|iso2022_jp|euc_jp")


class _AsWritten(Compat32):
    """Leaves headers undecoded: `email` would turn Shift_JIS and Windows' characters into U+FFFD."""

    def header_fetch_parse(self, name: str, value: str) -> Any:
        return value


def read(data: bytes, budget: Budget, read_attachment: ReadAttachment) -> Iterator[Part]:
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    mails = _NEXT_MAIL.split(data)[1:] if _NEXT_MAIL.match(data) else [data]
    for number, mail in enumerate(mails, 1):
        message = message_from_bytes(mail, policy=_AsWritten())
        if len(mails) == 1 and message.get_content_type() in _ENCRYPTED:
            raise encrypted("mail")
        for part in _Mail(budget, read_attachment).parts(message, 0):
            yield _inside(f"mail {number}", part) if len(mails) > 1 else part


class _Mail:
    def __init__(self, budget: Budget, read_attachment: ReadAttachment) -> None:
        self._budget = budget
        self._read_attachment = read_attachment

    def parts(self, message: Message, depth: int) -> Iterator[Part]:
        if depth > MAX_DEPTH:
            raise too_large(f"{MAX_DEPTH} files inside one another")
        headers = "\n".join(
            f"{name}: {_header_text(value)}" for name, value in message.items() if not _MACHINERY.match(name)
        )
        yield self._text("headers", headers)
        said: list[str] = []
        for part in self._content(message, depth):
            # A mail's plain and HTML bodies mostly say the same.
            letters = "".join(part.text.split())
            if part.place != "body" or part.error or (letters and letters not in said):
                said.append(letters)
                yield part

    def _content(self, message: Message, depth: int) -> Iterator[Part]:
        self._budget.spend(1, "parts")
        kind, name = message.get_content_type(), _file_name(message)
        if kind in _ENCRYPTED:
            yield Part("body", error=encrypted("mail"))
        elif message.is_multipart():
            if message.preamble and not _MIME_NOTICE.search(message.preamble):
                yield self._body(message.preamble.encode(errors="surrogateescape"))
            for inner in cast("list[Message]", message.get_payload()):
                if message.get_content_maintype() == "message":
                    yield from (_inside("enclosed mail", part) for part in self.parts(inner, depth + 1))
                else:
                    yield from self._content(inner, depth)
            yield self._body((message.epilogue or "").encode(errors="surrogateescape"))
        elif message.get_content_maintype() == "multipart":  # Its boundary is nowhere in it.
            raise damaged("mail")
        elif name or message.get_content_maintype() != "text":
            yield from self._read_attachment(_payload(message), name, kind)
        else:
            footer = _take_footer(message)
            body = self._body(_payload(message), message.get_content_charset())
            yield body._replace(
                text=html_text(body.text) if kind == "text/html" else _unflowed(body.text, message)
            )
            yield self._body(footer)

    def _body(self, data: bytes, charset: str | None = None) -> Part:
        try:
            text = _decoded(data, charset)
        except UnreadableFileError as error:
            return Part("body", error=error)
        return self._text("body", text.rstrip())

    def _text(self, place: str, text: str) -> Part:
        self._budget.spend(len(text), "characters")
        return Part(place, text)


def _inside(place: str, part: Part) -> Part:
    return part._replace(place=f"{place}, {part.place}")


def _payload(message: Message) -> bytes:
    return cast("bytes", message.get_payload(decode=True))


def _take_footer(message: Message) -> bytes:
    """Plain text after a Base64 body, as a mailing list adds, would be decoded into noise."""
    if str(message.get("content-transfer-encoding")).strip().lower() != "base64":
        return b""
    del message["content-transfer-encoding"]
    raw = _payload(message)
    end = body.end() if (body := _BASE64_LINES.match(raw)) else 0
    message["content-transfer-encoding"] = "base64"
    message.set_payload(raw[:end].decode())
    return raw[end:]


def _decoded(data: bytes, charset: str | None) -> str:
    with suppress(LookupError, UnicodeError):
        if charset and not _UNRELIABLE.match(codecs.lookup(charset).name):
            return data.decode(charset)
    return decode(data)


def _unflowed(text: str, message: Message) -> str:
    """In `format=flowed`, a space at a line's end says that the line goes on, even inside a word."""
    text = text.replace("\r\n", "\n")
    if str(message.get_param("format")).lower() != "flowed":
        return text
    return re.sub(r"(?<!\n--) \n", "" if str(message.get_param("delsp")).lower() == "yes" else " ", text)


def _header_text(value: str) -> str:
    def words(match: re.Match[str]) -> str:
        return "".join(_decoded(data, charset) for data, charset in decode_header(match[0]))

    try:
        return _ENCODED_WORDS.sub(words, _FOLD.sub("", decode(value.encode(errors="surrogateescape"))))
    except UnreadableFileError as error:
        return error.note


def _file_name(message: Message) -> str:
    name = message.get_param("filename", header="content-disposition") or message.get_param("name") or ""
    if isinstance(name, str):
        return _header_text(name)
    with suppress(UnreadableFileError):
        return _decoded(name[2].encode("latin-1", "surrogateescape"), name[0])
    return "?"
