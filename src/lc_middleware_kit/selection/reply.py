"""Reads tool names from a selector model's reply, in whichever form it chose to give them."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import islice

from langchain_core.messages import AIMessage

_MAX_CHARACTERS = 20_000
_MAX_JSON_STARTS = 50
_MAX_DEPTH = 6
_ITEM_BREAK = re.compile(r"[\n,、;/・]| and ")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])?\s*(?:(?:selected |chosen )?tools?\s*:)?", re.IGNORECASE)
_REMARK = re.compile(r":| - |\(")
_WRAPPING = " \t\r`*\"'「」『』[]{}.。"
_TERM = re.compile(r"[`\"'「]([^`\"'「」\s]+)|([A-Za-z0-9_]+(?:[-.][A-Za-z0-9_]+)*)")


def read_names(reply: AIMessage, known: Collection[str]) -> list[str] | None:
    """The known names in a reply, in its order. Empty if it chose none, and None if it is nonsense."""
    chose_none = False
    for said in _readings(reply):
        if not all(name in known for name in said):
            by_spelling = {_fold(name): name for name in known}
            said = [name if name in known else by_spelling.get(_fold(name), "") for name in said]
        if names := list(dict.fromkeys(filter(None, said))):
            return names
        chose_none = chose_none or not said
    return [] if chose_none else None


def _readings(reply: AIMessage) -> Iterator[list[str]]:
    """The lists that a reply may mean, likeliest first. Only a choice of no tools is empty."""
    if reply.tool_calls:
        # A small model may call the tool that it means, instead of naming it.
        listed = [(call["name"], _listed(call["args"].get("tools"))) for call in reply.tool_calls]
        yield [name for called, names in listed for name in ([called] if names is None else names)]
        return
    text = "\n".join([reply.text, *(call["args"] or "" for call in reply.invalid_tool_calls)])
    text = unicodedata.normalize("NFKC", text.rpartition("</think>")[2][:_MAX_CHARACTERS]).strip()
    # The last one first, since a model may begin by repeating the example.
    answers = [names for value in _json_in(text) if (names := _listed(value)) is not None]
    yield from reversed(answers)
    if not answers and (words := _from_prose(text)):
        yield words


def _json_in(text: str) -> Iterator[object]:
    """The objects and lists in a text. A bare empty list counts only as the whole reply."""
    end = 0
    for start in islice(re.finditer(r"[{\[]", text), _MAX_JSON_STARTS):
        if start.start() >= end:
            try:
                value, end = json.JSONDecoder().raw_decode(text, start.start())
            except (ValueError, RecursionError):
                continue
            if value or text == "[]":
                yield value


def _listed(value: object, depth: int = 0) -> list[str] | None:
    if depth > _MAX_DEPTH:
        return None
    if isinstance(value, str):
        inner = next(_json_in(value), None)
        return _ITEM_BREAK.split(value) if inner is None else _listed(inner, depth + 1)
    if isinstance(value, list):
        names = [name for item in value for name in _listed(item, depth + 1) or ()]
        return names if names or not value else None
    if isinstance(value, dict):
        if "tools" in value:
            return _listed(value["tools"], depth + 1)
        # A tool call that the server left as text, or a tool with its arguments.
        if (inner_names := _listed(value.get("arguments"), depth + 1)) is not None:
            return inner_names
        return _listed(value.get("name"), depth + 1)
    return None


def _from_prose(text: str) -> list[str]:
    """Items of a list, and words that look like names. "I cannot search for that" chooses nothing."""
    said = []
    for item in _ITEM_BREAK.split(text):
        said.append(_REMARK.split(_BULLET.sub("", item), maxsplit=1)[0])
        terms = _TERM.findall(item)
        is_english = sum(_is_plain(word) for _, word in terms) > 1 and item.isascii()
        said += [quoted or word for quoted, word in terms if quoted or not (is_english and _is_plain(word))]
    return said


def _is_plain(word: str) -> bool:
    return word.isalpha() and word[1:] == word[1:].lower()


def _fold(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).strip(_WRAPPING).casefold().removeprefix("functions.")
    return re.sub(r"[-\s]", "_", plain)
