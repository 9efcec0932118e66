"""Mask the personal data that a model writes by itself, in a stream too."""

from langchain.agents import create_agent

from lc_middleware_kit import PIIGuardMiddleware, stream_agent
from lc_middleware_kit.testing import ScriptedChatModel

# The user's own address comes back. The number, which the model remembered or made up, does not.
model = ScriptedChatModel(
    [lambda sent: f"{sent.placeholders('email')[0]}で承りました。担当者の携帯は090-1234-5678です。"]
)
agent = create_agent(model, middleware=[PIIGuardMiddleware(apply_to_output=True)])

for event in stream_agent(agent, "連絡先はtaro@example.co.jpです"):
    if event.kind == "text":
        print(event.text, end="", flush=True)
print()
