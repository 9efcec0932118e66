"""How an approval that outlived its turn gets back into the conversation.

Its call already has a result, which says that it waits. So the kit makes the call again, in a message of
its own, and the real result follows that one.
"""

from collections.abc import Iterator, Sequence
from uuid import uuid4

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolCall

from lc_middleware_kit._messages.metadata import add_metadata, kit_metadata
from lc_middleware_kit._messages.tool_results import outcome_of, tool_messages
from lc_middleware_kit.approval.ids import action_id, new_call_id
from lc_middleware_kit.approval.record import Record, Records

_LEAD_IN = "[Not from the user] A call that was waiting for a reviewer has been settled. Its result follows."


def call_again(record: Record) -> AIMessage:
    call = ToolCall(name=record.tool, args=record.asked["call"]["args"], id=new_call_id())
    return add_metadata(AIMessage("", tool_calls=[call], id=str(uuid4())), approval=record.id)


def expiry_notices(records: Records, messages: Sequence[AnyMessage]) -> Iterator[AnyMessage]:
    """Tell the model of the expired approvals that it was last told are waiting."""
    if not (expired := [record for record in records if record.is_kept and record.has_expired]):
        return
    told = {}
    actions: dict[str | None, str] = {}
    for message in messages:
        if message.type == "ai":
            actions = {call["id"]: action_id(message, call) for call in message.tool_calls}
        for result in tool_messages(message):
            told[actions.get(result.tool_call_id)] = outcome_of(result)
    for record in expired:
        if told.get(record.id) == "waiting":
            yield (again := call_again(record))
            yield record.report(again.tool_calls[0])


def with_lead_ins(messages: list[AnyMessage]) -> list[AnyMessage]:
    """Some providers refuse a call that follows a reply, so a line stands between. It is not stored."""
    places = [
        index
        for index, message in enumerate(messages)
        if message.type == "ai" and "approval" in kit_metadata(message)
        if index == 0 or messages[index - 1].type == "ai"
    ]
    if places:
        messages = list(messages)
    for index in reversed(places):
        source = {"lc_source": "approval"}
        messages.insert(
            index, HumanMessage(_LEAD_IN, id=f"before-{messages[index].id}", additional_kwargs=source)
        )
    return messages
