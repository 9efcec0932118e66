"""Find the codes that only a label tells: passwords, PINs, keys, handles and documents' numbers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lc_middleware_kit.detection._codes.handles import HANDLE, is_somebody
from lc_middleware_kit.detection._codes.secrets import is_key, is_password, looks_like_a_password
from lc_middleware_kit.detection._finding import Finding, Span
from lc_middleware_kit.detection._labels import labels_of
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import UNIT, pattern
from lc_middleware_kit.detection._vocabulary import DIGITAL_ADDRESS, IBAN, KEY, PIN, TYPE_OF

# What each kind looks like. Secrets are any word, and are judged apart.
CODES = {
    PIN: r"[#*]?[0-9]{3,8}(?:[- ][0-9]{3,4}(?![-0-9]))?",
    "social_handle": rf"(?:@|live:\.?)?(?=[0-9_.]*[a-z])(?>{HANDLE})",
    "national_id": r"(?=(?:[a-z .-]{0,6}[0-9]){4})[a-z]{0,5}[ -]?[0-9](?:[-. ]?[0-9]|[a-z](?=[a-z0-9])){3,18}"
    r"(?:[- ]?[a-z](?![a-z])|\([0-9a]\))?",
    "passport": r"[a-z]{0,2}[0-9]{6,9}|(?=(?:[a-z]*[0-9]){4})[a-z0-9]{9}",
    "drivers_license": r"(?=[0-9]*[a-z])(?=(?:[a-z-]*[0-9]){5})[a-z0-9][a-z0-9-]{6,17}",
    "license_plate": r"[0-9]{1,2}-[0-9]{2}|[0-9]{4}|[0-9]?[a-z]{1,3}[- ]?[0-9]{2,4}(?: ?(?-i:[A-Z]{1,3}))?",
    "residence_card": r"[a-z]{2} ?[0-9]{4} ?[0-9]{4} ?[a-z]{2}",
    IBAN: r"[a-z]{2}[0-9]{2}(?: ?(?-i:[A-Z0-9]{4})){2,7}(?: ?[0-9]{1,3})?",
    DIGITAL_ADDRESS: r"[a-z0-9]{3}-?[a-z0-9]{4}",
}
_SHAPES = {
    kind: pattern(rf"(?i)(?:{code})(?![0-9a-z@_]|[-.,:/][0-9a-z]|{UNIT})") for kind, code in CODES.items()
}
_SHORTEST = pattern("[!-~][!-~][!-~]++(?![年円人名個件])")
_LABELS = labels_of((*CODES, "secret", KEY))
_LABEL_GOES_ON = r"[ _-]?(?:番号|コード|id|no\b\.?|number|code|アカウント|名|hash|[0-9](?![0-9a-z]))"
_ASIDE = r"\((?![!-~]+\)(?! ?[:=]))[^()\n]{0,14}\)"
_MARKS = r"""(?:[ \t"'`*:=「『】\]()、→]|=?>|は|が|を|も|って|(?<= )(?:is|was)\b)*+"""
_GAP = pattern(
    rf"(?i)(?P<tail>(?:{_LABEL_GOES_ON}|{_ASIDE}|ユーザー?名?|user ?name|handle|の)*+)(?P<marks>{_MARKS})"
    r"(?:(?<=:)\r?\n *+(?=\S++\s*?(?:\n|\Z)))?(?!_)"
)
_REACH = pattern(r"[^\n。\ufffc]{0,40}(?:[。?]?\s*[^\n。\ufffc]{0,24})?")
# Up to a space, a quote or the next parameter, without the punctuation that ends a sentence.
_WORD = pattern(
    r"[!#-&*+\--9=?-Z^_a-z~](?:(?:(?![&;][\w.]+=)[!#-&(-+\--;=?-_a-z|~])*[!#-&*+\-/-9=?-Z^_a-z~])?"
)
_AS_SHOWN = pattern(
    r"(?:[a-z0-9]{4} ){3}[a-z0-9]{4}(?![ !-~])"  # an app password
    r"|(?<=[はを:]「)(?=[!-~]*[ぁ-ん])[ぁ-んァ-ヺー!-~]{4,24}(?=」)"
)
_ENDS_A_STATEMENT = pattern(
    r" ?(?:です|でした|だよ|ね|に変[更え]|にし|で(?:ログイン|入|開|お願)|[。\r\n]|\Z)"
)
_LABEL_FOLLOWS = pattern(r"(?<![!-~])([!-~]{4,40}) ?(?:が|←|is (?:the|my) )[^\n。!-~]{0,8}\Z")
_AN_ID = pattern(
    r"(?i)(?:(?P<user>\bid|[^ -~]id|ユーザー?名?|アカウント名?|user(?:name)?|handle)"
    r"|ssid|エラー|error|port|チケット|内線|no\.)\W{0,3}(?:は|is)?\W?\Z"
)
_HANDLE_MARK = pattern(r"@|.*(?:_|#[0-9]|[a-z][-.]?[0-9]{2})")
_LONG_NUMBER = pattern("[0-9]{3}")
_PERSON_FOLLOWS = pattern(" ?(?:さん|くん|氏|様)")
# These words are more often something else, so they label only what is tied to them.
_LOOSE = (
    "line",
    "Line",
    "pass",
    "Pass",
    "github",
    "GitHub",
    "slack",
    "Slack",
    "YouTube",
    "SNS",
    "sns",
    "cid",
)


class _Label(NamedTuple):
    """A label as written, what continues it (番号, ID), the marks after it, and where these end."""

    kind: str
    word: str
    tail: str
    marks: str
    end: int


def find_labelled_codes(layout: Layout) -> Iterator[Finding]:
    text, covered = layout.text, 0
    if not (_SHORTEST.search(layout.ascii) and _SHORTEST.search(text)):
        return
    for kind, start, end in _LABELS(text, layout.lowered):
        if start < covered or text.startswith("/", end) or not (gap := _GAP.match(text, end)):
            continue
        label = _Label(kind, text[start:end], gap["tail"], gap["marks"], gap.end())
        span = _next_to(text, label)
        if not span and label.word not in _LOOSE:
            span = _further_on(text, label) or _before(text, label, start)
        if span:
            covered = span[1]
            yield Finding(TYPE_OF.get(kind, kind), *span)


def _next_to(text: str, label: _Label) -> Span | None:
    if label.word.isascii() and not label.marks and label.kind != PIN:
        return None
    if label.kind in _SHAPES and (code := _SHAPES[label.kind].match(text, label.end)):
        return code.span() if label.kind != "social_handle" or _is_handle(code, label) else None
    if label.kind == "secret" and (shown := _AS_SHOWN.match(text, label.end)):
        return shown.span()
    word = _WORD.match(text, label.end) if label.kind in ("secret", KEY, PIN) else None
    return word.span() if word and _is_secret(word, label) else None


def _is_handle(code: re.Match[str], label: _Label) -> bool:
    handle, text, is_an_id = code[0], code.string, "id" in (label.word + label.tail).lower()
    if not is_somebody(handle) or text.startswith(("(", ":", "="), code.end()):
        return False
    if handle[0] == "@" or _PERSON_FOLLOWS.match(text, code.end()):
        return True
    if label.word.lower() == "line" and label.word != "LINE":
        return is_an_id and not label.marks.strip(" :は") and handle.islower()
    if label.word in _LOOSE and not label.tail.strip("の"):
        return bool(_HANDLE_MARK.match(handle)) and label.marks in (" ", ":", ": ", "は") and not label.tail
    is_named = is_an_id or ": " in label.marks or "." in handle or not (label.word + label.marks).isascii()
    return bool(_HANDLE_MARK.match(handle)) or (is_named and handle.islower() and label.tail != "の")


def _is_secret(word: re.Match[str], label: _Label) -> bool:
    value, text, marks = word[0], word.string, label.marks
    if label.kind == KEY:
        return is_key(value)
    if value.isdigit():
        return bool(_SHAPES[PIN].match(text, word.end() - min(len(value), 8)))  # and so no amount
    if label.kind == PIN:
        return value.isalnum() and is_password(value, is_literal=False)
    if label.word.isascii() and not marks.strip(" `'\"*("):  # "password reset", "Pass `x`"
        return label.word not in _LOOSE and looks_like_a_password(value)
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


def _further_on(text: str, label: _Label) -> Span | None:
    """A little way on, as in 「パスワードを変えたよ、…ね」, only a value of a telling shape counts."""
    if label.kind not in ("secret", KEY, PIN, "social_handle", "national_id", "passport"):
        return None
    reach = _REACH.findall(text[label.end : label.end + 72])[0]
    position = label.end
    while (word := _WORD.search(text, position, label.end + 400)) and word.start() <= label.end + len(reach):
        start, position = word.span()
        if len(word[0]) > 2 and not word[0].isalpha() and _is_telling(word, label, reach):
            code = _SHAPES[label.kind].match(text, start) if label.kind in _SHAPES else word
            if code:
                return code.span()
    return None


def _is_telling(word: re.Match[str], label: _Label, reach: str) -> bool:
    value, text, start = word[0], word.string, word.start()
    an_id = _AN_ID.search(text, max(label.end, start - 14), start)
    if label.kind == "social_handle":
        is_told = an_id["user"] if an_id else not reach[:4].isascii()
        is_odd = _HANDLE_MARK.match(value) and value.islower() and text[start - 1] not in "`/"
        return bool(value[0] == "@" or (is_told and is_odd)) and is_somebody(value)
    if an_id:
        return False
    if label.kind == PIN:
        return (label.word != "pin" or " is " in reach) and not _LONG_NUMBER.search(text, label.end, start)
    if label.kind == "passport":
        return len(value) > 7 and value[0].isupper()
    if label.kind == KEY:
        return len(value) > 15 and is_key(value) and looks_like_a_password(value)
    return looks_like_a_password(value) if label.kind == "secret" else len(value) > 7


def _before(text: str, label: _Label, start: int) -> Span | None:
    """The value in 「4821が暗証番号です」."""
    found = label.kind in ("secret", PIN) and _LABEL_FOLLOWS.search(text, max(0, start - 52), start)
    if found and (looks_like_a_password(found[1]) or _SHAPES[PIN].fullmatch(found[1])):
        return found.span(1)
    return None
