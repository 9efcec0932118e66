"""Find names by the field that holds them, which also finds those that no dictionary has."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._labels import DIRECT, is_label, label_before
from lc_middleware_kit.detection._names.cues import Candidate
from lc_middleware_kit.detection._names.latin import latin_entry
from lc_middleware_kit.detection._names.lexicon import NEVER, UNKNOWN, Entry, Lexicon
from lc_middleware_kit.detection._names.neighbours import HONORIFICS, TITLES
from lc_middleware_kit.detection._page import Page
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, any_of, pattern
from lc_middleware_kit.detection._vocabulary import PERSON, THING, WORDS

_KINDS = ("person_name", PERSON)
_MARKS = r" \t\"'*:=|,\]】>\[「は"
_GAP = pattern(rf"(?:\([^()\n]{{1,10}}\))?( is |(?:[{_MARKS}]|</?[a-z]{{1,6}}>){{1,12}}+)")
_NOUN = rf"[{KANJI}{KATAKANA}]{{1,16}}+"
_LATIN = r"[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ][A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ'-]{0,20}+(?<!['-])"
_ANY = r"[^\W\d_A-Za-z]{1,16}+"
_CLOSE = r"(?= *(?:[\n\r\t\"',|<(、&」0-9]|\Z))"
_VALUE = pattern(
    rf" *(?P<name>{_LATIN}(?:(?:[ /+]|\. ){_LATIN}){{0,3}}(?![@_0-9]|\.[a-z])"
    rf"|{_ANY}(?:(?: {{1,2}}|[・=+]){_ANY}){{0,3}}{_CLOSE}|{_NOUN}(?:(?: {{1,2}}|[・=+]){_NOUN}){{0,3}})"
)
# After a name: more of the field, or the next item of a list.
_GOES_ON = pattern(r"[ ・=、]*(?!様|さん|です)\w|\(|\"?, ?\"?[^\"]{1,12}\"[],]|, ")
_SPACED_OUT = pattern(
    rf" (?<=(?<![{KANJI}])[{KANJI}] )(?<![氏名義] )(?!義 )[{KANJI}]"
    rf"(?: {{1,2}}(?![様殿])[{KANJI}](?![{KANJI}{HIRAGANA}])){{1,4}}"
)
_FIELD_END = pattern(_CLOSE)
_PART = pattern(r"[^ ・=+/.]+")
_NEXT_ITEM = pattern(r"(?:\([^()\n]{1,12}\))?(?:、|\", ?\"|, )(?![^\"\n]{1,30}\":)")
_SUFFIX = pattern(
    lambda: (
        rf"(?!(?<=[{KATAKANA}])[{KATAKANA}]){any_of(HONORIFICS + TITLES)}(?![{KANJI}{KATAKANA}])"
        "|です|でした|と申します|といいます|になります"
    )
)
_FIRM_MARK = pattern(rf"[カユド]\)|[^\n]{{1,24}}\([カユド](?![{KATAKANA}])")  # as banks abbreviate 株式会社
_SPACED_READING = pattern(f"[{HIRAGANA}]{{2,6}} [{HIRAGANA}]{{2,6}}")
_DOTTED = pattern(f"[{KATAKANA}]・[{KATAKANA}]")
_KANA = pattern(f"[{HIRAGANA}]")
_NO_NAME = pattern(
    r"\Aなし|無し|ません|ください|ます\Z|を|不明|未定|未入力|未記入|未設定|未登録|同上|匿名|必須|任意|会社|法人"
    r"|(?i:\A(?:null|none|nil|unknown|string|str|text|varchar|true|false|undefined|required|test|admin)\b)"
)


def _after_a_label() -> str:
    """Marks are rarer than the letters that labels begin with, so look for a mark and then behind it."""
    endings = {word.rpartition("_")[2][-5:] for kind in _KINDS for word in WORDS[kind].split()}
    by_length = (any_of(word for word in endings if len(word) == size) for size in range(1, 6))
    last_letters = "".join(sorted({word[-1] for word in endings}))
    return rf"[{_MARKS}(<](?<=[{last_letters}].)(?:{'|'.join(f'(?<={words}.)' for words in by_length)})"


_AFTER_A_LABEL = pattern(_after_a_label)


def field_names(page: Page, words: Lexicon, found: dict[int, int]) -> Iterator[Candidate]:
    """Read each name field, except those that a name already `found`, from start to end, fills."""
    text = page.text
    for mark in _AFTER_A_LABEL.finditer(page.lowered):
        if not (marks := _GAP.match(page.lowered, mark.start())):
            continue
        position = marks.end()
        if _is_filled(text, position, found) or not (value := _VALUE.match(text, position)):
            continue
        kind, distance = label_before(text, page.lowered, position, names=True)
        if kind not in _KINDS or distance != DIRECT or page.cell(position) or is_label(value["name"]):
            continue
        # In running text, as in 「氏名は必須です」 or "the name Ken", the label proves less.
        gap, is_english = marks[1], text[mark.start() - 1 : position].isascii()
        marked = bool(gap.strip(" は,is")) or (
            gap.endswith(" ") and (not is_english or value["name"].isupper())
        )
        if marked or not is_english or gap == " is ":
            yield from _list_of_names(text, position, len(text), marked and kind != PERSON, words)
    for start, end, kind in page.cells:
        if kind in _KINDS and not _is_filled(text, start + (text[start : start + 1] == " "), found):
            yield from _list_of_names(text, start, end, kind != PERSON, words)


def spaced_out_names(text: str, words: Lexicon) -> Iterator[Candidate]:
    """Forms and scans justify a name with a space after each character: 山 田 太 郎."""
    for match in _SPACED_OUT.finditer(text):
        letters = [match.start() - 1, *(at for at in range(*match.span()) if text[at] != " ")]
        word = "".join(text[at] for at in letters)
        halves = _halves(word, 0, words)
        if len(halves) == 2 and words.entries.get(word[: halves[0][1]], UNKNOWN).surname < 11:
            parts = tuple((letters[start], letters[end - 1] + 1) for start, end in halves)
            yield Candidate(1, letters[0], match.end(), parts)


def names_a_thing(page: Page, name: Candidate) -> bool:
    """Tell whether the word fills a field such as 会社名 or "city", or is a label itself, as カナ is."""
    if page.text.startswith((")", ":"), name.end) and is_label(page.text[name.start : name.end]):
        return True
    if not _FIELD_END.match(page.text, name.end):
        return False
    if cell := page.cell(name.start):
        return cell.kind == THING
    return label_before(page.text, page.lowered, name.start, names=True) == (THING, DIRECT)


def _is_filled(text: str, start: int, found: dict[int, int]) -> bool:
    return start in found and not _GOES_ON.match(text, found[start])


def _list_of_names(text: str, start: int, end: int, sure: bool, words: Lexicon) -> Iterator[Candidate]:
    while value := _VALUE.match(text, start, end):
        if name := _name(text, *value.span("name"), sure, words):
            yield name
        item = _NEXT_ITEM.match(text, value.end(), end)
        if not name or not item:
            return
        start, sure = item.end(), False


def _name(text: str, start: int, end: int, sure: bool, words: Lexicon) -> Candidate | None:
    """Take the words at the start of a field for as long as they can be a name's."""
    if suffix := _SUFFIX.search(text, start + 1, end):
        end = suffix.start()
    if _NO_NAME.search(text[start:end]) or _FIRM_MARK.match(text, start):
        return None
    parts: list[Span] = []
    for part in _PART.finditer(text, start, end):
        is_key = text.startswith((":", " :", "="), part.end()) and part.end() == end
        # Any word is a surname in a sure field if a given name follows it.
        following = _entry(text[part.end() : end].lstrip(), words)
        is_followed = following.given < 11 or _SPACED_READING.fullmatch(text, start, end)
        leads = not parts and is_followed and (sure or _entry(part[0], words).other == NEVER)
        is_dotted = _DOTTED.match(text, part.start() - 2) and parts  # リー・ウェイ
        if is_key or not (leads or is_dotted or _odds(part[0], words, sure) >= (-7 if sure or parts else -4)):
            break
        parts += _halves(part[0], part.start(), words) if part.span() == (start, end) else [part.span()]
    if not parts or (not sure and text[start].isascii() and text[parts[-1][1] : end].strip()):
        return None  # "Mark Down Editor" only begins like a name
    return Candidate(1, start, parts[-1][1], tuple(parts) if len(parts) > 1 else ())


def _entry(word: str, words: Lexicon) -> Entry:
    return latin_entry(word, words) if word < "\u2000" else words.entries.get(word, UNKNOWN)


def _odds(word: str, words: Lexicon, sure: bool) -> float:
    """Log odds that one word of a field is a name. An unlisted word passes only in a sure field."""
    entry = _entry(word, words)
    if word in ("ID", "No", "NO"):
        return -NEVER
    if word.isascii() and (len(word) == 1 or (sure and word[0].isupper() and entry.odds > -20)):
        return -4
    if min(entry.surname, entry.given) < NEVER:
        # A frequent name is one here, whatever else it may mean.
        floor = -4 if entry.surname < 9 else -6 if min(entry.surname, entry.given) < 10 else -NEVER
        return max(entry.odds, floor)
    if len(_halves(word, 0, words)) > 1:
        return 0 if entry.other > 15 else -NEVER
    ordinary = entry.other < 16 or _holds_a_word(word, words) or (_KANA.search(word) and len(word) > 7)
    return -NEVER if ordinary else -5


def _holds_a_word(word: str, words: Lexicon) -> bool:
    """Tell whether the text begins or ends with a frequent word, as 確認中 and 営業二課 do."""
    sizes = (2,) if word > "ヿ" else range(4, len(word))
    ends = (words.entries.get(end, UNKNOWN) for size in sizes for end in (word[:size], word[-size:]))
    return any(entry.other < 13 and entry.odds < -5 for entry in ends)


def _halves(word: str, start: int, words: Lexicon) -> list[Span]:
    """Cut an unspaced full name between its surname and its given name."""
    whole = words.entries.get(word, UNKNOWN)
    best, halves = min(whole.surname + 6, whole.given + 6, 25), [(start, start + len(word))]
    for cut in range(1, len(word) if word >= "\u2000" else 0):
        cost = words.entries.get(word[:cut], UNKNOWN).surname + words.entries.get(word[cut:], UNKNOWN).given
        if cost < best:
            best, halves = cost, [(start, start + cut), (start + cut, start + len(word))]
    return halves
