"""Hand-written graphs, and agents inside them."""

import operator
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import CachePolicy, Command, Send, interrupt
from pydantic import BaseModel

from lc_middleware_kit import (
    ConfigurationError,
    PIIDetectionError,
    PIIGuardMiddleware,
    UnmaskedRequestError,
    invoke_agent,
    pending_approvals,
    protect,
    resume_agent,
)
from lc_middleware_kit.testing import LeakCheck, ScriptedChatModel, tool_call
from tests.mail import ADDRESS, KEY, PRIVATE, Mailbox, reply_to_mail
from tests.privacy.agents import Trigrams, echo

EMAIL, OTHER = "rin@example.com", "ken@example.com"
GUARD = PIIGuardMiddleware(key=KEY)


class Ticket(TypedDict, total=False):
    question: str
    found: Annotated[list[str], operator.add]
    answer: str


def chain(state, *nodes, saver=None):
    builder = StateGraph(state).add_sequence(nodes)
    return builder.add_edge(START, nodes[0][0]).compile(saver)


def stored(call, saver, thread):
    return call.collect(saver.list, thread)


@pytest.mark.parametrize("nesting", ["flat", "as a node", "from a function"])
def test_what_a_node_fetches_reaches_no_model_and_no_checkpoint(call, saver, thread, nesting):
    model = ScriptedChatModel(echo)
    fetch = ("fetch", lambda _: {"found": [OTHER]})
    answer = (
        "answer",
        lambda state: {"answer": model.invoke(f"{state['question']} {state['found'][-1]}").text},
    )
    inner = chain(Ticket, fetch, answer)

    def ask(state):
        return inner.invoke(state)

    nodes = {"flat": [fetch, answer], "as a node": [("inner", inner)], "from a function": [("ask", ask)]}
    graph = protect(chain(Ticket, *nodes[nesting], saver=saver), guard=GUARD)
    with LeakCheck([EMAIL, OTHER]) as check:
        result = call(graph.invoke, {"question": EMAIL}, {**thread, **check.config})
        check.look("checkpoint", stored(call, saver, thread))
    assert result == {"question": EMAIL, "found": [OTHER], "answer": f"{EMAIL} {OTHER}"}
    assert inner.invoke({"question": EMAIL})["answer"] == model.calls[-1].text == f"{EMAIL} {OTHER}"


def test_a_node_that_fetches_and_asks_in_one_step_needs_a_protected_model(call):
    inner = ScriptedChatModel(echo, chunk_size=3)

    def graph(model):
        return protect(chain(Ticket, ("both", lambda _: {"answer": model.invoke(OTHER).text})), guard=GUARD)

    with pytest.raises(UnmaskedRequestError, match=r"the node both.*protect\(model"):
        call(graph(inner).invoke, {"question": "誰？"})
    streamed = call.collect(
        graph(protect(inner, guard=GUARD)).stream, {"question": "誰？"}, stream_mode="messages"
    )
    assert "".join(chunk.text for chunk, _ in streamed) == OTHER
    assert "ken" not in inner.calls[0].text


def test_a_protected_model_in_an_unprotected_graph_streams_no_placeholder(call):
    model = protect(ScriptedChatModel(echo), guard=GUARD)
    graph = chain(MessagesState, ("chat", lambda state: {"messages": [model.invoke(state["messages"])]}))
    streamed = call.collect(graph.stream, {"messages": [EMAIL]}, stream_mode="messages")
    assert "".join(chunk.text for chunk, _ in streamed) == EMAIL


def test_a_revealed_node_gets_values_and_answers(call, saver, thread):
    sent = []

    def send(state):
        sent.append((state["question"], interrupt({"to": state["question"]})))
        return {"answer": f"{sent[0]}に送信"}

    guard = PIIGuardMiddleware(key=KEY, reveal_to="send")
    graph = protect(chain(Ticket, ("send", send), saver=saver), guard=guard)
    with LeakCheck([EMAIL, OTHER]) as check:
        config = {**thread, **check.config}
        assert call(graph.invoke, {"question": EMAIL}, config)["__interrupt__"][0].value == {"to": EMAIL}
        assert OTHER in call(graph.invoke, Command(resume=OTHER), config)["answer"]
        check.look("checkpoint", stored(call, saver, thread))
    assert sent == [(EMAIL, OTHER)]


def test_a_tool_node_follows_reveal_to(call, thread):
    mailbox, model = Mailbox(), ScriptedChatModel(reply_to_mail)
    builder = StateGraph(MessagesState).add_node("tools", ToolNode(mailbox.tools))
    builder.add_node("chat", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_edge(START, "chat").add_conditional_edges("chat", tools_condition).add_edge("tools", "chat")
    graph = protect(builder.compile(InMemorySaver()), guard=PIIGuardMiddleware(reveal_to="*"))
    with LeakCheck(PRIVATE, checkpointer=graph.checkpointer) as check:
        assert (
            call(invoke_agent, graph, "田中さんに返信して", config=check.config).message
            == "田中さんに送りました。"
        )
    assert mailbox.sent == [(ADDRESS, "田中様、承知しました。")]


def test_what_an_edge_fetches_for_a_send_is_masked(call, thread):
    builder = StateGraph(Ticket).add_node("each", lambda mail: {"found": [mail]})
    builder.add_conditional_edges(START, lambda _: [Send("each", mail) for mail in (EMAIL, OTHER)])
    graph = protect(builder.compile(InMemorySaver()), guard=GUARD)
    with LeakCheck([EMAIL, OTHER], checkpointer=graph.checkpointer) as check:
        assert call(graph.invoke, {"question": "全員"}, {**thread, **check.config})["found"] == [EMAIL, OTHER]


def test_a_cached_node_gives_no_thread_anothers_placeholder():
    builder = StateGraph(Ticket).add_node("fetch", lambda _: {"answer": EMAIL}, cache_policy=CachePolicy())
    graph = protect(
        builder.add_edge(START, "fetch").compile(InMemorySaver(), cache=InMemoryCache()), guard=GUARD
    )
    assert [graph.invoke({"question": "誰？"}, {"thread_id": t})["answer"] for t in "ab"] == [EMAIL, EMAIL]


def test_nothing_acts_on_a_placeholder_by_mistake(call):
    mailbox = Mailbox()
    direct = (
        "notify",
        lambda state: mailbox.tools[1].invoke({"to": state["question"], "body": "はい"}) and {},
    )
    with pytest.raises(ConfigurationError, match="Did you mean 'notify'"):
        protect(chain(Ticket, direct), guard=PIIGuardMiddleware(reveal_to="notifyy"))
    graph = protect(chain(Ticket, direct), guard=PIIGuardMiddleware(reveal_to="send_email"))
    with pytest.raises(ConfigurationError, match="send_email is in reveal_to"):
        call(graph.invoke, {"question": EMAIL})
    assert mailbox.sent == []


@pytest.mark.parametrize("value", [b"\x89PNG", type("Customer", (), {"__repr__": lambda _: EMAIL})()])
def test_what_a_node_writes_that_cannot_be_masked_is_refused(value):
    with pytest.raises(PIIDetectionError, match="unscannable"):
        protect(chain(Ticket, ("fetch", lambda _: {"answer": value})), guard=GUARD).invoke(
            {"question": "誰？"}
        )


def test_a_query_from_a_node_masks_as_the_documents_did(call, thread):
    hosted = Trigrams()
    embeddings = protect(hosted, guard=GUARD)
    embeddings.embed_documents([EMAIL])
    search = ("search", lambda state: embeddings.embed_query(state["question"]) and {})
    call(protect(chain(Ticket, search), guard=GUARD).invoke, {"question": EMAIL}, thread)
    assert hosted.sent[0] == hosted.sent[1] != EMAIL


def test_state_of_any_shape_and_parallel_sends(call):
    class Form(BaseModel):
        messages: list[str]
        found: Annotated[list[str], operator.add] = []

    builder = StateGraph(Form).add_node("each", lambda text: {"found": [f"{text} {OTHER}"]})
    builder.add_conditional_edges(START, lambda form: [Send("each", text) for text in form.messages])
    graph = protect(builder.compile(), guard=GUARD)
    with LeakCheck([EMAIL, OTHER]) as check:
        for given in (Form(messages=[EMAIL, "はい"]), {"messages": [EMAIL, "はい"]}):
            result = call(graph.invoke, given, check.config)
            assert result == {"messages": [EMAIL, "はい"], "found": [f"{EMAIL} {OTHER}", f"はい {OTHER}"]}


def supervised(worker, boss, saver):
    def supervisor(state):
        return {"messages": [boss.invoke(state["messages"])]}

    return chain(MessagesState, ("mail", worker), ("supervisor", supervisor), saver=saver)


def handing_off(worker, boss, saver):
    @tool
    def to_mail(runtime: ToolRuntime):
        """Hands over to the mail agent."""
        done = ToolMessage("交代", tool_call_id=runtime.tool_call_id)
        again = runtime.state["messages"][0].text
        return Command(
            goto="mail",
            update={"messages": [*runtime.state["messages"], done, ("user", again)]},
            graph=Command.PARENT,
        )

    triage = create_agent(ScriptedChatModel(lambda _: tool_call("to_mail")), [to_mail])
    builder = (
        StateGraph(MessagesState).add_node("triage", triage, destinations=("mail",)).add_node("mail", worker)
    )
    builder.add_node("supervisor", lambda state: {"messages": [boss.invoke(state["messages"])]})
    return builder.add_edge(START, "triage").add_edge("mail", "supervisor").compile(saver)


def as_tool(worker, boss, saver):
    @tool
    def mail(task: str) -> str:
        """Asks the mail agent."""
        return worker.invoke({"messages": [task]})["messages"][-1].text

    def respond(sent):
        return (
            tool_call("mail", task=sent.last.text)
            if sent.last.type == "human"
            else boss.invoke(sent.messages).text
        )

    guard = PIIGuardMiddleware(key=KEY, keep_placeholders_for="mail")
    return create_agent(ScriptedChatModel(respond), [mail], middleware=[guard], checkpointer=saver)


@pytest.mark.parametrize("pattern", [supervised, handing_off, as_tool])
def test_an_approval_inside_a_team_of_agents(call, connect, database, pattern):
    mailbox, saver = Mailbox(), connect(database)

    def build():  # The worker's own key is random: inside a protected graph it uses the graph's vault.
        worker = mailbox.agent(checkpointer=False, pii_key=None)
        return protect(pattern(worker, ScriptedChatModel(echo), saver), guard=GUARD)

    with LeakCheck(PRIVATE) as check:
        thread = call(invoke_agent, build(), "田中さんに返信して", config=check.config).thread_id
        (approval,) = call(pending_approvals, build(), thread)
        reply = call(resume_agent, build(), "approve", thread, approval_id=approval.id, config=check.config)
        check.look("checkpoint", stored(call, saver, {"configurable": {"thread_id": thread}}))
    assert (approval.args["to"], reply.message) == (ADDRESS, "田中さんに送りました。")
    assert mailbox.sent == [(ADDRESS, "田中様、承知しました。")]


def test_a_graph_takes_its_agents_guard_and_streams_real_values(call):
    worker = create_agent(ScriptedChatModel(echo, chunk_size=2), middleware=[GUARD])
    graph = protect(supervised(worker, ScriptedChatModel(echo), None))
    streamed = call.collect(graph.stream, {"messages": [EMAIL]}, stream_mode="messages", subgraphs=True)
    assert "".join(chunk.text for _, (chunk, _) in streamed) == EMAIL * 2
    with pytest.raises(ConfigurationError, match="guard="):
        protect(chain(Ticket, ("idle", lambda _: {})))


def test_an_agent_leaves_the_history_of_an_unprotected_parent_as_it_was(call):
    text = f"カードは4111-1111-1111-1111、連絡は{EMAIL}"
    worker = protect(create_agent(ScriptedChatModel(["はい"]), middleware=[GUARD]))
    result = call(chain(MessagesState, ("worker", worker)).invoke, {"messages": [text]})
    assert [message.text for message in result["messages"]] == [text, "はい"]


def test_a_stricter_subagent_scans_what_its_parent_let_pass(call):
    model = ScriptedChatModel(echo)
    worker = create_agent(model, middleware=[GUARD])
    graph = protect(chain(MessagesState, ("worker", worker)), guard=PIIGuardMiddleware(allow=[EMAIL]))
    assert call(graph.invoke, {"messages": [EMAIL]})["messages"][-1].text == EMAIL
    assert EMAIL not in model.calls[0].text
