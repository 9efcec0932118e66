"""Masking outside an agent, beside piighost, on the same text and the same two types.

uv run --with piighost python -m tests.benchmarks.standalone
"""

import asyncio
import time
from statistics import median

from langchain_core.embeddings import Embeddings
from langgraph.graph import START, MessagesState, StateGraph
from piighost.components.detector import RegexDetector
from piighost.pipeline import AnonymizationPipeline

import lc_middleware_kit as kit
from tests.benchmarks.workloads import PHONE, Model, mail

SIZES = {"one mail": 1, "100 mails": 100, "5,000 mails": 5_000}
SAME_TYPES = {"*": "ignore", "email": "pseudonymize", "phone_number": "pseudonymize"}


class NoEmbeddings(Embeddings):
    def embed_documents(self, texts):
        return [[0.0]] * len(texts)

    def embed_query(self, text):
        return [0.0]


def timed(size, *works):
    """The median CPU milliseconds of each, which take turns on text that none has had before."""
    samples = [[] for _ in works]
    for round_number in range(max(2, min(200, 1_000 // size)) + 1):
        text = "".join(mail(round_number * size + n) for n in range(size))
        for times, work in zip(samples, works, strict=True):
            start = time.process_time()
            work(text)
            times.append((time.process_time() - start) * 1000)
    return [median(times[1:]) for times in samples]


def round_trip(guard):
    def work(text):
        vault = guard.vault("ticket")
        assert vault.restore(masked := vault.mask(text)) == text != masked

    return work


def beside_piighost():
    patterns = {"EMAIL": r"[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}", "PHONE": PHONE}
    pipeline = AnonymizationPipeline(RegexDetector(patterns))
    guards = [kit.PIIGuardMiddleware(policy=SAME_TYPES), kit.PIIGuardMiddleware()]
    print(
        "| Mask and restore, ms | piighost | Kit | piighost / kit | Kit, every type |\n|---|--:|--:|--:|--:|"
    )
    with asyncio.Runner() as runner:

        def theirs(text):
            result = runner.run(pipeline.anonymize(text))
            assert pipeline.deanonymize(result.text, result.tokens) == text != result.text

        for name, size in SIZES.items():
            peer, ours, every = timed(size, theirs, *map(round_trip, guards))
            print(f"| {name} | {peer:.2f} | {ours:.2f} | {peer / ours:.2f} | {every:.2f} |", flush=True)


def interfaces():
    guard, model = kit.PIIGuardMiddleware(), Model()
    builder = StateGraph(MessagesState).add_edge(START, "chat")
    graph = builder.add_node("chat", lambda state: {"messages": model.invoke(state["messages"])}).compile()
    embeddings, protected = kit.protect(NoEmbeddings(), guard=guard), kit.protect(graph, guard=guard)
    known = {
        "person_name": [f"{chr(0x4E00 + n % 500)}{chr(0x5000 + n // 500)} 太郎" for n in range(50_000)],
        "email": [f"{chr(97 + n % 26)}{chr(97 + n // 26 % 26)}member{n}@example.org" for n in range(50_000)],
    }
    listed = kit.PIIGuardMiddleware(known=known)
    works = {
        "`scan` alone": kit.scan,
        "`vault.mask`": lambda text: guard.vault("a").mask(text),
        "the same, with 100,000 `known` values": lambda text: listed.vault("a").mask(text),
        "chat model": kit.protect(model, guard=guard).invoke,
        "embeddings": lambda text: embeddings.embed_documents([text]),
        "graph": lambda text: protected.invoke({"messages": [text]}),
        "the same graph, unprotected": lambda text: graph.invoke({"messages": [text]}),
    }
    columns = [timed(size, *works.values()) for size in list(SIZES.values())[:2]]
    print(f"\n| Every type, ms | {' | '.join(list(SIZES)[:2])} |\n|---|--:|--:|")
    for name, *cells in zip(works, *columns, strict=True):
        print(f"| {name} | {' | '.join(f'{cell:.2f}' for cell in cells)} |")


if __name__ == "__main__":
    beside_piighost()
    interfaces()
