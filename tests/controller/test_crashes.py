"""Responses stay true when workers die or stall, databases drop and clients hang up."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import anyio
import httpx
import psycopg
import pytest
from langchain.agents import create_agent
from langchain_core.exceptions import ModelInvalidRequestError
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from lc_middleware_kit import (
    astream_agent,
    astream_resume,
    conversation,
    invoke_agent,
    stream_agent,
    stream_resume,
)
from lc_middleware_kit.controller import background, run
from lc_middleware_kit.testing import FakeClock, ScriptedChatModel
from tests.approval.desk import ADDRESS, Desk
from tests.conftest import Caller
from tests.layers import Around
from tests.savers import sync_saver


def test_an_action_that_began_is_not_pending_and_cannot_be_rejected(call, saver):
    desk = Desk(call, saver)
    approval = desk.ask()
    thread = approval.thread_id
    desk.kill_in_the_tool(approval)
    assert (desk.pending(), desk.pending(thread), desk.outcomes(thread)) == ([], [], ["unknown"])
    for decision, said in [("reject", {}), ("edit", {"args": {"yen": 1}})]:
        refused = desk.answer(approval, decision, **said)
        assert (refused.error.code, refused.unknown_outcomes) == ("approval_not_pending", ["refund"])
    reply = desk.say("どうなりましたか", thread)
    assert (reply.unknown_outcomes, reply.cancelled_approvals, desk.paid) == (["refund"], [], [500])


def test_answering_its_sibling_finishes_the_turn(call):
    desk = Desk(call)
    first, second = desk.say("1円と2円返して").approvals
    desk.kill_in_the_tool(first)
    reply = desk.answer(second)
    assert (reply.status, reply.unknown_outcomes, desk.paid) == ("success", ["refund"], [1, 2])


def test_a_connection_that_drops_after_the_tool_does_not_hide_that_it_ran(
    call, connect, postgres_url, monkeypatch
):
    saver = connect(postgres_url)
    desk = Desk(call, saver)
    approval = desk.ask(f"{ADDRESS} 宛に500円返して")
    backend = saver.conn.info.backend_pid

    def drop():
        with psycopg.connect(postgres_url, autocommit=True) as admin:
            admin.execute("SELECT pg_terminate_backend(%s, 5000)", [backend])

    desk.during_refund = drop
    failed = desk.answer(approval)
    assert (failed.status, failed.tools_run, failed.approvals) == ("error", ["refund"], [])
    assert "実行された可能性" in failed.message

    monkeypatch.setattr(run, "Clock", lambda: later(11))
    other = Desk(call, connect(postgres_url))
    assert other.answer(approval, "reject").error.code == "approval_not_pending"
    assert (other.answer(approval).unknown_outcomes, other.paid) == (["refund"], [])


def later(seconds):
    clock = FakeClock()
    clock.sleep(time.time() - clock.time() + seconds)
    return clock


@pytest.fixture
def clock(monkeypatch):
    """The leases' clock. Moving it on is what a frozen worker finds when it wakes."""
    clock = FakeClock()
    monkeypatch.setattr(run, "Clock", lambda: clock)
    return clock


@pytest.mark.parametrize("is_overtaken", [True, False])
def test_a_worker_that_stalled_writes_only_if_nobody_had_the_thread(
    call, connect, database, clock, is_overtaken
):
    stalls = []

    def stall():
        if stalls and stalls.pop():
            clock.sleep(60)
            if is_overtaken:
                with sync_saver(database) as saver, ThreadPoolExecutor(1) as pool:
                    assert (
                        pool.submit(Desk(Caller(None), saver).say, "三", thread).result().status == "success"
                    )

    desk = Desk(call, connect(database), layers=[Around(after=stall)])
    thread = desk.say("一").thread_id
    stalls.append(True)
    late = desk.say("二", thread)
    assert (late.error and late.error.code) == ("lease_lost" if is_overtaken else None)
    assert [m.text for m in call(conversation, desk.agent, thread)[-2:]] == [
        "三" if is_overtaken else "二",
        "はい",
    ]
    assert desk.say("四", thread, wait=0).status == "success"


def test_a_worker_that_stalled_in_an_action_still_records_it(call, clock):
    desk = Desk(call)
    approval, other = desk.ask(thread="t"), Desk(Caller(None), desk.agent.checkpointer)

    def stall():
        clock.sleep(60)
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(other.say, "まだですか", "t").result().unknown_outcomes == ["refund"]

    desk.during_refund = stall
    late = desk.answer(approval)
    assert (late.error.code, late.tools_run, desk.outcomes("t")) == ("lease_lost", ["refund"], ["success"])
    assert call(conversation, desk.agent, "t")[-2].text == "まだですか"


def test_a_write_that_stalled_after_its_check_does_not_become_the_latest(clock):
    class Stalling(InMemorySaver):
        def put(self, config, checkpoint, *args):
            if [m.text for m in checkpoint["channel_values"].get("messages", [])] == [
                "一",
                "はい",
            ] and stalls:
                stalls.pop()
                clock.sleep(60)
                with ThreadPoolExecutor(1) as pool:
                    pool.submit(desk.say, "二", "t").result()
            return super().put(config, checkpoint, *args)

    desk, stalls = Desk(Caller(None), Stalling()), [True]
    desk.say("一", "t")
    assert conversation(desk.agent, "t")[-2].text == "二"


async def hang_up(events, when):
    """As Starlette does: the scope is cancelled, and so is every later await in it."""

    async def read():
        async for _ in events:
            pass

    async with anyio.create_task_group() as group:
        group.start_soon(read)
        await when()
        group.cancel_scope.cancel()


@pytest.mark.parametrize("call", ["async"], indirect=True)
class TestAnAsyncHangUp:
    def test_frees_the_thread_at_once_and_keeps_the_message(self, call, saver, thread):
        class Silent(Around):
            async def awrap_model_call(self, request, handler):
                if request.messages[-1].text == "一":
                    called.set()
                    await asyncio.Event().wait()
                return await handler(request)

        called, thread = asyncio.Event(), thread["configurable"]["thread_id"]
        desk = Desk(call, saver, layers=[Silent()])
        call.runner.run(hang_up(astream_agent(desk.agent, "一", thread), called.wait))
        assert desk.say("二", thread, wait=0).status == "success"
        assert [m.text for m in call(conversation, desk.agent, thread)] == ["一", "二", "はい"]

    @pytest.mark.parametrize("is_slow", [False, True])
    def test_sees_an_action_through(self, call, saver, monkeypatch, is_slow):
        monkeypatch.setattr(background, "_WAIT_FOR_THE_END", 0 if is_slow else 30)
        desk, began, may_end = Desk(call, saver), threading.Event(), threading.Event()
        approval, desk.during_refund = desk.ask(), lambda: (began.set(), may_end.wait(30 if is_slow else 0.2))
        events = astream_resume(desk.agent, "approve", approval.thread_id, approval_id=approval.id)
        call.runner.run(hang_up(events, lambda: asyncio.to_thread(began.wait)))
        may_end.set()
        assert desk.say("どうですか", approval.thread_id, wait=30 * is_slow).unknown_outcomes == []
        assert (desk.paid, desk.pending(), desk.outcomes(approval.thread_id)) == ([500], [], ["success"])
        assert desk.model.calls[-1].messages[-2].text == "500円を返金しました"

    def test_of_a_direct_call_records_the_action_too(self, call):
        desk, began, may_end = Desk(call), threading.Event(), threading.Event()
        approval, desk.during_refund = desk.ask(thread="t"), lambda: (began.set(), may_end.wait(30))
        answer = Command(resume={approval.id: {"type": "approve"}})

        async def cancel():
            task = asyncio.create_task(desk.agent.ainvoke(answer, {"configurable": {"thread_id": "t"}}))
            await asyncio.to_thread(began.wait)
            task.cancel()
            await asyncio.wait([task])
            may_end.set()
            await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})

        call.runner.run(cancel())
        desk.say("どうですか", "t")
        assert "500円を返金しました" in desk.model.calls[-1].messages[-2].text


@pytest.mark.parametrize("call", ["sync"], indirect=True)
class TestASyncStream:
    def test_that_nobody_reads_ends_by_itself(self, call, saver):
        desk = Desk(call, saver)
        thread = desk.say("一").thread_id
        events = stream_agent(desk.agent, "二", thread)
        next(events)
        assert desk.say("三", thread, wait=5).status == "success"
        assert list(events)[-1].response.message == "はい"

    def test_that_is_closed_frees_the_thread_from_a_silent_model(self, call):
        waits = [threading.Event()]
        may_end = waits[0]
        desk = Desk(call, layers=[Around(after=lambda: waits and waits.pop().wait(30))])
        events = stream_agent(desk.agent, "一", "t")
        next(events)
        events.close()
        assert desk.say("二", "t", wait=0).status == "success"
        may_end.set()
        for worker in [thread for thread in threading.enumerate() if thread.name == "lc-kit-run"]:
            worker.join()
        assert [m.text for m in conversation(desk.agent, "t")] == ["一", "二", "はい"]

    def test_that_is_closed_sees_an_action_through(self, call, saver):
        desk = Desk(call, saver)
        approval, desk.during_refund = desk.ask(), lambda: time.sleep(0.4)
        events = stream_resume(desk.agent, "approve", approval.thread_id, approval_id=approval.id)
        assert next(events).kind == "tool_start"
        events.close()
        assert desk.answer(approval).message == "結果: 500円を返金しました"
        assert desk.paid == [500]


@pytest.mark.parametrize("way", ["controller", "direct"])
def test_an_answer_without_the_turns_context_does_not_use_up_the_approval(call, way):
    desk = Desk(call)
    approval = desk.ask(thread="t", context={"shop": 1})
    if way == "controller":
        assert {desk.answer(approval, d).error.code for d in ("approve", "reject")} == {"context_missing"}
    else:
        answer = Command(resume={approval.id: {"type": "approve"}})
        (again,) = call(desk.agent.invoke, answer, {"configurable": {"thread_id": "t"}})["__interrupt__"]
        assert "context=" in again.value["problem"]
    assert (desk.paid, desk.pending()) == ([], [approval])
    assert desk.answer(approval, context={"shop": 1}).tools_run == ["refund"]


def test_a_crash_is_logged_with_its_place_and_no_value(call, caplog):
    def book_refund():
        raise LookupError(f"no account for {ADDRESS}")

    desk = Desk(call)
    desk.during_refund = book_refund
    desk.answer(desk.ask(thread="ticket-7"))
    for part in [
        "The tool refund",
        "ticket-7",
        "test_crashes.py",
        "in book_refund",
        "LookupError: no account",
    ]:
        assert part in caplog.text
    assert ADDRESS not in caplog.text


def test_the_detail_has_the_providers_words_and_no_value(call):
    error = ModelInvalidRequestError(f"messages.0: cannot read {ADDRESS}")
    error.response = httpx.Response(400, headers={"request-id": "req_0123abcd"})
    detail = call(invoke_agent, create_agent(ScriptedChatModel([error])), "はい").error.detail
    assert ("cannot read [REDACTED_EMAIL]" in detail, "req_0123abcd" in detail) == (True, True)
