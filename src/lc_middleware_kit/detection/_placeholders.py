"""Hide the privacy guard's placeholders and marks, so that they are neither values nor labels."""

from lc_middleware_kit._placeholders import exact_pattern

BLANK = "\ufffc"


def hide(types: tuple[str, ...], text: str) -> str:
    """Blank out every placeholder, keeping all offsets."""
    if "_" not in text and "XX-" not in text and "@hidden" not in text:
        return text
    return exact_pattern(types).sub(lambda match: BLANK * len(match[0]), text)
