"""Find person names: weigh what the lexicon knows of each word against the words around it."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._names.cues import Candidate, acts_as_a_person
from lc_middleware_kit.detection._names.fields import field_names
from lc_middleware_kit.detection._names.kana import hiragana_names, katakana_names
from lc_middleware_kit.detection._names.kanji import is_ordinary, kanji_names
from lc_middleware_kit.detection._names.latin import latin_names
from lc_middleware_kit.detection._names.lexicon import Lexicon, lexicon
from lc_middleware_kit.detection._page import Page
from lc_middleware_kit.detection._pattern import KANJI, KATAKANA, pattern

_RUN = pattern(
    rf"[{KANJI}ァ-ヺ](?:(?<![ァ-ヺ])[{KANJI}]*+(?:[ヶケノツ +][{KANJI}]++)*+"
    rf"|[{KATAKANA}]*+(?:[・= ](?:[A-Z]\.?・)*+[{KATAKANA}]++)*+)"
    r"(?=(さ[んま]|くん|ちゃん|と申|といいま|と言いま))?"
)
_LIST_JOINTS = frozenset(("、", "・", "と", "や", ",", ", ", "および", "及び", "、および", "/"))
_DOUBTFUL = -5


def find_names(page: Page) -> Iterator[Finding]:
    text, words = page.text, lexicon()
    candidates = [*_in_runs(text, words), *hiragana_names(text, words), *latin_names(text, words)]
    names = [name for name in candidates if name.score > 0]
    if doubtful := [name for name in candidates if _DOUBTFUL < name.score <= 0]:
        names += _backed_up(text, names, doubtful)
    # Of equal spans the later wins, and the lexicon cuts a name better than a field does.
    for name in (*field_names(page, words), *names):
        yield Finding("person_name", name.start, name.end, name.parts)


def _in_runs(text: str, words: Lexicon) -> Iterator[Candidate]:
    plain = words.plain
    for run in _RUN.finditer(text):
        word = run[0]
        if word in plain and not run[1]:
            continue
        if "ァ" <= word[0] <= "ヺ":
            yield from katakana_names(text, *run.span(), words)
        elif run[1] or not is_ordinary(word, words):
            yield from kanji_names(text, *run.span(), words)


def _backed_up(text: str, names: list[Candidate], doubtful: list[Candidate]) -> Iterator[Candidate]:
    """A doubtful word is a name if it is part of one found elsewhere, is listed beside one, or acts like one."""
    pieces = {text[start:end] for name in names for start, end in name.parts or [(name.start, name.end)]}
    starts, ends = {name.start for name in names}, {name.end for name in names}
    for candidate in doubtful:
        _, start, end, _ = candidate
        listed = candidate.score > -4 and any(
            (start - size in ends and text[start - size : start] in _LIST_JOINTS)
            or (end + size in starts and text[end : end + size] in _LIST_JOINTS)
            for size in (1, 2, 3)
        )
        if listed or text[start:end] in pieces or (candidate.score > -2.5 and acts_as_a_person(text, end)):
            ends.add(end)
            yield candidate
