"""The ranker as a retriever for stock `ToolSearchMiddleware`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from langchain.agents.middleware.tool_search import SearchHit
from langchain_core.tools import BaseTool

if TYPE_CHECKING:
    from lc_middleware_kit.selection.ranker import ToolRanker

# Hits stay loaded for the rest of the thread, and OpenAI refuses a request with more than 128 tools.
_MOST_LOADED = 100


@dataclass(frozen=True)
class RankerRetriever:
    """Finds the best `k` tools. Made by `ToolRanker.as_retriever`."""

    ranker: "ToolRanker"
    k: int

    def retrieve(self, query: str, tools: Sequence[BaseTool], runtime: object = None) -> list[SearchHit]:
        """Return the tools to load for the model's search, best first."""
        return _hits(self.ranker.shortlist(query, tools, limit=self.k), tools)

    async def aretrieve(
        self, query: str, tools: Sequence[BaseTool], runtime: object = None
    ) -> list[SearchHit]:
        """Async twin of `retrieve`."""
        return _hits(await self.ranker.ashortlist(query, tools, limit=self.k), tools)


def _hits(names: list[str] | None, tools: Sequence[BaseTool]) -> list[SearchHit]:
    if names is None:
        # Arbitrary tools would pass for the best. With no hits, the model is told to try other words.
        return [SearchHit(tool) for tool in tools] if len(tools) <= _MOST_LOADED else []
    by_name = {tool.name: tool for tool in tools}
    return [SearchHit(by_name[name]) for name in names]
