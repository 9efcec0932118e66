"""A person's approval before an action, and at most one run after it."""

from lc_middleware_kit.approval.middleware import ApprovalMiddleware

__all__ = ["ApprovalMiddleware"]
