"""Tokens, prices and OpenTelemetry names."""

import genai_prices
import pytest
from langchain.agents import create_agent
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from lc_middleware_kit import (
    ConfigurationError,
    ExecutionLog,
    ExecutionLogMiddleware,
    LimitsMiddleware,
    invoke_agent,
    stream_agent,
)
from lc_middleware_kit.log import OpenTelemetrySink
from tests.provider_server import Fault, Reply
from tests.providers.agents import Bank

# The provider's name in OpenTelemetry, and in genai-prices.
NAMES = {
    "anthropic": ("anthropic", "anthropic"),
    "openai": ("openai", "openai"),
    "responses": ("openai", "openai"),
    "azure": ("azure.ai.openai", "azure"),
    "bedrock": ("aws.bedrock", "aws"),
    "gemini": ("gcp.gemini", "google"),
}
USED = {"usage": (1000, 50), "cached": 400}


def list_price(model, provider, tier=None, **more):
    used = genai_prices.Usage(**{"input_tokens": 1000, "output_tokens": 50, "cache_read_tokens": 400, **more})
    context = tier and {"service_tier": tier}
    return pytest.approx(
        float(genai_prices.calc_price(used, model, provider_id=provider, price_context=context).total_price)
    )


def logged(model, turn, *layers):
    log = ExecutionLog()
    turn(create_agent(model, middleware=[*layers, ExecutionLogMiddleware(log)]), "こんにちは")
    [event] = log.events()
    return event


def test_a_fallback_is_counted_priced_and_named_as_its_own_provider(server, client, turn):
    spans, tracer = InMemorySpanExporter(), TracerProvider()
    tracer.add_span_processor(SimpleSpanProcessor(spans))
    log = ExecutionLog(sinks=[OpenTelemetrySink(tracer)])
    main = server.model("openai" if client == "azure" else "azure")
    layers = [ExecutionLogMiddleware(log), LimitsMiddleware(cost=1)]
    server.script = [Fault(503), Reply("はい", **USED)]
    turn(Bank(main, server.model(client), middleware=layers, max_retries=0).agent, "こんにちは")
    [event], [span] = log.events(), spans.get_finished_spans()
    assert (event.name, event.input_tokens, event.output_tokens) == (server.requests[1].model, 1000, 50)
    assert (span.attributes["gen_ai.provider.name"], event.cost) == (
        NAMES[client][0],
        list_price(event.name, NAMES[client][1]),
    )


@pytest.mark.parametrize("tier", ["default", "flex", "priority"])
@pytest.mark.parametrize("client", ["openai", "responses"])
def test_a_service_tier_has_its_own_price(server, client, turn, tier):
    server.script = Reply("はい", **USED, fields={"service_tier": tier})
    assert logged(server.model(client, model="gpt-5.4"), turn).cost == list_price("gpt-5.4", "openai", tier)


def test_a_tier_with_no_price_is_unknown_and_never_the_standard_one(server, turn):
    server.script = Reply("はい", **USED, fields={"serviceTier": {"type": "reserved"}})
    assert logged(server.model("bedrock"), turn).cost is None
    with pytest.raises(ConfigurationError, match="in the reserved tier"):
        logged(server.model("bedrock"), turn, LimitsMiddleware(cost=1))


def test_a_fallback_with_no_price_is_refused_before_the_outage(server):
    with pytest.raises(ConfigurationError, match="in-house"):
        Bank(
            server.model("openai"),
            server.model("openai", model="in-house"),
            middleware=[LimitsMiddleware(cost=1)],
        )


def test_an_hours_cache_costs_more(server):
    cache = {"ephemeral_1h_input_tokens": 300, "ephemeral_5m_input_tokens": 100}
    usage = {
        "input_tokens": 200,
        "output_tokens": 50,
        "cache_read_input_tokens": 400,
        "cache_creation_input_tokens": 400,
    }
    server.script = Reply("はい", fields={"usage": {**usage, "cache_creation": cache}})
    event = logged(server.model("anthropic"), invoke_agent)
    assert event.cost == list_price(
        event.name, "anthropic", cache_write_tokens=400, cache_write_1h_tokens=300
    )


def test_a_stream_that_broke_off_counts_towards_a_token_limit(server, client):
    limits = LimitsMiddleware(tokens=10_000)
    server.script = [Fault(500, after="長い返事" * 25), "はい"]
    agent = Bank(server.model(client), middleware=[limits]).agent
    list(stream_agent(agent, "こんにちは", "1"))
    assert limits.remaining(agent.get_state({"configurable": {"thread_id": "1"}}).values)["tokens"] < 9_900
