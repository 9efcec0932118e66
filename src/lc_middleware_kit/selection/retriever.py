"""The ranker as a retriever for stock `ToolSearchMiddleware`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from langchain.agents.middleware.tool_search import SearchHit
from langchain_core.tools import BaseTool

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, run_sync

if TYPE_CHECKING:
    from lc_middleware_kit.selection.catalogue import Ranking

# Hits stay loaded for the rest of the thread, and OpenAI refuses a request with more than 128 tools.
_MOST_LOADED = 100


@dataclass(frozen=True)
class RankerRetriever:
    """Finds the best `k` tools. Made by `ToolRanker.as_retriever`."""

    rank: Callable[[str, Sequence[BaseTool], Sequence[str], IO], Awaitable["Ranking"]]
    k: int

    def retrieve(self, query: str, tools: Sequence[BaseTool], runtime: object = None) -> list[SearchHit]:
        """Return the tools to load for the model's search, best first."""
        return run_sync(self._hits(query, tools, BLOCKING))

    async def aretrieve(
        self, query: str, tools: Sequence[BaseTool], runtime: object = None
    ) -> list[SearchHit]:
        """Async twin of `retrieve`."""
        return await self._hits(query, tools, ASYNC)

    async def _hits(self, query: str, tools: Sequence[BaseTool], io: IO) -> list[SearchHit]:
        ranking = await self.rank(query, tools, (), io)
        if not ranking.has_signal and len(tools) > _MOST_LOADED:
            return []  # the middleware then tells the model to try other words
        return [
            SearchHit(tools[position])
            for position in ranking.positions(self.k if ranking.has_signal else None)
        ]
