"""The three scenarios on a real model. Opt in with LC_KIT_TEST_MODEL_URL, an OpenAI-compatible endpoint.

LC_KIT_TEST_MODEL names the model, and OPENAI_API_KEY is sent if it is set.
"""

import os

import pytest
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from pydantic import EmailStr

from examples.demo import Catalogue
from lc_middleware_kit import (
    ExecutionLog,
    LoggingToolSelectorMiddleware,
    create_email_agent,
    create_resilient_agent,
    create_tool_selector_agent,
    invoke_agent,
    resume_agent,
)
from lc_middleware_kit.testing import LeakCheck, ScriptedChatModel

URL = os.environ.get("LC_KIT_TEST_MODEL_URL")
pytestmark = [pytest.mark.skipif(not URL, reason="needs LC_KIT_TEST_MODEL_URL"), pytest.mark.timeout(1200)]

# A small model on a CPU takes its time.
SLOW = {
    "timeout": 300,
    "system_prompt": "Use a function when one helps. Once you have its result, answer briefly.",
}


@pytest.fixture
def model():
    name, key = os.environ.get("LC_KIT_TEST_MODEL", "local"), os.environ.get("OPENAI_API_KEY", "none")
    return ChatOpenAI(base_url=URL, model=name, api_key=key, temperature=0, max_tokens=120)


@pytest.fixture
def mail(model):
    """Asks for a mail, approves what is drafted, and returns where mail went."""
    outbox = []

    @tool
    def send_email(to: EmailStr, body: str) -> str:
        """Sends an e-mail."""
        outbox.append(to)
        return "Sent."

    def ask(text):
        agent = create_email_agent(model, [send_email], pii_key="fixed, for repeatable placeholders", **SLOW)
        with LeakCheck(["田中", "tanaka"], checkpointer=agent.checkpointer) as check:
            reply = invoke_agent(agent, text, "mail", config=check.config)
            for approval in reply.approvals:
                reply = resume_agent(agent, "approve", "mail", approval_id=approval.id, config=check.config)
        assert reply.status == "success"
        return outbox

    return ask


def test_email(mail):
    assert mail("tanaka@example.jpに「OK」とメールして") == ["tanaka@example.jp"]


def test_email_goes_to_no_wrong_address_when_a_name_stands_beside_it(mail):
    assert mail("田中さん（tanaka@example.jp）に「OK」とメールして") in ([], ["tanaka@example.jp"])


def test_resilient(model):
    attempts = []

    @tool
    def search_web(query: str) -> str:
        """Searches the web."""
        attempts.append(query)
        if len(attempts) == 1:
            raise ConnectionError
        return "1 USD = 148 JPY"

    down = ScriptedChatModel(lambda _: ConnectionError(), model_name="down")
    agent = create_resilient_agent(
        down, [search_web], fallback_models=[model], retry_tools=["search_web"], **SLOW
    )
    reply = invoke_agent(agent, "今日のドル円レートをウェブで検索して")
    assert (reply.status, len(attempts)) == ("success", 2)
    assert "148" in reply.message


def test_tool_selector(model):
    log = ExecutionLog()
    selector = LoggingToolSelectorMiddleware(model=model, always_include=["search"], timeout=300, log=log)
    # The main model is scripted here, since the choice is what this is about.
    main = ScriptedChatModel(lambda _: "はい。")
    agent = create_tool_selector_agent(main, Catalogue().tools, middleware=[selector])
    for text in ("東京の天気は？", "じゃあ大阪は？"):
        invoke_agent(agent, text, "weather")
        assert {"get_weather", "search"} <= set(main.calls[-1].tools)
    assert [event.outcome for event in log.events(kind="selection")] == ["success"] * 2
