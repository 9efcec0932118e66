"""What the selector model is asked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AnyMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.tools import BaseTool

from lc_middleware_kit._messages.turns import is_from_user, turn_start

_EARLIER_TURNS = 3
_EARLIER_CHARACTERS = 400
_LATEST_CHARACTERS = 4_000
_DESCRIPTION_CHARACTERS = 300

GUIDANCE = """\
You choose which tools an assistant may use for the user's latest message. Do not answer that message.
Think of every step that it will take. A short follow-up usually needs the same tools as before."""

_FORM = """\
Name at most {limit}, most useful first, spelled as below. Name none if none would help.
Reply with the tool call or with JSON alone: {{"tools": ["first_name", "second_name"]}}

Tools:
{menu}"""


@dataclass(frozen=True)
class Conversation:
    """The recent turns, cut to the size that a choice of tools needs."""

    latest: str
    earlier: list[str]
    """The user's earlier messages, oldest first."""
    transcript: str

    @classmethod
    def of(cls, messages: Sequence[AnyMessage]) -> "Conversation":
        start = turn_start(messages)
        if start < 0:  # Only a summary is left of what the user said.
            start = next((i for i, message in enumerate(messages) if message.type == "human"), -1)
        if start < 0:
            return cls("", [], "")
        earlier: list[str] = []
        lines: list[str] = []
        for message in (messages[index] for index in range(start - 1, -1, -1)):
            if message.type == "human":
                text = _clip(message.text, _EARLIER_CHARACTERS)
                lines.append(f"User: {text}")
                if is_from_user(message):
                    earlier.append(text)
                if len(earlier) == _EARLIER_TURNS:
                    break
            elif message.type == "ai":
                used = ", ".join(call["name"] for call in message.tool_calls)
                line = f"Assistant used: {used}" if used else f"Assistant: {message.text}"
                if line not in lines[-1:]:
                    lines.append(_clip(line, _EARLIER_CHARACTERS))
        transcript = _clip("\n".join(reversed(lines)), _LATEST_CHARACTERS)
        return cls(_clip(messages[start].text, _LATEST_CHARACTERS), earlier[::-1], transcript)


def question(
    guidance: str, conversation: Conversation, menu: Sequence[BaseTool], given: Collection[str], limit: int
) -> list[BaseMessage]:
    """The constant part comes first, for prompt caches. A small model would repeat an assistant's turn."""
    lines = [f"- {tool.name}: {_clip(tool.description, _DESCRIPTION_CHARACTERS)}" for tool in menu]
    if given:
        lines.append(f"\nThe assistant already has: {', '.join(given)}")
    form = _FORM.format(limit=limit, menu="\n".join(lines))
    ask = conversation.latest
    if conversation.transcript:
        earlier = f"Earlier in the conversation:\n{conversation.transcript}"
        ask = f"{earlier}\n\nChoose the tools for this message:\n{ask}"
    return [SystemMessage(f"{guidance}\n{form}"), HumanMessage(ask)]


def answer_form(menu: Sequence[BaseTool]) -> dict[str, Any]:
    """A tool to answer through, named and shaped like the stock selector's. It is never forced."""
    names = {"type": "array", "items": {"type": "string", "enum": [tool.name for tool in menu]}}
    return {
        "type": "function",
        "function": {
            "name": "ToolSelectionResponse",
            "description": "Give the names of the chosen tools, most useful first.",
            "parameters": {"type": "object", "properties": {"tools": names}, "required": ["tools"]},
        },
    }


def _clip(text: str, size: int) -> str:
    """Keep both ends: a request stands before or after a pasted document."""
    text = text.strip()
    return text if len(text) <= size else f"{text[: size // 2]}\n…\n{text[-size // 2 :]}"
