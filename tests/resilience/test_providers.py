"""The real clients against a loopback server."""

import time
from email.utils import formatdate

import pytest
from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.messages import AIMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver

from lc_middleware_kit import create_resilient_agent, invoke_agent, stream_agent
from lc_middleware_kit.resilience import ModelCallError, ResilienceMiddleware
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.provider_server import HANG, OVERFLOW, Fault, Reply

HELLO = {"messages": ["こんにちは"]}
NAMES = {"anthropic": "anthropic:claude-sonnet-4-6", "openai": "openai:gpt-4o-mini"}

# The reply, the requests that it gets, the error's code if nothing falls back, and the failures counted.
TABLE = [
    *((Fault(status), 1, None, 0) for status in (400, 413, 422)),
    (OVERFLOW, 1, None, 0),
    *((Fault(status), 1, None, 1) for status in (401, 402, 403, 404)),
    (Fault(429, "insufficient_quota"), 1, None, 1),
    (Fault(429, "enforced_spend_limit_reached"), 1, None, 1),
    (Fault(400, message="Your credit balance is too low"), 1, None, 1),
    *((Fault(status), 3, None, 3) for status in (408, 409, 429, 500, 502, 503, 529, None)),
    (Reply(""), 3, None, 3),
    (Reply("", refusal=True), 1, "model_refused", 0),
]


def search(q: str):
    """Search."""
    return "晴れ"


def spare():
    return ScriptedChatModel(lambda _: "予備です", model_name="spare")


def outcome(run):
    try:
        run()
    except ModelCallError as error:
        return error.code
    return None


@pytest.mark.parametrize("given", ["string", "used instance"])
def test_every_provider_reply_is_handled_as_the_table_says(call, server, provider, given, clock, monkeypatch):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    model = NAMES[provider]
    if given == "used instance":
        model = getattr(server, provider)()
        call(model.invoke, "warm up")
    layers = []

    class Fresh(ResilienceMiddleware):  # One agent, since a client is slow to build.
        async def _around_model(self, *args):
            return await layers[-1]._around_model(*args)

    agent = create_agent(model, middleware=[Fresh()])
    found = []
    for reply, *_ in TABLE:
        server.script, server.requests = reply, []
        layers.append(ResilienceMiddleware(fallback_models=[spare()], clock=clock))
        code = outcome(lambda: call(agent.invoke, HELLO))
        assert len(layers[-1].log.events(kind="fallback")) == (code is None)
        found.append((reply, len(server.requests), code, layers[-1].circuits()[0].failures))
    assert found == TABLE


def test_the_users_own_model_keeps_its_retries_and_later_changes_are_seen(server, provider, clock):
    model = getattr(server, provider)()
    agent = create_agent(model, middleware=[ResilienceMiddleware(clock=clock)])
    agent.invoke(HELLO)
    model.temperature = 0.5
    agent.invoke(HELLO)
    assert server.requests[-1].body["temperature"] == 0.5
    server.script = [Fault(500, headers={"retry-after-ms": "1"}), "回復"]
    assert model.invoke("x").text == "回復"


def test_a_bound_model_does_not_retry_by_itself(server, provider):
    server.script = Fault(500)
    model = getattr(server, provider)().with_config(tags=["mine"])
    agent = create_agent(model, middleware=[ResilienceMiddleware(max_retries=0)])
    assert outcome(lambda: agent.invoke(HELLO)) == "model_unavailable"
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("fault", "requests", "code"),
    [
        (Fault(529, after="途中まで"), 3, "model_unavailable"),
        (Fault(500, after="途中まで"), 3, "model_unavailable"),
        (Fault(after="途中まで"), 3, "model_unavailable"),
        (Fault(after="途中まで", is_silent=True), 3, "model_unavailable"),
        (Fault(400, after="途中まで"), 1, "invalid_request"),
        (Fault(401, after="途中まで"), 1, "model_auth"),
        (Reply("途中まで", refusal=True), 1, "model_refused"),
    ],
)
def test_an_error_in_mid_stream_goes_by_its_type(call, server, provider, clock, fault, requests, code):
    server.script = fault
    agent = create_agent(getattr(server, provider)(), middleware=[ResilienceMiddleware(clock=clock)])
    assert outcome(lambda: call.collect(agent.stream, HELLO, stream_mode="messages")) == code
    assert len(server.requests) == requests


def test_retry_after_is_obeyed_in_each_form(server, provider, clock):
    date = formatdate(clock.time() + 20, usegmt=True)
    asked = [{"retry-after": date}, {"Retry-After": "3"}, {"retry-after-ms": "1500"}, {"retry-after": "soon"}]
    server.script = [*(Fault(429, headers=headers) for headers in asked), "OK"]
    layer = ResilienceMiddleware(
        max_retries=4, initial_delay=0.1, backoff_factor=1, jitter=False, clock=clock
    )
    create_agent(getattr(server, provider)(), middleware=[layer]).invoke(HELLO)
    assert clock.sleeps == [20, 3, 1.5, 0.1]


def test_a_long_wait_goes_to_the_fallback_and_rests_the_model(call, server, provider, clock):
    server.script = [Fault(429, headers={"retry-after": "20"}), "本命です"]
    layer = ResilienceMiddleware(fallback_models=[spare()], clock=clock)
    agent = create_agent(getattr(server, provider)(), middleware=[layer])
    assert [call(agent.invoke, HELLO)["messages"][-1].text for _ in range(2)] == ["予備です"] * 2
    assert clock.sleeps == []
    clock.advance(20)
    assert call(agent.invoke, HELLO)["messages"][-1].text == "本命です"


@pytest.mark.parametrize("slow", [HANG, Reply("遅い" * 500, drip=0.05)], ids=["silent", "dripping"])
def test_the_timeout_bounds_a_whole_attempt(call, server, provider, slow):
    server.script = slow
    layer = ResilienceMiddleware(fallback_models=[spare()], timeout=0.3, max_retries=0)
    result = call(create_agent(getattr(server, provider)(), middleware=[layer]).invoke, HELLO)
    assert result["messages"][-1].text == "予備です"
    assert [event.reason for event in layer.log.events(kind="fallback")] == ["timeout"]


def test_an_abandoned_attempt_stops_streaming(call, server, provider):
    def slow(q: str):
        """Keeps the stream open while the first attempt could still be writing."""
        time.sleep(0.4)
        return "OK"

    server.script = Reply("古" * 4000, delay=0.4, drip=0.01)
    fallback = ScriptedChatModel([AIMessage("新", tool_calls=[tool_call("slow", q="")]), "終"])
    layer = ResilienceMiddleware(fallback_models=[fallback], timeout=0.3, max_retries=0, failure_threshold=1)
    agent = create_agent(getattr(server, provider)(), [slow], middleware=[layer])
    text = "".join(chunk.text for chunk, _ in call.collect(agent.stream, HELLO, stream_mode="messages"))
    assert text.lstrip("古") == "新OK終"


def test_a_conversation_moves_between_providers_and_back(call, server, clock, thread):
    cached = {"type": "text", "text": "丁寧に", "cache_control": {"type": "ephemeral"}}
    server.script = [
        Reply("調べます", [tool_call("search", q="東京")], thinking="考え中"),
        Fault(529),
        tool_call("search", q="大阪"),
        "どちらも晴れです",
    ]
    agent = create_agent(
        server.anthropic(),
        [search, {"type": "web_search_20250305", "name": "web_search"}],
        system_prompt=SystemMessage([cached]),
        middleware=[
            AnthropicPromptCachingMiddleware(),
            ResilienceMiddleware(fallback_models=[server.openai()], max_retries=0, clock=clock),
        ],
        checkpointer=InMemorySaver(),
    )
    messages = call(agent.invoke, HELLO, thread)["messages"]
    authors = [message.response_metadata["model_name"] for message in messages if message.type == "ai"]
    assert authors == ["claude-sonnet-4-6", "gpt-4o-mini", "claude-sonnet-4-6"]
    *_, handed_over, back = server.requests
    assert (handed_over.provider, handed_over.tools) == ("openai", ["search"])
    assert "考え中" not in handed_over.text
    assert "調べます" in handed_over.text
    assert "考え中" in back.text
    assert "cache_control" in back.text


def test_no_provider_sees_an_unanswered_call(call, server, provider):
    history = ["送って", AIMessage("", tool_calls=[{"name": "search", "args": {}, "id": "a"}]), "やっぱり"]
    model = getattr(server, provider)()
    with pytest.raises(Exception, match="without results"):
        call(create_agent(model, [search]).invoke, {"messages": history})
    agent = create_agent(model, [search], middleware=[ResilienceMiddleware()])
    assert call(agent.invoke, {"messages": history})["messages"][-1].text == "OK"


def test_one_tenants_bad_key_does_not_open_anothers_circuit(server, clock):
    layer = ResilienceMiddleware(failure_threshold=1, clock=clock)
    server.script = Fault(401)
    for key in ("a", "b", "a"):
        model = type(server.openai())(model="gpt-4o-mini", base_url=f"{server.url}/v1", api_key=key)
        assert (
            outcome(lambda model=model: create_agent(model, middleware=[layer]).invoke(HELLO)) == "model_auth"
        )
    assert sorted(circuit.failures for circuit in layer.circuits()) == [1, 2]


def test_a_retried_stream_reads_once(call, server, provider, clock):
    server.script = [Fault(529, after="本日の天気は"), Fault(after="本日の"), "本日の天気は晴れです"]
    agent = create_resilient_agent(
        getattr(server, provider)(), [], middleware=[ResilienceMiddleware(clock=clock)]
    )
    shown = ""
    for event in call.collect(stream_agent, agent, "天気は？"):
        shown = "" if event.kind == "reset" else shown + (event.text if event.kind == "text" else "")
    assert shown == event.response.message == "本日の天気は晴れです"


def test_an_outage_is_an_error_response_and_the_thread_goes_on(call, server, provider, clock):
    server.script = [Fault(529)] * 3 + ["直りました"]
    agent = create_resilient_agent(
        getattr(server, provider)(), [], middleware=[ResilienceMiddleware(clock=clock)]
    )
    failed = call(invoke_agent, agent, "天気は？")
    assert (failed.status, failed.error.code) == ("error", "model_unavailable")
    assert call(invoke_agent, agent, "もう一度", failed.thread_id).message == "直りました"
    assert Fault().message not in failed.message + server.requests[-1].text
    assert Fault().message in failed.error.detail


def test_a_configurable_model_is_retried_once_over_and_has_a_breaker_for_each_choice(call, clock, server):
    server.script = Fault(529)
    model = init_chat_model(
        NAMES["anthropic"], base_url=server.url, api_key="test", configurable_fields=["model"]
    )
    layer = ResilienceMiddleware(fallback_models=[spare()], clock=clock)
    agent = create_agent(model, [search], middleware=[layer])
    for name in ("claude-sonnet-4-6", "claude-haiku-4-5"):
        call(agent.invoke, HELLO, {"configurable": {"model": name}})
    assert len(server.requests) == 6
    assert [(c.model, c.failures) for c in layer.circuits()[:2]] == [
        ("claude-sonnet-4-6", 3),
        ("claude-haiku-4-5", 3),
    ]
