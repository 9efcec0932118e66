"""Secrets, IP addresses, plates, handles and foreign ids."""

import pytest

from tests.detection.marks import rescan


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
