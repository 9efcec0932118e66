"""Add the privacy guard to an agent that you already have."""

from langchain.agents import create_agent
from langchain.tools import tool

from lc_middleware_kit import PIIGuardMiddleware, protect
from lc_middleware_kit.testing import ScriptedChatModel, tool_call


@tool
def find_order(email: str) -> str:
    """メールアドレスから最新の注文を調べます。"""
    return {"taro@example.co.jp": "発送済み"}.get(email, "注文がありません")


# Stands in for a real model. It can only use what it was sent: a placeholder.
model = ScriptedChatModel(
    [
        lambda sent: tool_call("find_order", email=sent.placeholders("email")[0]),
        lambda sent: f"{sent.placeholders('email')[0]}のご注文は{sent.last.text}です。",
    ]
)

guard = PIIGuardMiddleware(reveal_to=["find_order"])
agent = protect(create_agent(model, [find_order], middleware=[guard]))

result = agent.invoke({"messages": ["taro@example.co.jpの注文はどうなっていますか"]})
print("The model saw:", model.calls[0].last.text)
print("The user sees:", result["messages"][-1].text)
