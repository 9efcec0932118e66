"""Replies that are cut off, malformed or empty."""

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from lc_middleware_kit import (
    ApprovalMiddleware,
    LimitsMiddleware,
    ResilienceMiddleware,
    conversation,
    invoke_agent,
)
from lc_middleware_kit.testing import tool_call
from tests.provider_server import Fault, Reply
from tests.providers.agents import Bank, spare

PAY = tool_call("transfer", amount=120000)


def test_a_call_that_was_cut_off_never_runs(server, client, turn):
    bank = Bank(server.model(client), spare())
    server.script = [Reply("振り込みます", [tool_call("transfer", amount=5), PAY], is_cut=True), "はい"]
    reply = turn(bank.agent, "12万円を振り込んで")
    assert (reply.error.code, bank.paid, len(server.requests), bank.failures) == ("reply_truncated", [], 1, 0)
    assert reply.truncated
    assert turn(bank.agent, "次", reply.thread_id).message == "はい"


@pytest.mark.parametrize("layer", [ApprovalMiddleware, LimitsMiddleware])
def test_any_of_the_kits_layers_stops_a_cut_call(server, turn, layer):
    def transfer(amount: int = 1):
        """Transfers money."""
        pytest.fail("It ran.")

    server.script = Reply(calls=[PAY], is_cut=True)
    agent = create_agent(
        server.model("anthropic"), [transfer], middleware=[layer()], checkpointer=InMemorySaver()
    )
    assert turn(agent, "振り込んで").error.code == "reply_truncated"


def test_a_malformed_call_never_runs_and_is_asked_for_again(server, client, turn):
    if client == "anthropic" and not turn.is_streamed:
        pytest.skip("unstreamed, its arguments are always an object")
    bank = Bank(server.model(client), max_retries=1)
    server.script = [*[Reply("振り込みます", [PAY], is_malformed=True)] * 3, PAY, "済みました"]
    reply = turn(bank.agent, "12万円を振り込んで")
    assert (reply.error.code, bank.paid, bank.failures) == ("invalid_tool_call", [], 0)
    assert (turn(bank.agent, "もう一度", reply.thread_id).message, bank.paid) == ("済みました", [120000])


@pytest.mark.parametrize(
    "cut", [Reply("途中まで", is_cut=True), Reply(thinking="考え中", is_cut=True)], ids=["text", "thought"]
)
def test_a_reply_that_was_cut_off_says_so_and_is_not_retried(server, client, turn, cut):
    bank = Bank(server.model(client), spare())
    server.script = [cut, "続きです"]
    reply = turn(bank.agent, "長く書いて")
    last = conversation(bank.agent, reply.thread_id)[-1]
    assert (reply.status, reply.truncated, last.text, len(server.requests)) == (
        "success",
        True,
        cut.text,
        1,
    )
    assert turn(bank.agent, "続けて", reply.thread_id).message == "続きです"


class Amount(BaseModel):
    amount: int


@pytest.mark.parametrize(
    ("strategy", "cut"),
    [
        (ToolStrategy, Reply(calls=[tool_call("Amount", amount=120000)], is_cut=True)),
        (ProviderStrategy, Reply('{"amount": 12', is_cut=True)),
    ],
    ids=["tool", "provider"],
)
def test_a_structured_reply_that_was_cut_off_is_not_used(server, client, turn, strategy, cut):
    server.script = cut
    agent = create_agent(
        server.model(client), response_format=strategy(Amount), middleware=[ResilienceMiddleware()]
    )
    assert (turn(agent, "いくら？").error.code, len(server.requests)) == ("reply_truncated", 1)


def test_an_empty_reply_after_a_tool_is_no_error(server, client, turn):
    bank = Bank(server.model(client), spare())
    for second_try in (Reply(""), Fault(400), "済みました"):
        server.script = [PAY, Reply(""), second_try, "はい"]
        reply = turn(bank.agent, "振り込んで")
        assert (reply.status, reply.tools_run, bank.failures) == ("success", ["transfer"], 0)
        assert turn(bank.agent, "次", reply.thread_id).message == "はい"
    assert (reply.message, bank.reasons("fallback")) == ("済みました", [])


def test_half_an_emoji_fails_no_turn(server, client, call, connect, tmp_path):
    def read() -> str:
        """Reads a page."""
        return "晴れ\ud83d"

    server.script = [tool_call("read"), "晴れです\ud83d", "はい"]
    saver = connect(str(tmp_path / "threads.sqlite"))
    agent = create_agent(
        server.model(client), [read], middleware=[ResilienceMiddleware()], checkpointer=saver
    )
    assert call(invoke_agent, agent, "天気は？", "1").message.startswith("晴れです")
    assert call(invoke_agent, agent, "次", "1").message == "はい"
    assert "晴れ\ufffd" in server.requests[1].text
