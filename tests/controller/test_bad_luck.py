"""A state machine that drives the controller through messages, answers, restarts and faults."""

import asyncio
from itertools import count

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from lc_middleware_kit import (
    ExecutionLog,
    ResilienceMiddleware,
    create_email_agent,
    invoke_agent,
    pending_approvals,
    resume_agent,
)
from lc_middleware_kit.testing import FakeClock, LeakCheck, ScriptedChatModel, tool_call
from tests.conftest import Caller
from tests.mail import ADDRESS, KEY, PRIVATE, assert_calls_are_answered

PHONE, OTHER = "090-3847-2915", "jiro@example.co.jp"
THREAD = {"configurable": {"thread_id": "t"}}


class WorkerDied(BaseException):
    pass


class Conversation(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.saver, self.log, self.runner = InMemorySaver(), ExecutionLog(), asyncio.Runner()
        self.check = LeakCheck([*PRIVATE, PHONE, OTHER], checkpointer=self.saver, log=self.log).__enter__()
        self.model = ScriptedChatModel(self.respond)
        self.serials, self.keys = count(), [KEY]
        self.faults, self.seen, self.allowed, self.attempts = set(), [], set(), []

    def respond(self, sent):
        if self.strikes("model outage"):
            return ConnectionError()
        if not self.call.is_async and self.strikes("death in the model"):  # `agenerate` mishandles it.
            return WorkerDied()
        if sent.last.type == "human" and "返信" in sent.last.text:
            return tool_call("read")
        if (
            sent.last.type == "tool"
            and sent.placeholders("email")
            and (sent.last.name == "read" or "reason" in sent.last.text)
        ):
            to = sent.placeholders("email")[0]
            return [tool_call("send", to=to, serial=next(self.serials)) for _ in range(2)]
        return "はい。"

    def strikes(self, fault):
        has_struck = fault in self.faults
        self.faults.discard(fault)
        return has_struck

    @initialize()
    def start(self):
        self.restart(is_async=False, rotate=False)

    @rule(is_async=st.booleans(), rotate=st.booleans())
    def restart(self, is_async, rotate):
        @tool
        def read() -> str:
            """Reads."""
            if self.strikes("failed read"):
                raise RuntimeError(ADDRESS)
            return f"田中太郎様 {ADDRESS} {PHONE}"

        @tool
        def send(to: str, serial: int) -> str:
            """Sends."""
            self.attempts.append((serial, to))
            if self.strikes("failed send"):
                raise ConnectionError(to)
            if self.strikes("death in the send"):
                raise WorkerDied
            return f"{to}に送信"

        self.call = Caller(self.runner if is_async else None)
        self.keys = [f"{KEY} {len(self.keys)}", *self.keys] if rotate else self.keys
        self.agent = create_email_agent(
            self.model,
            [read, send],
            read_only=["read"],
            pii_key=self.keys,
            checkpointer=self.saver,
            log=self.log,
            summary_model=ScriptedChatModel(lambda _: "要約"),
            summarize_at=400,
            middleware=[ResilienceMiddleware(max_retries=0, clock=FakeClock(), log=self.log)],
        )

    def run(self, function, *args, **options):
        try:
            reply = self.call(function, *args, config={**THREAD, **self.check.config}, **options)
        except WorkerDied:
            reply = None
        self.seen += [a for a in self.call(pending_approvals, self.agent, "t") if a not in self.seen]
        return reply

    @rule(
        fault=st.sampled_from(
            ["model outage", "death in the model", "failed read", "failed send", "death in the send"]
        )
    )
    def arm(self, fault):
        self.faults.add(fault)

    @rule(text=st.sampled_from(["田中さんに返信して", "田中さんに返信して", "こんにちは"]))
    def say(self, text):
        self.run(invoke_agent, self.agent, text)

    @rule()
    def say_something_blocked(self):
        waiting = self.call(pending_approvals, self.agent, "t")
        assert self.run(invoke_agent, self.agent, f"電話は{PHONE}").status == "pii_blocked"
        assert self.call(pending_approvals, self.agent, "t") == waiting

    @rule()
    def say_directly(self):
        self.faults.discard("model outage")
        self.run(self.agent.invoke, {"messages": ["田中さんに返信して"]})

    @precondition(lambda self: self.seen)
    @rule(
        age=st.integers(1, 3),
        decision=st.sampled_from(["approve", "edit", "reject", "bad edit", "direct", "nonsense"]),
    )
    def answer(self, age, decision):
        approval = self.seen[-min(age, len(self.seen))]
        serial = approval.args["serial"]
        if decision in ("approve", "direct", "edit"):
            self.allowed.add((serial, OTHER if decision == "edit" else approval.args["to"]))
        if decision in ("direct", "nonsense"):
            self.faults.discard("model outage")
            self.run(
                self.agent.invoke,
                Command(resume={approval.id: {"type": "approve"} if decision == "direct" else OTHER}),
            )
            return
        said = {
            "edit": {"args": {"to": OTHER, "serial": serial}},
            "bad edit": {"args": {"to": OTHER}},
            "reject": {"reason": f"{OTHER}に送って"},
        }.get(decision, {})
        self.run(resume_agent, self.agent, decision.split()[-1], "t", approval_id=approval.id, **said)

    @invariant()
    def only_what_was_approved_runs_and_only_once(self):
        assert set(self.attempts) <= self.allowed
        assert len({serial for serial, _ in self.attempts}) == len(self.attempts)

    def teardown(self):
        try:
            if hasattr(self, "agent"):
                self.faults.clear()
                self.restart(is_async=False, rotate=False)
                assert self.run(invoke_agent, self.agent, "ありがとう").message == "はい。"
                assert_calls_are_answered(self.model)
        finally:
            self.runner.close()
            self.check.__exit__(None, None if hasattr(self, "agent") else Exception(), None)


TestConversation = Conversation.TestCase
TestConversation.settings = settings(max_examples=12, stateful_step_count=20, phases=[Phase.generate])
