"""How much one file may cost, with all the files inside it."""

from collections import Counter
from typing import Literal

from lc_middleware_kit.detection import MAX_TEXT_LENGTH
from lc_middleware_kit.files.errors import too_large

MAX_FILE_BYTES = 50_000_000
MAX_DEPTH = 8

_MAX_UNPACKED = 100_000_000
_ALWAYS_UNPACKED = 10_000_000
_MAX_EXPANSION = 100

Unit = Literal["bytes when unpacked", "characters", "cells", "pages", "parts"]


class Budget:
    """Counts what reading a file of `size` bytes uses, and refuses the file at the first limit."""

    def __init__(self, size: int) -> None:
        check_size(size)
        self._used: Counter[Unit] = Counter()
        self._limits: dict[Unit, int] = {
            "bytes when unpacked": min(max(size * _MAX_EXPANSION, _ALWAYS_UNPACKED), _MAX_UNPACKED),
            "characters": MAX_TEXT_LENGTH,
            "cells": 5_000_000,
            "pages": 2_000,
            "parts": 5_000,
        }

    def left(self, unit: Unit) -> int:
        return max(self._limits[unit] - self._used[unit], 0)

    def spend(self, amount: int, unit: Unit) -> None:
        self._used[unit] += amount
        if self._used[unit] > self._limits[unit]:
            raise too_large(f"{self._limits[unit]:,} {unit}")


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise too_large(f"{MAX_FILE_BYTES:,} bytes")
