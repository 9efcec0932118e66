"""Rank tools for a query, by keywords or by keywords and meaning."""

import asyncio
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from langchain_core.embeddings import Embeddings

from lc_middleware_kit.selection.tool_text import ToolLike, fingerprint, read_tool, snapshot

if TYPE_CHECKING:
    from lc_middleware_kit.selection.catalogue import Ranking


class ToolRanker:
    """Ranks tools for a Japanese or English query."""

    def __init__(
        self, *, embeddings: Embeddings | None = None, examples: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self._embeddings = embeddings
        self._examples = {name: tuple(queries) for name, queries in (examples or {}).items()}
        self._lock = threading.Lock()
        self._cached = None

    def rank(self, query: str, tools: Sequence[ToolLike], history: Sequence[str] = ()) -> list[str]:
        """Return every tool's name, best first."""
        return self._rank(query, tools, history).names

    async def arank(self, query: str, tools: Sequence[ToolLike], history: Sequence[str] = ()) -> list[str]:
        """Async twin of `rank`."""
        return await asyncio.to_thread(self.rank, query, tools, history)

    def shortlist(
        self, query: str, tools: Sequence[ToolLike], history: Sequence[str] = (), *, limit: int
    ) -> list[str] | None:
        """Return the best `limit` names, or `None` when nothing in the query points to a tool."""
        ranking = self._rank(query, tools, history)
        return ranking.names[:limit] if ranking.has_signal else None

    async def ashortlist(
        self, query: str, tools: Sequence[ToolLike], history: Sequence[str] = (), *, limit: int
    ) -> list[str] | None:
        """Async twin of `shortlist`."""
        return await asyncio.to_thread(self.shortlist, query, tools, history, limit=limit)

    def _rank(self, query: str, tools: Sequence[ToolLike], history: Sequence[str]) -> "Ranking":
        from lc_middleware_kit.selection.catalogue import Catalogue, Ranking
        from lc_middleware_kit.selection.semantic import SemanticIndex, passages, unit
        from lc_middleware_kit.selection.terms import Analyzer

        if not tools:
            return Ranking([], has_signal=False)
        key = fingerprint(tools)
        with self._lock:
            if not self._cached or self._cached[0] != key:
                catalogue = Catalogue([read_tool(tool, self._examples) for tool in tools], Analyzer())
                if self._embeddings:
                    embed = self._embeddings.embed_documents
                    catalogue.semantic = SemanticIndex([unit(embed(passages(t))) for t in catalogue.tools])
                self._cached = (snapshot(key), catalogue)
            catalogue = self._cached[1]
        turns = [query, *reversed(history[-3:])]
        return catalogue.rank(
            turns, [self._embeddings.embed_query(t) for t in turns] if self._embeddings else []
        )
