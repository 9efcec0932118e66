"""Hide the privacy guard's placeholders and marks, so that they are neither values nor labels."""

import re
from functools import lru_cache

BLANK = "\ufffc"

# PASSPORT_NUMBER and EMAIL_ADDRESS have a placeholder's shape, but are field names.
_FIELD_WORDS = "NUMBERS?|ADDRESS(?:ES)?|HOLDER|STREET|DETAILS?|ROMAJI|MOBILE|OFFICE|PRIMARY|SYMBOL"


@lru_cache(maxsize=64)
def _placeholder(types: tuple[str, ...]) -> re.Pattern[str]:
    """Match `EMAIL_K7Q2MX` and `[REDACTED_EMAIL]` for each of the types."""
    names = "|".join(sorted((re.escape(name.upper()) for name in types), key=len, reverse=True))
    return re.compile(
        rf"(?:{names})_(?!(?:{_FIELD_WORDS})(?![A-Z2-7])|[A-Z]{{0,2}}[0-9]{{7}})"
        rf"[A-Z2-7]{{6,26}}?(?=(?:{names})_|[^A-Z2-7@]|\Z)"
        r"|\[REDACTED_[A-Z][A-Z0-9_]{0,60}(?<![0-9]{7})\]"
    )


def hide(types: tuple[str, ...], text: str) -> str:
    """Blank out every placeholder, keeping all offsets."""
    return _placeholder(types).sub(lambda match: BLANK * len(match[0]), text) if "_" in text else text
