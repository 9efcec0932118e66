"""Small parts for tests of one layer among others."""

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AIMessage, HumanMessage


class Around(AgentMiddleware):
    """Somebody else's middleware: changes a model's request, or acts after its reply."""

    def __init__(self, before=lambda request: request, after=lambda: None):
        self.before, self.after = before, after

    def wrap_model_call(self, request, handler):
        response = handler(self.before(request))
        self.after()
        return response

    async def awrap_model_call(self, request, handler):
        response = await handler(self.before(request))
        self.after()
        return response


def say(content):
    return {"messages": [HumanMessage(content)]}


def thinking(thought, text="はい"):
    """A reply with a signed thinking block."""
    said = [{"type": "text", "text": text}] if text else []
    return AIMessage([{"type": "thinking", "thinking": thought, "signature": "signed"}, *said])


def thoughts(messages):
    blocks = [block for message in messages if isinstance(message.content, list) for block in message.content]
    return [block["thinking"] for block in blocks if block["type"] == "thinking"]
