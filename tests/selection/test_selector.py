import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    ModelRetryMiddleware,
    SummarizationMiddleware,
    TodoListMiddleware,
)
from langchain_core.embeddings import FakeEmbeddings
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from lc_middleware_kit import (
    ApprovalMiddleware,
    ConfigurationError,
    LoggingToolSelectorMiddleware,
    PIIGuardMiddleware,
    ToolRanker,
    create_tool_selector_agent,
    invoke_agent,
    protect,
    resume_agent,
)
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.layers import Around, say, thinking, thoughts
from tests.mail import ADDRESS, PRIVATE, assert_calls_are_answered

ABOUT = {
    "search": "ウェブを検索する",
    "get_weather": "都市の天気予報を調べる",
    "send_email": "メールを送信する",
    "calculate": "数式を計算する",
    "translate": "文章を翻訳する",
    "book_room": "会議室を予約する",
}
ALL = list(ABOUT)


def make_tools(about=ABOUT, ran=None):
    def make(name, description):
        def run():
            if ran is not None:
                ran.append(name)
            return "ok"

        schema = {"type": "object", "properties": {}}
        return StructuredTool(name=name, description=description, args_schema=schema, func=run)

    return [make(name, description) for name, description in about.items()]


def catalogue(size):
    return {f"report_{n}": f"帳票{n}番を出力する" for n in range(size - len(ABOUT))} | ABOUT


def picks(*names):
    return tool_call("ToolSelectionResponse", tools=list(names))


class Setup:
    def __init__(self, choices, script=None, *, about=ABOUT, outer=(), inner=(), saver=None, **options):
        self.ran = []
        self.chooser = ScriptedChatModel(choices, model_name="chooser") if choices is not None else None
        self.model = ScriptedChatModel(script or (lambda _: "はい"))
        self.selector = LoggingToolSelectorMiddleware(model=self.chooser, **options)
        self.agent = create_agent(
            self.model,
            make_tools(about, self.ran),
            middleware=[*outer, self.selector, *inner],
            checkpointer=saver or InMemorySaver(),
        )

    @property
    def offered(self):
        return [request.tools for request in self.model.calls]

    @property
    def outcomes(self):
        return [(event.outcome, event.reason) for event in self.selector.log.events(kind="selection")]


def test_one_selection_serves_every_step_of_a_turn(call, thread):
    steps = [tool_call("get_weather"), tool_call("search"), "晴れです", "2です"]
    s = Setup([picks("get_weather", "search"), picks("calculate")], steps)
    result = call(s.agent.invoke, say("東京の天気は？"), thread)
    call(s.agent.invoke, say("1+1は？"), thread)

    assert s.offered == [["search", "get_weather"]] * 3 + [["calculate"]]
    assert s.selector.selected_tools(thread["configurable"]["thread_id"]) == ["calculate"]
    assert list(result) == ["messages"]
    first, second = s.selector.log.events()
    assert (first.name, first.outcome, first.tools) == ("chooser", "success", ("search", "get_weather"))
    assert first.input_tokens > 0
    assert first.turn_id == result["messages"][0].id != second.turn_id


def test_the_agents_model_chooses_by_default_and_needs_no_checkpointer(call):
    model = ScriptedChatModel([picks("calculate"), tool_call("calculate"), "2", picks("search"), "2"])
    selector = LoggingToolSelectorMiddleware()
    agent = create_agent(model, make_tools(), middleware=[selector])
    same = {"messages": [HumanMessage("1+1は？", id="same")]}
    call(agent.invoke, same)
    call(agent.invoke, same)
    assert [request.tools for request in model.calls[1:3]] == [["calculate"]] * 2
    assert selector.selected_tools() == ["search"]


def test_the_selector_sees_recent_turns_but_no_tool_results(call, thread):
    s = Setup(lambda _: picks("get_weather"), [tool_call("get_weather"), "晴れです", "雨です"])
    call(s.agent.invoke, say("東京の天気は？"), thread)
    call(s.agent.invoke, say("じゃあ大阪は？"), thread)
    earlier, latest = s.chooser.calls[1].last.text.split("\n\n")
    assert latest.endswith("\nじゃあ大阪は？")
    assert earlier.endswith("User: 東京の天気は？\nAssistant used: get_weather\nAssistant: 晴れです")


def test_the_question_stays_small_and_keeps_both_ends_of_a_long_message(thread):
    s = Setup([picks("translate")], system_prompt="社内規程 {1} に従う")
    history = [kind("あ" * 5_000) for _ in range(500) for kind in (HumanMessage, AIMessage)]
    s.agent.invoke({"messages": [*history, HumanMessage(f"次を{'文' * 100_000}翻訳して")]}, thread)
    asked = s.chooser.calls[0]
    assert len(asked.text) < 9_000
    assert asked.text.startswith("社内規程 {1} に従う")
    assert "\n次を文" in asked.last.text
    assert asked.last.text.endswith("文翻訳して")


def test_max_tools_counts_only_real_new_names(call, thread):
    answer = picks("invented", "search", "book_room", "book_room", "calculate", "translate")
    s = Setup([answer], max_tools=2, always_include=["search"])
    call(s.agent.invoke, say("予約して"), thread)
    assert s.offered == [["search", "calculate", "book_room"]]
    assert "invented" not in repr(s.selector.log.events())


@pytest.mark.parametrize("answer", [picks(), picks("search")])
def test_a_choice_of_nothing_more_is_respected(thread, answer):
    s = Setup([answer], always_include="search")
    s.agent.invoke(say("こんにちは"), thread)
    assert (s.offered, s.outcomes) == ([["search"]], [("success", None)])


def test_provider_tools_and_middleware_tools_come_on_top(call):
    def note() -> str:
        """Takes a note."""

    class Notes(AgentMiddleware):
        tools = (note,)

    model, chooser = ScriptedChatModel(["はい"]), ScriptedChatModel([picks("calculate", "search")])
    layers = [
        TodoListMiddleware(),
        LoggingToolSelectorMiddleware(model=chooser, max_tools=1, always_include="note"),
        Notes(),
    ]
    call(create_agent(model, [*make_tools(), {"type": "web_search"}], middleware=layers).invoke, say("計算"))
    assert model.calls[0].tools == ["write_todos", "note", "calculate", "web_search"]


def test_a_deep_agent_keeps_its_own_tools():
    from deepagents import create_deep_agent

    model = ScriptedChatModel(lambda _: "はい")
    selector = LoggingToolSelectorMiddleware(model=ScriptedChatModel([picks("calculate")]), max_tools=1)
    create_deep_agent(model, make_tools(), middleware=[selector]).invoke(say("計算して"))
    assert {"task", "read_file"} < set(model.calls[0].tools)
    assert set(model.calls[0].tools) & set(ALL) == {"calculate"}


def test_nothing_to_choose_makes_no_call(call, thread):
    s = Setup([], max_tools=5, always_include=["search"])
    call(s.agent.invoke, say("こんにちは"), thread)
    assert (s.offered, s.chooser.calls, s.outcomes) == ([ALL], [], [("skipped", "nothing_to_choose")])


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (ConnectionError("secret"), "ConnectionError"),
        ("今日は晴れです", "invalid_reply"),
        (picks("invented"), "invalid_reply"),
    ],
)
def test_a_failed_selection_offers_every_tool_for_that_turn_only(call, thread, answer, reason):
    s = Setup([answer, picks("search")], [tool_call("translate"), "はい", "はい"])
    call(s.agent.invoke, say("天気は？"), thread)
    call(s.agent.invoke, say("調べて"), thread)
    assert (s.offered, s.ran) == ([ALL, ALL, ["search"]], ["translate"])
    assert s.outcomes == [("fallback", reason), ("success", None)]


def test_a_message_with_no_text_gets_every_tool(thread):
    s = Setup([])
    s.agent.invoke(say([{"type": "image", "url": "data:image/png;base64,AAAA"}]), thread)
    assert (s.offered, s.outcomes) == ([ALL], [("fallback", "no_text")])


def test_a_model_that_cannot_call_tools_answers_in_text(call):
    model = ScriptedChatModel(["はい"])
    selector = LoggingToolSelectorMiddleware(model=FakeListChatModel(responses=["translate"]))
    call(create_agent(model, make_tools(), middleware=[selector]).invoke, say("訳して"))
    assert model.calls[0].tools == ["translate"]


def test_a_large_catalogue_is_shortlisted(call, thread):
    s = Setup([picks("get_weather"), ConnectionError()], about=catalogue(300))
    call(s.agent.invoke, say("東京の天気は？"), thread)
    call(s.agent.invoke, say("じゃあ大阪は？"), thread)
    assert s.chooser.calls[0].text.count("\n- ") == 100
    assert "- get_weather:" in s.chooser.calls[0].text
    assert s.offered[0] == ["get_weather"]
    assert (len(s.offered[1]), "get_weather" in s.offered[1]) == (30, True)


def test_a_ranker_with_no_signal_hides_nothing(call, thread):
    s = Setup([ConnectionError()], about=catalogue(150))
    call(s.agent.invoke, say("zzz qqq"), thread)
    assert s.chooser.calls[0].text.count("\n- ") == len(s.offered[0]) == 150


def test_the_ranker_alone_follows_the_conversation(call, thread):
    s = Setup(None, ranker_only=True, max_tools=1)
    for text in ["zzz", "東京の天気は？", "じゃあ大阪は？"]:
        call(s.agent.invoke, say(text), thread)
    assert s.offered == [ALL, ["get_weather"], ["get_weather"]]
    assert s.outcomes == [("fallback", "no_signal"), ("success", None), ("success", None)]


@pytest.mark.parametrize("trouble", ["ConnectionError", "TimeLimitError"])
def test_an_encoder_that_fails_or_hangs_fails_nothing(call, thread, trouble):
    over = threading.Event()

    class Dead(FakeEmbeddings):
        def embed_documents(self, texts):
            if trouble == "TimeLimitError":
                over.wait(10)
            raise ConnectionError

    timeout = 1 if trouble == "TimeLimitError" else 60
    s = Setup(None, ranker_only=True, ranker=ToolRanker(embeddings=Dead(size=2)), timeout=timeout)
    call(s.agent.invoke, say("天気は？"), thread)
    over.set()
    assert (s.offered, s.outcomes) == ([ALL], [("fallback", trouble)])


def test_a_tool_that_was_left_out_does_not_run(call, thread):
    steps = [[tool_call("send_email"), tool_call("search")], "はい", tool_call("send_email"), "はい"]
    s = Setup([picks("search"), picks("send_email")], steps)
    refused = call(s.agent.invoke, say("調べて"), thread)["messages"][2]
    assert (s.ran, refused.status) == (["search"], "error")
    assert s.outcomes == [("success", None), ("refused", "not_selected")]
    call(s.agent.invoke, say("送って"), thread)
    assert s.ran == ["search", "send_email"]


def test_a_selection_survives_a_resume_in_another_process(call, saver):
    def worker(choices, script):
        return Setup(choices, script, inner=[ApprovalMiddleware()], saver=saver)

    first = worker([picks("send_email")], [[tool_call("send_email"), tool_call("book_room")]])
    paused = call(invoke_agent, first.agent, "送って")
    (approval,) = paused.approvals
    second = worker([], ["送りました"])
    done = call(resume_agent, second.agent, "approve", paused.thread_id, approval_id=approval.id)
    assert (done.status, second.ran, second.outcomes) == ("success", ["send_email"], [])
    assert second.offered == [second.selector.selected_tools(paused.thread_id)] == [["send_email"]]


@pytest.mark.parametrize("place", ["outer", "inner"])
def test_a_replayed_step_selects_once(call, thread, place):
    s = Setup([picks("search")], **{place: [Around(after=lambda: interrupt("ok?"))]})
    call(s.agent.invoke, say("調べて"), thread)
    call(s.agent.invoke, Command(resume=True), thread)
    assert (s.offered, s.outcomes) == ([["search"]] * 2, [("success", None)])


def test_a_retry_outside_selects_once(call, thread):
    s = Setup([picks("search")], [ConnectionError(), "はい"], outer=[ModelRetryMiddleware(initial_delay=0)])
    call(s.agent.invoke, say("調べて"), thread)
    assert (s.offered, s.outcomes) == ([["search"]] * 2, [("success", None)])


def test_a_call_left_without_a_result_is_no_obstacle(call, thread):
    s = Setup(
        [picks("send_email"), picks("search")],
        [tool_call("send_email"), "はい"],
        inner=[ApprovalMiddleware()],
    )
    call(s.agent.invoke, say("送って"), thread)
    call(s.agent.invoke, say("やめて、調べて"), thread)
    assert (s.offered, s.ran) == ([["send_email"], ["search"]], [])
    assert_calls_are_answered(s.chooser)
    assert_calls_are_answered(s.model)


def test_a_message_edited_under_its_id_is_a_new_turn(thread):
    s = Setup([picks("search"), picks("translate")])
    for text in ["調べて", "訳して"]:
        s.agent.invoke({"messages": [HumanMessage(text, id="m1")]}, thread)
    assert s.offered == [["search"], ["translate"]]


def test_stock_summarisation_in_mid_turn_keeps_the_selection(thread):
    summary = SummarizationMiddleware(
        ScriptedChatModel(lambda _: "要約"), trigger=("messages", 4), keep=("messages", 2)
    )
    s = Setup([picks("search")], [tool_call("search")] * 3 + ["はい"], outer=[summary])
    result = s.agent.invoke(say("調べて"), thread)
    assert "調べて" not in [message.text for message in result["messages"]]
    assert (s.offered, s.outcomes) == ([["search"]] * 4, [("success", None)])


@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [(ALL, ALL[:5], ["search"]), (ALL, ALL[1:], ["translate"]), (ALL[:5], ALL, ["translate"])],
    ids=["another is removed", "the chosen one is removed", "one is added"],
)
def test_tools_that_change_in_mid_turn(thread, first, later, expected):
    def narrow(request):
        names = first if len(request.messages) == 1 else later
        return request.override(tools=[tool for tool in request.tools if tool.name in names])

    s = Setup([picks("search"), picks("translate")], [tool_call("search"), "はい"], outer=[Around(narrow)])
    s.agent.invoke(say("調べて"), thread)
    assert s.offered == [["search"], expected]


@pytest.mark.parametrize("choice", ["calculate", {"type": "function", "function": {"name": "calculate"}}])
def test_a_forced_tool_is_offered_and_runs(thread, choice):
    force = Around(lambda r: r.override(tool_choice=choice) if len(r.messages) == 1 else r)
    s = Setup([picks("search")], [tool_call("calculate"), "はい"], outer=[force])
    s.agent.invoke(say("調べて"), thread)
    assert (s.offered, s.ran) == ([["search", "calculate"], ["search"]], ["calculate"])


def test_thinking_is_dropped_when_the_list_changes_and_stays_dropped(call, saver, thread):
    choices = [ConnectionError(), *map(picks, ["search", "search", "translate", "search", "search"])]
    s = Setup(choices, [thinking(str(number)) for number in range(6)], saver=saver)
    for _ in choices:
        result = call(s.agent.invoke, say("お願い"), thread)
    assert [thoughts(request.messages) for request in s.model.calls] == [[], [], ["1"], [], [], ["4"]]
    assert s.model.calls[5].messages[:9] == s.model.calls[4].messages
    assert thoughts(result["messages"]) == list("012345")


def test_the_selectors_reply_stays_out_of_the_stream(call, thread):
    s = Setup(['{"tools": ["search"]}'], ["調べました"])
    chunks = call.collect(s.agent.stream, say("調べて"), thread, stream_mode="messages")
    assert "".join(chunk.text for chunk, _ in chunks) == "調べました"


@pytest.mark.parametrize("door", [protect, lambda agent: agent], ids=["protected", "unprotected"])
def test_behind_a_guard_it_sees_placeholders_only(call, thread, door):
    s = Setup(lambda _: picks("send_email"), lambda sent: sent.last.text, outer=[PIIGuardMiddleware()])
    agent = door(s.agent)
    for text in [f"田中太郎さん（{ADDRESS}）に送って", "もう一度"]:
        call(agent.invoke, say(text), thread)
    assert all(request.placeholders("email") for request in s.chooser.calls)
    assert not any(value in request.text for value in PRIVATE for request in s.chooser.calls)
    assert s.offered == [["send_email"]] * 2


def test_64_threads_at_once_each_have_their_own_selection(call):
    names, everyone = list(catalogue(64)), threading.Barrier(1 if call.is_async else 64)

    def choose(sent):
        everyone.wait(30)
        return picks(sent.last.text)

    selector = LoggingToolSelectorMiddleware(model=ScriptedChatModel(choose), timeout=60)
    model = ScriptedChatModel(
        lambda sent: tool_call(*sent.tools) if sent.last.type == "human" else sent.tools[0]
    )
    agent = create_tool_selector_agent(model, make_tools(catalogue(64)), middleware=[selector])

    async def together():
        return await asyncio.gather(*(call.twin(invoke_agent)(agent, name, name) for name in names))

    if call.is_async:
        replies = call.runner.run(together())
    else:
        with ThreadPoolExecutor(64) as pool:
            replies = list(pool.map(lambda name: invoke_agent(agent, name, name), names))
    assert [reply.message for reply in replies] == names
    assert [selector.selected_tools(name) for name in names] == [[name] for name in names]
    assert [[event.tools for event in selector.log.events(name)] for name in names] == [[(n,)] for n in names]


def test_only_the_latest_threads_are_remembered(monkeypatch):
    monkeypatch.setattr("lc_middleware_kit.selection.selector._THREADS_REMEMBERED", 2)
    s = Setup(lambda _: picks("search"))
    for number in range(3):
        s.agent.invoke(say("調べて"), {"configurable": {"thread_id": number}})
    assert [s.selector.selected_tools(number) for number in range(3)] == [[], ["search"], ["search"]]


def test_state_is_small_plain_and_versioned(thread):
    s = Setup([picks("search")], about=catalogue(90))
    s.agent.invoke(say("調べて"), thread)
    stored = s.agent.checkpointer.get(thread)["channel_values"]["lc_kit_selection"]
    assert json.loads(json.dumps(stored)) == stored
    assert len(json.dumps(stored)) < 250

    s.agent.update_state(thread, {"lc_kit_selection": {"version": 2}})
    with pytest.raises(ConfigurationError, match="format version 2"):
        s.agent.invoke(say("調べて"), thread)


def test_a_version_1_selection_is_still_read(thread):
    stored = json.loads(
        '{"version": 1, "turn": "m1:859a7664", "chosen": ["translate"], "catalogue": "8deea7b8", "size": 6,'
        ' "prefix": null, "refuse": []}'
    )
    s = Setup([])
    state = {"messages": [HumanMessage("訳して", id="m1")], "lc_kit_selection": stored}
    s.agent.update_state(thread, state, as_node="tools")
    s.agent.invoke(None, thread)
    assert s.offered == [["translate"]]


def test_a_misspelt_always_include_is_reported_once(thread, caplog):
    s = Setup(lambda _: picks("search"), always_include=["serach"])
    for _ in range(2):
        s.agent.invoke(say("調べて"), thread)
    assert ["serach" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    "options",
    [
        {"max_tools": 0},
        {"max_tools": True},
        {"max_candidates": "9"},
        {"timeout": 0},
        {"timeout": float("inf")},
        {"timeout": 1e12},
        {"ranker": "bm25"},
        {"system_prompt": None},
        {"always_include": [1]},
        {"log": []},
        {"model": 3},
        {"ranker_only": True, "model": ScriptedChatModel([])},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ConfigurationError, match=next(iter(options))):
        LoggingToolSelectorMiddleware(**options)


def test_a_selector_that_keeps_timing_out_is_rested_and_then_tried_again(thread, monkeypatch):
    now = [0]
    monkeypatch.setattr("lc_middleware_kit._concurrency.clock.Clock.monotonic", lambda _: now[0])
    s = Setup([TimeoutError(), picks("search"), TimeoutError(), TimeoutError(), picks("search")])
    for now[0] in [0, 0, 0, 0, 59, 61]:
        s.agent.invoke(say("調べて"), thread)
    timed_out = "TimeoutError"
    assert [why for _, why in s.outcomes] == [
        timed_out,
        None,
        timed_out,
        timed_out,
        "ModelRestingError",
        None,
    ]
