"""The grammar of placeholders, such as `EMAIL_K7Q2MX`, and of marks, such as `[REDACTED_MY_NUMBER]`."""

import re
from collections.abc import Iterable
from functools import lru_cache

CODE_LENGTH = 6
_DIGITS = "23456789"
_ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ" + _DIGITS
# The second character is a digit, so that no word, as in `email_status`, is ever a code.
CODE = f"[{_ALPHABET}][{_DIGITS}][{_ALPHABET}]{{4}}"
PLACEHOLDER = re.compile(rf"[A-Z][A-Z0-9_]{{0,63}}?_{CODE}")
MARK = r"\[(?:REDACTED_[A-Z][A-Z0-9_]{0,60}(?<![0-9]{7})|MASKED_[A-Z][A-Z0-9_]{0,60} \*{4}(?:[0-9]{4})?)\]"

# What a model may make of a code: one that is cut or garbled, or six capitals that are no word.
_WORD = r"[B-DF-HJ-NP-TV-Z]{0,2}(?:[AEIOU]{1,2}[B-DF-HJ-NP-TV-Z]{1,2}){1,3}[AEIOUY]?(?![A-Z0-9])"
_CODE_LIKE = rf"[a-z0-9][0-9][a-z0-9]{{2}}|(?-i:(?!{_WORD})[A-Z0-9]{{6}}(?![A-Za-z0-9]))"


def code_from(digest: bytes) -> str:
    """A placeholder's code, from a keyed hash of its value."""
    code = [_ALPHABET[byte % len(_ALPHABET)] for byte in digest[:CODE_LENGTH]]
    code[1] = _DIGITS[digest[1] % len(_DIGITS)]
    return "".join(code)


def placeholder(pii_type: str, code: str) -> str:
    return f"{pii_type.upper()}_{code}"


def redacted(pii_type: str) -> str:
    return f"[REDACTED_{pii_type.upper()}]"


def masked(pii_type: str, last_digits: str) -> str:
    return f"[MASKED_{pii_type.upper()} ****{last_digits}]"


@lru_cache(maxsize=64)
def exact_pattern(types: tuple[str, ...]) -> re.Pattern[str]:
    """Matches the placeholders of these types, and marks. A longer number or an address is neither."""
    return re.compile(rf"(?:{_any_of(types)})_(?![0-9]{{7}}){CODE}(?!@)|{MARK}")


def loose_pattern(types: Iterable[str]) -> re.Pattern[str]:
    """Matches whatever was meant as a placeholder or a mark of these types, however it was garbled."""
    return re.compile(
        rf"(?:{_any_of(types)})_(?:{_CODE_LIKE})|(?:REDACTED|MASKED)_(?:{_any_of(types)})", re.I
    )


def _any_of(types: Iterable[str]) -> str:
    return "|".join(sorted((re.escape(name.upper()) for name in types), key=len, reverse=True))
