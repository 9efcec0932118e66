"""Reads a vault in format 1, which graph state held as `{batch id: sealed list of [code, type, value]}`."""

import json

from langgraph.checkpoint.base import CheckpointTuple

from lc_middleware_kit.masking.links import keep_links
from lc_middleware_kit.masking.vault import Vault, as_batch
from lc_middleware_kit.privacy.rewriter import strings_in

STATE_KEY = "lc_kit_vault"


def load_version_1(vault: Vault, saved: CheckpointTuple) -> None:
    """Take in a checkpoint's vault, which the next save stores in today's format."""
    state = saved.checkpoint["channel_values"]
    paused = [value for _, channel, value in saved.pending_writes or () if channel == STATE_KEY]
    for batches in [state.get(STATE_KEY) or {}, *paused]:
        for sealed in batches.values():
            rows = json.loads(vault.keyring.open(sealed, vault.scope)[0])
            vault.load(as_batch({"values": [[f"_{code}", *rest, ""] for code, *rest in rows]}), is_new=True)
    # That format did not say which URLs users and tools had given, and kept values as they were written.
    history = state.get("messages")
    for text in strings_in([m for m in history if m.type != "ai"] if isinstance(history, list) else []):
        keep_links(vault, text, [(start, end, entry[2]) for start, end, entry in vault.placeholders_in(text)])
