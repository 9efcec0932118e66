"""Regular expressions that cost nothing until they are used, and the scripts that they speak of."""

import re
from typing import TYPE_CHECKING, Any

KANJI = "一-鿿々〆㐀-䶿\uf900-\ufaff\U00020000-\U0003134f"
HIRAGANA = "ぁ-ゖゝゞ"
KATAKANA = "ァ-ヺーヽヾ"
NUMERALS = "〇一二三四五六七八九十百千"


class _LazyPattern:
    def __init__(self, source: str, flags: int = 0) -> None:
        self.pattern = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        # Kept on the instance, so that later calls go straight to the compiled pattern's method.
        method = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, method)
        return method


if TYPE_CHECKING:

    def pattern(source: str, flags: int = 0) -> re.Pattern[str]: ...

else:
    pattern = _LazyPattern


def any_of(words: str) -> str:
    """A group that matches any of the space-separated patterns, the longest first."""
    return "(?:" + "|".join(sorted(words.split(), key=len, reverse=True)) + ")"
