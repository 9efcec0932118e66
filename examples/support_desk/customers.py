"""What a customer can do: talk, and read the conversation again."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Header, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent
from langchain.messages import AnyMessage
from pydantic import BaseModel, StringConstraints

from lc_middleware_kit import StreamEvent, aconversation, apending_approvals, astream_agent

router = APIRouter(tags=["customers"])

# The other fields of a response are for the developer.
SHOWN = {
    "status": True,
    "message": True,
    "approvals": True,
    "error": {"code"},
    "unknown_outcomes": True,
    "truncated": True,
}


def for_customer(event: StreamEvent) -> str:
    if not (response := event.response):
        return event.model_dump_json(exclude={"kind"}, exclude_defaults=True)
    if response.status == "pending_approval":
        response.message = "返金のご依頼を承りました。担当者の確認をお待ちください。"
    return response.model_dump_json(include=SHOWN)


# --8<-- [start:api]
class Message(BaseModel):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]


def own_thread(chat: UUID, x_user_id: Annotated[str, Header(pattern=r"^[\w.-]{1,64}$")]) -> str:
    """Whoever can name a thread can read its real values. Put your real authentication here."""
    return f"{x_user_id}:{chat}"


Thread = Annotated[str, Depends(own_thread)]


@router.post("/chats/{chat}/messages", response_class=EventSourceResponse)
async def say(request: Request, thread: Thread, message: Message) -> AsyncIterator[ServerSentEvent]:
    # Closing the stream frees the thread at once when the client hangs up.
    async with aclosing(astream_agent(request.state.agent, message.text, thread)) as events:
        async for event in events:
            yield ServerSentEvent(event=event.kind, raw_data=for_customer(event))
            # --8<-- [end:api]


def is_shown(message: AnyMessage) -> bool:
    if message.type == "tool":  # After a hang-up, a refund's result is the only sign that it was made.
        return (message.name, message.status) == ("refund", "success")
    return bool(message.text)


@router.get("/chats/{chat}")
async def read(request: Request, thread: Thread):
    """What was said and what waits, for a client that reloads or that waits for a reviewer."""
    messages = await aconversation(request.state.agent, thread)
    return {
        "messages": [{"role": m.type, "text": m.text} for m in messages if is_shown(m)],
        "approvals": await apending_approvals(request.state.agent, thread),
    }
