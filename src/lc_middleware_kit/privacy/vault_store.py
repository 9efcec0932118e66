"""Keeps a thread's vault in its checkpointer, beside the checkpoints and not in them.

State is copied into every checkpoint, and a vault only grows. Here each sealed batch is written once,
before any checkpoint holds its placeholders. Pruning keeps it, and deleting the thread deletes it.
"""

import re
from dataclasses import dataclass

from langchain_core.runnables import RunnableConfig

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._graph.config import Saver
from lc_middleware_kit._graph.ledger import Ledger
from lc_middleware_kit.errors import VaultKeyError
from lc_middleware_kit.masking.keys import Keyring
from lc_middleware_kit.masking.vault import Vault, as_batch
from lc_middleware_kit.privacy.migration import load_version_1

# The name carries the format's version.
_NAMESPACE = "lc_kit_vault_v2"
# Every run reads the list of batches. A larger one is stored apart, for the processes that lack it.
_LARGE_BATCH = 20_000
_ONLY_FINGERPRINTS = "clean-"
_LIGHTEST_VAULT = 1_000


@dataclass(frozen=True)
class VaultStore:
    """The stored batches of one graph in one thread."""

    saver: Saver
    thread_id: str
    graph_namespace: str
    open_vaults: LRUCache[str, Vault]

    async def open(self, keyring: Keyring, io: IO) -> Vault:
        """The vault, from memory if it is still open, with what other workers have added since."""
        batches, vault = await self._ledger(io).peek(), self.open_vaults.get(self._key(io))
        if vault is None or not batches or not vault.batches <= batches.keys():  # The thread may be deleted.
            vault = Vault(keyring, self.thread_id)
        if not batches:
            place: RunnableConfig = {
                "configurable": {"thread_id": self.thread_id, "checkpoint_ns": self.graph_namespace}
            }
            if saved := await io.call(self.saver.get_tuple, self.saver.aget_tuple, place):
                await io.offload(load_version_1, vault, saved)
        for batch_id in batches.keys() - vault.batches:
            await self._load(vault, batch_id, batches[batch_id], io)
        self._keep_open(vault, io)
        return vault

    async def save(self, vault: Vault, io: IO) -> None:
        """Store what is new in the vault."""
        if rows := vault.new_rows():
            is_large = sum(map(len, rows.values())) > _LIGHTEST_VAULT
            batch = await io.offload(as_batch, rows) if is_large else as_batch(rows)
            batch_id = _ONLY_FINGERPRINTS * (rows.keys() == {"clean"}) + vault.keyring.digest(batch)[:8].hex()
            if not vault.batches:
                await self._ledger(io).create()
            await self._write(vault, batch_id, batch, io)
            vault.mark_saved(batch_id, rows)
            self._keep_open(vault, io)

    def _keep_open(self, vault: Vault, io: IO) -> None:
        self.open_vaults.put(self._key(io), vault, weight=max(vault.weight, _LIGHTEST_VAULT))

    def _key(self, io: IO) -> str:
        return f"{self._ledger(io).namespace} {self.thread_id}"

    async def _load(self, vault: Vault, batch_id: str, sealed: str, io: IO) -> None:
        if not sealed and not (sealed := (await self._ledger(io, batch_id).peek()).get(batch_id, "")):
            raise VaultKeyError("Part of this thread's vault has been deleted from the checkpointer.")
        try:
            batch, is_current = vault.keyring.open(sealed, vault.scope)
        except VaultKeyError:
            if batch_id.startswith(_ONLY_FINGERPRINTS):  # Without them, messages are merely scanned again.
                return
            raise
        await io.offload(vault.load, batch) if len(batch) > _LARGE_BATCH else vault.load(batch)
        if not is_current:
            await self._write(vault, batch_id, batch, io)
        vault.batches.add(batch_id)

    async def _write(self, vault: Vault, batch_id: str, batch: bytes, io: IO) -> None:
        sealed = vault.keyring.seal(batch, vault.scope)
        if len(batch) > _LARGE_BATCH:
            apart = self._ledger(io, batch_id)
            await apart.create()
            await apart.replace(batch_id, sealed)
            sealed = ""
        await self._ledger(io).replace(batch_id, sealed)

    def _ledger(self, io: IO, batch_id: str = "") -> Ledger:
        # Without its task ids, a subgraph's namespace is the same in every call.
        path = [_NAMESPACE, *re.findall(r"(?:^|\|)([^|:]+)", self.graph_namespace), batch_id]
        return Ledger(self.saver, self.thread_id, io, "/".join(filter(None, path)))
