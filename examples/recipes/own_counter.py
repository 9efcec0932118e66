"""Count model calls in graph state, and log tool calls, for sync and async agents alike."""

import operator
from contextlib import contextmanager
from time import perf_counter
from typing import Annotated, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState
from langchain.tools import tool

from lc_middleware_kit import create_email_agent
from lc_middleware_kit.testing import ScriptedChatModel, tool_call


# --8<-- [start:counter]
class CountState(AgentState):
    model_call_count: NotRequired[Annotated[int, operator.add]]


class CallCounter(AgentMiddleware):
    state_schema = CountState

    def after_model(self, state, runtime):
        return {"model_call_count": 1}  # The reducer adds it to this thread's count.
        # --8<-- [end:counter]


# --8<-- [start:logger]
@contextmanager
def logged(call):
    started = perf_counter()
    try:
        yield
    finally:
        print(f"{call['name']}({call['args']}) {perf_counter() - started:.3f}s")


class ToolLogger(AgentMiddleware):
    def wrap_tool_call(self, request, handler):
        with logged(request.tool_call):
            return handler(request)

    async def awrap_tool_call(self, request, handler):
        with logged(request.tool_call):
            return await handler(request)
            # --8<-- [end:logger]


@tool
def count_unread(sender: str) -> int:
    """差出人からの未読メールを数えます。"""
    return {"taro@example.co.jp": 2}.get(sender, 0)


def assistant(sent):
    if sent.last.type == "human":
        return tool_call("count_unread", sender=sent.placeholders("email")[0])
    return f"未読は{sent.last.text}通です。"


agent = create_email_agent(
    ScriptedChatModel(assistant),
    [count_unread],
    read_only=["count_unread"],
    reveal_to=["count_unread"],
    middleware=[CallCounter(), ToolLogger()],
)

for thread_id in ("a", "a", "b"):
    config = {"configurable": {"thread_id": thread_id}}
    result = agent.invoke({"messages": ["taro@example.co.jpからの未読は？"]}, config)
    print(f"thread {thread_id}: {result['model_call_count']} model calls so far")
