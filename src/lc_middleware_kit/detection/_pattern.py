"""Regular expressions that cost nothing until they are used, and the scripts that they speak of."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

KANJI = "一-鿿々〆㐀-䶿\uf900-\ufaff\U00020000-\U0003134f"
HIRAGANA = "ぁ-ゖゝゞ"
KATAKANA = "ァ-ヺーヽヾ"
NUMERALS = "〇一二三四五六七八九十百千"
# What follows an amount, in lower-case text. 3個 is one, but not 1234 個人番号.
UNIT = (
    rf" ?(?:円|[万億]円|[万億兆枚台点倍歳才泊桁割分秒個件回人名本年月日時](?![{KANJI}])|%|[かヶカ][月所国]"
    r"|ドル|ユーロ|ポイント|バイト|キロ|メートル|パーセント"
    r"|(?:[kmg]?b|bytes?|[mnk]s|[kc]m|[mk]g|yen|jpy|usd|px|pt)(?![a-z]))"
)


class _LazyPattern:
    # Slots and not `__getattr__`, which would slow down every later call.
    __slots__ = ("findall", "finditer", "fullmatch", "match", "search", "sub", "subn")

    def __init__(self, source: str | Callable[[], str]) -> None:
        for name in self.__slots__:
            setattr(self, name, partial(self._compile, source, name))

    def _compile(self, source: str | Callable[[], str], called: str, *arguments: Any) -> Any:
        compiled = re.compile(source if isinstance(source, str) else source())
        for name in self.__slots__:
            setattr(self, name, getattr(compiled, name))
        return getattr(compiled, called)(*arguments)


if TYPE_CHECKING:

    def pattern(source: str | Callable[[], str]) -> re.Pattern[str]: ...

else:
    pattern = _LazyPattern


def any_of(words: str | Iterable[str]) -> str:
    """A group that matches the longest of the words. Shared beginnings are tried once, as in a trie."""
    return f"(?:{_branches(sorted(set(words.split() if isinstance(words, str) else words)))})"


def _branches(words: list[str]) -> str:
    if len(words) == 1:
        return re.escape(words[0])
    endings: dict[str, list[str]] = {}
    for word in words:
        endings.setdefault(word[:1], []).append(word[1:])
    optional = endings.pop("", None)
    branches = "|".join(re.escape(first) + _branches(rest) for first, rest in endings.items())
    if len(endings) == 1 and not optional:
        return branches
    return f"(?:{branches}|)" if optional else f"(?:{branches})"


def lower(text: str) -> str:
    """Lower the case and keep every offset."""
    return text.replace("İ", "I").lower()  # the one letter whose lower case is longer
