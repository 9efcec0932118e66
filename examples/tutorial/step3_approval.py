"""Step 3: a person approves each mail."""

import re

from langchain.agents import create_agent
from langchain.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from lc_middleware_kit import ApprovalMiddleware, PIIGuardMiddleware, invoke_agent, protect, resume_agent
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


model = ScriptedChatModel(script)
middleware = [
    PIIGuardMiddleware(reveal_to=["find_order", "send_receipt"]),
    ApprovalMiddleware(read_only=["find_order"]),  # New
]
agent = protect(
    create_agent(model, [find_order, send_receipt], middleware=middleware, checkpointer=InMemorySaver())
)

paused = invoke_agent(agent, "taro@example.co.jpに領収書を送って")  # New, from here on
approval = paused.approvals[0]
print(paused.status, approval.tool, approval.args)

for _double_click in range(2):
    reply = resume_agent(agent, "approve", paused.thread_id, approval_id=approval.id)
    print(reply.status, reply.message)
