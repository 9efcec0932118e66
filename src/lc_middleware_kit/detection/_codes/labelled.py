"""Find the codes that only a label tells: passwords, PINs, keys, handles and documents' numbers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lc_middleware_kit.detection._codes.handles import is_somebody
from lc_middleware_kit.detection._codes.secrets import is_key, is_password, looks_like_a_password
from lc_middleware_kit.detection._codes.shapes import SHAPES, WORD
from lc_middleware_kit.detection._finding import Finding, Span
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import pattern
from lc_middleware_kit.detection._vocabulary import KEY, LOOSE, PIN, TYPE_OF

_LABEL_GOES_ON = r"[ _-]?(?:番号|コード|id|no\b\.?|number|code|アカウント|名|hash|[0-9](?![0-9a-z]))"
_ASIDE = r"\((?![!-~]+\)(?! ?[:=]))[^()\n]{0,14}\)"
_MARKS = r"""(?:[ \t"'`*:=「『】\]()、→]|=?>|は|が|を|も|って|(?<= )(?:is|was)\b)*+"""
_GAP = pattern(
    rf"(?i)(?P<tail>(?:{_LABEL_GOES_ON}|{_ASIDE}|ユーザー?名?| ?user ?name| ?handle| tag|答え|の)*+)"
    rf"(?P<marks>{_MARKS})"
    r"(?:(?<=:)\r?\n *+(?=\S++\s*?(?:\n|\Z)))?(?!_)"
)
_AS_SHOWN = pattern(
    r"(?:[a-z0-9]{4} ){3}[a-z0-9]{4}(?![ !-~])"  # an app password
    r"|(?<=[はを:]「)(?=[^」]{0,8}[ぁ-ヺ])[\w!-~]{3,24}(?<!です|さい|ます|せん)(?=」)"
)
_ENDS_A_STATEMENT = pattern(
    r" ?(?:です|でした|だよ|ね|に変[更え]|にし|で(?:ログイン|入|開|お願)|[。\r\n]|[,.] |\.?\Z)"
)
_HANDLE_MARK = pattern(r"@|.*(?:_|#[0-9]|[a-z][-.]?[0-9]{2})")
_PERSON_FOLLOWS = pattern(" ?(?:さん|くん|氏|様)")


class _Label(NamedTuple):
    """A label as written, what continues it (番号, ID), the marks after it, and where these end."""

    kind: str
    word: str
    tail: str
    marks: str
    end: int


def find_labelled_codes(layout: Layout) -> Iterator[Finding]:
    text, covered = layout.text, 0
    for kind, start, end, is_label in layout.mentions:
        if not is_label or start < covered or text.startswith("/", end) or not (gap := _GAP.match(text, end)):
            continue
        if span := _next_to(text, _Label(kind, text[start:end], gap["tail"], gap["marks"], gap.end())):
            covered = span[1]
            yield Finding(TYPE_OF.get(kind, kind), *span)


def _next_to(text: str, label: _Label) -> Span | None:
    if label.word.isascii() and not label.marks and label.kind != PIN:
        return None
    if label.kind in SHAPES and (code := SHAPES[label.kind].match(text, label.end)):
        return code.span() if label.kind != "social_handle" or _is_handle(code, label) else None
    if label.kind == "secret" and (shown := _AS_SHOWN.match(text, label.end)):
        return shown.span()
    word = WORD.match(text, label.end) if label.kind in ("secret", KEY, PIN) else None
    return word.span() if word and _is_secret(word, label) else None


def _is_handle(code: re.Match[str], label: _Label) -> bool:
    handle, text, is_an_id = code[0], code.string, "id" in (label.word + label.tail).lower()
    if not is_somebody(handle) or text.startswith(("(", ":", "=", "]"), code.end()):
        return False
    if handle[0] == "@" or _PERSON_FOLLOWS.match(text, code.end()):
        return True
    if label.word.lower() == "line" and label.word != "LINE":
        return is_an_id and not label.marks.strip(" :は") and handle.islower()
    if label.word in LOOSE and not label.tail.strip("の"):
        is_field = ":" in label.marks and handle.islower() and _ENDS_A_STATEMENT.match(text, code.end())
        is_odd = _HANDLE_MARK.match(handle) or (is_field and not label.word.islower())
        return bool(is_odd) and label.marks in (" ", ":", ": ", "は") and not label.tail
    is_written_so = handle.islower() or (bool(label.tail) and not handle.isupper() and not handle.istitle())
    is_named = (
        is_an_id
        or (label.tail and " is" in label.marks)
        or ": " in label.marks
        or "." in handle
        or not (label.word + label.marks).isascii()
    )
    return bool(_HANDLE_MARK.match(handle)) or bool(is_named and is_written_so and label.tail != "の")


def _is_secret(word: re.Match[str], label: _Label) -> bool:
    value, text, marks = word[0], word.string, label.marks
    if label.kind == KEY:
        return is_key(value)
    if value.isdigit():
        return bool(SHAPES[PIN].match(text, word.end() - min(len(value), 8)))  # and so no amount
    if label.kind == PIN:
        return value.isalnum() and is_password(value, is_literal=False)
    if label.word.isascii() and not marks.strip(" `'\"*("):  # "password reset", "Pass `x`"
        return label.word not in LOOSE and looks_like_a_password(value)
    is_quoted = marks.endswith(('"', "'", "「")) and text.startswith(('"', "'", "」"), word.end())
    # A plain word is a password where a sentence or a settings file states it, but not in code.
    is_stated = not label.word.isascii() or label.word.isupper() or (len(value) > 7 and value.islower())
    is_stated = (
        is_stated
        and value.isalnum()
        and " =" not in marks
        and bool(_ENDS_A_STATEMENT.match(text, word.end()))
    )
    return is_password(value, is_literal=is_quoted or is_stated)
