"""Events, the bounded log that holds them, and exporters."""

from lc_middleware_kit.log.events import Event
from lc_middleware_kit.log.findings import count_findings
from lc_middleware_kit.log.json_lines import JsonLinesSink, read_events
from lc_middleware_kit.log.logging_sink import LoggingSink
from lc_middleware_kit.log.middleware import ExecutionLogMiddleware
from lc_middleware_kit.log.otel import OpenTelemetrySink
from lc_middleware_kit.log.prometheus import PrometheusSink
from lc_middleware_kit.log.store import ExecutionLog
from lc_middleware_kit.log.totals import Totals

__all__ = [
    "Event",
    "ExecutionLog",
    "ExecutionLogMiddleware",
    "JsonLinesSink",
    "LoggingSink",
    "OpenTelemetrySink",
    "PrometheusSink",
    "Totals",
    "count_findings",
    "read_events",
]
