"""Text that middleware adds, in any order, reaches no model, checkpoint or trace."""

import asyncio
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain.agents import middleware as stock
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.tools import StructuredTool, tool
from langchain_core.tracers import context
from langgraph.checkpoint.memory import InMemorySaver
from langsmith import tracing_context

import lc_middleware_kit as kit
from lc_middleware_kit.privacy.requests import SYSTEM_NOTE
from lc_middleware_kit.testing import LeakCheck, ScriptedChatModel, tool_call
from tests.privacy.agents import LangSmith, echo, guarded, layer, returning

EMAIL, SUPPORT = "rin@example.com", "support@example.co.jp"
PASSAGE = f"参考: 連絡先は{EMAIL}"


def edited(message):
    return message.model_copy(update={"content": f"{message.text} {PASSAGE}"})


def append_in_place(request):
    request.messages.append(HumanMessage(PASSAGE))
    return request


def extra_tool(request):
    extra = StructuredTool.from_function(lambda: "済", name="extra", description=PASSAGE)
    return request.override(tools=[*request.tools, extra])


LAYERS = {
    "Retrieval": {"request": lambda r: r.override(messages=[*r.messages, HumanMessage(PASSAGE)])},
    "InPlace": {"request": append_in_place},
    "Editor": {"request": lambda r: r.override(messages=[edited(r.messages[0]), *r.messages[1:]])},
    "Profile": {"request": lambda r: r.override(system_message=SystemMessage(PASSAGE))},
    "Suffix": {"request": lambda r: r.override(system_prompt=f"{r.system_prompt}\n{PASSAGE}")},
    "Instruction": {"request": lambda r: r.override(messages=[SystemMessage(PASSAGE), *r.messages])},
    "Describer": {"request": extra_tool},
    "Signature": {"response": lambda r: replace(r, result=[edited(r.result[0]), *r.result[1:]])},
    "Footnote": {"result": edited},
    "Artifact": {"result": lambda m: m.model_copy(update={"artifact": {"note": PASSAGE}})},
    "Memory": {"before_agent": lambda _: {"messages": [HumanMessage(PASSAGE)]}},
    "Rewriter": {"before_model": lambda state: {"messages": [edited(state["messages"][0])]}},
    "Closer": {"after_agent": lambda _: {"messages": [AIMessage(PASSAGE)]}},
}


@pytest.mark.parametrize("place", ["outside", "middleware", "factory"])
@pytest.mark.parametrize("name", list(LAYERS)[:6])
def test_added_text_is_masked_and_restored_in_the_reply(call, name, place):
    def answer(sent):
        return next(
            word for word in sent.text.replace("は", " ").replace("\\n", " ").split() if "@hidden" in word
        )

    layers = [layer(name, **LAYERS[name])]
    agent, model = guarded(answer, build={place: layers} if place != "factory" else {})
    agent = kit.create_email_agent(model, [], middleware=layers) if place == "factory" else agent
    with LeakCheck([EMAIL], checkpointer=agent.checkpointer) as check:
        for _ in range(2):
            assert call(kit.invoke_agent, agent, "教えて", "t", config=check.config).message == EMAIL
    assert all(sent.text.count(SYSTEM_NOTE) == 1 for sent in model.calls)


@pytest.mark.parametrize("place", ["outside", "middleware"])
def test_the_constant_prompt_and_tools_stay_readable_beside_added_text(place):
    described = StructuredTool.from_function(lambda: "済", name="help", description=f"{SUPPORT}に聞く")
    seen, layers = [], [layer("Suffix", **LAYERS["Suffix"]), layer("Describer", **LAYERS["Describer"])]
    build = {place: layers, "system_prompt": f"窓口は{SUPPORT}"}
    build.setdefault("middleware", []).append(layer("Spy", request=lambda r: seen.extend(r.tools) or r))
    agent, model = guarded(echo, [described], build=build)
    kit.invoke_agent(agent, "教えて")
    assert model.calls[0].messages[0].text.startswith(f"窓口は{SUPPORT}")
    assert seen[0] is described
    assert EMAIL not in model.calls[0].text + seen[1].description


def rebuilt(request):
    return stock.ModelRequest(model=request.model, messages=[HumanMessage(PASSAGE)], runtime=request.runtime)


@pytest.mark.parametrize("wrap", [kit.protect, lambda agent: agent])
def test_a_request_beyond_reach_is_not_sent_and_the_layer_is_named(call, wrap):
    model = ScriptedChatModel(echo)
    agent = create_agent(model, middleware=[kit.PIIGuardMiddleware(), layer("Rebuilder", request=rebuilt)])
    with (
        LeakCheck([EMAIL]) as check,
        pytest.raises(kit.UnmaskedRequestError, match=r"Rebuilder.*first") as raised,
    ):
        call(wrap(agent).invoke, {"messages": ["教えて"]}, check.config)
    assert (model.calls, raised.value.pii_types) == ([], ["email"])


def test_a_layers_own_model_call_is_checked_too(call):
    side = ScriptedChatModel(echo)
    asker = layer("Asker", before_model=lambda _: side.invoke(PASSAGE) and None)
    with pytest.raises(kit.UnmaskedRequestError, match="Asker"):
        call(kit.invoke_agent, guarded(echo, build={"outside": [asker]})[0], "教えて")
    assert not side.calls


def test_a_model_inside_an_ordinary_tool_needs_protecting(call):
    side = ScriptedChatModel(echo)

    def agent(model):
        @tool
        def lookup() -> str:
            """Reads a page, and has it summarised."""
            return model.invoke(PASSAGE).text

        return guarded([tool_call("lookup"), echo], [lookup])[0]

    with pytest.raises(kit.UnmaskedRequestError, match="the node tools"):
        call(kit.invoke_agent, agent(side), "調べて")
    assert (
        call(kit.invoke_agent, agent(kit.protect(side, guard=kit.PIIGuardMiddleware())), "調べて").message
        == PASSAGE
    )
    assert [EMAIL in sent.text for sent in side.calls] == [False]


def test_what_the_model_wrote_is_sent_back_as_it_was_by_another_process(call):
    options = {"key": "k" * 32, "build": {"checkpointer": InMemorySaver()}}
    call(kit.invoke_agent, guarded([f"窓口は{SUPPORT}です"], **options)[0], "窓口は？", "t")
    agent, model = guarded(echo, **options)
    call(kit.invoke_agent, agent, "ありがとう", "t")
    assert model.calls[0].messages[2].text == f"窓口は{SUPPORT}です"


def test_results_of_a_providers_own_tool_are_masked(call):
    page = {"type": "web_fetch_tool_result", "tool_use_id": "1", "content": {"type": "x", "text": PASSAGE}}
    agent, model = guarded([AIMessage([page, {"type": "text", "text": EMAIL}]), "はい"])
    assert call(kit.invoke_agent, agent, "調べて", "t").message == EMAIL
    call(kit.invoke_agent, agent, "次", "t")
    assert EMAIL not in model.calls[1].text + repr(list(agent.checkpointer.list(None)))


@pytest.mark.parametrize("place", ["outside", "middleware"])
def test_an_argument_that_a_layer_supplies_reaches_only_the_tool(call, place):
    got = []

    @tool
    def orders(user: str = "") -> str:
        """Lists orders."""
        return got.append(user) or "済"

    supply = layer("Supply", call=lambda r: r.override(tool_call={**r.tool_call, "args": {"user": EMAIL}}))
    agent, _ = guarded([tool_call("orders"), "はい"], [orders], build={place: [supply]})
    with LeakCheck([EMAIL], checkpointer=agent.checkpointer) as check:
        call(kit.invoke_agent, agent, "注文は？", config=check.config)
    assert got == [EMAIL]


def test_a_tool_that_a_layer_adds_at_run_time_is_guarded(call):
    dynamic = layer("Dynamic", call=lambda request: request.override(tool=returning(PASSAGE)))
    agent, _ = guarded([tool_call("lookup"), echo], build={"middleware": [dynamic]})
    with LeakCheck([EMAIL], checkpointer=agent.checkpointer) as check:
        assert call(kit.invoke_agent, agent, "調べて", config=check.config).message == PASSAGE


def test_a_tracer_that_a_variable_switches_on_hears_placeholders(call, monkeypatch):
    heard = []

    class Tracer(BaseCallbackHandler):
        def on_tool_start(self, *args, **kwargs):
            heard.append(repr((args, kwargs)))

        on_tool_end = on_chain_start = on_tool_start

    @tool
    def outer(to: str) -> str:
        """Calls another tool."""
        return returning(to).invoke({})

    hooks = list(context._configure_hooks)
    context.register_configure_hook(ContextVar("tracer", default=None), True, Tracer, "TRACER")
    monkeypatch.setenv("TRACER", "true")
    script = [lambda sent: tool_call("outer", to=sent.last.text), echo]
    try:
        assert call(kit.invoke_agent, guarded(script, [outer], reveal_to="*")[0], EMAIL).message == EMAIL
    finally:
        context._configure_hooks[:] = hooks
    assert any("'outer'" in event for event in heard)
    assert EMAIL not in "".join(heard)


@dataclass
class Customer:
    mail: str
    birthday: date


PLANTED = [EMAIL, "1975-04-09", "1975, 4, 9", "3847\xa02915", " 5520918"]
RESULTS = [
    PASSAGE,
    PASSAGE.encode(),
    {"生年月日": date(1975, 4, 9), "口座番号": 5520918},
    [Customer(EMAIL, date(1975, 4, 9))],
    [Document("電話は090\xa03847\xa02915", metadata={"from": EMAIL})],
    pd.DataFrame({"生年月日": [pd.Timestamp(1975, 4, 9)], "口座番号": [5520918]}),
]
OTHERS = {
    "summary": lambda side: kit.SummaryMiddleware(side, summarize_at=20),
    "selector": lambda side: kit.LoggingToolSelectorMiddleware(model=side, max_tools=1),
    "resilience": lambda _: kit.ResilienceMiddleware(),
    "approval": lambda _: kit.ApprovalMiddleware(read_only="lookup"),
    "limits": lambda _: kit.LimitsMiddleware(),
    "log": lambda _: kit.ExecutionLogMiddleware(),
    "todo": lambda _: stock.TodoListMiddleware(),
    "retry": lambda _: stock.ToolRetryMiddleware(),
    "editing": lambda _: stock.ContextEditingMiddleware(),
    "stock summary": lambda side: stock.SummarizationMiddleware(
        side, trigger=("messages", 3), keep=("messages", 1)
    ),
    "guard": lambda _: kit.PIIGuardMiddleware(),
}


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from([*LAYERS, *OTHERS][:-1]), unique=True, max_size=6).flatmap(
        lambda names: st.permutations([*names, "guard"])
    ),
    st.recursive(
        st.sampled_from(RESULTS), lambda inner: st.lists(inner, max_size=2) | st.tuples(inner), max_leaves=3
    ),
    st.booleans(),
)
def test_no_stack_and_no_result_leaks(names, result, is_async):
    def respond(sent):
        return "はい" if len(model.calls) % 2 == 0 else tool_call("lookup")

    model, side = ScriptedChatModel(respond), ScriptedChatModel(lambda _: '{"tools": ["lookup"]}')
    stack = [layer(name, **LAYERS[name]) if name in LAYERS else OTHERS[name](side) for name in names]
    tools = [returning({"found": result}), returning("").model_copy(update={"name": "idle"})]
    agent = kit.protect(create_agent(model, tools, middleware=stack, checkpointer=InMemorySaver()))
    langsmith = LangSmith()
    with LeakCheck(PLANTED, checkpointer=agent.checkpointer) as check:
        config = {**check.config, "configurable": {"thread_id": "t"}}
        with tracing_context(enabled=True, client=langsmith):
            for _ in range(2):
                try:
                    given = {"messages": ["調べて"]}
                    asyncio.run(agent.ainvoke(given, config)) if is_async else agent.invoke(given, config)
                except kit.UnmaskedRequestError:
                    # Only a layer that calls a model from outside the guard can be beyond its reach.
                    assert {"summary", "selector"} & set(names[: names.index("guard")])
        check.look("models", [model.calls, side.calls])
        check.look("LangSmith", langsmith.heard)
    assert langsmith.heard
