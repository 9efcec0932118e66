"""Find the stretches of Base64 that hold text, as a mail's subject or a token's payload does."""

import re
from base64 import urlsafe_b64decode
from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import pattern

_HINT = pattern("[A-Z](?=[A-Za-z0-9+/]{7})[0-9a-z+/]{0,5}[A-Z0-9]")
_LEAD = pattern(r"[A-Za-z0-9+/]{0,24}")  # read backwards
_BASE64 = pattern(
    r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{60,76}+\r?\n(?=[A-Za-z0-9+/]{4}))*+[A-Za-z0-9+/]{4,}+"
    r"(?<=[^ ]{12})={0,2}"
)
# Random bytes are often valid Shift_JIS, but seldom hold two common characters or a run of ASCII.
_LIKE_SHIFT_JIS = re.compile(rb"(?:[\x82\x83\x88-\x97][\x40-\xfc]){2}|[ -~]{10}")
_CONTROL = pattern("[\0-\b\x0e-\x1f]")


def encoded_texts(layout: Layout) -> Iterator[tuple[Span, str]]:
    """Each stretch with its text. Images and keys decode to no text, and are passed over."""
    position = 0 if _HINT.search(layout.ascii) else len(layout.text)
    while hint := _HINT.search(layout.text, position):
        lead = _LEAD.findall(layout.text[max(position, hint.start() - 24) : hint.start()][::-1])[0]
        found = _BASE64.match(layout.text, hint.start() - len(lead))
        position = found.end() if found else hint.end()
        if not found or found[0].islower() or found[0].isupper() or found[0].isdigit():
            continue
        try:
            text = _decoded(urlsafe_b64decode(found[0] + "=="))
        except ValueError:
            continue
        if not _CONTROL.search(text):
            yield found.span(), text


def _decoded(data: bytes) -> str:
    try:
        return data.decode("iso2022_jp_ext" if b"\x1b$" in data else "utf-8")
    except UnicodeDecodeError:
        if not _LIKE_SHIFT_JIS.search(data):
            raise
    return data.decode("cp932")
