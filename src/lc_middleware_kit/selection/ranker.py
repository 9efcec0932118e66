"""Rank tools for a query, by keywords or by keywords and meaning."""

import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from langchain_core.embeddings import Embeddings

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, run_sync
from lc_middleware_kit._options import whole
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.selection.tool_text import ToolLike

if TYPE_CHECKING:
    from lc_middleware_kit.selection.catalogue import Ranking
    from lc_middleware_kit.selection.engine import Engine
    from lc_middleware_kit.selection.retriever import RankerRetriever


class ToolRanker:
    """Ranks tools for a Japanese or English query, with no chat model.

    It reads each tool's name, description and parameters. A catalogue is indexed on first use, and
    again when its text changes. One instance can serve any number of threads and tasks.

    Args:
        embeddings: Ranks by meaning as well as by keywords. For Japanese it must be a multilingual
            encoder. Its errors reach the caller.
        examples: Tool name to queries that the tool should be found for.
    """

    def __init__(
        self, *, embeddings: Embeddings | None = None, examples: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        if embeddings is not None and not hasattr(embeddings, "embed_documents"):
            raise ConfigurationError("`embeddings` must be an Embeddings instance; see `init_embeddings`.")
        if examples is not None and not isinstance(examples, Mapping):
            raise ConfigurationError("`examples` must map each tool's name to a list of queries.")
        self._embeddings = embeddings
        self._examples = {}
        for name, queries in (examples or {}).items():
            if not isinstance(name, str):
                raise ConfigurationError(f"`examples` is keyed by tool name, not by {type(name).__name__}.")
            self._examples[name] = _strings(queries, f"examples[{name!r}]")
        self._engine: Engine | None = None
        self._lock = threading.Lock()

    @property
    def has_embeddings(self) -> bool:
        """Whether ranking calls an encoder."""
        return self._embeddings is not None

    def rank(self, query: str, tools: Sequence[ToolLike], history: Sequence[str] = ()) -> list[str]:
        """Return every tool's name, best first. Ties keep the order of `tools`.

        Args:
            query: The user's latest message.
            tools: `BaseTool`s, functions or dict schemas.
            history: The user's earlier messages, oldest first.
        """
        return run_sync(self._rank(query, tools, history, BLOCKING)).best()

    async def arank(self, query: str, tools: Sequence[ToolLike], history: Sequence[str] = ()) -> list[str]:
        """Async twin of `rank`."""
        return (await self._rank(query, tools, history, ASYNC)).best()

    def shortlist(
        self, query: str, tools: Sequence[ToolLike], history: Sequence[str] = (), *, limit: int
    ) -> list[str] | None:
        """Return the first `limit` names of `rank`, or `None` if nothing really points to a tool.

        `None` means that the order is arbitrary, so that cutting it would hide tools at random.
        """
        return run_sync(self._shortlist(query, tools, history, limit, BLOCKING))

    async def ashortlist(
        self, query: str, tools: Sequence[ToolLike], history: Sequence[str] = (), *, limit: int
    ) -> list[str] | None:
        """Async twin of `shortlist`."""
        return await self._shortlist(query, tools, history, limit, ASYNC)

    def as_retriever(self, *, k: int = 5) -> "RankerRetriever":
        """Return a retriever for stock `ToolSearchMiddleware(retriever=...)`.

        When nothing in a search points to a tool, it loads them all. Past 100 tools it loads none,
        and the middleware asks the model to search in other words.

        Args:
            k: How many tools a search loads.
        """
        from lc_middleware_kit.selection.retriever import RankerRetriever

        return RankerRetriever(self._rank, whole("k", k, 1))

    async def _shortlist(
        self, query: str, tools: Sequence[ToolLike], history: Sequence[str], limit: int, io: IO
    ) -> list[str] | None:
        whole("limit", limit, 1)
        ranking = await self._rank(query, tools, history, io)
        return ranking.best(limit) if ranking.has_signal else None

    async def _rank(self, query: str, tools: Sequence[ToolLike], history: Sequence[str], io: IO) -> "Ranking":
        if not isinstance(query, str):
            raise ConfigurationError(f"`query` must be a string, not {type(query).__name__}.")
        engine = self._engine or await io.offload(self._load)
        return await engine.rank(query, list(tools), _strings(history, "history"), io)

    def _load(self) -> "Engine":
        from lc_middleware_kit.selection.engine import Engine

        with self._lock:
            self._engine = self._engine or Engine(self._embeddings, self._examples)
            return self._engine


def _strings(values: Sequence[str], label: str) -> tuple[str, ...]:
    if (
        isinstance(values, str)
        or not isinstance(values, Sequence)
        or not all(isinstance(v, str) for v in values)
    ):
        raise ConfigurationError(f"`{label}` must be a list of strings.")
    return tuple(values)
