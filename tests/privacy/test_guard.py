import json
import pickle
import re
from base64 import b64encode
from typing import Annotated

import pytest
from langchain.agents import AgentState, create_agent
from langchain.agents import middleware as stock
from langchain.tools import InjectedState, ToolRuntime
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from pydantic import EmailStr

from lc_middleware_kit import (
    ApprovalMiddleware,
    ConfigurationError,
    ExecutionLog,
    PIIDetectionError,
    PIIGuardMiddleware,
    Recognizer,
    conversation,
    invoke_agent,
    protect,
)
from lc_middleware_kit.detection import Scanner
from lc_middleware_kit.detection._placeholders import BLANK, hide
from lc_middleware_kit.masking.keys import Keyring
from lc_middleware_kit.masking.vault import Vault
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.mail import KEY
from tests.privacy.agents import echo, guarded, returning, shape

EMAIL, PHONE, CARD = "taro@example.co.jp", "090-3847-2915", "4111-1111-1111-1111"
MY_NUMBER = "123456789018"
IMAGE = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}


def seen_from_tool(result, **options):
    agent, model = guarded([tool_call("lookup"), echo], [returning(result)], **options)
    reply = invoke_agent(agent, "調べて")
    return model.calls[-1].last, reply


@pytest.mark.parametrize(
    ("text", "options", "seen", "returned"),
    [
        (f"連絡先は{EMAIL}です", {}, "連絡先はu*@hidden.exampleです", None),
        ("ｔａｒｏ＠ｅｘａｍｐｌｅ．ｃｏｍまで", {}, "u*@hidden.exampleまで", None),
        ("田中太郎さんと田中さん", {}, "NAME_*_*さんとNAME_*さん", None),
        (f"カード{CARD}", {}, "カード[REDACTED_CREDIT_CARD]", "as seen"),
        (f"マイナンバーは{MY_NUMBER}", {}, "マイナンバーは[REDACTED_MY_NUMBER]", "as seen"),
        (f"{MY_NUMBER}を確認して", {"block_input": "my_number"}, "MY_NUMBER_*を確認して", None),
        (PHONE, {"policy": {"phone_number": "mask"}}, "[MASKED_PHONE_NUMBER ****2915]", "as seen"),
        (EMAIL, {"policy": {"email": "mask"}}, "[MASKED_EMAIL ****]", "as seen"),
        (EMAIL, {"policy": {"email": "ignore"}}, EMAIL, None),
        ("田中角栄氏と田中さん", {"allow": ["田中角栄"]}, "田中角栄氏とNAME_*さん", None),
        (f"{EMAIL} TARO@EXAMPLE.CO.JP", {"allow": [EMAIL]}, f"{EMAIL} TARO@EXAMPLE.CO.JP", None),
        ("社員E-4821", {"recognizers": [Recognizer("staff_id", pattern=r"E-\d{4}")]}, "社員STAFF_ID_*", None),
    ],
)
def test_policy(call, text, options, seen, returned):
    agent, model = guarded(echo, **options)
    reply = call(invoke_agent, agent, text)
    assert shape(model.calls[0].last.text) == seen
    assert reply.message == (seen if returned else text)


@pytest.mark.parametrize(
    "options",
    [
        {"policy": {"mail": "redact"}},
        {"policy": {"email": "hash"}},
        {"block_input": ["phone"]},
        {"unscannable": "ignore"},
        {"key": ""},
        {"policy": ["email"]},
        {"recognizers": [r"\d+"]},
        {"key": []},
        {"reveal_to": ["send"], "keep_placeholders_for": ["send"]},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ConfigurationError):
        PIIGuardMiddleware(**options)


def test_the_scanner_knows_every_placeholder_that_the_guard_makes():
    vault = Vault(Keyring(KEY), "t")
    for number in range(500):
        made = vault.placeholder("person_name", str(number))
        assert Scanner().scan(f"氏名：{made} 様") == []
        assert hide(("person_name",), made) == BLANK * len(made)


def test_placeholders_differ_by_thread_and_key_and_not_by_turn():
    def placeholders(key, *threads):
        agent, model = guarded(echo, key=key)
        for thread in threads:
            invoke_agent(agent, EMAIL, thread)
        return [sent.last.text for sent in model.calls]

    first, again, other = placeholders(KEY, "a", "a", "b")
    assert first == again == placeholders(KEY, "a")[0]
    assert len({first, other, *placeholders(f"not {KEY}", "a")}) == 3


def test_a_surname_matches_the_full_name_even_in_escaped_json():
    inbox = json.dumps([{"name": "田中太郎", "from": EMAIL}])
    agent, model = guarded([tool_call("lookup"), echo], [returning(inbox)])
    reply = invoke_agent(agent, "田中さんに返信して")
    (surname,) = model.calls[0].placeholders("person_name")
    assert json.loads(model.calls[1].last.text)[0]["name"].startswith(surname)
    assert json.loads(reply.message) == json.loads(inbox)


def test_a_number_in_json_leaves_it_valid():
    seen, _ = seen_from_tool({"my_number": int(MY_NUMBER), "note": f"マイナンバー: {MY_NUMBER}"})
    assert json.loads(seen.text) == {
        "my_number": "[REDACTED_MY_NUMBER]",
        "note": "マイナンバー: [REDACTED_MY_NUMBER]",
    }


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("depth", [1, 2])
def test_a_number_in_json_inside_a_json_string_leaves_both_valid(depth, indent):
    text = json.dumps([{"備考": "至急", "tel": 9038472915}, {"tel": 8051736294, "数": 3}], indent=indent)
    for _ in range(depth):
        text = json.dumps({"body": text, "note": "電話: 09038472915, 不在"})
    agent, model = guarded([tool_call("lookup"), echo], [returning(text)])
    assert invoke_agent(agent, "調べて").message == text
    seen = model.calls[1].last.text
    assert "38472915" not in seen
    for _ in range(depth):
        seen = json.loads(seen)["body"]
    assert [row["tel"][:4] for row in json.loads(seen)] == ["0XX-", "0XX-"]


def test_a_known_value_is_masked_without_context_as_a_whole_word_and_history_stays():
    agent, model = guarded(["はい", tool_call("lookup"), "はい"], [returning("該当: 森 / 青森 / 森林")])
    thread = invoke_agent(agent, "森に行きたい").thread_id
    invoke_agent(agent, "森さんを探して", thread)
    first, second, third = (sent.messages for sent in model.calls)
    assert shape(third[-1].text) == "該当: NAME_* / 青森 / 森林"
    assert third[: len(second)] == second
    assert second[: len(first)] == first
    assert first[-1].text == "森に行きたい"


def test_nothing_is_scanned_twice(call, monkeypatch):
    scanned, scan = [], Scanner.scan
    monkeypatch.setattr(
        Scanner, "scan", lambda self, text, **rest: scanned.append(text) or scan(self, text, **rest)
    )
    agent, _ = guarded([tool_call("lookup"), "返事", "返事"], [returning(f"結果 {PHONE}")])
    call(invoke_agent, agent, f"一つ目 {EMAIL}", "t")
    call(agent.invoke, {"messages": ["二つ目"]}, {"configurable": {"thread_id": "t"}})
    assert scanned == [f"一つ目 {EMAIL}", f"結果 {PHONE}", "二つ目"]


def test_history_that_a_client_sends_back_stays_as_it_was(thread):
    agent, model = guarded(echo)
    first = agent.invoke({"messages": [f"森に{EMAIL}"]}, thread)["messages"]
    agent.invoke({"messages": [*first, HumanMessage("森さんへ")]}, thread)
    assert model.calls[1].messages[:2] == model.calls[0].messages


def test_thinking_is_never_edited(call, thread):
    def think(sent):
        thinking = {"type": "thinking", "thinking": f"{sent.last.text}宛て", "signature": "s"}
        return AIMessage([thinking, {"type": "text", "text": sent.last.text}])

    agent, model = guarded(think)
    thinking, text = call(agent.invoke, {"messages": [EMAIL]}, thread)["messages"][-1].content
    call(agent.invoke, {"messages": ["次"]}, thread)
    assert (shape(thinking["thinking"]), text["text"]) == ("u*@hidden.example宛て", EMAIL)
    assert model.calls[1].messages[2].content[0] == thinking


def test_the_system_prompt_is_left_alone_and_gets_a_constant_note():
    agent, model = guarded(echo, build={"system_prompt": f"窓口は{EMAIL}"})
    invoke_agent(agent, "こんにちは")
    invoke_agent(agent, PHONE)
    first, second = (sent.messages[0].text for sent in model.calls)
    assert first == second
    assert first.startswith(f"窓口は{EMAIL}\n\nNames, ")


class TestToolAccess:
    def run(self, call, body, **options):
        got = []

        @tool
        def send(to: list[dict[str, str]]) -> str:
            """Sends."""
            got.append(to[0]["address"])
            return "済"

        def ask(sent):
            return tool_call("send", to=[{"address": body.format(sent.placeholders("email")[0])}])

        log = ExecutionLog()
        agent, model = guarded([ask, "終了"], [send], log=log, **options)
        reply = call(invoke_agent, agent, f"{EMAIL}に送って")
        return got, reply, model.calls[-1].last, log

    @pytest.mark.parametrize("options", [{"reveal_to": ["send"]}, {"reveal_to": "*"}, {"reveal_to": ["*"]}])
    def test_revealed(self, call, options):
        assert self.run(call, "<{}>", **options)[0] == [f"<{EMAIL}>"]

    def test_kept_outranks_the_wildcard(self, call):
        (got,), *_ = self.run(call, "{}", reveal_to="*", keep_placeholders_for=["send"])
        assert shape(got) == "u*@hidden.example"

    def test_otherwise_refused_and_everyone_is_told_why(self, call):
        got, reply, answer, log = self.run(call, "{}")
        (event,) = [event for event in log.events(kind="pii") if event.outcome == "refused"]
        assert (got, reply.refused_tools, reply.tools_run, event.name) == ([], ["send"], [], "send")
        for told in (answer.text, reply.refusal_reasons["send"], event.reason):
            assert "reveal_to" in told
            assert "keep_placeholders_for" in told

    @pytest.mark.parametrize(
        "body",
        [
            "EMAIL_K7Q2MX",
            "u123456@hidden.example",
            "taro@hidden.example",
            "0XX-123456-XXXX",
            "NAME_123_456",
            "ADDRESS_123456",
            "[UNKNOWN_EMAIL]",
            "{:.10}",
            "[REDACTED_MY_NUMBER]",
            "{} [MASKED_EMAIL ****]",
        ],
    )
    def test_what_cannot_be_restored_never_runs(self, call, body):
        got, reply, *_ = self.run(call, body, reveal_to="*")
        assert (got, reply.refused_tools) == ([], ["send"])

    @pytest.mark.parametrize(
        "body", ["email_status", "EMAIL_SENDER", "EMAIL_STATUS", "address_line1", "PASSPORT_NUMBER"]
    )
    def test_an_ordinary_name_is_no_placeholder(self, call, body):
        assert self.run(call, body)[0] == [body]


@pytest.mark.parametrize("form", ["{}@example.com", "MAIL_{}", "u{}@gmail.com", "{}"])
def test_a_placeholder_that_was_taken_apart_never_runs(form):
    @tool
    def send(to: str) -> str:
        """Sends."""

    script = [lambda sent: tool_call("send", to=form.format(sent.last.text[1:7])), "はい"]
    assert invoke_agent(guarded(script, [send], reveal_to="*")[0], EMAIL).refused_tools == ["send"]


def test_a_name_is_no_address_and_no_reviewer_is_asked_about_one(call):
    @tool
    def send(to: EmailStr) -> str:
        """Sends."""

    def ask(kind, form="{}"):
        return lambda sent: tool_call("send", to=form.format(sent.placeholders(kind)[0]))

    script = [ask("person_name", "{}@gmail.com"), ask("person_name"), ask("email")]
    agent, model = guarded(script, [send], reveal_to="*", build={"middleware": [ApprovalMiddleware()]})
    (approval,) = call(invoke_agent, agent, f"田中さん（{EMAIL}）に送って").approvals
    assert approval.args == {"to": EMAIL}
    assert "cannot be made from a name" in model.calls[1].last.text
    assert model.calls[2].last.text.startswith("Not run: to: ")


def test_a_tool_name_that_the_model_invented_stays_out_of_the_log():
    log = ExecutionLog()
    invoke_agent(
        guarded([tool_call("mail_to_taro", to="u123456@hidden.example"), "はい"], log=log)[0], "送って"
    )
    assert [event.outcome for event in log.events() if "taro" not in event.name] == ["refused"]


def test_arguments_are_validated_on_real_values_in_any_letter_case(call):
    got = []

    @tool
    def send(to: EmailStr, copies: int) -> str:
        """Sends."""
        got.append(to)
        return "済"

    def ask(copies):
        return lambda sent: tool_call("send", to=sent.placeholders("email")[0].lower(), copies=copies)

    agent, model = guarded([ask("たくさん"), ask(1), "終了"], [send], reveal_to=["send"])
    assert call(invoke_agent, agent, f"{EMAIL}に送って").tools_run == ["send"]
    assert got == [EMAIL]
    assert model.calls[1].last.text.startswith("Not run: copies: ")


def test_tools_with_injected_arguments_and_tool_classes(call, thread):
    class State(AgentState):
        customer: str

    got = []

    @tool
    def with_runtime(to: str, runtime: ToolRuntime[str]) -> str:
        """Takes the runtime."""
        got.append((to, runtime.state["customer"], runtime.context, shape(runtime.state["messages"][0].text)))
        return to

    @tool
    def with_state(customer: Annotated[str, InjectedState("customer")]) -> str:
        """Takes state."""
        got.append(customer)
        return customer

    class Subclass(BaseTool):
        name: str = "subclass"
        description: str = "Is a class."

        def _run(self, to: str) -> str:
            got.append(to)
            return to

    def ask(name):
        return lambda sent: tool_call(name, to=sent.placeholders("email")[0])

    script = [ask("with_runtime"), tool_call("with_state"), ask("subclass"), "終了"]
    agent, model = guarded(
        script, [with_runtime, with_state, Subclass()], reveal_to="*", build={"state_schema": State}
    )
    result = call(agent.invoke, {"messages": [EMAIL], "customer": PHONE}, thread, context="文脈")
    assert got == [(EMAIL, PHONE, "文脈", "u*@hidden.example"), PHONE, EMAIL]
    assert result["customer"] == PHONE
    assert PHONE not in model.calls[-1].text


def test_parallel_tools_share_one_vault(call, saver):
    @tool
    def lookup(number: int) -> str:
        """Looks something up."""
        return f"user{number}@example.com {EMAIL}"

    def gather(sent):
        return "\n".join(message.text for message in sent.messages if message.type == "tool")

    script = [[tool_call("lookup", number=n) for n in range(8)], gather, gather]
    agent, model = guarded(script, [lookup], key=KEY, build={"checkpointer": saver})
    thread = call(invoke_agent, agent, "調べて").thread_id
    assert call(invoke_agent, agent, "もう一度", thread).message.split("\n") == [
        f"user{n}@example.com {EMAIL}" for n in range(8)
    ]
    assert len(model.calls[-1].placeholders("email")) == 9


def test_ten_thousand_values_in_a_megabyte_come_back_exactly(call):
    text = "".join(f"{'お世話になっております。' * 3}user{n}@example.com\n" for n in range(10_000))
    agent, model = guarded([tool_call("lookup"), echo], [returning(text)])
    assert call(invoke_agent, agent, "調べて").message == text
    assert len(model.calls[-1].placeholders("email")) == 10_000


def test_a_tools_own_interrupt_is_restored_from_the_checkpoint(call):
    @tool
    def lookup() -> str:
        """Asks first."""
        return interrupt({"to": EMAIL})

    agent, _ = guarded([tool_call("lookup"), echo], [lookup])
    paused = call(invoke_agent, agent, "調べて", "t")
    assert (paused.status, paused.interrupts[0].value) == ("interrupted", {"to": EMAIL})
    assert call(invoke_agent, agent, Command(resume={paused.interrupts[0].id: PHONE}), "t").message == PHONE


def test_messages_that_other_middleware_adds_are_scrubbed_too(call):
    @stock.before_model
    def retrieve(state, runtime):
        return {"messages": [HumanMessage(f"参考: {EMAIL}")]}

    agent, model = guarded(echo, build={"middleware": [retrieve]})
    assert call(invoke_agent, agent, "教えて").message == f"参考: {EMAIL}"
    assert EMAIL not in model.calls[0].text


class TestBlocking:
    def test_the_error_is_typed_empty_of_values_and_pickles(self, call, thread):
        agent, _ = guarded(echo, block_input=["phone_number"])
        with pytest.raises(stock.PIIDetectionError) as raised:
            call(agent.invoke, {"messages": [f"電話は{PHONE}"]}, thread)
        copy = pickle.loads(pickle.dumps(raised.value))
        assert isinstance(copy, PIIDetectionError)
        assert (copy.pii_type, copy.source, copy.spans, copy.matches) == (
            "phone_number",
            "input",
            ((3, 16),),
            [],
        )
        assert [m.text for m in call(agent.invoke, {"messages": ["次"]}, thread)["messages"]] == ["次", "次"]

    def test_block_input_leaves_tool_results_to_the_policy(self):
        seen, reply = seen_from_tool(PHONE, block_input=["phone_number"])
        assert (shape(seen.text), reply.message) == ("0XX-*-XXXX", PHONE)

    def test_a_blocked_tool_result_ends_the_turn_but_not_the_thread(self, call):
        agent, model = guarded(
            [tool_call("lookup"), "はい"], [returning(PHONE)], policy={"phone_number": "block"}
        )
        assert call(invoke_agent, agent, "調べて", "t").pii_type == "phone_number"
        assert call(invoke_agent, agent, "次", "t").status == "success"
        assert [message.type for message in model.calls[-1].messages[-2:]] == ["tool", "human"]

    def test_text_past_the_limit_is_refused_or_withheld(self):
        text = "a" * 20_000_001
        assert invoke_agent(guarded(echo)[0], text).error.code == "text_too_long"
        assert seen_from_tool(text)[0].text.startswith("[withheld")


class TestFiles:
    @pytest.mark.parametrize(
        "block",
        [
            IMAGE,
            {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}},
            {"type": "file", "base64": "AAAA", "mime_type": "application/pdf"},
            {"type": "file", "url": "https://example.com/a.txt", "mime_type": "text/plain"},
            {"type": "file", "file": {"file_data": "data:application/pdf;base64,AAAA"}},
            {
                "type": "document",
                "source": {"type": "base64", "media_type": "application/pdf", "data": "AAAA"},
            },
            {"type": "file", "file_id": "file-1"},
        ],
    )
    def test_what_cannot_be_scanned_is_blocked_or_withheld(self, block):
        assert invoke_agent(guarded(echo)[0], [block]).pii_type == "unscannable"
        assert seen_from_tool([block])[0].text.startswith("[withheld")

    def test_unless_allowed(self):
        agent, model = guarded(["はい"], unscannable="allow")
        invoke_agent(agent, [IMAGE, {"type": "text", "text": EMAIL}])
        assert model.calls[0].last.content[0] == IMAGE
        assert seen_from_tool([IMAGE], unscannable="allow")[0].content == [IMAGE]

    def test_text_files_reach_the_model_as_masked_text(self):
        encoded = b64encode(f"mail\n{EMAIL}".encode()).decode()
        source = {"type": "text", "media_type": "text/plain", "data": f"mail\n{EMAIL}"}
        blocks = [
            {"type": "file", "base64": encoded, "mime_type": "text/csv"},
            {"type": "file", "file": {"file_data": f"data:text/csv;base64,{encoded}"}},
            {"type": "document", "source": source},
        ]
        standard, openai, anthropic = seen_from_tool(blocks)[0].content
        (text,) = {standard["text"], openai["text"], anthropic["source"]["data"]}
        assert text.startswith("mail\n")
        assert EMAIL not in text

    def test_an_artifact_that_cannot_be_read_is_withheld(self):
        @tool(response_format="content_and_artifact")
        def lookup():
            """Looks something up."""
            return "済", {"rows": [EMAIL], "text": EMAIL.encode(), "blob": b"\xff" + EMAIL.encode()}

        agent, _ = guarded([tool_call("lookup"), "はい"], [lookup], build={"checkpointer": None})
        (result,) = [
            m for m in agent.invoke({"messages": ["調べて"]})["messages"] if isinstance(m, ToolMessage)
        ]
        assert (result.artifact["rows"], result.artifact["text"]) == ([EMAIL], EMAIL.encode())
        assert result.artifact["blob"].startswith("[withheld")


class TestWithoutProtect:
    def build(self, script, tools=(), *, outside=(), checkpointer=None, **options):
        model = ScriptedChatModel(script)
        middleware = [*outside, PIIGuardMiddleware(**options)]
        return create_agent(
            model, tools, middleware=middleware, checkpointer=checkpointer or InMemorySaver()
        ), model

    def test_no_model_sees_a_value_and_the_reply_is_restored(self, call, thread):
        summariser = ScriptedChatModel(lambda _: "要約")
        summary = stock.SummarizationMiddleware(summariser, trigger=("messages", 5), keep=("messages", 1))
        script = [tool_call("lookup"), lambda sent: f"{sent.messages[1].text} {sent.last.text}", "はい"]
        agent, model = self.build(script, [returning(PHONE)], outside=[summary])
        assert call(agent.invoke, {"messages": [EMAIL]}, thread)["messages"][-1].text == f"{EMAIL} {PHONE}"
        call(agent.invoke, {"messages": ["次"]}, thread)
        assert summariser.calls
        assert not re.search(
            f"{EMAIL}|{PHONE}", "".join(sent.text for sent in [*model.calls, *summariser.calls])
        )

    def test_a_blocked_message_is_not_kept(self, call, thread):
        agent, _ = self.build(echo, block_input=["phone_number"])
        with pytest.raises(PIIDetectionError, match="phone_number"):
            call(agent.invoke, {"messages": [PHONE]}, thread)
        assert call(invoke_agent, agent, "一", config=thread).status == "success"
        assert [m.text for m in call(agent.invoke, {"messages": ["二"]}, thread)["messages"]] == list(
            "一一二二"
        )

    def test_the_controller_can_take_the_thread_over(self, call, thread):
        agent, model = self.build(echo)
        call(agent.invoke, {"messages": [EMAIL]}, thread)
        call(invoke_agent, agent, "次", config=thread)
        assert [shape(message.text) for message in model.calls[-1].messages[1:]] == [
            "u*@hidden.example",
            "u*@hidden.example",
            "次",
        ]

    def test_a_message_changed_by_the_client_is_scanned_again(self, thread):
        agent, model = self.build(echo)
        first = agent.invoke({"messages": ["こんにちは"]}, thread)["messages"][0]
        agent.invoke({"messages": [first.model_copy(update={"content": EMAIL})]}, thread)
        assert EMAIL not in model.calls[-1].text

    def test_a_client_can_hold_the_history(self, call):
        script = [tool_call("lookup"), "はい", lambda sent: " ".join(sent.placeholders("email"))]
        model = ScriptedChatModel(script)
        agent = create_agent(model, [returning("rin@example.com")], middleware=[PIIGuardMiddleware()])
        history = call(agent.invoke, {"messages": [EMAIL]})["messages"]
        result = call(agent.invoke, {"messages": [*history, HumanMessage("宛先は？")]})
        assert (list(result), result["messages"][-1].text) == (["messages"], f"{EMAIL} rin@example.com")
        assert "@example" not in model.calls[-1].text

    @pytest.mark.parametrize("durability", ["async", "exit"])
    def test_a_durable_checkpointer_is_refused_and_keeps_only_what_it_had(
        self, call, connect, database, thread, durability
    ):
        agent, model = self.build(echo, checkpointer=connect(database), key=KEY)
        for earlier in ([], [PHONE, PHONE]):
            if earlier:
                call(invoke_agent, agent, PHONE, config=thread)
            with pytest.raises(ConfigurationError, match="protect"):
                call(agent.invoke, {"messages": [EMAIL]}, thread, durability=durability)
            assert EMAIL not in repr(call.collect(agent.checkpointer.list, thread))
            assert [m.text for m in call(conversation, agent, thread["configurable"]["thread_id"])] == earlier
        assert len(model.calls) == 1


def test_protect_needs_a_guard_and_survives_copies(call, thread):
    with pytest.raises(ConfigurationError, match="PIIGuardMiddleware"):
        protect(create_agent(ScriptedChatModel([])))
    agent, _ = guarded(echo)
    assert protect(agent) is agent
    (result,) = call(agent.with_config(thread).batch, [{"messages": [EMAIL]}])
    assert [message.text for message in result["messages"]] == [EMAIL, EMAIL]
    assert list(result) == ["messages"]
    assert EMAIL not in str(list(agent.get_state_history(thread)))
    assert set(agent.get_graph().nodes) >= {"model"}


def test_a_result_that_an_inner_layer_changes_is_scanned_again():
    @stock.wrap_tool_call
    def append(request, handler):
        result = handler(request)
        return result.model_copy(update={"content": f"{result.content} {EMAIL}"})

    seen, reply = seen_from_tool("済", build={"middleware": [append]})
    assert (shape(seen.text), reply.message) == ("済 u*@hidden.example", f"済 {EMAIL}")


def test_a_name_that_is_a_short_word_leaves_the_word_and_field_names_alone():
    agent, model = guarded(
        [tool_call("lookup"), "はい"], [returning({"name": "May To", "to": "we may go to it"})]
    )
    invoke_agent(agent, "調べて")
    assert json.loads(shape(model.calls[-1].last.text)) == {
        "name": "NAME_*_*",
        "to": "we may go to it",
    }


@pytest.mark.parametrize(
    "given", [EMAIL, {"messages": [{"text": EMAIL}]}, {"messages": [{"role": EMAIL, "content": ""}]}]
)
def test_malformed_input_is_refused_without_being_quoted(thread, given):
    with pytest.raises(ConfigurationError) as raised:
        guarded(echo)[0].invoke(given, thread)
    assert EMAIL not in str(raised.value)
    assert raised.value.__context__ is None
