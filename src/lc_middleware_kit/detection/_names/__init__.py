"""Find person names: weigh what the lexicon knows of each word against the words around it."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._names.cues import Candidate, clause_weight
from lc_middleware_kit.detection._names.hiragana import hiragana_names
from lc_middleware_kit.detection._names.kanji import KANJI_RUN, kanji_names
from lc_middleware_kit.detection._names.katakana import KATAKANA_RUN, katakana_names
from lc_middleware_kit.detection._names.latin import capitalized_names, lower_case_names
from lc_middleware_kit.detection._names.lexicon import UNKNOWN, Lexicon, lexicon, name_parts
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, pattern

_RUN = pattern(rf"[{KANJI}ァ-ヺ](?:(?<![ァ-ヺ]){KANJI_RUN}|(?<=[ァ-ヺ]){KATAKANA_RUN})")
# Before these, a word deserves a look even if it is seldom a name.
_CUE = pattern(rf" ?(?:さ[んま]|くん|ちゃん|と[申い言]|です)| [{KANJI}]")
_LIST_JOINT = pattern(
    rf"(?:\([^()\n]{{1,8}}\))?(、?および|及び|, | and |[、・とや,/→&])"
    rf"(?:(?<=、)[{KANJI}ァ-ー]{{1,5}}[はが:])?"
)
_INITIALS = pattern(r"(?<![A-Za-z])(?:[A-Z][.・])+\Z")
_ENDS_AN_ITEM = pattern(r"[とはが]|\W|\Z")
_DOUBTFUL = -8
_SPACED_OUT = pattern(
    rf" (?<=(?<![{KANJI}])[{KANJI}] )(?<![氏名義] )(?!義 )[{KANJI}]"
    rf"(?: {{1,2}}(?![様殿])[{KANJI}](?![{KANJI}{HIRAGANA}])){{1,4}}"
)


def find_names(text: str) -> Iterator[Finding]:
    words = lexicon()
    candidates = [*_in_runs(text, words), *hiragana_names(text, words), *lower_case_names(text, words)]
    if text != text.lower():
        candidates += capitalized_names(text, words)
    if " " in text:
        candidates += spaced_out_names(text, words)
    names = [name for name in candidates if name.score > 0]
    if doubtful := [name for name in candidates if _DOUBTFUL < name.score <= 0]:
        names += _backed_up(text, names, doubtful, words)
    # Of equal spans the later one wins, and the lexicon cuts a name better than a field does.
    for _, start, end, parts in reversed(names):
        initials = text.endswith((".", "・"), 0, start) and _INITIALS.search(text, max(0, start - 6), start)
        if initials:
            start, parts = initials.start(), ((initials.start(), start - 1), *(parts or [(start, end)]))
        yield Finding("person_name", start, end, parts)


def spaced_out_names(text: str, words: Lexicon) -> Iterator[Candidate]:
    """Forms and scans justify a name with a space after each character: 山 田 太 郎."""
    for match in _SPACED_OUT.finditer(text):
        letters = [match.start() - 1, *(at for at in range(*match.span()) if text[at] != " ")]
        word = "".join(text[at] for at in letters)
        halves = name_parts(word, 0, len(word))
        if len(halves) == 2 and words.entries.get(word[: halves[0][1]], UNKNOWN).surname < 11:
            parts = tuple((letters[start], letters[end - 1] + 1) for start, end in halves)
            yield Candidate(1, letters[0], match.end(), parts)


def _in_runs(text: str, words: Lexicon) -> Iterator[Candidate]:
    look_up = words.entries.get
    position = 0
    for stop, resume in ((len(text), 0),):
        for run in _RUN.finditer(text, position, stop):
            word = run[0]
            entry = look_up(word, UNKNOWN)
            if entry.odds < -8:
                continue
            start, end = run.span()
            if "ァ" <= word < "ー":
                read = katakana_names
            elif entry.odds >= -3 or entry.surname <= 8 or _CUE.match(text, end):
                read = kanji_names
            else:
                continue
            for candidate in read(text, max(start, position), end, words):
                yield candidate
                if candidate.score > 0:
                    position = candidate.end  # a given name after a space is read already
        position = max(position, resume)


def _backed_up(
    text: str, names: list[Candidate], doubtful: list[Candidate], words: Lexicon
) -> Iterator[Candidate]:
    """Accept a doubtful word that is part of a name elsewhere, is listed beside one, or acts like one."""
    pieces = {text[start:end] for name in names for start, end in name.parts or [(name.start, name.end)]}
    starts = {name.start for name in names}
    followers = {start for name in names for start in _next_item(text, name.end)}
    for candidate in doubtful:
        score, start, end, _ = candidate
        word, follower = text[start:end], _next_item(text, end)
        # 西 and 星 are frequent surnames, but far more frequent words.
        is_listed = (start in followers or not starts.isdisjoint(follower)) and (
            score > -4 or (len(word) == 1 and _ENDS_AN_ITEM.match(text, end))
        )
        if is_listed or (
            score > -5 and (word in pieces or score + clause_weight(text, start, end, words) > 0)
        ):
            followers.update(follower)
            yield candidate


def _next_item(text: str, end: int) -> tuple[int, ...]:
    """Where a list's next item may begin: after the joint, or after its heading as in 「、契約は大原」."""
    joint = _LIST_JOINT.match(text, end)
    return (joint.end(1), joint.end()) if joint else ()
