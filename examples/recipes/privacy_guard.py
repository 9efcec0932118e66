"""The model subscribes an address that it never sees."""

from langchain.agents import create_agent
from langchain.tools import tool

from lc_middleware_kit import PIIGuardMiddleware, protect
from lc_middleware_kit.testing import ScriptedChatModel, tool_call


@tool
def subscribe(address: str) -> str:
    """Adds an address to the newsletter."""
    return f"{address} を登録しました"


model = ScriptedChatModel(
    [
        lambda sent: tool_call("subscribe", address=sent.placeholders("email")[0]),
        lambda sent: sent.last.text,
    ]
)
guard = PIIGuardMiddleware(reveal_to=["subscribe"])
agent = protect(create_agent(model, [subscribe], middleware=[guard]))

result = agent.invoke({"messages": ["taro@example.co.jpを登録して"]})
assert result["messages"][-1].text == "taro@example.co.jp を登録しました"
assert "taro" not in model.calls[-1].text
