"""Rewrites every string in messages, content blocks and plain data. What is unchanged is not copied."""

import re
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, fields, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv6Address
from operator import is_
from pathlib import PurePath
from typing import Any
from uuid import UUID

from langchain_core.messages import BaseMessage
from langgraph.types import Send
from pydantic import AnyUrl, BaseModel

from lc_middleware_kit._core.notes import NOTES
from lc_middleware_kit._core.repair import is_thinking
from lc_middleware_kit.privacy.vault import VAULT

_INERT = (type(None), bool, Enum, UUID, time, timedelta, IPv4Address, IPv6Address)
_WRITTEN_AS_TEXT = (str, int, float, Decimal, date, PurePath, AnyUrl)
_KIT_KEYS = frozenset({VAULT, NOTES})
THOUGHTS = frozenset({"reasoning", "reasoning_content", "reasoning_details"})
"""Where some providers put thinking, in `additional_kwargs`."""
_KEPT_EXTRAS = THOUGHTS | {NOTES, "token_usage", "usage", "__gemini_function_call_thought_signatures__"}
_BLOCK_STRUCTURE = frozenset(
    {"type", "index", "tool_use_id", "call_id", "mime_type", "media_type", "cache_control"}
    | {"signature", "encrypted_content", "encrypted_index"}
)
_CALL_STRUCTURE = _BLOCK_STRUCTURE | {"id", "name"}
_MEDIA = frozenset(
    {"image", "image_url", "input_image", "audio", "input_audio", "video", "video_url", "media"}
    | {"file", "input_file", "document", "text-plain", "container_upload"}
)
_TEXT_MIME = re.compile(r"text/|application/(?:[\w.+-]+\+)?(?:json|xml|yaml|x-ndjson)", re.IGNORECASE)
# Such a key is never a value, though a Mr. To is in the vault.
_FIELD_NAME = re.compile(r"[a-z_]+")
_DATA_URL = re.compile(r"data:([^,]*);base64,")


@dataclass(slots=True)
class Rewriter:
    """Applies `text` to every string, with its field's name, and `opaque` to what cannot be read."""

    text: Callable[[str, str | None], str]
    opaque: Callable[[Any], Any] = lambda value: value

    def value(self, value: Any, label: str | None = None) -> Any:
        # The common types come first, by identity: `isinstance` is slow on abstract and pydantic classes.
        kind = type(value)
        if kind is str:
            return self.text(value, label)
        if kind is dict:
            return self._mapping(value)
        if kind is list:
            return self._each(value, lambda item: self.value(item, label))
        if BaseMessage in kind.__mro__:
            return self._message(value)
        if isinstance(value, _INERT):
            return value
        if isinstance(value, tuple | list | set | frozenset | deque):
            items = [self.value(item, label) for item in value]
            return value if all(map(is_, items, value)) else getattr(value, "_make", kind)(items)
        if isinstance(value, _WRITTEN_AS_TEXT):
            written = str(value).removesuffix(".0")
            return value if (rewritten := self.text(written, label)) is written else rewritten
        return self._mapping(value) if isinstance(value, Mapping) else self._object(value)

    def _message(self, message: BaseMessage) -> BaseMessage:
        old = vars(message)
        new = {"content": self._content(old["content"])}
        if old["name"] and old["type"] != "tool":
            new["name"] = self.text(old["name"], "name" if old["type"] == "human" else None)
        for field in ("tool_calls", "invalid_tool_calls"):
            if old.get(field):
                new[field] = self._each(old[field], lambda call: self._mapping(call, _CALL_STRUCTURE))
        for field in ("additional_kwargs", "response_metadata"):
            if old[field] and not _KEPT_EXTRAS.issuperset(old[field]):
                new[field] = self._mapping(old[field], _KEPT_EXTRAS)
        if old.get("artifact") is not None:
            new["artifact"] = self.value(old["artifact"])
        for field, value in new.items():
            if value is not old[field]:
                return message.model_copy(update=new)
        return message

    def _content(self, content: Any) -> Any:
        if type(content) is str:
            return self.text(content, None)
        return self._each(content, self._block) if isinstance(content, list) else self.value(content)

    def _block(self, block: Any) -> Any:
        if not isinstance(block, dict):
            return self.value(block)
        if is_thinking(block):
            return block
        if block.get("type") not in _MEDIA and (_MEDIA.isdisjoint(block) or "type" in block):
            is_call = str(block.get("type")).endswith(("_use", "_call", "_call_chunk"))
            return self._mapping(block, _CALL_STRUCTURE if is_call else _BLOCK_STRUCTURE, self._content)
        readable = self._text_file(block)
        if readable is not None:
            return readable
        withheld = self.opaque(block)
        return block if withheld is block else {"type": "text", "text": withheld}

    def _text_file(self, block: dict[str, Any]) -> Any:
        """A file block with its text rewritten, or None if it does not hold its content as text."""
        for key in ("source", "file"):  # Anthropic and OpenAI nest the file.
            if isinstance(block.get(key), dict):
                file = self._text_file(block[key])
                return file and self._with(block, key, file)
        if "text" in block or "text" in (block.get("source_type"), block.get("type")):
            return self._mapping(block, keep=_BLOCK_STRUCTURE)
        key = next((key for key in ("base64", "data", "file_data") if isinstance(block.get(key), str)), "")
        url = _DATA_URL.match(block[key]) if key else None
        if not key or not _TEXT_MIME.match(
            url[1] if url else block.get("mime_type") or block.get("media_type") or ""
        ):
            return None
        head = url[0] if url else ""
        try:
            text = b64decode(block[key][len(head) :]).decode()
        except ValueError:
            return None
        new = self.text(text, None)
        return self._with(block, key, block[key] if new is text else head + b64encode(new.encode()).decode())

    def _with(self, block: dict[str, Any], key: str, rewritten: Any) -> Any:
        """A block with one field already rewritten, and the rest, such as its file name, rewritten here."""
        rest = self._mapping(block, keep=_BLOCK_STRUCTURE | {key})
        return rest if rewritten is block[key] else {**rest, key: rewritten}

    def _mapping(
        self,
        mapping: Mapping[Any, Any],
        keep: frozenset[str] = _KIT_KEYS,
        nested: Callable[[Any], Any] | None = None,
    ) -> Any:
        new = {}
        for key, item in mapping.items():
            if key in keep:
                new[key] = item
            elif nested and key in ("content", "output"):
                new[key] = nested(item)
            else:
                label = key if isinstance(key, str) else None
                new[key if label and _FIELD_NAME.fullmatch(label) else self.value(key)] = self.value(
                    item, label
                )
        return (
            mapping if all(map(is_, new, mapping)) and all(map(is_, new.values(), mapping.values())) else new
        )

    def _object(self, value: Any) -> Any:
        if isinstance(value, BaseModel):
            old = dict(value)
        elif is_dataclass(value) and not isinstance(value, type):
            old = {field.name: getattr(value, field.name) for field in fields(value)}
        elif isinstance(value, Send):
            old = {"arg": value.arg}
        else:
            return self.opaque(value)
        changes = {name: new for name, item in old.items() if (new := self.value(item, name)) is not item}
        if not changes:
            return value
        if isinstance(value, BaseModel):
            return value.model_copy(update=changes)
        duplicate = copy(value)
        for name, new in changes.items():
            object.__setattr__(duplicate, name, new)  # It may be frozen.
        return duplicate

    @staticmethod
    def _each(items: list[Any], rewrite: Callable[[Any], Any]) -> list[Any]:
        new = [rewrite(item) for item in items]
        return items if all(map(is_, new, items)) else new


def strings_in(value: Any) -> list[str]:
    found: list[str] = []

    def collect(text: str, label: str | None) -> str:
        found.append(text)
        return text

    Rewriter(collect).value(value)
    return found
