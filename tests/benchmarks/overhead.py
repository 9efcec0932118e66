"""CPU per turn of a bare agent, the stock stacks and the kit, interleaved in one run.

python -m tests.benchmarks.overhead [WORD ...]

Words keep only the cases whose names hold all of them. PostgreSQL needs LC_KIT_TEST_POSTGRES.
"""

import asyncio
import gc
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import count
from statistics import median
from uuid import uuid4

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

import lc_middleware_kit as kit
from tests.benchmarks.workloads import Workload, history, request
from tests.savers import create_database, open_saver

SCENARIOS = {
    "email": Workload("email"),
    "resilient": Workload("resilient"),
    "guard": Workload("guard"),
    "selector": Workload("selector", plan=("read_email", "search"), tool_count=12),
}


def new_thread():
    return {"configurable": {"thread_id": uuid4().hex}}


@dataclass
class Case:
    name: str
    workload: Workload
    interface: str = "invoke"
    saver: str = "sqlite"
    history: int = 2
    rounds: int = 150

    @property
    def is_async(self):
        return self.interface in ("ainvoke", "64 at once")


def cases():
    for name, workload in SCENARIOS.items():
        for interface in ("invoke", "ainvoke", "stream", "controller"):
            yield Case(f"{name}, {interface}", workload, interface)
        yield Case(f"{name}, 64 at once", workload, "64 at once", rounds=5)
        for saver in ("memory", "postgres"):
            yield Case(f"{name}, {saver}", workload, saver=saver, rounds=80)
        yield Case(f"{name}, 200 messages", workload, history=200, rounds=15)
        yield Case(f"{name}, 2,000 messages", workload, history=2000, rounds=5)
    yield Case("email, pause and resume", Workload("email", plan=("send_email",)), "resume")
    for size in (1, 10):
        yield Case(
            f"email, {size} MB result",
            Workload("email", result_bytes=size * 10**6),
            rounds=3 if size == 1 else 1,
        )
    yield Case(
        "selector, 1,000 tools", Workload("selector", ("read_email", "search"), tool_count=1000), rounds=10
    )


def turn(interface, side, agent, texts, threads, runner):
    """Only the kit has a controller, so there the other two are invoked directly."""
    text, thread = texts[0], threads[0]
    if interface == "64 at once":

        async def together():
            await asyncio.gather(
                *(agent.ainvoke({"messages": [m]}, t) for m, t in zip(texts, threads, strict=True))
            )

        runner.run(together())
    elif interface == "ainvoke":
        runner.run(agent.ainvoke({"messages": [text]}, thread))
    elif interface == "stream":
        list(agent.stream({"messages": [text]}, thread, stream_mode="messages"))
    elif side == "kit" and interface in ("controller", "resume"):
        reply = kit.invoke_agent(agent, text, config=thread)
        if interface == "resume":
            reply = kit.resume_agent(agent, "approve", reply.thread_id, approval_id=reply.approvals[0].id)
        assert reply.status == "success", reply
    else:
        agent.invoke({"messages": [text]}, thread)
        if interface == "resume" and side == "stock":
            agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), thread)


def measure(case, runner, connect):
    """Median CPU seconds per turn, by side. Each turn has a thread of its own, with its history in place."""
    agents = case.workload.agents(lambda: connect(case.saver, case.is_async))
    width = 64 if case.interface == "64 at once" else 1
    samples, numbers = {side: [] for side in agents}, count()
    for round_number in range(case.rounds + (case.rounds > 1)):
        texts = [request(next(numbers)) for _ in range(width)]
        for side in sorted(agents, reverse=round_number % 2):
            agent, threads = agents[side], [new_thread() for _ in texts]
            for thread in threads:
                seed = (thread, {"messages": history(case.history)}, "model")
                runner.run(agent.aupdate_state(*seed)) if case.is_async else agent.update_state(*seed)
            if case.rounds < 50:
                gc.collect()
            start = time.process_time()
            turn(case.interface, side, agent, texts, threads, runner)
            samples[side].append((time.process_time() - start) / width)
    return {side: median(times[-case.rounds :]) for side, times in samples.items()}


def report_cpu(chosen, runner, connect):
    print("| Case | Bare, ms | Stock adds | Kit adds | Kit / stock |\n|---|--:|--:|--:|--:|")
    for case in chosen:
        if case.saver == "postgres" and "LC_KIT_TEST_POSTGRES" not in os.environ:
            print(f"| {case.name} | needs LC_KIT_TEST_POSTGRES | | | |")
            continue
        bare, stock, ours = (seconds * 1000 for seconds in measure(case, runner, connect).values())
        ratio = (ours - bare) / (stock - bare)
        print(
            f"| {case.name} | {bare:.1f} | {stock - bare:.2f} | {ours - bare:.2f} | {ratio:.2f} |", flush=True
        )


def report_checkpoints(runner, connect):
    print("\n| Checkpoints in a first turn | Bare | Stock | Kit | Kit's controller |\n|---|--:|--:|--:|--:|")
    for name, workload in SCENARIOS.items():
        agents, counts = workload.agents(lambda: connect("sqlite", False)), []
        for interface, side in [*(("invoke", side) for side in agents), ("controller", "kit")]:
            thread = new_thread()
            turn(interface, side, agents[side], [request(0)], [thread], runner)
            counts.append(len(list(agents[side].checkpointer.list(thread))))
        print(f"| {name} | {' | '.join(map(str, counts))} |")


def report_import(runner, connect):
    code = (
        "import time; from langchain.agents import create_agent; start = time.process_time();"
        "from lc_middleware_kit import *; print(time.process_time() - start)"
    )
    with tempfile.TemporaryDirectory() as cache:  # With bytecode, as after an install.
        env = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        times = [float(subprocess.check_output([sys.executable, "-c", code], env=env)) for _ in range(8)]
    print(f"\nImporting every name adds {median(times[1:]) * 1000:.0f} ms of CPU to langchain.agents.")


def report_scaling(runner, connect):
    print("\n| Guarded result | CPU, s | Peak memory, MB | Longest event loop stall, ms |\n|---|--:|--:|--:|")
    for size in (1, 10):
        agents = Workload("guard", result_bytes=size * 10**6).agents(InMemorySaver)
        given = {"messages": [request(0)]}

        async def longest_stall(agent, given=given):
            task, longest = asyncio.create_task(agent.ainvoke(given, new_thread())), 0
            while not task.done():
                before = time.perf_counter()
                await asyncio.sleep(0.001)
                longest = max(longest, time.perf_counter() - before)
            await task
            return longest * 1000

        stalls = [runner.run(longest_stall(agents[side])) for side in ("kit", "bare")]
        start = time.process_time()
        agents["kit"].invoke(given, new_thread())
        seconds = time.process_time() - start
        tracemalloc.start()
        agents["kit"].invoke(given, new_thread())
        peak = tracemalloc.get_traced_memory()[1] / 10**6
        tracemalloc.stop()
        print(f"| {size} MB | {seconds:.2f} | {peak:.0f} | {stalls[0]:.0f} (bare agent: {stalls[1]:.0f}) |")


def report_threads(runner, connect):
    agent, blocks = SCENARIOS["email"].agents(lambda: connect("sqlite", False))["kit"], []
    for number in range(1, 14_001):
        kit.invoke_agent(agent, request(number))
        if number % 2000 == 0:
            gc.collect()
            blocks.append(f"{sys.getallocatedblocks() // 1000}")
    print(f"\nThousands of live objects after each 2,000 threads on SQLite: {', '.join(blocks)}")


def main(words):
    def is_chosen(name):
        return all(word in name for word in words)

    with asyncio.Runner() as runner, tempfile.TemporaryDirectory() as folder:
        stack = AsyncExitStack()

        def connect(kind, is_async):
            if kind == "memory":
                return InMemorySaver()
            database = f"{folder}/{uuid4().hex}.sqlite"
            if kind == "postgres":
                database = stack.enter_context(create_database(os.environ["LC_KIT_TEST_POSTGRES"]))
            return runner.run(open_saver(stack, database, is_async=is_async))

        try:
            if chosen := [case for case in cases() if is_chosen(case.name)]:
                report_cpu(chosen, runner, connect)
            for report in (report_checkpoints, report_import, report_scaling, report_threads):
                if is_chosen(report.__name__.removeprefix("report_")):
                    report(runner, connect)
        finally:
            runner.run(stack.aclose())


if __name__ == "__main__":
    main(sys.argv[1:])
