"""Token counts that need no tokenizer and are about right for Japanese.

The usual four characters a token holds for English words only. Tokenizers spend about one token on
each kana or kanji, and nearly as much on digits and punctuation, which JSON is full of.
"""

import math
import string

from langchain_core.messages import AIMessage, BaseMessage

from lc_middleware_kit._messages.thinking import is_thinking

_WORD_BYTES = (string.ascii_letters + " ").encode()
_PER_WORD_CHARACTER = 0.22
_PER_SYMBOL = 0.7
_PER_EXTRA_BYTE = 0.5  # In UTF-8 a kana or kanji has two bytes more than an ASCII character.
_PER_MESSAGE = 4
_PER_ATTACHMENT = 1_500
_TOOL_CALLS = frozenset({"tool_use", "tool_call", "function_call"})  # Repeated in `tool_calls`.
_OPAQUE = frozenset({"id", "index", "extras"})
_ATTACHMENTS = frozenset(
    {"image", "image_url", "input_image", "audio", "input_audio", "video", "file", "input_file", "document"}
)


def count_text(text: str) -> int:
    """Estimate the tokens of a text."""
    plain = text.encode("ascii", "ignore")
    symbols = len(plain.translate(None, _WORD_BYTES))
    extra_bytes = len(text.encode(errors="surrogatepass")) - len(text)
    return math.ceil(
        (len(plain) - symbols) * _PER_WORD_CHARACTER + symbols * _PER_SYMBOL + extra_bytes * _PER_EXTRA_BYTE
    )


def count_message(message: BaseMessage) -> int:
    """Estimate the tokens of a message, with its thinking, attachments and tool calls."""
    text, attachments = readable(message, thinking=True)
    return _PER_MESSAGE + count_text(text) + attachments * _PER_ATTACHMENT


def readable(message: BaseMessage, *, thinking: bool = False) -> tuple[str, int]:
    """What a model reads in a message: its text with any tool calls, and the number of attachments."""
    parts: list[str] = []
    attachments = 0
    for block in [message.content] if isinstance(message.content, str) else message.content:
        if isinstance(block, str):
            parts.append(block)
        elif isinstance(block.get("text"), str):
            parts.append(block["text"])
        elif is_thinking(block):
            parts.append(str(block.get("thinking") or block.get("reasoning") or "") if thinking else "")
        elif (source := block.get("source")) and isinstance(source, dict) and source.get("type") == "text":
            parts.append(source["data"])
        elif block.get("type") in _ATTACHMENTS:
            attachments += 1
        elif block.get("type") not in _TOOL_CALLS:
            parts.append(str({key: value for key, value in block.items() if key not in _OPAQUE}))
    if isinstance(message, AIMessage):
        parts += [f"{call['name']}({call['args']})" for call in message.tool_calls]
    return "\n".join(filter(None, parts)), attachments
