"""Find where the building, floor and room that follow an address's block numbers end."""

from lc_middleware_kit.detection._addresses.grammar import LETTER, NOT_A_PHONE, NOUN, NUMERAL
from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._pattern import HIRAGANA, KANJI, KATAKANA, any_of, pattern

_KINDS = """
    ビル マンション ハイツ アパート コーポ タワー レジデンス ハウス メゾン ヒルズ プラザ パレス コート
    テラス スクエア センター ハイム ガーデン シティ パーク プレイス ゲート ビレッジ ヴィラ ホームズ フラット
    ステージ キャンパス 荘 館 棟 寮 団地 住宅 庁舎 宿舎 社宅 官舎 号室 構内 様方 気付 私書箱 Bldg BLDG bldg
    Building Tower TOWER
"""
_NEXT_FIELDS = """
    TEL Tel tel FAX Fax fax E-mail E-Mail Email Mail mail MAIL URL http Phone 電話 携帯 連絡先 担当 メール
    氏名 名前 宛 在住 付近 周辺 近く 営業時間 生年月日 郵便番号 個人番号 ファックス デンワ アクセス 最寄
    徒歩 地図 代表
"""
_COMPANY = r"\([株有]\)|[㈱㈲]"
_NUMBER = rf"{NOT_A_PHONE}[0-9]{{1,5}}+(?![0-9:年月円]|/[0-9])"
_FLOORS = r"(?<=[0-9F階])[~〜](?=[0-9B])|、(?=(?:[0-9]{1,2}[、~〜]){0,9}[0-9]{1,2}[階F])"
# Hiragana belong to a name, as in さくら荘 and 丸の内ビル, unless they carry the sentence on.
_KANA = (
    r"(?!で[すしはおご]|ます|まで|から|より|に[あてはおご]|とな|へ[おご]|の[おご方]|が(?![丘関池浜崎谷原岡])"
    rf"|[をにでへはとも](?![{HIRAGANA}]))[{HIRAGANA}]{{1,8}}+(?<![をにでへる])(?<!(?<!はか)た)"
)


def _word() -> str:
    character = (
        rf"(?:(?!{any_of(_NEXT_FIELDS)})[{KANJI}{KATAKANA}A-Za-zⅠ-Ⅻ&#]|{_NUMBER}|{_FLOORS}|{_COMPANY}"
        rf"|(?:[-・]|(?<=\w)[._'])(?={LETTER}|[A-Za-z0-9])|(?<=Bldg|BLDG)\.)"
    )
    # Hiragana count only if a kind of building, a floor or a room comes after them.
    proof = rf"(?:{any_of(_KINDS)}|(?<=[0-9])[階F号]|(?<=[^-0-9][0-9]{{3}})(?!{NOUN}))"
    with_kana = rf"{_KANA}(?:{character}|{_KANA}){{0,30}}?{proof}{character}{{0,30}}+"
    return rf" {{0,2}}+({character}{{0,60}}+(?:{with_kana})?)"


_WORD = pattern(_word)
_BUILDING = pattern(lambda: rf"{any_of(_KINDS)}|{NUMERAL}(?:階|[Ff](?![a-z])|号)")
_ROOM_OR_HOST = pattern(r"[^-0-9][0-9]{3,4}\Z|内\Z")
_ROOM = pattern(r"(?:[A-Za-z]-?|#)?[0-9]{1,4}[A-Za-z]?(?:-[0-9]{1,4}|-[A-Z])?|[A-ZⅠ-Ⅻ]")
_FOREIGN = pattern(rf"[{KATAKANA}]{{3}}|[A-Za-z]{{3}}")
_NAME_AND_ROOM = pattern(rf"{NOUN}*[{KATAKANA}]{{3}}{NOUN}* [0-9]{{3,4}}")
_ADDRESSEE = pattern(rf"会社|法人|{_COMPANY}|御中|[様殿](?!方)|番号")
_ASIDE = pattern(rf" ?\(((?:[^()\n,\"]|{_COMPANY}){{1,40}})\)")
_KEY_OR_PERSON = pattern(r" ?[:=@]|さん|さま")
_NEXT_FIELD = pattern(
    r"[\"']? *(?:\r?\n|<br ?/?>|[,\t|](?![ \"]*[0-9]))\s{0,16}[\"'【・]?(?P<key>"
    r"(?i:(?![ _]*[23])(?:住所|addr(?:ess)?|street)?[ _]?(?:line)?[ _]?[23]|building(?:_?name)?"
    r"|apartment|room"
    r"|(?:建物|マンション|アパート|ビル|部屋|方書)[名番号室等部屋・/]{0,8})[\"']?(?: *[:=】] *|  +)[\"']?)?"
)
_FIELD = pattern(r"(?!null|None|なし)[^\s\"',|<>:=][^\r\n\t\"',|<。]{0,50}(?<! )")
_FIELD_END = pattern(r" *(?:[\r\n\t\"',|<]|\Z)")


def building_end(text: str, end: int) -> tuple[int, bool]:
    """Extend an address past `end`, and tell whether what follows it is plainly a building."""
    position, is_building = end, False
    for index in range(7):
        if (aside := _ASIDE.match(text, position)) and _ends_a_building(aside[1]):
            end = position = aside.end()
            continue
        match = _WORD.match(text, position)
        if not match or not match[1] or _KEY_OR_PERSON.match(text, match.end()):
            break
        word, is_glued, is_next = match[1], match.start(1) == position, end == position
        position = match.end()
        if _ends_a_building(word):
            end, is_building = position, True
        elif is_glued or (_ROOM.fullmatch(word) and (is_next or len(word) > 2)):
            end = position
        elif _ADDRESSEE.search(word) or index > 2:
            break
        elif index == 0 and _FOREIGN.search(word):
            end = position
    return end, is_building


def building_field(text: str, end: int) -> Span | None:
    """The line, cell or field after an address, if it holds a building and nothing else."""
    if gap := _NEXT_FIELD.match(text, end):
        start = gap.end()
        if gap["key"]:
            return value.span() if (value := _FIELD.match(text, start)) else None
        stop, is_plain = building_end(text, start)
        field = text[start:stop]
        if (is_building(field) or (is_plain and not field.isascii())) and _FIELD_END.match(text, stop):
            return start, stop
    return None


def is_building(field: str) -> bool:
    """Tell whether a whole field names a building or a room."""
    return len(field) < 50 and bool(_BUILDING.search(field) or _NAME_AND_ROOM.fullmatch(field))


def _ends_a_building(word: str) -> bool:
    return bool(_BUILDING.search(word) or _ROOM_OR_HOST.search(word))
