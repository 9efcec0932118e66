"""What placeholders look like, which values share a code, and what a model may do to one."""

import re
from datetime import date

import phonenumbers
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents.middleware import dynamic_prompt
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.tools import tool
from pydantic import BaseModel

from lc_middleware_kit import (
    ApprovalMiddleware,
    ExecutionLog,
    PIIGuardMiddleware,
    invoke_agent,
    protect,
    resume_agent,
    stream_agent,
)
from lc_middleware_kit.detection import scan
from lc_middleware_kit.detection.spellings import canonical
from lc_middleware_kit.masking.keys import Keyring
from lc_middleware_kit.masking.vault import Vault, as_batch
from lc_middleware_kit.privacy.requests import CORRECTION
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.privacy.agents import echo, guarded, returning, shape

KEY = "a key that is long enough for these tests"
GUARD = PIIGuardMiddleware(key=KEY)
CONTACT = "田中太郎さん（taro@example.co.jp、090-3847-2915、東京都港区芝浦3-9-14）"
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


def masked(text):
    vault = GUARD.vault("test")
    safe = vault.mask(text)
    assert vault.restore(safe) == text
    assert vault.mask(safe) == safe
    return safe


def codes(text):
    """The code of each placeholder, without the letter of its spelling."""
    return re.findall(r"(?:NAME_|\bu|XX-|[A-Z]_)([0-9]{3}[0-9_]*)", masked(text), re.ASCII)


def test_each_looks_like_its_type_and_reaches_nobody():
    safe = masked(f"{CONTACT} 生年月日 1985年4月9日")
    assert shape(safe) == "NAME_*_*さん（u*@hidden.example、0XX-*-XXXX、ADDRESS_*） 生年月日 XXXX-XX-XX_*"
    assert scan(safe) == []
    assert not list(phonenumbers.PhoneNumberMatcher(safe, "JP"))


@pytest.mark.parametrize(
    ("full", "surname"),
    [
        ("田中太郎", "田中"),
        ("佐々木　陽子", "佐々木"),
        ("Rachel Morgan", "Morgan"),
        ("Hanako Yamada", "Yamada"),
        ("Yamada Hanako", "Yamada"),
        ("MORGAN Rachel", "MORGAN"),
        ("John F. Smith", "Smith"),
        ("マイケル・ジョンソン", "ジョンソン"),
        ("ヤマダ タロウ", "ヤマダ"),
    ],
)
def test_a_full_name_is_one_placeholder_that_begins_with_its_surnames(full, surname):
    whole, part = masked({"氏名": full, "姓": surname}).values()
    assert re.fullmatch(rf"{part}(_[0-9]{{3}})+", whole)


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "090-3847-2915",
            "09038472915",
            "０９０－３８４７－２９１５",
            "+81 90 3847 2915",
            "+81(0)90-3847-2915",
        ],
        ["taro@example.co.jp", "Taro@Example.co.jp", "ｔａｒｏ＠ｅｘａｍｐｌｅ．ｃｏ．ｊｐ"],
        ["田中太郎さん", "田中 太郎さん", "田中　太郎さん"],
        ["Mr. Taro Yamada", "Mr. YAMADA Taro", "Mr. TARO YAMADA"],
        ["ヤマダ タロウ様", "ﾔﾏﾀﾞ ﾀﾛｳ様"],
        ["東京都港区芝浦3-9-14", "東京都港区芝浦三丁目9番14号", "東京都港区芝浦３－９－１４"],
        ["生年月日 1985年4月9日", "生年月日 1985/04/09", "生年月日 昭和60年4月9日"],
        ["髙橋さん", "高橋さん"],
        ["電話: 9038472915", "電話: 090-3847-2915"],
        ["〒100-0005", "〒1000005"],
    ],
)
def test_spellings_share_a_code_and_each_restores_exactly(spellings):
    found = codes("。\n".join(spellings))
    assert (len(found), len(set(found))) == (len(spellings), 1)


@pytest.mark.parametrize(
    "text",
    [
        "090-3847-2915、090-3847-2916",
        "東京都港区芝浦1-23-4、東京都港区芝浦12-3-4",
        "password=Momo!7731x\npassword=momo!7731X",
        "山田太郎（スズキ ハナコ）様",
        "山田太郎（ヤマダ ハナコ）様",
        "佐藤さん（スズキさんの上司）",
        "伊藤さん、伊東さん",
        "フリガナ：ヤマダ タロウ\n氏名：山田 太郎\nフリガナ：サトウ ハナコ\n氏名：佐藤 花子",
        "氏名：山田太郎\n配偶者フリガナ：ヤマダ ハナコ",
        "氏名：山田太郎（やまだ はなこ）",
        "氏名：佐藤 健一\nフリガナ：\n\n氏名：スズキ ハナコ",
    ],
)
def test_different_values_do_not(text):
    assert len(set(codes(text))) == 2


@pytest.mark.parametrize(
    "text",
    [
        "山田太郎（ヤマダ タロウ）様",
        "山田 太郎（やまだ たろう）さん",
        "山田太郎（ヤマダタロウ）様",
        "大野 翔太 (Shota Ohno) さん",
        "フリガナ：サトウ ケンイチ\n氏名：佐藤 健一",
        "氏名,フリガナ,ローマ字\n高橋 裕子,タカハシ ユウコ,Yuko Takahashi",
        '{"name": "高橋 裕子", "name_kana": "タカハシ ヒロコ"}',
    ],
)
def test_a_reading_shares_the_code_of_its_kanji(text):
    first, *readings = codes(text)
    assert set(readings) == {first}


def test_a_link_outlasts_the_message_that_made_it():
    vault = GUARD.vault("test")
    surname = vault.mask("山田太郎（Taro Yamada）さん")[:8]
    later = GUARD.vault("test", sealed=vault.seal())
    assert re.fullmatch(rf"Mr\. {surname}[a-z]", later.mask("Mr. YAMADA"))


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from(
            ["田中", "田中太郎", "taro@example.jp", "090-3847-2915", "〒100-0005", "千葉県船橋市本町6-2-18"]
        )
        | st.sampled_from(
            [*"_- \\¦@bu7７Ｘ", "483", "_483", "XXXX", "NAME_", "ip ", "file_", ".pdf", "さん"]
        ),
        max_size=8,
    ).map("".join)
)
def test_whatever_stands_beside_a_value_comes_back_exactly(text):
    vault = GUARD.vault("test")
    vault.mask("田中太郎さん")
    assert vault.restore(vault.mask(text)) == text


def test_a_number_after_a_surname_is_not_taken_for_a_given_name():
    vault = GUARD.vault("test")
    text = f"田中 {vault.mask('田中太郎さん')[9:12]}円"
    assert vault.restore(vault.mask(text)) == text


def test_a_script_finds_the_placeholders_of_a_dynamic_prompt():
    build = {"middleware": [dynamic_prompt(lambda _: "The user is rin@example.com.")]}
    agent, _ = guarded(lambda sent: " ".join(sent.placeholders("email")), build=build)
    assert invoke_agent(agent, "taro@example.jp").message == "taro@example.jp rin@example.com"


def test_codes_grow_and_never_clash():
    vault = Vault(Keyring(KEY), "test")
    names = [vault.placeholder("person_name", f"name{number}") for number in range(20_000)]
    assert len(set(names)) == len(names)
    assert {len(name) for name in names} == {len("NAME_") + digits for digits in (3, 6, 9)}
    assert [entry[2] for *_, entry in vault.placeholders_in(" ".join(names))] == [
        f"name{number}" for number in range(20_000)
    ]


def test_a_thread_with_placeholders_of_format_1_takes_new_values():
    old = [["_K7Q2MX", "person_name", "田中", ""], ["_483927", "address", "千葉県船橋市本町6-2-18", ""]]
    vault = GUARD.vault("test")
    vault._vault.load(as_batch({"values": old}))
    text = "田中太郎さんと鈴木花子さん"
    assert shape(vault.mask(text)) == "PERSON_NAME_K7Q2MX¦NAME_*さんとNAME_*_*さん"
    assert vault.restore(vault.mask(text)) == text
    assert vault.restore(r"person\_name\_k7q2mx ADDRESS_483927101") == "田中 千葉県船橋市本町6-2-18101"


def test_parallel_tools_share_no_code_across_a_pause(call):
    def people(first):
        return {"氏名": [f"Kab{chr(first + a)}{chr(97 + b)}o" for a in range(6) for b in range(26)]}

    @tool
    def later():
        """Lists more people."""
        return people(110)

    build = {"middleware": [ApprovalMiddleware(read_only=["lookup"])]}
    script = [[tool_call("lookup"), tool_call("later")], lambda sent: sent.messages[-2].text + sent.last.text]
    agent, model = guarded(script, [returning(people(97)), later], build=build)
    (approval,) = call(invoke_agent, agent, "調べて", "t").approvals
    reply = call(resume_agent, agent, "approve", "t", approval_id=approval.id)
    assert len(model.calls[-1].placeholders("person_name")) == 312
    assert re.findall("Kab..o", reply.message) == people(97)["氏名"] + people(110)["氏名"]


def test_embeddings_mask_a_value_alike_in_any_spelling_and_order():
    def embed(*texts):
        return protect(DeterministicFakeEmbedding(size=4), guard=GUARD).embed_documents(list(texts))[-1]

    assert embed("田中 太郎さん 09038472915", "田中太郎さん 090-3847-2915") == embed(
        "田中 太郎さん 09038472915"
    )


@pytest.mark.parametrize(
    "bend",
    [
        lambda text: text.replace("_", "\\_").replace(".", "\\."),
        lambda text: text.translate(FULL_WIDTH),
        lambda text: text.replace("_", " ").replace("-", " ").replace("@", " @ "),
        lambda text: text.replace("_", "_ "),
        lambda text: text.replace("-", "‐").replace("_", "-"),
        lambda text: re.sub("-([0-9]{3})([0-9]{3})-", r"-\1-\2-", text).replace("@", "%40"),
        str.lower,
        str.upper,
    ],
)
def test_a_bent_placeholder_is_restored(bend):
    agent, model = guarded(lambda sent: bend(sent.last.text))
    *events, last = stream_agent(agent, CONTACT)
    assert "".join(event.text for event in events) == last.response.message == CONTACT
    assert len(model.calls) == 1


def test_words_that_resemble_a_placeholder_stay_words():
    vault = GUARD.vault("test")
    code = vault.mask("田中さん")[5:8]
    for text in (f"my name {code} times", f"file_name_{code}", f"u{code}", f"NAME_{code}7"):
        assert vault.restore(text) == text


def test_an_identifier_that_ends_like_a_placeholder_comes_back_unchanged():
    vault = GUARD.vault("test")
    name = vault.mask("田中さん")[:8]
    text = f"FILE{name}, COLUMN_{name}, {name.lower()} と田中さん"
    assert vault.restore(vault.mask(text)) == text


def test_a_code_that_the_user_wrote_is_never_given_to_a_value(call):
    own = GUARD.vault("t").mask("田中さん")[:8]
    agent, model = guarded(echo, key=KEY)
    assert call(invoke_agent, agent, f"列 {own} を見て", "t").message == f"列 {own} を見て"
    assert call(invoke_agent, agent, f"田中さんの {own}", "t").message == f"田中さんの {own}"
    assert len(model.calls) == 2


class Contact(BaseModel):
    last_name: str
    first_name: str


class Member(BaseModel):
    born: date | None
    as_written: str


class Family(BaseModel):
    members: list[Member]


class TestInvented:
    @pytest.mark.parametrize("build", [{}, {"middleware": [dynamic_prompt(lambda _: "Be brief.")]}])
    def test_the_model_is_asked_once_and_the_first_reply_is_dropped(self, call, build):
        log = ExecutionLog()
        agent, model = guarded(["NAME_123さんです", echo, echo], log=log, build=build)
        reply = call(invoke_agent, agent, CONTACT, "t")
        assert (reply.message, reply.unknown_placeholders) == (CONTACT, [])
        call(invoke_agent, agent, "次", "t")
        assert [CORRECTION in sent.messages[0].text for sent in model.calls] == [False, True, False]
        assert "NAME_123" not in model.calls[-1].text
        assert log.events(kind="pii")[-1].outcome == "corrected"

    @pytest.mark.parametrize(
        ("invented", "mark"),
        [
            ("NAME_123", "PERSON_NAME"),
            ("ＮＡＭＥ＿１２３＿４５６", "PERSON_NAME"),
            ("u123456@hidden.example", "EMAIL"),
            ("0XX-123456-XXXX", "PHONE_NUMBER"),
            ("PHONE_123_456", "PHONE_NUMBER"),
            ("BANK\\_ACCOUNT\\_123456", "BANK_ACCOUNT"),
            ("EMAIL_K7Q2MX", "EMAIL"),
        ],
    )
    def test_what_remains_is_marked_and_reported(self, call, invented, mark):
        agent, model = guarded(lambda _: f"それは{invented}です")
        *events, last = call.collect(stream_agent, agent, CONTACT)
        said = f"それは[UNKNOWN_{mark}]です"
        assert (last.response.message, last.response.unknown_placeholders) == (said, [invented])
        shown = {kind: "".join(e.text for e in events if e.kind == kind) for kind in ("text", "reset")}
        assert (shown, len(model.calls)) == ({"text": said * 2, "reset": said}, 2)

    def test_two_halves_that_do_not_belong_together_are_invented(self):
        def mix(sent):
            first, second = sent.placeholders("person_name")
            return first[:8] + second[8:]

        assert invoke_agent(guarded(mix)[0], "田中太郎さんと鈴木花子さん").message == "[UNKNOWN_PERSON_NAME]"

    def test_a_failed_second_attempt_leaves_the_first(self, call):
        reply = call(invoke_agent, guarded(["NAME_123です", ConnectionError()])[0], CONTACT)
        assert (reply.status, reply.message) == ("success", "[UNKNOWN_PERSON_NAME]です")

    @pytest.mark.parametrize(
        "text", ["NAME_100 と ADDRESS_V2X", "090-XXXX-XXXX", "0XX-XXXX-XXXX", "user_name_123456"]
    )
    def test_code_and_format_examples_are_left(self, text):
        assert invoke_agent(guarded([text])[0], "例を見せて").message == text

    def test_in_a_structured_response(self, call):
        made_up = tool_call("Contact", last_name="NAME_123", first_name="")
        agent, model = guarded([made_up, made_up], build={"response_format": ToolStrategy(Contact)})
        reply = call(invoke_agent, agent, CONTACT)
        assert (reply.structured_response.last_name, len(model.calls)) == ("[UNKNOWN_PERSON_NAME]", 2)
        assert reply.unknown_placeholders == ["NAME_123"]

    def test_by_a_protected_chat_model(self, call):
        model = protect(ScriptedChatModel(["NAME_123", echo, "NAME_123", "NAME_123"]), guard=GUARD)
        assert [call(model.invoke, CONTACT).text for _ in range(2)] == [CONTACT, "[UNKNOWN_PERSON_NAME]"]


class TestWhatAToolGets:
    def run(self, text, args, **options):
        got = []

        @tool
        def act(name: str = "", surname: str = "", phone: str = "", address: str = "", email: str = ""):
            """Acts."""
            got.extend(filter(None, [name, surname, phone, address, email]))

        def ask(sent):
            return tool_call("act", **{name: sent.placeholders(kind)[0] for name, kind in args.items()})

        invoke_agent(guarded([ask, "済"], [act], reveal_to="*", **options)[0], text)
        return got

    @pytest.mark.parametrize(
        ("name", "surname"),
        [
            ("田中太郎", "田中"),
            ("Rachel Morgan", "Morgan"),
            ("長谷川", "長谷川"),
            ("Garcia Lopez", "Garcia Lopez"),
        ],
    )
    def test_a_surname_field_gets_the_surname(self, name, surname):
        assert self.run(f"氏名: {name}", {"name": "person_name", "surname": "person_name"}) == [name, surname]

    @pytest.mark.parametrize(
        "form",
        [
            "{email}.com",
            "info.{email}",
            "{name:.8}_41",
            "{name}2024.pdf",
            "NAME439288",
            "090-{code}-XXXX",
            "+81-XX-{code}-XXXX",
        ],
    )
    def test_a_placeholder_that_was_built_upon_is_refused(self, form):
        @tool
        def act(value: str):
            """Acts."""

        def ask(sent):
            name, email, phone = (
                sent.placeholders(kind)[0] for kind in ("person_name", "email", "phone_number")
            )
            return tool_call("act", value=form.format(name=name, email=email, code=phone[4:10]))

        assert invoke_agent(guarded([ask, "済"], [act], reveal_to="*")[0], CONTACT).refused_tools == ["act"]

    def test_a_reading_is_cut_like_its_kanji(self):
        def extract(sent):
            reading = sent.placeholders("person_name")[1]
            return tool_call("Contact", last_name=reading, first_name=reading)

        agent, _ = guarded(extract, build={"response_format": ToolStrategy(Contact)})
        contact = invoke_agent(agent, "山田太郎（ヤマダ タロウ）様").structured_response
        assert contact == Contact(last_name="ヤマダ", first_name="タロウ")

    def test_a_structured_response_gets_the_parts_of_a_name(self):
        def extract(sent):
            (name,) = sent.placeholders("person_name")
            return Contact(last_name=name, first_name=name).model_dump_json()

        agent, _ = guarded(extract, build={"response_format": ProviderStrategy(Contact)})
        assert invoke_agent(agent, CONTACT).structured_response == Contact(
            last_name="田中", first_name="太郎"
        )

    @pytest.mark.parametrize("written", ["1975年4月9日", "1975/4/9", "昭和５０年４月９日", "April 9, 1975"])
    def test_a_date_field_gets_a_date(self, written):
        got = []

        @tool
        def register(members: list[Member]):
            """Registers a family."""
            got.extend(members)

        def fill(name):
            def step(sent):
                (born,) = sent.placeholders("date_of_birth")
                return tool_call(name, members=[{"born": born, "as_written": born}])

            return step

        text, members = f"生年月日: {written}", [Member(born=date(1975, 4, 9), as_written=written)]
        build = {"response_format": ToolStrategy(Family)}
        agent, _ = guarded([fill("register"), fill("Family")], [register], reveal_to="*", build=build)
        assert invoke_agent(agent, text).structured_response.members == got == members
        model = protect(ScriptedChatModel([fill("Family")]), guard=GUARD)
        assert model.with_structured_output(Family).invoke(text).members == members

    def test_values_as_written_or_in_canonical_form(self):
        written = ["０９０（３８４７）２９１５", "東京都港区芝浦三丁目９番１４号", "Taro＠Example.JP"]
        args = {"phone": "phone_number", "address": "address", "email": "email"}
        assert self.run("、".join(written), args) == written
        standard = ["+819038472915", "東京都港区芝浦3-9-14", "Taro@example.jp"]
        assert self.run("、".join(written), args, canonical_for=["act"]) == standard


@pytest.mark.parametrize(
    "text",
    [
        "夏目漱石の代表作は？",
        "夏目 漱石と芥川龍之介の関係は？",
        "織田信長について教えて",
        "私は太宰治が好きです",
        "好きな作家は夏目漱石です。",
        "レオナルド・ダ・ヴィンチは何を描いた？",
        "What did Albert Einstein win?",
        "Compare Isaac Newton, Marie Curie and Sherlock Holmes.",
        {"author": "太宰治", "title": "人間失格"},
    ],
)
def test_a_well_known_person_stays_readable(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "坂本龍馬様からお電話です",
        "坂本龍馬と申します",
        "氏名：坂本龍馬",
        "坂本龍馬に請求書を送って",
        "坂本龍馬 090-3847-2915",
        "氏名,部署\n坂本龍馬,営業",
        '{"customer_name": "坂本龍馬"}',
        {"customer_name": "坂本龍馬"},
        "患者 坂本龍馬",
        "坂本龍馬（営業部）より",
        "参加者：田中一郎、坂本龍馬、鈴木花子",
        "Our intern Albert Einstein starts on Monday.",
        "Dear Albert Einstein,",
        "Email Albert Einstein the invoice.",
        "Bob Einstein joined the team.",
        "Adam Smith wrote it.",
    ],
)
def test_a_namesake_at_hand_is_masked(text):
    assert not re.search("坂本|龍馬|Einstein|Smith", str(masked(text)))


@pytest.mark.parametrize(
    ("pii_type", "written", "standard"),
    [
        ("address", "港区六本木六丁目十番一号", "港区六本木6-10-1"),
        ("address", "船橋市本町六丁目1番", "船橋市本町6-1"),
        ("address", "港区麻布十番二丁目二十一番地", "港区麻布十番2-21"),
        ("email", "taro [at] example [dot] jp", "taro@example.jp"),
        ("email", "jiro★example.jp", "jiro@example.jp"),
        ("date_of_birth", "1975年4月9日T00:00:00", "1975-04-09"),
        ("date_of_birth", "04/09/1975", "04/09/1975"),
    ],
)
def test_canonical_forms(pii_type, written, standard):
    assert canonical(pii_type, written) == standard


def test_a_date_may_be_given_a_time():
    vault = GUARD.vault("test")
    assert vault.restore(vault.mask("生年月日 1975-04-09") + "T00:00:00") == "生年月日 1975-04-09T00:00:00"


def test_a_birth_long_ago_is_no_contact_detail():
    assert masked("夏目漱石（1867年2月9日生まれ）の代表作は？").startswith("夏目漱石")


def test_the_thread_remembers_who_is_at_hand():
    vault = GUARD.vault("test")
    vault.mask("夏目さんと坂本龍馬さん")
    assert shape(vault.mask("夏目漱石と坂本龍馬")) == "夏目漱石とNAME_*_*"
    assert [found.type for found in scan("夏目漱石の代表作は？")] == ["person_name"]
    assert "夏目" not in PIIGuardMiddleware(known={"person_name": ["夏目漱石"]}).vault("t").mask(
        "夏目漱石の本"
    )
