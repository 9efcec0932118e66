import re
import threading
import warnings
from itertools import permutations

import pytest
from langchain.agents import create_agent
from langchain.agents import middleware as stock
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver

from lc_middleware_kit import (
    ApprovalMiddleware,
    ConfigurationError,
    ExecutionLog,
    LimitsMiddleware,
    LoggingToolSelectorMiddleware,
    PIIGuardMiddleware,
    ResilienceMiddleware,
    SummaryMiddleware,
    check_stack,
    create_resilient_agent,
    create_tool_selector_agent,
    email_stack,
    invoke_agent,
    resilient_stack,
    resume_agent,
    tool_selector_stack,
)
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.mail import ADDRESS, KEY, Mailbox, reply_to_mail

MODEL = ScriptedChatModel([])


def summary_that_lost_its_profile():
    model = ScriptedChatModel([], profile={"max_input_tokens": 1000})
    layer = stock.SummarizationMiddleware(model, trigger=("fraction", 0.8))
    layer.model = MODEL  # Its constructor refuses such a model, so it can only arrive later.
    return layer


@pytest.mark.parametrize(
    ("stack", "problem", "fix"),
    [
        (
            [stock.ModelFallbackMiddleware(MODEL), stock.ModelRetryMiddleware()],
            "fallback",
            'on_failure="error"',
        ),
        (
            [stock.ModelRetryMiddleware(on_failure="error"), ResilienceMiddleware()],
            "both retry model",
            "Keep one",
        ),
        (
            [ResilienceMiddleware(retry_tools=["a"]), stock.ToolRetryMiddleware()],
            "both retry the same tools",
            "Keep one",
        ),
        ([stock.LLMToolSelectorMiddleware(model=MODEL), PIIGuardMiddleware()], "outside the guard", "Move"),
        ([SummaryMiddleware(MODEL), PIIGuardMiddleware()], "outside the guard", "Move"),
        ([stock.ToolRetryMiddleware(), ApprovalMiddleware()], "outside the approval", "Move"),
        (
            [ResilienceMiddleware(retry_tools=["a"]), stock.HumanInTheLoopMiddleware({"a": True})],
            "outside the approval",
            "Move",
        ),
        ([stock.HumanInTheLoopMiddleware({"a": True}), ApprovalMiddleware()], "both ask", "Keep one"),
        ([LoggingToolSelectorMiddleware(), LimitsMiddleware()], "cannot count", "Move"),
        ([summary_that_lost_its_profile()], "no profile", '("tokens", n)'),
        ([LimitsMiddleware(), LimitsMiddleware()], "twice", "Keep one"),
    ],
)
def test_check_stack_explains_a_problem_with_its_fix(stack, problem, fix):
    (found,) = check_stack(stack, InMemorySaver())
    assert problem in found
    assert fix in found


@pytest.mark.parametrize(
    "layer",
    [
        ApprovalMiddleware(),
        stock.HumanInTheLoopMiddleware({"a": True}),
        stock.ModelCallLimitMiddleware(thread_limit=1),
        stock.ToolCallLimitMiddleware(thread_limit=1),
        LimitsMiddleware(thread_model_calls=1),
    ],
)
def test_check_stack_knows_what_needs_a_checkpointer(layer):
    (found,) = check_stack([layer])
    assert "no checkpointer" in found
    assert check_stack([layer], InMemorySaver()) == []


def test_check_stack_knows_that_a_durable_checkpointer_needs_a_key(monkeypatch):
    monkeypatch.delenv("LC_KIT_PII_KEY", raising=False)
    with SqliteSaver.from_conn_string(":memory:") as saver:
        assert "random key" in check_stack([PIIGuardMiddleware()], saver)[0]
        assert check_stack([PIIGuardMiddleware(key=KEY)], saver) == []


@pytest.mark.parametrize(
    "stack",
    [
        email_stack(MODEL, []),
        resilient_stack(
            retry_tools=["a"],
            middleware=[SummaryMiddleware(MODEL), ApprovalMiddleware(), PIIGuardMiddleware()],
        ),
        tool_selector_stack(middleware=[stock.SummarizationMiddleware(MODEL), PIIGuardMiddleware()]),
        [stock.ModelFallbackMiddleware(MODEL), stock.ModelRetryMiddleware(on_failure="error")],
        [stock.ToolRetryMiddleware(tools=["read"]), ApprovalMiddleware(read_only=["read"])],
    ],
)
def test_check_stack_passes_a_sound_stack(stack):
    assert check_stack(stack, InMemorySaver()) == []


def test_extra_layers_get_one_order_and_stand_for_their_own_class():
    limits = LimitsMiddleware(model_calls=9, tool_calls=9)
    extra = [stock.TodoListMiddleware(), ApprovalMiddleware(), PIIGuardMiddleware(), limits]
    for given in permutations(extra):
        stack = resilient_stack(middleware=given)
        assert stack[:4] == [limits, extra[2], extra[0], extra[1]]
        assert [layer.name for layer in stack[4:]] == ["ExecutionLogMiddleware", "ResilienceMiddleware"]


def test_a_stock_retry_is_put_where_fallback_still_works(call):
    down, spare = (
        ScriptedChatModel(lambda _: ConnectionError(), model_name="down"),
        ScriptedChatModel(["予備です"]),
    )
    extra = [
        stock.ModelFallbackMiddleware(spare),
        stock.ModelRetryMiddleware(),
        ResilienceMiddleware(max_retries=0),
    ]
    assert (
        call(invoke_agent, create_resilient_agent(down, [], middleware=extra), "やあ").message == "予備です"
    )


def test_a_factory_warns_of_what_no_order_mends():
    with pytest.warns(UserWarning, match="both retry"):
        create_resilient_agent(MODEL, [], middleware=[stock.ModelRetryMiddleware()])


@pytest.mark.parametrize(
    ("option", "build"),
    [
        ("timeout", lambda: resilient_stack(timeout=None, middleware=[ResilienceMiddleware(timeout=5)])),
        ("key", lambda: Mailbox().agent(middleware=[PIIGuardMiddleware(key=KEY)])),
        ("read_only", lambda: Mailbox().agent(middleware=[ApprovalMiddleware(read_only="send_email")])),
    ],
)
def test_an_option_that_is_set_twice_is_an_error(option, build):
    with pytest.raises(ConfigurationError, match=f"{option} is set both"):
        build()


def test_a_guard_of_ones_own_keeps_the_scenarios_block_and_is_not_changed(call):
    guard = PIIGuardMiddleware(allow=["info@example.com"])
    model = ScriptedChatModel(lambda _: "はい")
    agent = Mailbox().agent(model, middleware=[guard])
    assert call(invoke_agent, agent, "電話は090-3847-2915").status == "pii_blocked"
    call(invoke_agent, agent, "info@example.com")
    assert model.calls[0].last.text == "info@example.com"
    assert (
        call(invoke_agent, create_agent(model, middleware=[guard]), "電話は090-3847-2915").status == "success"
    )


def test_merged_layers_keep_the_scenarios_options_and_answer_to_their_owner(call, thread):
    limits, resilience, log = (
        LimitsMiddleware(tokens=9_000),
        ResilienceMiddleware(max_retries=0),
        ExecutionLog(),
    )
    down, spare = (
        ScriptedChatModel(lambda _: ConnectionError(), model_name="down"),
        ScriptedChatModel(["はい"]),
    )
    agent = create_resilient_agent(
        down, [], fallback_models=[spare], log=log, middleware=[limits, resilience]
    )
    assert call(invoke_agent, agent, "やあ", config=thread).message == "はい"
    left = limits.remaining(agent.get_state(thread).values)
    assert (left["model_calls"], left["tool_calls"], left["tokens"] < 9_000) == (4, 10, True)
    assert [(circuit.model, circuit.failures) for circuit in resilience.circuits()] == [
        ("down", 1),
        ("scripted", 0),
    ]
    assert log.events(kind="fallback")


def test_a_factory_always_offers_the_tools_of_other_middleware():
    class Outbox(stock.AgentMiddleware):
        tools = Mailbox().tools[1:]

    model, selector = ScriptedChatModel(["はい"]), ScriptedChatModel(['{"tools": ["first"]}'])
    tools = [Mailbox().tools[0].model_copy(update={"name": name}) for name in ("first", "second")]
    agent = create_tool_selector_agent(
        model, tools, selector_model=selector, max_tools=1, middleware=[Outbox()]
    )
    invoke_agent(agent, "やあ")
    assert model.calls[0].tools == ["send_email", "first"]


@pytest.mark.parametrize("value", [{"send_email": False}, True, None])
def test_a_list_of_tools_is_never_a_mapping_or_a_switch(value):
    with pytest.raises(ConfigurationError, match="read_only must be a list"):
        ApprovalMiddleware(read_only=value)


def test_limits_work_under_any_recursion_limit(call, thread):
    agent = create_resilient_agent(ScriptedChatModel(lambda _: "はい"), [])
    for graph in (agent, agent.builder.compile(InMemorySaver())):
        for limit in (25, 10_000, 10_007, None):
            config = {**thread, "recursion_limit": limit} if limit else thread
            for _ in range(3):
                assert call(graph.invoke, {"messages": ["やあ"]}, config)["messages"][-1].text == "はい"


def test_a_subclass_of_a_kit_layer_keeps_its_own_hooks():
    class Polite(LimitsMiddleware):
        def wrap_model_call(self, request, handler):
            return super().wrap_model_call(request.override(system_prompt="丁寧に"), handler)

    model = ScriptedChatModel(["はい"])
    invoke_agent(create_resilient_agent(model, [], middleware=[Polite()]), "やあ")
    assert model.calls[0].messages[0].text == "丁寧に"


def test_the_guard_joins_the_resilient_scenario_in_one_line(call):
    mailbox, model = Mailbox(), ScriptedChatModel(reply_to_mail)
    with warnings.catch_warnings(action="error"):
        agent = create_resilient_agent(model, mailbox.tools, middleware=[PIIGuardMiddleware(reveal_to="*")])
    assert (
        call(agent.invoke, {"messages": ["田中さんに返信して"]}, {"thread_id": "t"})["messages"][-1].text
        == "田中さんに送りました。"
    )
    assert mailbox.sent[0][0] == ADDRESS
    assert ADDRESS not in model.calls[-1].text


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_guard_approval_and_resilience_work_in_any_order(call, order):
    mailbox, model = Mailbox(), ScriptedChatModel(reply_to_mail)
    layers = [
        PIIGuardMiddleware(reveal_to="*"),
        ApprovalMiddleware(read_only=["list_emails"]),
        ResilienceMiddleware(),
    ]
    agent = create_agent(
        model, mailbox.tools, middleware=[layers[i] for i in order], checkpointer=InMemorySaver()
    )
    paused = call(invoke_agent, agent, "田中さんに返信して")
    edit = {"to": "jiro@example.co.jp", "body": "田中様"}
    call(resume_agent, agent, "edit", paused.thread_id, approval_id=paused.approvals[0].id, args=edit)
    assert mailbox.sent == [("jiro@example.co.jp", "田中様")]
    assert not re.search("@(?!hidden)", model.calls[-1].text)


def test_reviewed_tools_get_values_even_from_the_users_own_guard_and_approval(call):
    mailbox = Mailbox()
    guard = PIIGuardMiddleware(keep_placeholders_for=["list_emails"])
    paused = call(
        invoke_agent, agent := mailbox.agent(reveal_to=(), middleware=[guard]), "田中さんに返信して"
    )
    call(resume_agent, agent, "approve", paused.thread_id, approval_id=paused.approvals[0].id)
    assert mailbox.sent[0][0] == ADDRESS
    assert mailbox.searches[0].startswith("NAME_")

    unreviewed = mailbox.agent(
        read_only=(),
        reveal_to=(),
        middleware=[guard, ApprovalMiddleware(read_only=["list_emails", "send_email"])],
    )
    assert call(invoke_agent, unreviewed, "田中さんに返信して").refused_tools == ["send_email"]


@pytest.mark.parametrize(
    "build",
    [
        lambda box: box.agent(read_only=["list_email"]),
        lambda box: box.agent(reveal_to=["list_email"]),
        lambda box: box.agent(middleware=[PIIGuardMiddleware(keep_placeholders_for=["list_email"])]),
        lambda box: create_resilient_agent(MODEL, box.tools, retry_tools=["list_email"]),
        lambda box: create_resilient_agent(MODEL, box.tools, tool_limits={"list_email": 1}),
        lambda box: create_tool_selector_agent(MODEL, box.tools, always_include=["list_email"]),
    ],
)
def test_a_name_that_matches_no_tool_is_an_error(build):
    with pytest.raises(ConfigurationError, match="Did you mean 'list_emails'"):
        build(Mailbox())


def test_a_middlewares_tool_may_be_named(call):
    model = ScriptedChatModel([tool_call("write_todos", todos=[]), "はい"])
    agent = Mailbox().agent(model, read_only=["write_todos"], middleware=[stock.TodoListMiddleware()])
    assert call(invoke_agent, agent, "計画して").tools_run == ["write_todos"]


def test_timeout_bounds_the_selector_too():
    released, log = threading.Event(), ExecutionLog()
    hung = ScriptedChatModel(lambda _: "too late" if released.wait(5) else '{"tools": ["send_email"]}')
    options = {"selector_model": hung, "max_tools": 1, "timeout": 0.5, "log": log}
    invoke_agent(create_tool_selector_agent(ScriptedChatModel(["はい"]), Mailbox().tools, **options), "やあ")
    released.set()
    assert [event.outcome for event in log.events(kind="selection")] == ["fallback"]
