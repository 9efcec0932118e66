"""Find names by the field that holds them, which also finds those that no dictionary has."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._labels import DIRECT, is_label, label_before
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._names.lexicon import NEVER, look_up, name_parts
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, any_of, pattern
from lc_middleware_kit.detection._vocabulary import PERSON, THING_KINDS, WORDS

# How much a value looks like a name, by its words alone.
NO_NAME, ORDINARY, POSSIBLE, LIKELY, FULL = range(5)

_LETTERS = r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0dff\u0e00-\u0eff])++"
_WORD = rf"{_LETTERS}(?:['’-]{_LETTERS})*+"
NAME = pattern(rf"{_WORD}(?:(?: {{1,2}}|[・=+/]|[.,] |(?<=\b[A-Z])\.){_WORD}){{0,5}}+")
_TITLES = """
    さん さま 様 くん 君 ちゃん 殿 氏 先生 部長 課長 係長 次長 室長 所長 社長 会長 専務 常務 主任 店長 教授
    医師 弁護士 宅 宛
"""
_SUFFIX = pattern(
    lambda: rf" ?(?:{any_of(_TITLES)}(?![{KANJI}{KATAKANA}])|です|でした|と申します|といいます|になります)"
)
_FIRMS = """
    会社 法人 商事 商店 商会 物産 産業 工業 建設 製作所 工務店 電機 電装 運輸 不動産 銀行 病院 医院 クリニック
    大学 学校 協会 組合 事務所 支店 センター グループ チーム ホールディングス 窓口
"""
_BLANKS = "無し ません ください を 不明 未定 未入力 未記入 未設定 未登録 未割当 同上 匿名 必須 任意 合計 小計"
_NO_NAME = pattern(
    lambda: rf"{any_of(_FIRMS + _BLANKS)}|なし\Z(?<!.なし)|ます\Z|部\Z(?<=.[業務理事発術報]部)"
)
_NO_LATIN_NAME = pattern(
    r"=|\A[A-Za-z]\Z|\b(?!Ma?c|Van|D[aei]|L[ae])[A-Za-z][a-z]*+(?<=[a-z])[A-Z]"
    r"|\b(?:Inc|Ltd|LLC|Corp|Co|GmbH|Team)\b|\A(?:IN|IS|AS|ON|OR|AND|NOT|LIKE|FROM|ASC|DESC|ID|NO)\b"
    r"|\A(?i:null|none|nil|nan|nat|n/a|unknown|str|string|text|varchar|true|false|undefined|test|admin)\b"
)
_FIRM = pattern(lambda: rf"\S{{0,8}}{any_of(_FIRMS)}\Z")
_FIRM_MARK = pattern(rf"[カユド]\)|[^\n]{{1,24}}\([カユド](?![{KATAKANA}])")  # as banks abbreviate 株式会社
_FOREIGN = pattern(rf"[가-힣]{{2,4}}|[{KATAKANA}]+(?:・[{KATAKANA}]+)+")
_READING = pattern(f"[{HIRAGANA}]{{2,6}} [{HIRAGANA}]{{2,6}}")
_INFLECTION = pattern("(?:e?s|ed|ing|ers?|ors?)\\Z")
_KANA = pattern(f"[{HIRAGANA}]")

_KINDS = ("person_name", PERSON)
_MARKS = r" \t*:\]】>\[「は"
_GAP = pattern(rf"(?:\([^()\n]{{1,10}}\))?( is | i?like '%?|(?:[{_MARKS}]|</?[a-z]{{1,6}}>){{1,12}}+)")
_DECORATION = pattern(r"(?:[ *_]|<[a-z]{1,6}>|\x1b\[[0-9;]*m)*+")
_NEXT_ITEM = pattern(r" ?(?:\([^()\n]{1,12}\))?(?:、|, |; )")
_IS_CODE = pattern(r"[@_0-9\[=]|\.[A-Za-z]|(?<=[a-z])\(")
_LAST_WORD = pattern(rf"[ ,./=+]+[^ ,./=+]+\Z|(?<=[{KANJI}{KATAKANA}A-Za-z])[{HIRAGANA}].*\Z")


def _after_a_label() -> str:
    """Marks are rarer than the letters that labels begin with, so look for a mark and then behind it."""
    endings = {word.rpartition("_")[2][-5:] for kind in _KINDS for word in WORDS[kind].split()}
    by_length = (any_of(word for word in endings if len(word) == size) for size in range(1, 6))
    last_letters = "".join(sorted({word[-1] for word in endings}))
    return rf"[{_MARKS}(<](?<=[{last_letters}].)(?:{'|'.join(f'(?<={words}.)' for words in by_length)})"


_AFTER_A_LABEL = pattern(_after_a_label)


def grade(value: str) -> int:
    """How much the whole value looks like a name."""
    if not is_name_shaped(value):
        return NO_NAME
    words = [value[start:end] for start, end in name_parts(value, 0, len(value))] or [value]
    grades = sorted(map(_word_grade, words))
    if len(words) == 1:
        found = LIKELY if _FOREIGN.fullmatch(value) else grades[0]
    elif _FOREIGN.fullmatch(value) and look_up(value).other >= 15:
        found = LIKELY if grades[-1] > ORDINARY else POSSIBLE
    elif look_up(value).other < 15:
        found = ORDINARY
    elif grades[0] == ORDINARY:  # 見本 花子 and Nguyen Van An, but not Mark Down Editor
        found = (
            grades[1] if len(words) > 2 else max(grades[1] - 1, ORDINARY + bool(_READING.fullmatch(value)))
        )
    elif grades[-1] == LIKELY:
        found = FULL if grades[-2] == LIKELY else LIKELY
    else:
        found = LIKELY if value.istitle() else POSSIBLE
    return found - (found > ORDINARY and value.isascii() and value.islower())


def is_full_name(value: str) -> bool:
    return grade(value) == FULL


def is_name_shaped(value: str) -> bool:
    """Tell whether a value could be a name in some script, and is no firm, label or blank."""
    is_latin = value < "\u2e80"
    if len(value) > (64 if is_latin else 24) or not (value.isalpha() or NAME.fullmatch(value)):
        return False
    if is_label(value) or (is_latin and _NO_LATIN_NAME.search(value)):
        return False
    return not (_NO_NAME.search(value) or _SUFFIX.search(value, 1))


def names_from(text: str, start: int, end: int, needed: int) -> Iterator[Finding]:
    """The name that a field begins with, and those listed after it."""
    start += len(_DECORATION.findall(text[start : start + 16])[0])
    while (found := NAME.match(text, start, end)) and not _FIRM_MARK.match(text, start):
        value = found[0]
        if suffix := _SUFFIX.search(value, 1):
            value = value[: suffix.start()]
        elif _IS_CODE.match(text, found.end()) or text.startswith((":", " :"), found.end()):
            value = _LAST_WORD.sub("", value) if " " in value else ""
        if not (value := _leading_name(value, needed)):
            return
        stop = start + len(value)
        yield Finding("person_name", start, stop, name_parts(text, start, stop))
        if not (item := _NEXT_ITEM.match(text, start + suffix.end() if suffix else stop, end)):
            return
        start, needed = item.end(), LIKELY


def labelled_names(layout: Layout) -> Iterator[Finding]:
    """The names after a label in running text."""
    text, lowered = layout.text, layout.lowered
    for mark in _AFTER_A_LABEL.finditer(lowered):
        if not (marks := _GAP.match(lowered, mark.start())) or not NAME.match(text, position := marks.end()):
            continue
        kind, distance = label_before(text, lowered, position, names=True)
        cell = layout.cell(position)
        if kind not in _KINDS or distance != DIRECT or (cell and cell[0] > mark.start()):
            continue
        # In running text, as in 「氏名は必須です」 or "the name Ken", the label proves less.
        gap, is_english = marks[1], text[mark.start() - 1 : position].isascii()
        is_upper = text[position : position + 2].isupper()
        marked = bool(gap.strip(" は,is")) or (gap.endswith(" ") and (not is_english or is_upper))
        if marked or (kind != PERSON and not is_english) or gap == " is ":
            yield from names_from(
                text, position, len(text), POSSIBLE if marked and kind != PERSON else LIKELY
            )


def names_a_thing(layout: Layout, name: Finding) -> bool:
    """Tell whether the name begins a field such as 会社名 or "city", or is a label itself, as カナ is."""
    text, value = layout.text, layout.text[name.start : name.end]
    if text.startswith((")", ":"), name.end) and is_label(value):
        return True
    cell = layout.cell(name.start)
    if not cell or cell[0] != name.start or _SUFFIX.match(text, name.end):
        return False
    return bool(_FIRM.match(text, name.end, cell[1])) or (cell[2][0] in THING_KINDS and grade(value) < FULL)


def _leading_name(value: str, needed: int) -> str:
    """Drop words from the end for as long as they cannot be a name's."""
    while value:
        last = _LAST_WORD.search(value)
        is_foreign = last and value[0].isascii() != value[-1].isascii()
        if (
            grade(value) >= needed
            and not is_foreign
            and (not last or grade(last[0].strip(" ,./=+")) > ORDINARY)
        ):
            return value
        if not last or (needed > POSSIBLE and value.isascii()):
            break
        value = value[: last.start()]
    return ""


def _word_grade(word: str) -> int:
    entry = look_up(word)
    cost = min(entry.surname, entry.given)
    if word.isascii() and len(word) == 1:
        return POSSIBLE
    if cost < NEVER:  # a frequent name is one in a name field, whatever else it may mean
        if entry.odds >= -4 or entry.surname < 9:
            return LIKELY
        return POSSIBLE if cost < 10 or entry.odds >= (-20 if word.isascii() else -8) else ORDINARY
    if word.isascii():  # the lexicon lists words, but not their forms
        entry = min(entry, look_up(_INFLECTION.sub("", word)), key=lambda entry: entry.other)
    if entry.other < (NEVER if word.isascii() else 16) or (len(word) > 7 and _KANA.search(word)):
        return ORDINARY
    # 確認中 and 営業二課 begin or end with a frequent word.
    sizes = (2,) if word > "ヿ" else range(4, len(word)) if word > "ァ" else ()
    ends = (look_up(end) for size in sizes for end in (word[:size], word[-size:]))
    return ORDINARY if any(end.other < 13 and end.odds < -5 for end in ends) else POSSIBLE
