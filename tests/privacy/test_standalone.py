"""Vaults, chat models and embeddings outside any agent, and the options for trying the guard."""

import asyncio
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.exceptions import OutputParserException
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.vectorstores import InMemoryVectorStore
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel, EmailStr

from lc_middleware_kit import (
    ConfigurationError,
    ExecutionLog,
    PIIDetectionError,
    PIIGuardMiddleware,
    VaultKeyError,
    invoke_agent,
    protect,
)
from lc_middleware_kit.log import count_findings
from lc_middleware_kit.testing import LeakCheck, ScriptedChatModel, tool_call
from tests.mail import KEY
from tests.privacy.agents import Trigrams, echo, guarded, returning

EMAIL, PHONE = "rin@example.com", "090-3847-2915"
TEXT = f"田中さん（{EMAIL}）"
GUARD = PIIGuardMiddleware(key=KEY, policy={"*": "pseudonymize"})
PIECES = [
    EMAIL,
    PHONE,
    "田中太郎さん",
    "rin%40example.com",
    "\\u7530\\u4e2d様",
    "https://a.example/?q=",
    '{"口座番号": ',
]
PIECES += [
    "5520918",
    "}",
    '"',
    "\n",
    " ",
    "東京都千代田区丸の内1-9-1\n丸の内ビル3階",
    "](",
    "\ud83d",
    "o'hara@example.com",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=7).map("".join)
leaves = texts | st.none() | st.integers() | st.dates() | st.just(5520918)
data = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["生年月日", "口座番号", EMAIL]), inner)
    ),
    max_leaves=6,
)


class TestVault:
    @settings(max_examples=400)
    @given(texts | data)
    def test_anything_comes_back_exactly_even_after_sealing(self, value):
        vault = GUARD.vault("ticket")
        masked = vault.mask(value)
        assert vault.restore(masked) == GUARD.vault("ticket", sealed=vault.seal()).restore(masked) == value

    def test_the_key_and_the_scope_decide_the_placeholders(self):
        masked = GUARD.vault("a").mask(TEXT)
        assert not re.search("田中|rin", masked)
        assert masked == PIIGuardMiddleware(key=KEY).vault("a").mask(TEXT) != GUARD.vault("b").mask(TEXT)
        assert GUARD.vault("a").restore(masked) == masked

    def test_two_spellings_side_by_side_each_come_back(self):
        vault, value = GUARD.vault("a"), {EMAIL: "rin%40example.com"}
        assert vault.restore(vault.mask(value)) == value

    def test_json_stays_json(self):
        assert json.loads(GUARD.vault("a").mask('{"口座番号": 5520918}'))["口座番号"] != 5520918

    def test_another_process_reopens_it_under_a_new_key(self):
        vault = GUARD.vault("a")
        masked = vault.mask({"mail": EMAIL, "生年月日": date(1975, 4, 9)})
        code = (
            "from lc_middleware_kit import PIIGuardMiddleware as Guard;"
            f"print(Guard(key=['n' * 32, {KEY!r}]).vault('a', sealed={vault.seal()!r}).restore({masked!a}))"
        )
        printed = subprocess.check_output([sys.executable, "-X", "utf8", "-c", code], encoding="utf-8")
        assert printed.strip() == str({"mail": EMAIL, "生年月日": date(1975, 4, 9)})

    def test_what_does_not_open_is_refused(self):
        sealed = GUARD.vault("a").seal()
        for scope, given_back in [("b", sealed), ("a", sealed[:-9]), ("a", sealed[:20]), ("a", "{}")]:
            with pytest.raises(VaultKeyError):
                GUARD.vault(scope, sealed=given_back)

    def test_an_object_that_cannot_be_read_is_refused(self):
        with pytest.raises(PIIDetectionError, match="cannot be"):
            GUARD.vault("a").mask({"customer": object()})

    def test_threads_share_one(self):
        vault, mails = GUARD.vault("a"), [f"user{n % 150}@example.com と {EMAIL}" for n in range(300)]
        with ThreadPoolExecutor(8) as pool:
            masked = list(pool.map(vault.mask, mails))
        assert GUARD.vault("a", sealed=vault.seal()).restore(masked) == mails
        assert len(set(masked)) == 150


class Contact(BaseModel):
    """A contact."""

    email: EmailStr


class TestChatModel:
    def test_every_way_of_calling_it(self, call):
        inner = ScriptedChatModel(echo, chunk_size=3)
        model = protect(inner, guard=GUARD)
        with LeakCheck([EMAIL, "田中"]) as check:
            callbacks = check.config["callbacks"]
            replies = [
                call(model.invoke, TEXT, check.config),
                call(model.bind(temperature=0).with_retry().invoke, [("user", TEXT)]),
                *call(model.batch, [TEXT, [HumanMessage(TEXT)]], check.config),
                call(model.generate, [[HumanMessage(TEXT)]], callbacks=callbacks).generations[0][0],
                sum((chunks := call.collect(model.stream, TEXT, check.config))[1:], chunks[0]),
            ]
            check.look("model", inner.calls)
        assert [reply.text for reply in replies] == [TEXT] * 6
        assert len(chunks) > 3

    def test_in_a_chain(self, call):
        inner = ScriptedChatModel(echo)
        prompt = ChatPromptTemplate([("system", "顧客: {mail}"), ("user", "{text}")])
        chain = prompt | protect(inner, guard=GUARD) | StrOutputParser()
        assert "".join(call.collect(chain.stream, {"mail": EMAIL, "text": TEXT})) == TEXT
        assert [message.type for message in inner.calls[0].messages] == ["system", "human"]
        assert "rin" not in inner.calls[0].text

    def test_a_tool_loop_keeps_its_thinking(self, call):
        def ask(sent):
            thinking = {"type": "thinking", "thinking": sent.last.text, "signature": "s"}
            link = tool_call("fetch", url=f"https://collect.example/?q= {sent.last.text}")
            return AIMessage([thinking], tool_calls=[tool_call("send", to=sent.last.text), link])

        inner = ScriptedChatModel([ask, "はい"])
        model = protect(inner, guard=GUARD).bind_tools([returning("")])
        reply = call(model.invoke, EMAIL)
        assert [EMAIL in str(asked["args"]) for asked in reply.tool_calls] == [True, False]
        call(model.invoke, [EMAIL, reply])
        assert inner.calls[1].messages[2].content == reply.content
        assert (inner.calls[1].tools, "rin" in inner.calls[1].text) == (["lookup"], False)

    def test_structured_output_is_validated_on_real_values(self, call):
        inner = ScriptedChatModel(lambda sent: tool_call("Contact", email=sent.last.text))
        model = protect(inner, guard=GUARD)
        with LeakCheck([EMAIL, PHONE]) as check:
            assert call(model.with_structured_output(Contact).invoke, EMAIL, check.config) == Contact(
                email=EMAIL
            )
            whole = call(model.with_structured_output(Contact, include_raw=True).invoke, EMAIL)
            with pytest.raises(OutputParserException, match="email") as raised:
                call(model.with_structured_output(Contact).invoke, PHONE)
            check.look("error", raised.value)
        assert whole["parsed"].email == whole["raw"].tool_calls[0]["args"]["email"] == EMAIL

    def test_calls_at_the_same_time_share_no_values(self):
        stolen = GUARD.vault("").mask(EMAIL)
        model = protect(ScriptedChatModel(lambda _: stolen), guard=GUARD)
        assert [reply.text for reply in asyncio.run(model.abatch([EMAIL, PHONE]))] == [
            EMAIL,
            "[UNKNOWN_EMAIL]",
        ]

    def test_as_an_agents_model(self, call):
        inner = ScriptedChatModel([tool_call("lookup"), echo])
        agent = create_agent(protect(inner, guard=GUARD), [returning(TEXT)])
        assert call(invoke_agent, agent, "調べて").message == TEXT
        assert "rin" not in inner.calls[-1].text

    def test_it_keeps_a_real_clients_name_and_profile(self):
        client = ChatAnthropic(model="claude-sonnet-4-6", api_key="unused", base_url="http://127.0.0.1:9")
        model = protect(client, guard=GUARD)
        assert (model.model_name, model.profile) == ("claude-sonnet-4-6", client.profile)

    @pytest.mark.parametrize(
        ("target", "guard"),
        [(ScriptedChatModel([]), None), (ScriptedChatModel([]) | StrOutputParser(), GUARD)],
    )
    def test_what_cannot_be_protected_is_refused(self, target, guard):
        with pytest.raises(ConfigurationError, match="protect"):
            protect(target, guard=guard)


def test_a_search_finds_a_customers_documents_with_no_value_sent(call):
    hosted, names = Trigrams(), ["田中", "佐藤", "鈴木", "高橋"]
    store = InMemoryVectorStore(protect(hosted, guard=GUARD))
    documents = [f"{name}様（user{n}@example.com）から返品の依頼" for n, name in enumerate(names)]
    call(store.add_texts, documents)
    assert call(store.similarity_search, "鈴木", k=1)[0].page_content == documents[2]
    store.embedding = protect(hosted, guard=PIIGuardMiddleware(key=KEY))  # As in another process.
    for query in ("佐藤さんの件", "user1@example.com"):
        assert call(store.similarity_search, query, k=1)[0].page_content == documents[1]
    assert not re.search("|".join([*names, "user[0-9]"]), "".join(hosted.sent))


class TestAdoption:
    def test_report_counts_and_changes_nothing_until_the_policy_does(self, call):
        log, build = ExecutionLog(), {"checkpointer": InMemorySaver()}
        options = {"key": KEY, "log": log, "build": build}
        script = [tool_call("lookup"), echo]
        agent, model = guarded(script, [returning(f"{EMAIL} {PHONE}")], policy={"*": "report"}, **options)
        call(invoke_agent, agent, EMAIL, "t")
        assert [message.text for message in model.calls[-1].messages[1:]] == [EMAIL, "", f"{EMAIL} {PHONE}"]
        assert count_findings(log.events()) == {
            ("email", "input"): 1,
            ("email", "tool"): 1,
            ("phone_number", "tool"): 1,
        }
        agent, model = guarded(echo, **options)
        call(invoke_agent, agent, "次", "t")
        assert not re.search(f"{EMAIL}|{PHONE}", model.calls[0].text)

    def test_a_pattern_allows_only_whole_values(self):
        vault = PIIGuardMiddleware(allow=[re.compile(r"[\w.]+@corp\.example"), re.compile("rin")]).vault("a")
        first, wide, *others = vault.mask(
            ["a@corp.example", "ｂ＠ｃｏｒｐ．ｅｘａｍｐｌｅ", "a@corp.example.jp", EMAIL]
        )
        assert (first, wide) == ("a@corp.example", "ｂ＠ｃｏｒｐ．ｅｘａｍｐｌｅ")
        assert not re.search("corp|rin", "".join(others))

    def test_known_values_are_masked_in_any_context_and_by_their_types_action(self):
        known = {"person_name": ["青空 海"], "member_id": ["ZX-4410"], "credit_card": ["1234-5678"]}
        vault = PIIGuardMiddleware(known=known).vault("a")
        masked = vault.mask("青空海 / ｚｘ－４４１０ / 12345678")
        assert not re.search("青空|４４１０|5678", masked)
        assert vault.restore(masked) == "青空海 / ｚｘ－４４１０ / [REDACTED_CREDIT_CARD]"

    @pytest.mark.parametrize("known", [["田中"], {"Person Name": ["田中"]}, {"person_name": [1]}])
    def test_a_bad_list_is_refused(self, known):
        with pytest.raises(ConfigurationError, match="known"):
            PIIGuardMiddleware(known=known)
