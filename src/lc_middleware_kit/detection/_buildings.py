"""Find where the building, floor and room that follow an address's block number end."""

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, NUMERALS, any_of, pattern

_KINDS = """
    キャンパス ビル マンション ハイツ アパート コーポ タワー レジデンス ハウス メゾン ヒルズ プラザ パレス コート テラス
    スクエア センター ハイム ガーデン シティ パーク プレイス ゲート ビレッジ ヴィラ ホームズ フラット ステージ
    荘 館 棟 寮 団地 住宅 庁舎 宿舎 社宅 官舎 号室 構内 様方 気付 私書箱 Bldg BLDG bldg Building Tower TOWER
"""
_STOP = (
    r"(?:TEL|Tel|tel|FAX|Fax|fax|E-?[Mm]ail|[Mm]ail|MAIL|URL|https?|Phone|電話|携帯|連絡先|担当|メール|氏名|名前|宛"
    r"|在住|付近|周辺|近く|営業時間|生年月日|郵便番号|ファックス|デンワ|アクセス|最寄|徒歩|地図|代表)"
)
_LETTER = rf"(?:(?!{_STOP})[{KANJI}{KATAKANA}A-Za-zⅠ-Ⅻ&#]|\([株有]\)|(?<=Bldg|BLDG)\.)"
_JOINT = rf"[-・._'](?=[{KANJI}{KATAKANA}{HIRAGANA}A-Za-z0-9])|(?<=[0-9F階])[~〜](?=[0-9B])|、(?=(?:[0-9]{{1,2}}[、~〜])*[0-9]{{1,2}}[階F])"
_NUMBER = r"(?!0[0-9]{1,4}[-(]|[0-9]{3}-[0-9]{4}|[0-9]+[/:年月円])[0-9]{1,5}+(?![0-9])"
_CHARACTER = rf"(?:{_LETTER}|{_NUMBER}|{_JOINT})"
# Kana belong to a name, as in さくら荘 and 丸の内ビル, unless they carry the sentence on.
_KANA = (
    rf"(?!です|でし|ます|まで|から|より|に[あてはおご]|で[はおご]|とな|へ[おご]|の[おご方]|[をにでへはとも](?![{HIRAGANA}])"
    rf"|が(?![丘関池浜崎谷原岡]))[{HIRAGANA}]{{1,8}}+(?<![をにでへ])(?<![るた](?<!はか.))"
)
_WORD = pattern(rf"(?![._'])(?:{_CHARACTER}){{1,60}}+")
_KANA_WORD = pattern(
    lambda: (
        rf"(?:{_CHARACTER}){{0,30}}+{_KANA}(?:{_CHARACTER}|{_KANA}){{0,30}}?"
        rf"(?:{any_of(_KINDS)}|(?<=[0-9])(?:階|F|号)|(?<=[^-0-9][0-9]{{3}})(?![{KANJI}{KATAKANA}]))(?:{_CHARACTER}){{0,30}}+"
    )
)
_IS_BUILDING = pattern(
    lambda: rf"{any_of(_KINDS)}|[0-9{NUMERALS}](?:階|[Ff](?![a-z])|号)|[^-0-9][0-9]{{3,4}}\Z|内\Z"
)
_ROOM = pattern(r"(?:[A-Za-z]-?|#)?[0-9]{1,4}[A-Za-z]?(?:-[0-9]{1,4})?|[A-ZⅠ-Ⅻ]")
_FOREIGN = pattern(rf"[{KATAKANA}]{{3}}|[A-Za-z]{{3}}")
_ADDRESSEE = pattern(r"会社|法人|\([株有]\)|御中|[様殿](?!方)")
_NEXT_LINE = pattern(r" *(?:\r?\n|<br ?/?>) *")
_LINE_END = pattern(r" *(?:[\r\n\"<]|\Z)")
_NAMED_BUILDING = pattern(lambda: rf"{any_of(_KINDS)}|[0-9](?:階|F)|[{KATAKANA}]{{3}}.*[0-9]{{3}}\Z")
_ASIDE = pattern(r" ?\(((?:[^()\n,\"]|\([株有]\)){1,40})\)")
_FIELD_NAME = pattern(r" ?[:=@]|さん|さま")


def building_end(text: str, end: int) -> tuple[int, bool]:
    """Extend an address past `end`, and tell whether what follows it is plainly a building."""
    position, is_building = end, False
    for index in range(7):
        aside = _ASIDE.match(text, position)
        if aside and _IS_BUILDING.search(aside[1]):
            end = position = aside.end()
            continue
        gap = text.startswith(" ", position) + text.startswith("  ", position)
        word = _KANA_WORD.match(text, position + gap) or _WORD.match(text, position + gap)
        if not word or _FIELD_NAME.match(text, word.end()):
            break
        position = word.end()
        if word[0].endswith("番号"):
            break
        if _IS_BUILDING.search(word[0]):
            end, is_building = position, True
        elif gap and _ADDRESSEE.search(word[0]):
            break
        elif not gap or (index == 0 and _FOREIGN.search(word[0])):
            end = position
        elif _ROOM.fullmatch(word[0]) and (end == word.start() - gap or len(word[0]) > 2):
            end = position
        elif index > 1:
            break
    return end, is_building


def building_line(text: str, end: int) -> Span | None:
    """The line after an address, if it holds a building and nothing else."""
    if gap := _NEXT_LINE.match(text, end):
        start = gap.end()
        stop, _ = building_end(text, start)
        if _LINE_END.match(text, stop) and _NAMED_BUILDING.search(text, start, stop):
            return start, stop
    return None
