"""Teach the guard two types of your own: one by pattern, one by function."""

import re

from langchain.agents import create_agent

from lc_middleware_kit import PIIGuardMiddleware, Recognizer, invoke_agent
from lc_middleware_kit.testing import ScriptedChatModel


def find_projects(text: str) -> list[tuple[int, int]]:
    """Anything that gives (start, end) pairs will do, an NER model included."""
    return [match.span() for match in re.finditer("ハヤブサ計画|ツバメ計画", text)]


guard = PIIGuardMiddleware(
    recognizers=[
        Recognizer("employee_id", pattern="EMP-[0-9]{6}"),  # Finds it in full width too.
        Recognizer("project", function=find_projects),
    ],
    policy={"project": "redact"},  # Gone for good. The default is a placeholder, which comes back.
)
model = ScriptedChatModel([lambda sent: f"{sent.placeholders('employee_id')[0]}の異動ですね。"])
agent = create_agent(model, middleware=[guard])

reply = invoke_agent(agent, "ＥＭＰ－００４２１７をハヤブサ計画に異動させたい")
print("The model saw:", model.calls[0].last.text)
print("The user sees:", reply.message)
