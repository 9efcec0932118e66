import pytest
from langchain_core.messages import AIMessage
from pydantic import BaseModel

from lc_middleware_kit.testing import FakeClock, ScriptedChatModel, ScriptExhaustedError, tool_call


class Search(BaseModel):
    query: str


def test_follows_its_script_and_records_requests(call):
    model = ScriptedChatModel(["はい", tool_call("Search", query="天気"), ConnectionError()])
    assert call(model.invoke, "こんにちは").text == "はい"
    assert call(model.with_structured_output(Search).invoke, "調べて") == Search(query="天気")
    with pytest.raises(ConnectionError):
        call(model.invoke, "もう一度")
    with pytest.raises(ScriptExhaustedError, match="3 steps"):
        call(model.invoke, "まだ？")
    assert [(c.last.text, c.tools) for c in model.calls[:2]] == [("こんにちは", []), ("調べて", ["Search"])]


def test_streamed_chunks_add_up_to_the_reply(call):
    thinking = {"type": "thinking", "thinking": "考え中", "signature": "s"}
    reply = AIMessage([thinking, "天気を調べます"], tool_calls=[tool_call("Search", query="東京の天気")])
    first, *rest = call.collect(ScriptedChatModel([reply], chunk_size=2).stream, "天気は？")
    whole = sum(rest, first)
    assert len(rest) > 5
    assert whole.text == "天気を調べます"
    assert whole.content[0] == {**thinking, "index": 0}
    assert whole.tool_calls[0]["args"] == {"query": "東京の天気"}


def test_a_function_works_from_the_placeholders_it_is_sent():
    model = ScriptedChatModel(lambda sent: " ".join(sent.placeholders("person_name")))
    reply = model.invoke("TONAME_483_920さん u483920@hidden.example NAME_483¦2 NAME_483 PERSON_NAME_K7Q2MX")
    assert reply.text == "NAME_483_920 NAME_483 PERSON_NAME_K7Q2MX"


def test_the_fake_clock_moves_instead_of_waiting(call):
    clock = FakeClock(start=0)
    call(clock.sleep, 3600)
    clock.advance(1)
    assert (clock.monotonic(), clock.time(), clock.sleeps) == (3601, 3601, [3600])
