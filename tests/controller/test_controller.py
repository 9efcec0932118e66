import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from langchain.agents import create_agent
from langchain.agents import middleware as stock
from langchain.tools import ToolRuntime
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command, interrupt

from lc_middleware_kit import (
    AgentResponse,
    ApprovalMiddleware,
    ConfigurationError,
    ainvoke_agent,
    conversation,
    create_resilient_agent,
    invoke_agent,
    pending_approvals,
    resume_agent,
    stream_agent,
    stream_resume,
)
from lc_middleware_kit.controller import lease
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.mail import ADDRESS, Mailbox, assert_calls_are_answered


def bare(script, tools=(), **options):
    model = script if isinstance(script, ScriptedChatModel) else ScriptedChatModel(script)
    return create_agent(model, tools, **{"checkpointer": InMemorySaver(), **options}), model


def test_every_response_survives_json(call):
    agent = Mailbox().agent()
    paused = call(invoke_agent, agent, "田中さんに返信して")
    replies = [
        paused,
        call(invoke_agent, agent, "090-3847-2915に電話して", paused.thread_id),
        *(
            call(resume_agent, agent, "approve", paused.thread_id, approval_id=paused.approvals[0].id)
            for _ in range(2)
        ),
    ]
    assert [reply.status for reply in replies] == ["pending_approval", "pii_blocked", "success", "error"]
    assert [AgentResponse.model_validate_json(reply.model_dump_json()) for reply in replies] == replies
    assert (replies[2].model, replies[2].tools_run) == ("scripted", ["list_emails", "send_email"])


def test_notices_come_in_japanese_or_english(call):
    agent = Mailbox().agent()
    assert call(invoke_agent, agent, "090-3847-2915").message.startswith("電話番号が含まれている")
    assert "a phone number" in call(invoke_agent, agent, "090-3847-2915", language="en").message


def test_an_edit_may_send_back_what_it_was_shown_but_not_add_a_blocked_or_lost_value(call):
    mailbox = Mailbox()

    @tool
    def list_emails(sender: str) -> str:
        """Lists the inbox."""
        return f"{ADDRESS} 電話 03-3847-2915"

    mailbox.tools[0] = list_emails
    agent = mailbox.agent()
    paused = call(invoke_agent, agent, "田中さんに返信して")

    def edit(body):
        answer = {"approval_id": paused.approvals[0].id, "args": {"to": ADDRESS, "body": body}}
        return call(resume_agent, agent, "edit", paused.thread_id, **answer)

    assert edit("私の携帯は090-3847-2915です").pii_type == "phone_number"
    assert edit("カードは4111-1111-1111-1111です").error.code == "invalid_answer"
    assert edit("03-3847-2915におかけします").status == "success"
    assert mailbox.sent == [(ADDRESS, "03-3847-2915におかけします")]


def test_config_and_context_are_passed_on(call):
    @tool(return_direct=True)
    def who(runtime: ToolRuntime[str]) -> str:
        """Tells."""
        return f"{runtime.context} {runtime.config['configurable']['plan']}"

    agent, _ = bare([tool_call("who")], [who], checkpointer=None)
    reply = call(
        invoke_agent, agent, "誰？", config={"configurable": {"plan": "pro", "thread_id": "t"}}, context="私"
    )
    assert (reply.message, reply.thread_id) == ("私 pro", "t")


@pytest.mark.parametrize(
    "misuse",
    [
        lambda agent: invoke_agent(agent, None),
        lambda agent: invoke_agent(agent, " 　"),
        lambda agent: invoke_agent(agent, "はい", ""),
        lambda agent: invoke_agent(agent, "はい", wait=None),
        lambda agent: invoke_agent(agent, [{"role": "user", "content": "はい"}]),
        lambda agent: invoke_agent(agent, "はい", "a", config={"configurable": {"thread_id": "b"}}),
        lambda agent: stream_agent(agent, "はい", language="fr"),
        lambda agent: resume_agent(agent, "yes", "t", approval_id="a"),
        lambda agent: resume_agent(agent, "edit", "t", approval_id="a"),
        lambda agent: resume_agent(agent, "approve", "t", approval_id="a", args={}),
        lambda agent: resume_agent(agent, "approve", None, approval_id="a"),
        lambda agent: conversation(agent.copy({"checkpointer": None}), "t"),
    ],
)
def test_misuse_raises(misuse):
    with pytest.raises(ConfigurationError):
        misuse(bare([])[0])


def test_a_sync_checkpointer_in_an_async_run_raises():
    with (
        SqliteSaver.from_conn_string(":memory:") as saver,
        pytest.raises(NotImplementedError, match="AsyncSqlite"),
    ):
        asyncio.run(ainvoke_agent(bare([], checkpointer=saver)[0], "はい"))


def test_the_guard_does_not_load_a_thread_again(call):
    class Counting(InMemorySaver):
        loads = 0

        def get_tuple(self, config):
            self.loads += not config["configurable"].get("checkpoint_ns")
            return super().get_tuple(config)

    agent = Mailbox().agent(checkpointer=Counting())
    call(invoke_agent, agent, "一", "t")
    call(invoke_agent, agent, "二", "t")
    before = agent.checkpointer.loads
    assert (
        len(call(agent.invoke, {"messages": ["三"]}, {"configurable": {"thread_id": "t"}})["messages"]) == 6
    )
    assert agent.checkpointer.loads - before == 1


def test_an_unknown_thread_is_empty(call):
    agent = Mailbox().agent()
    assert call(conversation, agent, "none") == call(pending_approvals, agent, "none") == []
    assert call(resume_agent, agent, "approve", "none", approval_id="a").error.code == "approval_not_pending"


def test_a_failure_is_a_response_and_the_thread_goes_on(call, saver, caplog):
    @tool
    def quick() -> str:
        """Works."""
        return "済"

    @tool
    def broken() -> str:
        """Fails."""
        time.sleep(0.1)
        raise RuntimeError("内部の秘密")

    agent, model = bare(
        [[tool_call("quick"), tool_call("broken")], "はい"], [quick, broken], checkpointer=saver
    )
    failed = call(invoke_agent, agent, "やって")
    assert (failed.status, failed.error.code, failed.error.detail) == ("error", "run_failed", "RuntimeError")
    assert call(invoke_agent, agent, "次", failed.thread_id).message == "はい"
    assert model.calls[-1].messages[2].text == "済"
    assert "秘密" not in failed.model_dump_json() + model.calls[-1].text + caplog.text
    assert "test_controller.py" in caplog.text
    assert_calls_are_answered(model)


def test_stock_blocks_and_limits_have_their_statuses(call):
    blocking = stock.PIIMiddleware("email", strategy="block")
    limit = stock.ModelCallLimitMiddleware(thread_limit=1, exit_behavior="error")
    agent, _ = bare(lambda _: "はい", middleware=[blocking, limit])
    replies = [call(invoke_agent, agent, text, "t") for text in (ADDRESS, "一", "二")]
    assert [reply.status for reply in replies] == ["pii_blocked", "success", "limit_reached"]
    assert ADDRESS not in replies[0].model_dump_json()


def test_another_interrupt_is_reported_and_can_be_answered(call):
    @tool(return_direct=True)
    def ask() -> str:
        """Asks."""
        return interrupt({"on": date(2030, 1, 1)})

    agent, _ = bare([tool_call("ask")], [ask])
    paused = call(invoke_agent, agent, "聞いて")
    assert (paused.status, paused.approvals, paused.interrupts[0].value) == (
        "interrupted",
        [],
        {"on": "2030-01-01"},
    )
    assert call(invoke_agent, agent, Command(resume="はい"), paused.thread_id).message == "はい"


def test_a_turn_and_its_resume_stream(call):
    agent = Mailbox().agent()
    *progress, last = call.collect(stream_agent, agent, "田中さんに返信して")
    assert [(e.kind, e.tool, e.outcome) for e in progress] == [
        ("tool_start", "list_emails", None),
        ("tool_end", "list_emails", "success"),
    ]
    paused = last.response
    events = call.collect(
        stream_resume, agent, "approve", paused.thread_id, approval_id=paused.approvals[0].id
    )
    assert [event.kind for event in events[:3]] == ["tool_start", "tool_end", "text"]
    assert "".join(event.text for event in events) == events[-1].response.message == "田中さんに送りました。"


class Stuttering(ScriptedChatModel):
    """Streams a few words before each scripted error."""

    def _stream(self, messages, *args, **kwargs):
        try:
            yield from super()._stream(messages, **kwargs)
        except ConnectionError:
            yield ChatGenerationChunk(message=AIMessageChunk(content="途中まで"))
            raise


@pytest.mark.parametrize(
    ("second", "shown"), [("成功", ["text", "reset", "text"]), (ConnectionError(), ["text", "reset"] * 2)]
)
def test_the_text_of_a_failed_attempt_is_withdrawn(call, second, shown):
    retry = stock.ModelRetryMiddleware(max_retries=1, initial_delay=0, on_failure="error")
    agent, _ = bare(Stuttering([ConnectionError(), second]), middleware=[retry])
    events = call.collect(stream_agent, agent, "話して")
    assert [event.kind for event in events] == [*shown, "response"]
    assert events[1].text == "途中まで"


class TestOneRunAtATime:
    def test_messages_at_once_are_all_kept(self):
        agent, _ = bare(lambda sent: time.sleep(0.002) or "はい")
        with ThreadPoolExecutor(8) as pool:
            replies = list(pool.map(lambda number: invoke_agent(agent, str(number), "t"), range(24)))

        async def more():
            return await asyncio.gather(*(ainvoke_agent(agent, str(number), "t") for number in range(24, 32)))

        assert {reply.status for reply in [*replies, *asyncio.run(more())]} == {"success"}
        assert sorted(int(message.text) for message in conversation(agent, "t")[::2]) == list(range(32))

    def test_a_long_run_keeps_its_thread_and_others_are_told(self, call, monkeypatch):
        monkeypatch.setattr(lease, "LIFETIME", 1.0)
        monkeypatch.setattr(lease, "_RENEW_EVERY", 0.02)
        started, answered = threading.Event(), threading.Event()

        @tool(return_direct=True)
        def slow() -> str:
            """Takes its time."""
            started.set()
            return str(answered.wait(30))

        def intrude():
            started.wait(30)
            reply = invoke_agent(agent, "二", "t", wait=1.3)
            answered.set()
            return reply

        agent, _ = bare([tool_call("slow")], [slow])
        with ThreadPoolExecutor(1) as pool:
            second = pool.submit(intrude)
            assert call(invoke_agent, agent, "一", "t").message == "True"
        assert second.result().error.code == "thread_busy"

    def test_a_closed_stream_and_a_cancelled_task_let_go(self):
        @tool
        async def forever() -> str:
            """Never ends."""
            await asyncio.Event().wait()

        agent, model = bare(["長い長い返事です", tool_call("forever"), "はい"], [forever])
        events = stream_agent(agent, "一", "t")
        next(events)
        events.close()

        async def cancel():
            task = asyncio.create_task(ainvoke_agent(agent, "二", "t", wait=0))
            while len(model.calls) < 2:
                await asyncio.sleep(0.01)
            await asyncio.sleep(0.05)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            # The sync functions work inside a running loop too.
            return invoke_agent(agent, "三", "t", wait=0)

        assert asyncio.run(cancel()).message == "はい"
        assert_calls_are_answered(model)


def test_what_a_model_cannot_take_does_not_stay_to_fail_later_turns(call, saver):
    huge = "長" * 5000

    @tool
    def dump() -> str:
        """Returns too much."""
        return huge

    def respond(sent):
        if huge in sent.text:
            return ContextOverflowError()
        return tool_call("dump") if sent.last.text == "全部" else "はい"

    agent = create_resilient_agent(ScriptedChatModel(respond), [dump], checkpointer=saver)
    thread = call(invoke_agent, agent, "一").thread_id
    for text in (huge, "全部"):
        assert call(invoke_agent, agent, text, thread).error.code == "context_overflow"
        assert call(invoke_agent, agent, "次", thread).message == "はい"
    assert [m.artifact["content"] for m in call(conversation, agent, thread) if m.type == "tool"] == [huge]


@pytest.mark.parametrize(
    ("decision", "said", "status", "message"),
    [
        ("edit", {"args": {"amount": 2}}, "success", "2円"),
        ("edit", {"args": {"amount": 0}}, "error", "処理を完了できませんでした。"),
        ("reject", {}, "success", "実行を取りやめました。"),
    ],
)
def test_text_meant_for_the_model_is_never_the_reply(call, decision, said, status, message):
    @tool(return_direct=True)
    def pay(amount: int) -> str:
        """Pays."""
        return f"{4 // amount}円"

    agent, _ = bare([tool_call("pay", amount=1)], [pay], middleware=[ApprovalMiddleware()])
    (approval,) = call(invoke_agent, agent, "払って", "t").approvals
    reply = call(resume_agent, agent, decision, "t", approval_id=approval.id, **said)
    assert (reply.status, reply.message[: len(message)]) == (status, message)
