import json
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from lc_middleware_kit.detection import KnownValues, Scanner, scan

FRAGMENTS = """
    田中 太郎 さん 様 部長 ヤマダ ・ ﾀﾞ ﾞ ゆうこ Taro Yamada K. 東京都 港区 芝 市 丁目 番地 ビル
    〒 の ー 一 〇 ㍻ ㈱ № 生年月日 年 月 日 生まれ 氏名 電話 口座 保険証 記号 番号 住所
    090 1234 5678 03 1 +81 + ( ) - . , : " ' | @ example.jp a \\ \\u \\n \\u7530 \\ud842
    %E7%94%B0 % %4 &amp; &#30000; &# ; <tr> <td> [ ], EMAIL_K7Q2MX \u200b \ud800 İ 𠮷
    { } [ ] = ; name password PIN LINE ID N: ADR: 品川 300 あ 12-34 114.160.22.9 ... --- dtype: ドット
"""
PIECES = st.sampled_from([*FRAGMENTS.split(), " ", "\n", "\t", "　"]) | st.text(max_size=2)
AWKWARD = st.lists(PIECES, max_size=30).map("".join)
PROSE = st.sampled_from(
    ["", "こちらは", "確認しました。", "至急", "メモ：", "「", "」", "です", "まで", "请联系", "\n"]
)
GAPS = st.sampled_from(["", *"-‐‑–—―−－ーｰ 　の・"])
SCRIPTS = st.sampled_from(["0123456789", "０１２３４５６７８９", "〇一二三四五六七八九"])


def digits(count):
    return st.text("0123456789", min_size=count, max_size=count)


def my_number(body):
    remainder = sum(
        int(digit) * weight for digit, weight in zip(body, (6, 5, 4, 3, 2, 7, 6, 5, 4, 3, 2), strict=True)
    )
    number = body + str(0 if remainder % 11 <= 1 else 11 - remainder % 11)
    return "my_number", [number[:4], number[4:8], number[8:]]


def card(body):
    total = sum(sum(divmod(int(digit) * (2 - index % 2), 10)) for index, digit in enumerate(body))
    number = body + str(-total % 10)
    return "credit_card", [number[index : index + 4] for index in range(0, 16, 4)]


VALID = st.one_of(
    st.tuples(st.sampled_from(["070", "080", "090"]), digits(3), digits(4)).map(
        lambda parts: ("phone_number", [parts[0], "2" + parts[1], parts[2]])
    ),
    # Twelve digits that begin with 19 or 20 may be a timestamp.
    digits(11).filter(lambda body: len(set(body)) > 1 and body[:2] not in ("19", "20")).map(my_number),
    digits(14).map(lambda body: card("4" + body)),
)


@given(VALID, GAPS, SCRIPTS, PROSE, PROSE, st.booleans())
def test_any_spelling_of_a_valid_number_is_found(valid, gap, script, before, after, escaped):
    type, groups = valid
    value = gap.join(groups).translate(str.maketrans("0123456789", script))
    if escaped:
        before, value, after = (json.dumps(part)[1:-1] for part in (before, value, after))
    assert [found[:3] for found in scan(before + value + after)] == [(type, len(before), len(before + value))]


def assert_well_formed(text, findings):
    assert all(0 <= found.start < found.end <= len(text) for found in findings)
    assert all(one.end <= two.start for one, two in pairwise(findings))
    for found in findings:
        edges = [found.start, *(edge for part in found.parts for edge in part), found.end]
        assert edges == sorted(edges)
        assert len(found.parts) != 1
        assert all(start < end for start, end in found.parts)


@given(AWKWARD, st.none() | AWKWARD)
def test_any_text_gives_sorted_disjoint_spans(text, label):
    assert_well_formed(text, Scanner().scan(text, label=label))


HEADERS = st.sampled_from(["氏名", "name", "住所", "city", "tel", "birth_day", "password", "x", ""])


@given(st.lists(AWKWARD, max_size=5), HEADERS)
def test_any_column_gives_spans_within_each_value(values, label):
    for value, findings in zip(values, Scanner().scan_column(values, label=label), strict=True):
        assert_well_formed(value, findings)


@given(
    st.lists(HEADERS, min_size=1, max_size=4),
    st.lists(st.lists(PIECES, max_size=8).map("".join), max_size=4),
    st.sampled_from([",", "\t", " | ", " ", "  "]),
    st.sampled_from([1, 40]),
)
def test_any_table_gives_sorted_disjoint_spans(header, row, delimiter, copies):
    text = "\n".join(map(delimiter.join, [header, *[row] * copies]))
    assert_well_formed(text, scan(text))


@given(AWKWARD, st.lists(PIECES, max_size=5))
def test_any_known_values_give_sorted_disjoint_spans(text, values):
    known = KnownValues()
    for value in values:
        known.add(value, "person_name")
    assert_well_formed(text, known.find(text))


@given(st.lists(AWKWARD, max_size=3), st.booleans())
def test_replacing_findings_never_breaks_json(values, ensure_ascii):
    text = json.dumps(values, ensure_ascii=ensure_ascii)
    for found in reversed(scan(text)):
        text = text[: found.start] + "X" + text[found.end :]
    assert len(json.loads(text)) == len(values)
