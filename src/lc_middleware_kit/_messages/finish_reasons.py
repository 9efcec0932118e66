"""How a model's reply ended, whatever its client calls that."""

from typing import Any

from langchain_core.messages import AIMessage

from lc_middleware_kit._messages.thinking import is_thinking

_KEYS = ("normalized_finish_reason", "finish_reason", "stop_reason", "stopReason", "done_reason", "status")
# LangChain's own names come first. The rest are for clients that do not set `normalized_finish_reason`.
_REFUSED = ("refusal", "content_filter", "safety", "guardrail_intervened")
_CUT = ("length", "context_exceeded", "max_tokens", "model_context_window_exceeded")
_MALFORMED = ("malformed_function_call", "malformed_tool_use", "unexpected_tool_call")


def finish_reasons(reply: AIMessage) -> set[str]:
    """Every finish reason that the reply gives, in lower case."""
    about = reply.response_metadata
    return {str(about[key]).lower() for key in about.keys() & _KEYS}


def is_refusal(reply: AIMessage) -> bool:
    """Whether the model, or its provider's filter, declined to answer."""
    blocks = () if isinstance(reply.content, str) else reply.content
    return (
        not finish_reasons(reply).isdisjoint(_REFUSED)
        or bool(reply.additional_kwargs.get("refusal"))
        or bool((reply.response_metadata.get("prompt_feedback") or {}).get("block_reason"))
        or any(isinstance(block, dict) and block.get("type") == "refusal" for block in blocks)
    )


def is_truncated(reply: AIMessage) -> bool:
    """Whether the reply stopped at the token limit, or at the end of the context window."""
    return not finish_reasons(reply).isdisjoint(_CUT)


def has_broken_call(reply: AIMessage) -> bool:
    """Whether the model began a tool call that is malformed, or that may have been cut off."""
    return (
        bool(reply.invalid_tool_calls)
        or not finish_reasons(reply).isdisjoint(_MALFORMED)
        or (bool(reply.tool_calls) and is_truncated(reply))
    )


def is_empty(reply: AIMessage) -> bool:
    """Whether the reply holds nothing but white space and thinking."""
    if reply.tool_calls or reply.invalid_tool_calls:
        return False
    blocks = [reply.content] if isinstance(reply.content, str) else reply.content
    return not any(map(_says_something, blocks)) and not reply.additional_kwargs.get("audio")


def _says_something(block: str | dict[str, Any]) -> bool:
    if isinstance(block, str):
        return bool(block.strip())
    return bool((block.get("text") or "").strip()) if block.get("type") == "text" else not is_thinking(block)
