"""Rotate the vault's key while a thread lives on in SQLite."""

import secrets

from langgraph.checkpoint.sqlite import SqliteSaver

from lc_middleware_kit import create_email_agent, invoke_agent
from lc_middleware_kit.testing import ScriptedChatModel

model = ScriptedChatModel(lambda sent: f"{sent.placeholders('email')[0]}です。")
old, new = secrets.token_urlsafe(32), secrets.token_urlsafe(32)

with SqliteSaver.from_conn_string(":memory:") as saver:
    # --8<-- [start:rotate]
    def deploy(*keys: str):
        return create_email_agent(model, [], checkpointer=saver, pii_key=keys)

    thread = invoke_agent(deploy(old), "連絡先はtaro@example.co.jpです").thread_id

    too_soon = invoke_agent(deploy(new), "連絡先は？", thread)  # Fails, and changes nothing.
    both = invoke_agent(deploy(new, old), "連絡先は？", thread)  # Seals the vault again, under the new key.
    after = invoke_agent(deploy(new), "連絡先は？", thread)
    # --8<-- [end:rotate]

print("New key too soon:", too_soon.error.code)
print("Both keys:", both.message)
print("New key alone:", after.message)
