import pytest

from lc_middleware_kit.detection import scan
from tests.detection.marks import rescan


@pytest.mark.parametrize(
    "address",
    [
        "東京都港区芝公園4-2-8",
        "東京都 港区 芝公園 ４丁目２－８",
        "港区芝公園四丁目二番八号",
        "港区芝公園4の2の8",
        "港区芝公園四ー二ー八",
        "千代田区霞ヶ関3丁目",
        "名古屋市中村区名駅1-1-4",
        "堺市堺区南瓦町3丁1番",
        "札幌市中央区北1条西2丁目1",
        "京都市中京区河原町通二条下る一之船入町384",
        "岩手県九戸郡洋野町種市第23地割27",
        "長野県北安曇郡白馬村大字北城二〇三番地",
        "石川県七尾市袖ケ江町イの25",
        "つくば市みどりの中央52-3",
        "東京都東村山市本町1-2-3",
        "埼玉県浦和市常盤6-4-4",
        "西新宿2丁目8番1号",
        "三軒茶屋2-14-7",
        "京都市上京区河原町通荒神口下ル上生洲町二四一",
        "ﾄｳｷｮｳﾄﾐﾅﾄｸｼﾊﾞｺｳｴﾝ4-2-8",
        "4-2-8 Shibakoen, Minato-ku, Tokyo",
        "港区芝公園4-2-8 さくら荘201",
        "港区芝公園4-2-8-1203",
        "港区芝公園4-2-8 第2あおばビル 5～7階",
        "港区芝公園4-2-8　メゾン・ド・フルール B-201号室",
        "港区芝公園4-2-8（あおば会館内）",
    ],
)
@pytest.mark.parametrize("frame", ["{}", "来週、{}に伺います。", "送り先は{}です", '{{"memo": "{}"}}'])
def test_an_address_is_found_whole(address, frame):
    marked = frame.format(f"⟦address:{address}⟧")
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "⟦postal_code:105-0011⟧ ⟦address:港区芝公園4-2-8⟧ ⟦phone_number:03-1234-5678⟧",
        "⟦address:港区芝公園4-2-8⟧TEL⟦phone_number:03-1234-5678⟧",
        "⟦address:港区芝公園4-2-8⟧ ⟦person_name:山田太郎⟧様",
        "⟦address:港区芝公園4-2-8⟧ 株式会社アオバ",
        "⟦address:港区芝公園4-2-8⟧\n⟦address:あおばビル5F⟧\nよろしくお願いします",
        "⟦address:港区芝公園4-2-8⟧にあるビルで会いましょう",
        "⟦address:港区芝公園4-2-8⟧,5階\nA101,3",
        "住所：⟦address:どこにもない台1-2⟧",
        '{"address2": "⟦address:4-2-8⟧"}',
    ],
)
def test_an_address_ends_where_the_next_thing_begins(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "text",
    [
        "東京都港区に本社がある",
        "横浜市中区の降水確率は10-20%です",
        "渋谷区恵比寿で20-30代向け",
        "港区六本木7時集合",
        "箱根町湯本2泊3日",
        "世田谷区94万人",
        "大阪市の会議室3-1",
        "別表1-2-3を参照",
    ],
)
def test_a_place_needs_a_block_number(text):
    assert scan(text) == []


@pytest.mark.parametrize(
    "marked",
    [
        '{"addr1": "⟦address:世田谷区三軒茶屋2-11-22⟧", "addr2": "⟦address:サンタワーズ803⟧"}',
        "住所1: ⟦address:福岡市博多区博多駅前3-2-8⟧\n建物名: ⟦address:博多の森 905⟧",
        "⟦address:盛岡市内丸12-2⟧,⟦address:グランドール内丸 501⟧,営業部",
        "⟦address:盛岡市内丸12-2⟧,営業部",
        '{"address": "⟦address:盛岡市内丸12-2⟧", "building": null}',
        "⟦address:京都市中京区丸屋町330 メゾン御幸町 4-A⟧です",
        "⟦address:Room 502, Park Axis, 1-20-8 Ebisu, Shibuya-ku, Tokyo⟧",
    ],
)
def test_a_building_in_the_next_field_is_found(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "⟦address:京都市中京区寺町通 御池上る 上本能寺前町488⟧",
        "⟦address:京都市中京区麩屋町通二条上る 青葉ハイツ301号室⟧",
        "住 所 ⟦address:栃 木 県 小 山 市 城 山 町 3 - 9 - 2⟧",
        "⟦address:940 Birch Hollow Ave, Unit 2, Dayton, OH 45402⟧",
        "住所は⟦address:東京都港区芝公園⟧です",
        "ｼﾞﾕｳｼﾖ ⟦address:ﾅｶﾞﾉｹﾝ ｻｸｼ ｲﾜﾑﾗﾀﾞ 1882-4⟧",
        "⟦address:大阪府吹田市山手町3丁目\n14-9 青葉ハイツ206⟧",
        "⟦address:Lindenstraße 48, 79098 Freiburg⟧",
        "うちは⟦address:柏市の西町の7の2⟧です",
        "⟦address:西町7-2 青葉ハイツ203⟧に配達",
        "⟦address:2-11-4 Hirohonmachi, Kure, Hiroshima⟧ ⟦postal_code:737-0112⟧",
        "⟦address:Shibuya-ku, Jinnan 1-2-3⟧",
        "⟦address:Tokyo-to Minato-ku Shibakoen 4-2-8⟧",
        "⟦address:上海市浦东新区世纪大道100号⟧",
        "⟦address:서울특별시 강남구 테헤란로 152⟧",
    ],
)
def test_scanned_partial_and_foreign_addresses(marked):
    assert rescan(marked) == marked


def test_a_block_that_ends_before_its_mark_does_not_stall_the_scan():
    assert [found.type for found in scan("住所：青葉300〇丁目")] == ["address"]
