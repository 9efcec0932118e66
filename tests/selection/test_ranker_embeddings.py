import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings

from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.selection import engine
from lc_middleware_kit.selection.ranker import ToolRanker

TOPICS = [("shrub", "盆栽"), ("yarn", "編み物"), ("clay", "陶芸"), ("kite", "凧")]
TOOLS = [
    {"name": f"t{number}", "description": f"All about {topic[0]}."} for number, topic in enumerate(TOPICS)
]


class TopicEmbeddings(Embeddings):
    """One axis for each topic, one for Japanese script, and one that every text shares."""

    def __init__(self, *, shared=0.1, script=0.0):
        self.shared, self.script = shared, script
        self.documents, self.queries = [], []
        self.error = None

    def vector(self, text):
        if self.error:
            raise self.error
        assert text.strip(), "providers refuse empty text"
        topics = [float(any(word in text for word in topic)) for topic in TOPICS]
        return [*topics, self.script * (not text.isascii()), self.shared]

    def embed_documents(self, texts):
        self.documents += texts
        time.sleep(0.002)  # lets other callers in
        return [self.vector(text) for text in texts]

    def embed_query(self, text):
        self.queries.append(text)
        return self.vector(text)


@pytest.mark.parametrize("shared", [0.1, 5])
def test_meaning_finds_what_keywords_cannot_whatever_the_encoders_baseline(call, shared):
    assert ToolRanker().shortlist("陶芸", TOOLS, limit=1) is None
    ranker = ToolRanker(embeddings=TopicEmbeddings(shared=shared))
    assert call(ranker.shortlist, "陶芸", TOOLS, limit=1) == ["t2"]
    assert call(ranker.shortlist, "じゃあ大阪は？", TOOLS, ["陶芸"], limit=1) == ["t2"]


def test_keywords_find_what_meaning_cannot(call):
    tools = [*TOOLS, {"name": "get_weather"}]
    assert call(ToolRanker(embeddings=TopicEmbeddings()).shortlist, "天気", tools, limit=1) == ["get_weather"]


def test_examples_are_embedded_too():
    tools = [{"name": name} for name in ("first", "second", "third")]
    assert (
        ToolRanker(embeddings=TopicEmbeddings(), examples={"third": ["kite"]}).rank("凧", tools)[0] == "third"
    )


def test_tools_in_the_querys_language_get_no_head_start():
    tools = [{"name": f"j{number}", "description": "そのほか"} for number in range(5)]
    tools += [*TOOLS, *({"name": f"e{number}", "description": "Other."} for number in range(3))]
    assert ToolRanker(embeddings=TopicEmbeddings(script=3)).rank("陶芸", tools)[0] == "t2"


@pytest.mark.parametrize(
    "embeddings", [TopicEmbeddings(), TopicEmbeddings(shared=0), DeterministicFakeEmbedding(size=384)]
)
@pytest.mark.parametrize("query", ["囲碁の定石", " "])
def test_an_encoder_that_does_not_understand_gives_no_signal(call, embeddings, query):
    assert call(ToolRanker(embeddings=embeddings).shortlist, query, TOOLS, limit=1) is None


def test_each_text_is_embedded_once(call):
    embeddings = TopicEmbeddings()
    ranker = ToolRanker(embeddings=embeddings)
    call(ranker.rank, "陶芸", TOOLS)
    embeddings.documents.clear()
    call(ranker.rank, "盆栽", TOOLS[1:], ["陶芸"])
    assert call(ranker.rank, "凧", [*TOOLS[:2], {"name": "t2", "description": "A kite."}])[0] == "t2"
    assert embeddings.documents == ["A kite."]
    assert embeddings.queries == ["陶芸", "盆栽", "凧"]


def test_concurrent_first_calls_embed_once_and_keep_their_own_answers(call):
    embeddings = TopicEmbeddings()
    ranker = ToolRanker(embeddings=embeddings)
    queries = [topic[1] for topic in TOPICS] * 16

    async def gather():
        return await asyncio.gather(*(ranker.arank(query, TOOLS) for query in queries))

    with ThreadPoolExecutor(len(queries)) as pool:
        rankings = (
            call.runner.run(gather()) if call.is_async else list(pool.map(ranker.rank, queries, [TOOLS] * 64))
        )
    assert [names[0] for names in rankings] == ["t0", "t1", "t2", "t3"] * 16
    assert len(embeddings.documents) == 2 * len(TOOLS)


def test_old_catalogues_and_vectors_are_forgotten(monkeypatch):
    monkeypatch.setattr(engine, "_CATALOGUES_KEPT", 2)
    monkeypatch.setattr(engine, "_TOOL_VECTORS_KEPT", 1)
    embeddings = TopicEmbeddings()
    ranker = ToolRanker(embeddings=embeddings)
    for number in (0, 1, 0, 2, 0, 1):
        assert ranker.rank("凧", [TOOLS[number]]) == [f"t{number}"]
    assert [text for text in embeddings.documents if len(text) == 2] == ["t0", "t1", "t2", "t1"]


def test_an_outage_reaches_the_caller_and_is_not_remembered(call):
    embeddings = TopicEmbeddings()
    ranker = ToolRanker(embeddings=embeddings)
    embeddings.error = ConnectionError()
    with pytest.raises(ConnectionError):
        call(ranker.rank, "陶芸", TOOLS)
    embeddings.error = None
    assert call(ranker.rank, "陶芸", TOOLS)[0] == "t2"


@pytest.mark.parametrize(
    ("method", "reply", "cause"),
    [("embed_documents", [[1.0]], "1 vectors for 8"), ("embed_query", [1.0], "one length")],
)
def test_a_faulty_encoder_is_named(call, method, reply, cause):
    embeddings = TopicEmbeddings()
    setattr(embeddings, method, lambda _: reply)
    with pytest.raises(ConfigurationError, match=cause):
        call(ToolRanker(embeddings=embeddings).rank, "陶芸", TOOLS)
