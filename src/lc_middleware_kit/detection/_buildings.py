"""Find where the building, floor and room that follow an address's block number end."""

from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, NUMERALS, any_of, pattern

_KINDS = """
    ビル マンション ハイツ アパート コーポ タワー レジデンス ハウス メゾン ヒルズ プラザ パレス コート テラス
    スクエア センター ハイム ガーデン シティ パーク プレイス ゲート ビレッジ ヴィラ ホームズ フラット ステージ
    荘 館 棟 寮 団地 住宅 庁舎 宿舎 社宅 官舎 号室 構内 様方 気付 私書箱 Bldg BLDG bldg Building Tower TOWER
"""
_STOP = (
    r"(?:TEL|Tel|tel|FAX|Fax|fax|E-?[Mm]ail|[Mm]ail|MAIL|URL|https?|Phone|電話|携帯|連絡先|担当|メール|氏名|名前|宛"
    r"|在住|付近|周辺|近く|営業時間|生年月日|郵便番号|ファックス|デンワ|アクセス|最寄|徒歩|地図|代表)"
)
_LETTER = rf"(?:(?!{_STOP})[{KANJI}{KATAKANA}A-Za-zⅠ-Ⅻ&#々]|[・.'-](?=[{KANJI}{KATAKANA}A-Za-z0-9])|(?<=Bldg|BLDG)\.)"
_NUMBER = r"(?!0[0-9]{1,4}[-(]|[0-9]{3}-[0-9]{4}|[0-9]+[/:年月円])[0-9]{1,5}+(?![0-9])"
_CHARACTER = rf"(?:{_LETTER}|{_NUMBER})"
# Kana belong to a name, as in さくら荘 and 丸の内ビル, unless they carry the sentence on.
_KANA = (
    r"(?!です|でし|ます|まで|から|より|にあ|にて|には|では|とな|にお|にご|へお|へご|の[おご方]"
    rf"|[にでへをはがともの](?![{HIRAGANA}])(?<![丸虎森杜谷丘鷹藤井西一二三]の)(?<![霞丘由り士葉緑]が))[{HIRAGANA}]{{1,8}}+(?<![をにでへは])"
)
_WORD = pattern(rf"(?:{_CHARACTER}){{1,60}}+")
_KANA_WORD = pattern(
    lambda: (
        rf"(?:{_CHARACTER}|{_KANA}){{1,40}}?(?:{any_of(_KINDS)}|[0-9](?:階|F|号))(?:{_CHARACTER}){{0,30}}+"
    )
)
_IS_BUILDING = pattern(
    lambda: rf"{any_of(_KINDS)}|[0-9{NUMERALS}](?:階|[Ff](?![A-Za-z])|号)|[^-0-9][0-9]{{3,4}}\Z|内\Z"
)
_ROOM = pattern(r"(?:[A-Za-z]-?|#)?[0-9]{1,4}[A-Za-z]?(?:-[0-9]{1,4})?|[A-Z]")
_FOREIGN = pattern(rf"[{KATAKANA}]{{3}}|[A-Za-z]{{3}}")
_ADDRESSEE = pattern(r"会社|法人|御中|[様殿](?!方)")
_GAP = pattern(r"  ?|、(?=[0-9]{1,2}(?:階|F))|")
_ASIDE = pattern(r" ?\(([^()\n,\"]{1,30})\)")
_NEXT_LINE = pattern(r" *\r?\n *")
_FIELD_NAME = pattern(r" ?[:=@]|さん|さま")


def building_end(text: str, end: int, *, sure: bool = False) -> int:
    """Extend an address past `end`. With `sure`, only over words that are plainly a building."""
    position = end
    for index in range(7):
        aside = _ASIDE.match(text, position)
        if aside and _IS_BUILDING.search(aside[1]):
            end = position = aside.end()
            continue
        gap = (index == 0 and _NEXT_LINE.match(text, position)) or _GAP.match(text, position)
        start = gap.end() if gap else position
        word = _KANA_WORD.match(text, start) or _WORD.match(text, start)
        if not word or _FIELD_NAME.match(text, word.end()):
            break
        glued, next_line = start == position, "\n" in text[position:start]
        position = word.end()
        if _IS_BUILDING.search(word[0]) or (
            _ROOM.fullmatch(word[0]) and not next_line and (index or not sure)
        ):
            end = position
        elif _ADDRESSEE.search(word[0]) or next_line:
            break
        elif not sure and (glued or (index == 0 and _FOREIGN.search(word[0]))):
            end = position
    return end
