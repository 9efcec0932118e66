"""Find names in hiragana."""

import re
from collections.abc import Iterator

from lc_middleware_kit.detection._names.cues import Candidate
from lc_middleware_kit.detection._names.lexicon import NEVER, UNKNOWN, Lexicon
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, any_of, pattern

# What may end a name. Each branch looks back at the first character, so that the search can skip ahead.
_HIRAGANA_CUE = pattern(
    rf"[さちくとでお先様: ](?<=[{HIRAGANA}]{{2}}.)(?:"
    r"(?<=さ)(?:ん|ま(?!ざ))|(?<=ち)ゃん|(?<=く)ん|(?<=お)(?:[じば]さん|じいちゃん|ばあちゃん)|(?<=先)[生輩]|(?<=様)(?![々子])"
    r"|(?<=と)(?:申し|もうし|いいます|言います)|(?<=で)(?P<copula>す|ございます)|(?P<speaker>(?<=:))"
    rf"|(?<= )(?=[{HIRAGANA}]{{2}}))"
)
_EVERYDAY = """
    たく みな おじ おば じい ばあ かあ とう にい ねえ おく あか わん ねこ ぞう くま うさぎ かみ よめ むすこ
    むすめ つかれ くろう ちそう かげ きゃく いしゃ たがい あいにく まち ひとり さか あり いか ひな ひめ おう
    おこ
"""
_NOT_NAMES = pattern(lambda: rf"{any_of(_EVERYDAY)}\Z")
_WORD_START = pattern(rf"(?:(?<![{HIRAGANA}])|(?<=[はがのをにともへで])|(?<=から))[{HIRAGANA}]")
_INTRODUCED = pattern(rf"(?<=[{KANJI}{KATAKANA}][の、])|(?<=[は、。!\n\]])|(?<=[\]→>*-] )|\A")
_NICKNAME = pattern(
    rf"(?<![{HIRAGANA}ー])(?![おぼばじにねかとめむ])[{HIRAGANA}]っ\Z|(?<=[はがのをにとも])[あまみさたゆよなり]っ\Z"
)
# Where a name may begin: at the head of a sentence or a bracket, or after a relative.
_OPENING = pattern(
    rf"[。\n(の](?:(?<!の)|(?P<relative>(?<=[娘妻夫孫姉妹兄弟甥姪]の)|(?<=[長次三][男女]の)|(?<=息子の)))"
    rf"(?=[{HIRAGANA}]{{2,4}}[はがにもとへを、)])"
)
_CLOSING = frozenset("はがにもとへを、)")
_LETTERS = "".join(map(chr, range(ord("ぁ"), ord("ゟ"))))
_HIRAGANA_END = pattern(rf"[^{HIRAGANA}]|\Z|[はがのをにとも]|です|さ[んま]|ちゃん|くん")


def hiragana_names(text: str, words: Lexicon) -> Iterator[Candidate]:
    """Hiragana has no word boundaries, so a name needs a clear beginning, an honorific or a space in it."""
    for opening in _OPENING.finditer("\n" + text):
        if name := _name_from(text, opening.start(), words, is_relative=bool(opening.lastgroup)):
            yield name
    for cue in _HIRAGANA_CUE.finditer(text):
        if name := _name_before(cue, words):
            yield name


def _name_from(text: str, start: int, words: Lexicon, *, is_relative: bool) -> Candidate | None:
    for end in (start + 4, start + 3, start + 2):
        entry = text[end : end + 1] in _CLOSING and words.entries.get(text[start:end])
        if not entry or entry.given > 12:
            continue
        if is_relative:
            return Candidate(entry.odds + 6, start, end)
        if entry.other == NEVER and entry.given < 9 and end - start > 2:
            return Candidate(1, start, end)
        if entry.odds > -3 and (end - start > 2 or entry.other == NEVER):
            return Candidate(min(entry.odds, 0) - 2, start, end)
    return None


def _name_before(cue: re.Match[str], words: Lexicon) -> Candidate | None:
    text, end = cue.string, cue.start()
    if text[end - 1] == "っ" and cue[0] in ("ちゃん", "くん") and _NICKNAME.search(text, end - 2, end):
        return Candidate(1, end - 2, cue.end())
    first = max(0, end - 6)
    first += len(text[first:end].rstrip(_LETTERS))
    is_weak = bool(cue.lastgroup)  # a cue that ordinary words have too
    for start in range(first, end - 1 - is_weak):
        if is_weak and start > first and text[start - 1] not in "のは":
            continue
        entry = words.entries.get(text[start:end])
        if not entry or not _WORD_START.match(text, start) or _NOT_NAMES.match(text, start, end):
            continue
        if is_weak:
            if entry.odds > -1 and min(entry.surname, entry.given) < 11 and _INTRODUCED.match(text, start):
                return Candidate(1, start, end)
        elif cue[0] != " ":
            short = -5 if not text.startswith("ちゃんと", end) else NEVER  # 「もうちゃんと」
            if entry.odds > (short if end - start < 3 else -8):
                return Candidate(1, start, end)
        elif entry.surname < 12 and (stop := _given_name_end(text, end + 1, 21 - entry.surname, words)):
            return Candidate(1, start, stop, ((start, end), (end + 1, stop)))
    return None


def _given_name_end(text: str, start: int, most: int, words: Lexicon) -> int | None:
    for end in range(min(start + 6, len(text)), start + 1, -1):
        entry = words.entries.get(text[start:end], UNKNOWN)
        if entry.given < most and _HIRAGANA_END.match(text, end):
            return end
    return None
