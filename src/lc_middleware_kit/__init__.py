"""LangChain agent middleware for Japanese users: privacy, approvals, resilience, tool selection and a log."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lc_middleware_kit.approval import ApprovalMiddleware
    from lc_middleware_kit.controller import (
        AgentResponse,
        Approval,
        ApprovalRecord,
        StreamEvent,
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
    from lc_middleware_kit.detection import (
        Finding,
        Recognizer,
        TextTooLongError,
        detect_jp_phone,
        detect_my_number,
        detector,
        scan,
    )
    from lc_middleware_kit.errors import ConfigurationError, KitError, LimitReachedError
    from lc_middleware_kit.log import Event, ExecutionLog, ExecutionLogMiddleware
    from lc_middleware_kit.privacy import (
        PIIDetectionError,
        PIIGuardMiddleware,
        UnmaskedRequestError,
        VaultKeyError,
        protect,
    )
    from lc_middleware_kit.resilience import LimitsMiddleware, ResilienceMiddleware
    from lc_middleware_kit.scenarios import (
        check_stack,
        create_email_agent,
        create_resilient_agent,
        create_tool_selector_agent,
        email_stack,
        resilient_stack,
        tool_selector_stack,
    )
    from lc_middleware_kit.selection import LoggingToolSelectorMiddleware, ToolRanker
    from lc_middleware_kit.summary import SummaryMiddleware

__all__ = [
    "AgentResponse",
    "Approval",
    "ApprovalMiddleware",
    "ApprovalRecord",
    "ConfigurationError",
    "Event",
    "ExecutionLog",
    "ExecutionLogMiddleware",
    "Finding",
    "KitError",
    "LimitReachedError",
    "LimitsMiddleware",
    "LoggingToolSelectorMiddleware",
    "PIIDetectionError",
    "PIIGuardMiddleware",
    "Recognizer",
    "ResilienceMiddleware",
    "StreamEvent",
    "SummaryMiddleware",
    "TextTooLongError",
    "ToolRanker",
    "UnmaskedRequestError",
    "VaultKeyError",
    "aapproval_history",
    "aconversation",
    "ainvoke_agent",
    "apending_approvals",
    "approval_history",
    "aresume_agent",
    "astream_agent",
    "astream_resume",
    "check_stack",
    "conversation",
    "create_email_agent",
    "create_resilient_agent",
    "create_tool_selector_agent",
    "detect_jp_phone",
    "detect_my_number",
    "detector",
    "email_stack",
    "invoke_agent",
    "pending_approvals",
    "protect",
    "resilient_stack",
    "resume_agent",
    "scan",
    "stream_agent",
    "stream_resume",
    "tool_selector_stack",
]

# From the bottom up, and only as far as needed, so that `scan` alone does not load LangChain.
_HOMES = (
    "errors",
    "detection",
    "log",
    "privacy",
    "approval",
    "summary",
    "resilience",
    "selection",
    "controller",
    "scenarios",
)

if not TYPE_CHECKING:  # A type checker would take any misspelt name for valid.

    def __getattr__(name: str) -> object:
        for home in _HOMES if name in __all__ else ():
            if (found := getattr(import_module(f"{__name__}.{home}"), name, None)) is not None:
                globals()[name] = found
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
