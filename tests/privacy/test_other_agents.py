"""The guard and approval in agents that the kit did not build."""

import asyncio
import re
import sys
from pathlib import Path

import pytest
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from lc_middleware_kit import (
    ApprovalMiddleware,
    ConfigurationError,
    PIIGuardMiddleware,
    ainvoke_agent,
    aresume_agent,
    create_email_agent,
    invoke_agent,
    pending_approvals,
    protect,
    resume_agent,
)
from lc_middleware_kit.testing import LeakCheck, ScriptedChatModel, tool_call
from tests.mail import ADDRESS, KEY, PRIVATE, Mailbox, reply_to_mail


def test_mcp_tools_from_a_stdio_server(tmp_path):
    outbox = tmp_path / "outbox"
    server = {
        "command": sys.executable,
        "args": [str(Path(__file__).with_name("mcp_server.py")), str(outbox)],
    }
    model = ScriptedChatModel(
        [
            lambda sent: tool_call("find_customer", name=sent.placeholders("person_name")[0]),
            lambda sent: tool_call("send_email", to=sent.placeholders("email")[0]),
            lambda sent: sent.last.text,
        ]
    )

    async def run():
        async with MCPAdapter({"mcpServers": {"crm": server}}) as adapter:
            tools = await adapter.list_tools()
            agent = create_email_agent(model, tools, read_only=["find_customer"], reveal_to=["find_customer"])
            async with LeakCheck(
                ["佐藤", "花子", "hanako@example.co.jp"], checkpointer=agent.checkpointer
            ) as check:
                paused = await ainvoke_agent(agent, "佐藤さんにメールして", config=check.config)
                assert not outbox.exists()
                answer = {"approval_id": paused.approvals[0].id, "config": check.config}
                return await aresume_agent(agent, "approve", paused.thread_id, **answer)

    assert asyncio.run(run()).message == "sent to hanako@example.co.jp"
    assert outbox.read_text() == "hanako@example.co.jp"


def delegate(sent):
    if sent.last.type == "human":
        return tool_call("task", description=sent.last.text, subagent_type="mailer")
    return sent.last.text


def mailer(sent):
    reply = reply_to_mail(sent)
    return f"{sent.placeholders('email')[0]}に送りました。" if isinstance(reply, str) else reply


@pytest.mark.parametrize("decision", ["approve", "edit"])
def test_a_deep_agents_subagent_shares_the_vault_both_ways(call, connect, database, decision):
    mailbox = Mailbox()

    def build(saver):
        guard = PIIGuardMiddleware(
            reveal_to=["list_emails", "send_email"], keep_placeholders_for=["task"], key=KEY
        )
        subagent = {
            "name": "mailer",
            "description": "メールを扱う",
            "system_prompt": "メール係です。",
            "model": ScriptedChatModel(mailer),
            "tools": mailbox.tools,
            "middleware": [guard, ApprovalMiddleware(read_only=["list_emails"])],
        }
        return protect(
            create_deep_agent(
                ScriptedChatModel(delegate), middleware=[guard], subagents=[subagent], checkpointer=saver
            )
        )

    saver, other = connect(database), "jiro@example.co.jp"
    with LeakCheck([*PRIVATE, other]) as check:
        paused = call(invoke_agent, build(saver), "田中さんに返信して", config=check.config)
        restarted = build(connect(database))
        (approval,) = call(pending_approvals, restarted, paused.thread_id)
        assert approval == paused.approvals[0]
        assert approval.args["to"] == ADDRESS
        edit = {"args": {**approval.args, "to": other}} if decision == "edit" else {}
        reply = call(
            resume_agent,
            restarted,
            decision,
            paused.thread_id,
            approval_id=approval.id,
            config=check.config,
            **edit,
        )
        check.look("checkpoint", call.collect(saver.list, {"configurable": {"thread_id": paused.thread_id}}))
    assert reply.message == f"{ADDRESS}に送りました。"
    assert mailbox.searches == ["田中"]
    assert mailbox.sent == [(other if edit else ADDRESS, "田中様、承知しました。")]


@pytest.mark.parametrize("outer", [protect, lambda agent: agent])
@pytest.mark.parametrize("inner", [protect, lambda agent: agent])
def test_an_agent_called_from_a_tool_shares_the_vault(call, thread, outer, inner):
    mailbox = Mailbox()
    guard = PIIGuardMiddleware(reveal_to=["list_emails", "send_email"], keep_placeholders_for=["task"])
    subagent = inner(create_agent(ScriptedChatModel(mailer), mailbox.tools, middleware=[guard]))

    @tool
    def task(description: str) -> str:
        """Delegates."""
        reply = subagent.invoke({"messages": [description]})["messages"][-1].text
        assert ADDRESS not in reply
        return reply

    agent = outer(
        create_agent(ScriptedChatModel(delegate), [task], middleware=[guard], checkpointer=InMemorySaver())
    )
    assert (
        call(agent.invoke, {"messages": ["田中さんに返信して"]}, thread)["messages"][-1].text
        == f"{ADDRESS}に送りました。"
    )
    assert mailbox.sent == [(ADDRESS, "田中様、承知しました。")]


def test_a_protected_agent_works_as_a_node_of_another_graph(call):
    mailbox, model = Mailbox(), ScriptedChatModel(reply_to_mail)
    graph = (
        StateGraph(MessagesState)
        .add_node("mail", mailbox.agent(model, checkpointer=False))
        .add_edge(START, "mail")
    )
    graph = graph.compile(InMemorySaver())
    paused = call(invoke_agent, graph, "田中さんに返信して")
    assert paused.approvals[0].args["to"] == ADDRESS
    edit = {"approval_id": paused.approvals[0].id, "args": {"to": "jiro@example.co.jp", "body": "田中様"}}
    reply = call(resume_agent, graph, "edit", paused.thread_id, **edit)
    assert (reply.message, mailbox.sent) == ("田中さんに送りました。", [("jiro@example.co.jp", "田中様")])
    assert not re.search("@(?!hidden)", model.calls[-1].text)


@pytest.mark.parametrize("reveal_to", [[], "*"])
def test_deepagents_delegates_with_placeholders_unasked(call, reveal_to):
    def respond(sent):
        if "task" in sent.tools and sent.last.type == "human":
            return tool_call("task", description=sent.last.text, subagent_type="general-purpose")
        return sent.last.text

    guard, saver = PIIGuardMiddleware(reveal_to=reveal_to), InMemorySaver()
    agent = create_deep_agent(ScriptedChatModel(respond), middleware=[guard], checkpointer=saver)
    with LeakCheck([ADDRESS], checkpointer=saver) as check:
        assert call(invoke_agent, agent, ADDRESS, config=check.config).message == ADDRESS


@pytest.mark.parametrize(
    ("name", "said"),
    [("send_email", "send_email is in reveal_to"), ("list_emails", "subagent general-purpose")],
)
def test_deepagents_own_subagent_neither_leaks_nor_acts_on_a_placeholder(call, name, said):
    def respond(sent):
        if "task" in sent.tools:
            return tool_call("task", description=sent.last.text, subagent_type="general-purpose")
        return tool_call(name, **({"to": sent.last.text, "body": "はい"} if name == "send_email" else {}))

    mailbox, model = Mailbox(), ScriptedChatModel(respond)
    agent = create_deep_agent(model, mailbox.tools, middleware=[PIIGuardMiddleware(reveal_to="send_email")])
    with pytest.raises(ConfigurationError, match=said):
        call(invoke_agent, agent, "rin@example.com")
    assert (mailbox.sent, ADDRESS in model.calls[-1].text) == ([], False)


def test_a_graph_inside_a_revealed_tool_stores_nothing_in_the_thread(call):
    inner = create_agent(ScriptedChatModel(lambda sent: sent.last.text))

    @tool
    def task(description: str) -> str:
        """Delegates."""
        return inner.invoke({"messages": [description]})["messages"][-1].text

    guard, saver = PIIGuardMiddleware(reveal_to="*"), InMemorySaver()
    agent = create_agent(ScriptedChatModel(delegate), [task], middleware=[guard], checkpointer=saver)
    with LeakCheck([ADDRESS], checkpointer=saver) as check:
        assert call(invoke_agent, agent, ADDRESS, config=check.config).message == ADDRESS
