"""A notice does not invite the user to do what they cannot, or to repeat what was done."""

import pytest
from langchain_core.tools import tool

from lc_middleware_kit import create_email_agent, create_resilient_agent, invoke_agent
from lc_middleware_kit.resilience import LimitsMiddleware
from lc_middleware_kit.testing import ScriptedChatModel, tool_call


@tool
def pay() -> str:
    """Pay the bill."""
    return "paid"


@pytest.mark.parametrize(("mode", "words"), [("cancel", "承認してください"), ("keep", "承認を待っています")])
def test_only_a_user_who_approves_is_asked_to(mode, words, call):
    agent = create_email_agent(ScriptedChatModel([tool_call("pay")]), [pay], on_new_message=mode)
    assert words in call(invoke_agent, agent, "払って").message


def test_a_limit_after_a_tool_says_that_something_may_be_done(call):
    model = ScriptedChatModel([tool_call("pay"), "はい"])
    agent = create_resilient_agent(model, [pay], middleware=[LimitsMiddleware(model_calls=1)])
    reply = call(invoke_agent, agent, "払って")
    assert (reply.status, reply.tools_run) == ("limit_reached", ["pay"])
    assert "実行済み" in reply.message
