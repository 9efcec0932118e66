"""What an outage costs, beside the repaired stock stack: python -m tests.benchmarks.outage [part ...]

The parts are `outage` and `storm`. Both use the real clients on a loopback server.
"""

import asyncio
import gc
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from random import Random

from langchain.agents import create_agent
from langchain.agents import middleware as stock
from langchain_core.tools import tool

from lc_middleware_kit import ExecutionLog, ExecutionLogMiddleware, LimitsMiddleware, ResilienceMiddleware
from lc_middleware_kit.resilience import ModelCallError
from tests.provider_server import CLIENTS, Fault, ProviderServer, Reply

HELLO = {"messages": ["東京の天気は？"]}
ANSWER = "晴れです"
CONVERSATIONS = 64


@tool
def search_web(query: str):
    """Search the web."""
    return "晴れ"


def kit_stack(fallback, **options):
    log = ExecutionLog(max_events=500)
    return [
        LimitsMiddleware(model_calls=5, tool_calls=10, tool_limits={"search_web": 3}, log=log),
        ExecutionLogMiddleware(log),
        ResilienceMiddleware(fallback_models=[fallback], retry_tools=["search_web"], log=log, **options),
    ]


def stock_stack(fallback):
    return [
        stock.ModelCallLimitMiddleware(run_limit=5),
        stock.ToolCallLimitMiddleware(run_limit=10),
        stock.ToolCallLimitMiddleware(tool_name="search_web", run_limit=3),
        stock.ModelFallbackMiddleware(fallback),
        stock.ToolRetryMiddleware(max_retries=2),
        stock.ModelRetryMiddleware(max_retries=2, on_failure="error"),
    ]


def outage():
    """Ten turns on each client, with the main model down. Waiting is the time above ten healthy turns."""

    def ten_turns(agent):
        started = time.perf_counter()
        assert all(agent.invoke(HELLO)["messages"][-1].text == ANSWER for _ in range(10))
        return time.perf_counter() - started

    def prepared(stack, client):
        primary, spare = (servers.enter_context(ProviderServer(ANSWER)) for _ in range(2))
        fallback = spare.anthropic() if client == "openai" else spare.openai()
        fallback.invoke("warm up")
        agent = create_agent(getattr(primary, client)(), [search_web], middleware=stack(fallback))
        agent.invoke(HELLO)
        healthy = ten_turns(agent)
        primary.script, primary.requests = Fault(529 if client == "anthropic" else 503), []
        return lambda: (ten_turns(agent) - healthy, len(primary.requests))

    with ExitStack() as servers, ThreadPoolExecutor(len(CLIENTS)) as pool:
        ours = [prepared(kit_stack, client)() for client in CLIENTS]
        # The stock stacks sleep for minutes, so they do that side by side.
        theirs = pool.map(lambda run: run(), [prepared(stock_stack, client) for client in CLIENTS])
        print("| Client | Kit waits | Requests | Stock waits | Requests | Less waiting |")
        print("|---|--:|--:|--:|--:|--:|")
        for client, (kit, kit_sent), (other, sent) in zip(CLIENTS, ours, theirs, strict=True):
            print(
                f"| {client} | {kit:.2f} s | {kit_sent} | {other:.0f} s | {sent} | {other / kit:.0f}x |",
                flush=True,
            )


def storm():
    """1,000 turns, 64 at a time, with 30% of the requests to either model failing."""
    faults = [*map(Fault, (429, 500, 503, 529, None)), Reply(""), Reply("too late", delay=8)]
    random = Random(0)

    def ending(result):
        if isinstance(result, ModelCallError):
            return result.code
        return "answered" if result["messages"][-1].text == ANSWER else "WRONG TEXT"

    def in_threads(agent, turns):
        with ThreadPoolExecutor(CONVERSATIONS) as pool:
            futures = [pool.submit(agent.invoke, HELLO) for _ in range(turns)]
            return [future.exception() or future.result() for future in futures]

    def in_tasks(agent, turns):
        inputs, config = [HELLO] * turns, {"max_concurrency": CONVERSATIONS}
        return runner.run(agent.abatch(inputs, config, return_exceptions=True))

    def settled():
        time.sleep(8)  # The server's slow replies end, and idle threads leave.
        server.requests.clear()
        gc.collect()
        return f"{threading.active_count()} threads, {sys.getallocatedblocks():,} memory blocks"

    for run in (in_threads, in_tasks):
        with (
            ProviderServer(lambda _: random.choice(faults) if random.random() < 0.3 else ANSWER) as server,
            asyncio.Runner() as runner,
        ):
            agent = create_agent(server.anthropic(), middleware=kit_stack(server.openai(), timeout=5))
            run(agent, 600)  # Fills the log, which is bounded.
            before = settled()
            endings = Counter(map(ending, run(agent, 1_000)))
            print(f"{run.__name__}: {dict(endings)}; before: {before}; after: {settled()}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (outage, storm)}
    for name in sys.argv[1:] or parts:
        parts[name]()
