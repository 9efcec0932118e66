"""Find Japanese licence plates: an office, a class, a kana and a serial number, as in 品川 300 な 52-19."""

from collections.abc import Iterator

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import KANJI, KATAKANA, UNIT, any_of, pattern

_OFFICES = """
    札幌 函館 旭川 室蘭 苫小牧 釧路 知床 帯広 十勝 北見 青森 弘前 八戸 岩手 盛岡 平泉 宮城 仙台 秋田 山形 庄内
    福島 会津 郡山 白河 いわき 水戸 土浦 つくば 宇都宮 那須 日光 とちぎ 栃木 群馬 前橋 高崎 大宮 川口 所沢
    川越 熊谷 春日部 越谷 千葉 成田 習志野 市川 船橋 袖ヶ浦 袖ケ浦 市原 野田 柏 松戸 品川 世田谷 練馬 杉並
    板橋 足立 江東 葛飾 江戸川 八王子 多摩 横浜 川崎 湘南 相模 山梨 富士山 新潟 長岡 上越 長野 松本 諏訪
    安曇野 南信州 富山 石川 金沢 福井 岐阜 飛騨 静岡 浜松 沼津 伊豆 名古屋 豊橋 三河 岡崎 豊田 尾張小牧 一宮
    春日井 三重 鈴鹿 四日市 伊勢志摩 滋賀 京都 大阪 なにわ 和泉 堺 奈良 飛鳥 和歌山 神戸 姫路 鳥取 島根 出雲
    岡山 倉敷 広島 福山 山口 下関 徳島 香川 高松 愛媛 高知 福岡 北九州 久留米 筑豊 佐賀 長崎 佐世保 熊本 大分
    宮崎 鹿児島 奄美 沖縄
"""
_SPELLINGS = [gap.join(office) for office in _OFFICES.split() for gap in ("", " ")]
_SERIAL = r"(?:[0-9・.]{1,2}[- の][0-9]{2}|[・.]{1,3}[- ]?[・.]?[0-9]{1,3}|[0-9]{1,5})"
_ENDS = rf"(?![0-9A-Za-z]|[-.,:/][0-9]|{UNIT})"
_FROM_CLASS = pattern(
    r"[0-9][0-9ACFHKLMPXY]{1,2}(?:[ ・、-]{0,2}| ?の[ 、「]?)(?P<kana>[あ-をア-ヲEY])"
    rf"(?:[ ・、-]{{0,2}}?|」? ?の ?)(?P<serial>{_SERIAL}){_ENDS}"
)
_OFFICE = pattern(lambda: rf"{any_of(_SPELLINGS)}(?:ナンバー)?[ ・の、-]{{0,2}}\Z")
_ANY_OFFICE = pattern(rf"(?:(?![車両番号])[{KANJI}]){{1,3}} ?\Z|[{KATAKANA}]{{2,5}}(?<!ナンバー) ?\Z")
# A moped's, one in Latin letters, and one that is read out.
_OTHER_FORMS = pattern(
    rf"(?:(?:[{KANJI}]{{1,4}}[市区町村] ?){{1,2}}(?:[{KANJI}] )?|[0-9]?[{KANJI}]{{2,3}} [CLV] )"
    r"(?<= )[あ-んA-Z] ?"
    rf"{_SERIAL}(?<=[0-9]{{2}}){_ENDS}"
    r"|\b[A-Z][A-Za-z]{2,12} [0-9]{3} (?i:[kstnhmyrw]?[aiueo]|shi|chi|tsu"
    r"|fu) [0-9]{1,2}-?[0-9]{2}(?![-0-9])"
    rf"|(?<=ナンバーは)[ぁ-ん][ぁ-んー 、]{{3,28}}[0-9]{{2}}-?[0-9]{{2}}{_ENDS}"
)
_OTHER_HINT = pattern(r" (?:[あ-んA-Z] ?|[0-9]{3} [A-Za-z]{1,3} )[0-9・]")
_LAST_DIGITS = pattern(
    rf"ナンバー(?<!マイナンバー)(?:は|が|の|下4桁|末尾|[ :「]){{0,4}}([0-9]{{1,2}}-[0-9]{{2}}"
    rf"|[0-9]{{4}}){_ENDS}"
)
_VEHICLE = pattern("車|ナンバー|トラック|バイク|plate")
_JOINS_NUMBERS = "のとやかはがをにでもへ"


def find_plates(layout: Layout) -> Iterator[Finding]:
    text = layout.text
    if layout.digits < 4:
        return
    for rest in _FROM_CLASS.finditer(text):
        start, end = rest.span()
        is_full = len(rest["serial"]) > 3 and text[start + 2].isdigit()
        if office := _OFFICE.search(text, max(0, start - 11), start):
            is_plate = rest["kana"] not in _JOINS_NUMBERS or (
                is_full and (rest["kana"] != "の" or " の " in rest[0])
            )
        else:
            is_plate = is_full and rest["kana"] not in f"{_JOINS_NUMBERS}EY" and not rest["serial"].isdigit()
        if is_plate or (
            is_full and rest["kana"] != "の" and _VEHICLE.search(layout.lowered, max(0, start - 20), end + 8)
        ):
            office = office or _ANY_OFFICE.search(text, max(0, start - 6), start)
            yield Finding("license_plate", office.start() if office else start, end)
    for plate in _OTHER_FORMS.finditer(text) if _OTHER_HINT.search(text) else ():
        yield Finding("license_plate", *plate.span())
    for serial in _LAST_DIGITS.finditer(text) if "ナンバー" in text else ():
        if "-" in serial[1] or "車" in text[max(0, serial.start() - 40) : serial.end() + 20]:
            yield Finding("license_plate", *serial.span(1))
