"""A data frame is masked by column, however it is printed."""

import json
from datetime import date

import pandas as pd
import pytest

from lc_middleware_kit.detection import scan

COLUMNS = {
    "氏名": ["東　葵", "鵤 奏介", "Nguyễn Văn An"],
    "ｶﾅ": ["ｱｽﾞﾏ ｱｵｲ", "ｲｶﾙｶﾞ ｿｳｽｹ", "ｸﾞｴﾝ ﾊﾞﾝ ｱﾝ"],
    "生年月日": [date(1975, 4, 9), date(1962, 7, 30), date(2001, 12, 1)],
    "残高": [2480000, 1985000, 7300412],
    "口座番号": [1234567, 5520918, 7654321],
    "入社日": [date(2015, 4, 1), date(2010, 4, 1), date(2024, 10, 1)],
}
ORIENTS = ["columns", "index", "records", "split", "table"]
FORMS = {
    "str": str,
    "to_string": lambda frame: frame.to_string(),
    "no index": lambda frame: frame.to_string(index=False),
    "wrapped": lambda frame: frame.to_string(line_width=40),
    "named index": lambda frame: frame.set_index("口座番号").to_string(),
    "transposed": lambda frame: frame.T.to_string(),
    "to_csv": lambda frame: frame.to_csv(),
    "to_html": lambda frame: frame.to_html(),
    "in json": lambda frame: json.dumps({"result": frame.to_string()}),
    "series": lambda frame: "\n".join(str(frame[name]) for name in frame),
    "rows": lambda frame: str(list(frame.itertuples())),
    **{f"to_json {orient}": lambda frame, orient=orient: frame.to_json(orient=orient) for orient in ORIENTS},
    **{
        f"to_dict {orient}": lambda frame, orient=orient: str(frame.to_dict(orient))
        for orient in ["dict", "list", "series", "split", "tight", "records", "index"]
    },
}
pytestmark = pytest.mark.filterwarnings("ignore:.*epoch")


def frame_of(dates, copies, index):
    frame = pd.concat([pd.DataFrame(COLUMNS)] * copies, ignore_index=True)
    for name in ("生年月日", "入社日"):
        frame[name] = dates(frame[name])
    return frame.set_axis([f"C{row:03}" for row in frame.index]) if index else frame


def assert_masked_by_column(text, rows):
    counts = pd.Series([found.type for found in scan(text)]).value_counts().to_dict()
    assert counts == {"person_name": 2 * rows, "date_of_birth": rows, "bank_account": rows}
    for found in reversed(scan(text)):
        text = text[: found.start] + "X" + text[found.end :]
    assert [piece for piece in ("葵", "鵤", "Văn", "ｱ", "1975", "5520918", "16623") if piece in text] == []
    assert text.count("7300412") == rows / 3


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("dates", [list, pd.to_datetime], ids=["date", "Timestamp"])
@pytest.mark.parametrize(("copies", "index"), [(1, False), (1, True), (7, False)])
def test_every_form_is_masked_by_column(form, dates, copies, index):
    with pd.option_context("display.max_columns", None):
        assert_masked_by_column(form(frame_of(dates, copies, index)), 3 * copies)


def test_columns_that_are_aligned_by_display_width():
    with pd.option_context("display.unicode.east_asian_width", True):
        assert_masked_by_column(frame_of(pd.to_datetime, 1, False).to_string(), 3)


def test_markdown_as_pandas_writes_it():
    text = (
        "|    | 氏名   | 生年月日            |    口座番号 |\n|---:|:-------|:---------|------:|\n"
        "|  0 | 鵤     | 1975-04-09 00:00:00 | 1.23457e+06 |\n"
    )
    assert [text[found.start : found.end] for found in scan(text)] == ["鵤", "1975-04-09", "1.23457e+06"]


def test_values_with_no_header_are_typed_by_what_they_are():
    frame = frame_of(pd.to_datetime, 1, False)
    frame["氏名"] = ["山田 太郎", "鵤 奏介", "佐藤 花子"]
    text = frame[["氏名", "生年月日", "入社日"]].to_json(orient="values", force_ascii=False)
    assert [found.type for found in scan(text)] == ["person_name", "date_of_birth"] * 3


@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame.to_string(justify="left"),
        lambda frame: frame.set_index(["2024年売上", "full name"]).to_string(),
        lambda frame: "\n\n".join(frame[[name]].to_string() for name in frame),
        lambda frame: "\n".join(frame[[name]].to_csv(index=False) for name in frame),
        lambda frame: "\n".join(frame[name].to_json(orient="split", force_ascii=False) for name in frame),
        lambda frame: f"結果は次の通りです:\n{frame.to_string()}\n以上 3件です。",
    ],
    ids=["left", "two indexes", "one column", "one column of csv", "series in json", "in prose"],
)
def test_headers_with_spaces_and_years(form):
    people = {
        "full name": ["東 葵", "鵤 奏介", "John Smith"],
        "account number": [1234567, 5520918, 7654321],
        "住所": ["本郷町45-2", "本郷町45-3", "柏市西町7-2"],
    }
    text = form(pd.DataFrame({"2024年売上": [2480000, 1985000, 7300412], **people}))
    found = {text[found.start : found.end] for found in scan(text)}
    assert found == {str(value) for values in people.values() for value in values}
