"""Protect a hand-written graph, in which one node needs real values."""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

from lc_middleware_kit import PIIGuardMiddleware, protect
from lc_middleware_kit.testing import ScriptedChatModel

model = ScriptedChatModel(lambda sent: f"{sent.placeholders('person_name')[0]}様、発送しました。")


class Ticket(TypedDict, total=False):
    order: int
    customer: dict[str, str]
    reply: str


def look_up(ticket: Ticket) -> Ticket:
    return {"customer": {"氏名": "田中", "email": "taro@example.co.jp"}}


def draft(ticket: Ticket) -> Ticket:
    return {"reply": model.invoke(f"{ticket['customer']}への発送連絡を書いて").text}


def send(ticket: Ticket) -> None:
    print("Sent:", ticket["customer"]["email"], ticket["reply"])


builder = StateGraph(Ticket).add_sequence([look_up, draft, send]).add_edge(START, "look_up")
graph = protect(builder.compile(InMemorySaver()), guard=PIIGuardMiddleware(reveal_to=["send"]))

config = {"configurable": {"thread_id": "1"}}
graph.invoke({"order": 381}, config)
print("The checkpoint has:", graph.get_state(config).values["reply"])
