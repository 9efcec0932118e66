"""Remembers what was worked out for a long text, which every turn of its thread would need again."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

LONG_TEXT = 10_000


class LongTextCache(Generic[T]):
    """Finds a text by its length and its ends, since even hashing megabytes costs as much as a turn.

    Attributes:
        characters: The length of all its texts.
    """

    def __init__(self) -> None:
        self.characters = 0
        self._entries: dict[tuple[int, str, str], tuple[str, T]] = {}

    def get(self, text: str, compute: Callable[[str], T]) -> T:
        key = (len(text), text[:200], text[-200:])
        known = self._entries.get(key)
        result = known[1] if known and known[0] == text else compute(text)
        self.characters += 0 if known else len(text)
        self._entries[key] = text, result  # This copy of the text then compares by identity.
        return result
