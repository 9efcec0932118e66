"""Write middleware as a class, and watch its six hooks run."""

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain.tools import tool

from lc_middleware_kit.testing import ScriptedChatModel, tool_call


class Narrator(AgentMiddleware):
    def before_agent(self, state, runtime):
        print("before_agent")

    def before_model(self, state, runtime):
        print("  before_model")

    def wrap_model_call(self, request, handler):
        print(f"  wrap_model_call: {len(request.messages)} in history")
        return handler(request)

    def after_model(self, state, runtime):
        print("  after_model")

    def wrap_tool_call(self, request, handler):
        print(f"    wrap_tool_call: {request.tool_call['name']}")
        return handler(request)

    def after_agent(self, state, runtime):
        print("after_agent")


@tool
def get_weather(city: str) -> str:
    """都市の天気を調べます。"""
    return f"{city}は晴れです。"


model = ScriptedChatModel([tool_call("get_weather", city="札幌"), "札幌は晴れです。"])
create_agent(model, [get_weather], middleware=[Narrator()]).invoke({"messages": ["札幌の天気は？"]})
