"""The grammar of placeholders, such as `NAME_483_920`, and of marks, such as `[REDACTED_MY_NUMBER]`.

A placeholder is a code in a shape that suits its type. A code is 3, 6 or 9 digits, a full name has one for
each part, and a further spelling of a value adds a letter. Stored threads may also hold placeholders of
format 1, such as `EMAIL_K7Q2MX`, whose codes are kept here with their underscore.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from types import MappingProxyType
from typing import TypeVar

Found = TypeVar("Found")

NAME = "person_name"
STOP = "¦"
"""Ends a placeholder where the text after it could be taken for more of its code."""

# What stands before and after the code. No mail reaches `.example`, and no telephone dials an X.
_SHAPES = MappingProxyType(
    {
        NAME: ("NAME_", ""),
        "email": ("u", "@hidden.example"),
        "phone_number": ("0XX-", "-XXXX"),
        "date_of_birth": ("XXXX-XX-XX_", ""),
    }
)
_LETTERS = "bcdefghijkmnpqrstvw"
_NUMBER = "[1-9][0-9]{2}(?:[0-9]{3}){0,2}"
_SPELLING = f"(?:[{_LETTERS}][0-9]{{0,3}})?"
_CODE_V1 = "[A-HJ-NP-Z2-9][2-9][A-HJ-NP-Z2-9]{4}"
_END = f"(?![0-9]|@[A-Za-z0-9]){STOP}?"
MARK = (
    r"\[(?:(?:REDACTED|UNKNOWN)_[A-Z][A-Z0-9_]{0,60}(?<![0-9]{7})"
    r"|MASKED_[A-Z][A-Z0-9_]{0,60} \*{4}(?:[0-9]{4})?)\]"
)

# What a model may write for an underscore or a hyphen: Markdown's escape, a space, the other one, nothing.
_GAP = r"[ \\_-]{0,4}"
_BENT = MappingProxyType(
    {"_": [_GAP], "-": [_GAP], "@": [" ?", "[@%]4?0?", " ?"], ".": [r"\\{0,2}", r"\.", " ?"]}
)
_BENT_CODE = r"[0-9]{1,20}(?:[ \\_-]{1,4}[0-9]{1,20}){0,3}"
_BENT_SPELLING = f"[{_LETTERS}](?:[1-9][0-9]{{0,2}})?(?![a-z0-9])"
_DIGITS = re.compile("[0-9]+")
_NOT_A_LETTER = re.compile("[^A-Z0-9]")
_WIDE = re.compile("[０-９Ａ-Ｚａ-ｚ＿＠－．＼\u3000‐-―−]+")
_NARROW = MappingProxyType(
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys(map(ord, "‐‑‒–—―−"), ord("-"))
    | {0x3000: ord(" ")}
)
_RUNS_ON = re.compile(rf"@?[A-Za-z0-9]|{STOP}|[ \\-]{{0,3}}_{_GAP}[0-9]")
_INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z0-9_])(?<!\\[nrt])")


def placeholder(pii_type: str, code: str) -> str:
    if code.startswith("_"):
        return pii_type.upper() + code
    before, after = _shape(pii_type)
    return before + code + after


def spelled(code: str, number: int) -> str:
    """The code of a value's first spelling, second spelling and so on, counted from 0."""
    lap, letter = divmod(number - 1, len(_LETTERS))
    return f"{code}{_LETTERS[letter]}{lap or ''}" if number else code


def unspelled(code: str) -> str:
    """The code that all spellings of a value share."""
    return re.split("[a-z]", code, maxsplit=1)[0]


def redacted(pii_type: str) -> str:
    return f"[REDACTED_{pii_type.upper()}]"


def masked(pii_type: str, last_digits: str) -> str:
    return f"[MASKED_{pii_type.upper()} ****{last_digits}]"


def unknown(pii_type: str) -> str:
    return f"[UNKNOWN_{pii_type.upper()}]"


def narrow(text: str) -> str:
    """The text with ASCII for the full-width characters that a placeholder may be bent into."""
    return text if text.isascii() else _WIDE.sub(lambda run: run[0].translate(_NARROW), text)


def is_open(pii_type: str, code: str) -> bool:
    """Whether a placeholder ends in its code, so that what follows may run on from it."""
    return placeholder(pii_type, code).endswith(code)


def runs_on(following: str) -> bool:
    """Whether text that follows a placeholder reads as more of it, so that `STOP` must part them."""
    return _RUNS_ON.match(narrow(following)) is not None


def find(
    text: str, types: frozenset[str], look_up: Callable[[str, str], Found | None]
) -> Iterator[tuple[int, int, Found]]:
    """The placeholders, however bent, whose type and code `look_up` knows: each span, with its answer."""
    if not types or not _DIGITS.search(text := narrow(text)):
        return
    (pattern, heads), position = _bent_pattern(types), 0
    while match := pattern.search(text, position):
        position = match.start() + 1
        for pii_type, code, end in _readings(match, heads):
            if (found := look_up(pii_type, code)) is not None:
                position = end + (text.startswith(STOP, end) and is_open(pii_type, code))
                yield match.start(), position, found
                break


@lru_cache(maxsize=64)
def exact_pattern(types: tuple[str, ...]) -> re.Pattern[str]:
    """Matches marks, and the placeholders of these types as the guard writes them."""
    names = "|".join(sorted((re.escape(name.upper()) for name in types), key=len, reverse=True))
    return re.compile(_exact(names, [name for name in _SHAPES if name in types]) + f"|{MARK}")


@lru_cache(maxsize=64)
def loose_pattern(types: frozenset[str]) -> re.Pattern[str]:
    """Matches what was surely meant as a placeholder, however it was garbled. A group names its type."""
    code = r"\\{0,2}_(?=[A-Z]?[0-9])[A-Z0-9]{3,}[a-z]?(?:\\{0,2}_[0-9]+[a-z]?)*+(?![A-Za-z0-9])"
    heads = {name: re.escape(name.upper()).replace("_", r"\\{0,2}_") for name in sorted(types)}
    words = {name: f"(?<![A-Za-z0-9_]){head}{code}" for name, head in heads.items()}
    others = {
        NAME: rf"(?<![A-Za-z0-9_])NAME(?:{code}|[0-9]{{6}}(?![0-9]))",
        "email": r"(?i:(?<![\w.+-])[\w.+-]*+@hidden\.example)(?:[.-]?[a-z]+)*",
        "phone_number": rf"0XX-(?:[0-9]{{5,}}[a-z]?(?:-X+)?|[0-9]{{3}}-[0-9]{{3}}-XXXX)"
        r"|(?<![0-9X+-])[0-9X+-]{0,12}[0-9]{6}[a-z]?-XXXX(?!-XX-XX)"
        rf"|(?<![A-Za-z0-9_])PHONE{code}",
        "date_of_birth": "XXXX-XX-XX_[0-9]+[a-z]?",
    }
    groups = (f"(?P<{name}>{word}|{others.get(name, '(?!)')})" for name, word in words.items())
    return re.compile("|".join(groups), re.ASCII)


@lru_cache(maxsize=64)
def mark_pattern(types: frozenset[str]) -> re.Pattern[str]:
    """Matches a mark of these types, with or without its brackets."""
    names = "|".join(re.escape(name.upper()) for name in types)
    return re.compile(rf"(?i:(?:REDACTED|MASKED)_(?:{names}))|\[UNKNOWN_(?:{names})\]")


@lru_cache(maxsize=64)
def unfinished_pattern(types: frozenset[str]) -> re.Pattern[str]:
    """Matches the end of a text, from where a placeholder may have begun."""

    def any_beginning(pieces: Iterable[str]) -> str:
        return "".join(rf"(?:{piece}|\Z)" for piece in pieces)

    code = rf"{_BENT_CODE}{_GAP}(?:[{_LETTERS}][0-9]{{0,3}})?"
    forms = [
        any_beginning([*_bent(head), code, *_bent(tail[:-1])])
        for head, tail in {_shape(name) for name in types}
    ]
    # A made-up address is known only by its end.
    forms += [any_beginning(_bent(_SHAPES["email"][1][:-1])), any_beginning([*_bent("PHONE_"), code])]
    forms += (
        any_beginning([*_bent(f"{name.upper()}_"), f"(?:{code}|[a-z][0-9][a-z0-9]{{0,4}}|[0-9a-z]{{1,6}})"])
        for name in types
    )
    return re.compile(rf"(?!\Z)(?:{'|'.join(forms)})\Z", re.IGNORECASE | re.ASCII)


@lru_cache(maxsize=64)
def word_heads(types: frozenset[str]) -> tuple[str, ...]:
    """The words that make a placeholder of these types, or seem to, when `_` and digits follow."""
    return ("NAME", "PHONE", *(name.upper() for name in types))


def type_of(written: str) -> str:
    """The type of what `PLACEHOLDER` has matched."""
    shaped = (name for name, (head, _) in _SHAPES.items() if written.startswith(head))
    return next(shaped, written.rpartition("_")[0].lower())


def _shape(pii_type: str) -> tuple[str, str]:
    return _SHAPES.get(pii_type) or (f"{pii_type.upper()}_", "")


def _exact(names: str, shaped: Iterable[str]) -> str:
    forms = [
        f"{head}{_NUMBER}{f'(?:_{_NUMBER}){{0,3}}' * (name == NAME)}{_SPELLING}{re.escape(tail)}"
        + ("" if tail else _END)
        for name in shaped
        for head, tail in [_SHAPES[name]]
    ]
    plain = f"[1-9][0-9]{{5}}(?:[0-9]{{3}})?{_SPELLING}{_END}|(?![0-9]{{7}}){_CODE_V1}(?!@){STOP}?"
    return "|".join([*forms, f"(?:{names})_(?:{plain})"])


def _bent(literal: str) -> list[str]:
    return [piece for letter in literal for piece in _BENT.get(letter, [re.escape(letter)])]


@lru_cache(maxsize=64)
def _bent_pattern(types: frozenset[str]) -> tuple[re.Pattern[str], dict[str, list[str]]]:
    """A pattern, and by the letters of each head that it takes, the types that have that head."""
    heads: dict[str, list[str]] = {}
    written = {(head, name) for name in types for head in (_shape(name)[0], f"{name.upper()}_")}
    for head, name in sorted(written):
        heads.setdefault(_NOT_A_LETTER.sub("", head.upper()), []).append(name)
    any_head = "|".join("".join(_bent(head)) for head, _ in sorted(written, reverse=True))
    any_tail = "|".join("".join(_bent(tail)) for _, tail in _SHAPES.values() if tail)
    source = (
        f"(?=[{''.join({head[0] for head in heads})}])(?P<head>{any_head}) ?"
        f"(?:(?P<digits>{_BENT_CODE})(?P<spelling>{_BENT_SPELLING})?(?P<tail>{any_tail})?|(?=[a-z][2-9]))"
    )
    return re.compile(source, re.IGNORECASE | re.ASCII), heads


def _readings(match: re.Match[str], heads: dict[str, list[str]]) -> Iterator[tuple[str, str, int]]:
    """Each type, code and end that a match may stand for, the longest first."""
    text, head, start = match.string, match["head"], match.end("head")
    for pii_type in heads[letters := _NOT_A_LETTER.sub("", head.upper())]:
        tail, own = match["tail"] or "", _shape(pii_type)[1]
        has_tail = bool(tail and own) and tail[-1].lower() == own[-1].lower()
        if letters == "U" and not has_tail:
            continue
        yield pii_type, f"_{text[start : start + 6].upper()}", start + 6
        # `user_name_483` is somebody's identifier.
        if not match["digits"] or not (head.isupper() or has_tail or _begins_a_word(match)):
            continue
        groups = list(_DIGITS.finditer(text, *match.span("digits")))
        spelling, end = (match["spelling"] or "").lower(), match.end() - len(tail) * (not has_tail)
        while groups:
            code = ("_" if pii_type == NAME else "").join(group[0] for group in groups)
            if len(code) > 3 or head.isupper() or "_" in head:  # "name 483" is just words.
                yield pii_type, code + spelling, end
            # A number after a space may be a word of its own. After an underscore, it is part of the code.
            dropped = groups.pop()
            if not groups or has_tail or "_" in text[groups[-1].end() : dropped.start()]:
                break
            spelling, end = "", groups[-1].end()


def _begins_a_word(match: re.Match[str]) -> bool:
    return not _INSIDE_A_WORD.match(match.string, match.start())


PLACEHOLDER = re.compile(_exact("[A-Z][A-Z0-9_]{0,63}?", _SHAPES))
"""Matches a placeholder of any type, as the guard writes it."""
