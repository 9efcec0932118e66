"""The guard's errors. None holds a value."""

from collections.abc import Iterable
from typing import Literal

from langchain.agents.middleware import PIIDetectionError as StockPIIDetectionError

from lc_middleware_kit.errors import KitError

Source = Literal["input", "tool", "output"]

UNSCANNABLE = "unscannable"


class PIIDetectionError(StockPIIDetectionError, KitError):
    """Text held a type that is blocked. The text was not kept.

    Attributes:
        pii_type: The type, or `unscannable` for an image, a PDF or other content that is not text.
        source: `input`, `tool` or `output`.
        spans: The start and end of each value of that type, in the string that held it.
        matches: Always empty. LangChain's own error keeps the values here.
    """

    code = "pii_blocked"

    def __init__(self, pii_type: str, source: Source, spans: Iterable[tuple[int, int]] = ()) -> None:
        self.pii_type = pii_type
        self.source = source
        self.spans = tuple((start, end) for start, end in spans)
        self.matches = []
        self.args = (pii_type, source, self.spans)

    def __str__(self) -> str:
        if self.pii_type == UNSCANNABLE:
            return f'The {self.source} holds content that cannot be scanned. unscannable="allow" lets it in.'
        return f"The {self.source} holds {self.pii_type}, which is blocked."


class VaultKeyError(KitError):
    """The thread's vault cannot be opened with the guard's keys. Nothing was changed."""

    code = "wrong_key"
