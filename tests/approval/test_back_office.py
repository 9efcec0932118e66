"""The customer and the reviewer are different people, hours apart."""

import json
from datetime import timedelta

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ToolCallLimitMiddleware, wrap_tool_call
from langchain.tools import tool
from langchain_core.messages import ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from lc_middleware_kit import (
    ApprovalMiddleware,
    ConfigurationError,
    LimitsMiddleware,
    LoggingToolSelectorMiddleware,
    PIIGuardMiddleware,
    ResilienceMiddleware,
    conversation,
    create_email_agent,
    invoke_agent,
    resume_agent,
)
from lc_middleware_kit.testing import LeakCheck, ScriptedChatModel, tool_call
from tests.approval.desk import ADDRESS, Desk, clerk
from tests.conftest import Caller
from tests.mail import assert_calls_are_answered


def config(thread):
    return {"configurable": {"thread_id": thread}}


def is_large(request):
    return request.tool_call["args"]["yen"] > 1000


class TestWhen:
    def test_a_small_refund_runs_and_a_large_one_waits(self, call, saver):
        desk = Desk(call, saver, when={"refund": is_large})
        reply = desk.say("100円と5000円返して")
        assert (desk.paid, [a.args["yen"] for a in reply.approvals]) == ([100], [5000])
        assert desk.answer(reply.approvals[0]).tools_run == ["refund", "refund"]
        assert desk.paid == [100, 5000]
        assert [entry.args["yen"] for entry in desk.history(reply.thread_id)] == [5000]

    @pytest.mark.parametrize("predicate", [lambda request: request.tool_call["args"]["no"], lambda _: None])
    def test_a_predicate_that_fails_or_says_nothing_asks(self, call, predicate):
        desk = Desk(call, when={"refund": predicate})
        assert (desk.say("100円返して").status, desk.paid) == ("pending_approval", [])

    def test_an_async_predicate_is_awaited_or_else_asks(self, call):
        async def never(request):
            return False

        desk = Desk(call, when={"refund": never})
        desk.say("100円返して")
        assert desk.paid == [100] * call.is_async

    @pytest.mark.parametrize(("reveal_to", "paid"), [([], []), (["refund"], [(100, ADDRESS)])])
    def test_it_sees_real_values_but_an_unseen_call_needs_reveal_to(self, call, reveal_to, paid):
        is_stranger = {"refund": lambda request: request.tool_call["args"]["to"] != ADDRESS}
        desk = Desk(call, when=is_stranger, reveal_to=reveal_to)
        reply = desk.say(f"{ADDRESS} 宛に100円返して")
        assert (reply.status, desk.paid, reply.refused_tools) == ("success", paid, [] if paid else ["refund"])
        desk.answer(desk.ask("jiro@example.jp 宛に200円返して"))
        assert desk.paid == [*paid, (200, "jiro@example.jp")]

    def test_it_is_not_consulted_on_placeholders(self, call):
        @tool
        def refund(yen: int, to: str) -> str:
            """Refunds."""

        layers = [ApprovalMiddleware(when={"refund": lambda _: False}), PIIGuardMiddleware(reveal_to="*")]
        agent = create_agent(
            ScriptedChatModel(clerk), [refund], middleware=layers, checkpointer=InMemorySaver()
        )
        assert call(invoke_agent, agent, f"{ADDRESS} 宛に100円返して").status == "pending_approval"

    def test_an_unasked_action_runs_once_too(self, call):
        desk = Desk(call, when={"refund": is_large}, layers=[ResilienceMiddleware(retry_tools=["refund"])])

        def fail():
            raise ConnectionError

        desk.during_refund = fail
        reply = desk.say("100円返して")
        steps = desk.agent.get_state_history(config(reply.thread_id))
        call(desk.agent.invoke, None, next(step for step in steps if step.next == ("tools",)).config)
        assert (desk.paid, reply.unknown_outcomes) == ([100], ["refund"])

    def test_a_repeat_of_an_unknown_outcome_is_asked(self, call):
        desk = Desk(call, when={"refund": is_large})
        assert desk.say("1円と1円返して").tools_run == ["refund", "refund"]
        desk.during_refund = lambda: 1 / 0
        thread = desk.say("100円返して").thread_id
        assert (desk.say("100円返して", thread).status, desk.paid) == ("pending_approval", [1, 1, 100])


class TestKept:
    @pytest.mark.parametrize(
        "limit", [ToolCallLimitMiddleware(thread_limit=1), LimitsMiddleware(model_calls=1)]
    )
    def test_a_late_answer_is_not_stopped_by_a_limit_that_is_spent(self, call, limit):
        desk = Desk(call, on_new_message="keep", layers=[limit])
        approval = desk.ask()
        desk.say("まだですか", approval.thread_id)
        assert (desk.answer(approval).status, desk.paid) == ("success", [500])

    @pytest.mark.parametrize("way", ["controller", "direct"])
    def test_the_customer_goes_on_talking_and_the_result_joins_later(self, call, saver, way):
        desk = Desk(call, saver, on_new_message="keep")
        approval = desk.ask(f"{ADDRESS} 宛に500円返して")
        thread = approval.thread_id
        if way == "direct":
            call(desk.agent.invoke, {"messages": ["まだですか"]}, config(thread))
        reply = desk.say("営業時間は？", thread)
        assert (reply.status, reply.approvals, reply.cancelled_approvals) == ("success", [approval], [])
        assert "waits for a reviewer" in desk.model.calls[-1].text
        assert desk.pending() == desk.pending(thread) == [approval]

        done = desk.answer(approval)
        assert (done.status, done.tools_run, done.approvals) == ("success", ["refund"], [])
        assert done.message == f"結果: 500円を返金しました{ADDRESS}"
        assert desk.answer(approval).error.code == "approval_not_pending"
        assert (desk.paid, desk.pending(), desk.outcomes(thread)) == ([(500, ADDRESS)], [], ["success"])
        said = [m.text for m in call(conversation, desk.agent, thread) if m.type == "human"]
        assert len(said) == 2 + (way == "direct")
        assert [m.type for m in desk.model.calls[-1].messages[-4:]] == ["ai", "human", "ai", "tool"]
        assert_calls_are_answered(desk.model)

    def test_an_old_one_is_answered_while_a_new_one_waits(self, call, saver):
        desk = Desk(call, saver, on_new_message="keep")
        old = desk.ask("1円返して")
        _, second, third = desk.say("2円と3円返して", old.thread_id).approvals
        desk.answer(second)
        assert desk.answer(old, "edit", args={"yen": 9}).approvals == [third]
        assert "高い" in desk.answer(third, "reject", reason="高い").message
        assert (desk.paid, desk.outcomes(old.thread_id)) == ([2, 9], ["success", "success", "rejected"])
        assert "2円を返金しました" in desk.model.calls[-1].text
        assert_calls_are_answered(desk.model)

    def test_the_same_call_again_is_not_a_second_approval(self, call):
        desk = Desk(call, on_new_message="keep")
        approval = desk.ask()
        assert desk.say("だから500円返して", approval.thread_id).approvals == desk.pending() == [approval]

    def test_a_selector_that_has_moved_on_does_not_refuse_it(self, call):
        @tool
        def weather() -> str:
            """Tells the weather."""

        paid = []
        refund = tool("refund", description="Refunds.")(lambda yen, to: paid.append(yen))
        picks = ScriptedChatModel([json.dumps({"tools": [name]}) for name in ("refund", "weather")])
        layers = [
            LoggingToolSelectorMiddleware(model=picks, max_tools=1),
            ApprovalMiddleware(on_new_message="keep"),
        ]
        model = ScriptedChatModel([tool_call("refund", yen=1, to=""), "晴れです", "返金しました"])
        agent = create_agent(model, [refund, weather], middleware=layers, checkpointer=InMemorySaver())
        (approval,) = call(invoke_agent, agent, "返金して", "t").approvals
        call(invoke_agent, agent, "明日の天気は？", "t")
        call(resume_agent, agent, "approve", "t", approval_id=approval.id)
        assert paid == [1]

    def test_it_does_not_cancel_another_kind_of_question(self, call):
        desk = Desk(call, on_new_message="keep")
        old = desk.ask("1円返して")
        desk.during_refund = lambda: interrupt("暗証番号は？")
        assert desk.answer(desk.ask("2円返して", old.thread_id)).status == "interrupted"
        assert desk.answer(old).error.code == "thread_busy"
        desk.say(Command(resume="1"), old.thread_id)
        desk.during_refund = lambda: None
        assert desk.say(Command(resume={old.id: {"type": "approve"}}), old.thread_id).tools_run == ["refund"]


@pytest.mark.parametrize("way", ["controller", "direct"])
def test_what_a_message_cancels_is_said_and_is_in_the_conversation(call, saver, way):
    desk = Desk(call, saver)
    approval = desk.ask(f"{ADDRESS} 宛に500円返して")
    if way == "controller":
        assert desk.say("やめます", approval.thread_id).cancelled_approvals == [approval]
    else:
        call(desk.agent.invoke, {"messages": ["やめます"]}, config(approval.thread_id))
    history = call(conversation, desk.agent, approval.thread_id)
    assert [message.type for message in history] == ["human", "ai", "tool", "human", "ai"]
    assert (desk.outcomes(approval.thread_id), desk.pending()) == (["cancelled"], [])


@pytest.mark.parametrize("on_new_message", ["cancel", "keep"])
def test_an_expired_approval_leaves_the_lists_and_never_runs(call, saver, on_new_message):
    desk = Desk(call, saver, expires_after=60, on_new_message=on_new_message)
    approval = desk.ask()
    thread = approval.thread_id
    assert approval.expires_at - approval.requested_at == timedelta(seconds=60)
    if on_new_message == "keep":
        desk.say("まだですか", thread)
    desk.clock.sleep(59)
    assert desk.pending() == [approval]
    desk.clock.sleep(1)
    assert (desk.pending(), desk.pending(thread), desk.outcomes(thread)) == ([], [], ["expired"])
    assert [desk.answer(approval).error.code for _ in range(2)] == ["approval_expired"] * 2
    for _ in range(2):
        assert desk.say("どうなりましたか", thread).cancelled_approvals == []
        assert desk.model.calls[-1].text.count("nobody approved it in time") == 1
    assert desk.paid == []
    assert_calls_are_answered(desk.model)


def test_a_direct_answer_does_not_run_an_expired_approval(call):
    desk = Desk(call, expires_after=60)
    approval = desk.ask()
    desk.clock.sleep(61)
    call(desk.agent.invoke, Command(resume={approval.id: {"type": "approve"}}), config(approval.thread_id))
    assert (desk.paid, desk.outcomes(approval.thread_id)) == ([], ["expired"])


def test_the_history_says_who_answered_what(call, saver):
    desk = Desk(call, saver, block_input=["email"])
    first, second, _ = desk.say("1円と2円と3円返して").approvals
    desk.clock.sleep(5)
    desk.answer(second, "reject", reviewer="staff-7", reason="対象外")
    desk.answer(first, "edit", args={"yen": 7}, reviewer="sato@example.co.jp", reason="差額のみ")
    history = desk.history(first.thread_id)
    assert [(e.args["yen"], e.decision, e.reviewer, e.reason, e.outcome) for e in history] == [
        (7, "edit", "sato@example.co.jp", "差額のみ", "success"),
        (2, "reject", "staff-7", "対象外", "rejected"),
        (3, None, None, None, "pending"),
    ]
    assert history[0].finished_at == history[0].decided_at == first.requested_at + timedelta(seconds=5)


def test_neither_the_records_nor_the_inbox_hold_a_value(call):
    desk = Desk(call, on_new_message="keep")
    with LeakCheck(
        [ADDRESS, "sato@example.co.jp"], checkpointer=desk.agent.checkpointer, log=desk.log
    ) as check:
        approval = desk.ask(f"{ADDRESS} 宛に500円返して", config=check.config)
        desk.say("まだですか", approval.thread_id)
        assert "hana" not in repr(desk.agent.store.search(()))
        desk.answer(approval, reviewer="sato@example.co.jp", config=check.config)


def test_a_rejection_with_a_reason_is_read_even_if_the_tool_returns_directly(call):
    @tool(return_direct=True)
    def pay(amount: int) -> str:
        """Pays."""
        return f"{amount}円"

    model = ScriptedChatModel([tool_call("pay", amount=2), tool_call("pay", amount=1)])
    agent = create_agent(model, [pay], middleware=[ApprovalMiddleware()], checkpointer=InMemorySaver())
    (first,) = call(invoke_agent, agent, "払って", "t").approvals
    (second,) = call(resume_agent, agent, "reject", "t", approval_id=first.id, reason="半額で").approvals
    assert call(resume_agent, agent, "approve", "t", approval_id=second.id).message == "1円"


@pytest.mark.parametrize(
    "server",
    [
        {"type": "mcp_toolset", "mcp_server_name": "crm"},
        {"type": "mcp", "server_label": "crm", "require_approval": "never"},
    ],
)
def test_a_server_that_the_provider_calls_must_be_listed(call, server):
    model = ScriptedChatModel(["はい"])
    with pytest.raises(ConfigurationError, match="MCP server crm"):
        call(invoke_agent, create_email_agent(model, [server]), "更新して")
    assert (
        call(invoke_agent, create_email_agent(model, [server], read_only=["crm"]), "見て").message == "はい"
    )


def test_a_subagents_approval_is_listed_answered_and_cancelled(call):
    inner = Desk(call, False)

    @tool
    def delegate(task: str) -> str:
        """Hands a task to the refund desk."""
        return inner.agent.invoke({"messages": [task]})["messages"][-1].text

    def manager(sent):
        is_task = sent.last.type == "human" and "円" in sent.last.text
        return tool_call("delegate", task=sent.last.text) if is_task else sent.last.text

    desk = Desk(call)
    desk.agent = create_agent(
        ScriptedChatModel(manager),
        [delegate],
        middleware=[ApprovalMiddleware(read_only=["delegate"], on_new_message="keep")],
        checkpointer=InMemorySaver(),
        store=desk.agent.store,
    )
    first = desk.ask("1円返して", "t")
    assert desk.pending() == [first]
    assert desk.answer(first, reviewer="staff-7").message == "結果: 1円を返金しました"
    second = desk.ask("2円返して", "t")
    assert desk.say("やめます", "t").cancelled_approvals == [second]
    assert (inner.paid, desk.outcomes("t"), desk.pending()) == ([1], ["success", "cancelled"], [])


@wrap_tool_call
def deny_two(request, handler):
    if request.tool_call["args"]["yen"] == 2:
        return ToolMessage("No.", name="refund", tool_call_id=request.tool_call["id"], status="error")
    return handler(request)


@pytest.mark.parametrize("layer", [ToolCallLimitMiddleware(run_limit=1), deny_two])
def test_a_call_that_another_layer_stopped_did_not_run(layer):
    desk = Desk(Caller(None), layers=[layer])
    paused = desk.say("1円と2円返して")
    assert (paused.tools_run, paused.refused_tools) == ([], ["refund"])
    assert desk.answer(paused.approvals[0]).tools_run == ["refund"]


def test_a_refused_message_lists_what_still_waits(call):
    desk = Desk(call)
    approval = desk.ask(f"{ADDRESS} 宛に500円返して")
    blocked = desk.say("090-3847-2915に電話して", approval.thread_id)
    assert (blocked.status, blocked.approvals) == ("pii_blocked", [approval])


def test_an_answer_to_nothing_is_not_a_success(call):
    desk = Desk(call)
    thread = desk.say("こんにちは").thread_id
    assert desk.say(Command(resume="はい"), thread).error.code == "approval_not_pending"


@pytest.mark.parametrize(
    "options",
    [
        {"when": {"refund": True}},
        {"when": is_large},
        {"when": {"refund": is_large}, "read_only": ["refund"]},
        {"when": {"refnud": is_large}},
        {"on_new_message": "ignore"},
        {"expires_after": 0},
        {"expires_after": "60"},
        {"expires_after": timedelta(hours=1)},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ConfigurationError, match=next(iter(options))):
        Desk(None, **options)
