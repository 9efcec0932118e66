"""A support desk: a customer asks for refunds, and a reviewer answers."""

import re

from langchain.tools import tool
from langgraph.store.memory import InMemoryStore

from lc_middleware_kit import (
    ApprovalMiddleware,
    ExecutionLog,
    approval_history,
    create_email_agent,
    invoke_agent,
    pending_approvals,
    resume_agent,
)
from lc_middleware_kit.testing import FakeClock, ScriptedChatModel, tool_call
from tests.mail import KEY

ADDRESS = "hana@example.jp"


class Killed(BaseException):
    """Ends a run as a dead worker would."""


def clerk(sent):
    """Refunds each amount in the customer's message, to the address in it."""
    if sent.last.type != "human":
        return f"結果: {sent.last.text}"
    to = sent.placeholders("email")[0] if "宛" in sent.last.text else ""
    return [
        tool_call("refund", yen=int(yen), to=to) for yen in re.findall(r"(\d+)円", sent.last.text)
    ] or "はい"


class Desk:
    def __init__(self, call, saver=None, store=None, *, layers=(), reveal_to=(), **options):
        self.call, self.paid, self.during_refund = call, [], lambda: None
        self.clock, self.log, self.model = FakeClock(), ExecutionLog(), ScriptedChatModel(clerk)

        @tool
        def refund(yen: int, to: str = "") -> str:
            """Refunds an order."""
            self.paid.append((yen, to) if to else yen)
            self.during_refund()
            return f"{yen}円を返金しました{to}"

        self.agent = create_email_agent(
            self.model,
            [refund],
            checkpointer=saver,
            store=InMemoryStore() if store is None else store,
            pii_key=options.pop("pii_key", KEY),
            reveal_to=reveal_to,
            log=self.log,
            middleware=[ApprovalMiddleware(clock=self.clock), *layers],
            **options,
        )

    def say(self, text, thread=None, **options):
        return self.call(invoke_agent, self.agent, text, thread, **options)

    def ask(self, text="500円返して", thread=None, **options):
        """Returns the newest approval."""
        return self.say(text, thread, **options).approvals[-1]

    def answer(self, approval, decision="approve", **options):
        return self.call(
            resume_agent, self.agent, decision, approval.thread_id, approval_id=approval.id, **options
        )

    def kill_in_the_tool(self, approval):
        def die():
            raise Killed

        self.during_refund = die
        try:
            self.answer(approval)
        except Killed:
            self.during_refund = lambda: None
        else:
            raise AssertionError("The tool did not run.")

    def pending(self, thread=None, **options):
        return self.call(pending_approvals, self.agent, thread, **options)

    def history(self, thread):
        return self.call(approval_history, self.agent, thread)

    def outcomes(self, thread):
        return [entry.outcome for entry in self.history(thread)]
