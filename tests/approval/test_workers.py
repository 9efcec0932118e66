"""Several processes on one SQLite file or one PostgreSQL database."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

import pytest

from lc_middleware_kit import conversation, invoke_agent, pending_approvals, resume_agent
from tests.mail import ADDRESS, Mailbox
from tests.savers import sync_saver


class Worker:
    def __init__(self, stack, *args):
        command = [sys.executable, "-m", "tests.approval.worker", *map(str, args)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = stack.enter_context(subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes))

    def start(self, **job):
        print(json.dumps(job), file=self.process.stdin, flush=True)

    def result(self):
        return json.loads(self.process.stdout.readline())


class Site:
    def __init__(self, stack, database, outbox):
        self.stack, self.database, self.outbox = stack, database, outbox
        self.mailbox = Mailbox()
        saver = stack.enter_context(sync_saver(database))
        saver.get_tuple(
            {"configurable": {"thread_id": "none"}}
        )  # SQLite makes its tables now, not in a race.
        self.agent = self.mailbox.agent(checkpointer=saver)
        outbox.touch()

    def workers(self, *modes):
        workers = [Worker(self.stack, self.database, self.outbox, mode) for mode in modes]
        assert [worker.process.stdout.readline() for worker in workers] == ["ready\n"] * len(workers)
        return workers

    def sends(self):
        return self.outbox.read_text().splitlines()


@pytest.fixture
def site(database, tmp_path):
    with ExitStack() as stack:
        yield Site(stack, database, tmp_path / "outbox")


def test_four_processes_racing_over_100_approvals_send_100(site):
    workers = site.workers("sync", "async", "sync", "async")
    threads = []
    for number in range(100):
        paused = invoke_agent(site.agent, "田中さんに返信して")
        threads.append(paused.thread_id)
        # Direct resumes take no lease, so in those rounds the claim alone decides.
        for worker in workers:
            worker.start(thread=paused.thread_id, approval=paused.approvals[0].id, direct=number % 2)
        statuses = [worker.result().get("status") for worker in workers]
        assert number % 2 or sorted(statuses) == ["error", "error", "error", "success"]
    assert site.sends() == [f"{thread} {ADDRESS}" for thread in threads]


def test_two_reviewers_and_two_messages_at_once(site):
    workers = site.workers("sync", "async")
    for _ in range(10):
        paused = invoke_agent(site.agent, "田中さんに2通返信して")
        for worker, approval in zip(workers, paused.approvals, strict=True):
            worker.start(thread=paused.thread_id, approval=approval.id)
        assert sorted(worker.result()["status"] for worker in workers) == ["pending_approval", "success"]
        assert conversation(site.agent, paused.thread_id)[-1].text == "田中さんに送りました。"

        thread = uuid4().hex
        for worker, text in zip(workers, "甲乙", strict=True):
            worker.start(thread=thread, message=text)
        assert [worker.result()["status"] for worker in workers] == ["success"] * 2
        assert sorted(m.text for m in conversation(site.agent, thread)) == sorted(
            [*"甲乙", *["承知しました。"] * 2]
        )
    assert len(site.sends()) == 20


def test_a_killed_worker_causes_no_second_send_and_no_stuck_thread(site):
    expected = {
        "before the claim": (1, []),
        "before the send": (0, ["send_email"]),
        "during the send": (1, ["send_email"]),
        "after the send": (1, None),  # Its result may or may not have been stored yet.
    }
    for worker, (moment, (sends, unknown)) in zip(site.workers(*["sync"] * 4), expected.items(), strict=True):
        site.outbox.write_text("")
        site.mailbox.sent.clear()
        paused = invoke_agent(site.agent, "田中さんに返信して")
        worker.start(thread=paused.thread_id, approval=paused.approvals[0].id, die=moment)
        assert worker.process.wait() < 0
        reply = resume_agent(site.agent, "approve", paused.thread_id, approval_id=paused.approvals[0].id)
        assert (reply.status, len(site.sends()) + len(site.mailbox.sent)) == ("success", sends), moment
        assert unknown is None or reply.unknown_outcomes == unknown
        assert pending_approvals(site.agent, paused.thread_id) == []
        assert invoke_agent(site.agent, "ありがとう", paused.thread_id).status == "success"


def test_a_frozen_worker_does_not_erase_the_turn_after_it(site):
    (worker,) = site.workers("sync")
    paused = invoke_agent(site.agent, "田中さんに返信して")
    thread = paused.thread_id
    worker.start(thread=thread, approval=paused.approvals[0].id, die="during the send", signal=signal.SIGSTOP)
    os.waitpid(worker.process.pid, os.WUNTRACED)
    try:
        assert invoke_agent(site.agent, "ありがとう", thread).unknown_outcomes == ["send_email"]
    finally:
        worker.process.send_signal(signal.SIGCONT)
    late = worker.result()
    assert (late["error"]["code"], late["tools_run"][-1], len(site.sends())) == (
        "lease_lost",
        "send_email",
        1,
    )
    assert conversation(site.agent, thread)[-2].text == "ありがとう"
