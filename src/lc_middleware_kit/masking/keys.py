"""The guard's secrets: sealing what the vault stores, and hashing values into codes."""

import hmac
import os
import re
import secrets
from base64 import b64decode, b64encode
from collections.abc import Sequence

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from lc_middleware_kit.errors import ConfigurationError, VaultKeyError

KEY_VARIABLE = "LC_KIT_PII_KEY"

_FORMAT = "1"
_NONCE_BYTES = 12
_SHORTEST_KEY = 32
# What secret managers and shells leave behind when they have not been run.
_REFERENCE = re.compile(
    r"[a-z][\w+.-]*://|arn:aws|projects/[^/]+/secrets/|vault:|@Microsoft\.KeyVault\(|\$[{(]|\{\{|\$[A-Z_]+$|<.*>$"
)


class Keyring:
    """Seals under the newest key, and opens under any."""

    def __init__(self, key: str | Sequence[str] | None) -> None:
        given = (os.environ.get(KEY_VARIABLE) or None) if key is None else key
        self.is_random = given is None
        texts = (
            [secrets.token_hex(32)] if given is None else [given] if isinstance(given, str) else list(given)
        )
        if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
            raise ConfigurationError(
                "key must be a non-empty string, or a list of them with the newest first."
            )
        is_reference = _REFERENCE.match(newest := texts[0].strip())
        if is_reference or len(newest) < _SHORTEST_KEY:
            fault = (
                "a reference that was not resolved"
                if is_reference
                else f"under {_SHORTEST_KEY} characters long"
            )
            raise ConfigurationError(
                f"{KEY_VARIABLE if key is None else 'key'} is {fault}, so anyone could guess it. Make a key "
                'with: python -c "import secrets; print(secrets.token_urlsafe(32))". '
                "Threads that were sealed under this one still open with key=[new, old]."
            )
        self._ciphers = [AESGCM(_derive(text, b"vault")) for text in texts]
        self._hash_key = _derive(texts[0], b"placeholders")

    def matches(self, other: "Keyring") -> bool:
        return self._hash_key == other._hash_key

    def digest(self, data: bytes) -> bytes:
        return hmac.digest(self._hash_key, data, "sha256")

    def seal(self, plain: bytes, thread: bytes) -> str:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return f"{_FORMAT}:{b64encode(nonce + self._ciphers[0].encrypt(nonce, plain, thread)).decode()}"

    def open(self, sealed: str, thread: bytes) -> tuple[bytes, bool]:
        """Returns the content, and whether it is sealed under the newest key."""
        version, _, encoded = sealed.partition(":")
        if version != _FORMAT:
            raise VaultKeyError("This vault is in a newer format. Upgrade lc-middleware-kit.")
        for cipher in self._ciphers:
            try:
                data = b64decode(encoded)
                return cipher.decrypt(
                    data[:_NONCE_BYTES], data[_NONCE_BYTES:], thread
                ), cipher is self._ciphers[0]
            except (InvalidTag, ValueError):
                continue
        raise VaultKeyError(
            "This vault was sealed with another key, or for another thread or scope, or is damaged. "
            "To rotate keys, list the old one after the new one: key=[new, old]."
        )


def _derive(secret: str, purpose: bytes) -> bytes:
    return hmac.digest(secret.encode(), b"lc-middleware-kit " + purpose, "sha256")
