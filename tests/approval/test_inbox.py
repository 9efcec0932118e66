"""The approvals of every thread."""

import asyncio
from contextlib import AsyncExitStack
from uuid import uuid4

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore

from lc_middleware_kit import ConfigurationError, invoke_agent, pending_approvals
from tests.approval.desk import ADDRESS, Desk, Killed
from tests.mail import Mailbox
from tests.savers import create_database, open_saver, open_store


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def desk(request, call, tmp_path):
    if request.param == "memory":
        yield Desk(call)
        return
    stack, run = AsyncExitStack(), call.runner.run if call.is_async else asyncio.run
    database = str(tmp_path / "desk.sqlite")
    if request.param == "postgres":
        database = stack.enter_context(create_database(request.getfixturevalue("postgres_url")))
    yield Desk(
        call, *(run(opens(stack, database, is_async=call.is_async)) for opens in (open_saver, open_store))
    )
    run(stack.aclose())


def test_pages_are_oldest_first_and_hold_while_reviewers_answer(desk):
    threads = ["z.1", "顧客/7", "a%2E b", uuid4().hex]
    asked = [a for thread in threads for a in desk.say(f"{ADDRESS} 宛に1円と2円返して", thread).approvals]
    assert desk.pending() == asked
    assert asked[0].args == {"yen": 1, "to": ADDRESS}
    seen, after = [], None
    while page := desk.pending(limit=3, after=after):
        seen, after = [*seen, *page], page[-1].cursor
        desk.answer(page[-1])
    assert seen == asked


def test_a_deleted_thread_leaves_no_ghost_and_no_listing(desk):
    gone = [desk.ask() for _ in range(5)]
    last = desk.ask()
    for approval in gone:
        desk.call(desk.agent.checkpointer.delete_thread, approval.thread_id)
    assert desk.pending(limit=1) == [last]
    assert len(desk.call(desk.agent.store.search, ())) == 1


class Fragile(InMemoryStore):
    """Fails before or after one write."""

    fails, error = None, Killed

    def batch(self, ops):
        moment, self.fails = self.fails, None
        results = None if moment == "before" else super().batch(ops)
        if moment:
            raise self.error
        return results

    async def abatch(self, ops):
        return self.batch(ops)


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("on_new_message", ["cancel", "keep"])
def test_a_crash_while_asking_leaves_both_lists_the_same(call, moment, on_new_message):
    desk = Desk(call, store=Fragile(), on_new_message=on_new_message)
    desk.agent.store.fails = moment
    with pytest.raises(Killed):
        desk.say("500円返して", "t")
    assert desk.pending() == desk.pending("t") == []
    reply = desk.say("聞こえますか", "t")
    assert desk.pending() == reply.approvals
    assert (len(reply.approvals), reply.unknown_outcomes) == (on_new_message == "keep", [])


def test_a_store_that_fails_does_not_stop_an_answer_or_leave_a_ghost(call):
    desk = Desk(call, store=Fragile())
    approval = desk.ask()
    desk.agent.store.fails, desk.agent.store.error = "before", ConnectionError
    assert desk.answer(approval).status == "success"
    assert (desk.pending(), desk.paid) == ([], [500])


def test_a_call_that_was_changed_in_state_leaves_no_ghost(call):
    desk, thread = Desk(call), {"configurable": {"thread_id": "t"}}
    old = desk.ask(thread="t")
    draft = call(desk.agent.get_state, thread).values["messages"][-1]
    draft.tool_calls[0]["args"]["yen"] = 9
    call(desk.agent.update_state, thread, {"messages": [draft]}, "model")
    call(desk.agent.invoke, None, thread)
    assert [approval.args["yen"] for approval in desk.pending()] == [9]
    assert desk.answer(old).error.code == "approval_not_pending"


def test_reading_a_thread_lists_it_in_a_store_that_came_later(call):
    saver = InMemorySaver()
    approval, later = Desk(call, saver).ask(), Desk(call, saver)
    assert later.pending(approval.thread_id) == later.pending() == [approval]


def test_agents_that_share_a_store_keep_their_own_inboxes(call):
    store = InMemoryStore()
    desks, mail = (
        [Desk(call, store=store, name=name) for name in ("tokyo", "osaka")],
        Mailbox().agent(store=store),
    )
    asked, draft = [desk.ask() for desk in desks], call(invoke_agent, mail, "田中さんに返信して")
    assert call(pending_approvals, mail) == draft.approvals
    assert [desk.pending() for desk in desks] == [[approval] for approval in asked]


def test_a_thread_under_another_key_is_flagged_and_shows_no_placeholder(call):
    old = Desk(call, pii_key="an earlier key, which this worker does not have")
    approval = old.ask(f"{ADDRESS} 宛に500円返して")
    desk = Desk(call, old.agent.checkpointer, old.agent.store)
    assert [(a.id, a.problem, a.args) for a in desk.pending()] == [(approval.id, "wrong_key", {})]
    refused = desk.answer(approval)
    assert (refused.error.code, refused.approvals) == ("wrong_key", [])


def test_misuse_names_its_cause(call):
    with pytest.raises(ConfigurationError, match="store="):
        call(pending_approvals, Mailbox().agent())
    for options in ({"limit": 0}, {"after": "x"}, {"thread": "t", "limit": 1}):
        with pytest.raises(ConfigurationError, match=r"limit|after"):
            Desk(call).pending(**options)
