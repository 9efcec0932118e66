import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from lc_middleware_kit import ConfigurationError, SummaryMiddleware, conversation, invoke_agent, resume_agent
from lc_middleware_kit.summary import middleware
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.mail import ADDRESS, PRIVATE, Mailbox, assert_calls_are_answered
from tests.provider_server import OVERFLOW, ProviderServer


@tool
def read(size: int) -> str:
    """Reads a document with a fact at its start, middle and end."""
    return f"事実A{'あ' * (size // 2)}事実B{'あ' * (size // 2)}事実C"


def keeps_facts(sent):
    return "要約:" + "".join(fact for fact in ["事実A", "事実B", "事実C"] if fact in sent.text)


def history(turns, size=100):
    pairs = [(HumanMessage(f"質問{n}。" + "あ" * size), AIMessage(f"回答{n}。")) for n in range(turns)]
    return [message for pair in pairs for message in pair]


class Rig:
    def __init__(self, replies=lambda _: "はい", summaries=keeps_facts, *, saver=None, **options):
        self.model = ScriptedChatModel(replies)
        self.writer = ScriptedChatModel(summaries, model_name="small")
        self.layer = SummaryMiddleware(self.writer, **{"summarize_at": 1_000, **options})
        self.agent = create_agent(
            self.model, [read], middleware=[self.layer], checkpointer=saver or InMemorySaver()
        )

    def say(self, call, thread, *messages):
        return call(self.agent.invoke, {"messages": list(messages)}, thread)["messages"]

    @property
    def logged(self):
        return [(event.outcome, event.reason) for event in self.layer.log.events(kind="summary")]


def test_only_what_the_model_is_sent_changes(call, thread):
    rig = Rig()
    messages = rig.say(call, thread, SystemMessage("敬語で"), *history(10), "続き")

    instruction, summary, *recent = rig.model.calls[0].messages
    assert len(messages) == 23
    assert instruction.text == "敬語で"
    assert (summary.type, summary.additional_kwargs) == ("human", {"lc_source": "summarization"})
    assert recent == messages[-len(recent) - 1 : -1]
    assert all(m.text in rig.writer.calls[0].text for m in messages[1 : -len(recent) - 1])
    [event] = rig.layer.log.events()
    assert (event.name, event.outcome) == ("small", "success")
    assert event.input_tokens > 0


def test_a_short_thread_is_left_alone(call, thread):
    rig = Rig()
    messages = rig.say(call, thread, *history(7), "続き")
    assert rig.model.calls[0].messages == messages[:-1]
    assert rig.writer.calls == []


def test_another_worker_sends_the_same_prefix(call, thread, saver):
    first, second = Rig(saver=saver), Rig(saver=saver)
    first.say(call, thread, *history(10), "続き")
    second.say(call, thread, "もう一つ")
    assert second.model.calls[0].text.startswith(first.model.calls[0].text)
    assert second.writer.calls == []


@pytest.mark.parametrize(("keep", "most"), [(None, 4), (("messages", 20), 5)])
def test_summarises_rarely_and_carries_facts_forward(call, thread, keep, most):
    rig = Rig(keep=keep)
    for number in range(30):
        rig.say(call, thread, ("事実A" if number == 0 else "") + "あ" * 100)
    assert 2 <= len(rig.writer.calls) <= most
    assert "要約:事実A" in rig.model.calls[-1].text


def test_a_long_tool_loop_keeps_the_users_own_words(call, thread):
    rig = Rig([[tool_call("read", size=100)] * 2] * 10 + ["はい"])
    rig.say(call, thread, "全部読んで")
    assert 2 <= len(rig.writer.calls) <= 3
    assert [m.text for m in rig.model.calls[-1].messages if m.type == "human"][1:] == ["全部読んで"]
    assert_calls_are_answered(rig.model)


@settings(max_examples=30)
@given(
    st.lists(st.integers(0, 3), min_size=3, max_size=9),
    st.sampled_from(["tokens", "messages"]),
    st.integers(1, 9),
)
def test_no_cut_separates_a_call_from_its_result(steps, unit, amount):
    messages = [HumanMessage("あ" * 300)]
    for step, width in enumerate(steps):
        calls = [{"name": "read", "args": {}, "id": f"{step}-{n}"} for n in range(width)]
        messages.append(AIMessage("あ" * 100, tool_calls=calls))
        messages += [ToolMessage("あ" * 30, tool_call_id=c["id"]) for c in calls] or [HumanMessage("次")]
    rig = Rig(summarize_at=200, keep=(unit, amount * 20 if unit == "tokens" else amount))
    rig.agent.invoke({"messages": messages}, {"configurable": {"thread_id": "1"}})
    assert_calls_are_answered(rig.model)
    assert rig.model.calls[0].last.text == messages[-1].text


def test_a_huge_result_is_read_whole_by_the_model_and_later_by_the_summariser(call, thread):
    rig = Rig([tool_call("read", size=200_000), "読みました", "はい"])
    rig.say(call, thread, "読んで")
    assert len(rig.model.calls[1].last.text) > 200_000
    rig.say(call, thread, "それで？")
    assert "要約:事実A事実B事実C" in rig.model.calls[2].text
    assert max(len(request.text) for request in rig.writer.calls) < 52_000


def test_a_result_too_large_for_either_model_is_summarised_in_parts(call, thread):
    def small_window(reply):
        return lambda sent: ContextOverflowError("too long") if len(sent.text) > 6_000 else reply(sent)

    replies = small_window(
        lambda sent: keeps_facts(sent) if sent.messages[1:] else tool_call("read", size=20_000)
    )
    rig = Rig(replies, small_window(keeps_facts))
    assert rig.say(call, thread, "読んで")[-1].text == "要約:事実A事実B事実C"
    assert rig.logged == [("success", "context_overflow")]


def test_an_overflow_that_no_summary_can_cure_is_raised(call, thread):
    with pytest.raises(ContextOverflowError):
        Rig([ContextOverflowError("too long")]).say(call, thread, "あ" * 5_000)


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        (ConnectionError("secret"), "ConnectionError"),
        (" ", "UnusableSummaryError"),
        (AIMessage("途中", response_metadata={"stop_reason": "max_tokens"}), "UnusableSummaryError"),
    ],
)
def test_a_failed_summary_changes_nothing_and_waits_for_the_next_turn(call, thread, failure, reason):
    rig = Rig([tool_call("read", size=2), "はい", "はい"], [failure, "要約"])
    messages = rig.say(call, thread, *history(10), "続き")
    assert rig.model.calls[1].messages == messages[:-1]
    rig.say(call, thread, "もう一つ")
    assert rig.logged == [("error", reason), ("success", "summarize_at")]


def test_a_summary_outlives_a_failure_of_the_agents_model(call, thread):
    rig = Rig([ConnectionError(), "はい"])
    with pytest.raises(ConnectionError):
        rig.say(call, thread, *history(10), "続き")
    call(rig.agent.invoke, None, thread)
    assert len(rig.logged) == 1
    assert rig.agent.get_state(thread).values["lc_kit_summary"]["text"] == "要約:"


def test_a_summary_goes_with_the_history_that_it_told_of(call, thread):
    rig = Rig()
    rig.say(call, thread, "事実A", *history(10), "続き")
    rig.say(call, thread, RemoveMessage(REMOVE_ALL_MESSAGES), "最初から")
    assert rig.model.calls[1].text == "最初から"


def test_thinking_from_before_a_summary_is_dropped_for_good(call, thread):
    def thinks(sent):
        thought = {"type": "thinking", "thinking": f"about {sent.last.text}", "signature": "s"}
        return AIMessage([thought, {"type": "text", "text": "はい"}])

    rig = Rig(thinks)
    rig.say(call, thread, *history(8), "1")
    for messages in [["あ" * 100, "2"], ["3"]]:
        rig.say(call, thread, *messages)
    assert "\n1\n" in rig.model.calls[1].text
    assert [[n for n in "12" if f"about {n}" in request.text] for request in rig.model.calls] == [
        [],
        [],
        ["2"],
    ]
    assert "about" not in rig.writer.calls[0].text


def test_the_summariser_stays_out_of_the_stream(call, thread):
    rig = Rig()
    chunks = call.collect(
        rig.agent.stream, {"messages": [*history(10), "続き"]}, thread, stream_mode="messages"
    )
    assert ("".join(chunk.text for chunk, _ in chunks), len(rig.writer.calls)) == ("はい", 1)


def test_placeholders_work_after_summaries_that_forgot_them(call):
    def reply(sent):
        if sent.last.text == "送って":
            return tool_call("send_email", to=sent.placeholders("email")[0], body="こんにちは")
        return "はい"

    box, model, writer = Mailbox(), ScriptedChatModel(reply), ScriptedChatModel(lambda _: "要約")
    agent = box.agent(model, summary_model=writer, summarize_at=300)
    for text in [f"田中太郎さんの連絡先は {ADDRESS} です", *["あ" * 200] * 4, "送って"]:
        response = call(invoke_agent, agent, text, "1")
    call(resume_agent, agent, "approve", "1", approval_id=response.approvals[0].id)

    assert box.sent == [(ADDRESS, "こんにちは")]
    assert len(writer.calls) >= 2
    assert not any(value in request.text for request in writer.calls + model.calls for value in PRIVATE)
    assert ADDRESS in str(call(conversation, agent, "1")[0])


def test_a_long_history_is_counted_once(call, thread, monkeypatch):
    counted = []
    monkeypatch.setattr(middleware, "count_message", lambda message: counted.append(message) or 1)
    rig = Rig(summarize_at=50_000)
    rig.say(call, thread, *history(1_000, size=1), "続き")
    rig.say(call, thread, "もう一つ")
    assert len(counted) == 2_003


def test_stored_summaries_are_read_by_their_version(call, thread):
    rig = Rig()
    through = rig.say(call, thread, "最初")[-1].id
    stored = {"version": 1, "text": "古い要約", "placeholders": [], "through": through, "request": None}
    rig.agent.update_state(thread, {"lc_kit_summary": stored})
    rig.say(call, thread, "続き")
    assert rig.model.calls[1].text.endswith("古い要約\n続き")

    rig.agent.update_state(thread, {"lc_kit_summary": {"version": 2}})
    with pytest.raises(ConfigurationError, match="format version 2"):
        rig.say(call, thread, "続き")


@pytest.mark.parametrize(
    "options",
    [
        {"summarize_at": 0},
        {"keep": 5},
        {"keep": ("tokens", 1_000)},
        {"keep": ("messages", 0)},
        {"timeout": -1},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ConfigurationError, match=next(iter(options))):
        Rig(**options)


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_real_clients_accept_what_is_sent(call, thread, provider):
    steps = [[tool_call("read", size=300)] * 2] * 4 + [OVERFLOW, "はい"]
    with ProviderServer(steps) as large, ProviderServer("要約") as small:
        layer = SummaryMiddleware(getattr(small, provider)(), summarize_at=1_000)
        agent = create_agent(getattr(large, provider)(), [read], middleware=[layer])
        assert call(agent.invoke, {"messages": ["読んで"]})["messages"][-1].text == "はい"
    assert [event.reason for event in layer.log.events()][-2:] == ["summarize_at", "context_overflow"]
    assert all(event.outcome == "success" and event.input_tokens for event in layer.log.events())
