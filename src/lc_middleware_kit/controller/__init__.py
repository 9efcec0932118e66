"""Run a turn, answer an approval, stream, and read a thread, all with typed results."""

from lc_middleware_kit.controller.api import (
    aapproval_history,
    aconversation,
    ainvoke_agent,
    apending_approvals,
    approval_history,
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
from lc_middleware_kit.controller.response import (
    AgentResponse,
    Approval,
    ApprovalRecord,
    Failure,
    Pause,
    StreamEvent,
)

__all__ = [
    "AgentResponse",
    "Approval",
    "ApprovalRecord",
    "Failure",
    "Pause",
    "StreamEvent",
    "aapproval_history",
    "aconversation",
    "ainvoke_agent",
    "apending_approvals",
    "approval_history",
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
