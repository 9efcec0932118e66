"""Personal data enters graph state as placeholders, and comes back only for tools and the caller."""

from lc_middleware_kit.errors import VaultKeyError
from lc_middleware_kit.privacy.errors import PIIDetectionError, UnmaskedRequestError
from lc_middleware_kit.privacy.guard import PIIGuardMiddleware
from lc_middleware_kit.privacy.protect import protect
from lc_middleware_kit.privacy.scoped_vault import ScopedVault

__all__ = [
    "PIIDetectionError",
    "PIIGuardMiddleware",
    "ScopedVault",
    "UnmaskedRequestError",
    "VaultKeyError",
    "protect",
]
