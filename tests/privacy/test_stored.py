"""Keys, rotation, deletion, and what earlier releases stored."""

import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool

from lc_middleware_kit import (
    ConfigurationError,
    PIIGuardMiddleware,
    VaultKeyError,
    conversation,
    create_email_agent,
    invoke_agent,
    pending_approvals,
    resume_agent,
)
from lc_middleware_kit.masking.codes import Codes
from lc_middleware_kit.masking.keys import Keyring
from lc_middleware_kit.masking.vault import Vault, as_batch
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.mail import ADDRESS, KEY, Mailbox, reply_to_mail

NEW = f"not {KEY}"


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
    monkeypatch.setenv("LC_KIT_PII_KEY", KEY)
    paused = call(
        invoke_agent, Mailbox().agent(checkpointer=connect(database), pii_key=None), "田中さんに返信して"
    )
    mailbox = Mailbox()
    approve(call, mailbox.agent(checkpointer=connect(database), pii_key=KEY), paused)
    assert mailbox.sent == [(ADDRESS, "田中様、承知しました。")]


def test_a_wrong_key_changes_nothing_and_keys_rotate(call, saver):
    mailbox, model = Mailbox(), ScriptedChatModel(reply_to_mail)
    old, new, both = (mailbox.agent(model, checkpointer=saver, pii_key=key) for key in (KEY, NEW, [NEW, KEY]))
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


def test_a_batch_opens_only_on_its_own_thread_and_in_a_known_format():
    keyring = Keyring(KEY)
    sealed = keyring.seal(b"values", b"a")
    assert keyring.open(sealed, b"a") == (b"values", True)
    with pytest.raises(VaultKeyError, match="another thread"):
        keyring.open(sealed, b"b")
    with pytest.raises(VaultKeyError, match="newer format"):
        keyring.open(f"9{sealed[1:]}", b"a")


def test_two_values_never_share_a_placeholder(monkeypatch):
    monkeypatch.setattr(Codes, "_hashed", lambda self, key, attempt, digits: f"48392{attempt}")
    first, second, merged = (Vault(Keyring(KEY), "t") for _ in range(3))
    one, two = first.placeholder("email", "a@example.com"), first.placeholder("email", "b@example.com")
    assert one != two
    assert second.placeholder("email", "c@example.com") == one
    for vault in (first, second):
        merged.load(as_batch(vault.new_rows()))
    assert [entry[2] for *_, entry in merged.placeholders_in(f"{one} {two}")] == ["b@example.com"]


@pytest.mark.parametrize(
    "key",
    [
        "password",
        "op://production/lc-middleware-kit/pii-key/credential",
        "arn:aws:secretsmanager:ap-northeast-1:123456789012:secret:pii",
        "${LC_MIDDLEWARE_KIT_PRODUCTION_PII_KEY}",
        " " * 40 + "k",
    ],
)
def test_a_key_that_anyone_could_guess_seals_nothing(key, monkeypatch):
    with pytest.raises(ConfigurationError, match="token_urlsafe") as raised:
        PIIGuardMiddleware(key=[key, KEY])
    assert key not in str(raised.value)
    PIIGuardMiddleware(key=[KEY, key])
    monkeypatch.setenv("LC_KIT_PII_KEY", key)
    with pytest.raises(ConfigurationError, match="LC_KIT_PII_KEY"):
        PIIGuardMiddleware()


def customers(count):
    return [{"id": n, "mail": f"user{n}@example.com"} for n in range(count)]


@pytest.mark.parametrize("count", [3, 2_000])
def test_a_vault_is_stored_once_and_opens_in_another_process_under_a_new_key(call, saver, count):
    def build(*keys):
        @tool
        def lookup():
            """Lists customers."""
            return customers(count)

        model = ScriptedChatModel(
            lambda sent: tool_call("lookup") if sent.last.text == "一覧" else sent.placeholders("email")[-1]
        )
        return create_email_agent(model, [lookup], read_only="lookup", pii_key=keys, checkpointer=saver)

    thread = call(invoke_agent, build(KEY), "一覧").thread_id
    for keys in ([KEY], [NEW, KEY], [NEW]):
        assert call(invoke_agent, build(*keys), "最後は？", thread).message == f"user{count - 1}@example.com"
    stored = call.collect(saver.list, {"configurable": {"thread_id": thread, "checkpoint_ns": ""}})
    assert not any(saved.checkpoint["channel_values"].get("lc_kit_vault") for saved in stored)


def test_pruning_keeps_the_vault(call, connect, postgres_url):
    saver = connect(postgres_url)
    paused = call(invoke_agent, Mailbox().agent(checkpointer=saver), "田中さんに返信して")
    call(saver.prune, [paused.thread_id])
    (approval,) = call(pending_approvals, Mailbox().agent(checkpointer=saver), paused.thread_id)
    assert approval.args["to"] == ADDRESS
