"""The leak matrix: every source of a value against every place that it must not reach."""

import json
import sqlite3
from base64 import b64encode
from dataclasses import dataclass
from typing import Annotated

import pytest
from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import PIIMiddleware
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, ChatMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import InjectedToolCallId, ToolException, tool
from langchain_core.tracers.context import collect_runs
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from lc_middleware_kit import (
    ExecutionLog,
    LoggingToolSelectorMiddleware,
    PIIDetectionError,
    PIIGuardMiddleware,
    ResilienceMiddleware,
    create_email_agent,
    invoke_agent,
    protect,
    resume_agent,
)
from lc_middleware_kit.testing import LeakCheck, ScriptedChatModel, tool_call
from tests.mail import KEY

EMAIL, PHONE, CARD = "hanako.sato@example.co.jp", "090-3847-2915", "4111-1111-1111-1111"
PLANTED = [EMAIL, PHONE, CARD, "佐藤", "花子"]
SAFE_TO_TYPE = f"佐藤花子様の連絡先は{EMAIL}です。"
TEXT = f"{SAFE_TO_TYPE}電話は{PHONE}、カードは{CARD}です。"
ENCODED = b64encode(TEXT.encode()).decode()


class State(AgentState):
    profile: dict


@dataclass(frozen=True)
class Row:
    note: str


class CustomError(Exception):
    def __init__(self, code, customer):
        super().__init__(code)
        self.customer = customer


def fail(error, cause=None):
    raise error from cause


def answer_with(call_id, **update):
    return Command(update={"messages": [ToolMessage(TEXT, tool_call_id=call_id)], **update})


RESULTS = {
    "text": lambda _: TEXT,
    "dict": lambda _: {"氏名": "佐藤花子", "contacts": [{"mail": EMAIL, "tel": PHONE}], EMAIL: CARD},
    "escaped JSON": lambda _: json.dumps({"body": TEXT}),
    "blocks": lambda _: [{"type": "text", "text": TEXT}, {"type": "json", "json": {"name": "佐藤花子"}}],
    "named blocks": lambda id: ToolMessage([{"name": "佐藤花子", "id": EMAIL}], tool_call_id=id),
    "text file": lambda _: [{"type": "file", "base64": ENCODED, "mime_type": "text/csv", "filename": EMAIL}],
    "plain text file": lambda _: [{"type": "text-plain", "text": TEXT, "mime_type": "text/plain"}],
    "artifact": lambda id: ToolMessage(
        "済", tool_call_id=id, artifact=[Row(TEXT), Document(TEXT), TEXT.encode()]
    ),
    "command": lambda id: answer_with(id, profile={"memo": TEXT}),
    "commands": lambda id: [answer_with(id), Command(update={"profile": {"memo": TEXT}})],
    "inner run": lambda _: RunnableLambda(lambda _: TEXT).invoke("問い合わせ"),
    "interrupt": lambda _: interrupt({"confirm": TEXT}),
    "exception": lambda _: fail(RuntimeError(TEXT), KeyError(EMAIL)),
    "exception's attribute": lambda _: fail(CustomError(404, TEXT)),
    "exception's file name": lambda _: fail(FileNotFoundError(2, "No such file", EMAIL)),
    "exception group": lambda _: fail(ExceptionGroup("失敗", [ValueError(TEXT)])),
    "tool exception": lambda _: fail(ToolException(TEXT)),
}

HISTORIES = {
    "user": [HumanMessage(SAFE_TO_TYPE, name="佐藤花子")],
    "system": [SystemMessage(TEXT)],
    "assistant": [("user", "前回の続き"), AIMessage(TEXT, additional_kwargs={"refusal": TEXT})],
    "thinking": [
        ("user", "続き"),
        AIMessage([{"type": "thinking", "thinking": TEXT, "signature": "s"}, "はい"]),
    ],
    "tool": [
        AIMessage("", tool_calls=[{"name": "lookup", "args": {"query": TEXT}, "id": "old"}]),
        ToolMessage(TEXT, tool_call_id="old", artifact={"raw": TEXT}),
    ],
    "other role": [ChatMessage(TEXT, role="operator")],
    "dict": [{"role": "assistant", "content": [{"type": "text", "text": TEXT}]}],
}


class Rig:
    """An agent in which every model is called: main, fallback, summary and selector."""

    def __init__(self, saver, result=lambda _: "済", first_call="lookup"):
        @tool
        def lookup(call_id: Annotated[str, InjectedToolCallId], query: str = ""):
            """Looks something up."""
            return result(call_id)

        @tool
        def send(body: str = ""):
            """Sends something."""
            self.sent.append(body)
            return f"送信済み: {body}"

        @tool
        def idle():
            """Does nothing."""

        def respond(sent):
            return tool_call(first_call) if "調べて" in sent.last.text else "終わりました。" * 40

        self.sent, self.log, self.saver = [], ExecutionLog(), saver
        self.models = {
            "main": ScriptedChatModel(lambda _: ConnectionError(), model_name="main"),
            "fallback": ScriptedChatModel(respond),
            "summary": ScriptedChatModel(lambda _: "要約"),
            "selector": ScriptedChatModel(lambda _: '{"tools": ["lookup", "send"]}'),
        }
        self.agent = create_email_agent(
            self.models["main"],
            [lookup, send, idle],
            read_only=["lookup"],
            summary_model=self.models["summary"],
            summarize_at=100,
            pii_key=KEY,
            log=self.log,
            checkpointer=saver,
            state_schema=State,
            middleware=[
                ResilienceMiddleware(fallback_models=[self.models["fallback"]], max_retries=0, log=self.log),
                LoggingToolSelectorMiddleware(model=self.models["selector"], max_tools=2, log=self.log),
            ],
        )
        self.check = LeakCheck([*PLANTED, ENCODED], log=self.log)
        self.config = {**self.check.config, "configurable": {"thread_id": "t"}}

    def finish(self, call, database):
        """Goes on until history is summarised, then searches the models and the database's bytes."""
        for _ in range(3):
            assert call(invoke_agent, self.agent, "続けて", config=self.config).status == "success"
        for name, model in self.models.items():
            assert model.calls, name
            self.check.look(name, model.calls)
        with sqlite3.connect(database) as connection:
            for (table,) in connection.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table'"
            ).fetchall():
                self.check.look("database", connection.execute(f"SELECT * FROM {table}").fetchall())


@pytest.fixture
def database(tmp_path):
    return str(tmp_path / "threads.sqlite")


@pytest.fixture(params=["controller", "invoke", "events"])
def send(request, call):
    """Sends a message, or any input, by one of the ways into an agent."""
    if request.param == "events" and not call.is_async:
        request.param = "stream"

    async def events(rig, given):
        async for event in rig.agent.astream_events(given, rig.config):
            rig.check.look("astream_events", event)

    def send(rig, given):
        if request.param == "controller" and isinstance(given, str | Command):
            return call(invoke_agent, rig.agent, given, config=rig.config)
        given = {"messages": [given]} if isinstance(given, str) else given
        if request.param == "events":
            return call.runner.run(events(rig, given))
        if request.param == "stream":
            return call.collect(rig.agent.stream, given, rig.config, stream_mode=["messages", "values"])
        return call(rig.agent.invoke, given, rig.config)

    return send


@pytest.mark.parametrize("source", RESULTS)
def test_nothing_leaks_from_a_tool(source, send, call, connect, database):
    rig = Rig(connect(database), RESULTS[source])
    with rig.check:
        send(rig, "調べて")
        rig.finish(call, database)


@pytest.mark.parametrize("source", HISTORIES)
def test_nothing_leaks_from_imported_history(source, send, call, connect, database):
    rig = Rig(connect(database))
    with rig.check:
        send(rig, {"messages": [*HISTORIES[source], ("user", "調べて")], "profile": {"memo": TEXT}})
        call(rig.agent.update_state, rig.config, {"messages": HISTORIES[source]})
        rig.finish(call, database)


@pytest.mark.parametrize("text", [SAFE_TO_TYPE, TEXT], ids=["accepted", "blocked"])
def test_nothing_leaks_from_input(text, send, call, connect, database):
    rig = Rig(connect(database))
    with rig.check:
        try:
            rig.check.look("response", getattr(send(rig, text), "error", None))
        except PIIDetectionError as error:
            rig.check.look("exception", error)
        rig.finish(call, database)
    assert bool([event for event in rig.log.events(kind="pii") if event.outcome == "blocked"]) == (
        text == TEXT
    )


@pytest.mark.parametrize("decision", ["reject", "edit"])
@pytest.mark.parametrize("way", ["controller", "direct"])
def test_nothing_leaks_from_an_answer(decision, way, call, connect, database):
    rig = Rig(connect(database), first_call="send")
    with rig.check:
        (approval,) = call(invoke_agent, rig.agent, "調べて", config=rig.config).approvals
        if way == "controller":
            said = {"reason": SAFE_TO_TYPE} if decision == "reject" else {"args": {"body": SAFE_TO_TYPE}}
            call(resume_agent, rig.agent, decision, "t", approval_id=approval.id, config=rig.config, **said)
        else:
            answer = {
                "type": decision,
                "message": SAFE_TO_TYPE,
                "edited_action": {"args": {"body": SAFE_TO_TYPE}},
            }
            call(rig.agent.invoke, Command(resume={approval.id: answer}), rig.config)
        rig.finish(call, database)
    assert rig.sent == ([SAFE_TO_TYPE] if decision == "edit" else [])


@pytest.mark.parametrize("source", [name for name in RESULTS if "exception" in name])
def test_an_exception_that_reaches_the_caller_is_clean(source, call, thread):
    @tool
    def lookup():
        """Looks something up."""
        RESULTS[source](None)

    saver = InMemorySaver()
    model = ScriptedChatModel([tool_call("lookup")])
    agent = protect(create_agent(model, [lookup], middleware=[PIIGuardMiddleware()], checkpointer=saver))
    with (
        pytest.raises(Exception, match="raised at") as raised,
        LeakCheck(PLANTED, checkpointer=saver) as check,
    ):
        call(agent.invoke, {"messages": ["調べて"]}, {**thread, **check.config})
    assert not isinstance(raised.value, AssertionError)


def test_handlers_that_attach_themselves_see_no_values():
    @tool
    def lookup(query: str):
        """Looks something up."""
        return TEXT

    model = ScriptedChatModel([lambda sent: tool_call("lookup", query=sent.placeholders("email")[0]), "済"])
    agent = protect(create_agent(model, [lookup], middleware=[PIIGuardMiddleware(reveal_to="*")]))
    with LeakCheck(PLANTED) as check, collect_runs() as collector:
        agent.invoke({"messages": [SAFE_TO_TYPE]}, check.config)
        check.look("collector", [vars(run) for run in collector.traced_runs])


def test_the_check_itself_finds_the_leaks_of_stock_middleware(call, thread):
    saver = InMemorySaver()
    agent = create_agent(ScriptedChatModel(["はい"]), middleware=[PIIMiddleware("email")], checkpointer=saver)
    with pytest.raises(AssertionError, match="Leaked"), LeakCheck(["hanako"], checkpointer=saver) as check:
        call(agent.invoke, {"messages": [f"連絡先は{EMAIL}です"]}, {**thread, **check.config})
    assert {"checkpoint", "model request", "callback on_chain_start"} <= {place for place, _ in check.leaks}


def test_the_check_fails_if_it_was_not_attached():
    with pytest.raises(AssertionError, match="No run was observed"), LeakCheck([EMAIL]):
        ScriptedChatModel(["はい"]).invoke(EMAIL)
