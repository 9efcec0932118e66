"""Find names in katakana, foreign or Japanese, and in hiragana."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._names.cues import Candidate, context, title_starts
from lc_middleware_kit.detection._names.lexicon import NAME, NEVER, UNKNOWN, Lexicon
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, any_of, pattern

KATAKANA_RUN = rf"[{KATAKANA}]*+(?:[・= ](?:[A-Z]\.?・)*+[{KATAKANA}]++){{0,8}}+"

# A word that no dictionary has is weighed only where a name could stand.
_ACTS = pattern(r"[はがとら、]|です|に[^あお]|の[^\W0-9]")
_PIECE = pattern("[^・= ]+")
_WORD = pattern("[^ ]+")
_PARTICLE = pattern(
    "[ドデダラル]|ディ|デュ|デル|ドゥ|フォン|ファン|ヴァン|アル|エル|ビン|イブン|ベン|サー|ジュニア"
)
_UNLISTED = 21  # the cost of a katakana word that no dictionary has
# What may end a name. Each branch looks back at the first character, so that the search can skip ahead.
_HIRAGANA_CUE = pattern(
    rf"[さちくとで先様: ](?<=[{HIRAGANA}]{{2}}.)(?:"
    r"(?<=さ)(?:ん|ま(?!ざ))|(?<=ち)ゃん|(?<=く)ん|(?<=先)[生輩]|(?<=様)(?![々子])"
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
    rf"(?=[{HIRAGANA}]{{2,4}}[はがにもとへを)])"
)
_CLOSING = pattern("[はがにもとへを)]")
_HIRAGANA_END = pattern(rf"[^{HIRAGANA}]|\Z|[はがのをにとも]|です|さ[んま]|ちゃん|くん")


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
                    yield Candidate(3 + context(text, start, end, full=True), start, end, parts)
                    return
                if one.other + two.other < (30 if 2 < cut < len(word) - 2 else 26):  # a compound
                    return
        if not _ACTS.match(text, end) and end not in title_starts(text, end, end):
            return
    odds = _odds(word, words)
    if odds > -5 or end in title_starts(text, end, end):
        yield Candidate(odds + context(text, start, end, full=False), start, end)


def _spaced_name(text: str, first: Span, second: Span, words: Lexicon) -> Candidate | None:
    one, two = (words.entries.get(text[slice(*span)], UNKNOWN) for span in (first, second))
    cost = min(one.surname + min(two.given, 17), one.given + two.surname + 1)
    evidence = min(one.other, _UNLISTED) + min(two.other, _UNLISTED) - NAME - cost - 4
    score = evidence + context(text, first[0], second[1], full=True)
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
    score = evidence + context(text, start, end, full=True)
    yield Candidate(score, start, end, tuple(pieces))


def hiragana_names(text: str, words: Lexicon) -> Iterator[Candidate]:
    """Hiragana has no word boundaries, so a name needs a clear beginning, an honorific or a space in it."""
    for opening in _OPENING.finditer("\n" + text):
        start = opening.start()
        for end in (start + 4, start + 3, start + 2):
            entry = words.entries.get(text[start:end])
            if entry and entry.given < 13 and _CLOSING.match(text, end):
                if opening.lastgroup:
                    yield Candidate(entry.odds + 6, start, end)
                elif entry.odds > -3 and (end - start > 2 or entry.other == NEVER):
                    is_sure = entry.other == NEVER and entry.given < 9 and end - start > 2
                    yield Candidate(1 if is_sure else min(entry.odds, 0) - 2, start, end)
                break
    for cue in _HIRAGANA_CUE.finditer(text):
        end = cue.start()
        if text[end - 1] == "っ" and cue[0] in ("ちゃん", "くん") and _NICKNAME.search(text, end - 2, end):
            yield Candidate(1, end - 2, cue.end())
        for start in range(max(0, end - 6), end - 1):
            entry = words.entries.get(text[start:end])
            if not entry or not _WORD_START.match(text, start) or _NOT_NAMES.match(text, start, end):
                continue
            if cue.lastgroup:  # a cue that ordinary words have too
                if (
                    entry.odds > -1
                    and min(entry.surname, entry.given) < 11
                    and end - start > 2
                    and _INTRODUCED.match(text, start)
                ):
                    yield Candidate(1, start, end)
                    break
            elif cue[0] != " ":
                short = -5 if not text.startswith("ちゃんと", end) else NEVER  # 「もうちゃんと」
                if entry.odds > (short if end - start < 3 else -8):
                    yield Candidate(1, start, end)
                    break
            elif entry.surname < 12 and (
                stop := _hiragana_given_name(text, end + 1, 21 - entry.surname, words)
            ):
                yield Candidate(1, start, stop, ((start, end), (end + 1, stop)))
                break


def _hiragana_given_name(text: str, start: int, most: int, words: Lexicon) -> int | None:
    for end in range(min(start + 6, len(text)), start + 1, -1):
        entry = words.entries.get(text[start:end], UNKNOWN)
        if entry.given < most and _HIRAGANA_END.match(text, end):
            return end
    return None
