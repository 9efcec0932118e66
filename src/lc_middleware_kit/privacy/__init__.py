"""Personal data enters graph state as placeholders, and comes back only for tools and the caller."""

from lc_middleware_kit.privacy.boundary import protect
from lc_middleware_kit.privacy.errors import PIIDetectionError, VaultKeyError
from lc_middleware_kit.privacy.guard import PIIGuardMiddleware

__all__ = ["PIIDetectionError", "PIIGuardMiddleware", "VaultKeyError", "protect"]
