"""Extract nested, validated contacts with a model that never sees them."""

from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from pydantic import BaseModel, EmailStr

from lc_middleware_kit import PIIGuardMiddleware, invoke_agent
from lc_middleware_kit.testing import ModelCall, ScriptedChatModel, tool_call


class Contact(BaseModel):
    surname: str
    email: EmailStr  # Validated on the real address, not on its placeholder.


class Meeting(BaseModel):
    """打ち合わせの議題と出席者。"""

    topic: str
    attendees: list[Contact]


def extract(sent: ModelCall):
    people = zip(sent.placeholders("person_name"), sent.placeholders("email"), strict=True)
    attendees = [{"surname": surname, "email": email} for surname, email in people]
    return tool_call("Meeting", topic="見積もり", attendees=attendees)


model = ScriptedChatModel([extract])
agent = create_agent(model, middleware=[PIIGuardMiddleware()], response_format=ToolStrategy(Meeting))

note = "見積もりの打ち合わせは、田中さん（taro@example.co.jp）と佐藤さん（hanako@example.com）が出席します。"
meeting = invoke_agent(agent, note).structured_response
print("The model saw:", model.calls[0].last.text)
print("You get:", repr(meeting))
