"""Retries, fallback and breakers, on scripted models."""

import asyncio
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, PIIDetectionError, wrap_model_call
from langchain.agents.structured_output import ProviderStrategy, StructuredOutputError
from langchain_core import exceptions as langchain
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from lc_middleware_kit import ConfigurationError, KitError
from lc_middleware_kit.resilience import ModelCallError, ModelUnavailableError, ResilienceMiddleware
from lc_middleware_kit.testing import ScriptedChatModel

HELLO = {"messages": ["こんにちは"]}
DOWN = langchain.ModelAPIError("secret text")


class StatusError(Exception):
    def __init__(self, status_code, headers=None):
        self.status_code, self.headers = status_code, headers


class Switch:
    """A script whose step can be changed."""

    def __init__(self, step):
        self.step = step

    def __call__(self, sent):
        return self.step(sent) if callable(self.step) else self.step


def build(step, *spares, **options):
    model = ScriptedChatModel(step if isinstance(step, list | Switch) else Switch(step), model_name="main")
    fallbacks = [ScriptedChatModel(Switch(spare), model_name="spare") for spare in spares]
    layer = ResilienceMiddleware(fallback_models=fallbacks, **options)
    return create_agent(model, middleware=[layer]), model, layer


def story(layer):
    return [(event.kind, event.name, event.outcome, event.reason) for event in layer.log.events()]


@pytest.mark.parametrize(
    ("step", "attempts", "code", "also"),
    [
        (DOWN, 3, "model_unavailable", langchain.ModelError),
        (langchain.ModelRateLimitError(), 3, "model_unavailable", langchain.ModelError),
        (langchain.IncompleteStreamError(), 3, "model_unavailable", langchain.ModelError),
        (ConnectionResetError(), 3, "model_unavailable", langchain.ModelError),
        (TimeoutError(), 3, "model_unavailable", langchain.ModelError),
        (StatusError(503), 3, "model_unavailable", langchain.ModelError),
        (
            ValueError({"code": 502, "message": "from a gateway"}),
            3,
            "model_unavailable",
            langchain.ModelError,
        ),
        (" \n", 3, "model_unavailable", langchain.ModelError),
        (AIMessage([{"type": "thinking", "thinking": "…"}]), 3, "model_unavailable", langchain.ModelError),
        (langchain.ModelNotFoundError(), 1, "model_auth", langchain.ModelError),
        (StatusError(422), 1, "invalid_request", langchain.ModelInvalidRequestError),
        (langchain.ModelPermissionDeniedError(), 1, "model_auth", langchain.ModelAuthenticationError),
        (langchain.ContextOverflowError(), 1, "context_overflow", langchain.ContextOverflowError),
        (langchain.ModelRefusalError(), 1, "model_refused", langchain.ModelRefusalError),
        (AIMessage([{"type": "refusal", "refusal": "no"}]), 1, "model_refused", langchain.ModelRefusalError),
        (AIMessage("", additional_kwargs={"refusal": "no"}), 1, "model_refused", langchain.ModelRefusalError),
    ],
)
def test_a_fault_ends_as_a_typed_error(call, clock, step, attempts, code, also):
    agent, model, _ = build(step, clock=clock)
    with pytest.raises(also) as caught:
        call(agent.invoke, HELLO)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (len(model.calls), copy.code, str(copy)) == (attempts, code, str(caught.value))
    assert "secret" not in str(copy)
    assert caught.value.__cause__ is (step if isinstance(step, Exception) else None)


@pytest.mark.parametrize("error", [KitError(), PIIDetectionError("email", [])])
def test_other_errors_pass_untouched(call, clock, error):
    agent, model, layer = build(error, "予備", clock=clock)
    with pytest.raises(type(error)) as caught:
        call(agent.invoke, HELLO)
    assert (caught.value, len(model.calls), story(layer)) == (error, 1, [])


def test_an_error_that_is_not_recognised_goes_to_the_next_model(call):
    error = KeyError("bug")
    agent, _, layer = build(error, "予備")
    assert call(agent.invoke, HELLO)["messages"][-1].text == "予備"
    assert layer.circuits()[0].failures == 0
    with pytest.raises(KeyError) as caught:
        call(build(error, DOWN, max_retries=0)[0].invoke, HELLO)
    assert caught.value is error


def test_a_clients_own_error_falls_back_and_opens_the_breaker(call, caplog):
    error = RuntimeError("secret text")
    agent, model, layer = build(error, "予備")
    assert {call(agent.invoke, HELLO)["messages"][-1].text for _ in range(7)} == {"予備"}
    assert (len(model.calls), story(layer)[0]) == (5, ("fallback", "spare", "switched", "RuntimeError"))
    assert "RuntimeError" in caplog.text
    assert "secret" not in caplog.text

    with pytest.raises(RuntimeError) as caught:
        call(build(error)[0].invoke, HELLO)
    assert caught.value is error


def test_the_error_of_a_layer_inside_is_not_the_models(call):
    class Broken(AgentMiddleware):
        def wrap_model_call(self, request, handler):
            raise RuntimeError

        async def awrap_model_call(self, request, handler):
            raise RuntimeError

    _, model, layer = build("はい", "予備")
    with pytest.raises(RuntimeError):
        call(create_agent(model, middleware=[layer, Broken()]).invoke, HELLO)
    assert (story(layer), layer.circuits()[0].failures) == ([], 0)


def test_a_fallback_that_cannot_take_the_request_leaves_it_to_the_next(call, clock):
    agent, _, _ = build(DOWN, NotImplementedError(), "三番目", clock=clock)
    assert call(agent.invoke, HELLO)["messages"][-1].text == "三番目"


@pytest.mark.parametrize(
    "fields", [{"code": 429}, {"response": {"ResponseMetadata": {"HTTPStatusCode": 429}}}]
)
def test_a_status_is_read_where_other_clients_put_it(call, clock, fields):
    agent, _, layer = build([type("ClientError", (Exception,), fields)(), "はい"], clock=clock)
    call(agent.invoke, HELLO)
    assert story(layer) == [("retry", "main", "scheduled", "rate_limit")]


def test_a_refusal_is_told_from_bad_structured_output(call):
    class Answer(BaseModel):
        text: str

    model = ScriptedChatModel(["not JSON", AIMessage("", response_metadata={"stop_reason": "refusal"})])
    agent = create_agent(model, response_format=ProviderStrategy(Answer), middleware=[ResilienceMiddleware()])
    for expected in (StructuredOutputError, langchain.ModelRefusalError):
        with pytest.raises(expected):
            call(agent.invoke, HELLO)


def test_an_interrupt_from_a_layer_inside_passes(thread):
    @wrap_model_call
    def ask(request, handler):
        interrupt("OK?")
        return handler(request)

    layers = [ResilienceMiddleware(), ask]
    agent = create_agent(ScriptedChatModel(["はい"]), middleware=layers, checkpointer=InMemorySaver())
    assert agent.invoke(HELLO, thread)["__interrupt__"][0].value == "OK?"
    assert agent.invoke(Command(resume=True), thread)["messages"][-1].text == "はい"


def test_delays_grow_with_jitter_up_to_the_cap(call, clock):
    options = {"initial_delay": 1, "backoff_factor": 3, "max_delay": 10, "max_retries": 4}
    agent, *_ = build([DOWN] * 4 + ["OK"], clock=clock, random=Random(1), **options)
    call(agent.invoke, HELLO)
    assert clock.sleeps == pytest.approx([1, 3, 9, 10], rel=0.25)
    assert clock.sleeps[0] != 1
    assert max(clock.sleeps) <= 10


def test_by_default_delays_grow_only_with_no_fallback_at_hand(clock):
    for spares in ((), ("予備",)):
        build([DOWN, DOWN, "OK"], *spares, clock=clock, jitter=False)[0].invoke(HELLO)
    assert clock.sleeps == [0.25, 0.5, 0.25, 0.25]


@pytest.mark.parametrize("asked", ["61", "inf", "1e99"])
def test_a_wait_beyond_the_cap_is_not_made(clock, asked):
    agent, model, _ = build(StatusError(429, {"Retry-After": asked}), clock=clock)
    with pytest.raises(ModelUnavailableError):
        agent.invoke(HELLO)
    assert (len(model.calls), clock.sleeps) == (1, [])


def test_the_deadline_ends_retries_and_keeps_time_for_the_fallback(call, clock):
    def slow(_):
        clock.advance(60)
        return TimeoutError()

    agent, model, _ = build(slow, "予備", clock=clock)
    assert (call(agent.invoke, HELLO)["messages"][-1].text, len(model.calls)) == ("予備", 1)
    agent, model, _ = build(slow, clock=clock, max_retries=9, deadline=100)
    with pytest.raises(ModelUnavailableError):
        call(agent.invoke, HELLO)
    assert len(model.calls) == 2


def test_an_outage_from_start_to_recovery(call, clock):
    script = Switch(DOWN)
    agent, model, layer = build(script, "予備", clock=clock)

    def turns(count):
        before = len(model.calls)
        replies = [call(agent.invoke, HELLO)["messages"][-1] for _ in range(count)]
        return {reply.response_metadata["model_name"] for reply in replies}, len(model.calls) - before

    assert turns(10) == ({"spare"}, 5)
    assert sum(clock.sleeps) <= 75 / 30
    assert story(layer)[:7] == [
        *[("retry", "main", "scheduled", "server_error")] * 2,
        ("fallback", "spare", "switched", "server_error"),
        ("retry", "main", "scheduled", "server_error"),
        ("circuit", "main", "open", "server_error"),
        ("fallback", "spare", "switched", "server_error"),
        ("fallback", "spare", "switched", "circuit_open"),
    ]
    assert [(c.model, c.state, c.retry_in) for c in layer.circuits()] == [
        ("main", "open", pytest.approx(30)),
        ("spare", "closed", 0),
    ]
    clock.advance(30)
    assert turns(3) == ({"spare"}, 1)
    script.step = "本命"
    clock.advance(30)
    assert turns(3) == ({"main"}, 3)
    circuit = [event.outcome for event in layer.log.events(kind="circuit")]
    assert circuit == ["open", "half_open", "open", "half_open", "closed"]


def test_only_one_of_many_calls_probes(clock):
    script = Switch(DOWN)
    agent, model, _ = build(script, "予備", clock=clock, failure_threshold=1)
    agent.invoke(HELLO)
    probing, release = threading.Event(), threading.Event()
    script.step = lambda _: (probing.set(), release.wait(30), "本命")[-1]
    clock.advance(30)
    with ThreadPoolExecutor(9) as pool:
        probe = pool.submit(agent.invoke, HELLO)
        probing.wait(30)
        clock.advance(45)
        others = {result["messages"][-1].text for result in pool.map(agent.invoke, [HELLO] * 8)}
        release.set()
    assert (others, probe.result()["messages"][-1].text, len(model.calls)) == ({"予備"}, "本命", 2)


def test_a_cancelled_probe_passes_and_frees_the_circuit(clock):
    class Hanging(ScriptedChatModel):
        async def _agenerate(self, *args, **kwargs):
            await asyncio.Event().wait()

    layer = ResilienceMiddleware(
        fallback_models=ScriptedChatModel(Switch("予備")), failure_threshold=1, clock=clock
    )
    agent = create_agent(Hanging([DOWN, "本命"]), middleware=[layer])
    agent.invoke(HELLO)
    clock.advance(30)

    async def cancel():
        task = asyncio.create_task(agent.ainvoke(HELLO))
        while "half_open" not in [circuit.state for circuit in layer.circuits()]:
            await asyncio.sleep(0.001)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel())
    assert agent.invoke(HELLO)["messages"][-1].text == "本命"


def test_the_only_model_is_never_locked_out(call, clock):
    script = Switch(DOWN)
    agent, model, _ = build(script, clock=clock)
    for _ in range(4):
        with pytest.raises(ModelUnavailableError):
            call(agent.invoke, HELLO)
    assert len(model.calls) == 3 + 3 + 1 + 1
    script.step = "本命"
    assert call(agent.invoke, HELLO)["messages"][-1].text == "本命"


def test_the_callers_own_errors_do_not_open_the_circuit(clock):
    agent, _, layer = build([StatusError(400), langchain.ContextOverflowError()] * 5, clock=clock)
    for _ in range(10):
        with pytest.raises(ModelCallError):
            agent.invoke(HELLO)
    assert [(circuit.state, circuit.failures) for circuit in layer.circuits()] == [("closed", 0)]


def test_a_fallback_that_rejects_the_request_is_passed_over(call, clock, caplog):
    agent, *_ = build(StatusError(401), StatusError(400), "三番目", clock=clock)
    assert call(agent.invoke, HELLO)["messages"][-1].text == "三番目"
    assert "main cannot be used: auth" in caplog.text


def test_the_error_lists_every_model_that_was_tried(clock):
    agent, *_ = build(DOWN, StatusError(401), clock=clock)
    with pytest.raises(ModelUnavailableError) as caught:
        agent.invoke(HELLO)
    assert caught.value.failures == (("main", "server_error"), ("spare", "authentication"))


@pytest.mark.parametrize(
    "options",
    [
        {"timeout": 0},
        {"timeout": "60"},
        {"deadline": float("nan")},
        {"tool_timeout": -1},
        {"max_retries": 1.5},
        {"max_retries": True},
        {"initial_delay": None},
        {"failure_threshold": 0},
        {"fallback_models": [None]},
        {"retry_on": ("ValueError",)},
        {"retry_tools": [1]},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ConfigurationError, match=next(iter(options))):
        ResilienceMiddleware(**options)
