"""What release 0.1.0 stored opens whole. Its key is too short for today, so it comes second."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from langgraph.types import Command

from lc_middleware_kit import approval_history, conversation, invoke_agent, pending_approvals, resume_agent
from lc_middleware_kit.log import read_events
from lc_middleware_kit.testing import ScriptedChatModel
from tests.mail import KEY, Mailbox, assert_calls_are_answered
from tests.stored.agents import ADDRESS, LINK, Desk

FIXTURES = Path(__file__).with_name("v1")
KEYS = [KEY, "a key for tests"]


@pytest.fixture
def load(connect, tmp_path):
    def load(name):
        database = str(tmp_path / "old.sqlite")
        with closing(sqlite3.connect(database)) as connection:
            connection.executescript((FIXTURES / name).read_text())
        return connect(database)

    return load


@pytest.fixture
def desk(load):
    return Desk(load("threads.sql"), KEYS)


def test_a_pending_approval_runs_with_its_values_and_then_the_new_key_is_enough(call, desk):
    (waiting,) = call(pending_approvals, desk.agent, "pending")
    assert waiting.args["body"] == "田中太郎さん（hana）に送って"
    assert call(resume_agent, desk.agent, "approve", "pending", approval_id=waiting.id).status == "success"
    assert desk.sent == [(waiting.args["to"], waiting.args["body"])]
    assert not desk.selector.calls
    history = call(conversation, Desk(desk.agent.checkpointer, KEY).agent, "pending")
    assert [message.text for message in history[:2]] == [f"{LINK} を見て", f"承知しました: {LINK} を見て"]


def test_a_spent_claim_stays_spent(call, desk):
    state = call(desk.agent.get_state, {"configurable": {"thread_id": "spent"}})
    reply = call(resume_agent, desk.agent, "approve", "spent", approval_id=state.interrupts[0].id)
    assert (desk.sent, reply.unknown_outcomes) == ([], ["send_email"])


def test_the_history_has_its_approvals(call, desk):
    outcomes = {
        thread: [
            (entry.tool, entry.decision, entry.outcome)
            for entry in call(approval_history, desk.agent, thread)
        ]
        for thread in ("pending", "spent", "abandoned")
    }
    assert outcomes == {
        "pending": [("send_email", None, "pending")],
        "spent": [("send_email", "approve", "unknown")],
        "abandoned": [("send_email", None, "cancelled")],
    }


def test_a_claim_that_pruning_deleted_does_not_run_again(call, desk, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as connection, connection:
        for table in ("checkpoints", "writes"):
            connection.execute(f"DELETE FROM {table} WHERE checkpoint_ns = 'lc_kit_ledger_v1'")
    state = call(desk.agent.get_state, {"configurable": {"thread_id": "spent"}})
    reply = call(resume_agent, desk.agent, "approve", "spent", approval_id=state.interrupts[0].id)
    assert (desk.sent, reply.unknown_outcomes) == ([], ["send_email"])


def test_a_summary_and_the_limits_go_on(call, desk):
    assert call(invoke_agent, desk.agent, "ありがとう", "summary").status == "success"
    assert "要約" in desk.model.calls[0].text
    assert ADDRESS not in desk.model.calls[0].text
    assert ADDRESS in call(conversation, desk.agent, "summary")[0].text
    state = call(desk.agent.get_state, {"configurable": {"thread_id": "summary"}}).values
    assert desk.limits.remaining(state)["thread_model_calls"] == 36


def test_a_call_that_a_message_cancelled_stays_cancelled(call, desk):
    assert call(invoke_agent, desk.agent, "次", "abandoned").status == "success"
    assert_calls_are_answered(desk.model)
    assert "Not run" in desk.model.calls[0].text
    assert "Not run" in call(conversation, desk.agent, "abandoned")[2].text
    assert desk.sent == []


def test_a_value_that_a_paused_tool_found_is_still_known(call, desk):
    reply = call(invoke_agent, desk.agent, Command(resume={"0" * 32: "はい"}), "interrupted")
    assert reply.interrupts[0].value == {"customer": "jiro@example.co.jp"}


def test_the_second_of_two_approvals_runs(call, load):
    mailbox, saver = Mailbox(), load("summary_and_approvals.sql")
    agent = mailbox.agent(checkpointer=saver, pii_key=KEYS, summary_model=ScriptedChatModel([]))
    (waiting,) = call(pending_approvals, agent, "format-1")
    assert call(resume_agent, agent, "approve", "format-1", approval_id=waiting.id).status == "success"
    assert mailbox.sent == [(ADDRESS, "追伸です。")]
    assert call(conversation, agent, "format-1")[0].text.startswith("田中さん")


def test_the_log_is_read_whole():
    events = list(read_events(FIXTURES / "events.jsonl"))
    assert len(events) == 33
    assert {event.kind for event in events} >= {"approval", "model_call", "pii", "selection", "summary"}
