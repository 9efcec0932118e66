"""Secrets, IP addresses, plates, handles and foreign ids."""

import random
from string import ascii_letters, digits

import pytest

from lc_middleware_kit.detection import PII_TYPES, Scanner, scan
from tests.detection.marks import load_sample, rescan, score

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
        "会議室の鍵、番号は⟦secret:4471⟧だよ",
        "OP: パスワードをどうぞ\n客: ええと、たしか ⟦secret:hanako0512⟧ だったと思います",
        "秘密の質問の答えは「⟦secret:ひまわり⟧」です",
        "合言葉は「⟦secret:山と川⟧」",
        "The wifi password is ⟦secret:sunflowerfield⟧, help yourself.",
        "my password is ⟦secret:correct-horse-battery-staple⟧ lol",
        "Can you reset it? The old one was ⟦secret:Autumn2025!⟧ and it expired.",
        "SMSで届いた数字は ⟦secret:482913⟧ です",
        "The code they texted me is ⟦secret:771204⟧.",
        "I'm ⟦social_handle:mika.draws⟧ on Instagram, and ⟦social_handle:mikadraws88⟧ on Twitch.",
        "find me on insta: ⟦social_handle:bluefoxtrot⟧",
        "インスタやってる？\nやってるよ、⟦social_handle:yuki_no_hi⟧ で検索して",
        "LINE教えて\n⟦social_handle:takkun0903⟧",
        "The post by ⟦social_handle:@night_owl⟧ went viral.",
        "フィリピン人実習生のSSS番号は ⟦national_id:34-1234567-8⟧ です",
        "Her Italian tax code is ⟦national_id:RSSMRA85T10A562S⟧.",
        "マレーシアのIC: ⟦national_id:880101-14-5566⟧",
        "What's your social?\n⟦national_id:412689051⟧",
        "車のナンバー教えてください\n⟦license_plate:12-34⟧です",
        "The van with reg ⟦license_plate:AB12 CDE⟧ is blocking the gate.",
        "これ使って ⟦secret:9f8Kq2LmZx7Vb1Nc4Rt6Yh3Wd5Sa0PeU⟧ APIが叩けるはず",
        "パスワード、⟦secret:momotaro⟧ にしといたよ",
        "バックアップコードです\n⟦secret:4821-9930⟧\n⟦secret:7705-1648⟧",
        "GitHub: ⟦social_handle:twren-dev⟧\nNotice: none",
        "中国向けの出荷は 20261104 の便、インボイス INV-20261104-01、HSコード 8471.30-000。",
        "ログイン画面でエラー E4012 が出ます。Chrome 131、端末は PC-00412、チケットは INC0048217 です。",
        "車で10-15分です。駐車場は 09-18 時。トラックの型式は ABC-1234。",
        "契約の解除は 2026年 4月、違約金 33000 円、問い合わせは 0570 から。",
        "ZIPは ⟦secret:mitsumori0412⟧ で開きます",
        "ライン追加して！⟦social_handle:kenken_0505⟧",
        "My Discord tag is ⟦social_handle:NightOwl⟧",
        "YouTubeチャンネルは ⟦social_handle:@KenCamp⟧ です",
        "https://github.com/⟦social_handle:tkymd⟧ と https://github.com/rails/rails",
        "Set max_tokens to 4096.",
        "パスワードの件は内線 2201 か、注文番号 Ab12cd34 で。",
    ],
)
def test_a_topic_marks_the_words_around_it_that_have_its_shape(marked):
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


def test_scores_hold_on_the_development_text():
    result = score(load_sample("codes"), scan, set(PII_TYPES) - {"person_name"})
    assert result.precision >= 0.95
    assert result.recall >= 0.92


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
