"""Run a turn, answer an approval, stream, and read a thread, all with typed results."""

from lc_middleware_kit.controller.api import (
    aconversation,
    ainvoke_agent,
    apending_approvals,
    aresume_agent,
    astream_agent,
    astream_resume,
    conversation,
    invoke_agent,
    pending_approvals,
    resume_agent,
    stream_agent,
    stream_resume,
)
from lc_middleware_kit.controller.response import AgentResponse, Approval, Failure, Pause, StreamEvent

__all__ = [
    "AgentResponse",
    "Approval",
    "Failure",
    "Pause",
    "StreamEvent",
    "aconversation",
    "ainvoke_agent",
    "apending_approvals",
    "aresume_agent",
    "astream_agent",
    "astream_resume",
    "conversation",
    "invoke_agent",
    "pending_approvals",
    "resume_agent",
    "stream_agent",
    "stream_resume",
]
