"""A thread's values and their placeholders, in memory.

What is new since the last save is sealed as one batch. A batch is lines of JSON, each with part of
`values`, `originals`, `taken` or `clean`, so that reading a large one never holds the interpreter for long.
"""

import json
import re
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from xxhash import xxh3_64_intdigest

from lc_middleware_kit._placeholders import STOP, find, placeholder, runs_on, word_heads
from lc_middleware_kit.detection import Finding, KnownValues
from lc_middleware_kit.masking.codes import Codes, Entry
from lc_middleware_kit.masking.keys import Keyring
from lc_middleware_kit.masking.long_texts import LONG_TEXT, LongTextCache

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

_ROWS_A_LINE = 2_000
_NUMBERED_WORD = re.compile(r"_(?<=[A-Za-z]_)([0-9]{3,})")
_LONE_CODE = re.compile(r"(?:u|[a-z]+_)?([0-9A-Z]{6}|[0-9]{3}_[0-9]{3})(?:@.*)?", re.IGNORECASE)
_NUMBER_NEXT = re.compile(r"\W{1,4}\d")


class Vault:
    """An open vault. The runs, tools and subagents of one thread share it, from any Python thread.

    Args:
        keyring: Seals it, and decides its codes.
        scope: A thread's id, or any other name.
        canonical: Give all spellings of a value one placeholder, whatever else the vault has seen.
            That suits text that is compared and never restored.

    Attributes:
        types: The types that it has values of.
        batches: The ids of the stored batches that it holds.
        restored_texts: Long texts, each with its restored form, which every turn's result would need again.
        restored_messages: Without `protect`, what the messages that state holds restored looked like before.
    """

    def __init__(self, keyring: Keyring, scope: str, *, canonical: bool = False) -> None:
        self.keyring = keyring
        self.scope = scope.encode(errors="surrogatepass")
        self.types: frozenset[str] = frozenset()
        self.batches: set[str] = set()
        self.restored_texts: LongTextCache[str] = LongTextCache()
        self._long_hashes: LongTextCache[int] = LongTextCache()
        self.restored_messages: dict[tuple[str | None, int], BaseMessage] = {}
        self._is_canonical = canonical
        self._codes = Codes(keyring, self.scope, canonical=canonical)
        self._by_value: dict[tuple[str, str], Entry] = {}
        self._originals: dict[int, str] = {}
        self._clean: set[int] = set()
        self._new: dict[str, list[Any]] = {"values": [], "originals": [], "taken": [], "clean": []}
        self._lock = threading.Lock()
        # Searching a long text takes a while, so it has a lock of its own, and indexes only when needed.
        self._known = KnownValues()
        self._unindexed: list[Entry] = []
        self._search_lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._codes.entries)

    def __contains__(self, value: str) -> bool:
        return (value, "") in self._by_value

    @property
    def weight(self) -> int:
        """About how much memory it takes, in values."""
        return len(self) + len(self._clean) // 4 + self._long_hashes.characters // 50

    @property
    def is_slow_to_search(self) -> bool:
        return len(self._unindexed) > 1000 or self._search_lock.locked()

    def placeholder(
        self, pii_type: str, value: str, python_type: str = "", *, parts: Sequence[str] = (), like: str = ""
    ) -> str:
        """The value's placeholder, made if it has none.

        A full name's code is made of those of its `parts`. A reading takes that of the name it is `like`.
        """
        like = "" if self._is_canonical else like
        with self._lock:
            if (entry := self._by_value.get((value, python_type))) is None:
                related = [self._entry(pii_type, other) for other in ([like] if like else parts)]
                shared = [code for code, kind, _, _ in related if kind == pii_type and code[0] != "_"]
                entry = self._entry(pii_type, value, python_type, shared * (len(shared) == len(related)))
        return placeholder(entry[1], entry[0])

    def has_version_1(self, value: str) -> bool:
        """Whether a value has a placeholder of format 1, of which no full name can be made."""
        return self._by_value.get((value, ""), ("",))[0].startswith("_")

    def entry(self, pii_type: str, code: str) -> Entry | None:
        entry = self._codes.entries.get(code)
        return entry if entry and entry[1] == pii_type else None

    def placeholders_in(self, text: str) -> Iterator[tuple[int, int, Entry]]:
        """The start, end and entry of each of this vault's placeholders, even one that a model has bent."""
        return find(text, self.types, self.entry)

    def stopped(self, written: str, following: str) -> str:
        """A placeholder as it must be written for the text that follows it to stay apart."""
        if written.endswith(("XXXX", ".example")):
            return written
        is_longer = _NUMBER_NEXT.match(following) and any(
            start == 0 and end > len(written) for start, end, _ in self.placeholders_in(written + following)
        )
        return written + STOP if is_longer or runs_on(following) else written

    def reserve_codes_in(self, text: str, types: frozenset[str]) -> None:
        """Keep the codes in a text's own words, such as `NAME_100`, from ever standing for a value."""
        if "_" not in text:
            return
        heads = word_heads(types)
        codes = {
            match[1]
            for match in _NUMBERED_WORD.finditer(text)
            if text[max(0, match.start() - 64) : match.start()].upper().endswith(heads)
        }
        with self._lock:
            new = [code for code in codes - self._codes.taken if code not in self._codes.entries]
            self._codes.taken.update(new)
            self._new["taken"] += new

    def is_reserved(self, written: str) -> bool:
        """Whether what looks like a placeholder is a word that a user or a tool has written."""
        return any(code in self._codes.taken for code in _NUMBERED_WORD.findall(written)[:1])

    def is_bare_code(self, text: str) -> bool:
        """Whether a text is a code without its shape. In a large vault, an order number may happen to be."""
        match = _LONE_CODE.fullmatch(text) if len(self) < 1000 else None
        if match and any(self.placeholders_in(text)):
            return False
        return bool(match and {match[1], f"_{match[1].upper()}"} & self._codes.entries.keys())

    def known_values(self, text: str) -> list[Finding]:
        """Where the text holds values that are in the vault."""
        if not self._codes.entries:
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
        return bool(self._new["values"] or self._new["originals"] or self._new["taken"])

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
            rows = rows if part in ("clean", "taken") else list(map(tuple, rows))
            with self._lock:
                self._new[part] += rows if is_new else ()
                if part == "values":
                    for entry in rows:
                        self._codes.add(entry)
                        self._index(entry)
                elif part == "taken":
                    self._codes.taken.update(rows)
                else:
                    (self._clean if part == "clean" else self._originals).update(rows)

    def _hash(self, text: str) -> int:
        return _hash(text) if len(text) < LONG_TEXT else self._long_hashes.get(text, _hash)

    def _entry(self, pii_type: str, value: str, python_type: str = "", shared: Sequence[str] = ()) -> Entry:
        if (entry := self._by_value.get((value, python_type))) is None:
            entry = self._codes.new(pii_type, value, python_type, shared)
            self._index(entry)
            self._new["values"].append(entry)
        return entry

    def _index(self, entry: Entry) -> None:
        _, pii_type, value, python_type = entry
        self._by_value.setdefault((value, python_type), entry)
        self._unindexed.append(entry)
        if pii_type not in self.types:
            self.types |= {pii_type}


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="surrogatepass"))


def as_batch(rows_by_part: dict[str, list[Any]]) -> bytes:
    return "\n".join(
        json.dumps([part, rows[start : start + _ROWS_A_LINE]], separators=(",", ":"))
        for part, rows in rows_by_part.items()
        for start in range(0, len(rows), _ROWS_A_LINE)
    ).encode()
