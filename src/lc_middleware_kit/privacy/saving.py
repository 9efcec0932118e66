"""Gets the values that a tool call found into the checkpoint."""

from dataclasses import replace
from typing import Any, cast
from uuid import uuid4

from langchain.agents.middleware import ToolCallRequest
from langchain_core.messages import ToolMessage
from langgraph.types import Command

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.layer import (
    ToolResult,
)
from lc_middleware_kit._core.turn import graph_namespace
from lc_middleware_kit._core.upstream import checkpointer_of
from lc_middleware_kit.privacy.vault import VAULT


def with_vault(result: ToolResult, update: dict[str, Any]) -> ToolResult:
    if not update:
        return result
    if isinstance(result, ToolMessage):
        return Command(update={"messages": [result], **update})
    if isinstance(result, Command) and isinstance(result.update, dict):
        return replace(result, update={**result.update, **update})
    results = result if isinstance(result, list) else [result]  # A tool node takes a list too.
    return cast("ToolResult", [*results, Command(update=update)])


async def save_aside(update: dict[str, Any], request: ToolCallRequest, io: IO) -> None:
    """Store new values beside the checkpoint: a paused task writes no state, yet its interrupt needs them."""
    config, info = request.runtime.config, request.runtime.execution_info
    if update and info and (saver := checkpointer_of(config)):
        place = {
            "thread_id": info.thread_id,
            "checkpoint_ns": graph_namespace(config),
            "checkpoint_id": info.checkpoint_id,
        }
        task = f"{VAULT}/{uuid4().hex}"
        await io.call(
            saver.put_writes, saver.aput_writes, {"configurable": place}, list(update.items()), task
        )
