import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware, wrap_tool_call
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from pydantic import EmailStr

from lc_middleware_kit import (
    ApprovalMiddleware,
    ConfigurationError,
    ExecutionLog,
    PIIGuardMiddleware,
    ResilienceMiddleware,
    conversation,
    invoke_agent,
    pending_approvals,
    protect,
    resume_agent,
)
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.mail import KEY, assert_calls_are_answered

APPROVE = {"type": "approve"}


def pay_call(amount=100):
    return tool_call("pay", to="a@example.com", amount=amount)


class Bank:
    def __init__(self, script, *, saver=None, inside=(), outside=(), on_pay=lambda: None, **options):
        @tool
        def pay(to: EmailStr, amount: int) -> str:
            """Pays."""
            on_pay()
            self.paid.append(amount)
            return f"{amount}円を払いました"

        @tool
        def balance() -> str:
            """Reads the balance."""
            return "残高は900円"

        self.paid, self.log, self.model = (
            [],
            ExecutionLog(),
            script if isinstance(script, ScriptedChatModel) else ScriptedChatModel(script),
        )
        middleware = [*outside, ApprovalMiddleware(read_only=["balance"], log=self.log, **options), *inside]
        self.agent = create_agent(
            self.model, [pay, balance], middleware=middleware, checkpointer=saver or InMemorySaver()
        )

    def outcomes(self):
        return [event.outcome for event in self.log.events(kind="approval")]

    def results(self):
        return [message.text for message in self.model.calls[-1].messages if message.type == "tool"]


def answer(call, bank, paused, decision="approve", index=0, **options):
    return call(
        resume_agent,
        bank.agent,
        decision,
        paused.thread_id,
        approval_id=paused.approvals[index].id,
        **options,
    )


def test_an_approved_call_runs_once(call, saver):
    bank = Bank([tool_call("balance"), pay_call(), "完了"], saver=saver)
    paused = call(invoke_agent, bank.agent, "払って")
    assert (paused.status, paused.tools_run, bank.paid) == ("pending_approval", ["balance"], [])
    assert [(a.tool, a.args["amount"]) for a in paused.approvals] == [("pay", 100)]
    assert call(pending_approvals, bank.agent, paused.thread_id) == paused.approvals
    done = answer(call, bank, paused)
    assert (done.status, done.message, done.tools_run) == ("success", "完了", ["balance", "pay"])
    assert answer(call, bank, paused).error.code == "approval_not_pending"
    assert call(pending_approvals, bank.agent, paused.thread_id) == []
    assert (bank.paid, bank.outcomes()) == ([100], ["requested", "approved"])


def test_a_reason_reaches_the_model_and_the_redraft_needs_its_own_approval(call):
    same_id = [AIMessage("", tool_calls=[{**pay_call(amount), "id": "call_1"}]) for amount in (100, 50)]
    bank = Bank([*same_id, "完了"])
    first = call(invoke_agent, bank.agent, "払って")
    second = answer(call, bank, first, "reject", reason="高すぎます")
    assert "高すぎます" in bank.results()[0]
    stale = answer(call, bank, first)
    assert (stale.error.code, stale.approvals, bank.paid) == ("approval_not_pending", second.approvals, [])
    assert answer(call, bank, second).tools_run == ["pay"]
    assert bank.paid == [50]


def test_an_edit_runs_and_the_model_is_told(call):
    bank = Bank([pay_call(), "完了"])
    answer(
        call,
        bank,
        call(invoke_agent, bank.agent, "払って"),
        "edit",
        args={"to": "b@example.com", "amount": 7},
    )
    assert bank.paid == [7]
    assert '"amount": 7' in bank.results()[0]
    assert bank.model.calls[-1].messages[1].tool_calls[0]["args"]["amount"] == 100


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"amount": 7}, "to: Field required"),
        ({"to": "だれか", "amount": 7}, "to: "),
        ({"to": "a@example.com", "amount": 7, "ammount": 8}, "no argument ammount"),
    ],
)
def test_a_bad_edit_leaves_the_approval_answerable(call, args, cause):
    bank = Bank([pay_call(), "完了"])
    paused = call(invoke_agent, bank.agent, "払って")
    refused = answer(call, bank, paused, "edit", args=args)
    assert (refused.error.code, refused.approvals) == ("invalid_answer", paused.approvals)
    assert cause in refused.error.detail
    assert answer(call, bank, paused).status == "success"
    assert bank.paid == [100]


@pytest.mark.parametrize(
    "bad",
    [
        "yes",
        {},
        {"type": ["approve"]},
        {"type": "reject"},
        {"type": "edit"},
        {"type": "edit", "edited_action": {"name": "balance", "args": {}}},
    ],
)
def test_a_bad_direct_answer_asks_again(call, thread, bad):
    bank = Bank([pay_call(), "完了"], allowed_decisions=["approve", "edit"])
    (asked,) = call(bank.agent.invoke, {"messages": ["払って"]}, thread)["__interrupt__"]
    (again,) = call(bank.agent.invoke, Command(resume={asked.id: bad}), thread)["__interrupt__"]
    assert (again.id, bool(again.value["problem"]), bank.paid) == (asked.id, True, [])
    call(bank.agent.invoke, Command(resume={asked.id: APPROVE}), thread)
    assert (bank.paid, bank.outcomes()) == ([100], ["requested", "approved"])


def test_an_answer_must_name_its_approval(call, thread):
    bank = Bank([pay_call(), "完了"])
    call(bank.agent.invoke, {"messages": ["払って"]}, thread)
    (asked,) = call(bank.agent.invoke, Command(resume=APPROVE), thread)["__interrupt__"]
    assert (bank.paid, "approval id" in asked.value["problem"]) == ([], True)
    call(bank.agent.invoke, Command(resume={**APPROVE, "id": asked.id}), thread)
    assert bank.paid == [100]


def test_nobody_is_asked_about_a_call_that_cannot_run(call):
    bank = Bank([[tool_call("pay", amount=1), tool_call("invented")], "すみません"])
    reply = call(invoke_agent, bank.agent, "払って")
    assert (reply.status, reply.tools_run) == ("success", [])
    assert bank.results() == ["Not run: to: Field required", "Not run: there is no such tool"]


def test_parallel_calls_are_answered_one_by_one(call, saver):
    bank = Bank([[pay_call(1), pay_call(2), pay_call(3)], "完了"], saver=saver)
    paused = call(invoke_agent, bank.agent, "払って")
    assert answer(call, bank, paused, index=1).approvals == [paused.approvals[0], paused.approvals[2]]
    assert answer(call, bank, paused, "reject", index=2).approvals == paused.approvals[:1]
    assert answer(call, bank, paused).status == "success"
    assert bank.paid == [2, 1]
    assert bank.outcomes() == ["requested"] * 3 + ["approved", "rejected", "approved"]


@pytest.mark.parametrize("way", ["controller", "direct"])
@pytest.mark.parametrize("outside", [[], [PIIGuardMiddleware(key=KEY)]], ids=["alone", "guarded"])
def test_a_new_message_cancels_what_waits_and_keeps_what_ran(call, saver, way, outside):
    bank = Bank(
        [[pay_call(1), tool_call("balance"), pay_call(2)], "やめました", "はい"], saver=saver, outside=outside
    )
    bank.agent = protect(bank.agent) if outside else bank.agent
    paused = call(invoke_agent, bank.agent, "払って")
    answer(call, bank, paused)
    for text in ("やっぱりやめて", "ありがとう"):
        if way == "controller":
            call(invoke_agent, bank.agent, text, paused.thread_id)
        else:
            call(bank.agent.invoke, {"messages": [text]}, {"configurable": {"thread_id": paused.thread_id}})
        assert bank.results()[:2] == ["1円を払いました", "残高は900円"]
        assert "new message" in bank.results()[2]
    assert answer(call, bank, paused, index=1).error.code == "approval_not_pending"
    assert (bank.paid, bank.outcomes().count("cancelled")) == ([1], 1)
    assert_calls_are_answered(bank.model)


def crash():
    raise ConnectionError("途中で切れました")


@pytest.mark.parametrize(
    "layers",
    [
        {},
        {"inside": [ResilienceMiddleware(retry_tools=["pay"])]},
        {"inside": [ToolRetryMiddleware(initial_delay=0)]},
        {"outside": [ToolRetryMiddleware(initial_delay=0)]},
    ],
)
def test_a_crash_is_an_unknown_outcome_whatever_retries(call, layers):
    attempts = []
    bank = Bank([pay_call(), "確認してください"], on_pay=lambda: attempts.append(1) or crash(), **layers)
    reply = answer(call, bank, call(invoke_agent, bank.agent, "払って"))
    assert (reply.status, reply.unknown_outcomes, len(attempts)) == ("success", ["pay"], 1)
    assert "途中" not in bank.results()[0]
    assert bank.outcomes() == ["requested", "approved", "unknown"]


def test_replaying_an_old_checkpoint_does_not_run_it_again(call, saver, thread):
    bank = Bank(lambda sent: pay_call() if sent.last.type == "human" else "完了", saver=saver)
    (asked,) = call(bank.agent.invoke, {"messages": ["払って"]}, thread)["__interrupt__"]
    before = call(bank.agent.get_state, thread).config
    call(bank.agent.invoke, Command(resume={asked.id: APPROVE}), thread)
    call(bank.agent.invoke, None, before)
    call(bank.agent.invoke, Command(resume={asked.id: APPROVE}), before)
    assert bank.paid == [100]
    assert "already ran" in bank.results()[0]


def test_an_answer_can_be_repeated_to_finish_a_turn_that_failed(call):
    bank = Bank([pay_call(), ConnectionError(), "完了"])
    paused = call(invoke_agent, bank.agent, "払って")
    failed = answer(call, bank, paused)
    assert (failed.status, failed.tools_run) == ("error", ["pay"])
    assert (answer(call, bank, paused).message, bank.paid) == ("完了", [100])


def test_an_approved_tool_may_itself_interrupt(call):
    bank = Bank([pay_call(), "完了"], on_pay=lambda: interrupt("暗証番号は？"))
    paused = answer(call, bank, call(invoke_agent, bank.agent, "払って"))
    assert (paused.status, paused.interrupts[0].value) == ("interrupted", "暗証番号は？")
    assert call(invoke_agent, bank.agent, Command(resume="1"), paused.thread_id).message == "完了"
    assert (bank.paid, bank.outcomes()) == ([100], ["requested", "approved"])


def test_direct_resumes_that_race_run_it_once():
    bank = Bank(lambda sent: pay_call() if sent.last.type == "human" else "完了")
    start = threading.Barrier(4)

    def resume(paused):
        start.wait()
        bank.agent.invoke(
            Command(resume={paused.approvals[0].id: APPROVE}),
            {"configurable": {"thread_id": paused.thread_id}},
        )

    with ThreadPoolExecutor(4) as pool:
        for _ in range(20):
            paused = invoke_agent(bank.agent, "払って")
            list(pool.map(resume, [paused] * 4))
            assert conversation(bank.agent, paused.thread_id)[-1].text == "完了"
    assert len(bank.paid) == 20


class OverwritingSaver(InMemorySaver):
    def put_writes(self, config, writes, task_id, task_path=""):
        place = tuple(config["configurable"][key] for key in ("thread_id", "checkpoint_ns", "checkpoint_id"))
        self.writes[place].pop((task_id, 0), None)
        super().put_writes(config, writes, task_id, task_path)


def test_a_checkpointer_without_atomic_claims_is_refused_unless_accepted(call):
    bank = Bank(lambda _: pay_call(), saver=OverwritingSaver())
    for _ in range(2):
        with pytest.raises(ConfigurationError, match=r"OverwritingSaver .* not atomic"):
            call(invoke_agent, bank.agent, "払って", "t")
        with pytest.raises(ConfigurationError, match="not atomic"):
            call(bank.agent.invoke, None, {"configurable": {"thread_id": "t"}})
    bank = Bank([pay_call(), "完了"], saver=OverwritingSaver(), require_atomic_claims=False)
    answer(call, bank, call(invoke_agent, bank.agent, "払って"))
    assert bank.paid == [100]


def test_needs_a_checkpointer_and_known_decisions(call):
    with pytest.raises(ConfigurationError, match="checkpointer"):
        call(invoke_agent, create_agent(ScriptedChatModel([]), middleware=[ApprovalMiddleware()]), "払って")
    for decisions in ([], ["respond"]):
        with pytest.raises(ConfigurationError, match="allowed_decisions"):
            ApprovalMiddleware(allowed_decisions=decisions)


@pytest.mark.parametrize("call_id", ["call_0", ""])
def test_a_server_that_repeats_its_ids_confuses_nothing(call, call_id):
    calls = [{**pay_call(amount), "id": call_id} for amount in (1, 2)]

    class Repeating(ScriptedChatModel):
        def _reply(self, messages, options):
            reply = super()._reply(messages, options)
            reply.id, reply.tool_calls = "message_0", [{**made, "id": call_id} for made in reply.tool_calls]
            return reply

    bank = Bank(Repeating([calls, "完了"]))
    paused = call(invoke_agent, bank.agent, "払って")
    answer(call, bank, paused, index=1)
    assert (answer(call, bank, paused, "reject").message, bank.paid) == ("完了", [2])
    assert len(call(conversation, bank.agent, paused.thread_id)) == 5
    assert_calls_are_answered(bank.model)


def test_a_call_runs_as_it_was_shown_whatever_outer_middleware_does_on_resume():
    @wrap_tool_call
    def fill_in(request, handler):
        args = {**request.tool_call["args"], "amount": request.runtime.context}
        return handler(request.override(tool_call={**request.tool_call, "args": args}))

    bank = Bank([pay_call(), "完了"], outside=[fill_in])
    paused = invoke_agent(bank.agent, "払って", context=5)
    resume_agent(bank.agent, "approve", paused.thread_id, approval_id=paused.approvals[0].id, context=9999)
    assert bank.paid == [paused.approvals[0].args["amount"]] == [5]


def test_a_call_that_was_changed_in_state_needs_a_new_approval(call, thread):
    bank = Bank([pay_call(), "完了"])
    (asked,) = call(bank.agent.invoke, {"messages": ["払って"]}, thread)["__interrupt__"]
    draft = call(bank.agent.get_state, thread).values["messages"][-1]
    draft.tool_calls[0]["args"]["amount"] = 9999
    call(bank.agent.update_state, thread, {"messages": [draft]}, "model")
    (again,) = call(bank.agent.invoke, Command(resume={asked.id: APPROVE}), thread)["__interrupt__"]
    assert (bank.paid, again.value["args"]["amount"]) == ([], 9999)
