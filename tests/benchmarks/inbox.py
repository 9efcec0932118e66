"""How long a page of the inbox takes: `python -m tests.benchmarks.inbox [memory|sqlite|postgres ...]`.

PostgreSQL needs LC_KIT_TEST_POSTGRES.
"""

import asyncio
import os
import sys
from contextlib import AsyncExitStack, ExitStack
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.base import PutOp
from langgraph.store.memory import InMemoryStore

from lc_middleware_kit.approval.inbox import Listing
from tests.approval.desk import Desk
from tests.conftest import Caller
from tests.savers import create_database, open_saver, open_store

THREADS, WAITING, REAL, ROUNDS = 100_000, 10_000, 100, 15


def fill(desk):
    """The oldest threads are real conversations. The rest are copies, which are quicker to make."""
    saver, store = desk.agent.checkpointer, desk.agent.store
    for number in range(REAL):
        thread = f"real-{number}"
        for _ in range(4):
            desk.say("注文した商品がまだ届きません。確認をお願いします。", thread)
        desk.ask(f"customer{number}@example.jp 宛に500円返して", thread)
    desk.say("こんにちは", "idle")
    desk.ask(thread="waiting")
    (listing,) = [
        Listing.at(item.namespace) for item in store.search((), limit=WAITING) if "waiting" in item.namespace
    ]

    def latest(thread, namespace=""):
        return saver.get_tuple({"configurable": {"thread_id": thread, "checkpoint_ns": namespace}})

    idle, waiting, listings = [latest("idle")], [latest("waiting"), latest("waiting", "lc_kit_ledger_v2")], []
    for number in range(REAL + 2, THREADS):
        is_waiting, thread = number <= WAITING, f"copy-{number}"
        for saved in waiting if is_waiting else idle:
            place = {"thread_id": thread, "checkpoint_ns": saved.config["configurable"]["checkpoint_ns"]}
            versions = saved.checkpoint["channel_versions"] if is_waiting else {}
            written = saver.put({"configurable": place}, saved.checkpoint, saved.metadata, versions)
            for task, channel, value in saved.pending_writes:
                saver.put_writes(written, [(channel, value)], task)
        if is_waiting:
            copy = listing._replace(order=f"{listing.order}{number:06d}", thread_id=thread)
            listings.append(PutOp(copy.namespace, "waits", {"waits": True}))
    for start in range(0, len(listings), 1000):
        store.batch(listings[start : start + 1000])


def milliseconds(make_desk, **options):
    """Medians, on the clock and of CPU. Each round has a new agent, so no vault is open yet."""
    times, cpu = [], []
    for _ in range(ROUNDS):
        desk = make_desk()
        started, spent = perf_counter(), process_time()
        page = desk.pending(**options)
        times.append((perf_counter() - started) * 1000)
        cpu.append((process_time() - spent) * 1000)
        assert len(page) == options.get("limit", 25)
        assert all(approval.args["to"].endswith("@example.jp") for approval in page)
    return f"{median(times):.0f} ms ({median(cpu):.0f})", page[-1].cursor


def measure(kind, runner, resources):
    stack = AsyncExitStack()
    if kind == "memory":
        parts = dict.fromkeys((False, True), (InMemorySaver(), InMemoryStore()))
    else:
        if kind == "postgres":
            database = resources.enter_context(create_database(os.environ["LC_KIT_TEST_POSTGRES"]))
        else:
            database = f"{resources.enter_context(TemporaryDirectory())}/desk.sqlite"
        parts = {
            is_async: [
                runner.run(opens(stack, database, is_async=is_async)) for opens in (open_saver, open_store)
            ]
            for is_async in (False, True)
        }
        parts[False][0].conn.execute(
            "SET synchronous_commit = off" if kind == "postgres" else "PRAGMA synchronous = 0"
        )
    resources.callback(lambda: runner.run(stack.aclose()))
    fill(Desk(Caller(None), *parts[False]))
    if kind == "postgres":
        parts[False][0].conn.execute("ANALYZE")
    for is_async in (False, True):

        def make_desk(is_async=is_async):
            return Desk(Caller(runner if is_async else None), *parts[is_async])

        first, cursor = milliseconds(make_desk)
        second, _ = milliseconds(make_desk, after=cursor)
        large, _ = milliseconds(make_desk, limit=100)
        print(f"| {kind} | {'async' if is_async else 'sync'} | {first} | {second} | {large} |", flush=True)


if __name__ == "__main__":
    print("| Checkpointer and store | Call | First page | Next page | Page of 100 |\n|---|---|---|---|---|")
    for kind in sys.argv[1:] or ["memory", "sqlite", "postgres"]:
        with asyncio.Runner() as runner, ExitStack() as resources:
            measure(kind, runner, resources)
