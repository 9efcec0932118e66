"""A thread's values and their placeholders, in memory.

What is new since the last save is sealed as one batch. A batch is lines of JSON, each with part of
`values`, `originals` or `clean`, so that reading a large one never holds the interpreter for long.
"""

import json
import re
import threading
from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, Any

from xxhash import xxh3_64_intdigest

from lc_middleware_kit._placeholders import CODE, code_from, placeholder
from lc_middleware_kit.detection import Finding, KnownValues
from lc_middleware_kit.masking.keys import Keyring
from lc_middleware_kit.masking.long_texts import LONG_TEXT, LongTextCache

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

Entry = tuple[str, str, str, str]
"""A code, a type, a value as text, and the Python class that it had, if not `str`. Plain tuples cost the
garbage collector nothing."""

_ROWS_A_LINE = 2_000
_CODE = re.compile(f"_({CODE})", re.IGNORECASE | re.ASCII)
_LONE_CODE = re.compile(f"(?<![A-Z0-9]){CODE}(?![A-Z0-9])", re.IGNORECASE | re.ASCII)


class Vault:
    """An open vault. The runs, tools and subagents of one thread share it, from any Python thread.

    Attributes:
        types: The types that it has values of.
        batches: The ids of the stored batches that it holds.
        restored_texts: Long texts, each with its restored form, which every turn's result would need again.
        restored_messages: Without `protect`, what the messages that state holds restored looked like before.
    """

    def __init__(self, keyring: Keyring, scope: str) -> None:
        self.keyring = keyring
        self.scope = scope.encode(errors="surrogatepass")
        self.types: frozenset[str] = frozenset()
        self.batches: set[str] = set()
        self.restored_texts: LongTextCache[str] = LongTextCache()
        self._long_hashes: LongTextCache[int] = LongTextCache()
        self.restored_messages: dict[tuple[str | None, int], BaseMessage] = {}
        self._by_code: dict[str, Entry | None] = {}
        self._by_value: dict[tuple[str, str], Entry] = {}
        self._originals: dict[int, str] = {}
        self._clean: set[int] = set()
        self._new: dict[str, list[Any]] = {"values": [], "originals": [], "clean": []}
        self._lock = threading.Lock()
        # Searching a long text takes a while, so it has a lock of its own, and indexes only when needed.
        self._known = KnownValues()
        self._unindexed: list[Entry] = []
        self._search_lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._by_code)

    def __contains__(self, value: str) -> bool:
        return (value, "") in self._by_value

    @property
    def weight(self) -> int:
        """About how much memory it takes, in values."""
        return len(self._by_code) + len(self._clean) // 4 + self._long_hashes.characters // 50

    @property
    def is_slow_to_search(self) -> bool:
        return len(self._unindexed) > 1000 or self._search_lock.locked()

    def placeholder(self, pii_type: str, value: str, python_type: str = "") -> str:
        """The value's placeholder, made if it has none."""
        with self._lock:
            if (entry := self._by_value.get((value, python_type))) is None:
                codes = (self._code(pii_type, value, python_type, attempt) for attempt in count())
                entry = (
                    next(code for code in codes if code not in self._by_code),
                    pii_type,
                    value,
                    python_type,
                )
                self._index(entry)
                self._new["values"].append(entry)
        return placeholder(entry[1], entry[0])

    def placeholders_in(self, text: str) -> Iterator[tuple[int, int, Entry]]:
        """The start, end and entry of each of this vault's placeholders, in any letter case."""
        covered = 0
        for match in _CODE.finditer(text) if "_" in text else ():
            if entry := self._by_code.get(match[1].upper()):
                name = entry[1].upper()
                start = match.start() - len(name)
                if start >= covered and text[start : match.start()].upper() == name:
                    covered = match.end()
                    yield start, covered, entry

    def has_code_in(self, text: str) -> bool:
        """Whether the text holds one of this vault's codes as a word."""
        return any(code.upper() in self._by_code for code in _LONE_CODE.findall(text))

    def known_values(self, text: str) -> list[Finding]:
        """Where the text holds values that are in the vault."""
        if not self._by_code:
            return []
        with self._search_lock:
            with self._lock:
                entries, self._unindexed = self._unindexed, []
            for _, pii_type, value, _ in entries:
                self._known.add(value, pii_type)
            return self._known.find(text)

    def keep_original(self, masked: str, original: str) -> None:
        """Remember a URL that a user or a tool gave, or a text whose values were written with escapes."""
        with self._lock:
            if (key := self._hash(masked)) not in self._originals:
                self._originals[key] = original
                self._new["originals"].append((key, original))

    def original(self, masked: str) -> str | None:
        return self._originals.get(self._hash(masked)) if self._originals else None

    def fingerprint(self, message: "BaseMessage") -> int:
        """A hash of all that a provider is sent of a message."""
        fields = vars(message)
        content, name = fields["content"], fields["name"] if fields["type"] == "human" else None
        calls = fields.get("tool_calls") or fields.get("invalid_tool_calls")
        fingerprint = self._hash(content if type(content) is str else repr(content))
        if name or calls or fields["additional_kwargs"]:
            arguments = [call["args"] for call in calls or ()]
            fingerprint ^= self._hash(repr((name, arguments, fields["additional_kwargs"])))
        return fingerprint

    def is_clean(self, message: "BaseMessage", policy: int) -> bool:
        """Whether exactly this message has passed under a policy, so that it needs no second scan."""
        return self.fingerprint(message) ^ policy in self._clean

    def mark_clean(self, message: "BaseMessage", policy: int) -> None:
        if (fingerprint := self.fingerprint(message) ^ policy) not in self._clean:
            with self._lock:
                self._clean.add(fingerprint)
                self._new["clean"].append(fingerprint)

    @property
    def has_new_values(self) -> bool:
        return bool(self._new["values"] or self._new["originals"])

    def new_rows(self) -> dict[str, list[Any]]:
        """What no stored batch holds yet."""
        with self._lock:
            return {part: list(rows) for part, rows in self._new.items() if rows}

    def mark_saved(self, batch_id: str, saved: dict[str, list[Any]]) -> None:
        with self._lock:
            self.batches.add(batch_id)
            for part, rows in saved.items():
                gone = set(rows)
                self._new[part] = [row for row in self._new[part] if row not in gone]

    def load(self, batch: bytes, *, is_new: bool = False) -> None:
        """Take in a batch. One that `is_new` is saved with the next."""
        for line in batch.splitlines():
            part, rows = json.loads(line)
            rows = rows if part == "clean" else list(map(tuple, rows))
            with self._lock:
                self._new[part] += rows if is_new else ()
                if part == "values":
                    for entry in rows:
                        self._index(entry)
                else:
                    (self._clean if part == "clean" else self._originals).update(rows)

    def _hash(self, text: str) -> int:
        return _hash(text) if len(text) < LONG_TEXT else self._long_hashes.get(text, _hash)

    def _index(self, entry: Entry) -> None:
        code, pii_type, value, python_type = entry
        # Workers that could not see each other may have given two values one code. It then restores neither.
        self._by_code[code] = entry if self._by_code.get(code, entry) == entry else None
        self._by_value.setdefault((value, python_type), entry)
        self._unindexed.append(entry)
        if pii_type not in self.types:
            self.types |= {pii_type}

    def _code(self, pii_type: str, value: str, python_type: str, attempt: int) -> str:
        text = f"\0{pii_type}{python_type}\0{attempt}\0{value}"
        return code_from(self.keyring.digest(self.scope + text.encode(errors="surrogatepass")))


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="surrogatepass"))


def as_batch(rows_by_part: dict[str, list[Any]]) -> bytes:
    return "\n".join(
        json.dumps([part, rows[start : start + _ROWS_A_LINE]], separators=(",", ":"))
        for part, rows in rows_by_part.items()
        for start in range(0, len(rows), _ROWS_A_LINE)
    ).encode()
