"""Puts values back, each in the form that its place needs."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from types import MappingProxyType
from typing import Any

from langchain_core.messages import BaseMessage

from lc_middleware_kit._text import Edit, splice
from lc_middleware_kit.detection.spellings import canonical
from lc_middleware_kit.masking.links import Link, TrustedHosts, encoded, links_in
from lc_middleware_kit.masking.long_texts import LONG_TEXT
from lc_middleware_kit.masking.masker import NEEDS_ESCAPE
from lc_middleware_kit.masking.vault import Vault
from lc_middleware_kit.privacy.rewriter import Rewriter, strings_in

_PARSERS: MappingProxyType[str, Callable[[str], Any]] = MappingProxyType(
    {
        "int": int,
        "float": float,
        "Decimal": Decimal,
        "date": date.fromisoformat,
        "datetime": datetime.fromisoformat,
    }
)
_JSON_STRING = re.compile(r'[{\[,:]\s*"((?:[^"\\\n]|\\.)*+)')
_JSON_START = re.compile(r'[{\[]\s*"')


@dataclass(frozen=True)
class Restorer:
    """Restores text and data from one vault.

    Attributes:
        is_reviewed: A person checks the URLs in it.
        is_canonical: Values come back in standard form, and not as they were written.
    """

    vault: Vault
    hosts: TrustedHosts
    is_reviewed: bool = False
    is_canonical: bool = False

    @property
    def reviewed(self) -> "Restorer":
        return replace(self, is_reviewed=True)

    def text(self, text: str) -> str:
        """The text with its values back. The same object, if it had no placeholder."""
        if len(text) < LONG_TEXT or self.is_reviewed:
            return self._restored(text)
        restored = self.vault.restored_texts.get(text, self._restored)
        return text if len(restored) == len(text) and restored == text else restored

    def _restored(self, text: str) -> str:
        if not (edits := self.edits(text)):
            return text
        return (not self.is_canonical and self.vault.original(text)) or splice(text, edits)

    def strings(self, value: Any) -> Any:
        """Any data, with its values back as text."""
        return Rewriter(lambda text, _: self.text(text)).value(value) if self.vault else value

    def data(self, value: Any) -> Any:
        """Any data, with the values that were numbers or dates back as such."""
        as_text = Rewriter(lambda text, _: self.text(text))

        def message(typed: Rewriter, given: BaseMessage) -> BaseMessage:
            return typed.extras(as_text.sent(given))

        return (
            Rewriter(lambda text, _: self._typed(text), message=message).value(value) if self.vault else value
        )

    def edits(self, text: str) -> list[Edit]:
        """What restores each placeholder, but for those in a URL that may not be given values."""
        found = self._values_in(text)
        escaped, links = _escaped_for_json(text, found), list(links_in(text, found))
        if not links:
            return escaped
        edits = {edit[0]: edit for edit in escaped}
        for link in links:
            for start, _, _ in link.edits:
                del edits[start]
            edits.update((edit[0], edit) for edit in self._in_link(text, link))
        return sorted(edits.values())

    def would_send_values(self, arguments: Any) -> bool:
        """Whether a tool's arguments hold a placeholder in a URL that may not be given values."""
        return any(
            not self._in_link(text, link)
            for text in strings_in(arguments)
            for link in links_in(text, self._values_in(text), is_argument=True)
        )

    def unfinished_link(self, text: str) -> int | None:
        """If the text ends in a URL with placeholders, where the first of them begins."""
        return next(
            (link.edits[0][0] for link in links_in(text, self._values_in(text)) if link.is_unfinished), None
        )

    def _values_in(self, text: str) -> list[Edit]:
        return [
            (start, end, canonical(pii_type, value) if self.is_canonical else value)
            for start, end, (_, pii_type, value, _) in self.vault.placeholders_in(text)
        ]

    def _in_link(self, text: str, link: Link) -> list[Edit]:
        first = link.edits[0][0]
        if original := self.vault.original(text[link.start : link.end]):
            return [(first, link.end, original[first - link.start :])]
        if link.is_prose:  # With a space before the value, no client takes it for part of the link.
            return [(start, end, f" {value}") for start, end, value in link.edits]
        if not self.is_reviewed and not self.hosts.allow(text[link.start : first]):
            return []
        return [(start, end, encoded(value, text[link.start : start])) for start, end, value in link.edits]

    def _typed(self, text: str) -> Any:
        start, end, entry = next(self.vault.placeholders_in(text[:100]), (0, -1, ("",) * 4))
        return (
            _PARSERS[entry[3]](entry[2]) if entry[3] and (start, end) == (0, len(text)) else self.text(text)
        )


def _escaped_for_json(text: str, edits: list[Edit]) -> list[Edit]:
    """The edits, with escapes for the quotes and line breaks that land in a JSON string."""
    if not any(NEEDS_ESCAPE.search(edit[2]) for edit in edits) or not (opening := _JSON_START.search(text)):
        return edits
    strings = _JSON_STRING.finditer(text, opening.start())
    escaped, string = [], next(strings, None)
    for start, end, value in edits:
        while string and string.end() < end:
            string = next(strings, None)
        is_inside = string is not None and string.start(1) <= start
        escaped.append((start, end, json.dumps(value, ensure_ascii=False)[1:-1] if is_inside else value))
    return escaped
