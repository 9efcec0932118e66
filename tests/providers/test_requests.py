"""What each model is sent. The server rejects what its provider would, and that fails a test."""

import asyncio
import re
from itertools import permutations, product

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import dynamic_prompt
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool

from lc_middleware_kit import (
    LoggingToolSelectorMiddleware,
    PIIGuardMiddleware,
    ResilienceMiddleware,
    SummaryMiddleware,
    conversation,
    create_tool_selector_agent,
    invoke_agent,
    protect,
    stream_agent,
)
from lc_middleware_kit.privacy.requests import SYSTEM_NOTE
from lc_middleware_kit.testing import FakeClock, ScriptedChatModel, tool_call
from tests.conftest import Caller
from tests.provider_server import CLIENTS, Fault, Reply
from tests.providers.agents import Bank, Override

THREAD = {"configurable": {"thread_id": "1"}}
LONG = "出張の予定について相談しています。" * 60


def pay(amount, call_id=None, thinking="考え中"):
    return Reply("振り込みます", [{**tool_call("transfer", amount=amount), "id": call_id}], thinking=thinking)


def summary():
    return SummaryMiddleware(ScriptedChatModel(lambda _: "要約です"), summarize_at=600, keep=("messages", 3))


@pytest.mark.parametrize(("main", "other"), list(product(CLIENTS, repeat=2)))
def test_a_tool_loop_moves_to_another_provider_and_back(server, main, other):
    """With the guard, and a summary in the second turn. The four ways to run rotate among the pairs."""
    way = CLIENTS.index(main) + CLIENTS.index(other)
    fallback = getattr(server, other)() if main == other else server.model(other)
    layers = [PIIGuardMiddleware(), summary()]
    bank = Bank(server.model(main), fallback, middleware=layers, system_prompt="丁寧に", max_retries=0)
    for text in ("rin@example.com に振り込んで", LONG):
        server.script = [
            pay(1),
            Fault(503),
            pay(2),
            pay(3),
            Fault(503),
            Reply("済みました", thinking="考え中"),
        ]
        server.requests = []
        assert _run(bank.agent, text, is_async=way % 2, is_streamed=way % 4 > 1).message == "済みました"
        assert [request.provider for request in server.requests] == [main, main, other, main, main, other]
        assert all(f"{amount}円を振り込みました" in server.requests[-1].text for amount in (1, 2, 3))
        assert not any("rin@example.com" in request.text for request in server.requests)
    server.script = "はい"
    assert invoke_agent(bank.agent, "次", "1").message == "はい"
    assert ("要約です" in server.requests[-1].text, bank.paid) == (True, [1, 2, 3] * 2)


def _run(agent, text, *, is_async, is_streamed):
    with asyncio.Runner() as runner:
        call = Caller(runner if is_async else None)
        if is_streamed:
            return call.collect(stream_agent, agent, text, "1")[-1].response
        return call(invoke_agent, agent, text, "1")


@pytest.mark.parametrize("output_version", [None, "v1"])
def test_thinking_is_kept_until_a_summary_and_not_past_it(server, client, turn, output_version):
    model = server.model(client, **({"output_version": output_version} if output_version else {}))
    bank = Bank(model, middleware=[summary()])
    server.script = [
        pay(1),
        Reply("済みました", thinking="考え中"),
        pay(2, thinking="新しい考え"),
        "済みました",
    ]
    assert [turn(bank.agent, text, "1").message for text in (LONG, "もう一度")] == ["済みました"] * 2
    _, before, _, after = (request.text for request in server.requests)
    thinks = client not in ("openai", "azure") and (client, output_version) != ("gemini", "v1")
    assert ("考え中" in before, "新しい考え" in after) == (thinks, thinks)
    assert ("要約です" in after, "考え中" in after) == (True, False)


@pytest.mark.parametrize("thinking", ["", "考え中"])
def test_a_stored_response_is_named_only_to_its_account_and_not_past_a_summary(server, turn, thinking):
    main = server.model("responses", use_previous_response_id=True)
    other = server.model("azure", use_responses_api=True, use_previous_response_id=True)
    bank = Bank(main, other, middleware=[summary()], max_retries=0)
    server.script = [
        pay(1, thinking=thinking),
        Fault(503),
        pay(2, thinking=thinking),
        "済みました",
        "はい",
        "はい",
    ]
    assert [turn(bank.agent, text, "1").status for text in (LONG, "次", "その次")] == ["success"] * 3
    continues = ["previous_response_id" in request.body for request in server.requests]
    assert continues == [False, True, False, True, False, True]
    assert "要約です" in server.requests[4].text


@pytest.mark.parametrize(
    "call_id", ["call_0", "chatcmpl-tool-" + "0123456789abcdef" * 4, "functions.transfer:0"]
)
def test_call_ids_are_rewritten_in_the_request_alone(server, client, call_id):
    bank = Bank(server.model(client))
    server.script = [pay(1, call_id), pay(2, call_id), pay(3, call_id), "済みました"]
    assert invoke_agent(bank.agent, "振り込んで", "1").message == "済みました"
    assert re.findall(r"(\d)円", server.requests[-1].text) == ["1", "2", "3"]
    assert {m.tool_call_id for m in conversation(bank.agent, "1") if m.type == "tool"} == {call_id}


def test_a_history_from_elsewhere_is_accepted(server, client):
    twice = [{"name": "transfer", "args": {"amount": amount}, "id": "call_0"} for amount in (1, 2)]
    history = [
        SystemMessage("最初の指示"),
        HumanMessage("振り込んで"),
        AIMessage("", tool_calls=twice),
        *(ToolMessage(f"{amount}円", tool_call_id="call_0") for amount in (1, 2)),
        AIMessage(
            "振り込みます", invalid_tool_calls=[{"name": "transfer", "args": "{", "id": "bad", "error": None}]
        ),
        SystemMessage("途中の指示"),
        HumanMessage("どう？"),
        AIMessage(""),
        HumanMessage("もしもし"),
    ]
    agent = Bank(server.model(client), system_prompt="丁寧に").agent
    assert agent.invoke({"messages": history}, THREAD)["messages"][-1].text == "OK"
    assert all(
        text in server.requests[0].text for text in ("丁寧に", "最初の指示", "途中の指示", "1円", "2円")
    )


@dynamic_prompt
def polite(request):
    return "丁寧に"


@pytest.mark.parametrize(
    "prompt", [{}, {"system_prompt": "丁寧に desk@example.com"}, {"middleware": [polite]}]
)
def test_the_guard_alone_sends_one_system_message(server, prompt):
    layers = [PIIGuardMiddleware(), *prompt.get("middleware", ())]
    agent = protect(create_agent(server.model("openai"), **prompt | {"middleware": layers}))
    agent.invoke({"messages": [SystemMessage("担当は rin@example.com"), "こんにちは"]})
    system, _ = (message["content"] for message in server.requests[0].body["messages"])
    assert ("担当は" in system, "rin@" in system, SYSTEM_NOTE in system) == (True, False, True)
    assert ("丁寧に" in system, "desk@example.com" in system) == (bool(prompt), "system_prompt" in prompt)


SETTINGS = {
    "anthropic": {"max_tokens": 321, "parallel_tool_calls": False, "cache_control": {"type": "ephemeral"}},
    "openai": {
        "max_completion_tokens": 321,
        "parallel_tool_calls": False,
        "seed": 1,
        "temperature": 0.5,
        "strict": True,
    },
    "responses": {"max_output_tokens": 321, "reasoning": {"effort": "low"}},
    "azure": {"max_tokens": 321, "stop": ["。"], "top_p": 0.5, "seed": 1},
    "bedrock": {"max_tokens": 321, "temperature": 0.5, "request_metadata": {"team": "a"}},
    "gemini": {"max_output_tokens": 321, "thinking_budget": 0, "seed": 1},
}


@pytest.mark.filterwarnings("ignore:.*gemini-2.5-flash")
@pytest.mark.parametrize(("main", "other"), list(permutations(CLIENTS, 2)))
def test_settings_are_translated_or_dropped(server, main, other):
    settings = Override(model_settings=SETTINGS[main], tool_choice="transfer")
    server.script = [Fault(503), "はい"]
    agent = Bank(server.model(main), server.model(other), middleware=[settings], max_retries=0).agent
    assert invoke_agent(agent, "こんにちは").message == "はい"
    assert [request.provider for request in server.requests] == [main, other]
    assert re.search(r'okens": 321', server.requests[1].text)


def test_a_model_that_cannot_reason_gets_no_reasoning_items(server):
    server.script = [pay(1), Fault(503), "済みました"]
    agent = Bank(server.model("responses"), server.model("responses", model="gpt-4o"), max_retries=0).agent
    assert invoke_agent(agent, "振り込んで").message == "済みました"
    assert ["考え中" in request.text for request in server.requests] == [False, True, False]


def test_bedrocks_cache_points_go_no_further(server):
    prompt = SystemMessage([{"type": "text", "text": "丁寧に"}, {"cachePoint": {"type": "default"}}])
    server.script = [Fault(503), "はい"]
    agent = Bank(server.model("bedrock"), server.model("azure"), system_prompt=prompt, max_retries=0).agent
    assert invoke_agent(agent, "こんにちは").message == "はい"


def many_tools(count):
    about = {f"report_{number}": f"Report number {number}." for number in range(count - 1)}
    return [
        tool(name, description=text)(lambda: "")
        for name, text in (about | {"weather": "天気を調べる"}).items()
    ]


@pytest.mark.parametrize("question", ["天気は？", "zzz"])
def test_a_fallback_gets_the_best_tools_that_it_can_take(server, question):
    server.script = lambda request: Fault(529) if request.provider == "anthropic" else "はい"
    layers = [
        LoggingToolSelectorMiddleware(max_candidates=500, always_include=["report_198"]),
        ResilienceMiddleware(max_retries=0),
    ]
    agent = create_tool_selector_agent(
        server.model("anthropic"),
        many_tools(200),
        fallback_models=[server.model("openai")],
        middleware=layers,
    )
    assert invoke_agent(agent, question).message == "はい"
    *_, main, fallback = (request.tools for request in server.requests)
    assert (len(main), len(fallback), "report_198" in fallback) == (200, 128, True)
    assert ("weather" in fallback) == (question != "zzz")


def test_a_selector_and_a_summariser_follow_the_agent_to_its_fallback(server, call):
    def script(request):
        if request.provider == "anthropic" and is_down:
            return Fault(529)
        return "weather" if request.tools == ["ToolSelectionResponse"] else "はい"

    def providers(text):
        server.requests = []
        assert call(invoke_agent, agent, text, "1").message == "はい"
        return [request.provider for request in server.requests]

    server.script, is_down, clock, main = script, True, FakeClock(), server.model("anthropic")
    layers = [
        ResilienceMiddleware(failure_threshold=1, clock=clock),
        SummaryMiddleware(main, summarize_at=600),
    ]
    agent = create_tool_selector_agent(
        main, many_tools(9), fallback_models=[server.model("openai")], middleware=layers
    )
    assert providers(LONG) == ["anthropic", "anthropic", "openai"]
    assert providers("天気は？") == ["openai"] * 3
    assert server.requests[-1].tools == ["weather"]
    is_down = False
    clock.advance(30)
    assert [providers("天気は？") for _ in range(2)] == [["openai", "anthropic"], ["anthropic"] * 2]
