"""Decodes text in the encodings that Japanese offices use."""

import codecs
import re
from collections.abc import Iterator
from io import BytesIO
from typing import IO

from lc_middleware_kit.files.errors import UnreadableFileError, unsupported

JIS_ESCAPE = re.compile(r"\x1b(?:\$\(?[B@D]|\(I)")

_BLOCK_BYTES = 1 << 16
_JIS = "iso2022_jp_ext"
_JIS_STRETCH = re.compile(rf"{JIS_ESCAPE.pattern}[\x1b\r\n -~]*?(?:\x1b\([BJ]|(?![\x1b\r\n -~]))")
_WINDOWS_JIS = "lc_kit_windows_jis"
# Control codes, and what cp932 makes of the bytes that it does not define.
_BINARY = re.compile("[\0-\x06\x80\uf8f0-\uf8f3]")


def decode(data: bytes) -> str:
    return "".join(decoded_blocks(BytesIO(data)))


def decoded_blocks(stream: IO[bytes], head: bytes = b"", encoding: str | None = None) -> Iterator[str]:
    """Decode `head` and the rest of a stream, some lines at a time."""
    decoder, line = codecs.getincrementaldecoder(encoding or "ascii")(), 1
    while True:
        block = head + stream.read(_BLOCK_BYTES)
        # ISO-2022-JP can be cut only between lines.
        block += stream.readline(-1 if b"\x1b$" in block else _BLOCK_BYTES)
        if encoding is None and not block.isascii():
            block += _to_a_safe_end(stream, block[-1])
            encoding = _encoding_of(block)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            break
        if len(_BINARY.findall(text)) > len(text) // 100:  # A log may hold a stray one.
            raise _not_text()
        if not block:
            return
        yield without_jis(text)
        head, line = b"", line + text.count("\n")
    raise UnreadableFileError("damaged", f"the text is damaged, or changes its encoding, at line {line}")


def without_jis(text: str) -> str:
    """Decode the ISO-2022-JP in a text. It is all ASCII, so it comes through any other decoding."""
    return _JIS_STRETCH.sub(_from_jis, text) if "\x1b" in text else text


def _to_a_safe_end(stream: IO[bytes], last: int) -> bytes:
    """A sample must not end in half a character, and no half is below "0"."""
    more = bytearray()
    while last >= ord("0") and (byte := stream.read(1)):
        more.append(last := byte[0])
    return bytes(more)


def _encoding_of(sample: bytes) -> str:
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    from charset_normalizer import from_bytes  # It is slow to load, and ASCII does not need it.

    match = from_bytes(
        sample, cp_isolation=["utf_8", "cp932", "euc_jp"], threshold=100, preemptive_behaviour=False
    )
    # Other text is valid UTF-8 only by rare chance, however odd this looks.
    if any("utf_8" in candidate.could_be_from_charset for candidate in match):
        return "utf_8_sig"
    if (best := match.best()) is None:
        raise _not_text()
    return best.encoding


def _not_text() -> UnreadableFileError:
    return unsupported("data that is binary, damaged, or in an encoding other than Unicode's and Japan's")


def _from_jis(stretch: re.Match[str]) -> str:
    return stretch[0].encode().decode(_JIS, _WINDOWS_JIS)


def _windows_jis(error: UnicodeError) -> tuple[str, int]:
    """Windows adds characters such as ① and 髙, in the places that they have in its Shift_JIS."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    pair = error.object[error.start : error.start + 2]
    if len(pair) < 2 or not all(0x21 <= byte <= 0x7E for byte in pair):
        return "\ufffd", error.end
    row, cell = (byte - 0x21 for byte in pair)
    lead, trail = row // 2, row % 2 * 94 + cell
    shifted = bytes([lead + (0x81 if lead < 31 else 0xC1), trail + (0x40 if trail < 63 else 0x41)])
    return shifted.decode("cp932", "replace")[0], error.start + 2


codecs.register_error(_WINDOWS_JIS, _windows_jis)
