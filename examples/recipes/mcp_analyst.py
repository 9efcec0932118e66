"""An async analyst with MCP tools, summaries, limits and retry."""

import asyncio

from fastmcp import FastMCP
from langchain.mcp import MCPAdapter

from lc_middleware_kit import (
    ExecutionLog,
    SummaryMiddleware,
    aconversation,
    ainvoke_agent,
    create_resilient_agent,
)
from lc_middleware_kit.testing import ScriptedChatModel, tool_call

server = FastMCP("sales")


@server.tool
def daily_sales(month: int) -> str:
    """その月の日別の売上を返します。"""
    return "\n".join(f"{month}月{day}日: {month * 10 + day}万円" for day in range(1, 31))


model = ScriptedChatModel(
    [
        ConnectionError(),  # Retried.
        [tool_call("daily_sales", month=month) for month in (4, 5, 6)],  # One more than the limit.
        "4月と5月を調べました。6月は上限のため未確認です。",
        "5月のほうが好調です。",
    ]
)
summariser = ScriptedChatModel(lambda sent: "売上は4月が1,665万円、5月が1,965万円。6月は未確認。")


async def main():
    log = ExecutionLog()
    async with MCPAdapter(server) as adapter:  # Or a server's URL, or an mcpServers configuration.
        agent = create_resilient_agent(
            model,
            await adapter.list_tools(),
            retry_tools=["daily_sales"],
            tool_limits={"daily_sales": 2},
            middleware=[SummaryMiddleware(summariser, summarize_at=400, log=log)],
            log=log,
        )
        for question in ("4月から6月の売上を調べて", "どちらが好調？"):
            reply = await ainvoke_agent(agent, question, "q2")
            print(reply.message)
    kept = await aconversation(agent, "q2")
    print(f"{len(kept)} messages are kept, and the last request had {len(model.calls[-1].messages)}.")
    print(log.timeline())


asyncio.run(main())
