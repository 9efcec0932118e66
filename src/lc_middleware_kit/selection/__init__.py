"""Tool selection: a middleware that chooses once a turn, and a ranker for large catalogues."""

from lc_middleware_kit.selection.ranker import ToolRanker
from lc_middleware_kit.selection.selector import LoggingToolSelectorMiddleware

__all__ = ["LoggingToolSelectorMiddleware", "ToolRanker"]
