"""What the kit records on a message. It goes in `response_metadata`, which no provider is sent."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from langchain_core.messages import BaseMessage

# The key carries the format's version, since it is stored with its message.
METADATA_KEY = "lc_kit_v1"

Message = TypeVar("Message", bound=BaseMessage)


def kit_metadata(message: BaseMessage) -> Mapping[str, Any]:
    return cast("Mapping[str, Any]", message.response_metadata.get(METADATA_KEY, {}))


def add_metadata(message: Message, **facts: Any) -> Message:
    """Record facts, in place, on a message that is not yet in graph state."""
    message.response_metadata = {
        **message.response_metadata,
        METADATA_KEY: {**kit_metadata(message), **facts},
    }
    return message
