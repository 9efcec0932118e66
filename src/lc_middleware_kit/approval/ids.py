"""Ids that tell one action from another, which models do not always give."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, ToolCall

from lc_middleware_kit._messages.tool_results import asked_again


def action_id(message: BaseMessage, call: ToolCall) -> str:
    """Names a call as state holds it, in the form of an interrupt id. A changed call is a new action."""
    if kept := asked_again([message]):
        return kept
    identity = json.dumps([message.id, call["id"], call["name"], call["args"]], sort_keys=True, default=str)
    return blake2b(identity.encode(), digest_size=16).hexdigest()


def locate(messages: Sequence[BaseMessage], running: ToolCall) -> tuple[str, int]:
    """The id of a call that is being run, which middleware may have changed, and its place in the reply."""
    author = next(message for message in reversed(messages) if isinstance(message, AIMessage))
    places = [index for index, call in enumerate(author.tool_calls) if call["id"] == running["id"]]
    if len(places) == 1:
        return action_id(author, author.tool_calls[places[0]]), places[0]
    return action_id(author, running), 0


def new_call_id() -> str:
    return f"call_{uuid4().hex[:24]}"


def make_ids_distinct(reply: AIMessage, history: Sequence[BaseMessage]) -> None:
    """Some servers repeat ids. A reply would then overwrite an older one, and a result answer two calls."""
    if any(message.id == reply.id for message in history):
        reply.id = str(uuid4())
    blocks = [block for block in reply.content if isinstance(block, dict) and block.get("type") == "tool_use"]
    seen = {None, ""}
    for index, call in enumerate(reply.tool_calls):
        if call["id"] in seen:
            call["id"] = new_call_id()
            if index < len(blocks):
                blocks[index]["id"] = call["id"]
        seen.add(call["id"])
