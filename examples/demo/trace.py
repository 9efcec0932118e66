"""A turn from three sides: the user's, the model's and the tools'."""

import json
from dataclasses import dataclass, field
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.outputs import LLMResult

from .toolbox import Toolbox


@dataclass
class Step:
    """The user's message, or one reply of a model with all that came of it."""

    user: list[str] = field(default_factory=list)
    model: list[tuple[str, str]] = field(default_factory=list)
    """Each text, after `saw` or `wrote`."""
    tools: list[str] = field(default_factory=list)


class Trace(BaseCallbackHandler):
    """Hears what every model is sent and what it writes, as any tracer would. Use one for each turn."""

    def __init__(self, toolbox: Toolbox) -> None:
        self.steps = [Step()]
        self._toolbox = toolbox
        self._attempts_seen = len(toolbox.received)

    def on_chat_model_start(self, serialized: Any, messages: list[list[BaseMessage]], **kwargs: Any) -> None:
        self.collect_tools()
        [request] = messages
        start = max((index for index, m in enumerate(request) if m.type in ("ai", "system")), default=-1)
        step = self.steps[-1]
        if not any(verb == "saw" for verb, _ in step.model):  # A retry sends the same again.
            step.model += [("saw", _readable(message.text)) for message in request[start + 1 :]]

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        reply = response.generations[0][0].message
        texts = [str(reply.text), *(signature(call["name"], call["args"]) for call in reply.tool_calls)]
        self.steps.append(Step(model=[("wrote", text) for text in texts if text]))

    def collect_tools(self) -> None:
        """Take in the attempts that the tools have noted since the last look."""
        attempts = self._toolbox.received[self._attempts_seen :]
        self._attempts_seen += len(attempts)
        self.steps[-1].tools += [signature(name, args) for name, args in attempts]


def signature(name: str, args: dict[str, Any]) -> str:
    if len(args) < 2:
        return f"{name}({_fields(args)})"
    return "\n".join([f"{name}:", *(_fields({key: value}) for key, value in args.items())])


def _readable(text: str) -> str:
    """A tool's JSON without its quotes and escapes."""
    try:
        data = json.loads(text)
    except ValueError:
        return text
    return _fields(data) if isinstance(data, dict) else text


def _fields(data: Any) -> str:
    if isinstance(data, dict):
        return ", ".join(f"{name}={_fields(value)}" for name, value in data.items())
    if isinstance(data, list):
        return f"[{'; '.join(map(_fields, data))}]"
    return " ".join(str(data).split())
