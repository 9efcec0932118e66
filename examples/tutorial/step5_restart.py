"""Step 5: an approval outlasts the process. Run it twice."""

import re

from langchain.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver

from lc_middleware_kit import create_email_agent, invoke_agent, pending_approvals, resume_agent
from lc_middleware_kit.testing import ScriptedChatModel, tool_call


@tool
def find_order(email: str) -> str:
    """メールアドレスから最新の注文を調べます。"""
    return "田中太郎様のご注文は鉄瓶です。" if email == "taro@example.co.jp" else "注文がありません。"


@tool
def send_receipt(email: str) -> str:
    """領収書をメールで送ります。"""
    print("Sent to:", email)
    return "領収書を送りました。"


def script(sent):
    """Stands in for a real model. It uses the address that it is sent, whatever that is."""
    print("The model saw:", sent.last.text)
    if sent.last.type == "tool":
        return sent.last.text
    email = re.search(r"[a-z0-9.]+@[a-z.]+", sent.last.text)[0]
    return tool_call("send_receipt" if "領収書" in sent.last.text else "find_order", email=email)


with SqliteSaver.from_conn_string("threads.sqlite") as checkpointer:  # New, from here on
    agent = create_email_agent(
        ScriptedChatModel(script),
        [find_order, send_receipt],
        read_only=["find_order"],
        reveal_to=["find_order"],
        checkpointer=checkpointer,
    )
    if waiting := pending_approvals(agent, "chat-1"):
        reply = resume_agent(agent, "approve", "chat-1", approval_id=waiting[0].id)
    else:
        reply = invoke_agent(agent, "taro@example.co.jpに領収書を送って", "chat-1")
    print(reply.status, reply.message)
