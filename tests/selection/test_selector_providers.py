"""The selector with the real provider clients."""

import pytest
from langchain.agents import create_agent

from lc_middleware_kit import LoggingToolSelectorMiddleware, create_tool_selector_agent, invoke_agent
from lc_middleware_kit.testing import tool_call
from tests.layers import say
from tests.provider_server import HANG, Fault, ProviderServer, Reply
from tests.selection.test_selector import ALL, catalogue, make_tools


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
@pytest.mark.parametrize(
    ("steps", "offered", "outcome"),
    [
        ([tool_call("ToolSelectionResponse", tools=["translate"])], ["translate"], "success"),
        (['```json\n{"tools": ["translate"]}\n```'], ["translate"], "success"),
        ([Fault(400, message="This model does not support tools."), "translate"], ["translate"], "success"),
        ([Fault(529)], ALL, "fallback"),
        ([HANG], ALL, "fallback"),
    ],
    ids=["call", "text", "no tools", "outage", "hang"],
)
def test_unforced_and_never_retried(call, provider, steps, offered, outcome):
    with ProviderServer(list(steps)) as small, ProviderServer("はい") as large:
        timeout = 0.3 if steps == [HANG] else 30
        selector = LoggingToolSelectorMiddleware(model=getattr(small, provider)(), timeout=timeout)
        agent = create_agent(getattr(large, provider)(), make_tools(), middleware=[selector])
        assert call(agent.invoke, {"messages": ["予定は？"]})["messages"][-1].text == "はい"

    assert len(small.requests) <= len(steps)
    assert not any("tool_choice" in request.body for request in small.requests)
    assert large.requests[0].tools == offered
    assert [event.outcome for event in selector.log.events()] == [outcome]


@pytest.mark.parametrize(("provider", "count"), [("anthropic", 150), ("openai", 128)])
def test_a_fallback_fits_the_providers_limit(provider, count):
    with ProviderServer([Fault(529), "はい"]) as server:
        selector = LoggingToolSelectorMiddleware()
        agent = create_agent(getattr(server, provider)(), make_tools(catalogue(150)), middleware=[selector])
        agent.invoke(say("zzz"))
    assert len(server.requests[1].tools) == count
    assert selector.log.events()[0].reason.endswith(",truncated") == (count == 128)


def test_claude_is_sent_thinking_only_under_the_tools_that_it_was_made_for(call):
    steps = ["search", Reply(thinking="考え", calls=[tool_call("search")]), "はい", "translate", "はい"]
    with ProviderServer(steps) as server:
        agent = create_tool_selector_agent(server.anthropic(), make_tools())
        for text in ["調べて", "訳して"]:
            assert call(invoke_agent, agent, text, "1").message == "はい"
    assert ["考え" in request.text for request in server.requests] == [False, False, True, False, False]
