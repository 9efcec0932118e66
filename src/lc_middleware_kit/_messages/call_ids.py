"""Tool-call ids that every provider accepts: each used once, and none too long."""

import re
from collections import defaultdict
from hashlib import sha256
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage

_CALL_BLOCKS = {
    "tool_use": "id",
    "tool_call": "id",
    "function_call": "call_id",
    "custom_tool_call": "call_id",
}
_GEMINI_SIGNATURES = "__gemini_function_call_thought_signatures__"

_Renames = defaultdict[str | None, list[str]]
"""For each id of one reply, what its calls are named now, in order."""


def with_valid_call_ids(messages: list[AnyMessage], valid: re.Pattern[str]) -> list[AnyMessage]:
    """Rename each call whose id is taken or not `valid`, and its result. The same list if there is none.

    A new id depends only on what precedes it, so a request keeps its prefix from step to step.
    """
    ids = [call["id"] or "" for message in messages if message.type == "ai" for call in message.tool_calls]
    if len(set(ids)) == len(ids) and all(map(valid.fullmatch, ids)):
        return messages
    taken: set[str] = set()
    waiting: _Renames = defaultdict(list)
    renamed: list[AnyMessage] = []
    for message in messages:
        if message.type == "ai":
            names = [_free_id(call["id"] or "", valid, taken) for call in message.tool_calls]
            waiting = _renames(message, names)
            message = _renamed(message, names)
        elif message.type == "tool" and waiting[message.tool_call_id]:
            message = message.model_copy(update={"tool_call_id": waiting[message.tool_call_id].pop(0)})
        renamed.append(message)
    return renamed


def _free_id(given: str, valid: re.Pattern[str], taken: set[str]) -> str:
    if given in taken or not valid.fullmatch(given):
        # Nine letters and digits is the one form that Mistral's templates take too.
        given = sha256(f"{len(taken)}:{given}".encode(errors="replace")).hexdigest()[:9]
    taken.add(given)
    return given


def _renames(reply: AIMessage, names: list[str]) -> _Renames:
    renames: _Renames = defaultdict(list)
    for call, name in zip(reply.tool_calls, names, strict=True):
        renames[call["id"]].append(name)
    return renames


def _renamed(reply: AIMessage, names: list[str]) -> AIMessage:
    if names == [call["id"] for call in reply.tool_calls]:
        return reply
    renames = _renames(reply, names)
    extras = {key: value for key, value in reply.additional_kwargs.items() if key != "tool_calls"}
    if signatures := extras.get(_GEMINI_SIGNATURES):
        extras[_GEMINI_SIGNATURES] = {new: value for old, value in signatures.items() for new in renames[old]}

    def block(given: Any) -> Any:
        key = isinstance(given, dict) and _CALL_BLOCKS.get(given.get("type", ""))
        return {**given, key: renames[given[key]].pop(0)} if key and renames[given.get(key)] else given

    update = {
        "tool_calls": [{**call, "id": name} for call, name in zip(reply.tool_calls, names, strict=True)],
        "content": reply.content if isinstance(reply.content, str) else list(map(block, reply.content)),
        "additional_kwargs": extras,
    }
    return reply.model_copy(update=update)
