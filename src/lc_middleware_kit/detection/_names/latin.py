"""Find names in Latin letters: romaji in either order, and Western names."""

from collections.abc import Iterator
from itertools import pairwise

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._names.cues import Candidate, context
from lc_middleware_kit.detection._names.lexicon import NAME, UNKNOWN, Entry, Lexicon
from lc_middleware_kit.detection._pattern import pattern

LATIN_WORD = r"[A-Z][A-Za-zà-öø-ž]*+(?:['-][A-Z][A-Za-z]++)?"
_PHRASE = pattern(
    rf"[A-Z](?<![A-Za-z0-9_/.][A-Z]){LATIN_WORD[5:]}(?![0-9])(?:(?:[ /+]|[,.] |(?<=\b[A-Z])\.){LATIN_WORD})*+"
)
_WORD = pattern(LATIN_WORD)
_CODE_WORD = pattern(r"(?<!Mc)(?<=[a-z])[A-Z]|\b[A-Z]{2,3}\Z")
_AFTER_LOWER_CASE = pattern("[さ様く氏](?<=[a-z가-힣].)(?:ん|(?<=[様氏]))")
_LOWER_CASE = pattern(r"(?<![A-Za-z0-9.@])[a-z]+\Z|[가-힣]{2,5}\Z")
_MENTION = pattern(r"@(?<![\w.]@)([A-Za-z]{3,})(?:[._-]([A-Za-z]{2,}))?(?![A-Za-z0-9_/(-]|\.[a-z])")
_PARTNER = pattern(r"(?i:\b(?:with|by|ask|tell|call|cc|ping|I'm)) \Z")
_TITLES = frozenset({"mr", "mrs", "ms", "miss", "dr", "prof"})
_GREETINGS = frozenset({"dear", "hi", "hello", "thanks", "regards", "attn"})
_HONORIFIC = pattern(r"[- ](?:san|sama|kun|chan|sensei)\b| ?(?:さん|様|さま|氏|くん|ちゃん|先生|と申します)")
_FIRM = pattern("inc|co|corp|corporation|ltd|llc|station|university|hotel|bank|street|city|building|bldg")
_PLAIN_VOWELS = str.maketrans("āīūēōâîûêôéáíóú", "aiueoaiueoeaiou")
_UNLISTED = 19


def latin_entry(word: str, words: Lexicon) -> Entry:
    key = word.lower()
    return words.entries.get(key if key.isascii() else key.translate(_PLAIN_VOWELS), UNKNOWN)


def lower_case_names(text: str, words: Lexicon) -> Iterator[Candidate]:
    """A word with no capital, or in Hangul, needs an honorific or the @ of a mention."""
    for cue in _AFTER_LOWER_CASE.finditer(text):
        word = _LOWER_CASE.search(text, max(0, cue.start() - 16), cue.start())
        if word and (not word[0].isascii() or _is_listed(word[0], words)):
            yield Candidate(1, *word.span())
    for mention in _MENTION.finditer(text) if "@" in text else ():
        entries = [latin_entry(word, words) for word in mention.groups() if word]
        if (
            all(entry.odds > 0 for entry in entries)
            and min(min(entry.surname, entry.given) for entry in entries) < 10
        ):
            yield Candidate(1, mention.start() + 1, mention.end())


def capitalized_names(text: str, words: Lexicon) -> Iterator[Candidate]:
    for phrase in _PHRASE.finditer(text):
        honorific = _HONORIFIC.match(text, phrase.end())
        if not honorific and phrase[0].isalpha():
            entry = latin_entry(phrase[0], words)
            if entry.odds > 0 and entry.surname < 10 and phrase[0].istitle():
                is_partner = _PARTNER.search(text, max(0, phrase.start() - 8), phrase.start())
                yield Candidate(1 if is_partner else -2, *phrase.span())
            continue
        spans = [word.span() for word in _WORD.finditer(text, *phrase.span())]
        spelled = ["", *(text[start:end].lower() for start, end in spans), ""]
        if honorific and 2 < len(spans) < 5 and _is_listed(spelled[1], words) and "," not in phrase[0]:
            yield Candidate(1, *phrase.span(), tuple(spans))  # Nguyen Thi Maiさん
            continue
        taken = 0
        for index, span in enumerate(spans):
            if span[0] < taken or spelled[index + 1] in _TITLES:
                continue
            titled = spelled[index] in _TITLES and text[max(0, span[0] - 3) : span[0]] != "MS "
            # A middle initial or name comes along.
            for parts in (spans[index : index + 3], spans[index : index + 2]):
                if len(parts) > 1 and not _FIRM.fullmatch(spelled[index + len(parts) + 1]):
                    score = _full_name_odds(text, parts, words) + 6 * titled
                    if score > 0:
                        taken = parts[-1][1]
                        yield Candidate(score + context(text, span[0], taken), span[0], taken, tuple(parts))
                        break
            else:
                cued = spelled[index] in _GREETINGS or (honorific and span == spans[-1])
                if span[1] - span[0] > 1 and (titled or (cued and _is_listed(spelled[index + 1], words))):
                    yield Candidate(1, *span)


def _is_listed(word: str, words: Lexicon) -> bool:
    entry = latin_entry(word, words)
    return entry is not UNKNOWN and entry.odds > -4


def _full_name_odds(text: str, parts: list[Span], words: Lexicon) -> float:
    names = [text[start:end] for start, end in parts]
    gaps = [text[one[1] : two[0]] for one, two in pairwise(parts)]
    first, last = latin_entry(names[0], words), latin_entry(names[-1], words)
    if len(names[-1]) < 2 or any(
        "." in gap and len(name) > 1 for name, gap in zip(names, gaps, strict=False)
    ):
        return -1
    if len(names) == 3 and (
        "," in "".join(gaps)
        or (len(names[1]) > 1 and (latin_entry(names[1], words).given > 11 or first.given > 11))
    ):
        return -1
    if len(names[0]) == 1:  # T. Yamada
        return min(last.other, _UNLISTED) - NAME - last.surname if "." in gaps[0] else -1
    cost = min(first.given + min(last.surname, 17), first.surname + min(last.given, 17) + 1)
    if UNKNOWN in (first, last) and (
        min(first.given, last.surname) > 9 or _CODE_WORD.search(" ".join(names))
    ):
        cost += 6
    if gaps[0] == ", ":
        cost = first.surname + last.given + 6
    return min(first.other, _UNLISTED) + min(last.other, _UNLISTED) - NAME - cost - 4
