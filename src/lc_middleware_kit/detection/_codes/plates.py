"""Find Japanese licence plates: an office, a class, a kana and a serial number, as in 品川 300 な 52-19."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import KANJI, KATAKANA, UNIT, any_of, pattern

# An office in kanji is told by its script. These are the others.
_OFFICES = "いわき つくば とちぎ なにわ 四日市 伊勢志摩 尾張小牧"
_SERIAL = r"(?:[0-9・.]{1,2}[- ][0-9]{2}|[・.]{1,3}[- ]?[・.]?[0-9]{1,3}|[0-9]{1,4})"
_FROM_CLASS = pattern(
    rf"[0-9][0-9ACFHKLMPXY]{{1,2}}(?P<gap>[ ・-]{{0,2}})(?P<kana>[あ-をア-ヲEY])[ ・-]{{0,2}}?"
    rf"(?P<serial>{_SERIAL})"
    rf"(?![0-9A-Za-z]|[-.,:/][0-9]|{UNIT})"
)
_OFFICE = pattern(
    lambda: (
        rf"(?:{any_of(_OFFICES)}|(?:(?![車両番号])[{KANJI}]){{1,3}}|"
        rf"(?<![{KATAKANA}])[{KATAKANA}]{{2,5}})[ ・-]{{0,2}}\Z"
    )
)
_MOPED = pattern(
    rf"[市区町村] ?(?:[{KANJI}]{{1,2}}区? ?)?(?<= )[あ-ん] {_SERIAL}(?<=[0-9]{{2}})(?![-0-9]|{UNIT})"
)
_TOWN = pattern(rf"[{KANJI}]{{1,4}}\Z")
_ROMAJI = pattern(r" [0-9]{3} (?i:[kstnhmyrw]?[aiueo]|shi|chi|tsu|fu) [0-9]{1,2}-?[0-9]{2}(?![-0-9])")
_CITY = pattern(r"\b[A-Z][A-Za-z]{2,12}\Z")
_VEHICLE = pattern("車|ナンバー|トラック|バイク|plate")
_JOINS_NUMBERS = "のとやかはがをにでもへ"


def find_plates(layout: Layout) -> Iterator[Finding]:
    text = layout.text
    for rest in _FROM_CLASS.finditer(text):
        start, end = rest.span()
        office = _OFFICE.search(text, max(0, start - 7), start)
        is_full = len(rest["serial"]) > 3 and text[start + 2].isascii()
        is_printed = is_full and (rest["gap"] or not rest["serial"].isdigit()) and rest["kana"] != "の"
        if rest["kana"] in _JOINS_NUMBERS or not is_full or not office:
            is_told = _VEHICLE.search(layout.lowered, max(0, start - 30), end + 12)
            if not (
                (is_printed and office)
                or (is_told and (is_full or (office and rest["kana"] not in _JOINS_NUMBERS)))
            ):
                continue
        if rest["kana"] not in "EY" or (office and is_printed):
            yield Finding("license_plate", office.start() if office else start, end)
    for serial, place in ((_MOPED, _TOWN), (_ROMAJI, _CITY)) if " " in text else ():
        for rest in serial.finditer(text):
            if name := place.search(text, max(0, rest.start() - 13), rest.start()):
                yield Finding("license_plate", name.start(), rest.end())
