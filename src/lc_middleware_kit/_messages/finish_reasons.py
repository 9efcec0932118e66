"""How a model's reply ended, whatever its client calls that."""

from langchain_core.messages import AIMessage

_KEYS = ("normalized_finish_reason", "finish_reason", "stop_reason", "stopReason", "done_reason", "status")


def finish_reasons(reply: AIMessage) -> set[str]:
    """Every finish reason that the reply gives, in lower case."""
    return {str(ending).lower() for ending in map(reply.response_metadata.get, _KEYS) if ending}


def is_refusal(reply: AIMessage) -> bool:
    """Whether the model, or its provider's filter, declined to answer."""
    blocks = () if isinstance(reply.content, str) else reply.content
    return (
        not finish_reasons(reply).isdisjoint(("refusal", "content_filter"))
        or bool(reply.additional_kwargs.get("refusal"))
        or any(isinstance(block, dict) and block.get("type") == "refusal" for block in blocks)
    )
