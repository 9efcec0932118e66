"""Secrets, IP addresses, plates, handles and foreign ids."""

import random
from string import ascii_letters, digits

import pytest

from lc_middleware_kit.detection import Scanner, scan
from tests.detection.marks import rescan

HEX = "0123456789abcdef"


@pytest.mark.parametrize(
    "marked",
    [
        "password=⟦secret:Momo!7731x⟧",
        "接続元 ⟦ip_address:114.160.22.9⟧",
        "車は ⟦license_plate:品川300 な 52-19⟧",
        "LINE ID: ⟦social_handle:pochi_0420⟧",
        "SSN ⟦national_id:612-35-7784⟧",
        "mysql://root:⟦secret:Zx81-kuma⟧@db.example.net/shop",
        "[10:13] 訪問者: ⟦credit_card:4297 6901 3358 2047⟧ で裏の数字は⟦secret:381⟧",
        "OPENAI_API_KEY=⟦secret:sk-proj-a8Fk29LmQx71ZpWv03Rt⟧ AWS ⟦secret:AKIA4XQ7ZP2MLK9WB3TD⟧",
        "aws_secret_access_key = ⟦secret:wJalr9UtnFEMI/K7MDENG/bPxRfiCY8zQ2mKp4Lx⟧",
        "パスワードは「⟦secret:さくら2024⟧」です",
        "パスワードは⟦secret:sakura⟧です",
        "PW：⟦secret:tanaka⟧",
        "暗証番号は⟦secret:いちにーさんよん⟧です",
        "Server=db;User Id=sa;Password=⟦secret:Pa55w0rd!⟧;Database=x",
        "Xのアカウントは ⟦social_handle:@abc⟧ です。X（旧Twitter）：⟦social_handle:sakura_tw⟧",
        "ライン: ⟦social_handle:pochi0420⟧、ラインのIDは⟦social_handle:pochipochi⟧",
        "バージョン 10.15.7.1、Chrome/126.0.6478.127、第3.2.1.4節、192.168.0.1、⟦ip_address:52.68.10.3⟧:443",
        "⟦national_id:11010519491231002X⟧ と 住民票コード ⟦national_id:12345678901⟧",
        "IDとパスワード: admin / ⟦secret:kanri2024⟧",
        "⟦secret:4821⟧が暗証番号です",
        "DB_PASSWORD=⟦secret:supersecret⟧\nX=1",
        "db:\n  password: ⟦secret:himitsudesu⟧",
        "XのIDは⟦social_handle:abc_def⟧",
        "レビュー担当はGitHubの ⟦social_handle:tkhs-yuu⟧ さん",
        "問合せは LINE ⟦social_handle:azumi.sgmt⟧",
        "⟦secret:-----BEGIN RSA PRIVATE KEY-----\n"
        "MIIEowIBAAKCAQEA7bq98s1Kj3mZx0pQ\nabcd==\n-----END RSA PRIVATE KEY-----⟧",
        "解凍パスワードをお知らせします。\n\n⟦secret:h4Rw8pQz2e⟧\n\n以上です。",
        "原付の標識は ⟦license_plate:町田市 ま 4172⟧、車は⟦license_plate:北九州100か5528⟧",
        "投稿者は ⟦social_handle:@mogu2_papa⟧ です。https://x.com/⟦social_handle:mogu2⟧",
        "⟦ip_address:2400:4051:a3c0:7e00::9e72⟧ と fe80::1 と 8.8.8.8",
        "curl -u 'api:⟦secret:7d1e0f93b6a24c58⟧' https://example.com",
        "⟦license_plate:品川ナンバーの300、さの12-34⟧",
        "IPは⟦ip_address:114[.]160[.]22[.]9⟧ です",
        "ID: u20417 / Pass: ⟦secret:Yama1234⟧",
        "6桁のコードは⟦secret:482913⟧です",
        "Skype: ⟦social_handle:live:.cid.abc123⟧",
        "ベトナムのID番号 ⟦national_id:001099012345⟧",
    ],
)
def test_codes_are_found(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "パスワードは8文字以上で、2026年1月から変更します。パスワードを忘れた場合は https://example.c"
        "om/reset へ",
        "暗証番号を3回間違えると、ロックされます。内線 2201 まで",
        'password: ${DB_PASSWORD}\ntoken: <your-token>\napi_key = os.environ["KEY"]',
        "生産ラインは line_03 を使う。オンラインのIDは user_01",
        "def login(password: SecretStr, pwd=password):",
        "パスワードは bcrypt でハッシュ化する",
        '<input type="password" name="password" id="x">',
        "Slackの general_chat チャンネル、GitHub Actions、LINEのwebhookを設定",
        "インスタンス変数 @user_name を使う\n@property\ndef x(): ...",
    ],
)
def test_their_look_alikes_are_left_alone(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize("prefix", ["", "call_", "toolu_01", "resp_", "req_", "run-", "chatcmpl-"])
@pytest.mark.parametrize(("alphabet", "length"), [(HEX, 12), (HEX, 32), (ascii_letters + digits, 24)])
def test_random_ids_are_nothing(prefix, alphabet, length):
    draw = random.Random(0).choices
    ids = [id for _ in range(200) if not (id := "".join(draw(alphabet, k=length))).isdigit()]
    texts = [
        frame % (prefix + id) for id in ids for frame in ('<tool_call id="%s">', '{"tool_call_id": "%s"}')
    ]
    assert [text for text in texts if scan(text)] == []
    assert [id for id in ids if Scanner().scan(prefix + id, label="tool_call_id")] == []
