"""Masking and restoring by hand, outside any agent."""

from typing import Any, TypeVar, cast

from lc_middleware_kit.errors import VaultKeyError
from lc_middleware_kit.log import ExecutionLog
from lc_middleware_kit.masking.policy import Policy
from lc_middleware_kit.masking.vault import Vault, as_batch
from lc_middleware_kit.privacy.session import RunState, Session

T = TypeVar("T")

# The format's version.
_PREFIX = "lc_kit_vault_v2:"


class ScopedVault:
    """The values of one scope, such as a ticket, and their placeholders. It is thread-safe.

    Get one from `PIIGuardMiddleware.vault`.
    """

    def __init__(self, vault: Vault, policy: Policy, log: ExecutionLog, sealed: str | None = None) -> None:
        self._vault, self._policy, self._log = vault, policy, log
        if sealed is not None:
            if not isinstance(sealed, str) or not sealed.startswith(_PREFIX):
                raise VaultKeyError("sealed is not what seal() returns in this release or an earlier one.")
            vault.load(vault.keyring.open(sealed.removeprefix(_PREFIX), vault.scope)[0], is_new=True)

    def mask(self, value: T) -> T:
        """A copy of a text or of any data, with placeholders for its personal data.

        Raises:
            PIIDetectionError: It holds a type that is blocked, or an object that cannot be read.
        """
        return cast("T", self._session().scrub(value, "data"))

    def restore(self, value: T) -> T:
        """A copy of a text or of any data, with this vault's values back in it."""
        return cast("T", self._session().restorer.data(value))

    def seal(self) -> str:
        """All that the vault holds, encrypted under the newest key, for `vault(scope, sealed=...)`."""
        rows: dict[str, Any] = self._vault.new_rows()  # It has no store, so none was ever marked as saved.
        return _PREFIX + self._vault.keyring.seal(as_batch(rows), self._vault.scope)

    def _session(self) -> Session:
        return Session(self._policy, self._log, RunState(self._vault, None), False, None)
