"""Nothing that is done to a checkpointer lets an action run again."""

import pytest

from lc_middleware_kit import invoke_agent, resume_agent
from tests.mail import Mailbox
from tests.savers import sync_saver


class Killed(BaseException):
    pass


def test_pruning_keeps_a_claim(postgres_url, thread):
    attempts, thread = [], thread["configurable"]["thread_id"]

    def die(to, body):
        attempts.append(to)
        raise Killed

    with sync_saver(postgres_url) as saver:
        agent = Mailbox(die).agent(checkpointer=saver)
        for _ in range(9):
            invoke_agent(agent, "こんにちは", thread)
        (approval,) = invoke_agent(agent, "田中さんに返信して", thread).approvals
        with pytest.raises(Killed):
            resume_agent(agent, "approve", thread, approval_id=approval.id)
        saver.prune([thread])
        reply = resume_agent(agent, "approve", thread, approval_id=approval.id)
    assert (len(attempts), reply.unknown_outcomes) == (1, ["send_email"])
