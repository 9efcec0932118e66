"""Summaries of long threads."""

from lc_middleware_kit.summary.middleware import SummaryMiddleware

__all__ = ["SummaryMiddleware"]
