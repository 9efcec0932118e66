"""The three scenarios, as factories and as plain stacks, and the order that any stack should have."""

from lc_middleware_kit.scenarios.check import check_stack
from lc_middleware_kit.scenarios.factories import (
    create_email_agent,
    create_resilient_agent,
    create_tool_selector_agent,
)
from lc_middleware_kit.scenarios.stacks import email_stack, resilient_stack, tool_selector_stack

__all__ = [
    "check_stack",
    "create_email_agent",
    "create_resilient_agent",
    "create_tool_selector_agent",
    "email_stack",
    "resilient_stack",
    "tool_selector_stack",
]
