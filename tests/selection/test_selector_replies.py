"""Every form in which a selector model may give its answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage

from lc_middleware_kit.selection.reply import read_names

KNOWN = {"get_weather", "search", "send-mail", "calculate", "calendar.list", "天気予報", "getStock"}
BOTH = ["get_weather", "search"]


def calling(name, **args):
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": "1"}])


@pytest.mark.parametrize(
    "text",
    [
        '{"tools": ["get_weather", "search"]}',
        '```json\n{"tools": ["get_weather", "search"]}\n```',
        'はい、こちらです: {"tools": ["get_weather", "search"]} 以上です [1]。',
        'Like {"tools": ["first_name"]}, so: {"tools": ["get_weather", "search"]}',
        '{"tools": ["get_weather", "search"]}\nI left out ["the rest"].',
        '{"tools": ["get_weather", "search"]}\nOthers needed: []',
        '<think>["calculate"] maybe</think>["get_weather", "search"]',
        '<tool_call>{"name": "ToolSelectionResponse", "arguments": {"tools": ["get_weather", "search"]}}',
        '{"tools": [{"name": "get_weather", "arguments": {"city": "大阪"}}, {"name": "search"}]}',
        '{"tools": [{"name": "get_weather", "parameters": ["city"]}, {"name": "search"}]}',
        '{"tools": "get_weather, search"}',
        '{"tools": ["get_weather", "invented", null, 3, "get_weather", "search"]}',
        '{"result": {"tool_names": ["get_weather", "search"]}}',
        '{"tools": ["get_weather", "search"',
        "{'tools': ['get_weather', 'search']}",
        "｛＂tools＂：［＂ｇｅｔ＿ｗｅａｔｈｅｒ＂，＂Search＂］｝",
        "get_weather, search",
        "get_weather search",
        "get_weather、search",
        "get_weatherとsearchを使います。",
        "Tools: get_weather and search.",
        "1. **get_weather**: for the forecast\n2. **search** - for the rest",
        "- functions.get_weather\n- GET WEATHER\n- search (just in case)",
        "I would use `get_weather` and then `search`.",
    ],
)
def test_names_are_read_from_text(text):
    assert read_names(AIMessage(text), KNOWN) == BOTH


@pytest.mark.parametrize("name", sorted(KNOWN))
@pytest.mark.parametrize("form", ["{}", '["{}"]', "「{}」を使います"])
def test_any_spelling_of_a_name_is_read(name, form):
    assert read_names(AIMessage(form.format(name)), KNOWN) == [name]


@pytest.mark.parametrize("tools", [BOTH, '["get_weather", "search"]', "get_weather,search"])
def test_names_are_read_from_any_tool_call(tools):
    assert read_names(calling("Whatever", tools=tools), KNOWN) == BOTH


def test_a_call_of_the_tool_itself_chooses_it():
    assert read_names(calling("get_weather", city="大阪"), KNOWN) == ["get_weather"]


def test_names_are_read_from_a_broken_tool_call_beside_text():
    broken = {"name": "ToolSelectionResponse", "args": '{"tools": ["get_weather", "search"', "id": "1"}
    assert read_names(AIMessage("選びます。", invalid_tool_calls=[broken]), KNOWN) == BOTH


@pytest.mark.parametrize("reply", [AIMessage('{"tools": []}'), AIMessage("[]"), calling("Answer", tools=[])])
def test_an_empty_list_chooses_nothing(reply):
    assert read_names(reply, KNOWN) == []


@pytest.mark.parametrize(
    "reply",
    [
        AIMessage(""),
        AIMessage("晴れです。"),
        AIMessage("I cannot search for that or calculate it."),
        AIMessage("- [ ] look outside"),
        AIMessage('{"tools": ["invented"]}'),
        AIMessage('{"tools": null}'),
        AIMessage('{"errors": []}'),
        AIMessage("[" * 100_000),
        calling("Answer", tools=7),
        calling("Answer"),
    ],
)
def test_nonsense_is_told_from_an_empty_choice(reply):
    assert read_names(reply, KNOWN) is None


@given(st.lists(st.sampled_from([*'{}[]":,\\ 1', '"tools"', "search", "1e999", "9" * 5000])).map("".join))
def test_no_reply_raises_or_invents(text):
    assert set(read_names(AIMessage(text), KNOWN) or ()) <= KNOWN
