import asyncio
import sys
from collections import Counter

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from lc_middleware_kit import (
    ApprovalMiddleware,
    ExecutionLog,
    ExecutionLogMiddleware,
    LoggingToolSelectorMiddleware,
    SummaryMiddleware,
    create_resilient_agent,
    invoke_agent,
    resume_agent,
)
from lc_middleware_kit._middleware.base import ModelMiddleware
from lc_middleware_kit._models import prices
from lc_middleware_kit._models.usage import Usage, report_usage
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.mail import PRIVATE, Mailbox
from tests.provider_server import Fault, ProviderServer

SECRET = "秘密の話"
HELLO = {"messages": [SECRET]}


@tool
def echo(text: str) -> str:
    """Repeats a text."""
    if text == "fail":
        raise OSError(SECRET)
    return text


@tool
def update(runtime: ToolRuntime) -> Command:
    """Fails politely, through a command."""
    result = ToolMessage(SECRET, tool_call_id=runtime.tool_call_id, status="error")
    return Command(update={"messages": [result]})


def build(script, *inner, log=None):
    layer = ExecutionLogMiddleware(log)
    stack = [layer, *inner]
    agent = create_agent(
        ScriptedChatModel(script), [echo, update], middleware=stack, checkpointer=InMemorySaver()
    )
    return agent, layer.log


def tool_events(log):
    return [(event.name, event.outcome) for event in log.events(kind="tool_call")]


def test_records_calls_and_no_text(call, thread):
    steps = [tool_call("echo", text=SECRET), tool_call("update"), tool_call(SECRET), SECRET, SECRET]
    agent, log = build(steps)
    call(agent.invoke, HELLO, thread)
    messages = call(agent.invoke, HELLO, thread)["messages"]

    assert tool_events(log) == [("echo", "success"), ("update", "error"), ("(unknown)", "error")]
    assert SECRET not in repr(log.events()) + str(log)
    turns = log.turns(thread["configurable"]["thread_id"])
    assert list(turns) == [message.id for message in messages if message.type == "human"]
    assert [(turn.model_calls, turn.tool_calls) for turn in turns.values()] == [(4, 3), (1, 0)]
    assert log.totals().input_tokens == sum(
        m.usage_metadata["input_tokens"] for m in messages if m.type == "ai"
    )


@pytest.mark.parametrize(
    ("step", "kind"), [(OSError(SECRET), "model_call"), (tool_call("echo", text="fail"), "tool_call")]
)
def test_an_error_is_recorded_by_its_kind_and_raised(call, thread, step, kind):
    agent, log = build([step])
    with pytest.raises(OSError, match=SECRET):
        call(agent.invoke, HELLO, thread)
    last = log.events()[-1]
    assert (last.kind, last.outcome, last.reason) == (kind, "error", "OSError")
    assert SECRET not in repr(last)


def test_a_cancelled_call_is_recorded(thread):
    started = asyncio.Event()

    class Hangs(ModelMiddleware):
        async def _around_model(self, request, call, io):
            started.set()
            await asyncio.Event().wait()

    async def cancel():
        run = asyncio.create_task(agent.ainvoke(HELLO, thread))
        await started.wait()
        run.cancel()
        await asyncio.wait([run])

    agent, log = build([], Hangs())
    asyncio.run(cancel())
    assert [event.outcome for event in log.events()] == ["cancelled"]


def test_a_tool_that_middleware_offers_keeps_its_name(call, thread):
    class Offers(ModelMiddleware):
        async def _around_model(self, request, call, io):
            return await call(request.override(tools=[echo.model_copy(update={"name": "late"})]))

    layer = ExecutionLogMiddleware()
    model = ScriptedChatModel([tool_call("late"), "はい"])
    call(create_agent(model, middleware=[Offers(), layer]).invoke, HELLO)
    assert [name for name, _ in tool_events(layer.log)] == ["late"]


@pytest.mark.parametrize("mode", ["batched", "per_call"])
def test_a_call_paused_by_stock_approval_is_recorded_once(call, thread, mode):
    steps = [[tool_call("echo", text="a"), tool_call("update")], "はい"]
    agent, log = build(steps, HumanInTheLoopMiddleware({"echo": True}, interrupt_mode=mode))
    call(agent.invoke, HELLO, thread)
    approve = {"type": "approve"}
    call(agent.invoke, Command(resume={"decisions": [approve]} if mode == "batched" else approve), thread)
    assert sorted(tool_events(log)) == [("echo", "success"), ("update", "error")]
    assert [turn.model_calls for turn in log.turns(thread["configurable"]["thread_id"]).values()] == [2]


@pytest.mark.parametrize(("decision", "outcome"), [("approve", "success"), ("reject", "rejected")])
def test_calls_approved_one_by_one_are_recorded_once(call, decision, outcome):
    agent, log = build([[tool_call("echo", text=text) for text in "abc"], "はい"], ApprovalMiddleware())
    for approval in call(invoke_agent, agent, "どうぞ", "1").approvals:
        call(resume_agent, agent, decision, "1", approval_id=approval.id)
    assert tool_events(log) == [("echo", outcome)] * 3


def test_a_turn_keeps_its_id_when_stock_summarisation_removes_its_message(call, thread):
    stock = SummarizationMiddleware(
        ScriptedChatModel(lambda _: "要約"), trigger=("messages", 4), keep=("messages", 2)
    )
    agent, log = build([tool_call("echo", text="a")] * 3 + ["はい"], stock)
    assert SECRET not in str(call(agent.invoke, HELLO, thread))
    assert len({event.turn_id for event in log.events()}) == 1


@pytest.mark.parametrize("shared", [True, False])
def test_each_token_is_counted_once(call, thread, shared, monkeypatch):
    class Discards(ModelMiddleware):
        async def _around_model(self, request, call, io):
            report_usage(Usage.of(reply("discarded", 1_000)))
            return await call(request)

    def reply(text, tokens):
        return AIMessage(
            text, usage_metadata={"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
        )

    monkeypatch.setattr(Usage, "cost", lambda usage: usage.input_tokens / 1_000)
    log = ExecutionLog()
    inner_log = log if shared else None
    selector = LoggingToolSelectorMiddleware(
        model=ScriptedChatModel([reply("echo", 10)]), max_tools=1, log=inner_log
    )
    summary = SummaryMiddleware(ScriptedChatModel([reply("要約", 100)]), summarize_at=50, log=inner_log)
    agent, _ = build([reply("はい", 1)], selector, summary, Discards(), log=log)
    call(agent.invoke, {"messages": ["あ" * 100, "続き"]}, thread)
    assert (log.totals().input_tokens, log.totals().cost) == (1_111, pytest.approx(1.111))


def test_the_email_scenario_logs_each_thing_once(call):
    log = ExecutionLog()
    agent = Mailbox().agent(log=log)
    for approval in call(invoke_agent, agent, "田中さんに2通返信して", "1").approvals:
        call(resume_agent, agent, "approve", "1", approval_id=approval.id)

    assert Counter((event.kind, event.outcome) for event in log.events("1") if event.kind != "pii") == {
        ("model_call", "success"): 3,
        ("tool_call", "success"): 3,
        ("approval", "requested"): 2,
        ("approval", "approved"): 2,
    }
    assert len(log.turns("1")) == 1
    assert not any(value in repr(log.events()) for value in PRIVATE)


def test_instances_share_nothing():
    assert ExecutionLogMiddleware().log is not ExecutionLogMiddleware().log


def test_an_outage_with_a_real_client_is_told_once_and_priced(call):
    log = ExecutionLog()
    steps = [[tool_call("echo", text="fail"), tool_call("echo", text="a")], "はい"]
    with ProviderServer(Fault(401)) as first, ProviderServer(steps) as second:
        options = {"fallback_models": [second.openai()], "tool_limits": {"echo": 1}, "log": log}
        assert call(
            invoke_agent, create_resilient_agent(first.anthropic(), [echo], **options), SECRET
        ).message

    kinds = Counter(event.kind for event in log.events())
    assert (kinds["model_call"], kinds["fallback"], kinds["limit"]) == (2, 2, 1)
    assert tool_events(log) == [("echo", "error")]
    assert {(event.name, event.provider) for event in log.events(kind="model_call")} == {
        ("gpt-4o-mini", "openai")
    }
    assert (log.totals().input_tokens, log.totals().unpriced_tokens) == (20, 0)
    assert "provider's own error" not in repr(log.events())


def test_prices_are_loaded_before_the_first_turn(monkeypatch):
    prices._by_prompt_size.cache_clear()
    monkeypatch.delitem(sys.modules, "genai_prices", raising=False)
    ExecutionLogMiddleware()
    assert "genai_prices" in sys.modules
