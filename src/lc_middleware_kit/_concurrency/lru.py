"""A mapping that cannot grow without bound."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class LRUCache(Generic[K, V]):
    """Keeps the entries that were used last, up to a total weight of `size`. It is thread-safe."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: OrderedDict[K, V] = OrderedDict()
        self._weights: dict[K, int] = {}
        self._weight = 0
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: K, value: V, weight: int = 1) -> None:
        with self._lock:
            self._entries[key] = value
            self._touch(key, weight)

    def setdefault(self, key: K, value: V) -> V:
        with self._lock:
            kept = self._entries.setdefault(key, value)
            self._touch(key, 1)
            return kept

    def discard(self, key: K) -> None:
        with self._lock:
            self._entries.pop(key, None)
            self._weight -= self._weights.pop(key, 0)

    def items(self) -> list[tuple[K, V]]:
        with self._lock:
            return list(self._entries.items())

    def _touch(self, key: K, weight: int) -> None:
        self._entries.move_to_end(key)
        self._weight += weight - self._weights.get(key, 0)
        self._weights[key] = weight
        while self._weight > self._size and len(self._entries) > 1:
            self._weight -= self._weights.pop(self._entries.popitem(last=False)[0])
