"""The tagger's corpus has sentences like these, so they guard against regressions and measure nothing."""

from pathlib import Path

import pytest

from lc_middleware_kit.detection import data, scan
from lc_middleware_kit.detection._names.features import LONGEST
from lc_middleware_kit.detection._names.lexicon import UNKNOWN, look_up, name_parts
from tests.detection.marks import rescan


@pytest.mark.parametrize(
    "parts",
    [
        ("田中", "", "太郎"),
        ("田中", "　", "太郎"),
        ("林", " ", "葵"),
        ("五十嵐", "", "健太郎"),
        ("佐々木", "", "希"),
        ("髙橋", "", "陽翔"),
        ("一ノ瀬", " ", "翔"),
        ("山田", "", "君子"),
        ("鈴木", "", "さくら"),
        ("森", "", "あすか"),
        ("井上", " ", "作右衛門"),
        ("葛\U000e0100城", "", "美咲"),
        ("ヤマダ", " ", "タロウ"),
        ("ヤマダ", "", "タロウ"),
        ("ﾔﾏﾀﾞ", " ", "ﾀﾛｳ"),
        ("やまだ", " ", "はなこ"),
        ("ジョン", "・", "スミス"),
        ("Taro", " ", "Yamada"),
        ("YAMADA", "/", "TARO"),
        ("Emily", " ", "Carter"),
    ],
    ids="".join,
)
@pytest.mark.parametrize("frame", ["{}", "昨日は{}と会った", "資料（{}）"])
def test_a_full_name_counts_anywhere_and_is_split(parts, frame):
    text = frame.format("".join(parts))
    [found] = scan(text)
    assert text[found.start : found.end] == "".join(parts)
    assert [text[start:end] for start, end in found.parts] == [parts[0], parts[2]]


@pytest.mark.parametrize(
    "marked",
    [
        "⟦person_name:田中⟧さんに返信して",
        "⟦person_name:石川⟧ 様",
        "⟦person_name:鈴木⟧殿",
        "氏名：⟦person_name:アリ ハッサン⟧",
        "お名前：⟦person_name:たかなし こうへい⟧",
        "⟦person_name:山 田　太 郎⟧ 様",
        "⟦person_name:tanaka⟧さん",
        "Surname ⟦person_name:HIRATA⟧",
        "氏名：⟦person_name:김민수⟧",
        "⟦person_name:東⟧課長",
        "営業部⟦person_name:山本⟧部長",
        "総務の⟦person_name:林⟧です",
        "⟦person_name:千葉⟧と申します",
        "担当：⟦person_name:森⟧",
        "出席者：⟦person_name:南⟧、⟦person_name:長野⟧、⟦person_name:堀⟧",
        "父の⟦person_name:茂⟧が入院した",
        "[10:02] ⟦person_name:山口⟧: 見ます",
        "⟦person_name:ゆうこ⟧ちゃんと⟦person_name:スミス⟧さん",
        "Mr. ⟦person_name:Sato⟧ and ⟦person_name:Kimura⟧-san",
        "⟦person_name:K.ナカジマ⟧様",
        "⟦person_name:石川啓介⟧が来た。⟦person_name:石川⟧の鞄は黒い。",
        "氏名：⟦person_name:見本 花子⟧",
        "氏名 ⟦person_name:NGUYEN VAN AN⟧ 国籍 ベトナム",
        "氏名：⟦person_name:山田太郎⟧ 住所：未定",
        '{"last_name": "⟦person_name:東⟧", "name": "⟦person_name:石川⟧", "company_name": "松井"}',
        "⟦person_name:原⟧に会議室の件を聞いておいて",
        "⟦person_name:松本⟧の直近のメールを要約して",
        "⟦person_name:ゆうこ⟧に「遅れる」ってLINEして",
        "娘の⟦person_name:ひなた⟧が熱を出した",
        "From: ⟦person_name:川口⟧\ncc: ⟦person_name:中野⟧, ⟦person_name:上田⟧",
        "よろしくお願いいたします。\n\n⟦person_name:市川⟧",
        "⟦person_name:太田⟧）据え置きで",
        "⟦person_name:西⟧と⟦person_name:北村⟧で現地確認",
        "昨日は⟦person_name:みっちゃん⟧とランチ",
        "⟦person_name:オバマ⟧前大統領",
        "⟦person_name:垣根涼介⟧の小説",
        "長女の⟦person_name:恵美子⟧の婿",
        "⟦person_name:內田 亮⟧と⟦person_name:김민수⟧様",
        "氏 名  ⟦person_name:小 林  誠 一⟧",
        "ふりがな：⟦person_name:うえち あんえい⟧",
        "⟦person_name:Nguyen Thi Mai⟧さん、⟦social_handle:@kenta.suzuki⟧ です",
        "⟦person_name:佐藤⟧(営)・⟦person_name:林⟧(技)",
        "⟦person_name:高木⟧ご夫妻と⟦person_name:ひろし⟧おじさん",
        "Meeting with ⟦person_name:Yamashita⟧ and ⟦person_name:Okabe⟧",
        "⟦person_name:森⟧の分も予約して",
        "見積は⟦person_name:秋元⟧、契約は⟦person_name:大原⟧、請求は⟦person_name:柳田⟧が持ちます。",
        "水曜が⟦person_name:森⟧です",
        "⟦person_name:まなみ⟧、明日ひま？",
        "受講者：⟦person_name:リー・ウェイ⟧",
    ],
)
def test_a_lone_name_is_found_by_its_context(marked):
    assert rescan(marked) == marked


def test_a_lone_name_has_no_parts():
    assert [found.parts for found in scan("田中さん")] == [()]


@pytest.mark.parametrize(
    "text",
    [
        "石川の天気を教えて",
        "松井証券の株価",
        "ニュートン法で解く",
        "山口県から松本駅まで",
        "株式会社田中 御中",
        "お客様、皆様、奥様、担当者様、4名様",
        "たくさんの仕様が同様にさまざまな高さまで",
        "森の中に小さな池と泉がある",
        "誠にありがとうございます",
        "助かります。ちなみに、朝食は付きますか",
        "12月上旬の2日目",
        "旧仕様で一二〇〇万円",
        "大和サンプルの在庫",
        '{"from": "成田", "to": "福岡"}',
        "氏名：未入力\n氏名は必須です",
        '{"name": "search_docs"} {"name": "りんご"} {"name": "週次レポート"}',
        "Microsoft Teams と Visual Studio Code",
        "メール・カレンダー・ファイルを同期",
        "宮城に資料を郵送する場合の日数は？",
        "大宮に新しい相談窓口ができました",
        "福岡から報告された障害",
        "初代社長と元副会長",
        "@property と @media",
        "川口と上田の人口を比べて",
        "お名前（カナ）",
        "Made with Python in Kyoto",
        "Claudeに聞いて。Ask Claude about AI",
        "お礼のメールを書いて",
        "秋の予定とタスクの確認",
        "今は秋です",
        "副看護師長さんへ",
        "法第五条第十一項に規定する",
        "第八条ただし書",
        "この配列はミュータブルです",
        "デザイナーさんに頼みます",
        "So Monday is fine.",
        "奥様と大家さんと神様",
        "長崎ちゃんぽんとすっぽん",
        "お子様は何名様でしょうか",
    ],
)
def test_ordinary_talk_stays_readable(text):
    assert scan(text) == []


@pytest.mark.parametrize(
    "marked",
    [
        "⟦person_name:前田⟧氏によると",
        "⟦person_name:森田⟧宅に届けて",
        "Mr.⟦person_name:Kanda⟧",
        "This is ⟦person_name:Karen⟧",
        "Good job, ⟦person_name:Kanako⟧.",
        "⟦person_name:ベン⟧、資料を見て。",
        "I asked ⟦person_name:Daisuke⟧ to call ⟦person_name:Mbeki⟧.",
        "新任の⟦person_name:Suresh Raghunathan⟧が着任",
        "09:15\t⟦person_name:みなみ⟧\tおはようございます",
        "鍵は⟦person_name:ともぴー⟧に渡した",
        "搬入は⟦person_name:鵤⟧が担当",
        "受付 Ns⟦person_name:柏葉⟧",
        "ﾌﾘｺﾐ ⟦person_name:ｼﾖｳｼﾞ ｷﾖｳｺ⟧ 12,000",
        "⟦person_name:猪狩 紬⟧（⟦person_name:いがり つむぎ⟧）",
        "祖母の⟦person_name:大河内ウタ⟧が入院",
        "契約者 ⟦person_name:片桐 誠⟧（⟦date_of_birth:1973年4月9日⟧）",
        "氏 名 ⟦person_name:鷺 ノ 宮  奏 介⟧",
        "⟦person_name:Jose\u0301⟧さんと⟦person_name:𠮷田⟧さん",
    ],
)
def test_names_in_english_in_kana_and_in_no_dictionary(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize("surname", [*"森林南東西畑関原星泉", "佐藤", "長野", "千葉", "五十嵐", "纐纈"])
@pytest.mark.parametrize("frame", ["{}さんには私から伝えます", "{}様", "明日は{}部長が不在です"])
def test_a_surname_with_a_title_is_a_name_whatever_else_it_means(surname, frame):
    marked = frame.format(f"⟦person_name:{surname}⟧")
    assert rescan(marked) == marked


@pytest.mark.parametrize("name", ["田中太郎", "Emily Carter", "ジョン・スミス"])
def test_a_name_is_found_once_and_whole_where_two_windows_meet(name):
    for length in range(LONGEST - 210, LONGEST - 170):
        text = (
            f"{('本日は晴天です。' * (length // 8)).rjust(length)}{name}さんに送る。"
            + "本日は晴天です。" * 40
        )
        assert [text[found.start : found.end] for found in scan(text)] == [name]


@pytest.mark.parametrize(
    "odd", ["\ud83d", "\ufdfa" * 5000, "㌀" * 5000, "\U0010ffff", "\x00", "ー" * 5000], ids=len
)
def test_odd_characters_hide_no_name(odd):
    text = f"{odd}。田中さんに返信して"
    assert text[slice(*scan(text)[-1][1:3])] == "田中"


def test_a_doubtful_word_counts_if_the_text_has_it_as_a_name():
    assert scan("福島の予算") == []
    marked = "⟦person_name:福島 健一⟧さんが候補です。⟦person_name:福島⟧の予算"
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("佐々木希", ["佐々木", "希"]),
        ("垣根涼介", ["垣根", "涼介"]),
        ("林葵", ["林", "葵"]),
        ("山 田  太 郎", ["山 田", "太 郎"]),
        ("Sugiyama, Naoki", ["Sugiyama", "Naoki"]),
        *[(name, []) for name in ("長谷川", "健太郎", "勅使河原", "スミス", "Yamada", "김민수")],
    ],
)
def test_a_name_is_cut_between_surname_and_given_name(name, parts):
    assert [name[start:end] for start, end in name_parts(name, 0, len(name))] == parts


def test_the_lexicon_ignores_case_and_accents():
    assert look_up("SATŌ") == look_up("sato") != UNKNOWN
    assert look_up("田中").odds > 0 > look_up("会議").odds
    assert look_up("") == look_up("zzxqj\U0010ffff") == UNKNOWN


def test_the_shipped_data_is_small():
    assert sum(path.stat().st_size for path in Path(data.__file__).parent.glob("*.*z")) < 15_000_000
