"""What the guard's defaults would hide in a text or a file. Nothing here draws."""

from base64 import b64encode
from collections import Counter
from dataclasses import dataclass

from demo.placeholders import placeholders_in
from langchain_core.messages import HumanMessage

from lc_middleware_kit import PIIGuardMiddleware

from .labels import TYPES


@dataclass(frozen=True)
class Preview:
    """A text as a model would get it.

    Attributes:
        text: The masked text.
        replaced: The type, the value and the placeholder of each value that can be restored.
        erased: By type, how many values are gone for good.
        has_gaps: A page or an attachment could not be read, and was withheld.
    """

    text: str
    replaced: list[tuple[str, str, str]]
    erased: Counter[str]
    has_gaps: bool


def of_text(text: str) -> Preview:
    return _preview(HumanMessage(text))


def of_file(name: str, data: bytes, media_type: str) -> Preview:
    """Send the file through the guard as an attachment. One that it cannot read is a `PIIDetectionError`."""
    block = {"type": "file", "base64": b64encode(data).decode(), "filename": name, "mime_type": media_type}
    return _preview(HumanMessage([block]))


def _preview(message: HumanMessage) -> Preview:
    guard = PIIGuardMiddleware()
    vault = guard.vault("preview")
    text = str(vault.mask(message).text)
    found = [(name, placeholder) for name in TYPES for placeholder in placeholders_in(text, name)]
    values = vault.restore([placeholder for _, placeholder in found])
    replaced = [
        (name, value, placeholder)
        for (name, placeholder), value in zip(found, values, strict=True)
        if value != placeholder  # The text may hold a word that only looks like one.
    ]
    events, erased = guard.log.events(kind="pii"), Counter[str]()
    for event in events:
        if event.outcome == "redacted":
            erased[event.name] += event.count
    return Preview(text, replaced, erased, any(event.name == "unscannable" for event in events))
