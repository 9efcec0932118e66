"""Find the codes that stand apart from their label: the text gives a topic, and a word has its shape."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from lc_middleware_kit.detection._codes.handles import is_somebody, looks_like_a_handle
from lc_middleware_kit.detection._codes.secrets import is_key, is_term, looks_like_a_password
from lc_middleware_kit.detection._codes.shapes import SHAPES, WORD
from lc_middleware_kit.detection._finding import Finding, Span, blank_out
from lc_middleware_kit.detection._labels import DIRECT, NO_LABEL, Mention
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._numbers.identifiers import identify
from lc_middleware_kit.detection._pattern import KANJI, UNIT, pattern
from lc_middleware_kit.detection._placeholders import BLANK
from lc_middleware_kit.detection._vocabulary import CONTRARY, KEY, LOOSE, NUMBER, PIN, TOPIC, TYPE_OF, VAGUE

# How many characters a value may stand after its label, and before it. A cue reaches half as far.
_AFTER, _BEFORE = 120, 40
_MOST_LABELS = 6  # that are tried before a word
_ANOTHER_ID = pattern(
    r"(?i)(?:(?P<user>\bid|[^ -~]id|ユーザー?名?|アカウント名?|user ?(?:name)?|handle)"
    r"|ssid|エラー|error|内線|\bext|room|部屋|no\.|[¥$])\W{0,3}(?:は|is)?\W?\Z"
)
# A sentence states the word, or it has a line or a field to itself. Code and logs set words differently.
_STATED = pattern(
    r"""(?i)(?:(?:[^ -~\ufffc]|\A|\ufffc(?= )) {0,4}[-:(!?]?|\w\((?=\W)|": ?(?=\W)|[:,/=>] |[a-z] \(|\b"""
    r"""(?:is|was|are|it's|its|i'm|am|uses?|try|with|to|at|as|on|me"""
    r"""|and|or|be|code|pin|id|no\.?|number|user|handle|account|plate|reg\w*|(?-i:[A-Z]{2,5})|\w+string) )"""
    r"""["']?\Z"""
)
_IN_CODE = pattern(r"(?a)[\w.-]*+(?:[=\[\]\\]|(?<=[a-z]): |(?<=[a-z])\([ -~]|::|://|@[a-z-]+\.)")
_COUNTED = pattern(rf"[{KANJI}]|{UNIT}|[ -](?:bits?|char|times|users|people|days|hours|min)")
_YEAR_OR_AMOUNT = pattern(r"(?:19[89]|20[0-3])[0-9]|[0-9]+00")
_PIN = pattern(r"[#*]?[A-Z]?[0-9]{4,8}[#*]?|[0-9]{3}|(?:[0-9A-Z]{3,6}-){1,7}[0-9A-Z]{2,6}")
_DATE = pattern(
    r"(?:19|20)[0-9]{2}[-/.]?[01][0-9][-/.]?[0-3][0-9](?![0-9])|[0-9]{1,2}:[0-9]{2}|[0-9]{1,4}"
    r"(?:[-/.][0-9]{1,2}){2}\Z"
    r"|20[0-9]{2}-[01][0-9]\Z"
)
_PHRASE = pattern(
    r"(?:[a-z]{3,8} ){11,23}[a-z]{3,8}(?![ -~]{2})|(?:[A-Za-z]{3,9}-){3,}[A-Za-z]{3,9}(?![-\w])"
)
_GRAMMAR = pattern(r"\b(?:the|and|for|you|that|with|are|not)\b")
_GROUPS = pattern(r"(?=[0-9A-Z ]{0,18}[0-9])[0-9A-Z]{4}(?: [0-9A-Z]{4}){3,7}(?![!-~]{2})")
_FOREIGN_PLATE = pattern(
    r"(?:[A-Z]{2}[0-9]{2} ?[A-Z]{3}|[A-Z]{1,3}[- ][A-Z]{1,2} ?[0-9]{2,4}|[0-9][A-Z]{3}[0-9]{3}"
    r"|[A-Z]{3}[- ]?[0-9]{3,4}[A-Z]?|[A-Z]{2}-[0-9]{3}-[A-Z]{2}|(?P<serial>[0-9]{2}-[0-9]{2}))"
    rf"(?![-0-9A-Za-z:/]|{UNIT})"
)
_FOREIGN_ID = pattern(
    r"(?=(?:[A-Z ./-]{0,6}[0-9]){6})(?![0-9]+\.[0-9]{1,2}\b(?!\.)"
    r"|[A-Z]*-?20[23][0-9])[A-Z]{0,6}-?[0-9](?:[-. /]?[0-9]|-?[A-Z]){5,20}+(?<=[ -~]{8})"
    rf"(?:\([0-9A]\))?(?![0-9a-z_]|(?i:{UNIT}))"
)
_NOT_DIGITS = pattern("[^0-9]+")


def find_nearby_codes(layout: Layout, taken: list[Finding]) -> Iterator[Finding]:
    """Judge each word that is not `taken` by the nearest mention whose kind it suits."""
    text, position = layout.text, 0
    if not (mentions := list(_topics(layout))):
        return
    ends = [mention.end for mention in mentions]
    free = blank_out(text, taken)
    for mention in mentions:
        position = max(position, mention.start - _BEFORE)
        while (word := WORD.search(free, position)) and word.start() < mention.end + _AFTER:
            start, position = word.span()
            if start in layout.settled or not _is_candidate(word):
                continue
            index = bisect_left(ends, start + 1)
            for near in (*mentions[max(0, index - _MOST_LABELS) : index][::-1], *mentions[index : index + 2]):
                if span := _value(layout, word, near):
                    position = max(position, span[1])
                    yield Finding(TYPE_OF.get(near.kind, near.kind), *span)
                    break
        position = max(position, word.start()) if word else len(text)


def _topics(layout: Layout) -> Iterator[Mention]:
    for mention in layout.mentions:
        after = layout.text[mention.end : mention.end + 2]
        if layout.text[mention.start : mention.end] not in LOOSE:
            yield from () if after.startswith(("/", "_")) else (mention,)
        elif not after.isascii():
            yield mention._replace(is_label=False)


def _is_candidate(word: re.Match[str]) -> bool:
    text, start = word.string, word.start()
    if len(word[0]) < 3 or _DATE.match(word[0]):
        return False
    if word[0].isalpha() and text[max(0, start - 2) : start].isascii() and not _PHRASE.match(text, start):
        return bool(_FOREIGN_PLATE.match(text, start) or _GROUPS.match(text, start))
    follows_japanese = "~" < text[start - 1 : start] < BLANK  # the usual case, told quickly
    is_stated = follows_japanese or _STATED.search(text, max(0, start - 16), start)
    return bool(is_stated) and not _IN_CODE.match(text, start)


def _value(layout: Layout, word: re.Match[str], near: Mention) -> Span | None:
    text, (start, end) = word.string, word.span()
    is_after = near.end <= start
    gap = text[near.end : start] if is_after else text[end : near.start]
    # A Japanese character says about as much as two English ones.
    width = 2 * len(gap) - len(gap.encode("ascii", "ignore"))
    distance = width / 1.5 / (_AFTER if is_after else _BEFORE) * (1 if near.is_label else 2)
    if distance > 1 or start <= near.start < end:
        return None
    before = (max(near.end if is_after else 0, start - 14), start)
    if near.kind == "social_handle":
        found = _handle(word, near, _ANOTHER_ID.search(text, *before))
    elif near.kind == "national_id":
        found = _FOREIGN_ID.match(text, start)
    elif (found := _code(word, near, distance)) and _ANOTHER_ID.search(text, *before):
        return None
    if not found or is_term(word[0]) or _is_something_else(layout, found, near.kind):
        return None
    return found.span()


def _handle(word: re.Match[str], near: Mention, an_id: re.Match[str] | None) -> re.Match[str] | None:
    if (an_id and not an_id["user"]) or not (handle := SHAPES[near.kind].match(word.string, word.start())):
        return None
    is_handle = looks_like_a_handle(word.string, *word.span(), is_told=bool(an_id), is_named=near.is_label)
    return handle if is_handle and is_somebody(word[0]) else None


def _code(word: re.Match[str], near: Mention, distance: float) -> re.Match[str] | None:
    text, start = word.string, word.start()
    if near.kind in ("secret", KEY, PIN):
        return _secret(word, near, distance)
    if near.kind != "license_plate":  # a document's number
        return SHAPES[near.kind].match(text, start) if len(word[0]) > 7 and word[0][0].isupper() else None
    plate = _FOREIGN_PLATE.match(text, start) if distance < 0.6 else None
    return None if plate and plate["serial"] and "ナンバー" not in text[near.start : near.end] else plate


def _secret(word: re.Match[str], near: Mention, distance: float) -> re.Match[str] | None:
    text, start, value = word.string, word.start(), word[0]
    if near.kind == KEY:  # a key or a token may be many things, and hex is more often a hash
        is_long = len(value) > (15 if text[near.start].isascii() else 9)
        return word if is_long and is_key(value) and (near.is_label or not value.islower()) else None
    if looks_like_a_password(value) or (len(value) > 15 and is_key(value) and near.is_label):
        return word
    if value.isdigit() and near.kind != PIN and not near.is_label:
        return None
    if long := _GROUPS.match(text, start) or _PHRASE.match(text, start):
        return None if _GRAMMAR.search(long[0]) else long
    # Digits prove little, so the more they are like any number, the closer they must stand.
    is_common = len(value) < 4 or _YEAR_OR_AMOUNT.fullmatch(value)
    reach = (0.25 if is_common else 1) * (1 if near.kind == PIN and near.is_label else 0.4)
    code = SHAPES[PIN].match(text, start)
    code = code if code and code.end() >= word.end() else word if _PIN.fullmatch(value) else None
    is_code = code and distance < reach and not value.replace("-", "").isalpha()
    return code if is_code and code and not _COUNTED.match(text, code.end()) else None


def _is_something_else(layout: Layout, found: re.Match[str], kind: str) -> bool:
    """Its own label or its own shape outranks a topic."""
    said, distance = layout.label(*found.span())
    is_named = (
        distance == DIRECT and said not in ("", NUMBER) and TYPE_OF.get(said, said) != TYPE_OF.get(kind, kind)
    )
    if said in (TOPIC, VAGUE) and kind in ("social_handle", "national_id"):  # アカウント, "account"
        is_named = is_named and layout.lowered.endswith("番号", 0, found.start())
    if is_named and (said in CONTRARY or not found[0].islower()):  # ZIP labels no word as a postal code
        return True
    grouped = _NOT_DIGITS.sub("-", found[0])
    verdict = len(grouped) == len(found[0]) > 9 and identify(grouped.replace("-", ""), grouped, NO_LABEL)
    return bool(verdict and not verdict[1])
