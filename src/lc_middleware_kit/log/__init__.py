"""Events, the bounded log that holds them, and exporters."""

from lc_middleware_kit.log.events import Event
from lc_middleware_kit.log.store import ExecutionLog

__all__ = ["Event", "ExecutionLog"]
