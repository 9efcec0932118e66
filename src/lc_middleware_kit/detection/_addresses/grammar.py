"""How block numbers are written: 1-2-3, 一丁目二番三号, 北5条西2丁目, 12番地の3, 第9地割412."""

from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, NUMERALS, UNIT, pattern

NOUN = f"[{KANJI}{KATAKANA}]"
LETTER = f"[{KANJI}{KATAKANA}{HIRAGANA}]"
NUMERAL = f"[0-9{NUMERALS}]"
LATIN_WORD = r"[A-Z][A-Za-zōūŌ]*+(?:-[A-Za-zōū]++)*+"
NOT_A_PHONE = r"(?!0[0-9]{1,4}[-(]|[0-9]{3}-[0-9]{4})"

_ARABIC = "[0-9]{1,5}+(?![0-9])"
_IN_KANJI = f"[{NUMERALS}壱弐参]{{1,7}}+"
_SPELLED_OUT = rf"[{NUMERALS}]{{2,6}}+(?!{NOUN}|[のが]{NOUN})"
_MARK = "(?:丁目|丁(?![字寧])|番地|番(?![町丁目組号館街線])|号(?![線店車館棟室]))"
# A kanji numeral is a number only where its neighbours say so: 三ノ輪 and 六本木 are towns.
_FIRST = rf"(?:{_ARABIC}|{_IN_KANJI}(?=丁目|[-ーの丁]{NUMERAL}|番(?![町丁]))|{_SPELLED_OUT})"
_NEXT = rf"(?:{_ARABIC}|{_IN_KANJI}(?={_MARK}|[^{KANJI}]|\Z))"
# A line may break inside the block numbers, unless it is a table's row that ends there.
_BREAK = r"(?:-|(?<=目))\r?\n(?=[0-9]+(?:-[0-9]|(?<=-\n[0-9])|(?<=-\n[0-9]{2}))[^\n,\t|]*+(?:\n|\Z))"
_JOINT = f"(?:{_BREAK}| ?- ?|[ーのノ・]|(?<=[目地番丁]) ?[東西南北]?|-[A-Za-zイロハ甲乙]-?)"
# A numbered district, after which the place name may go on.
_DISTRICT = (
    r"[0-9]{1,4}(?:条通?|線|地割|番町|番丁|番耕地|街区|区|字|[のノ]町|の通り?|部|号(?=[0-9])"
    rf"|丁目(?:[上下]が?る|(?=[東西南北字]|{NOUN}{{1,4}}[0-9]+番)))"
)
BLOCK = (
    rf"(?:{_DISTRICT}(?:(?:{NOUN}|の){{1,10}}?|[- ])?(?={_FIRST})){{0,4}}"
    rf"{_FIRST}{_MARK}?(?:{_JOINT}{NOT_A_PHONE}{_NEXT}{_MARK}?){{0,6}}"
)

# Block numbers that can hardly be anything else.
SURE_BLOCK = pattern(rf"丁目|番地|地割|条.*[0-9]|番.+号|{NUMERAL}[-ーの].+[-ーの]")
# What follows a count, a time or a range.
QUANTITY = pattern(
    rf"{UNIT}|[:/~〜+.][0-9]|,[0-9]{{3}}(?![-0-9])|[mg](?![a-z])"
    "|[つ位度社校軒部室駅代期世番号線店件戸棟週歩畳坪品種条章項館年月万億泊歳分時人個枚]|名(?!古)|日(?!本)"
)
POSTAL_CODE_BEFORE = pattern(
    r"(?<![-0-9A-Za-z])([0-9]{3}[- ]?[0-9]{4})"
    r"""(?:(?:[\s,、:|"')]|<br ?/?>){0,6}|(?<=-[0-9]{4})["']?[,\s]+["'\[]?\w{1,6}["'\]]? ?(?::"""
    r"""|=>?) ?["']?)\Z"""
)
