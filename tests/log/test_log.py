import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError
from datetime import datetime

import pytest

from lc_middleware_kit import ConfigurationError
from lc_middleware_kit.log import Event, ExecutionLog, Totals


def event(kind="model_call", thread="a", turn="1", **fields):
    return Event(kind=kind, thread_id=thread, turn_id=turn, **{"name": "m", "outcome": "success", **fields})


def test_events_are_frozen_and_filtered():
    log, events = ExecutionLog(), [event(), event("retry"), event(thread="7")]
    assert log
    for each in events:
        log.add(each)
    assert log.events("a") == events[:2]
    assert log.events("a", "retry") == [events[1]]
    assert log.events(7) == [events[2]]
    with pytest.raises(FrozenInstanceError):
        events[0].name = "other"
    with pytest.raises(ConfigurationError, match="model_call"):
        log.events(kind="model")


def test_totals_by_turn_thread_and_log_outlive_their_events():
    log = ExecutionLog(max_events=3)
    log.add(event(input_tokens=10, output_tokens=2, cost=0.5, duration=2))
    log.add(event("retry", duration=1))
    log.add(event("tool_call", outcome="error", duration=1))
    log.add(event("summary", turn="2", input_tokens=5))
    log.add(event(thread="b"))

    first = Totals(1, 1, retries=1, errors=1, input_tokens=10, output_tokens=2, cost=0.5, duration=3)
    assert len(log.events()) == 3
    assert log.turns("a") == {"1": first, "2": Totals(input_tokens=5, unpriced_tokens=5)}
    assert (log.totals("a").input_tokens, log.totals().model_calls) == (15, 2)
    assert "at least $0.5000" in str(log.totals("a"))
    assert log.totals("unknown") == Totals()


def test_old_threads_are_forgotten():
    log = ExecutionLog(max_events=2)
    for thread in "abc":
        log.add(event(thread=thread))
    assert (log.totals("a"), log.turns("a"), log.totals().model_calls) == (Totals(), {}, 3)


def test_many_threads_write_and_read_at_once():
    log = ExecutionLog(max_events=500)

    def work(thread):
        for _ in range(50):
            log.add(event(thread=thread))
            log.events(thread)
            log.turns(thread)
        return log.totals(thread).model_calls

    with ThreadPoolExecutor(64) as pool:
        assert set(pool.map(work, map(str, range(64)))) == {50}
    assert (len(log.events()), log.totals().model_calls) == (500, 3_200)


def test_printing_gives_a_timeline():
    log, noon = ExecutionLog(), datetime(2027, 1, 1, 12).timestamp()
    log.add(event("selection", tools=("search", "get_weather"), time=noon))
    log.add(event(duration=1.5, input_tokens=1200, output_tokens=30, cost=0.004, time=noon + 1.5))
    log.add(event("tool_call", "b\nforged", name="search", outcome="error", reason="OSError", time=noon))
    assert str(log).splitlines() == [
        "thread a",
        "  turn 1: model calls 1, tokens 1,230, $0.004000, 1.500s",
        "    12:00:00.000 selection  m success [search, get_weather]",
        "    12:00:01.500 model_call m success 1.500s 1,200+30 tokens $0.004000",
        "thread 'b\\nforged'",
        "  turn 1: tool calls 1, errors 1, 0.000s",
        "    12:00:00.000 tool_call  search error (OSError)",
    ]


def test_a_failing_sink_is_reported_once_and_stops_nothing(caplog):
    def broken(event):
        raise OSError("secret")

    received = []
    log = ExecutionLog(sinks=[broken, received.append])
    log.add(event())
    log.add(event())
    assert len(received) == 2
    assert caplog.record_tuples == [
        ("lc_middleware_kit.log", logging.WARNING, "The sink broken raised OSError and is missing events.")
    ]


async def async_sink(event): ...


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_events": 0}, "max_events"),
        ({"sinks": print}, "must be a list"),
        ({"sinks": ["events.jsonl"]}, "takes an event"),
        ({"sinks": [async_sink]}, "async"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ConfigurationError, match=cause):
        ExecutionLog(**options)
