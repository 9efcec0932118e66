"""CPU that the selector, the summary layer and the log each add to a three-step turn on SQLite.

python -m tests.benchmarks.layers
"""

import gc
import time
from contextlib import ExitStack
from statistics import median
from uuid import uuid4

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, LLMToolSelectorMiddleware

from lc_middleware_kit import ExecutionLogMiddleware, LoggingToolSelectorMiddleware, SummaryMiddleware
from tests.benchmarks.workloads import Model, Selector, Workload, history, request
from tests.savers import sync_saver


class Empty(AgentMiddleware):
    """What LangChain itself spends on any layer that wraps model and tool calls."""

    def wrap_model_call(self, request, handler):
        return handler(request)

    def wrap_tool_call(self, request, handler):
        return handler(request)


def compare(title, stacks, *, tools=12, messages=0, rounds=300):
    """Prints, for each stack, the median of what it adds to the bare agent's turn in the same round."""
    model, catalogue = Model(plan=("read_email", "search")), Workload("", tool_count=tools).tools()
    with ExitStack() as savers:
        agents = {
            name: create_agent(
                model, catalogue, middleware=stack, checkpointer=savers.enter_context(sync_saver(":memory:"))
            )
            for name, stack in {"bare": [], **stacks}.items()
        }
        times, names = {name: [] for name in agents}, list(agents)
        for number in range(rounds):
            for name in names[:: 1 if number % 2 else -1]:
                thread = {"configurable": {"thread_id": uuid4().hex}}
                if messages:
                    agents[name].invoke({"messages": [*history(messages), request(0)]}, thread)
                gc.collect(1)
                started = time.process_time()
                agents[name].invoke({"messages": [request(number)]}, thread)
                times[name].append((time.process_time() - started) * 1e3)
    bare = times.pop("bare")
    added = {name: median(a - b for a, b in zip(own, bare, strict=True)) for name, own in times.items()}
    print(f"{title}: bare {median(bare):.2f} ms,", ", ".join(f"{n} {ms:+.2f}" for n, ms in added.items()))


def selectors():
    options = {"model": Selector(), "max_tools": 3, "always_include": ["search"]}
    return {
        "stock": [LLMToolSelectorMiddleware(**options)],
        "kit": [LoggingToolSelectorMiddleware(**options)],
    }


def others():
    summary = SummaryMiddleware(Model(), summarize_at=100_000)
    return {"empty layer": [Empty()], "log": [ExecutionLogMiddleware()], "summary": [summary]}


if __name__ == "__main__":
    compare("12 tools", selectors())
    compare("1,000 tools", selectors(), tools=1_000, rounds=20)
    compare("new thread", others())
    compare("2,000 messages", others(), messages=2_000, rounds=10)
