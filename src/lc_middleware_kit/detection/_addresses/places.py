"""Japan Post's list of municipalities and their neighbourhoods."""

from functools import cache

from lc_middleware_kit.detection.data import read_lines

PREFECTURES = (
    "北海道 青森県 岩手県 宮城県 秋田県 山形県 福島県 茨城県 栃木県 群馬県 埼玉県 千葉県 東京都 神奈川県 "
    "新潟県 富山県 石川県 福井県 山梨県 長野県 岐阜県 静岡県 愛知県 三重県 滋賀県 京都府 大阪府 兵庫県 "
    "奈良県 和歌山県 鳥取県 島根県 岡山県 広島県 山口県 徳島県 香川県 愛媛県 高知県 福岡県 佐賀県 長崎県 "
    "熊本県 大分県 宮崎県 鹿児島県 沖縄県"
)
_VARIANTS = str.maketrans("ヶヵがガの之ッ﨑嶋澤邊邉龍檜竃惠舘", "ケケケケノノツ崎島沢辺辺竜桧竈恵館")


def spelling(name: str) -> str:
    """One spelling for 霞が関, 霞ヶ関 and 霞ケ関."""
    return name.translate(_VARIANTS)


@cache
def municipalities() -> dict[str, str]:
    """Each county, city, ward, town and village, with its neighbourhoods still unsplit."""
    return {name: towns for name, _, towns in (line.partition(" ") for line in read_lines("places.txt.gz"))}


@cache
def towns_of(municipality: str) -> frozenset[str]:
    return frozenset(municipalities()[municipality].split())


@cache
def all_towns() -> frozenset[str]:
    return frozenset(" ".join(municipalities().values()).split())
