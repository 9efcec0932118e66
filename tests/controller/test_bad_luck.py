"""A state machine that drives the controller through messages, answers, restarts and faults."""

import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count
from unittest.mock import patch

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from langchain_core.exceptions import ModelError
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from lc_middleware_kit import (
    ApprovalMiddleware,
    ExecutionLog,
    ResilienceMiddleware,
    approval_history,
    astream_agent,
    astream_resume,
    conversation,
    create_email_agent,
    invoke_agent,
    pending_approvals,
    resume_agent,
    stream_agent,
    stream_resume,
)
from lc_middleware_kit.testing import FakeClock, LeakCheck, ScriptedChatModel, tool_call
from tests.conftest import Caller
from tests.mail import ADDRESS, KEY, PRIVATE, assert_calls_are_answered

PHONE, OTHER = "090-3847-2915", "jiro@example.co.jp"
THREAD = {"configurable": {"thread_id": "t"}}
FAULTS = [
    *("model outage", "death in the model", "stall in the model", "failed read"),
    *("failed send", "death in the send", "stall in the send", "drop in the send", "drop", "hang-up"),
]
STREAMS = {invoke_agent: (stream_agent, astream_agent), resume_agent: (stream_resume, astream_resume)}
ONE_HOUR = 3600


class WorkerDied(BaseException):
    pass


class Database(InMemorySaver):
    """Can be pruned, and loses its connection after `calls_left` more calls."""

    calls_left = float("inf")

    def connect(self):
        self.calls_left -= 1
        if self.calls_left < 0:
            raise ConnectionError

    def get_tuple(self, *args):
        self.connect()
        return super().get_tuple(*args)

    def put(self, *args):
        self.connect()
        return super().put(*args)

    def put_writes(self, *args):
        self.connect()
        return super().put_writes(*args)

    def prune(self, thread_ids):
        for thread in thread_ids:
            for namespace, checkpoints in self.storage[thread].items():
                for old in sorted(checkpoints)[:-1]:
                    del checkpoints[old]
                    self.writes.pop((thread, namespace, old), None)


class Conversation(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.saver, self.store = Database(), InMemoryStore()
        self.log, self.runner = ExecutionLog(), asyncio.Runner()
        self.check = LeakCheck([*PRIVATE, PHONE, OTHER], checkpointer=self.saver, log=self.log).__enter__()
        self.model = ScriptedChatModel(self.respond)
        self.clock, self.lease_clock = FakeClock(), FakeClock()
        self.patch = patch("lc_middleware_kit.controller.run.Clock", lambda: self.lease_clock)
        self.patch.start()
        self.serials, self.keys, self.is_leased = count(), [KEY], False
        self.faults, self.seen, self.allowed, self.attempts, self.sent = set(), [], set(), [], set()

    def respond(self, sent):
        if self.strikes("model outage"):
            return ConnectionError()
        if not self.call.is_async and self.strikes("death in the model"):  # `agenerate` mishandles it.
            return WorkerDied()
        if self.strikes("stall in the model"):
            self.stall()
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

    def stall(self):
        """The lease runs out, and another worker has a turn."""
        if self.is_leased and self.saver.calls_left == float("inf"):
            faults, self.faults = self.faults, set()
            self.lease_clock.sleep(60)
            text = f"割り込み{next(self.serials)}"
            with ThreadPoolExecutor(1) as pool:
                assert pool.submit(invoke_agent, self.agent, text, "t").result().status == "success"
            self.faults, self.kept_texts = faults, [*self.kept_texts, text]

    @initialize(on_new_message=st.sampled_from(["cancel", "keep"]))
    def start(self, on_new_message):
        self.on_new_message, self.kept_texts = on_new_message, []
        self.restart(is_async=False, rotate=False)
        self.say("田中さんに返信して")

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
            if self.strikes("stall in the send"):
                self.stall()
            if self.strikes("drop in the send"):
                self.saver.calls_left = 0
            self.sent.add(serial)
            return f"{to}に送信"

        self.call = Caller(self.runner if is_async else None)
        self.keys = [f"{KEY} {len(self.keys)}", *self.keys] if rotate else self.keys
        self.agent = create_email_agent(
            self.model,
            [read, send],
            read_only=["read"],
            on_new_message=self.on_new_message,
            expires_after=ONE_HOUR,
            pii_key=self.keys,
            checkpointer=self.saver,
            store=self.store,
            log=self.log,
            summary_model=ScriptedChatModel(lambda _: "要約"),
            summarize_at=400,
            middleware=[
                ResilienceMiddleware(max_retries=0, clock=FakeClock()),
                ApprovalMiddleware(clock=self.clock),
            ],
        )

    def run(self, function, *args, drop_after=None, **options):
        """Returns the response, or None if the caller got none."""
        before, reply, self.is_leased = len(self.attempts), None, function in STREAMS
        if drop_after is not None and self.strikes("drop"):
            self.saver.calls_left = drop_after
        call = partial(self.hang_up if self.is_leased and self.strikes("hang-up") else self.call, function)
        with suppress(WorkerDied, *([] if self.is_leased else [ConnectionError, ModelError])):
            reply = call(*args, config={**THREAD, **self.check.config}, **options)
        self.saver.calls_left = float("inf")
        self.lease_clock.sleep(60)  # A worker that lost its connection could not let go.
        waiting = self.call(pending_approvals, self.agent, "t")
        self.seen += [approval for approval in waiting if approval not in self.seen]
        if reply and self.is_leased:
            self.check_response(reply, len(self.attempts) - before, waiting)
        return reply

    def hang_up(self, function, *args, **options):
        stream, astream = STREAMS[function]

        async def read_one():
            events = astream(*args, **options)
            await anext(events)
            await events.aclose()

        if self.call.is_async:
            return self.runner.run(read_one())
        events = stream(*args, **options)
        next(events)
        events.close()
        for worker in [thread for thread in threading.enumerate() if thread.name == "lc-kit-run"]:
            worker.join()
        return None

    def check_response(self, reply, attempts, waiting):
        assert reply.tools_run.count("send") >= attempts
        began = {serial for serial, _ in self.attempts}
        assert not began & {a.args["serial"] for a in [*reply.approvals, *reply.cancelled_approvals]}
        if reply.status in ("success", "pending_approval"):
            assert reply.approvals == waiting
            assert waiting or reply.status == "success"

    @rule(fault=st.sampled_from(FAULTS))
    def arm(self, fault):
        self.faults.add(fault)

    @rule(minutes=st.sampled_from([1, 40, 61]))
    def wait(self, minutes):
        self.clock.sleep(minutes * 60)

    @rule()
    def prune(self):
        self.saver.prune(["t"])

    @rule(
        text=st.sampled_from(["田中さんに返信して", "田中さんに返信して", "こんにちは"]),
        drop_after=st.integers(0, 40),
    )
    def say(self, text, drop_after=None):
        self.run(invoke_agent, self.agent, text, drop_after=drop_after)

    @rule()
    def say_something_blocked(self):
        waiting = self.call(pending_approvals, self.agent, "t")
        reply = self.run(invoke_agent, self.agent, f"電話は{PHONE}")
        assert reply is None or reply.status == "pii_blocked"
        assert self.call(pending_approvals, self.agent, "t") == waiting

    @rule()
    def say_directly(self):
        self.run(self.agent.invoke, {"messages": ["田中さんに返信して"]})

    @precondition(lambda self: self.seen)
    @rule(
        age=st.integers(1, 3),
        decision=st.sampled_from(["approve", "approve", "edit", "reject", "bad edit", "direct", "nonsense"]),
        fault=st.sampled_from([None, *FAULTS]),
        drop_after=st.integers(0, 25),
    )
    def answer(self, age, decision, fault, drop_after):
        self.faults.add(fault)
        approval = self.seen[-min(age, len(self.seen))]
        serial = approval.args["serial"]
        is_waiting = approval in self.call(pending_approvals, self.agent, "t")
        if decision in ("approve", "direct", "edit") and is_waiting:
            self.allowed.add((serial, OTHER if decision == "edit" else approval.args["to"]))
        if decision in ("direct", "nonsense"):
            answer = {"type": "approve"} if decision == "direct" else OTHER
            self.run(self.agent.invoke, Command(resume={approval.id: answer}), drop_after=drop_after)
            return
        said = {
            "edit": {"args": {"to": OTHER, "serial": serial}},
            "bad edit": {"args": {"to": OTHER}},
            "reject": {"reason": f"{OTHER}に送って"},
        }.get(decision, {})
        kind = decision.split()[-1]
        reply = self.run(
            resume_agent, self.agent, kind, "t", approval_id=approval.id, drop_after=drop_after, **said
        )
        if reply and reply.status in ("success", "pending_approval"):
            (entry,) = [e for e in self.call(approval_history, self.agent, "t") if e.id == approval.id]
            assert entry.decision == decision

    @invariant()
    def only_what_was_approved_runs_and_only_once(self):
        assert set(self.attempts) <= self.allowed
        assert len({serial for serial, _ in self.attempts}) == len(self.attempts)

    @invariant()
    def the_lists_and_the_history_agree_with_what_the_tools_did(self):
        history = self.call(approval_history, self.agent, "t")
        inbox = self.call(pending_approvals, self.agent, limit=1000)
        assert inbox == self.call(pending_approvals, self.agent, "t")
        assert [entry.id for entry in history if entry.outcome == "pending"] == [a.id for a in inbox]
        ran = {(e.args["serial"], e.args["to"]) for e in history if e.outcome in ("success", "unknown")}
        assert set(self.attempts) <= ran
        assert {entry.args["serial"] for entry in history if entry.outcome == "success"} <= self.sent

    @invariant()
    def the_conversation_is_true_and_keeps_every_finished_turn(self):
        messages = self.call(conversation, self.agent, "t")
        assert set(self.kept_texts) <= {message.text for message in messages}
        serials = {c["id"]: c["args"].get("serial") for m in messages if m.type == "ai" for c in m.tool_calls}
        results = {serials[m.tool_call_id]: m for m in messages if m.type == "tool" and m.name == "send"}
        for serial, _ in self.attempts:
            assert serial not in results or not re.match("Not run: (?!it waits)", results[serial].text)
        assert {serial for serial, result in results.items() if result.status == "success"} <= self.sent

    def teardown(self):
        try:
            if hasattr(self, "agent"):
                self.faults.clear()
                self.restart(is_async=False, rotate=False)
                assert self.run(invoke_agent, self.agent, "ありがとう").message == "はい。"
                assert_calls_are_answered(self.model)
        finally:
            self.patch.stop()
            self.runner.close()
            self.check.__exit__(None, None if hasattr(self, "agent") else Exception(), None)


TestConversation = Conversation.TestCase
TestConversation.settings = settings(max_examples=15, stateful_step_count=20, phases=[Phase.generate])
