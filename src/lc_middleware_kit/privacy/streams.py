"""Restores a token stream, wherever it is cut, holding back only what may be half a placeholder."""

import re
from collections.abc import Callable
from typing import Any

from langchain_core.messages import AIMessageChunk

from lc_middleware_kit._placeholders import narrow, unfinished_pattern
from lc_middleware_kit._text import Edit, splice
from lc_middleware_kit.masking.policy import mark
from lc_middleware_kit.privacy.restorer import Restorer
from lc_middleware_kit.privacy.session import Session

_SENTENCE_END = re.compile(r"[。！？\n]|(?<=[a-z]{4})[.!?] (?=[A-Z])")
# A label or a table's header may stand this far before its value.
_CONTEXT = 2000
_LONGEST_PLACEHOLDER = 120


class StreamRestorer:
    """Restores one text that arrives in pieces. It keeps what came before, which may have opened a URL.

    Args:
        restorer: Puts the values back.
        types: The types of the placeholders that the text may hold.
        invented_in: Gives the edits that mark a text's made-up placeholders.
    """

    def __init__(
        self,
        restorer: Restorer,
        types: frozenset[str],
        invented_in: Callable[[str], list[Edit]] = lambda _: [],
    ) -> None:
        self._restorer = restorer
        self._unfinished = unfinished_pattern(types | restorer.vault.types)
        self._invented_in = invented_in
        self._text = ""
        self._sent = 0

    def feed(self, piece: str, *, is_last: bool = False) -> str:
        self._text = text = self._text + piece
        start, held = self._sent, text[self._sent :]
        cut = len(text) if is_last else self._unfinished_from(start)
        edits: list[Edit] = []
        if cut > start and (any(self._restorer.vault.placeholders_in(held)) or self._invented_in(held)):
            marks = self._invented_in(text)
            values = (
                e for e in self._restorer.edits(text) if not any(a < e[1] and e[0] < b for a, b, _ in marks)
            )
            edits = sorted([*values, *marks])
            for begin, end, _ in edits:
                if begin < cut < end:  # The end of a whole placeholder only looked like the start of another.
                    cut = self._unfinished_from(end)
            if not is_last and (link := self._restorer.unfinished_link(text)) is not None:
                cut = max(start, min(cut, link))
        self._sent = cut
        return _spliced(text, edits, start, cut) if cut > start else ""

    def _unfinished_from(self, earliest: int) -> int:
        """Where a placeholder that runs past the end of the text could begin."""
        start = max(earliest, len(self._text) - _LONGEST_PLACEHOLDER)
        match = self._unfinished.search(narrow(self._text[start:]))
        return start + match.start() if match else len(self._text)


class OutputMasker:
    """Masks what the model writes by itself, a sentence at a time, as a value has no end until then."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._context = ""
        self._held = ""

    def feed(self, piece: str, *, is_last: bool = False) -> str:
        searched = max(0, len(self._held) - 2)
        self._held += piece
        ends = [match.end() for match in _SENTENCE_END.finditer(self._held, searched)]
        cut = len(self._held) if is_last else max(ends, default=0)
        if not cut:
            return ""
        text, start = self._context + self._held[:cut], len(self._context)
        self._context, self._held = text[-_CONTEXT:], self._held[cut:]
        # The guard logs these values when it masks the whole reply.
        hits = self._session.scrubber("output").hits(text)
        return _spliced(
            text, [(a, b, mark(kind, text[a:b], action)) for a, b, kind, action, _ in hits], start, len(text)
        )


def _spliced(text: str, edits: list[Edit], start: int, end: int) -> str:
    """One part of a text, with the edits that fall in it."""
    return splice(
        text[start:end], ((max(a - start, 0), b - start, new) for a, b, new in edits if b > start and a < end)
    )


class MessageRestorer:
    """Restores the chunks of one model reply: its text and its tool calls' arguments, never its thinking."""

    def __init__(self, session: Session, *, mask_output: bool) -> None:
        self._restorer = session.restorer
        self._masker = OutputMasker(session) if mask_output else None
        self._types = session.policy.types
        self._text = StreamRestorer(session.restorer, self._types, session.invented_in)
        self._text_block: dict[str, Any] | None = None
        self._arguments: dict[int | None, StreamRestorer] = {}

    def restore(self, chunk: AIMessageChunk) -> AIMessageChunk:
        is_last = chunk.chunk_position == "last"
        content: Any
        if isinstance(chunk.content, str) and (chunk.content or self._text_block is None):
            content = self._feed(chunk.content, is_last=is_last)
        else:
            content = [new for block in chunk.content for new in self._blocks(block)]
            content += self._end_text() if is_last else []
        calls = [
            {**call, "args": self._feed_arguments(call["index"], call["args"])}
            for call in chunk.tool_call_chunks
        ]
        if is_last:
            rests = {index: restorer.feed("", is_last=True) for index, restorer in self._arguments.items()}
            calls += [
                {"name": None, "id": None, "index": index, "args": rest}
                for index, rest in rests.items()
                if rest
            ]
        if not calls:
            return chunk.model_copy(update={"content": content or chunk.content[:0]})
        fields = {name: value for name, value in chunk if name not in ("tool_calls", "invalid_tool_calls")}
        return AIMessageChunk(
            **{**fields, "content": content or chunk.content[:0], "tool_call_chunks": calls}
        )

    def _blocks(self, block: Any) -> list[Any]:
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        is_text = block.get("type") == "text" and "text" in block
        is_same = self._text_block is not None and self._text_block.get("index") == block.get("index")
        ended = [] if is_same else self._end_text()
        if not is_text:
            return [*ended, block]
        self._text_block = {key: block[key] for key in ("type", "index") if key in block}
        return [*ended, {**block, "text": self._feed(block["text"])}]

    def _end_text(self) -> list[Any]:
        block, self._text_block = self._text_block, None
        rest = self._feed("", is_last=True)
        return [{**(block or {"type": "text"}), "text": rest}] if rest else []

    def _feed(self, piece: str, *, is_last: bool = False) -> str:
        masked = self._masker.feed(piece, is_last=is_last) if self._masker else piece
        return self._text.feed(masked, is_last=is_last)

    def _feed_arguments(self, index: int | None, piece: str | None) -> str | None:
        if index not in self._arguments:
            self._arguments[index] = StreamRestorer(self._restorer, self._types)
        return piece and self._arguments[index].feed(piece)
