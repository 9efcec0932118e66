"""Find values that are already known to be personal, wherever they come back."""

from collections.abc import Iterator
from itertools import compress, count

from lc_middleware_kit.detection._finding import PII_TYPES, Finding, Span
from lc_middleware_kit.detection._folding import Folded
from lc_middleware_kit.detection._morphemes import tokenize
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, any_of, lower, pattern
from lc_middleware_kit.detection._placeholders import hide

_FEW = 64  # up to here, one `str.find` per value beats one look-up per character
_PREFIX = 4
_LONG_NUMBER = pattern(r"\+?(?:[-. ()]{0,2}[0-9]){7,19}")
_DIGIT_GROUPS = pattern(r"[0-9](?:[-. ()の]{0,3}+[0-9]){6,}+")
_DIGITS = pattern("[0-9]+")
_UNBROKEN = pattern(f"[a-zà-öø-ɏ]{{2}}|[0-9]{{2}}|[{KATAKANA}]{{2}}")
_JAPANESE = pattern(f"[{KANJI}{HIRAGANA}{KATAKANA}]*")
_SAME_WORD = pattern(f"[{KANJI}]{{2}}|[{HIRAGANA}]{{2}}")
_HONORIFIC = pattern(any_of("さん さま 様 くん 君 ちゃん 殿 氏 宛 先生 サン サマ"))
_IDIOM = pattern("誠に(?=あり|有|申|勝手|恐|失礼|残念|おめ|あい|お手|すみ)")


class KnownValues:
    """A growing set of values to find again without any context, as in a tool's echo.

    Values are found as whole words only, in any width, escaping or letter case, and a long number
    with any separators. Threads may share `find`, but not while one of them calls `add`.
    """

    def __init__(self) -> None:
        self._types: dict[str, str] = {}
        self._lengths: dict[str, set[int]] = {}  # by a value's first characters
        self._prefix_lengths: dict[str, set[int]] = {}  # by a value's first character
        self._numbers: dict[str, str] = {}
        self._type_names: tuple[str, ...] = PII_TYPES

    def add(self, value: str, type: str) -> None:
        """Remember a value. One letter, or up to three digits, would match everywhere and is left out."""
        key = lower(Folded(value).text).strip()
        if len(key) < (4 if key.isdecimal() else 2 if key.isascii() else 1):
            return
        if type not in self._type_names:
            self._type_names += (type,)
        self._types.setdefault(key, type)
        self._lengths.setdefault(key[:_PREFIX], set()).add(len(key))
        self._prefix_lengths.setdefault(key[0], set()).add(min(len(key), _PREFIX))
        if type != "date_of_birth" and _LONG_NUMBER.fullmatch(key):
            self._numbers.setdefault("".join(_DIGITS.findall(key)), type)

    def find(self, text: str) -> list[Finding]:
        """Find the known values in a text.

        Returns:
            Findings, sorted and disjoint. Of two values that start together, the longer one wins.

        Raises:
            TextTooLongError: The text is longer than `MAX_TEXT_LENGTH`.
        """
        if not self._types:
            return []
        folded = Folded(text)
        text = lower(hide(self._type_names, folded.text))
        spans = {span: self._types[text[span[0] : span[1]]] for span in self._occurrences(text)}
        if self._numbers:
            spans = dict(self._regrouped_numbers(text)) | spans
        return folded.restore(list(_whole_words(text, spans)))

    def _occurrences(self, text: str) -> Iterator[Span]:
        if len(self._types) <= _FEW:
            for value in self._types:
                start = text.find(value)
                while start >= 0:
                    yield start, start + len(value)
                    start = text.find(value, start + 1)
            return
        for start in compress(count(), map(self._prefix_lengths.__contains__, text)):
            for prefix in self._prefix_lengths[text[start]]:
                for length in self._lengths.get(text[start : start + prefix], ()):
                    if start + length <= len(text) and text[start : start + length] in self._types:
                        yield start, start + length

    def _regrouped_numbers(self, text: str) -> Iterator[tuple[Span, str]]:
        for run in _DIGIT_GROUPS.finditer(text):
            if type := self._numbers.get(run[0].replace("-", "")):
                yield run.span(), type
                continue
            groups = list(_DIGITS.finditer(text, *run.span()))
            for index, first in enumerate(groups):
                digits = ""
                for last in groups[index : index + 6]:
                    digits += last[0]
                    if digits in self._numbers:
                        yield (first.start(), last.end()), self._numbers[digits]


def _whole_words(text: str, spans: dict[Span, str]) -> Iterator[Finding]:
    """In 田中太郎 each half ends the other, which also spares the tokenizer."""
    ends: dict[int, list[int]] = {}
    for start, end in sorted(spans):
        ends.setdefault(start, []).insert(0, end)
    covered = -1
    for start, stops in ends.items():
        for end in stops if start >= covered else ():
            may_join = not text[start:end].isdecimal()
            if ((may_join and start == covered) or _is_edge(text, start, end, start)) and (
                (may_join and end in ends and any(_is_edge(text, end, stop, stop) for stop in ends[end]))
                or _is_edge(text, start, end, end)
            ):
                yield Finding(spans[start, end], start, end)
                covered = end
                break


def _is_edge(text: str, start: int, end: int, edge: int) -> bool:
    """Tell whether a word may begin or end at `edge`, which is one end of the span."""
    pair = text[edge - 1 : edge + 1]
    if len(pair) < 2 or not pair.isalnum() or (edge == end and _HONORIFIC.match(text, end)):
        return True
    if _UNBROKEN.match(pair) or _IDIOM.match(text, start):
        return False
    # A lone kanji may also be the stem of a word that goes on in kana, as in 学ぶ.
    stem = edge == start + 1 and _JAPANESE.fullmatch(text, start, edge + 1)
    if not stem and not _SAME_WORD.match(text, edge - 1):
        return True
    left = edge - len(_JAPANESE.findall(text[max(0, edge - 8) : edge][::-1])[0])
    window = text[left:edge] + _JAPANESE.findall(text[edge : edge + 8])[0]
    return any(word.begin() == edge - left for word in tokenize(window))
