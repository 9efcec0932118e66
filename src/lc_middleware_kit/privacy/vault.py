"""A thread's values and their placeholders.

Graph state holds the vault as `{batch id: sealed batch}`. A batch is a JSON list of
`[code, type, value]`, so parallel tools merge without conflict and 10,000 values open in one step.
"""

import json
import re
import threading
from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple

from lc_middleware_kit._core.placeholders import CODE, CODE_ALPHABET, CODE_DIGITS, CODE_LENGTH
from lc_middleware_kit.detection import Finding, KnownValues
from lc_middleware_kit.privacy.keys import Keyring

VAULT = "lc_kit_vault"
"""The state key."""

_CODE = re.compile(f"_({CODE})")
_LONE_CODE = re.compile(f"(?<![A-Za-z0-9]){CODE}(?![A-Za-z0-9])")


class Entry(NamedTuple):
    code: str
    type: str
    value: str

    @property
    def placeholder(self) -> str:
        return f"{self.type.upper()}_{self.code}"


class Vault:
    """An open vault. The tools and subagents of one run share it, from any thread."""

    def __init__(self, keyring: Keyring, thread_id: object) -> None:
        self.keyring = keyring
        self.types: frozenset[str] = frozenset()
        self._thread = b"" if thread_id is None else str(thread_id).encode()
        self._by_code: dict[str, Entry | None] = {}
        self._by_value: dict[str, Entry] = {}
        self._batches: dict[str, str] = {}
        self._unsealed: list[Entry] = []
        self._lock = threading.Lock()
        # Searching a long text takes a while, so it has a lock of its own, and indexes only when needed.
        self._known = KnownValues()
        self._unindexed: list[Entry] = []
        self._search_lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._by_code)

    def __contains__(self, value: str) -> bool:
        return value in self._by_value

    @property
    def is_slow_to_search(self) -> bool:
        return len(self._unindexed) > 1000 or self._search_lock.locked()

    def absorb(self, batches: Mapping[str, str] | None) -> None:
        """Open stored batches, and seal again those that are under an older key."""
        with self._lock:
            for batch_id, sealed in (batches or {}).items():
                if batch_id not in self._batches:
                    plain, is_current = self.keyring.open(sealed, self._thread)
                    self._batches[batch_id] = sealed if is_current else self.keyring.seal(plain, self._thread)
                    for row in json.loads(plain):
                        self._index(Entry(*row))

    def unsaved(self, stored: Mapping[str, str] | None) -> dict[str, dict[str, str]]:
        """The state update that brings the `stored` vault up to date. Empty if it is."""
        with self._lock:
            if self._unsealed:
                plain = json.dumps(self._unsealed).encode()
                self._batches[self.keyring.digest(plain)[:8].hex()] = self.keyring.seal(plain, self._thread)
                self._unsealed = []
            changed = {
                key: sealed for key, sealed in self._batches.items() if (stored or {}).get(key) != sealed
            }
        return {VAULT: changed} if changed else {}

    def placeholder(self, pii_type: str, value: str) -> str:
        """The value's placeholder, made if it has none."""
        with self._lock:
            if value not in self._by_value:
                codes = (self._code(pii_type, value, attempt) for attempt in count())
                entry = Entry(next(code for code in codes if code not in self._by_code), pii_type, value)
                self._index(entry)
                self._unsealed.append(entry)
            return self._by_value[value].placeholder

    def known_values(self, text: str) -> list[Finding]:
        """Where the text holds values that are in the vault."""
        if not self._by_code:
            return []
        with self._search_lock:
            with self._lock:
                entries, self._unindexed = self._unindexed, []
            for entry in entries:
                self._known.add(entry.value, entry.type)
            return self._known.find(text)

    def placeholders_in(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start, end and value of each of this vault's placeholders, in any letter case."""
        covered = 0
        for match in _CODE.finditer(text):
            if entry := self._by_code.get(match[1].upper()):
                name = entry.type.upper()
                start = match.start() - len(name)
                if start >= covered and text[start : match.start()].upper() == name:
                    covered = match.end()
                    yield start, covered, entry.value

    def restore(self, text: str) -> str:
        """The text with its values back. The same object, if it had no placeholder."""
        return splice(text, self.placeholders_in(text)) if "_" in text else text

    def without_placeholders(self, text: str) -> str:
        return splice(text, ((start, end, " ") for start, end, _ in self.placeholders_in(text)))

    def has_code_in(self, text: str) -> bool:
        """Whether the text holds one of this vault's codes as a word."""
        return any(code.upper() in self._by_code for code in _LONE_CODE.findall(text))

    def _index(self, entry: Entry) -> None:
        # Runs that could not see each other may have given two values one code. It then restores neither.
        is_free = self._by_code.get(entry.code, entry) == entry
        self._by_code[entry.code] = entry if is_free else None
        self._by_value.setdefault(entry.value, entry)
        self._unindexed.append(entry)
        if entry.type not in self.types:
            self.types |= {entry.type}

    def _code(self, pii_type: str, value: str, attempt: int) -> str:
        digest = self.keyring.digest(
            self._thread + f"\0{pii_type}\0{attempt}\0{value}".encode(errors="surrogatepass")
        )
        code = [CODE_ALPHABET[byte % len(CODE_ALPHABET)] for byte in digest[:CODE_LENGTH]]
        code[1] = CODE_DIGITS[digest[1] % len(CODE_DIGITS)]
        return "".join(code)


def splice(text: str, edits: Iterator[tuple[int, int, str]]) -> str:
    """Replace sorted, disjoint spans. Returns the same object if there are none."""
    pieces: list[str] = []
    position = 0
    for start, end, replacement in edits:
        pieces += text[position:start], replacement
        position = end
    return "".join([*pieces, text[position:]]) if pieces else text
