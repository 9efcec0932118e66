import asyncio
import subprocess
import sys

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

import lc_middleware_kit
from lc_middleware_kit import ConfigurationError, create_resilient_agent, invoke_agent
from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, iterate_sync, run_sync
from lc_middleware_kit._messages.open_calls import close_open_calls
from lc_middleware_kit._messages.thinking import drop_thinking
from lc_middleware_kit.testing import ScriptedChatModel

PUBLIC = """
    AgentResponse Approval ApprovalMiddleware ApprovalRecord
    ConfigurationError Event ExecutionLog ExecutionLogMiddleware
    Finding KitError LimitReachedError LimitsMiddleware LoggingToolSelectorMiddleware PIIDetectionError
    PIIGuardMiddleware Recognizer ResilienceMiddleware StreamEvent SummaryMiddleware TextTooLongError
    ToolRanker UnmaskedRequestError VaultKeyError aapproval_history aconversation
    ainvoke_agent apending_approvals approval_history aresume_agent astream_agent
    astream_resume check_stack conversation create_email_agent create_resilient_agent
    create_tool_selector_agent detect_jp_phone detect_my_number detector email_stack invoke_agent
    pending_approvals protect resilient_stack resume_agent scan stream_agent stream_resume
    tool_selector_stack
"""


def test_the_top_level_is_pinned():
    assert sorted(lc_middleware_kit.__all__) == PUBLIC.split()


def test_importing_loads_no_dictionary_provider_or_extra():
    code = "import sys; from lc_middleware_kit import *; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = {"sudachipy", "phonenumbers", "anthropic", "openai", "prometheus_client", "genai_prices"}
    assert loaded & heavy == set()


def test_scanning_alone_does_not_load_langchain():
    code = "import sys, lc_middleware_kit as kit; print(len(kit.scan('a@example.com')), *sys.modules)"
    found, *loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert (found, "langchain_core" in loaded) == ("1", False)


def test_a_blocking_coroutine_may_not_wait_for_a_loop():
    with pytest.raises(RuntimeError, match="BLOCKING"):
        run_sync(ASYNC.call(print, asyncio.sleep, 0))


def test_leaving_an_iteration_closes_its_source():
    closed = []

    def source():
        try:
            yield from range(3)
        finally:
            closed.append(True)

    items = iterate_sync(BLOCKING.iterate(source, None))
    assert next(items) == 0
    items.close()
    assert closed == [True]


def test_an_open_call_is_answered_in_place_even_if_its_id_is_used_again():
    calls = [{"name": "a", "args": {}, "id": "1"}, {"name": "b", "args": {}, "id": "2"}]
    first = [AIMessage("", tool_calls=calls), ToolMessage("済", tool_call_id="1"), HumanMessage("次")]
    second = [AIMessage("", tool_calls=calls[1:]), ToolMessage("済", tool_call_id="2")]
    repaired = close_open_calls([*first, *second])
    assert [getattr(message, "tool_call_id", None) for message in repaired] == [
        None,
        "1",
        "2",
        None,
        None,
        "2",
    ]
    assert [m.content for m in close_open_calls(repaired)] == [m.content for m in repaired]


def test_dropping_thinking_leaves_no_empty_message():
    thinking, text = {"type": "thinking", "thinking": "…"}, {"type": "text", "text": "はい"}
    assert drop_thinking([AIMessage([thinking]), AIMessage([thinking, text])]) == [AIMessage([text])]


def test_a_private_name_that_moves_breaks_only_its_feature(monkeypatch):
    monkeypatch.delattr("langchain.agents.middleware.model_fallback._sanitize_request_for_fallback")
    down, spare = ScriptedChatModel(lambda _: ConnectionError()), ScriptedChatModel(lambda _: "はい")
    assert invoke_agent(create_resilient_agent(spare, []), "やあ").message == "はい"
    with pytest.raises(ConfigurationError, match=r"A fallback model needs .* langchain 1\..* langgraph 1\."):
        invoke_agent(create_resilient_agent(down, [], fallback_models=[spare]), "やあ")
