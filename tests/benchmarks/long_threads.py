"""What a thread's past costs its later turns: time after a huge result, and storage over many turns.

python -m tests.benchmarks.long_threads [CUSTOMERS [TURNS]]
"""

import asyncio
import sqlite3
import sys
import time
from contextlib import closing
from itertools import count
from statistics import median

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver

import lc_middleware_kit as kit
from tests.benchmarks.workloads import KEY, SURNAMES, Model, mail, request, tool

THREAD = {"configurable": {"thread_id": "long"}}
GIVEN_NAMES = ["太郎", "花子", "健一", "美咲", "翔太", "陽子", "大輔"]


def customers(number):
    def row(n):
        phone = f"090-{3000 + n // 10_000}-{n % 10_000:04}"
        return f"{n},{SURNAMES[n % 11]} {GIVEN_NAMES[n % 7]},user{n}@example.co.jp,{phone}"

    return "\n".join(["id,氏名,メール,電話番号", *map(row, range(number))])


def pair(model, result, open_saver):
    tools = [tool("read_email", "読む", result)]
    guarded = create_agent(
        model, tools, middleware=[kit.PIIGuardMiddleware(key=KEY)], checkpointer=open_saver()
    )
    return {"bare": create_agent(model, tools, checkpointer=open_saver()), "kit": kit.protect(guarded)}


def sqlite():
    return SqliteSaver(sqlite3.connect(":memory:", check_same_thread=False))


async def longest_stall(work):
    """The most CPU time that the process used between two turns of the event loop."""
    task, longest = asyncio.create_task(work), 0
    while not task.done():
        before = time.process_time()
        await asyncio.sleep(0.001)
        longest = max(longest, time.process_time() - before)
    await task
    return longest


def after_a_large_result(number, rounds=9):
    print(f"| After {number:,} customers | Bare, ms | Kit, ms | Kit / bare |\n|---|--:|--:|--:|")
    table = customers(number)
    for name, open_saver in (("SQLite", sqlite), ("memory", InMemorySaver)):
        model = Model(plan=("read_email",))
        agents = pair(model, lambda: table, open_saver)
        for agent in agents.values():
            agent.invoke({"messages": ["一覧を読んで"]}, THREAD)
        model.plan = ()
        times, stalls = {side: [] for side in agents}, {side: [] for side in agents}
        for turn in range(rounds):
            for side, agent in agents.items():
                start = time.process_time()
                agent.invoke({"messages": [request(turn)]}, THREAD)
                times[side].append(time.process_time() - start)
                if name == "memory":
                    work = agent.ainvoke({"messages": [request(turn)]}, THREAD)
                    stalls[side].append(asyncio.run(longest_stall(work)))
        row(f"a turn, {name}", *map(median, times.values()))
    row("longest event loop stall", *map(max, stalls.values()))


def row(name, bare, ours, unit=1000):
    print(f"| {name} | {bare * unit:.0f} | {ours * unit:.0f} | {ours / bare:.2f} |", flush=True)


def storage(turns):
    print(f"\n| After {turns:,} turns | Bare, MB | Kit, MB | Kit / bare |\n|---|--:|--:|--:|")
    numbers, sizes = count(), []
    for agent in pair(Model(plan=("read_email",)), lambda: mail(next(numbers)), sqlite).values():
        for turn in range(turns):
            agent.invoke({"messages": [request(turn)]}, THREAD)
        with closing(agent.checkpointer.conn) as database:
            sizes.append(len(database.serialize()))
    row("SQLite", *sizes, unit=1e-6)


if __name__ == "__main__":
    after_a_large_result(int(sys.argv[1]) if sys.argv[1:] else 50_000)
    storage(int(sys.argv[2]) if sys.argv[2:] else 200)
