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
from lc_middleware_kit.files import HEAD_BYTES, UnreadableFileError, format_of
from lc_middleware_kit.masking.masker import UNSCANNABLE, BlockedError, Hit, Masker, Text
from lc_middleware_kit.privacy.attachments import (
    Attachment,
    Reading,
    attachment_in,
    holds_file,
    read_string,
    unread,
)
from lc_middleware_kit.privacy.errors import PIIDetectionError
from lc_middleware_kit.privacy.rewriter import Rewriter, thoughts_in, without_thoughts

_PYTHON_TYPES = (
    ("int", Integral),
    ("float", float),
    ("Decimal", Decimal),
    ("datetime", datetime),
    ("date", date),
)
# Reading any file is slow enough to keep off the event loop.
_WORK_OF_A_FILE = 1_000_000


class Scrubber:
    """Collects the strings and files in one piece of data, has them masked together, and writes them back.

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
        self._files: dict[Attachment | Text, bool] = {}  # A `Text` here is a string that holds a file.
        self._readings: dict[Attachment | Text, Reading] = {}
        self._opaque: list[Any] = []
        self._blocks: list[Any] = []
        self._has_changed = self._is_sent = False

    def read(self, value: Any, *, typed: Iterable[Any] = ()) -> int:
        """Collect the strings in any data, and return about how much work they are, in characters.

        `typed` lists the parts of the data that a person typed, which `block_input` covers.
        """
        self._value = value
        for part in typed:
            self._collector(typed=True).value(part)
        self._collector(typed=False).value(value)
        return sum(len(item.text) + 50 for item in self._texts) + _WORK_OF_A_FILE * len(self._files)

    def scrub(self) -> Any:
        """What was read, with its values taken out, and its files as text."""
        self._read_files()
        if self._source in ("input", "data", "middleware") and (cause := self._unreadable()):
            self.masker.counts[UNSCANNABLE, "blocked"] += 1
            raise PIIDetectionError(UNSCANNABLE, self._source, unreadable=cause)
        try:
            masked = self.masker.mask(self._texts)
        except BlockedError as error:
            raise PIIDetectionError(error.args[0], self._source, error.args[1]) from None
        if self._source != "data":
            masked = {item: well_formed(text) for item, text in masked.items()}
        self.results += masked.values()
        self._new = {item: text for item, text in masked.items() if text is not item.text}
        if self._new or self._opaque or self._files:
            write = self._write_opaque
            return Rewriter(self._write, write, self._write, self._write_message, write).value(self._value)
        for message in self._messages:
            self._vault.mark_clean(message, self.masker.policy.id)
        return self._value

    def hits(self, text: str) -> list[Hit]:
        """The values in one text that may not pass. Nothing is added to the vault."""
        try:
            return self.masker.hits(text)
        except BlockedError as error:
            raise PIIDetectionError(error.args[0], self._source, error.args[1]) from None

    def sent_texts(self, message: BaseMessage) -> list[str]:
        """All the text that a provider would be sent of a message, with that of its files."""
        self._sent(self._collector(typed=False), message)
        self._read_files()
        texts, self._texts, self._files = self._texts, {}, {}
        return [item.text for item in texts if not item.python_type]

    def _collector(self, *, typed: bool) -> Rewriter:
        text, opaque = partial(self._collect, typed=typed), partial(self._collect_opaque, typed=typed)
        return Rewriter(text, opaque, text, self._collect_message, opaque)

    def _sent(self, rewriter: Rewriter, message: BaseMessage) -> BaseMessage:
        self._is_sent = True
        sent = rewriter.sent(message)
        self._is_sent = False
        return sent

    @property
    def _opens_files(self) -> bool:
        """Where what cannot be read is allowed, a file that no model is sent stays a file."""
        is_kept = self.masker.policy.allows_unscannable and not self._is_sent and self._source != "data"
        return self._source != "output" and not is_kept

    def _collect(self, value: Any, label: str | None, typed: bool) -> Any:
        if (item := _text_of(value, label)).text not in self._passed:
            if holds_file(item.text) and self._opens_files:
                self._files.setdefault(item, typed)
            else:
                self._texts.setdefault(item, typed)
        return value

    def _collect_opaque(self, value: Any, typed: bool) -> Any:
        self._blocks += [value] if isinstance(value, dict) else []
        if self._opens_files and (file := _attachment_of(value)):
            self._files.setdefault(file, typed)
        else:
            self._opaque.append(value)
        return value

    def _collect_message(self, rewriter: Rewriter, message: BaseMessage) -> BaseMessage:
        if self._source != "middleware" or not self._vault.is_clean(message, self.masker.policy.id):
            self._messages.append(self._sent(rewriter, message))
            rewriter.value(thoughts_in(message))
        return rewriter.extras(message)

    def _read_files(self) -> None:
        for file, typed in self._files.items():
            reading = file.read() if isinstance(file, Attachment) else read_string(file.text)
            if not (reading.error and self.masker.policy.allows_unscannable):
                self._readings[file] = reading
                file = _text_in(file, reading)
            if isinstance(file, Text):
                self._texts[file] = self._texts.get(file, False) or typed

    def _unreadable(self) -> UnreadableFileError | None:
        if self.masker.policy.allows_unscannable:
            return None
        failed = {file: reading.error for file, reading in self._readings.items() if reading.error}
        opaque = self._opaque
        if self._source == "middleware":
            # A content block is withheld. State may hold a handle, such as a connection, that shows no value.
            in_blocks = {_attachment_of(block) for block in self._blocks}
            failed = {file: error for file, error in failed.items() if file not in in_blocks}
            opaque = [item for item in opaque if not isinstance(item, dict) and self.hits(repr(item))]
        return next(iter(failed.values()), None) or next(map(unread, opaque), None)

    def _write(self, value: Any, label: str | None) -> Any:
        item = _text_of(value, label)
        if self._readings and item in self._readings and self._opens_files:
            return self._write_file(item)
        return self._new.get(item, value)

    def _write_file(self, file: Attachment | Text) -> str:
        reading = self._readings[file]
        if withheld := reading.parts_withheld + bool(reading.error):
            self.masker.counts[UNSCANNABLE, "withheld"] += withheld
        return self._new.get(_text_in(file, reading), reading.text)

    def _write_message(self, rewriter: Rewriter, message: BaseMessage) -> BaseMessage:
        new = message
        if self._source != "middleware" or not self._vault.is_clean(message, self.masker.policy.id):
            new, thoughts = self._sent(rewriter, message), thoughts_in(message)
            # Thinking cannot be edited, and is valid only after the history that it was made for.
            is_stale = self._has_changed and not kit_metadata(message).get("saw_placeholders")
            if thoughts and (is_stale or rewriter.value(thoughts) is not thoughts):
                new = without_thoughts(new)
            self._has_changed |= new is not message
            self._vault.mark_clean(new, self.masker.policy.id)
        return rewriter.extras(new)

    def _write_opaque(self, value: Any) -> Any:
        if self._opens_files and (file := _attachment_of(value)) in self._readings:
            text = self._write_file(file)
            if isinstance(value, dict):
                return text or "[an empty file]"  # Providers refuse an empty block.
            if (reading := self._readings[file]).error:
                return text
            is_same = text == reading.text and format_of(bytes(value[:HEAD_BYTES])) == "text"
            return value if is_same else text.encode(errors="replace")
        # In state, middleware keeps handles that no checkpoint or model gets. A content block is a dict.
        is_handle = self._source == "middleware" and not isinstance(value, dict | bytes)
        if is_handle or self._source == "output" or self.masker.policy.allows_unscannable:
            return value
        self.masker.counts[UNSCANNABLE, "withheld"] += 1
        return unread(value).note


def _attachment_of(value: Any) -> Attachment | None:
    if isinstance(value, dict):
        return attachment_in(value)
    return Attachment(bytes(value)) if isinstance(value, bytes | bytearray | memoryview) else None


def _text_in(file: Attachment | Text, reading: Reading) -> Text:
    return Text(reading.text, file.label if isinstance(file, Text) else None)


def _text_of(value: Any, label: str | None) -> Text:
    if isinstance(value, str):
        return Text(value, label)
    python_type = next((name for name, kind in _PYTHON_TYPES if isinstance(value, kind)), "")
    return Text(str(value).removesuffix(".0") if python_type == "float" else str(value), label, python_type)
