"""Run the kit beside stock middleware: a to-do list, and clearing of old tool results."""

from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware, TodoListMiddleware
from langchain.tools import tool

from lc_middleware_kit import create_email_agent
from lc_middleware_kit.testing import ModelCall, ScriptedChatModel, tool_call


@tool
def read_minutes(month: int) -> str:
    """その月の議事録を読みます。"""
    return f"{month}月の議事録（記録: 佐藤さん）" + "進捗は予定どおりです。" * 100


def plan(sent: ModelCall):
    task = f"{sent.placeholders('person_name')[0]}さん向けに議事録をまとめる"
    return tool_call("write_todos", todos=[{"content": task, "status": "in_progress"}])


model = ScriptedChatModel(
    [plan, tool_call("read_minutes", month=4), tool_call("read_minutes", month=5), "予定どおりです。"]
)
agent = create_email_agent(
    model,
    [read_minutes],
    # Another middleware's tool is a tool like any other: say that it needs no approval, and may have values.
    read_only=["read_minutes", "write_todos"],
    reveal_to=["write_todos"],
    middleware=[
        TodoListMiddleware(),
        ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=200, keep=1)]),
    ],
)

config = {"configurable": {"thread_id": "minutes"}}
result = agent.invoke({"messages": ["田中さん向けに4月と5月の議事録をまとめて"]}, config)
print("To do:", result["todos"][0]["content"])
print("Stored as:", agent.get_state(config).values["todos"][0]["content"])
print("Results in the last request:", [m.text[:32] for m in model.calls[-1].messages if m.type == "tool"])
