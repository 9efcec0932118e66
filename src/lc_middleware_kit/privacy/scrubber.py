"""Takes the values out of messages, objects and nested data."""

from collections.abc import Collection, Iterable
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from numbers import Integral
from typing import Any

from langchain_core.messages import BaseMessage

from lc_middleware_kit._messages.metadata import kit_metadata
from lc_middleware_kit._text import well_formed
from lc_middleware_kit.masking.masker import UNSCANNABLE, BlockedError, Hit, Masker, Text
from lc_middleware_kit.privacy.errors import PIIDetectionError
from lc_middleware_kit.privacy.objects import WITHHELD
from lc_middleware_kit.privacy.rewriter import Rewriter, thoughts_in, without_thoughts

_PYTHON_TYPES = (
    ("int", Integral),
    ("float", float),
    ("Decimal", Decimal),
    ("datetime", datetime),
    ("date", date),
)


class Scrubber:
    """Collects the strings in one piece of data, has them masked together, and writes them back.

    Args:
        masker: Masks the strings. Where its source is middleware, clean messages are passed over.
        passed: Strings that have passed the guard, and need no scan.

    Attributes:
        results: Each string, as it came out.
    """

    def __init__(self, masker: Masker, passed: Collection[str] = ()) -> None:
        self.masker = masker
        self.results: list[str] = []
        self._vault = masker.vault
        self._source = masker.source
        self._passed = passed
        self._value: Any = None
        self._texts: dict[Text, bool] = {}
        self._new: dict[Text, str] = {}
        self._messages: list[BaseMessage] = []
        self._has_opaque = self._has_changed = False

    def read(self, value: Any, *, typed: Iterable[Any] = ()) -> int:
        """Collect the strings in any data, and return about how much work they are, in characters.

        `typed` lists the parts of the data that a person typed, which `block_input` covers.
        """
        self._value = value
        for part in typed:
            collect = partial(self._collect, typed=True)
            Rewriter(collect, scalar=collect).value(part)
        Rewriter(self._collect, self._collect_opaque, self._collect, self._collect_message).value(value)
        return sum(len(item.text) + 50 for item in self._texts)

    def scrub(self) -> Any:
        """What was read, with its values taken out."""
        try:
            if (
                self._has_opaque
                and self._source in ("input", "data")
                and not self.masker.policy.allows_unscannable
            ):
                self.masker.block(UNSCANNABLE, [])
            masked = self.masker.mask(self._texts)
        except BlockedError as error:
            raise PIIDetectionError(error.args[0], self._source, error.args[1]) from None
        if self._source != "data":
            masked = {item: well_formed(text) for item, text in masked.items()}
        self.results += masked.values()
        self._new = {item: text for item, text in masked.items() if text is not item.text}
        if self._new or self._has_opaque:
            return Rewriter(self._write, self._withhold, self._write, self._write_message).value(self._value)
        for message in self._messages:
            self._vault.mark_clean(message, self.masker.policy.id)
        return self._value

    def hits(self, text: str) -> list[Hit]:
        """The values in one text that may not pass. Nothing is added to the vault."""
        try:
            return self.masker.hits(text)
        except BlockedError as error:
            raise PIIDetectionError(error.args[0], self._source, error.args[1]) from None

    def _collect(self, value: Any, label: str | None, typed: bool = False) -> Any:
        if (item := _text_of(value, label)).text not in self._passed:
            self._texts.setdefault(item, typed)
        return value

    def _collect_opaque(self, value: Any) -> Any:
        self._has_opaque = True
        return value

    def _collect_message(self, rewriter: Rewriter, message: BaseMessage) -> BaseMessage:
        if self._source != "middleware" or not self._vault.is_clean(message, self.masker.policy.id):
            self._messages.append(rewriter.sent(message))
            rewriter.value(thoughts_in(message))
        return rewriter.extras(message)

    def _write(self, value: Any, label: str | None) -> Any:
        return self._new.get(_text_of(value, label), value)

    def _write_message(self, rewriter: Rewriter, message: BaseMessage) -> BaseMessage:
        new = message
        if self._source != "middleware" or not self._vault.is_clean(message, self.masker.policy.id):
            new, thoughts = rewriter.sent(message), thoughts_in(message)
            # Thinking cannot be edited, and is valid only after the history that it was made for.
            is_stale = self._has_changed and not kit_metadata(message).get("saw_placeholders")
            if thoughts and (is_stale or rewriter.value(thoughts) is not thoughts):
                new = without_thoughts(new)
            self._has_changed |= new is not message
            self._vault.mark_clean(new, self.masker.policy.id)
        return rewriter.extras(new)

    def _withhold(self, value: Any) -> Any:
        # In state, middleware keeps handles that no checkpoint or model gets. A content block is a dict.
        is_handle = self._source == "middleware" and not isinstance(value, dict | bytes)
        if is_handle or self._source == "output" or self.masker.policy.allows_unscannable:
            return value
        self.masker.counts[UNSCANNABLE, "withheld"] += 1
        return WITHHELD


def _text_of(value: Any, label: str | None) -> Text:
    if isinstance(value, str):
        return Text(value, label)
    python_type = next((name for name, kind in _PYTHON_TYPES if isinstance(value, kind)), "")
    return Text(str(value).removesuffix(".0") if python_type == "float" else str(value), label, python_type)
