"""The three scenarios with the demo's tools: on the scripted model, and through both real clients."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import SystemMessage, ToolMessage, convert_to_messages

from examples.demo import (
    Research,
    catalogue_script,
    email_demo,
    mail_script,
    research_script,
    resilient_demo,
    selector_demo,
)
from lc_middleware_kit import create_resilient_agent, invoke_agent, resume_agent, stream_agent
from lc_middleware_kit.testing import LeakCheck, ModelCall
from tests.provider_server import Fault, ProviderServer

ADDRESS = "taro.tanaka@example.co.jp"
PERSONAL = [ADDRESS, "田中", "太郎", "03-5550-0142"]


def as_model_call(request):
    """A request as it came over the wire, in the form that a script reads."""
    messages = [SystemMessage(request.body["system"])] if "system" in request.body else []
    for message in request.body["messages"]:
        blocks = message["content"] if isinstance(message.get("content"), list) else []
        results = [block for block in blocks if block["type"] == "tool_result"]
        messages += [ToolMessage(block["content"], tool_call_id=block["tool_use_id"]) for block in results]
        if uses := [block for block in blocks if block["type"] == "tool_use"]:
            calls = [{"name": use["name"], "args": use["input"], "id": use["id"]} for use in uses]
            message = {**message, "tool_calls": calls}
        rest = [block for block in blocks if block["type"] == "text"]
        if rest or not results:
            messages += convert_to_messages([{**message, "content": rest} if blocks else message])
    return ModelCall(messages, request.tools)


def following(script):
    return lambda request: script(as_model_call(request))


@pytest.fixture
def server(monkeypatch):
    with ProviderServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(
    params=[None, "anthropic:claude-sonnet-4-6", "openai:gpt-4o-mini"], ids=lambda m: m or "scripted"
)
def model(request, server):
    yield request.param
    assert bool(server.requests) == bool(request.param)


@pytest.fixture
def mail(model, server):
    server.script = following(mail_script)
    return email_demo(model)


@pytest.fixture
def research(model, server):
    server.script = following(research_script)
    return resilient_demo(model)


@pytest.fixture
def selector(model, server):
    server.script = following(catalogue_script)
    return selector_demo(model)


def names(demo, kind):
    return [event.name for event in demo.log.events(kind=kind)]


def test_a_reply_goes_to_the_real_address_that_no_model_saw(mail, server, call):
    with LeakCheck(PERSONAL, log=mail.log) as check:
        paused = call(invoke_agent, mail.agent, "田中さんに返信して", config=check.config)
        [approval] = paused.approvals
        assert (paused.status, approval.args["to"], mail.toolbox.outbox) == ("pending_approval", ADDRESS, [])
        assert approval.args["body"].startswith("田中様")
        answer = {"approval_id": approval.id, "config": check.config}
        done = call(resume_agent, mail.agent, "approve", paused.thread_id, **answer)
        call(resume_agent, mail.agent, "approve", paused.thread_id, **answer)
        check.look("the wire", [request.text for request in server.requests])
    assert (done.status, done.message) == ("success", f"{ADDRESS} に送信しました。")
    assert done.tools_run == ["list_emails", "read_email", "send_email"]
    assert mail.toolbox.outbox == [approval.args]


def test_a_rejection_brings_a_new_draft_and_an_edit_is_what_is_sent(mail, call):
    paused = call(invoke_agent, mail.agent, "田中さんに返信して")
    thread, [first] = paused.thread_id, paused.approvals
    redrafted = call(resume_agent, mail.agent, "reject", thread, approval_id=first.id, reason="もっと丁寧に")
    [second] = redrafted.approvals
    assert "平素より" in second.args["body"]
    edited = {**second.args, "to": "office@example.com"}
    done = call(resume_agent, mail.agent, "edit", thread, approval_id=second.id, args=edited)
    assert done.message == "office@example.com に送信しました。"
    assert mail.toolbox.outbox == [edited]


def test_a_typed_number_is_blocked_and_the_thread_goes_on(mail, server, call):
    typed = {
        "090-1234-5678 に連絡して": "phone_number",
        "０９０ー１２３４ー５６７８に連絡して": "phone_number",
        "マイナンバーは 1234 5678 9018 です": "my_number",
    }
    for message, pii_type in typed.items():
        blocked = call(invoke_agent, mail.agent, message, "thread")
        assert (blocked.status, blocked.pii_type) == ("pii_blocked", pii_type)
    assert server.requests == names(mail, "model_call") == []
    *pieces, last = call.collect(stream_agent, mail.agent, "佐藤さんのメールを読んで", "thread")
    assert "丸の内9-9-9" in last.response.message
    assert "".join(piece.text for piece in pieces) == last.response.message


def test_a_failed_tool_is_retried(research, call):
    reply = call(invoke_agent, research.agent, "緑茶の動向と売上を調べて")
    assert reply.status == "success"
    assert "輸出" in reply.message
    assert "146万円" in reply.message
    assert names(research, "retry") == ["search_web"]
    assert research.toolbox.received.count(("search_web", {"query": "緑茶"})) == 2


def test_the_fourth_search_of_a_turn_is_refused(research, call):
    research.toolbox.failure_rates["search_web"] = 0
    reply = call(invoke_agent, research.agent, "緑茶、紅茶、麦茶、ココアの動向は？")
    assert (reply.status, reply.refused_tools) == ("success", ["search_web"])
    assert len(research.toolbox.received) == 3
    assert "ココアの動向: 回数の上限" in reply.message
    assert "カカオ" in call(invoke_agent, research.agent, "ココアは？", reply.thread_id).message


def test_a_loop_ends_at_the_limit_and_the_thread_goes_on(research, call):
    reply = call(invoke_agent, research.agent, "新商品が売れるまで確認して")
    assert (reply.status, reply.limit) == ("limit_reached", "model_calls")
    assert len(names(research, "model_call")) == 5
    assert "88万円" in call(invoke_agent, research.agent, "紅茶の売上", reply.thread_id).message


def test_the_outage_switch_takes_down_the_main_model_only(research, call):
    research.outage.is_on = True
    assert "88万円" in call(invoke_agent, research.agent, "紅茶の売上").message
    assert sorted(circuit.state for circuit in research.resilience.circuits()) == ["closed", "open"]


@pytest.mark.parametrize(("down", "up"), [("anthropic", "openai"), ("openai", "anthropic")])
def test_an_overloaded_provider_falls_back_to_the_other(down, up, server, call):
    answer = following(research_script)
    server.script = lambda request: Fault(529) if request.provider == down else answer(request)
    agent = create_resilient_agent(
        getattr(server, down)("main"),
        Research().tools,
        retry_tools=["query_database"],
        fallback_models=[getattr(server, up)("spare")],
    )
    reply = call(invoke_agent, agent, "紅茶の売上")
    assert (reply.status, reply.model) == ("success", "spare")
    assert "88万円" in reply.message
    assert 1 <= sum(request.provider == down for request in server.requests) <= 6


def test_each_thread_is_offered_search_and_at_most_three_more(selector, server, call):
    turns = [
        ("a", "明日の天気と予定を教えて", {"get_weather", "get_calendar"}),
        ("b", "天気、ニュース、株価、予定を教えて", {"get_weather", "get_news", "get_stock_price"}),
        ("a", "大阪は？", {"get_weather", "get_calendar"}),
        ("c", "富士山の高さを知りたい", set()),
    ]
    for thread, message, chosen in turns:
        reply = call(invoke_agent, selector.agent, message, thread)
        assert (reply.status, set(reply.tools_run)) == ("success", chosen or {"search"})
        assert set(selector.log.events(thread, "selection")[-1].tools) == chosen | {"search"}
        assert all(set(request.tools) == chosen | {"search"} for request in server.requests[-1:])
    assert len(selector.toolbox.tools) == 12
    assert [event.thread_id for event in selector.log.events(kind="selection")] == ["a", "b", "a", "c"]


def test_two_mail_agents_share_nothing(call):
    one, other = email_demo(), email_demo()
    [approval] = call(invoke_agent, one.agent, "田中さんに返信して", "same").approvals
    assert other.log.events() == []
    stray = call(resume_agent, other.agent, "approve", "same", approval_id=approval.id)
    assert stray.error.code == "approval_not_pending"
    call(resume_agent, one.agent, "approve", "same", approval_id=approval.id)
    assert (one.toolbox.outbox, other.toolbox.outbox) == ([approval.args], [])


def test_two_resilient_agents_share_no_breaker_or_limit(call):
    one, other = resilient_demo(), resilient_demo()
    one.outage.is_on = True
    assert call(invoke_agent, one.agent, "新商品が売れるまで確認して", "same").status == "limit_reached"
    reply = call(invoke_agent, other.agent, "紅茶の売上", "same")
    assert (reply.status, reply.model, names(other, "fallback")) == ("success", "primary", [])


@pytest.mark.parametrize(("tool", "rate"), [("search_web", 0.3), ("query_database", 0.2)])
def test_failures_are_seeded_and_come_at_their_rate(tool, rate):
    def failures(seed):
        attempt = getattr(Research(seed=seed), tool)
        for number in range(2000):
            try:
                attempt("緑茶")
            except ConnectionError:
                yield number

    assert list(failures(1)) == list(failures(1)) != list(failures(2))
    assert len(list(failures(1))) / 2000 == pytest.approx(rate, abs=0.03)


WORDS = [
    "田中さん",
    "山田様",
    "a@example.com",
    "に",
    "と",
    "返信して",
    "読んで",
    "「",
    "」",
    "緑茶",
    "売上",
    "天気",
    "\n",
]


@pytest.mark.parametrize("build", [email_demo, resilient_demo, selector_demo])
@settings(max_examples=15)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=5), min_size=1).map("".join).filter(str.strip))
def test_the_scripts_answer_any_text(build, message):
    reply = invoke_agent(build().agent, message)
    assert reply.status in ("success", "pending_approval")
    assert reply.message
