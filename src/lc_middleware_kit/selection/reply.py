"""Reads tool names from a selector model's reply, in whichever form it chose to give them."""

import json
import re
import unicodedata
from collections.abc import Collection
from itertools import islice

from langchain_core.messages import AIMessage

_MAX_CHARACTERS = 20_000
_MAX_JSON_STARTS = 50
_ITEM_BREAK = re.compile(r"[\n,、;/・]| and ")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])?\s*(?:(?:selected |chosen )?tools?\s*:)?", re.IGNORECASE)
_REMARK = re.compile(r":| - |\(")
_WRAPPING = " \t\r`*\"'「」『』[]{}.。"
_WORD = re.compile(r"([`\"'「*]?)([A-Za-z0-9_]+(?:[-.][A-Za-z0-9_]+)*)")


def read_names(reply: AIMessage, known: Collection[str]) -> list[str] | None:
    """The known names in a reply, in its order. Empty if it chose none, and None if it is nonsense."""
    by_spelling = {_fold(name): name for name in known}
    said = _from_calls(reply)
    if said is None:
        text = reply.text or " ".join(call["args"] or "" for call in reply.invalid_tool_calls)
        text = unicodedata.normalize("NFKC", text.rpartition("</think>")[2][:_MAX_CHARACTERS])
        said = _from_json(text)
        if said is None:
            said = _from_prose(text) or [""]
    found = [name if name in known else by_spelling.get(_fold(name)) for name in said]
    names = list(dict.fromkeys(name for name in found if name))
    return names if names or not said else None


def _fold(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).strip(_WRAPPING).casefold().removeprefix("functions.")
    return re.sub(r"[-\s]", "_", plain)


def _from_calls(reply: AIMessage) -> list[str] | None:
    """A small model may call the tool that it means, instead of naming it."""
    if not reply.tool_calls:
        return None
    listed = [(call["name"], _listed(call["args"].get("tools"))) for call in reply.tool_calls]
    return [name for called, names in listed for name in ([called] if names is None else names)]


def _from_json(text: str) -> list[str] | None:
    """The last answer wins, since a model may first repeat the example."""
    answer, end = None, 0
    for start in islice(re.finditer(r"[{\[]", text), _MAX_JSON_STARTS):
        if start.start() >= end:
            try:
                value, end = json.JSONDecoder().raw_decode(text, start.start())
            except (ValueError, RecursionError):
                continue
            if (names := _listed(value)) is not None:
                answer = names
    return answer


def _listed(value: object) -> list[str] | None:
    if isinstance(value, str):
        names = _from_json(value)
        return _ITEM_BREAK.split(value) if names is None else names
    if isinstance(value, list):
        names = [name for item in value for name in _listed(item) or ()]
        return names if names or not value else None
    if isinstance(value, dict):
        # `arguments` and `name` are a tool call that the server left as text.
        for key in ("tools", "selected_tools", "tool", "arguments", "parameters", "name"):
            if (names := _listed(value.get(key))) is not None:
                return names
    return None


def _from_prose(text: str) -> list[str]:
    """Items of a list, and words that look like names. "I cannot search for that" chooses nothing."""
    said = []
    for item in _ITEM_BREAK.split(text):
        said.append(_REMARK.split(_BULLET.sub("", item), maxsplit=1)[0])
        said += [
            word
            for quote, word in _WORD.findall(item)
            if quote or not (word.isalpha() and word[1:].islower())
        ]
    return said
