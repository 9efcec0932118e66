"""Tells the model that a reviewer edited its call, without showing that line to the user."""

import json
from dataclasses import replace
from typing import Any

from langchain_core.messages import BaseMessage, ToolCall, ToolMessage
from langgraph.types import Command

from lc_middleware_kit._messages.metadata import add_metadata, kit_metadata


def tell_of_edit(result: Any, ran: ToolCall) -> Any:
    """The model's own call stays as it was, so its result must say what really ran."""
    if isinstance(result, ToolMessage) and result.tool_call_id == ran["id"]:
        return prefaced(result, edit_note(ran["args"]))
    if isinstance(result, Command) and isinstance(result.update, dict) and "messages" in result.update:
        return replace(
            result, update={**result.update, "messages": tell_of_edit(result.update["messages"], ran)}
        )
    return [tell_of_edit(item, ran) for item in result] if isinstance(result, list) else result


def edit_note(args: dict[str, Any]) -> str:
    return (
        f"The reviewer edited this call, and it ran with: {json.dumps(args, ensure_ascii=False, default=str)}"
    )


def text_of(message: BaseMessage) -> str:
    """A message's text, without the line that `prefaced` put before it."""
    text = str(message.text)
    return text.partition("\n")[2] if kit_metadata(message).get("is_prefaced") else text


def prefaced(message: ToolMessage, text: str) -> ToolMessage:
    body = message.content
    content = f"{text}\n{body}" if isinstance(body, str) else [{"type": "text", "text": f"{text}\n"}, *body]
    return add_metadata(message.model_copy(update={"content": content}), is_prefaced=True)
