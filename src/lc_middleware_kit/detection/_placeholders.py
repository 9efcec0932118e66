"""Hide the privacy guard's placeholders and marks, so that they are neither values nor labels."""

from lc_middleware_kit._placeholders import exact_pattern

BLANK = "\ufffc"


def hide(types: tuple[str, ...], text: str) -> str:
    """Blank out every placeholder, keeping all offsets."""
    return exact_pattern(types).sub(lambda match: BLANK * len(match[0]), text) if "_" in text else text
