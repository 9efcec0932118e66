"""Tool calls that a new message left behind."""

from collections.abc import Collection
from typing import Any

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.constants import TASKS

from lc_middleware_kit._graph.ledger import Ledger
from lc_middleware_kit._messages.tool_results import outcome_unknown, tool_messages
from lc_middleware_kit.approval.ids import action_id
from lc_middleware_kit.approval.record import CANCEL, Record

# Between that step and now lie the new input and one checkpoint for each before_* hook.
_LOOK_BACK = 50


async def close_call(ledger: Ledger, message: AIMessage, call: ToolCall) -> tuple[ToolMessage, bool]:
    """A result for a call that has none, and whether this cancelled its approval.

    Cancelling is a claim like any other decision, so it cannot be reported of an action that runs.
    """
    record = Record(ledger, action_id(message, call), await ledger.read())
    if not record.was_asked:
        return outcome_unknown(call, "was stopped before it finished"), False
    is_cancelled = await record.claim({"type": CANCEL})
    return record.report(call), is_cancelled


async def discarded_writes(
    ledger: Ledger, namespace: str, call_ids: Collection[str | None]
) -> list[tuple[str, Any]]:
    """What those of the calls that had finished wrote. New input drops it from state, but it is stored."""
    place: RunnableConfig = {"configurable": {"thread_id": ledger.thread_id, "checkpoint_ns": namespace}}
    for _ in range(_LOOK_BACK):
        saved = await ledger.io.call(ledger.saver.get_tuple, ledger.saver.aget_tuple, place)
        if saved is None:
            break
        if saved.checkpoint["channel_values"].get(TASKS):  # The step after it ran tools.
            writes = saved.pending_writes or []
            finished = {
                task
                for task, channel, value in writes
                if channel == "messages" and any(m.tool_call_id in call_ids for m in tool_messages(value))
            }
            return [(channel, value) for task, channel, value in writes if task in finished]
        if saved.parent_config is None:
            break
        place = saved.parent_config
    return []
