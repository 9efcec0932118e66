"""Runs an action that has been claimed, and records how it ended."""

from contextlib import suppress
from typing import Any

from langchain.agents.middleware import ToolCallRequest
from langchain_core.messages import ToolCall
from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphBubbleUp, GraphInterrupt, ParentCommand, is_invalid_resume

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._messages.tool_results import (
    as_approved,
    as_unasked,
    outcome_of,
    outcome_unknown,
    tool_messages,
)
from lc_middleware_kit._middleware.base import CallTool, ToolResult
from lc_middleware_kit._middleware.tool_proxy import ToolProxy
from lc_middleware_kit._tracebacks import error_kind, log_crash
from lc_middleware_kit.approval.edits import tell_of_edit
from lc_middleware_kit.approval.record import PAUSED, UNASKED, Record
from lc_middleware_kit.errors import KitError

# The output is kept in case its checkpoint is never written. Every later action reads it, so it is short.
_LONGEST_OUTPUT = 2_000


class OnceTool(ToolProxy):
    """A tool that no layer inside the approval can run again."""

    has_run: bool = False

    async def _call(self, call: ToolCall, config: RunnableConfig, io: IO) -> Any:
        if self.has_run:
            return outcome_unknown(call, "failed")
        self.has_run = True
        return await super()._call(call, config, io)


async def run_once(request: ToolCallRequest, call: CallTool, record: Record, io: IO) -> ToolResult:
    mark = as_unasked if record.decided_as == UNASKED else as_approved
    action = mark({**request.tool_call, "args": record.args})
    tool = OnceTool.around(request.tool) if request.tool else None
    try:
        result = await call(request.override(tool_call=action, tool=tool))  # type: ignore[arg-type]
    except Exception as error:
        if isinstance(error, GraphInterrupt) or is_invalid_resume(error):
            await record.note_end(PAUSED)
            raise
        if isinstance(error, GraphBubbleUp | KitError):
            await record.note_end("success" if isinstance(error, ParentCommand) else "unknown")
            raise
        log_crash(error, record.records.ledger.thread_id, record.tool)
        result = outcome_unknown(action, f"failed with {error_kind(error)}")
    own = next((m for m in tool_messages(result) if m.tool_call_id == action["id"]), None)
    output = None
    if tool and own and len(own.text) <= _LONGEST_OUTPUT:
        with suppress(Exception):
            output = await tool.storable(str(own.text), io)
    outcome = outcome_of(own) if own else "success"
    await record.note_end(outcome if tool else "invalid", output)
    return tell_of_edit(result, action) if record.decided_as == "edit" else result
