import json

import pytest
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware, before_model
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from lc_middleware_kit import (
    ApprovalMiddleware,
    ConfigurationError,
    LimitReachedError,
    SummaryMiddleware,
    invoke_agent,
    resume_agent,
)
from lc_middleware_kit.resilience import LimitsMiddleware, ModelCallError, ResilienceMiddleware
from lc_middleware_kit.testing import ScriptedChatModel, tool_call

GO = {"messages": ["お願い"]}
PRICED = "claude-sonnet-4-6"
SEARCH = tool_call("search")


@tool
def search():
    """Search."""
    return "found"


@tool
def ask():
    """Ask a person."""
    return interrupt("OK?")


@tool
def inject(runtime: ToolRuntime):
    """Adds a user-role message."""
    return Command(
        update={"messages": [ToolMessage("", tool_call_id=runtime.tool_call_id), HumanMessage("続き")]}
    )


def costing(tokens, text="", calls=(), model="scripted"):
    usage = {"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
    return AIMessage(
        text, tool_calls=list(calls), usage_metadata=usage, response_metadata={"model_name": model}
    )


def build(script, *layers, checkpointer=None, name="scripted", **limits):
    model, layer = ScriptedChatModel(script, model_name=name), LimitsMiddleware(**limits)
    saver = InMemorySaver() if checkpointer is None else checkpointer
    agent = create_agent(model, [search, ask, inject], middleware=[layer, *layers], checkpointer=saver)
    return agent, model, layer


def results(state):
    return [message.status for message in state["messages"] if message.type == "tool"]


def test_a_loop_ends_by_name_and_the_next_turn_starts_afresh(call):
    agent, model, layer = build([SEARCH] * 3 + [SEARCH, "できました"], model_calls=3)
    stopped = call(invoke_agent, agent, "調べて")
    assert (stopped.status, stopped.limit, len(model.calls)) == ("limit_reached", "model_calls", 3)
    assert [(e.kind, e.name, e.outcome) for e in layer.log.events()] == [("limit", "model_calls", "reached")]
    assert call(invoke_agent, agent, "もう一度", stopped.thread_id).message == "できました"


def test_a_batch_runs_up_to_the_limit_and_the_model_still_answers(call, thread):
    agent, _, layer = build([[SEARCH] * 5, SEARCH, "以上"], tool_limits={"search": 3})
    state = call(agent.invoke, GO, thread)
    assert results(state) == ["success"] * 3 + ["error"] * 3
    assert (list(state), state["messages"][-1].text) == (["messages"], "以上")
    assert [(e.name, e.outcome) for e in layer.log.events()] == [("tool_limits[search]", "refused")] * 3
    stored = agent.get_state(thread).values
    assert layer.remaining(stored) == {"model_calls": 22, "tool_calls": 47, "tool_limits[search]": 0}
    assert json.loads(json.dumps(stored["lc_kit_limits"])) == stored["lc_kit_limits"]


def test_the_response_names_a_spent_tool_limit(call):
    reply = call(invoke_agent, build([[SEARCH] * 2, "以上"], tool_calls=1)[0], "調べて")
    assert (reply.status, reply.limit, reply.tools_run) == ("success", "tool_calls", ["search"])


def test_call_ids_may_be_reused(call, thread):
    same = {**SEARCH, "id": "call_0"}
    agent, *_ = build([same, same, "以上"] * 2, tool_calls=1)
    call(agent.invoke, GO, thread)
    assert results(call(agent.invoke, GO, thread)) == ["success", "error"] * 2


def test_limits_hold_across_resumes_and_restarts(call, connect, database, thread):
    def restarted():
        batch = [SEARCH, SEARCH, tool_call("ask")]
        return build(
            lambda _: batch, checkpointer=connect(database), model_calls=2, tool_limits={"search": 3}
        )

    call(restarted()[0].invoke, GO, thread)
    call(restarted()[0].invoke, Command(resume="はい"), thread)
    agent, model, layer = restarted()
    with pytest.raises(LimitReachedError, match="model_calls=2"):
        call(agent.invoke, Command(resume="はい"), thread)
    assert results(call(agent.get_state, thread).values) == ["success"] * 4 + ["error", "success"]
    assert (model.calls, [event.outcome for event in layer.log.events()]) == ([], ["reached"])


@pytest.mark.parametrize(
    "limit", [{"thread_model_calls": 2}, {"thread_tokens": 200}, {"thread_cost": 0.0005}]
)
def test_a_thread_limit_spans_turns_and_restarts(call, saver, thread, limit):
    def turn(thread_id):
        agent, *_ = build([costing(100, "はい", model=PRICED)], checkpointer=saver, name=PRICED, **limit)
        return call(invoke_agent, agent, "お願い", thread_id).limit

    thread_id = thread["configurable"]["thread_id"]
    assert [turn(thread_id) for _ in range(3)] + [turn(None)] == [None, None, *limit, None]


@pytest.mark.parametrize("limit", [{"thread_tool_calls": 1}, {"thread_tool_limits": {"search": 1}}])
def test_a_thread_limit_on_tools_refuses_calls(thread, limit):
    agent, *_ = build([SEARCH, "以上"] * 2, **limit)
    agent.invoke(GO, thread)
    assert results(agent.invoke(GO, thread)) == ["success", "error"]


def test_a_thread_limit_needs_a_checkpointer(call):
    agent, model, layer = build(["はい"], checkpointer=False, thread_tokens=10)
    with pytest.raises(ConfigurationError, match="checkpointer"):
        call(agent.invoke, GO)
    assert (layer.needs_checkpointer, model.calls) == (True, [])


def test_a_discarded_attempt_counts_as_tokens_but_not_as_a_call(call, thread, clock):
    agent, _, layer = build([costing(70), costing(20, "はい")], ResilienceMiddleware(clock=clock), tokens=100)
    call(agent.invoke, GO, thread)
    assert layer.remaining(agent.get_state(thread).values) == {
        "model_calls": 24,
        "tool_calls": 50,
        "tokens": 10,
    }


def test_what_a_failed_call_used_counts_against_the_thread(call, thread):
    agent, *_ = build(lambda _: costing(60), ResilienceMiddleware(max_retries=0), thread_tokens=100)
    for expected in (ModelCallError, ModelCallError, LimitReachedError, LimitReachedError):
        with pytest.raises(expected):
            call(agent.invoke, GO, thread)


def test_a_reply_with_no_usage_is_estimated(thread):
    class Silent(ScriptedChatModel):
        def _reply(self, *args):
            return super()._reply(*args).model_copy(update={"usage_metadata": None})

    agent = create_agent(Silent(lambda _: SEARCH), [search], middleware=[LimitsMiddleware(tokens=500)])
    with pytest.raises(LimitReachedError, match="tokens"):
        agent.invoke({"messages": ["あ" * 300]})


def test_an_unknown_price_is_an_error_until_it_is_given(call, thread):
    with pytest.raises(ConfigurationError, match="price of scripted, which is unknown"):
        call(build(["はい"], cost=1)[0].invoke, GO, thread)
    agent, model, _ = build(lambda _: costing(400_000, calls=[SEARCH]), cost=1, prices={"scripted": (1, 5)})
    assert (call(invoke_agent, agent, "お願い").limit, len(model.calls)) == ("cost", 3)


@before_model
def remind(state, runtime):
    return {"messages": [HumanMessage("忘れずに")]}


def summarise():
    return SummarizationMiddleware(
        ScriptedChatModel(lambda _: "要約"), trigger=("messages", 4), keep=("messages", 2)
    )


@pytest.mark.parametrize(
    ("calls", "layers"),
    [(["inject"], []), (["inject", "ask"], []), (["search"], [remind]), (["search", "ask"], [summarise()])],
)
def test_messages_that_come_and_go_do_not_start_a_turn(call, thread, calls, layers):
    agent, model, _ = build(lambda _: [tool_call(name) for name in calls], *layers, model_calls=4)

    def run():
        call(agent.invoke, GO, thread)
        for _ in range(9):
            call(agent.invoke, Command(resume="はい"), thread)

    for turn in (1, 2):
        with pytest.raises(LimitReachedError):
            run()
        assert len(model.calls) == 4 * turn


def test_a_rejected_call_does_not_use_up_its_limit(call):
    agent, *_ = build([SEARCH, SEARCH, "以上"], ApprovalMiddleware(), tool_limits={"search": 1})
    reply = call(invoke_agent, agent, "調べて")
    for decision in ("reject", "approve"):
        reply = call(resume_agent, agent, decision, reply.thread_id, approval_id=reply.approvals[0].id)
    assert (reply.tools_run, reply.limit) == (["search"], None)


def delegating(layer, script, helper_script):
    helper = ScriptedChatModel(helper_script)
    spec = {"name": "helper", "description": "Helps.", "system_prompt": "Help.", "model": helper}
    subagents = [{**spec, "tools": [search, ask], "middleware": [layer]}]
    model = ScriptedChatModel(script)
    agent = create_deep_agent(
        model, [search], middleware=[layer], subagents=subagents, checkpointer=InMemorySaver()
    )
    return agent, model, helper


TASK = tool_call("task", description="調べて", subagent_type="helper")


def test_parallel_subagents_draw_on_the_turns_budget(call):
    layer = LimitsMiddleware(model_calls=6)
    agent, model, helper = delegating(layer, [[TASK] * 3, "次のターン"], lambda _: SEARCH)
    stopped = call(invoke_agent, agent, "調べて")
    assert (stopped.limit, len(model.calls) + len(helper.calls)) == ("model_calls", 6)
    assert call(invoke_agent, agent, "では", stopped.thread_id).message == "次のターン"


def test_what_a_subagent_used_stays_counted_across_its_interrupt(call, thread):
    layer = LimitsMiddleware(thread_tool_limits={"search": 1})
    agent, *_ = delegating(layer, [TASK, SEARCH, "以上"], [SEARCH, tool_call("ask"), "見つけました"])
    call(agent.invoke, GO, thread)
    assert results(call(agent.invoke, Command(resume="はい"), thread)) == ["success", "error"]
    assert layer.remaining(agent.get_state(thread).values)["model_calls"] == 25 - 6


def test_a_later_format_is_refused():
    with pytest.raises(ConfigurationError, match="version 2"):
        LimitsMiddleware().remaining({"lc_kit_limits": {"version": 2}})


@pytest.mark.parametrize(
    "options",
    [
        {"model_calls": -1},
        {"tool_calls": "3"},
        {"tool_limits": ["search"]},
        {"tool_limits": {"search": -1}},
        {"thread_cost": float("inf")},
        {"prices": {"local": 1}},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ConfigurationError, match=next(iter(options))):
        LimitsMiddleware(**options)


def test_a_summary_that_reports_no_usage_is_estimated(call):
    writer = GenericFakeChatModel(messages=iter(["要約"]))
    layers = [LimitsMiddleware(tokens=500), SummaryMiddleware(writer, summarize_at=500)]
    agent = create_agent(ScriptedChatModel([costing(1, calls=[SEARCH]), "はい"]), [search], middleware=layers)
    with pytest.raises(LimitReachedError, match="tokens"):
        call(agent.invoke, {"messages": ["あ" * 1_000, "続けて"]})
