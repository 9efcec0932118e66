"""Recall@3 and speed of `ToolRanker`, beside LangChain's two retrievers.

    OMP_NUM_THREADS=1 python -m tests.benchmarks.ranking [--data FOLDER]

FOLDER holds `toole/tools.jsonl` and `toole/queries.jsonl`. The hybrid rows need sentence-transformers.
Times are CPU times, which idle worker threads would inflate.
"""

import argparse
import json
import statistics
import time
import warnings
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from langchain.agents.middleware.tool_search import BM25ToolRetriever, EmbeddingToolRetriever
from langchain_core._api import LangChainBetaWarning
from langchain_core.embeddings import Embeddings
from langchain_core.tools import StructuredTool
from pydantic import create_model

from lc_middleware_kit.selection.ranker import ToolRanker

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BUNDLED = Path(__file__).parents[1] / "selection" / "ranking_data"
TIMED_TOOLS = 1_000
TIMED_QUERIES = 60


class Encoder(Embeddings):
    """Remembers every vector, so that timings can leave the encoder out."""

    def __init__(self, model):
        self.model = model
        self.vectors = {}
        self.seconds = 0.0

    def embed_documents(self, texts):
        start = time.process_time()
        if new := [text for text in dict.fromkeys(texts) if text not in self.vectors]:
            self.vectors.update(zip(new, self.model.encode(new).tolist(), strict=True))
        self.seconds += time.process_time() - start
        return [self.vectors[text] for text in texts]

    def embed_query(self, text):
        return self.embed_documents([text])[0]


def load_encoder():
    try:
        from sentence_transformers import SentenceTransformer

        return Encoder(SentenceTransformer(ENCODER))
    except (ImportError, OSError) as error:
        print(f"No hybrid figures: the encoder {ENCODER} is absent ({type(error).__name__}).")
        return None


def read_set(folder):
    return [
        [json.loads(line) for line in (folder / name).read_text("utf-8").splitlines()]
        for name in ("tools.jsonl", "queries.jsonl")
    ]


def as_tool(spec, *, suffix="", pydantic=False):
    schema = spec.get("parameters", {"type": "object", "properties": {}})
    if pydantic:
        schema = create_model("Arguments", **dict.fromkeys(schema["properties"], (str, ...)))
    return StructuredTool(name=spec["name"] + suffix, description=spec["description"], args_schema=schema)


def stock_names(retriever, query, tools, history):
    """Stock retrievers take no history."""
    return [hit.tool.name for hit in retriever.retrieve(query, tools, None)]


def recall(rank, tools, queries):
    return statistics.mean(
        len(set(rank(row["query"], tools, row.get("history", ()))[:3]) & set(row["tools"]))
        / len(row["tools"])
        for row in queries
    )


def abstentions(ranker, tools, queries):
    """The share of shortlists that are withheld, and of those that are given but hold no right tool."""
    lists = [ranker.shortlist(row["query"], tools, row.get("history", ()), limit=3) for row in queries]
    wrong = sum(
        names is not None and not set(names) & set(row["tools"])
        for names, row in zip(lists, queries, strict=True)
    )
    return f"{lists.count(None) / len(lists):.2f} | {wrong / len(lists):.2f}"


def contenders(encoder):
    yield "lexical", None, partial(BM25ToolRetriever, k=3)
    if encoder:
        yield "hybrid", encoder, partial(EmbeddingToolRetriever, encoder, k=3)


def print_recall(sets, encoder):
    print("\n| Set | Kind | Stock | Kit | No shortlist | Wrong shortlist |\n|---|---|---|---|---|---|")
    for name, (specs, queries) in sets.items():
        tools = [as_tool(spec) for spec in specs]
        for kind, embeddings, stock in contenders(encoder):
            ranker = ToolRanker(embeddings=embeddings)
            print(
                f"| `{name}` | {kind} | {recall(partial(stock_names, stock()), tools, queries):.2f}"
                f" | {recall(ranker.rank, tools, queries):.2f} | {abstentions(ranker, tools, queries)} |"
            )


def print_speed(sets, encoder):
    print(f"\nCPU ms at {TIMED_TOOLS:,} tools; medians, without the encoder.\n")
    print("| Set | Schemas | Kind | Stock | Kit | Ratio | Stock, first query | Kit, first query |")
    print("|---|---|---|---|---|---|---|---|")
    for name, (specs, queries) in sets.items():
        texts = list(dict.fromkeys(row["query"] for row in queries))[: TIMED_QUERIES + 1]
        for schemas in ("JSON", "pydantic"):
            tools = [
                as_tool(spec, suffix=f"_{position // len(specs)}", pydantic=schemas == "pydantic")
                for position, spec in enumerate(islice(cycle(specs), TIMED_TOOLS))
            ]
            for kind, embeddings, stock in contenders(encoder):
                retrievers = (stock(), ToolRanker(embeddings=embeddings).as_retriever(k=3))
                first, *rest = [[cpu_ms(each, text, tools, encoder) for each in retrievers] for text in texts]
                theirs, ours = map(statistics.median, zip(*rest, strict=True))
                print(
                    f"| `{name}` | {schemas} | {kind} | {theirs:.2f} | {ours:.2f} | {theirs / ours:.1f}x"
                    f" | {first[0]:.0f} | {first[1]:.0f} |"
                )
        if encoder:
            start = time.process_time()
            for text in texts:
                encoder.model.encode(text)
            each = (time.process_time() - start) / len(texts) * 1e3
            print(f"| `{name}` | | encoding a query | {each:.0f} | the same | | | |")


def cpu_ms(retriever, query, tools, encoder):
    def clock():
        return time.process_time() - (encoder.seconds if encoder else 0)

    start = clock()
    retriever.retrieve(query, tools, None)
    return (clock() - start) * 1e3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    data = parser.parse_args().data
    warnings.simplefilter("ignore", LangChainBetaWarning)
    sets = {folder.name: read_set(folder) for folder in sorted(BUNDLED.iterdir()) if folder.is_dir()}
    if data and (data / "toole").is_dir():
        sets["toole"] = read_set(data / "toole")
    else:
        print("No figures for the public set: pass --data with a folder that holds toole/.")
    encoder = load_encoder()
    print_recall(sets, encoder)
    print_speed({name: sets[name] for name in ("office_ja", "toole") if name in sets}, encoder)


if __name__ == "__main__":
    main()
