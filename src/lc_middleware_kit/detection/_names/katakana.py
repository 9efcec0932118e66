"""Find names in katakana, foreign or Japanese."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._names.cues import Candidate, context, has_title
from lc_middleware_kit.detection._names.lexicon import NAME, NEVER, UNKNOWN, Lexicon
from lc_middleware_kit.detection._pattern import KATAKANA, pattern

KATAKANA_RUN = rf"[{KATAKANA}]*+(?:[・= ](?:[A-Z]\.?・)*+[{KATAKANA}]++){{0,8}}+"

# A word that no dictionary has is weighed only where a name could stand.
_ACTS = pattern(r"[はがとら、]|です|に[^あお]|の[^\W0-9]")
_PIECE = pattern("[^・= ]+")
_WORD = pattern("[^ ]+")
_PARTICLE = pattern(
    "[ドデダラル]|ディ|デュ|デル|ドゥ|フォン|ファン|ヴァン|アル|エル|ビン|イブン|ベン|サー|ジュニア"
)
_UNLISTED = 21  # the cost of a katakana word that no dictionary has


def katakana_names(text: str, start: int, end: int, words: Lexicon) -> Iterator[Candidate]:
    """Read a run of katakana words, which dots or spaces may join."""
    if text[start:end].isalpha():
        yield from _lone_name(text, start, end, words)
        return
    groups = [word.span() for word in _WORD.finditer(text, start, end)]
    while groups:
        first = groups.pop(0)
        if groups and (pair := _spaced_name(text, first, groups[0], words)):
            groups.pop(0)
            yield pair
            continue
        pieces = [piece.span() for piece in _PIECE.finditer(text, *first)]
        if len(pieces) > 1:
            yield from _dotted_name(text, pieces, words)
        elif pieces:
            yield from _lone_name(text, *pieces[0], words)


def _odds(word: str, words: Lexicon) -> float:
    entry = words.entries.get(word, UNKNOWN)
    cost = min(entry.surname, entry.given)
    if cost == NEVER:
        return 1.2 * words.sounds(word) - (_UNLISTED - min(entry.other, _UNLISTED))
    if entry.other == NEVER:
        return min(_UNLISTED - NAME - cost, 5) - 2 * (len(word) < 3)
    return entry.other - NAME - cost


def _lone_name(text: str, start: int, end: int, words: Lexicon) -> Iterator[Candidate]:
    word = text[start:end]
    if not 1 < len(word) < 16:
        return
    if word not in words.entries:
        for cut in range(2, len(word) - 1) if len(word) > 4 else ():
            if (one := words.entries.get(word[:cut])) and (two := words.entries.get(word[cut:])):
                if one.surname + two.given < 19:  # ヤマダタロウ
                    parts = ((start, start + cut), (start + cut, end))
                    yield Candidate(3 + context(text, start, end), start, end, parts)
                    return
                if one.other + two.other < (30 if 2 < cut < len(word) - 2 else 26):  # a compound
                    return
        if not _ACTS.match(text, end) and not has_title(text, end):
            return
    odds = _odds(word, words)
    if odds > -5 or has_title(text, end):
        yield Candidate(odds + context(text, start, end, words.entries.get(word, UNKNOWN)), start, end)


def _spaced_name(text: str, first: Span, second: Span, words: Lexicon) -> Candidate | None:
    one, two = (words.entries.get(text[slice(*span)], UNKNOWN) for span in (first, second))
    cost = min(one.surname + min(two.given, 17), one.given + two.surname + 1)
    evidence = min(one.other, _UNLISTED) + min(two.other, _UNLISTED) - NAME - cost - 4
    score = evidence + context(text, first[0], second[1])
    is_name = score > 0 and second[1] - first[0] > 3  # and not a word with a space after each letter
    return Candidate(score, first[0], second[1], (first, second)) if is_name else None


def _dotted_name(text: str, pieces: list[Span], words: Lexicon) -> Iterator[Candidate]:
    names = [text[slice(*piece)] for piece in pieces]
    odds = [1 if _PARTICLE.fullmatch(name) or name.isascii() else _odds(name, words) for name in names]
    if len(pieces) > 2 and odds[0] < -5 and words.entries.get(names[0], UNKNOWN).given > 11:
        pieces, names, odds = pieces[1:], names[1:], odds[1:]  # ギタリスト・ジミー・ペイジ
    given = words.entries.get(names[0], UNKNOWN).given
    if given <= 11:
        odds[0] = max(odds[0], 0) + (12 - given) / 2
    start, end = pieces[0][0], pieces[-1][1]
    evidence = sum(min(max(value, -7), 5) for value in odds) / len(odds) * 2 + 1
    if evidence > -9 or has_title(text, end):
        yield Candidate(evidence + context(text, start, end), start, end, tuple(pieces))
