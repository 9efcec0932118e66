"""What a scan answers: findings, or a refusal."""

from collections.abc import Iterable
from typing import NamedTuple

from lc_middleware_kit.detection._placeholders import BLANK
from lc_middleware_kit.errors import KitError

PII_TYPES = (
    "email",
    "phone_number",
    "my_number",
    "credit_card",
    "postal_code",
    "address",
    "person_name",
    "bank_account",
    "drivers_license",
    "passport",
    "residence_card",
    "pension_number",
    "health_insurance",
    "date_of_birth",
    "secret",
    "ip_address",
    "license_plate",
    "social_handle",
    "national_id",
)
"""The built-in types."""

MAX_TEXT_LENGTH = 20_000_000
"""The most characters that one scan takes."""

Span = tuple[int, int]


class Finding(NamedTuple):
    """Where a piece of personal data stands. It never holds the value, so it is safe to log.

    Attributes:
        type: One of `PII_TYPES`, or a `Recognizer`'s type.
        start: Offset of the first character, in code points of the original text.
        end: Offset past the last character.
        parts: The spans of a full name's surname, given name and so on. Empty for a single piece.
        bare: True for digits that look right but lack their own label, and so may be an order number.
    """

    type: str
    start: int
    end: int
    parts: tuple[Span, ...] = ()
    bare: bool = False


def blank_out(text: str, findings: Iterable[Finding]) -> str:
    """The text without what was found in it, with every offset kept."""
    kept, position = [], 0
    for start, end in sorted(found[1:3] for found in findings):
        kept += [text[position:start], BLANK * (end - max(start, position))]
        position = max(position, end)
    return "".join([*kept, text[position:]])


class TextTooLongError(KitError):
    """The text is longer than `MAX_TEXT_LENGTH`. None of it was scanned.

    Attributes:
        length: The text's length in characters.
    """

    code = "text_too_long"

    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.length = length

    def __str__(self) -> str:
        return (
            f"The text has {self.length:,} characters, and at most {MAX_TEXT_LENGTH:,} can be scanned "
            "for personal data. Send it in smaller pieces."
        )
