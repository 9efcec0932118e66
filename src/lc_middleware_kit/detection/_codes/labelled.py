"""Find the codes that only a label tells: passwords, PINs, keys, handles and documents' numbers."""

import re
from collections.abc import Iterator

from lc_middleware_kit.detection._codes.handles import HANDLE, is_somebody
from lc_middleware_kit.detection._codes.secrets import is_key, is_password, looks_like_a_password
from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._labels import labels_of
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import UNIT, pattern
from lc_middleware_kit.detection._vocabulary import DIGITAL_ADDRESS, IBAN, KEY, PIN, TYPE_OF

# What each kind looks like. Secrets are any word, and are judged apart.
CODES = {
    PIN: r"[#*]?[0-9]{3,8}(?:[- ][0-9]{3,4}(?![-0-9]))?",
    "social_handle": rf"@?(?=[0-9_.]*[a-z])(?>{HANDLE})",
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
_SHORTEST = pattern("[!-~][!-~][!-~]")
_LABELS = labels_of((*CODES, "secret", KEY))
_GAP = pattern(
    r"""(?i)(?:[ _-]?(?:番号|コード|id|no\b\.?|number|code|アカウント|名|hash|[0-9](?![0-9a-z]))|\("""
    r"""(?![!-~]+\)(?! ?[:=]))[^()\n]{0,14}\)|ユーザー?名?|user ?name|handle|の)*+"""
    r"""(?P<marks>(?:[ \t"'`*:=「『】\](、→]|=?>|は|が|を|も|って|(?<= )(?:is|was)\b)*+)(?:"""
    r"""(?<=:)\r?\n *+(?=\S++\s*?(?:\n|\Z)))?"""
)
_WORD = pattern(r"""[!#-&*+\--9;=?-Z^_a-z~](?:[!#-&(-+\--;=?-_a-z|~]*[!#-&*+\-/-9=?-Z^_a-z~])?""")
_IN_GROUPS = pattern(r"(?:[a-z0-9]{4} ){3}[a-z0-9]{4}(?![ !-~])")  # as app passwords are shown
_NEXT_PARAMETER = pattern(r"[&;][\w.]+=|;\Z")
_FAR = pattern(r"[^\n。\ufffc]{0,40}(?:[。?]?\s*[^\n。\ufffc]{0,24})?")
_AN_ID = pattern(
    r"(?i)(?:(?P<user>\bid|[^ -~]id|ユーザー?名?|アカウント名?|user(?:name)?|handle)|ssid|エラー"
    r"|error|port|チケット|内線|no\.)"
    r"\W{0,3}(?:は|is)?\W?\Z"
)
_ALSO_TOOLS = ("github", "slack", "youtube", "sns", "cid")  # these precede other things more often
_PERSON_FOLLOWS = pattern(" ?(?:さん|くん|氏|様)")
_HANDLE_MARK = pattern(r"@|.*(?:_|#[0-9]|[a-z][-.]?[0-9]{2})")


def find_labelled_codes(layout: Layout) -> Iterator[Finding]:
    text, covered = layout.text, 0
    if not (_SHORTEST.search(layout.ascii) and _SHORTEST.search(text)):
        return
    for kind, start, end in _LABELS(text, layout.lowered):
        gap = _GAP.match(text, end)
        if start < covered or not gap or text.startswith("_", gap.end()) or text.startswith("/", end):
            continue
        if text[start:end] in ("line", "Line") and "id" not in gap[0].lower():
            continue
        if layout.lowered[start:end] == "pass" and not gap["marks"].strip(" `'\"*("):  # the verb
            continue
        if span := _next_to(kind, text, gap, text[start:end]) or _further_on(
            kind, text, gap.end(), text[start:end]
        ):
            covered = span[1]
            yield Finding(TYPE_OF.get(kind, kind), *span)


def _next_to(kind: str, text: str, gap: re.Match[str], label: str) -> tuple[int, int] | None:
    start, marks = gap.end(), gap["marks"]
    if label.isascii() and not marks and kind != PIN:
        return None
    if kind in _SHAPES:
        code = _SHAPES[kind].match(text, start)
        if code and kind == "social_handle":
            is_named = (
                ": " in marks
                or label == "LINE"
                or "." in code[0]
                or "id" in (label + gap[0]).lower()
                or not (label + marks).isascii()
            )
            is_told = (
                code[0][0] == "@"
                or gap[0].strip(marks + " の")
                or ":" in marks
                or _PERSON_FOLLOWS.match(text, code.end())
            )
            if label.lower() in _ALSO_TOOLS and not is_told:
                return None
            is_plain = not (_HANDLE_MARK.match(code[0]) or (is_named and code[0].islower()))
            if is_plain or not is_somebody(code[0]) or text.startswith(("(", ":", "="), code.end()):
                return None
        if code or kind != PIN:
            return code.span() if code else None
    if kind == "secret" and (groups := _IN_GROUPS.match(text, start)):
        return groups.span()
    if not (word := _word_at(text, start)):
        return None
    end = start + len(word)
    is_quoted = (
        marks.endswith(('"', "'", "「")) and text.startswith(('"', "'", "」"), end) and len(marks.strip()) > 1
    )
    if kind == KEY:
        found = is_key(word)
    elif kind == PIN or (label.isascii() and not marks.strip()):
        found = looks_like_a_password(word) or (
            kind == PIN and word.isalnum() and is_password(word, is_literal=False)
        )
    else:
        is_said = not label.isascii() and word.islower() and text.startswith(("です", "だよ", "\n"), end)
        found = is_password(word, is_literal=is_quoted or is_said) and not _is_amount(text, word, end)
    return (start, end) if found else None


def _further_on(kind: str, text: str, position: int, label: str) -> tuple[int, int] | None:
    """A little way on, as in 「パスワードを変えたよ、…ね」, only a value of a telling shape counts."""
    if kind not in ("secret", KEY, PIN, "social_handle", "national_id") or label.lower() in _ALSO_TOOLS:
        return None
    reach = _FAR.findall(text[position : position + 72])[0]
    for found in _WORD.finditer(text, position, position + len(reach) + 1):
        start = found.start()
        word = _word_at(text, start)
        is_an_id = _AN_ID.search(text, max(position, start - 14), start)
        if (
            len(word) < 3
            or word.isalpha()
            or (is_an_id and (kind != "social_handle" or not is_an_id["user"]))
        ):
            continue
        if kind in _SHAPES:
            code = _SHAPES[kind].match(text, start)
            if kind == "social_handle":
                fits = word[0] == "@" or (
                    (is_an_id or not reach[:4].isascii())
                    and _HANDLE_MARK.match(word)
                    and word.islower()
                    and text[start - 1] not in "`/"
                )
                fits = fits and is_somebody(word)
            else:
                fits = len(word) > 7 if kind != PIN else label != "pin" or " is " in reach
            if code and fits:
                return code.span()
        elif looks_like_a_password(word) and (kind != KEY or (is_key(word) and len(word) > 15)):
            return start, start + len(word)
    return None


def _word_at(text: str, start: int) -> str:
    word = _WORD.match(text, start)
    cut = word and _NEXT_PARAMETER.search(word[0])
    return word[0][: cut.start() if cut else None] if word else ""


def _is_amount(text: str, word: str, end: int) -> bool:
    return word.isdigit() and not _SHAPES[PIN].match(text, end - min(len(word), 8))
