"""Rewrites every string in messages, content blocks and plain data. What is unchanged is not copied."""

import re
import sys
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, fields, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv6Address
from numbers import Integral
from operator import is_
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any, cast
from uuid import UUID

from langchain_core.messages import BaseMessage
from langgraph.types import Send
from pydantic import AnyUrl, BaseModel

from lc_middleware_kit._graph.state import KEY_PREFIX
from lc_middleware_kit._messages.metadata import METADATA_KEY
from lc_middleware_kit._messages.thinking import drop_thinking, is_thinking
from lc_middleware_kit.privacy.attachments import (
    MEDIA,
    attachment_in,
    fields_in,
    is_file_block,
    with_text_rewritten,
)
from lc_middleware_kit.privacy.citations import with_moved_annotations, with_moved_grounding
from lc_middleware_kit.privacy.objects import is_pandas

_INERT = (type(None), bool, Enum, UUID, time, timedelta)
_SCALARS = (Integral, float, Decimal, date, PurePath, AnyUrl, IPv4Address, IPv6Address)
# Where some providers put thinking, in `additional_kwargs`.
_THOUGHTS = frozenset({"reasoning", "reasoning_content", "reasoning_details"})
_KEPT_EXTRAS = _THOUGHTS | {
    METADATA_KEY,
    "token_usage",
    "usage",
    "model_name",
    "model_provider",
    "finish_reason",
    "__gemini_function_call_thought_signatures__",
}
_BLOCK_STRUCTURE = frozenset(
    {"type", "index", "tool_use_id", "tool_call_id", "call_id", "mime_type", "media_type", "cache_control"}
    | {"signature", "encrypted_content", "encrypted_index"}
)
_CALL_STRUCTURE = _BLOCK_STRUCTURE | {"id", "name"}
_NESTED_BLOCKS = ("content", "output", "citations", "annotations")
# Such a key is never a value, though a Mr. To is in the vault.
_FIELD_NAME = re.compile(r"[a-z_]+")


@dataclass(slots=True)
class Rewriter:
    """Walks any data. A field's label is its key, after that of its parent: `Account.Name`.

    Attributes:
        text: Applied to every string, with its label.
        opaque: Applied to what cannot be read.
        scalar: Applied to numbers, dates and the like, with their labels.
        message: Applied to every message, in place of `sent` and `extras`.
        file: Applied to every block that carries a file, or its address. It may give text for the block.
    """

    text: Callable[[str, str | None], Any]
    opaque: Callable[[Any], Any] = lambda value: value
    scalar: Callable[[Any, str | None], Any] = lambda value, _: value
    message: Callable[["Rewriter", BaseMessage], BaseMessage] = lambda self, given: self.extras(
        self.sent(given)
    )
    file: Callable[[dict[str, Any]], Any] | None = None

    def value(self, value: Any, label: str | None = None) -> Any:
        # The common types come first, by identity: `isinstance` is slow on abstract and pydantic classes.
        kind = type(value)
        if kind is str:
            return self.text(value, label)
        if kind is dict:
            is_file = self.file and is_file_block(value)
            return self._file(value) if is_file else self._mapping(value, parent=label)
        if kind is list:
            return self._each(value, lambda item: self.value(item, label))
        if BaseMessage in kind.__mro__:
            return self.message(self, value)
        if isinstance(value, _INERT):
            return value
        if isinstance(value, tuple | list | set | frozenset | deque):
            labels = getattr(value, "_fields", [label] * len(value))
            items = list(map(self.value, value, labels))
            return value if all(map(is_, items, value)) else getattr(value, "_make", kind)(items)
        if isinstance(value, str):
            return self.text(value, label)
        if isinstance(value, _SCALARS):
            return self.scalar(value, label)
        return (
            self._mapping(value, parent=label) if isinstance(value, Mapping) else self._object(value, label)
        )

    def sent(self, message: BaseMessage) -> BaseMessage:
        """Rewrite what a provider is sent of a message."""
        old = vars(message)
        new = {"content": self._content(old["content"])}
        if old["name"] and old["type"] == "human":
            new["name"] = self.text(old["name"], "name")
        for field in ("tool_calls", "invalid_tool_calls"):
            if old.get(field):
                new[field] = self._each(old[field], lambda call: self._mapping(call, _CALL_STRUCTURE))
        if old["additional_kwargs"]:
            new["additional_kwargs"] = self._mapping(old["additional_kwargs"], _KEPT_EXTRAS)
        rewritten = _updated(message, new)
        if new["content"] is not old["content"] and old["response_metadata"].get("grounding_metadata"):
            rewritten.response_metadata = with_moved_grounding(
                old["response_metadata"], message.text, rewritten.text
            )
        return rewritten

    def extras(self, message: BaseMessage) -> BaseMessage:
        """Rewrite what is only stored with a message."""
        old, new = vars(message), {}
        if not _KEPT_EXTRAS.issuperset(old["response_metadata"]):
            new["response_metadata"] = self._mapping(old["response_metadata"], _KEPT_EXTRAS)
        if old.get("artifact") is not None:
            new["artifact"] = self.value(old["artifact"])
        return _updated(message, new)

    def _content(self, content: Any) -> Any:
        if type(content) is str:
            return self.text(content, None)
        if isinstance(content, list):
            return self._each(content, self._block)
        # The result of a provider's own tool holds one block, and a fetched page must stay a document.
        kind = str(content.get("type")) if isinstance(content, dict) else ""
        if kind != "document" and not kind.endswith("_result"):
            return self.value(content)
        if (block := self._block(content))["type"] == kind:
            return block
        return {"type": kind, "source": {"type": "text", "media_type": "text/plain", "data": block["text"]}}

    def _block(self, block: Any) -> Any:
        if not isinstance(block, dict):
            return self.value(block)
        if is_thinking(block):
            return block
        if block.get("type") not in MEDIA and (MEDIA.isdisjoint(block) or "type" in block):
            is_call = str(block.get("type")).endswith(("_use", "_call", "_call_chunk"))
            keep = _CALL_STRUCTURE if is_call else _BLOCK_STRUCTURE
            return with_moved_annotations(block, self._mapping(block, keep, self._content))
        if attachment_in(block) is None:
            source = block.get("source")
            if isinstance(source, dict) and source.get("type") == "content":  # Anthropic's, made of blocks.
                rest, inner = self._mapping(block, _BLOCK_STRUCTURE | {"source"}), self._block(source)
                return rest if inner is source else {**rest, "source": inner}
            if any("text" in f or "text" in (f.get("source_type"), f.get("type")) for f in fields_in(block)):
                return self._mapping(block, _BLOCK_STRUCTURE)
        return self._file(block)

    def _file(self, block: dict[str, Any]) -> Any:
        if self.file is None:
            return with_text_rewritten(block, self.text)
        if (text := self.file(block)) is block:
            return block
        cache = {key: block[key] for key in ("cache_control",) if key in block}
        return {"type": "text", "text": text, **cache}

    def _mapping(
        self,
        mapping: Mapping[Any, Any],
        keep: frozenset[str] = frozenset(),
        nested: Callable[[Any], Any] | None = None,
        parent: str | None = None,
    ) -> Any:
        new = {}
        for key, item in mapping.items():
            if key in keep or (type(key) is str and key.startswith(KEY_PREFIX)):
                new[key] = item
            elif nested and key in _NESTED_BLOCKS:
                new[key] = nested(item)
            elif nested and key == "extras" and type(item) is dict:
                new[key] = self._mapping(item, _BLOCK_STRUCTURE)
            else:
                is_field = isinstance(key, str) and _FIELD_NAME.fullmatch(key)
                new[key if is_field else self.value(key)] = self.value(item, _label(parent, key))
        if all(map(is_, new, mapping)) and all(map(is_, new.values(), mapping.values())):
            return mapping
        if type(mapping) is dict or not isinstance(mapping, dict):
            return new
        same_kind = copy(mapping)
        same_kind.clear()
        for key, item in new.items():
            same_kind[key] = item
        return same_kind

    def _object(self, value: Any, label: str | None) -> Any:
        if isinstance(value, bytes) and b"\0" not in value:
            with suppress(UnicodeDecodeError):
                new = self.text(text := value.decode(), label)
                return value if new is text else str(new).encode()
        if is_pandas(value, "DataFrame", "Series", "Index"):
            return self._pandas(value, label)
        if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.ndarray):
            # Fractions are vectors and measurements, which are many and are nobody's.
            cells = [] if value.dtype.kind in "fcb" else value.tolist()
            new = self.value(cells, label)
            return value if new is cells else numpy.array(new)
        if isinstance(value, BaseModel):
            old = dict(value)
        elif isinstance(value, SimpleNamespace):
            old = vars(value)
        elif is_dataclass(value) and not isinstance(value, type):
            old = {field.name: getattr(value, field.name) for field in fields(value)}
        elif isinstance(value, Send):
            old = {"arg": value.arg}
        else:
            return self.opaque(value)
        changes = {
            name: new
            for name, item in old.items()
            if (new := self.value(item, _label(label, name))) is not item
        }
        if not changes:
            return value
        if isinstance(value, BaseModel):
            return value.model_copy(update=changes)
        duplicate = copy(value)
        for name, new in changes.items():
            object.__setattr__(duplicate, name, new)  # It may be frozen.
        return duplicate

    def _pandas(self, value: Any, label: str | None) -> Any:
        """A frame is rewritten a column at a time, under the column's name."""
        if is_pandas(value, "DataFrame"):
            names, old = list(value.columns), [column.tolist() for _, column in value.items()]
        else:
            names, old = [value.name], [value.tolist()]
        new = [self.value(cells, _label(label, name)) for name, cells in zip(names, old, strict=True)]
        if (
            not is_pandas(value, "Index") and value.index.dtype.kind == "O"
        ):  # A row of a frame has its labels there.
            new = [self._by_row(*cells, value.index) for cells in zip(old, new, strict=True)]
        if is_pandas(value, "Index"):
            return value if new[0] is old[0] else sys.modules["pandas"].Index(new[0], name=value.name)
        index = self._pandas(value.index, None)
        heading = value.columns if is_pandas(value, "DataFrame") else names
        titles = self.value(heading)
        if index is value.index and titles is heading and all(map(is_, new, old)):
            return value
        if is_pandas(value, "Series"):
            return type(value)(new[0], index, name=titles[0])
        frame = value.set_axis(index).set_axis(titles, axis=1).copy()
        for position, cells in enumerate(new):
            if cells is not old[position]:
                frame.isetitem(position, type(value)({0: cells}, index)[0].array)
        return frame

    def _by_row(self, old: list[Any], new: list[Any], rows: Any) -> list[Any]:
        cells = [
            self.value(cell, _label(None, row)) if cell is given else cell
            for given, cell, row in zip(old, new, rows, strict=True)
        ]
        return old if all(map(is_, cells, old)) else cells

    @staticmethod
    def _each(items: list[Any], rewrite: Callable[[Any], Any]) -> list[Any]:
        new = [rewrite(item) for item in items]
        return items if all(map(is_, new, items)) else new


def _label(parent: str | None, key: object) -> str | None:
    """The rows of a table may have numbers for keys, and then its column is still their label."""
    if not isinstance(key, str) or key.isdecimal():
        return parent
    return f"{parent.rpartition('.')[2]}.{key}" if parent else key


def _updated(message: BaseMessage, new: dict[str, Any]) -> BaseMessage:
    for field, value in new.items():
        if value is not vars(message)[field]:
            return message.model_copy(update=new)
    return message


def strings_in(value: Any, walk: Callable[[Rewriter, Any], Any] = Rewriter.value) -> list[str]:
    found: list[str] = []

    def collect(text: str, label: str | None) -> str:
        found.append(text)
        return text

    walk(Rewriter(collect), value)
    return found


def thoughts_in(message: BaseMessage) -> list[Any]:
    """The readable thinking of a message, which a rewriter leaves alone."""
    blocks: list[Any] = (
        list(filter(is_thinking, message.content)) if isinstance(message.content, list) else []
    )
    return [
        *(block.get("thinking") or block.get("reasoning") or block.get("summary") or "" for block in blocks),
        *(value for key, value in message.additional_kwargs.items() if key in _THOUGHTS),
    ]


def without_thoughts(message: Any) -> BaseMessage:
    extras = {key: value for key, value in message.additional_kwargs.items() if key not in _THOUGHTS}
    content = kept[0].content if (kept := drop_thinking([message])) else ""
    return cast("BaseMessage", message.model_copy(update={"content": content, "additional_kwargs": extras}))
