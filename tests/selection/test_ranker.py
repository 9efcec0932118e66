import json
import subprocess
import sys
from pathlib import Path
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.tools import ToolRuntime
from langchain_core.tools import StructuredTool, Tool, tool
from pydantic import BaseModel, Field

from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.selection.ranker import ToolRanker

DESCRIPTIONS = {
    "t_note": "Keep a note.",
    "t_mail": "宛先を指定してメールを送信します。",
    "t_quote": "見積書を作成します。",
    "t_postal": "Look up the postal code of an address.",
    "t_people": "Find a person by name.",
    "t_nodes": "Resize a cluster.",
    "t_train": "Train times between two stations.",
    "t_course": "Enrol in a training.",
    "t_servers": "サーバーを再起動します。",
    "t_board": "ダッシュボードを開きます。",
    "t_lecture": "講演を録画します。",
    "t_weather": "Get the weather forecast for a city.",
}
TOOLS = [{"name": name, "description": description} for name, description in DESCRIPTIONS.items()]


@pytest.fixture(scope="module")
def ranker():
    return ToolRanker()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("メールを送って", "t_mail"),
        ("ﾒｰﾙ送って", "t_mail"),
        ("お見積りをください", "t_quote"),
        ("サーバが重い", "t_servers"),
        ("レクチャーの様子", "t_lecture"),
        ("forecasting", "t_weather"),
        ("ＷＥＡＴＨＥＲ", "t_weather"),
        ("大阪の天気は？", "t_weather"),
        ("あした傘いる？", "t_weather"),
        ("郵便番号を調べて", "t_postal"),
        ("reboot it", "t_servers"),
        ("クラスタを大きく", "t_nodes"),
        ("dashboards", "t_board"),
        ("研修", "t_course"),
        ("電車", "t_train"),
        (" t_people ", "t_people"),
        pytest.param("あ" * 100_000 + "。天気は？", "t_weather", id="long"),
    ],
)
def test_finds_the_tool_however_the_query_is_worded(ranker, call, query, expected):
    assert call(ranker.rank, query, TOOLS)[0] == expected


@pytest.mark.parametrize(("name", "floor"), [("office_ja", 0.9), ("services_ja", 0.6), ("platform_en", 0.7)])
def test_recall_on_the_bundled_sets_and_few_wrong_shortlists(ranker, name, floor):
    tools, rows = (
        [
            json.loads(line)
            for line in (Path(__file__).parent / "ranking_data" / name / file).read_bytes().splitlines()
        ]
        for file in ("tools.jsonl", "queries.jsonl")
    )
    found = wrong = 0
    for row in rows:
        arguments, right = (row["query"], tools, row.get("history", ())), set(row["tools"])
        found += len(right.intersection(ranker.rank(*arguments)[:3])) / len(right)
        wrong += right.isdisjoint(ranker.shortlist(*arguments, limit=3) or right)
    assert found / len(rows) >= floor
    assert wrong / len(rows) <= 0.05


@settings(max_examples=60)
@given(query=st.text(st.characters()), history=st.lists(st.text(), max_size=3))
def test_any_text_gives_every_name_once(ranker, query, history):
    assert sorted(ranker.rank(query, TOOLS, history)) == sorted(DESCRIPTIONS)


def test_ties_keep_the_catalogue_order(ranker):
    assert ranker.rank("", TOOLS) == list(DESCRIPTIONS)
    assert ranker.rank("", TOOLS[::-1]) == list(DESCRIPTIONS)[::-1]


def test_an_empty_catalogue(ranker, call):
    assert call(ranker.rank, "天気", [], ["メール"]) == []
    assert call(ranker.shortlist, "天気", [], limit=3) is None


@pytest.mark.parametrize(
    ("query", "history"),
    [
        ("じゃあ大阪は？", ["東京の天気は？"]),
        ("What about Osaka?", ["Weather in Tokyo"]),
        ("明日も", ["メールを送って", "東京の天気は？", "ありがとう"]),
        ("那覇は？", ["東京の天気は？", "大阪は？", "京都は？", "神戸は？", "札幌は？"]),
        ("天気は？", ["見積書を作成してメールで送信、宛先は見積の担当者", "見積書をメールで送信"]),
    ],
)
def test_the_latest_topic_leads(ranker, call, query, history):
    assert call(ranker.shortlist, query, TOOLS, history, limit=1) == ["t_weather"]


@pytest.mark.parametrize(
    ("query", "history"),
    [
        ("", []),
        ("こんにちは", []),
        ("盆栽の剪定", []),
        pytest.param("盆栽を検索して確認", [], id="only generic words match"),
        pytest.param("天気に合う盆栽の剪定と肥料", [], id="most words cannot be translated"),
        pytest.param("盆栽を剪定したい", ["東京の天気は？"], id="an old topic is no signal for a new one"),
    ],
)
def test_no_shortlist_without_a_signal(ranker, call, query, history):
    assert call(ranker.shortlist, query, TOOLS, history, limit=3) is None


def test_a_shortlist_is_the_head_of_the_ranking(ranker, call):
    assert call(ranker.shortlist, "天気", TOOLS, limit=4) == ranker.rank("天気", TOOLS)[:4]


@pytest.mark.parametrize(
    ("query", "history", "expected"),
    [
        ("u483920@hidden.exampleに", [], "t_mail"),
        ("ADDRESS_483920の天気", [], "t_weather"),
        ("NAME_483_920さんに見積", [], "t_quote"),
        ("PERSON_NAME_K7Q2MXさんのも", ["見積を作って"], "t_quote"),
    ],
)
def test_placeholders_do_not_mislead(ranker, query, history, expected):
    assert ranker.shortlist(query, TOOLS, history, limit=1) == [expected]


def test_examples_teach_words_that_descriptions_lack():
    ranker = ToolRanker(examples={"t_course": ["盆栽の剪定を習いたい"], "not_in_this_catalogue": ["盆栽"]})
    assert ranker.shortlist("盆栽を剪定する", TOOLS, limit=1) == ["t_course"]


class Pet(BaseModel):
    kind: Literal["axolotl", "gecko"]
    age: int = Field(description="Moults so far")


@tool
def decorated(pet: Pet, runtime: ToolRuntime) -> str:
    """Feed."""


def plain(harpsichord: str) -> str:
    """Tune."""


class Origami(BaseModel):
    """Fold."""


FORMS = [
    TOOLS[0],
    decorated,
    plain,
    Origami,
    Tool(name="single", description="Juggle.", func=str),
    StructuredTool(
        name="mcp", args_schema={"properties": {}}, metadata={"mcp": {"server": {"name": "zeppelin"}}}
    ),
    {"type": "function", "function": {"name": "openai", "description": "Knit."}},
    {"name": "anthropic", "input_schema": {"properties": {"description": {"description": "Yodel."}}}},
    {"toolSpec": {"name": "bedrock", "description": "Whittle.", "inputSchema": {"json": {}}}},
    {"title": "schema", "type": "object", "properties": {"tangerine": {"type": "string"}}},
    {"type": "code_interpreter"},
    {"type": "bash_20250124", "name": "bash"},
    {"url_context": {}},
]


@pytest.mark.parametrize(
    ("query", "expected"),
    {
        "gecko": "decorated",
        "moults": "decorated",
        "harpsichord": "plain",
        "fold": "Origami",
        "juggle": "single",
        "zeppelin": "mcp",
        "knit": "openai",
        "yodel": "anthropic",
        "whittle": "bedrock",
        "tangerine": "schema",
        "interpreter": "code_interpreter",
        "Bash": "bash",
        "context": "url_context",
    }.items(),
)
def test_reads_every_form_of_tool(ranker, query, expected):
    assert ranker.rank(query, FORMS)[0] == expected


@pytest.mark.parametrize("form", ["tool", "dict", "function"])
def test_a_description_edited_in_place_is_noticed(ranker, call, form):
    def edited():
        """Knit."""

    spec = {"name": "edited", "description": "Knit."}
    subject = {"tool": tool(edited), "dict": {"type": "function", "function": spec}, "function": edited}[form]
    tools = [*TOOLS, subject]
    assert call(ranker.shortlist, "yodel", tools, limit=1) is None
    edited.__doc__ = spec["description"] = "Yodel."
    if form == "tool":
        subject.description = "Yodel."
    assert call(ranker.shortlist, "yodel", tools, limit=1) == ["edited"]


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: ToolRanker(embeddings="openai:text-embedding-3-small"), "Embeddings instance"),
        (lambda: ToolRanker(examples=["天気"]), "must map"),
        (lambda: ToolRanker(examples={"t_weather": "天気"}), "t_weather.*list of strings"),
        (lambda: ToolRanker(examples={plain: ["天気"]}), "tool name"),
        (lambda: ToolRanker().rank(None, TOOLS), "`query`"),
        (lambda: ToolRanker().rank("天気", TOOLS, "大阪"), "`history`"),
        (lambda: ToolRanker().rank("天気", ["t_weather"]), "Cannot rank this str"),
        (lambda: ToolRanker().rank("天気", [{"description": "Nameless."}]), "with a name"),
        (lambda: ToolRanker().rank("天気", [{"type": "object", "properties": {}}]), "with a name"),
        (lambda: ToolRanker().shortlist("天気", TOOLS, limit=0), "^limit must"),
        (lambda: ToolRanker().as_retriever(k=0), "^k must"),
    ],
)
def test_misuse_names_its_cause(misuse, cause):
    with pytest.raises(ConfigurationError, match=cause):
        misuse()


def test_heavy_libraries_load_on_first_use():
    script = """
import sys
from lc_middleware_kit.selection.ranker import ToolRanker
ranker = ToolRanker()
assert not {"sudachipy", "snowballstemmer", "lc_middleware_kit.selection.engine"} & set(sys.modules)
ranker.rank("weather", [{"name": "get_weather"}])
assert "sudachipy" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
