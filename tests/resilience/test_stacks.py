"""The layers together, through the factory and the controller."""

import threading
import time
from itertools import permutations

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from pydantic import BaseModel

from lc_middleware_kit import (
    ApprovalMiddleware,
    ExecutionLog,
    ExecutionLogMiddleware,
    LimitReachedError,
    LimitsMiddleware,
    ResilienceMiddleware,
    SummaryMiddleware,
    create_resilient_agent,
    invoke_agent,
    resume_agent,
    stream_agent,
)
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.provider_server import OVERFLOW, Reply

SEARCH = tool_call("search")


@tool
def search():
    """Search."""
    return "晴れ"


class Counting(BaseChatModel):
    """A model as users write them: no name, no async code, and its count in a field."""

    calls: int = 0

    @property
    def _llm_type(self):
        return "counting"

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        self.calls += 1
        if self.calls == 1:
            raise ConnectionError
        return ChatResult(generations=[ChatGeneration(message=AIMessage("はい"))])


def test_a_users_own_model_is_called_as_it_is_and_named(call, clock):
    model = Counting()
    agent = create_resilient_agent(model, [], middleware=[ResilienceMiddleware(clock=clock)])
    reply = call(invoke_agent, agent, "お願い")
    assert (reply.message, reply.model, model.calls) == ("はい", "Counting", 2)


def test_a_model_that_writes_from_its_own_thread_is_stopped(call):
    release, ended = threading.Event(), threading.Event()

    class Late(Counting):
        def _generate(self, messages, stop=None, run_manager=None, **kwargs):
            release.wait(30)
            try:
                run_manager.on_llm_new_token("古", chunk=ChatGenerationChunk(message=AIMessageChunk("古")))
            finally:
                ended.set()
            return ChatResult(generations=[ChatGeneration(message=AIMessage("古"))])

    def after_the_first(_):
        release.set()
        ended.wait(30)
        time.sleep(0.05)
        return "新"

    layer = ResilienceMiddleware(
        fallback_models=[ScriptedChatModel(after_the_first)], timeout=0.5, max_retries=0
    )
    agent = create_agent(Late(), middleware=[layer])
    chunks = call.collect(agent.stream, {"messages": ["お願い"]}, stream_mode="messages")
    assert "".join(chunk.text for chunk, _ in chunks) == "新"


def test_a_hit_limit_names_itself_and_leaves_the_thread_usable(call, server, provider):
    server.script, log = SEARCH, ExecutionLog()
    agent = create_resilient_agent(getattr(server, provider)(), [search], tool_limits={"search": 3}, log=log)
    stopped = call.collect(stream_agent, agent, "調べて")[-1].response
    assert (stopped.status, stopped.limit) == ("limit_reached", "model_calls")
    assert (stopped.tools_run, len(server.requests)) == (["search"] * 3, 5)
    assert [event.name for event in log.events(kind="limit")] == ["tool_limits[search]"] * 2 + ["model_calls"]
    server.script = [SEARCH, "晴れです"]
    reply = call(invoke_agent, agent, "もう一度", stopped.thread_id)
    assert (reply.message, reply.tools_run) == ("晴れです", ["search"])


def test_approvals_and_restarts_do_not_reset_a_turn(call, connect, database):
    def restarted():
        layers = [ApprovalMiddleware(), LimitsMiddleware(model_calls=2)]
        model = ScriptedChatModel(lambda _: SEARCH)
        return create_resilient_agent(model, [search], middleware=layers, checkpointer=connect(database))

    reply = call(invoke_agent, restarted(), "調べて")
    for _ in range(2):
        reply = call(resume_agent, restarted(), "approve", reply.thread_id, approval_id=reply.approvals[0].id)
    assert (reply.status, reply.limit, reply.tools_run) == ("limit_reached", "model_calls", ["search"] * 2)


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_any_order_counts_the_same(call, server, thread, clock, order):
    server.script = [Reply(""), [SEARCH] * 2, "以上"]
    limits = LimitsMiddleware(tokens=100, tool_calls=1)
    layers = [limits, ExecutionLogMiddleware(), ResilienceMiddleware(clock=clock)]
    agent = create_agent(
        server.openai(), [search], middleware=[layers[i] for i in order], checkpointer=InMemorySaver()
    )
    call(agent.invoke, {"messages": ["調べて"]}, thread)
    left = limits.remaining(agent.get_state(thread).values)
    assert left == {"model_calls": 23, "tool_calls": 0, "tokens": 100 - 3 * 15}


def test_an_overflow_reaches_the_summary_whose_tokens_count(call, server, thread):
    server.script = ["はい", OVERFLOW, "要約", "続きです"]
    limits = LimitsMiddleware(tokens=100)
    layers = [limits, SummaryMiddleware(server.anthropic())]
    agent = create_resilient_agent(server.anthropic(), [], middleware=layers)
    call(invoke_agent, agent, "長い話" * 50, config=thread)
    assert call(invoke_agent, agent, "続けて", config=thread).message == "続きです"
    left = limits.remaining(agent.get_state(thread).values)
    assert (left["model_calls"], left["tokens"]) == (4, 100 - 2 * 15)


def test_structured_output_is_not_a_tool_call(call):
    class Answer(BaseModel):
        text: str

    model = ScriptedChatModel([tool_call("Answer", text="晴れ")])
    limits = LimitsMiddleware(tool_calls=0)
    agent = create_resilient_agent(model, [search], response_format=Answer, middleware=[limits])
    reply = call(invoke_agent, agent, "天気は？")
    assert (reply.status, limits.log.events()) == ("success", [])


def test_runs_with_no_thread_share_no_count(call):
    agent = create_agent(ScriptedChatModel(lambda _: "はい"), middleware=[LimitsMiddleware(model_calls=1)])
    same = {"messages": [{"role": "user", "content": "お願い", "id": "same"}]}
    assert [result["messages"][-1].text for result in call(agent.batch, [same] * 8)] == ["はい"] * 8


def test_an_agent_inside_a_graph_keeps_its_thread_limit(call, thread):
    limits = LimitsMiddleware(model_calls=1, thread_model_calls=2)
    agent = create_agent(ScriptedChatModel(lambda _: "はい"), middleware=[limits], checkpointer=True)
    graph = StateGraph(MessagesState).add_node("agent", agent).set_entry_point("agent")
    outer = graph.compile(InMemorySaver())
    for _ in range(2):
        call(outer.invoke, {"messages": ["お願い"]}, thread)
    with pytest.raises(LimitReachedError, match="thread_model_calls"):
        call(outer.invoke, {"messages": ["お願い"]}, thread)
