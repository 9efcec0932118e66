import io
import logging
import subprocess
import sys
from pathlib import Path

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode
from prometheus_client import CollectorRegistry, generate_latest

from lc_middleware_kit import ConfigurationError
from lc_middleware_kit.log import (
    Event,
    JsonLinesSink,
    LoggingSink,
    OpenTelemetrySink,
    PrometheusSink,
    read_events,
)

FIXTURE = Path(__file__).with_name("events-v1.jsonl")
TURN = {"thread_id": "会話", "turn_id": "1"}
USED = {"input_tokens": 120, "output_tokens": 30, "cost": 0.25, "provider": "anthropic"}
EVENTS = [
    Event(
        kind="model_call", name="large", outcome="success", time=1_800_000_002, duration=1.5, **USED, **TURN
    ),
    Event(
        kind="tool_call",
        name="search",
        outcome="error",
        time=1_800_000_003,
        duration=0.5,
        reason="OSError",
        **TURN,
    ),
    Event(kind="selection", name="ranker", outcome="success", time=1_800_000_004, tools=("search",)),
]


def feed(sink):
    for event in EVENTS:
        sink(event)


def test_the_first_format_is_still_read():
    assert list(read_events(FIXTURE)) == EVENTS


def test_json_lines_append_to_a_file_or_a_stream(tmp_path):
    path, stream = tmp_path / "events.jsonl", io.StringIO()
    for target in [path, str(path), stream, stream]:
        feed(JsonLinesSink(target))
    assert list(read_events(path)) == EVENTS * 2
    assert stream.getvalue() == path.read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [('{"version":2}', "format version 2"), ("time,kind", "not an event"), ("[]", "not an event")],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    path = tmp_path / "events.jsonl"
    path.write_text(f"{FIXTURE.read_text()}\n{line}")
    with pytest.raises(ConfigurationError, match=f"Line 5 .*{cause}"):
        list(read_events(path))


def test_half_a_line_from_a_crash_costs_only_that_line(tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_text('{"version":1,"ki')
    feed(JsonLinesSink(path))
    with pytest.warns(UserWarning, match="Line 1 .* cut short"):
        assert list(read_events(path)) == EVENTS


def test_a_path_that_cannot_be_written_is_refused_at_once(tmp_path):
    with pytest.raises(ConfigurationError, match="No such file"):
        JsonLinesSink(tmp_path / "missing" / "events.jsonl")


def test_python_logging(caplog):
    with caplog.at_level(logging.INFO):
        feed(LoggingSink())
    assert [record.levelname for record in caplog.records] == ["INFO", "WARNING", "INFO"]
    assert caplog.messages[1] == "tool_call  search error (OSError) 0.500s thread=会話 turn=1"
    assert [record.lc_kit_event for record in caplog.records] == EVENTS


def test_prometheus():
    registry = CollectorRegistry()
    feed(PrometheusSink(registry))
    value, model = registry.get_sample_value, {"kind": "model_call", "name": "large"}
    assert value("lc_kit_events_total", {"kind": "tool_call", "name": "search", "outcome": "error"}) == 1
    assert value("lc_kit_tokens_total", {**model, "type": "input"}) == 120
    assert value("lc_kit_cost_usd_total", model) == 0.25
    assert value("lc_kit_duration_seconds_sum", model) == 1.5
    assert "会話" not in generate_latest(registry).decode()
    with pytest.raises(ConfigurationError, match="same PrometheusSink"):
        PrometheusSink(registry)


def test_opentelemetry():
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    with provider.get_tracer("app").start_as_current_span("request"):
        feed(OpenTelemetrySink(provider))
    chat, tool, selection, request = exporter.get_finished_spans()

    assert [span.name for span in (chat, tool, selection)] == [
        "chat large",
        "execute_tool search",
        "selection ranker",
    ]
    assert (chat.kind, chat.parent.span_id) == (SpanKind.CLIENT, request.context.span_id)
    assert chat.end_time - chat.start_time == pytest.approx(1.5e9)
    assert {name: value for name, value in chat.attributes.items() if name.startswith("gen_ai.")} == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.conversation.id": "会話",
        "gen_ai.request.model": "large",
        "gen_ai.response.model": "large",
        "gen_ai.usage.input_tokens": 120,
        "gen_ai.usage.output_tokens": 30,
    }
    assert (tool.status.status_code, tool.attributes["error.type"]) == (StatusCode.ERROR, "OSError")
    assert tool.attributes["gen_ai.tool.name"] == "search"


@pytest.mark.parametrize(
    ("module", "sink", "extra"),
    [("prometheus_client", PrometheusSink, "prometheus"), ("opentelemetry", OpenTelemetrySink, "otel")],
)
def test_a_missing_extra_is_named(monkeypatch, module, sink, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ConfigurationError, match=rf"\[{extra}\]"):
        sink(None)


def test_importing_needs_no_extra():
    code = (
        "import sys; sys.modules.update(prometheus_client=None, opentelemetry=None); import lc_middleware_kit"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
