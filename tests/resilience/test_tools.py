import sqlite3
import threading
from urllib.error import HTTPError, URLError

import httpx2
import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from lc_middleware_kit import KitError, create_email_agent, invoke_agent, resume_agent
from lc_middleware_kit._messages.tool_results import outcome_of
from lc_middleware_kit.resilience import ResilienceMiddleware
from lc_middleware_kit.testing import ScriptedChatModel, tool_call

GO = {"messages": ["お願い"]}


def http_error(status, **headers):
    response = httpx2.Response(status, headers=headers)
    return httpx2.HTTPStatusError(
        "secret", request=httpx2.Request("GET", "http://127.0.0.1"), response=response
    )


def make_tool(*steps):
    runs = []

    @tool
    def work():
        """Work."""
        step = steps[min(len(runs), len(steps) - 1)]
        runs.append(step)
        if isinstance(step, Exception):
            raise step
        return step() if callable(step) else step

    return work, runs


def build(*steps, **options):
    work, runs = make_tool(*steps)
    model = ScriptedChatModel([tool_call("work"), "以上です"])
    layer = ResilienceMiddleware(**options)
    return create_agent(model, [work], middleware=[layer], checkpointer=InMemorySaver()), runs, layer


PASSING = [RuntimeError("secret"), Exception("secret"), ConnectionError(), TimeoutError(), URLError("secret")]
PASSING += [httpx2.ConnectError("secret"), http_error(429), http_error(503), sqlite3.OperationalError()]
LASTING = [ValueError("secret"), TypeError(), KeyError(), PermissionError(), FileNotFoundError()]
LASTING += [NotImplementedError(), http_error(404), HTTPError("", 403, "secret", None, None)]
LASTING += [sqlite3.IntegrityError()]


@pytest.mark.parametrize("error", PASSING + LASTING, ids=lambda error: type(error).__name__)
def test_a_listed_tool_is_retried_only_for_errors_that_can_pass(call, thread, clock, error):
    agent, runs, _ = build(error, retry_tools=["work"], clock=clock)
    *_, result, reply = call(agent.invoke, GO, thread)["messages"]
    assert (len(runs), result.status, reply.text) == (3 if error in PASSING else 1, "error", "以上です")
    assert type(error).__name__ in result.text
    assert "secret" not in result.text


def test_a_tool_that_is_not_listed_runs_once(call, thread):
    agent, runs, _ = build(ConnectionError(), "paid")
    assert (call(agent.invoke, GO, thread)["messages"][-2].status, len(runs)) == ("error", 1)


def test_a_retry_waits_as_asked_and_is_logged(call, thread, clock):
    agent, _, layer = build(
        http_error(429, **{"retry-after": "2"}), "OK", retry_tools="work", jitter=False, clock=clock
    )
    assert (call(agent.invoke, GO, thread)["messages"][-2].text, clock.sleeps) == ("OK", [2])
    assert [(e.kind, e.name, e.reason) for e in layer.log.events()] == [("retry", "work", "HTTPStatusError")]


@pytest.mark.parametrize("retry_on", [KeyError, (KeyError,), lambda error: isinstance(error, KeyError)])
def test_retry_on_replaces_the_default(thread, clock, retry_on):
    agent, runs, _ = build(KeyError(), ConnectionError(), retry_tools="work", retry_on=retry_on, clock=clock)
    agent.invoke(GO, thread)
    assert len(runs) == 2


def test_a_timed_out_tool_has_an_unknown_outcome_and_is_not_run_again(call, thread):
    release = threading.Event()
    agent, runs, _ = build(lambda: release.wait(30), retry_tools="work", tool_timeout=0.2)
    result = call(agent.invoke, GO, thread)["messages"][-2]
    release.set()
    assert (outcome_of(result), len(runs)) == ("unknown", 1)


def test_an_interrupt_passes_and_can_be_resumed(call, thread):
    agent, _, layer = build(lambda: interrupt("OK?"), retry_tools="work", tool_timeout=30)
    assert call(agent.invoke, GO, thread)["__interrupt__"][0].value == "OK?"
    assert call(agent.invoke, Command(resume="はい"), thread)["messages"][-2].text == "はい"
    assert layer.log.events() == []


def test_a_kit_error_passes(call, thread):
    agent, *_ = build(KitError(), retry_tools="work")
    with pytest.raises(KitError):
        call(agent.invoke, GO, thread)


def test_an_approved_call_is_never_retried(call, clock):
    work, runs = make_tool(ConnectionError(), "sent")
    layer = ResilienceMiddleware(retry_tools="work", clock=clock)
    agent = create_email_agent(ScriptedChatModel([tool_call("work"), "以上です"]), [work], middleware=[layer])
    paused = call(invoke_agent, agent, "送って")
    reply = call(resume_agent, agent, "approve", paused.thread_id, approval_id=paused.approvals[0].id)
    assert (len(runs), reply.unknown_outcomes) == (1, ["work"])


@pytest.mark.parametrize(("error", "attempts"), [(http_error(503), 3), (http_error(404), 1), (KeyError(), 1)])
def test_errors_are_told_apart_behind_the_guard(call, clock, error, attempts):
    work, runs = make_tool(error)
    model = ScriptedChatModel([tool_call("work"), "以上です"])
    layer = ResilienceMiddleware(retry_tools="work", clock=clock)
    call(invoke_agent, create_email_agent(model, [work], read_only=["work"], middleware=[layer]), "見て")
    assert len(runs) == attempts
    assert type(error).__name__ in model.calls[-1].last.text
