"""The ranker's caches, and the calls to its encoder. Imported on first use, as it brings in numpy."""

import asyncio
import threading
from collections.abc import Mapping, Sequence
from weakref import WeakValueDictionary

from langchain_core.embeddings import Embeddings

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit.selection.catalogue import Catalogue, Ranking
from lc_middleware_kit.selection.semantic import VectorCache
from lc_middleware_kit.selection.terms import Analyzer
from lc_middleware_kit.selection.tool_text import Fingerprint, ToolLike, read_tool

_CATALOGUES_KEPT = 32
_TOOL_VECTORS_KEPT = 20_000
_MESSAGE_VECTORS_KEPT = 1_000


class Engine:
    """Ranks any catalogue, indexing each once however many threads or tasks ask at the same time."""

    def __init__(self, embeddings: Embeddings | None, examples: Mapping[str, tuple[str, ...]]) -> None:
        self._embeddings = embeddings
        self._examples = examples
        self._analyzer = Analyzer()
        self._catalogues: list[tuple[Fingerprint, Catalogue]] = []  # most recently used first
        self._tool_vectors = VectorCache(_TOOL_VECTORS_KEPT)
        self._message_vectors = VectorCache(_MESSAGE_VECTORS_KEPT)
        self._lock = threading.Lock()  # held only briefly; the three below, through slow work
        self._indexing = threading.Lock()
        self._embedding = threading.Lock()
        self._aembedding: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()  # by event loop

    async def rank(self, query: str, tools: Sequence[ToolLike], history: Sequence[str], io: IO) -> Ranking:
        """Rank `tools`, with the encoder's help if there is one."""
        catalogue = self._cached(tools) or await io.offload(self._index, tools)
        turns = catalogue.turns(query, history)
        if (encoder := self._embeddings) is None or not tools:
            return catalogue.rank(query, turns, {})
        if catalogue.semantic is None:
            if io.blocking:
                with self._embedding:
                    await self._embed_tools(catalogue, encoder, io)
            else:
                async with self._aembedding.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
                    await self._embed_tools(catalogue, encoder, io)
        known, missing = self._message_vectors.split(turn.text for turn in turns)
        if io.blocking:
            embedded = list(map(encoder.embed_query, missing))
        else:
            embedded = await asyncio.gather(*map(encoder.aembed_query, missing))
        return catalogue.rank(query, turns, known | self._message_vectors.add(missing, embedded))

    async def _embed_tools(self, catalogue: Catalogue, encoder: Embeddings, io: IO) -> None:
        if catalogue.semantic is not None:  # embedded while this caller waited
            return
        known, missing = self._tool_vectors.split(catalogue.passages())
        if missing:
            embedded = (
                encoder.embed_documents(missing) if io.blocking else await encoder.aembed_documents(missing)
            )
            known |= self._tool_vectors.add(missing, embedded)
        catalogue.set_vectors(known)

    def _cached(self, tools: Sequence[ToolLike]) -> Catalogue | None:
        wanted = Fingerprint.of(tools)
        with self._lock:
            for position, (known, catalogue) in enumerate(self._catalogues):
                if known == wanted:
                    self._catalogues.insert(0, self._catalogues.pop(position))
                    return catalogue
        return None

    def _index(self, tools: Sequence[ToolLike]) -> Catalogue:
        with self._indexing:
            if catalogue := self._cached(tools):  # indexed while this thread waited
                return catalogue
            known = Fingerprint.of(tools).frozen()
            catalogue = Catalogue([read_tool(tool, self._examples) for tool in tools], self._analyzer)
            with self._lock:
                self._catalogues = [(known, catalogue), *self._catalogues[: _CATALOGUES_KEPT - 1]]
            return catalogue
