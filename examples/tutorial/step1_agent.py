"""Step 1: an ordinary LangChain agent."""

import re

from langchain.agents import create_agent
from langchain.tools import tool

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
agent = create_agent(model, [find_order, send_receipt])

result = agent.invoke({"messages": ["taro@example.co.jpの注文を調べて"]})
print("The user sees:", result["messages"][-1].text)
