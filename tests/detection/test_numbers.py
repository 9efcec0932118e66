import pytest

from lc_middleware_kit.detection import scan
from tests.detection.marks import rescan

PHONES = [
    "090-1234-5678",
    "09012345678",
    "090 1234 5678",
    "090.1234.5678",
    "090・1234・5678",
    "090 - 1234 - 5678",
    "090の1234の5678",
    "〇九〇の一二三四の五六七八",
    "〇三ー一二三四ー五六七八",
    "０９０−１２３４−５６７８",
    "090ｰ1234ｰ5678",
    "090\u200b-1234\u2060-5678",
    "060-1234-5678",
    "03(1234)5678",
    "（03）1234-5678",
    "0267-42-1234",
    "04998-2-1234",
    "0120-123-456",
    "0120-12-3456",
    "0800-123-4567",
    "+81 90 1234 5678",
    "+81 (0)3-1234-5678",
    "(+81)90-1234-5678",
    "+819012345678",
    "81-3-1234-5678",
    "+1 (415) 555-2671",
    "+44 20 7946 0958",
    "+8613800138000",
]


@pytest.mark.parametrize("phone", PHONES)
@pytest.mark.parametrize("frame", ["{}", "こちら{}までどうぞ", "请拨打{}谢谢", "（{}）", '{{"memo": "{}"}}'])
def test_a_phone_number_is_found_in_any_spelling(phone, frame):
    marked = frame.format(f"⟦phone_number:{phone}⟧")
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "⟦phone_number:090-1234-5678⟧ ⟦phone_number:080-2345-6789⟧",
        "⟦phone_number:09012345678⟧/⟦phone_number:08023456789⟧",
        "⟦phone_number:090-1234-5678⟧or⟦phone_number:080-2345-6789⟧",
        "2026-10-01 ⟦phone_number:090-1234-5678⟧ 9時から",
        "TEL ⟦phone_number:03-1234-5678⟧ 9時から",
        "TEL⟦phone_number:03-1234-5678⟧FAX⟦phone_number:03-1234-5679⟧",
        "1.⟦phone_number:090-1234-5678⟧",
        "⟦phone_number:03-1234-5678⟧(123)",
        "⟦phone_number:09012345678⟧本日中に",
        "⟦phone_number:+81 90 1234 5678⟧ ⟦phone_number:03-1234-5678⟧",
        "電話：⟦phone_number:3456-7890⟧",
        "⟦phone_number:090-1234-\n5678⟧",
        "⟦phone_number:0 9 0 - 1 2 3 4 - 5 6 7 8⟧",
        "番号 第 ⟦drivers_license:490410395220⟧ 号",
        "保険証 記号 ⟦health_insurance:あ12⟧",
        '{"bank": {"branch": "123", "number": "⟦bank_account:1234567⟧"}}',
        "受付は⟦phone_number:0120-123-456⟧",
        "⟦my_number:1234-5678-9018⟧",
        "⟦my_number:1234 5678 9018⟧ ⟦credit_card:4111-1111-1111-1111⟧",
        "⟦credit_card:4111 1111 1111 1111⟧ ⟦credit_card:5555 5555 5555 4444⟧",
        "⟦credit_card:4111 1111 1111 1111⟧ 12/28",
        "⟦credit_card:3782-822463-10005⟧",
        "⟦credit_card:3056 930902 5904⟧",
        "決済は⟦credit_card:4111-1111-1111-1111⟧で",
        "〒⟦postal_code:100-0001⟧",
        "郵便番号は⟦postal_code:1000001⟧",
        "⟦postal_code:100-0001⟧ 東京都",
        "普通 ⟦bank_account:1234567⟧",
        "(普)⟦bank_account:0123456⟧",
        "口座番号 ⟦bank_account:12345⟧",
        "渋谷支店の⟦bank_account:1234567⟧へ",
        "ゆうちょ 記号⟦bank_account:10180⟧ 番号⟦bank_account:12345671⟧",
        "⟦bank_account:10180-12345671⟧",
        "免許証 第⟦drivers_license:301234567890⟧号",
        "旅券番号 ⟦passport:TK1234567⟧",
        "passport: ⟦passport:tk 1234567⟧",
        "⟦residence_card:AB12345678CD⟧",
        "基礎年金番号 ⟦pension_number:0312-345678⟧",
        "保険者番号 ⟦health_insurance:06139521⟧",
        "保険証の記号⟦health_insurance:1204⟧ 番号⟦health_insurance:56⟧（枝番⟦health_insurance:02⟧）",
    ],
)
def test_numbers(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "マイナンバーは⟦my_number:123456789012⟧です",
        "個人番号：⟦my_number:1234-5678-901⟧",
        "⟦my_number:1234-5678-9012⟧が私のマイナンバーです",
        "個人番号を教えてください。\n⟦my_number:1234 5678 9012⟧です",
        "個人番号 ⟦my_number:123456789012⟧、⟦my_number:234567890123⟧",
        "個人番号⟦my_number:123456789012⟧年末調整用",
        "カード番号 ⟦credit_card:4111-1111-1111-1112⟧",
        "免許証番号 ⟦drivers_license:123456789018⟧",
        "伝票番号 1234-5678-9018",
        "伝票番号 1234-5678-9018、1234-5678-9018",
        "ヤマトで送りました。1234-5678-9018です",
        "車台番号 1234-5678-9018",
        "ギフトカード番号 4111-1111-1111-1111",
        "注文番号 03-1234-5678",
        '{"orderId": "123456789018", "card_id": 4111111111111111, "contactId": 12345678}',
        '{"myNumber": "⟦my_number:123456789012⟧", "hotel": "1234567"}',
    ],
)
def test_a_label_outranks_the_check_digit(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "text",
    [
        "1234-5678-9012",
        "0000-0000-0000",
        "1234 5678 9018 1234",
        "7000012050002",
        "123456789018円",
        "¥123456789018",
        "0.0312345678",
        "ORD-090-1234-5678",
        "550e8400-e29b-41d4-a716-123456789018",
        "192.168.100.254",
        "2026-10-01 09:00:00+0900",
        "前月比 +1234567890円",
        "品番123-4567、500-1000個",
        "シリアル TK1234567",
        "普通は3日で届きます。口座は7桁です。残高 1234567",
        "電話番号は○○○-○○○○-○○○○の形式です",
    ],
)
def test_look_alikes_are_left_alone(text):
    assert scan(text) == []


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("123456789018", True),
        ("4111111111111111", True),
        ("0312345678", True),
        ("マイナンバーは不要です。123456789012で検索して", True),
        ("1234-5678-9018", True),
        ("4111 1111 1111 1111", False),
        ("09012345678", False),
        ("0312345678に電話して", False),
        ("マイナンバー123456789018", False),
        ("カードは4111111111111111", False),
    ],
)
def test_only_loose_unlabelled_digits_are_bare(text, bare):
    assert [found.bare for found in scan(text)] == [bare]


@pytest.mark.parametrize(
    "marked",
    [
        "番号は⟦phone_number:090、5528、1147⟧です",
        "⟦phone_number:090⟧,⟦phone_number:4418⟧,⟦phone_number:2276⟧",
        "⟦phone_number:ゼロキューゼロの、さんはちよんななの、いちにーろくごー⟧です",
        "ゼロからいちに、さんにんで",
        "売上は120、3400、5600です",
        "マ イ ナ ン バ ー：⟦my_number:518204773961⟧",
        "口 座 番 号 ⟦bank_account:0418827⟧",
        "⟦phone_number:090/3321/8840⟧",
        "TEL ⟦phone_number:O3-5321-l111⟧",
        "個人番号 ⟦my_number:1234 5678 9O18⟧",
    ],
)
def test_dictated_numbers_and_justified_labels(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "決済は⟦credit_card:4111111111111111⟧でお願いします",
        "登録番号は⟦phone_number:090-3847-2915⟧です",
        "⟦my_number:123456789012⟧ がマイナンバーです",
        "お問い合わせ番号 1626-7390-0690",
        "567cc791-2233-4844-850b-d3c97c0b40e1",
        "blk_-4111111111111111",
        "+81.920197378",
        "氏 名 ⟦person_name:鷺 ノ 宮  奏 介⟧",
        "在留カード ⟦residence_card:KD50281946GB⟧",
        "パスポート ⟦passport:52093318⟧",
        "⟦person_name:ｲﾄｳ ｹﾝ⟧ ﾐｽﾞﾎ 113 ﾌ ⟦bank_account:5520918⟧",
        '"GET /a?zip=1 HTTP/1.1" 404 1876',
        "郵便振替 ⟦bank_account:00120-3-123456⟧",
        "⟦bank_account:DE89 3704 0044 0532 0130 00⟧ BIC COBADEFF",
        "⟦passport:P<JPNYAMADA<<TARO<<<<<<<<<<<<<<<<<<<<<<<<<<<⟧\n"
        "⟦passport:TK12345673JPN8001014M3001012<<<<<<<<<<<<<<06⟧",
        "免許情報記録番号 ⟦drivers_license:A12B34567890⟧",
        "デジタルアドレスは⟦address:ABC-12D6⟧です",
        "⟦phone_number:06012345678⟧",
        "内線番号は1234、電話は⟦phone_number:(415) 555-2671⟧",
        "マイナンバーは⟦my_number:いちにーさんよん ごーろくななはち きゅうぜろいちに⟧です",
        "Subject: =?UTF-8?B?⟦person_name:5bGx55Sw5aSq6YOO5qeY⟧?=",
        "Fan speeds ( 3552 3534 3375 4245 3515 3479 )",
        "カードは⟦credit_card:4242、4242、4242、4242⟧です",
        "個人番号は⟦my_number:1234、5678、9012⟧です",
        "旅券番号をお願いします\n⟦passport:E12345678⟧です",
    ],
)
def test_vague_labels_and_rarer_forms(marked):
    assert rescan(marked) == marked
