"""Keys, rotation, deletion, and what earlier releases stored."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from lc_middleware_kit import (
    ConfigurationError,
    PIIGuardMiddleware,
    VaultKeyError,
    conversation,
    invoke_agent,
    pending_approvals,
    resume_agent,
)
from lc_middleware_kit.privacy.keys import Keyring
from lc_middleware_kit.privacy.vault import VAULT, Vault
from lc_middleware_kit.testing import ScriptedChatModel
from tests.mail import ADDRESS, Mailbox, reply_to_mail


def approve(call, agent, paused):
    return call(resume_agent, agent, "approve", paused.thread_id, approval_id=paused.approvals[0].id)


def test_a_random_key_is_refused_before_anything_is_stored(call, connect, database, monkeypatch):
    monkeypatch.delenv("LC_KIT_PII_KEY", raising=False)
    saver = connect(database)
    with pytest.raises(ConfigurationError, match="LC_KIT_PII_KEY"):
        Mailbox().agent(checkpointer=saver, pii_key=None)
    agent = create_agent(ScriptedChatModel([]), middleware=[PIIGuardMiddleware()], checkpointer=saver)
    with pytest.raises(ConfigurationError, match="LC_KIT_PII_KEY"):
        call(invoke_agent, agent, "こんにちは", "unkeyed")
    assert call.collect(saver.list, {"configurable": {"thread_id": "unkeyed"}}) == []


def test_the_key_comes_from_the_environment(call, connect, database, monkeypatch):
    monkeypatch.setenv("LC_KIT_PII_KEY", "from the environment")
    paused = call(
        invoke_agent, Mailbox().agent(checkpointer=connect(database), pii_key=None), "田中さんに返信して"
    )
    mailbox = Mailbox()
    approve(call, mailbox.agent(checkpointer=connect(database), pii_key="from the environment"), paused)
    assert mailbox.sent == [(ADDRESS, "田中様、承知しました。")]


def test_a_wrong_key_changes_nothing_and_keys_rotate(call, saver):
    mailbox, model = Mailbox(), ScriptedChatModel(reply_to_mail)
    old, new, both = (
        mailbox.agent(model, checkpointer=saver, pii_key=key) for key in ("old", "new", ["new", "old"])
    )
    paused = call(invoke_agent, old, "田中さんに返信して")
    assert approve(call, new, paused).error.code == "wrong_key"
    assert call(invoke_agent, new, "こんにちは", paused.thread_id).error.code == "wrong_key"
    with pytest.raises(VaultKeyError, match="rotate"):
        call(pending_approvals, new, paused.thread_id)
    assert approve(call, both, paused).status == "success"
    assert call(invoke_agent, new, "田中さんに返信して", paused.thread_id).approvals[0].args["to"] == ADDRESS
    assert model.calls[-1].placeholders("person_name") == model.calls[1].placeholders("person_name")
    assert len(mailbox.sent) == 1


def test_deleting_a_thread_deletes_its_vault(call, saver):
    agent = Mailbox().agent(checkpointer=saver)
    thread = call(invoke_agent, agent, "こんにちは").thread_id
    call(invoke_agent, agent, "田中さんに返信して", thread)
    config = {"configurable": {"thread_id": thread}}
    placeholder = call(agent.get_state, config).values["messages"][2].text
    call(saver.delete_thread, thread)
    assert call.collect(saver.list, config) == []
    call(invoke_agent, agent, placeholder.removesuffix("に返信して"), thread)
    assert "田中" not in call(conversation, agent, thread)[0].text


def test_a_vault_opens_only_on_its_own_thread_and_in_a_known_format():
    agent = Mailbox().agent(checkpointer=InMemorySaver(), pii_key="k")
    invoke_agent(agent, "田中さんへ", "a")
    stored = agent.get_state({"configurable": {"thread_id": "a"}}).values[VAULT]
    with pytest.raises(VaultKeyError, match="another thread"):
        Vault(Keyring("k"), "b").absorb(stored)
    with pytest.raises(VaultKeyError, match="newer format"):
        Vault(Keyring("k"), "a").absorb({key: f"9{sealed[1:]}" for key, sealed in stored.items()})


def test_two_values_never_share_a_placeholder(monkeypatch):
    digest = Keyring.digest
    monkeypatch.setattr(
        Vault,
        "_code",
        lambda self, kind, value, attempt: f"A2{digest(self.keyring, bytes([attempt])).hex()[:4].upper()}",
    )
    first, second, merged = (Vault(Keyring("k"), "t") for _ in range(3))
    one, two = first.placeholder("email", "a@example.com"), first.placeholder("email", "b@example.com")
    assert first.restore(f"{one} {two}") == "a@example.com b@example.com"
    assert second.placeholder("email", "c@example.com") == one
    for vault in (first, second):
        merged.absorb(vault.unsaved({})[VAULT])
    assert merged.restore(f"{one} {two}") == f"{one} b@example.com"


def test_a_thread_stored_in_format_1_still_opens(call, connect, tmp_path):
    """The dump is of a thread with a summary, one approval answered and one waiting. Never regenerate it."""
    database = str(tmp_path / "old.sqlite")
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript((Path(__file__).parents[1] / "stored/v1/summary_and_approvals.sql").read_text())
    mailbox = Mailbox()
    agent = mailbox.agent(checkpointer=connect(database), summary_model=ScriptedChatModel([]))
    (waiting,) = call(pending_approvals, agent, "format-1")
    assert waiting.args == {"to": ADDRESS, "body": "追伸です。"}
    assert call(resume_agent, agent, "approve", "format-1", approval_id=waiting.id).status == "success"
    assert mailbox.sent == [(ADDRESS, "追伸です。")]
    assert call(conversation, agent, "format-1")[0].text.startswith("田中さん")
