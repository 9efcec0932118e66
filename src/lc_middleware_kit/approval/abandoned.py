"""What becomes of the tool calls and approvals that a new message leaves behind.

The controller does this before it starts a turn, and the approval layer does it for direct calls.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, RemoveMessage, ToolCall, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.constants import TASKS
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from lc_middleware_kit._graph.ledger import Ledger
from lc_middleware_kit._messages.open_calls import close_open_calls, open_calls
from lc_middleware_kit._messages.tool_results import outcome_unknown, result_for, tool_messages
from lc_middleware_kit.approval.decisions import DECISIONS
from lc_middleware_kit.approval.ids import action_id
from lc_middleware_kit.approval.kept import expiry_notices
from lc_middleware_kit.approval.record import Asked, Records

# Between that step and now lie the new input and one checkpoint for each before_* hook.
_LOOK_BACK = 50


async def settle(
    records: Records,
    messages: list[AnyMessage],
    *,
    keeps: bool,
    is_nested: bool = False,
    finished: Mapping[str, ToolMessage] | None = None,
    is_gated: Callable[[str], bool] = lambda _: False,
) -> list[BaseMessage]:
    """Keep or cancel what waits, and return the update to `messages` that gives every call its result.

    Args:
        records: The thread's actions.
        messages: The history.
        keeps: Approvals go on waiting.
        is_nested: The history is a subgraph's, which has no say in the thread's other approvals.
        finished: By action id, results that are not in the history.
        is_gated: Whether a tool cannot have begun without leaving a record.
    """
    left = {action_id(message, call): call for _, message, call in open_calls(messages)}
    await records.read()
    if unrecorded := [action for action in left if action not in records]:
        old = await records.version_1()
        for action in unrecorded:
            asked = Asked(call=left[action], allowed=list(DECISIONS), order="0")
            await records.recover(action, asked, old, was_asked=False)
    for record in records:
        if record.outcome not in ("waiting", "expired") or (is_nested and record.id not in left):
            continue
        if record.is_open and record.is_kept:
            continue
        if record.is_open and keeps and not is_nested and record.id in left:
            await record.keep()
        else:
            await record.close()

    def result(message: AIMessage, call: ToolCall) -> ToolMessage:
        action = action_id(message, call)
        if finished and action in finished:
            return finished[action]
        if action in records:
            return records[action].report(call)
        if is_gated(call["name"]):
            return result_for(call, "cancelled", "Not run: the turn was stopped before this call began.")
        return outcome_unknown(call, "was stopped before it finished")

    closed = close_open_calls(messages, result)
    end = len(closed)
    while end and closed[end - 1].type == "human":
        end -= 1
    return _update(messages, [*closed[:end], *expiry_notices(records, closed), *closed[end:]])


def _update(old: list[AnyMessage], new: list[AnyMessage]) -> list[BaseMessage]:
    if all(first is second for first, second in zip(old, new, strict=False)):
        return list(new[len(old) :])
    return [RemoveMessage(REMOVE_ALL_MESSAGES), *new]  # The reducer cannot insert.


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
