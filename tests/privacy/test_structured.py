import json
from datetime import date

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel, EmailStr, Field

from lc_middleware_kit import PIIGuardMiddleware, invoke_agent, protect
from lc_middleware_kit.testing import LeakCheck, ScriptedChatModel, tool_call

EMAIL = "taro@example.co.jp"
TEXT = f"田中さん（{EMAIL}、生年月日: 1985-04-12）"


class Contact(BaseModel):
    name: str = Field(max_length=4)
    email: EmailStr
    born: date


class Contacts(BaseModel):
    people: list[Contact]


EXPECTED = Contacts(people=[Contact(name="田中", email=EMAIL, born=date(1985, 4, 12))])


def extracted(sent, **changes):
    name, email, born = (sent.placeholders(kind)[0] for kind in ("person_name", "email", "date_of_birth"))
    return {"people": [{"name": name, "email": email, "born": born, **changes}]}


def by_tool(sent, **changes):
    return tool_call("Contacts", **extracted(sent, **changes))


def build(script, response_format, **options):
    model = ScriptedChatModel(script)
    middleware = [PIIGuardMiddleware(**options)]
    return create_agent(
        model, middleware=middleware, response_format=response_format, checkpointer=InMemorySaver()
    ), model


@pytest.mark.parametrize(
    ("response_format", "step"),
    [
        (Contacts, by_tool),
        (ToolStrategy(Contacts), by_tool),
        (ToolStrategy(Contacts, handle_errors=False), by_tool),
        (ProviderStrategy(Contacts), lambda sent: json.dumps(extracted(sent))),
    ],
)
def test_is_validated_on_real_values_that_are_never_stored(call, thread, response_format, step):
    agent, _ = build(step, response_format)
    with LeakCheck([EMAIL, "田中", "1985-04", "1985, 4"], checkpointer=agent.checkpointer) as check:
        assert call(invoke_agent, agent, TEXT, config=check.config).structured_response == EXPECTED
        assert (
            call(protect(agent).invoke, {"messages": [TEXT]}, {**thread, **check.config})[
                "structured_response"
            ]
            == EXPECTED
        )
    assert call(agent.invoke, {"messages": [TEXT]}, thread)["structured_response"] == EXPECTED


def test_a_real_mistake_is_reported_without_blaming_the_placeholders(call):
    agent, model = build([lambda sent: by_tool(sent, born="不明"), by_tool], ToolStrategy(Contacts))
    reply = call(invoke_agent, agent, TEXT)
    assert (reply.structured_response, reply.tools_run) == (EXPECTED, [])
    assert "people.0.born" in model.calls[1].last.text
    assert "email" not in model.calls[1].last.text


def test_apply_to_output_covers_it():
    schema = {"title": "Note", "type": "object", "properties": {"text": {"type": "string"}}}
    agent, _ = build([tool_call("Note", text=f"窓口は{EMAIL}")], ToolStrategy(schema), apply_to_output=True)
    assert invoke_agent(agent, "メモして").structured_response == {"text": "窓口は[REDACTED_EMAIL]"}
