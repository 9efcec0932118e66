"""One cause has one outcome, on every client."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage

from lc_middleware_kit import (
    PIIGuardMiddleware,
    SummaryMiddleware,
    conversation,
    invoke_agent,
    protect,
    stream_agent,
)
from lc_middleware_kit.testing import ScriptedChatModel
from tests.provider_server import HANG, REQUEST_ID, Fault, Reply
from tests.providers.agents import SPARE, Bank, spare
from tests.providers.errors import errors, overflow, stream_errors, throttled

# By reason: the requests made, the failures counted against the model, and the code if no model answers.
OUTCOMES = {
    **dict.fromkeys(
        [
            "connection",
            "server_error",
            "overloaded",
            "rate_limit",
            "timeout",
            "empty_reply",
            "incomplete_stream",
        ],
        (2, 2, "model_unavailable"),
    ),
    **dict.fromkeys(
        ["authentication", "permission_denied", "model_not_found", "billing"], (1, 1, "model_auth")
    ),
    "invalid_request": (1, 0, "invalid_request"),
    "context_overflow": (1, 0, "context_overflow"),
    "refusal": (1, 0, "model_refused"),
}


def test_each_error_has_its_reason_and_outcome(server, client, turn):
    bank = Bank(server.model(client), max_retries=1, failure_threshold=1000)
    steps = [*errors(client), *(stream_errors(client) if turn.is_streamed else ())]
    found, before = [], 0
    for step, _ in steps:
        server.script, server.requests = step, []
        error = turn(bank.agent, "こんにちは").error
        reason = error.detail.partition("(")[2].partition(")")[0]
        found.append((step, reason, (len(server.requests), bank.failures - before, error.code)))
        before = bank.failures
    assert found == [(step, reason, OUTCOMES[reason]) for step, reason in steps]


def test_all_but_a_refusal_goes_to_the_next_model(server, client):
    bank = Bank(server.model(client), spare(), max_retries=0, failure_threshold=1000)
    for step, reason in errors(client):
        server.script = step
        assert (invoke_agent(bank.agent, "こんにちは").message == SPARE) == (reason != "refusal"), step


def test_the_providers_own_delay_is_waited_for(server, client, turn):
    server.script = [throttled(client, 37), "はい"]
    bank = Bank(server.model(client))
    assert (turn(bank.agent, "こんにちは").message, bank.clock.sleeps) == ("はい", [37])


def test_the_detail_names_the_request(server, client):
    server.script = Fault(500)
    detail = invoke_agent(Bank(server.model(client)).agent, "こんにちは").error.detail
    assert (len(server.requests), REQUEST_ID in detail) == (3, client != "gemini")


def test_a_boto_client_keeps_its_own_retries_outside_the_agent(server):
    model = server.bedrock(client=server.bedrock(max_retries=1).client)
    server.script = [Fault(500), Fault(500), "回復"]
    assert invoke_agent(Bank(model, max_retries=0).agent, "こんにちは").error.code == "model_unavailable"
    assert model.invoke("こんにちは").text == "回復"


@pytest.mark.parametrize("is_resilient", [True, False])
def test_an_overflow_gets_one_summary(server, client, is_resilient):
    server.script = [overflow(client), "はい"]
    summary = SummaryMiddleware(ScriptedChatModel(["要約です"]))
    model = server.model(client)
    agent = (
        Bank(model, middleware=[summary]).agent if is_resilient else create_agent(model, middleware=[summary])
    )
    history = {"messages": ["前の話", AIMessage("そうですね"), "続けて"]}
    assert agent.invoke(history, {"configurable": {"thread_id": "1"}})["messages"][-1].text == "はい"
    assert "要約です" in server.requests[-1].text


def test_a_message_that_failed_stays_and_the_thread_goes_on(server, client, call):
    agent = Bank(server.model(client)).agent
    for step in (Fault(400), overflow(client), Reply(refusal=True)):
        server.script = lambda request, step=step: step if "困った文" in request.text else "はい"
        failed = call(invoke_agent, agent, "困った文")
        assert (failed.status, call(invoke_agent, agent, "次", failed.thread_id).message) == ("error", "はい")
        assert [message.text for message in call(conversation, agent, failed.thread_id)] == [
            "困った文",
            "次",
            "はい",
        ]


def test_a_thread_that_is_full_goes_on_without_its_older_half(server, client):
    def script(request):
        return overflow(client) if request.text.count("番目の話") > 12 else Reply("はい", thinking="考え中")

    server.script, agent = script, Bank(server.model(client)).agent
    said = [f"<{number}>番目の話。" + "あ" * 50 for number in range(15)]
    assert [invoke_agent(agent, text, "1").status for text in said] == [
        *["success"] * 12,
        "error",
        *["success"] * 2,
    ]
    assert ["<0>" in server.requests[-1].text, "<11>" in server.requests[-1].text] == [False, True]
    assert [message.text for message in conversation(agent, "1") if message.type == "human"] == said


@pytest.mark.parametrize("threshold", [1, 5])
def test_an_outage_with_a_small_fallback_costs_the_thread_nothing(server, threshold):
    agent = Bank(
        server.model("anthropic"), server.model("openai"), max_retries=0, failure_threshold=threshold
    ).agent
    invoke_agent(agent, "最初の話" * 100, "1")
    server.script = lambda request: Fault(503) if request.provider == "anthropic" else overflow("openai")
    assert {invoke_agent(agent, "次の話", "1").error.code for _ in range(2)} == {"model_unavailable"}
    server.script = "はい"
    invoke_agent(agent, "どう？", "1")
    assert (server.requests[-1].text.count("次の話"), "最初の話" in server.requests[-1].text) == (2, True)


def test_a_bad_setting_is_not_held_against_the_message(server):
    server.script = [Fault(400, body={"error": {"message": "Unsupported.", "param": "temperature"}}), "はい"]
    agent = Bank(server.model("openai")).agent
    assert [invoke_agent(agent, text, "1").status for text in ("最初の話", "次")] == ["error", "success"]
    assert "最初の話" in server.requests[-1].text


def test_a_filter_that_objects_to_an_earlier_reply_does_not_end_the_thread(server):
    server.script = lambda request: Fault(400, "content_filter") if "過激" in request.text else "過激な返事"
    agent = Bank(server.model("azure")).agent
    statuses = [invoke_agent(agent, "こんにちは", "1").status for _ in range(5)]
    assert statuses == ["success", "error", "error", "error", "success"]


def test_a_protected_model_does_not_retry_by_itself(server, client):
    server.script = Fault(500)
    agent = Bank(protect(server.model(client), guard=PIIGuardMiddleware()), max_retries=0).agent
    assert (invoke_agent(agent, "こんにちは").error.code, len(server.requests)) == ("model_unavailable", 1)


def test_a_stream_may_outlast_the_timeout_and_silence_may_not(server, client, call):
    bank = Bank(server.model(client), spare(), timeout=1, max_retries=0)
    server.script = [Reply("長い返事" * 24, drip=0.05), HANG]
    replies = [call.collect(stream_agent, bank.agent, "こんにちは")[-1].response.message for _ in range(2)]
    assert (replies, bank.reasons("fallback")) == (["長い返事" * 24, SPARE], ["timeout"])


def test_only_a_deadline_that_was_set_ends_a_stream(server, call):
    server.script = Reply("長い返事" * 5000, drip=0.01)
    agent = Bank(server.model("openai"), deadline=0.3).agent
    assert call.collect(stream_agent, agent, "こんにちは")[-1].response.error.code == "model_unavailable"


def test_async_calls_of_a_blocking_client_do_not_queue(server):
    together = threading.Barrier(4, timeout=20)
    server.script = lambda _: (together.wait(), "はい")[1]
    agent = Bank(server.model("bedrock"), max_retries=0).agent

    async def four_at_once():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        asked = (agent.ainvoke({"messages": ["やあ"]}, {"configurable": {"thread_id": n}}) for n in "abcd")
        return [result["messages"][-1].text for result in await asyncio.gather(*asked)]

    assert asyncio.run(four_at_once()) == ["はい"] * 4
