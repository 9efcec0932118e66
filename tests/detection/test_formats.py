"""Tables, JSON and escaped text."""

import csv
import html
import io
import json
from urllib.parse import quote

import pytest

from lc_middleware_kit.detection import Recognizer, Scanner, scan
from tests.detection.marks import parse, rescan, show

# Only its column says what each of these values is.
ROWS = [
    ["氏名", "伝票番号", "個人番号", "口座番号", "金額", "生年月日", "入社日"],
    ["東", "1234-5678-9018", "123456789012", "1234567", "2480000", "1990/4/5", "2015/4/1"],
    ["南", "1234-5678-9018", "234567890123", "23456", "1985000", "1985/12/1", "2010/4/1"],
]
EXPECTED = [
    (type, row[column])
    for row in ROWS[1:]
    for column, type in {0: "person_name", 2: "my_number", 3: "bank_account", 5: "date_of_birth"}.items()
]


def delimited(rows, **options):
    output = io.StringIO()
    csv.writer(output, **options).writerows(rows)
    return output.getvalue()


def markdown(rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def found_in(text):
    return [(found.type, text[found.start : found.end]) for found in scan(text)]


def replaced(text):
    for found in reversed(scan(text)):
        text = text[: found.start] + "X" + text[found.end :]
    return text


TABLES = {
    "csv": delimited(ROWS),
    "quoted": delimited(ROWS, quoting=csv.QUOTE_ALL),
    "semicolons": delimited(ROWS, delimiter=";"),
    "tsv": delimited(ROWS, delimiter="\t"),
    "old mac": delimited(ROWS, lineterminator="\r"),
    "byte order mark": "\ufeff" + delimited(ROWS),
    "title and empty rows": delimited(
        [["社員名簿（2026年度）", "", ""], [], ROWS[0], [], ROWS[1], [""] * 7, ROWS[2]]
    ),
    "two-line cell": delimited(
        [[*row[:1], "a,\nb" if n else "備考", *row[1:]] for n, row in enumerate(ROWS)]
    ),
    "markdown": "# 名簿\n\n" + markdown(ROWS),
    "line of spaces": delimited([*ROWS[:2], ["  "], ROWS[2]]),
    "sql": f"INSERT INTO t ({', '.join(ROWS[0])}) VALUES {tuple(ROWS[1])}, {tuple(ROWS[2])};",
    "aligned": "\n".join("  ".join(row) for row in ROWS),
    "html": "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in ROWS),
    "lists": json.dumps(ROWS, ensure_ascii=False),
    "records": json.dumps(
        [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]], ensure_ascii=False, indent=1
    ),
    "csv in json": json.dumps({"content": delimited(ROWS)}, ensure_ascii=False),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_header_labels_its_column(table):
    assert found_in(table) == EXPECTED


@pytest.mark.parametrize(
    "marked",
    [
        "氏名,⟦person_name:東⟧\n口座番号,⟦bank_account:1234567⟧\n金額,2480000",
        "支店,口座番号,金額\n渋谷支店,⟦bank_account:1234567⟧,1\n予約,⟦bank_account:7654321⟧,2",
        "| 氏名 | ⟦person_name:東⟧ |\n| 口座番号 | ⟦bank_account:1234567⟧ |",
        "口座番号,金額\n⟦bank_account:1234567⟧,1\n金額,口座番号\n2480000,⟦bank_account:7654321⟧",
        "書類種別,書類番号\n運転免許証,⟦drivers_license:341135866820⟧\n請求書,341135866820",
        '個人番号,金額\n"⟦my_number:123,456,789,012⟧","2,480,000"\n⟦my_number:123456789012⟧.0,1',
        "生年月日,入社日\n⟦date_of_birth:32968⟧,42095",
        "金額,住所\n2480000,⟦address:港区芝公園4-2-8⟧",
        '備考,口座番号\n"一行目\n二行目",⟦bank_account:1234567⟧',
    ],
    ids=[
        "form",
        "cells that end in a label",
        "form in markdown",
        "two tables",
        "vague header",
        "number formats",
        "day serial",
        "amount before address",
        "two-line first cell",
    ],
)
def test_other_layouts(marked):
    assert rescan(marked) == marked


NOTE = '田中太郎さん\n東京都港区芝公園4-2-8 あおばビル5F\n090-1234-5678\t"taro@example.jp"\n𠮷田さん'
VALUES = ["田中太郎", "東京都港区芝公園4-2-8 あおばビル5F", "090-1234-5678", "taro@example.jp", "𠮷田"]
ESCAPES = {
    "json": lambda text: json.dumps(text)[1:-1],
    "json twice": lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    "percent": quote,
    "entities": lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode(),
}


@pytest.mark.parametrize("escape", ESCAPES.values(), ids=ESCAPES)
def test_escaped_values_are_found_with_their_escapes_whole(escape):
    assert [value for _, value in found_in(escape(NOTE))] == list(map(escape, VALUES))


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_replacing_findings_leaves_json_valid(ensure_ascii):
    text = json.dumps({"note": NOTE, "path": "C:\\new\\taro@example.jp"}, ensure_ascii=ensure_ascii)
    assert json.loads(replaced(text))["note"] == 'Xさん\nX\nX\t"X"\nXさん'


def test_replacing_findings_leaves_csv_its_shape():
    rows = [["住所", "階"], ["港区芝公園4-2-8 あおばビル6F", "7F"], ["港区芝公園4-2-8", "あおばビル"]]
    assert list(csv.reader(io.StringIO(replaced(delimited(rows))))) == [
        rows[0],
        ["X", "X"],
        ["X", "X"],
    ]


@pytest.mark.parametrize(
    ("label", "marked"),
    [
        ("name", "⟦person_name:林⟧"),
        ("name", "週次レポート"),
        ("lastName", "⟦person_name:東⟧"),
        ("電話", "⟦phone_number:3456-7890⟧"),
        ("ＴＥＬ（自宅）", "⟦phone_number:3456-7890⟧"),
        ("account_number", "⟦bank_account:1234567⟧"),
        ("birthday", "⟦date_of_birth:1990-04-05⟧"),
        ("zip", "⟦postal_code:1000001⟧"),
        ("tracking_number", "1234-5678-9018"),
        ("memo", "⟦my_number:1234-5678-9018⟧"),
        ("山田太郎", "1234567"),
    ],
)
def test_a_label_counts_as_a_json_key(label, marked):
    assert rescan(marked, lambda text: Scanner().scan(text, label=label)) == marked


def column(values, label=None, scanner=None):
    return [
        show(value, found)
        for value, found in zip(values, (scanner or Scanner()).scan_column(values, label=label), strict=True)
    ]


@pytest.mark.parametrize(
    ("label", "marked"),
    [
        (
            "cust_nm",
            ["⟦person_name:鵤⟧", "", "⟦person_name:김민준⟧", "未定", "⟦person_name:鵤⟧", "西村電装株式会社"],
        ),
        ("x1", ["⟦person_name:山田 太郎⟧", "⟦person_name:鵤 奏介⟧", "⟦person_name:佐藤 花子⟧"]),
        ("address.city", ["⟦address:柏市⟧", "", "⟦address:Leeds⟧"]),
        ("ShippingCity", ["⟦address:柏市⟧", "⟦address:港区⟧"]),
        ("住所_建物名", ["⟦address:青葉ハイツ203⟧", "なし"]),
        ("住所（市区町村）", ["⟦address:柏市⟧", "⟦address:港区⟧"]),
        ("city", ["柏市", "港区"]),
        ("x1", ["千葉", "山口", "石川"]),
        ("Account.Name", ["松井", "本田"]),
        ("Contact.Name", ["⟦person_name:松井⟧", "⟦person_name:Chidi Nwosu⟧"]),
        ("birth_day", ["⟦date_of_birth:1975-04-09⟧ 00:00:00", "⟦date_of_birth:-234316800000⟧", "NaT"]),
        ("postal_cd", ["⟦postal_code:２７７００３１⟧", "⟦postal_code:600001⟧.0"]),
        ("口座番号", ["⟦bank_account:1234567⟧", "解約済み ⟦phone_number:090-3847-2915⟧"]),
        ("memo", ["⟦person_name:田中⟧さんへ", "a\x1eb ⟦email:a@example.jp⟧", "氏名,額\n⟦person_name:東⟧,1"]),
        ("memo", ["\\u001e ⟦email:a@example.jp⟧", "090-1234-", "5678"]),
        (None, ["123456789018", "123456789012", "123456789013", "123456789014", "123456789015"]),
        (None, []),
    ],
)
def test_a_column_is_typed_from_its_label_and_values_together(label, marked):
    assert column([parse(value)[0] for value in marked], label) == marked


def test_a_column_meets_recognizers_cell_by_cell():
    scanner = Scanner([], [Recognizer("room", pattern="^[0-9]+$")])
    assert column(["12", "a 3", "４"], scanner=scanner) == ["⟦room:12⟧", "a 3", "⟦room:４⟧"]


@pytest.mark.parametrize("values", ["text", [1]])
def test_a_column_holds_text(values):
    with pytest.raises(TypeError, match="sequence of str"):
        Scanner().scan_column(values)


def test_a_long_table_is_read_as_a_short_one():
    header = "氏名,x,住所,y,書類種別,書類番号,備考,会社名,金額\n"
    row = (
        "⟦person_name:鵤 奏介⟧,⟦postal_code:277-0031⟧,⟦address:柏市西町7-2⟧,⟦address:青葉ハイツ203⟧,"
        "運転免許証,⟦drivers_license:341135866820⟧,"
        "⟦person_name:田中⟧さんへ ⟦phone_number:090-3847-2915⟧,松井,2480000\n"
    )
    for copies in (2, 100):
        assert rescan(header + row * copies) == header + row * copies
