"""Why the controller did not start or finish a run. Each becomes a response with its code."""

from lc_middleware_kit.errors import KitError


class ThreadBusyError(KitError):
    code = "thread_busy"


class ApprovalNotPendingError(KitError):
    code = "approval_not_pending"


class InvalidAnswerError(KitError):
    code = "invalid_answer"


class ApprovalExpiredError(KitError):
    code = "approval_expired"


class ContextMissingError(KitError):
    code = "context_missing"


class LeaseLostError(KitError):
    code = "lease_lost"
