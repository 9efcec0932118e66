"""Gives each value a code that no other has, and each of its spellings a letter."""

import re
from collections.abc import Sequence
from itertools import chain, count, repeat

from lc_middleware_kit._placeholders import NAME, spelled, unspelled
from lc_middleware_kit.detection.spellings import identity
from lc_middleware_kit.masking.keys import Keyring

Entry = tuple[str, str, str, str]
"""A code, a type, a value as text, and the Python class that it had, if not `str`. Plain tuples cost the
garbage collector nothing."""

# Half of the short codes stay free, so that a miscopied one is likely to stand for nobody.
_MOST_SHORT_CODES = 450
_FIRST_GUESSES = re.compile(r"(.)\1+|.0+|123|456|789|123456|654321|123456789")


class Codes:
    """The codes of one scope. The vault holds its lock while it changes them.

    Attributes:
        entries: By code. None marks one that two workers, unseen by each other, gave to two values.
        taken: Codes that users or tools have written as text of their own, as in `NAME_100`.
    """

    def __init__(self, keyring: Keyring, scope: bytes, *, canonical: bool) -> None:
        self.entries: dict[str, Entry | None] = {}
        self.taken: set[str] = set()
        self._keyring = keyring
        self._scope = scope
        self._is_canonical = canonical
        self._short_codes = 0
        # Reading a stored vault must be quick, so this is filled in when a new value first needs it.
        self._by_identity: dict[str, str] = {}
        self._unidentified: list[Entry] = []

    def add(self, entry: Entry) -> None:
        """Take in a stored entry."""
        self.entries[entry[0]] = entry if self.entries.get(entry[0], entry) == entry else None
        self._short_codes += len(entry[0]) == 3
        if not entry[0].startswith("_"):
            self._unidentified.append(entry)

    def new(self, pii_type: str, value: str, python_type: str, shared: Sequence[str]) -> Entry:
        """Make an entry. It shares a code with the value's other spellings, or else takes `shared`."""
        for stored, kind, text, _ in self._unidentified:
            self._by_identity.setdefault(f"{kind}\0{identity(kind, text)}", unspelled(stored))
        self._unidentified = []
        key = f"{pii_type}\0{identity(pii_type, value)}"
        if (code := self._by_identity.get(key)) is None:
            code = self._by_identity[key] = "_".join(map(unspelled, shared)) or self._free_code(key)
        if not self._is_canonical:
            code = next(free for number in count() if (free := spelled(code, number)) not in self.entries)
        self.entries[code] = entry = (code, pii_type, value, python_type)
        self._short_codes += len(code) == 3
        return entry

    def _free_code(self, key: str) -> str:
        if self._is_canonical:
            return self._hashed(key, 0, digits=9)
        is_short = key.startswith(f"{NAME}\0") and self._short_codes < _MOST_SHORT_CODES
        lengths = chain([3] * 6 * is_short, [6] * 2, repeat(9))
        codes = (self._hashed(key, attempt, digits) for attempt, digits in enumerate(lengths))
        return next(filter(self._is_free, codes))

    def _hashed(self, key: str, attempt: int, digits: int) -> str:
        digest = self._keyring.digest(self._scope + f"\0{attempt}\0{key}".encode(errors="surrogatepass"))
        lowest = 10 ** (digits - 1)
        return str(lowest + int.from_bytes(digest[:8]) % (9 * lowest))

    def _is_free(self, code: str) -> bool:
        is_used = code in self.entries or f"_{code}" in self.entries or code in self.taken
        return not is_used and not _FIRST_GUESSES.fullmatch(code)
