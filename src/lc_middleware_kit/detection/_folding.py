"""Fold the many spellings of a text into one, and remember the way back to the original offsets."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from lc_middleware_kit.detection._finding import MAX_TEXT_LENGTH, Finding, Span, TextTooLongError
from lc_middleware_kit.detection._pattern import any_of, pattern

# Folded text, and how many source characters each of its characters stands for.
_Piece = tuple[str, int]

_DASHES = "‐‑‒–—―−⁃˗﹘﹣─━➖"
_SPACES = "\u00a0\u2000-\u200a\u202f\u205f\u3000"
_SIGNS = {"〠": "〒", "℡": "☎", "№": "#", "\u2028": "\n", "\u2029": "\n"}
_ERAS = {"㍾": "明", "㍽": "大", "㍼": "昭", "㍻": "平", "㋿": "令"}
_OLD_KANJI = dict(zip("內德黑淸靑賴綠巖", "内徳黒清青頼緑巌", strict=True))
_SINGLES = dict.fromkeys(_DASHES, "-") | _SIGNS | _ERAS | _OLD_KANJI
# Full-width quotes, commas, bars and backslashes stay: they are content, never JSON or CSV syntax.
_COMPATIBLE = f"！＃-＋－-［］-｛｝～｡-ﾝ{_SPACES}\u2e80-\u2fd5\uf900-\ufad9\U0001d400-\U0001d7ff"
_INVISIBLE = (
    "\u00ad\u034f\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef"
)
_VOICING = "\u3099\u309aﾞﾟ゛゜"

# JSON inside JSON has more than one backslash.
_ESCAPE = pattern(
    r"\\(?<!\\\\)(\\*+)(?:u[0-9a-fA-F]{4}(?:\\\1u[0-9a-fA-F]{4})*+|xa0|[nrtbf\"/])"
    r"|%[0-9a-fA-F]{2}(?:%[0-9a-fA-F]{2})*+"
    r"|&(?:amp;)?(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});"
)
_ODD_CHARACTER = f"[{_COMPATIBLE}{''.join(_SINGLES)}{_INVISIBLE}{_VOICING}]"
_ODD = pattern(f"{_ODD_CHARACTER}{_ODD_CHARACTER}*")
_DROPPED = pattern(f"[{_INVISIBLE}{_VOICING}]")
_DROPPED_OR_VOICED = pattern(f"[{_INVISIBLE}]+|[ぁ-ヺ][{_VOICING}]")
_LONG_VOWEL_AS_DASH = pattern(r"ー(?:(?<=[0-9)]ー)|(?<=[0-9] ー)|(?<=[A-Za-z]ー)(?=[0-9A-Za-z]))")
_KANJI_DIGIT = "[〇○零一二三四五六七八九]"
_KANJI_DIGITS = pattern(rf"{_KANJI_DIGIT}(?:[-ーの・ ()]?{_KANJI_DIGIT}){{6,}}+")
_ARABIC = str.maketrans("〇零一二三四五六七八九", "00123456789")
_DIGIT_NAMES = (
    "ゼロ ぜろ レイ れい マル まる",
    "イチ いち",
    "ニ ニー ニイ に にー にい",
    "サン さん",
    "ヨン よん",
    "ゴ ゴー ゴオ ご ごー ごお",
    "ロク ろく",
    "ナナ なな シチ しち",
    "ハチ はち",
    "キュウ キュー きゅう きゅー",
)
_SPOKEN = {name: str(digit) for digit, names in enumerate(_DIGIT_NAMES) for name in names.split()}
_SPOKEN_PIECE = pattern(lambda: f"{any_of(_SPOKEN)}|[-の、・ ]+")
_SPOKEN_HINT = pattern(lambda: rf"{any_of(_SPOKEN)}(?:[-の、・ ]{{0,3}}{any_of(_SPOKEN)}){{3}}")
# Seven digits or more, or four after a word for a PIN.
_SPOKEN_NUMBER = pattern(
    lambda: (
        rf"(?:(?<=暗証番号[はが、: ])|(?=(?:[-の、・ ]{{0,3}}{any_of(_SPOKEN)}){{7}}))"
        rf"{any_of(_SPOKEN)}(?:[-の、・ ]{{0,3}}{any_of(_SPOKEN)}){{3,15}}"
    )
)
_FOURS_HINT = pattern("、(?<=[0-9]{4}、)[0-9]{4}")
_FOURS_READ_OUT = pattern(r"(?<![0-9、])(?!19|20[0-3]|..00)[0-9]{4}(?:、[0-9]{4}){2,3}(?![0-9円])")
# OCR takes 0 for O and 1 for l. Only a number in groups is surely a number.
_MISREAD_HINT = pattern("[OIl](?:(?<=[0-9].)|[0-9])")
_MISREAD = pattern(r"(?<![A-Za-z0-9_])[0-9OIl]{2,5}(?:[- ][0-9OIl]{2,4}){2,3}(?![A-Za-z0-9@])")
# Scans and boxed forms put a space after every character. The one after a label such as 氏名 is kept.
_SPACED_HINT = pattern(r" [^\s|] [^\s|] [^\s|](?!\S)")
_SPACED_OUT = pattern(r"(?:(?<!\S)[^\s|,]|(?<![!-~])[0-9])(?: {1,2}(?:[^\s|,](?!\S)|[0-9](?![!-~]))){4,}")
_SPACED_PIECE = pattern(r" +|\S")
_SPACED_LABEL = pattern("(?:. +){1,3}?[名所話号日]")
_AS_DIGITS = str.maketrans("OIl", "011")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


class _Offsets:
    """Maps a rewritten text's offsets to its source's, as runs of equally wide characters."""

    def __init__(self) -> None:
        self.starts: list[int] = []
        self.runs: list[tuple[int, int]] = []  # source offset, source characters per character

    def source(self, start: int, end: int) -> Span:
        return self._offset(start, start), self._offset(end - 1, end)

    def _offset(self, character: int, offset: int) -> int:
        index = bisect_right(self.starts, character) - 1
        origin, width = self.runs[index]
        return origin + (offset - self.starts[index]) * width


class Folded:
    """A text with escapes decoded, widths and dashes unified and invisible characters dropped."""

    __slots__ = ("_decoded", "_escapes", "_layers", "text")

    def __init__(self, text: str) -> None:
        if len(text) > MAX_TEXT_LENGTH:
            raise TextTooLongError(len(text))
        self.text = text
        self._layers: list[_Offsets] = []
        if "\\" in text or "%" in text or "&" in text:
            self._rewrite(_ESCAPE, _decode)
        self._decoded, self._escapes = self.text, len(self._layers)
        if not self.text.isascii():
            self._fold_japanese()
        if _SPACED_HINT.search(self.text):
            self._rewrite(_SPACED_OUT, _close_up)
        if ("O" in self.text or "l" in self.text or "I" in self.text) and _MISREAD_HINT.search(self.text):
            self.text = _MISREAD.sub(lambda number: number[0].translate(_AS_DIGITS), self.text)

    def _fold_japanese(self) -> None:
        self.text, odd = _ODD.subn(_narrow, self.text)
        if odd and _DROPPED.search(self.text):
            self._rewrite(_DROPPED_OR_VOICED, _compose)
        self.text = _KANJI_DIGITS.sub(_arabic, self.text)
        if (
            "ゼロ" in self.text or "ぜろ" in self.text or "番" in self.text or "ナンバー" in self.text
        ) and _SPOKEN_HINT.search(self.text):
            self._rewrite(_SPOKEN_NUMBER, _spoken)
        if _FOURS_HINT.search(self.text) and any(
            word in self.text for word in ("番号", "カード", "ナンバー")
        ):
            self.text = _FOURS_READ_OUT.sub(lambda number: number[0].replace("、", "-"), self.text)
        if "ー" in self.text:
            self.text = _LONG_VOWEL_AS_DASH.sub("-", self.text)

    def restore(self, findings: list[Finding]) -> list[Finding]:
        """Move findings from the folded text's offsets to the original's."""
        for layer in reversed(self._layers):
            findings = [
                Finding(type, *layer.source(start, end), tuple(layer.source(*part) for part in parts), bare)
                for type, start, end, parts, bare in findings
            ]
        return findings

    def as_written(self, start: int, end: int) -> str:
        """A stretch of the folded text in its original widths, with escapes decoded."""
        for layer in reversed(self._layers[self._escapes :]):
            start, end = layer.source(start, end)
        return self._decoded[start:end]

    def _rewrite(self, spelling: re.Pattern[str], read: Callable[[str], Iterable[_Piece]]) -> None:
        text, offsets = self.text, _Offsets()
        output: list[str] = []
        consumed = length = 0

        def emit(piece: str, origin: int, width: int) -> None:
            nonlocal length
            if piece:
                offsets.starts.append(length)
                offsets.runs.append((origin, width))
                output.append(piece)
                length += len(piece)

        for match in spelling.finditer(text):
            origin = match.start()
            emit(text[consumed:origin], consumed, 1)
            for piece, width in read(match[0]):
                emit(piece, origin, width)
                origin += len(piece) * width if piece else width
            consumed = match.end()
        if consumed:
            emit(text[consumed:], consumed, 1)
            self.text = "".join(output)
            self._layers.append(offsets)


@cache
def _narrow_forms() -> dict[int, str]:
    forms = {}
    for first, last in re.findall("(.)(?:-(.))?", _COMPATIBLE):
        for code in range(ord(first), ord(last or first) + 1):
            form = unicodedata.normalize("NFKC", chr(code))
            if len(form) == 1:
                forms[code] = form
    return forms | str.maketrans(_SINGLES)


def _narrow(run: re.Match[str]) -> str:
    return run[0].translate(_narrow_forms())


def _arabic(run: re.Match[str]) -> str:
    digits = run[0].translate(_ARABIC)
    # A circle is a zero among digits, but a row of circles is a blank to fill in.
    return digits.replace("○", "0") if run[0].strip("○〇-ーの・ ()") else run[0]


def _spoken(source: str) -> Iterable[_Piece]:
    return [(_SPOKEN.get(piece, "-"), len(piece)) for piece in _SPOKEN_PIECE.findall(source)]


def _close_up(source: str) -> Iterable[_Piece]:
    if not _SPACED_HINT.search(source):
        return [(source, 1)]
    label = _SPACED_LABEL.match(source)
    kept = label.end() if label else -1
    return [
        ("" if piece[0] == " " and piece.start() != kept else piece[0][0], len(piece[0]))
        for piece in _SPACED_PIECE.finditer(source)
    ]


def _compose(source: str) -> Iterable[_Piece]:
    if source[-1] not in _VOICING:
        return []
    mark = "\u309a" if source[1] in "\u309aﾟ゜" else "\u3099"
    return [(unicodedata.normalize("NFC", source[0] + mark)[0], 2)]


def _decode(source: str) -> Iterable[_Piece]:
    if source[0] == "%":
        return _decode_percent(source)
    if source[0] == "&":
        from html import unescape  # its table of entities is slow to import

        character = unescape(source.replace("&amp;", "&") if len(source) > 5 else source)
        return [(character, len(source))] if len(character) == 1 else [(source, 1)]
    escape = source.lstrip("\\")
    if len(escape) == 1:
        return [(_CONTROLS.get(escape, escape), len(source))]
    if escape == "xa0":  # as Python's repr writes a no-break space
        return [(" ", len(source))]
    width = len(source) - len(escape) + 5
    decoded = bytes.fromhex(source.replace(source[: width - 4], "")).decode("utf-16-be", "surrogatepass")
    if len(decoded) * width == len(source):
        return [(decoded, width)]
    return [(character, 2 * width if character > "\uffff" else width) for character in decoded]


def _decode_percent(source: str) -> Iterator[_Piece]:
    for character in bytes.fromhex(source.replace("%", "")).decode("utf-8", "surrogateescape"):
        if "\udc80" <= character <= "\udcff" or (character < " " and character not in "\t\r\n"):
            yield (
                f"%{ord(character) & 0xFF:02X}",
                1,
            )  # no text, so a percent sign that digits happen to follow
        else:
            yield character, 3 * len(character.encode())
