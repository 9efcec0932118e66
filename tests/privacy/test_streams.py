import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.tools import tool

from lc_middleware_kit import PIIGuardMiddleware, invoke_agent, protect, stream_agent
from lc_middleware_kit.masking.keys import Keyring
from lc_middleware_kit.masking.links import TrustedHosts
from lc_middleware_kit.masking.vault import Vault
from lc_middleware_kit.privacy.restorer import Restorer
from lc_middleware_kit.privacy.streams import StreamRestorer
from lc_middleware_kit.testing import ScriptedChatModel, tool_call

EMAIL = "taro@example.co.jp"
VALUES = [
    EMAIL,
    "田中太郎さん",
    "田中　花子様",
    "０９０－３８４７－２９１５",
    "〒100-0005 東京都千代田区丸の内1-9-1",
    "Mr. Taro Yamada",
]
NOISE = ["u", "0XX-", "XXXX", "NAME_", "¦", "7", "b", " ", "_", "ß", "ǰ", "\\u7530", '"', "\n", "森", "E"]
LINKS = [
    "https://ok.example/?q=",
    "https://no.example/",
    "![](",
    ")",
    " ",
    "mailto:",
    '<img src="',
    '{"a": "',
]
texts = st.lists(st.sampled_from(VALUES + NOISE) | st.text(max_size=6), max_size=8).map(
    lambda parts: "。" + "".join(parts)
)


def echoing(script=lambda sent: sent.last.text, tools=(), chunk_size=3, **options):
    model = ScriptedChatModel(script, chunk_size=chunk_size)
    return protect(create_agent(model, tools, middleware=[PIIGuardMiddleware(**options)]))


def pieces(call, agent, text):
    return [event.text for event in call.collect(stream_agent, agent, text) if event.kind == "text"]


@settings(max_examples=60)
@given(texts, st.integers(1, 20))
def test_what_the_user_typed_comes_back_exactly(text, chunk_size):
    *events, last = stream_agent(echoing(chunk_size=chunk_size), text)
    assert "".join(event.text for event in events) == last.response.message == text


@settings(max_examples=300)
@given(st.data())
def test_a_stream_cut_anywhere_restores_like_the_whole_text(data):
    vault = Vault(Keyring(None), "thread")
    known = [
        vault.placeholder(kind, value)
        for kind, value in [
            ("email", EMAIL),
            ("name", "林"),
            ("phone_number", "090"),
            ("date_of_birth", "4/9"),
        ]
    ]
    known += [vault.placeholder("person_name", name, parts=["森", "学"]) for name in ("森学", "森 学")]
    known += [
        vault.placeholder("person_name", "森"),
        known[-1].replace("_", "\\_"),
        known[-1].replace("_", " "),
    ]
    cased = st.sampled_from(known).flatmap(lambda p: st.sampled_from([p, p.lower(), p.title(), p[:-1]]))
    text = "".join(
        data.draw(st.lists(cased | st.sampled_from(NOISE + LINKS) | st.text(max_size=3), max_size=8))
    )
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=12)))
    whole = Restorer(vault, TrustedHosts(["ok.example"]))
    restorer = StreamRestorer(whole, vault.types)
    streamed = "".join(
        restorer.feed(text[start:end]) for start, end in zip([0, *cuts], [*cuts, None], strict=True)
    )
    assert streamed + restorer.feed("", is_last=True) == whole.text(text)


def test_only_half_a_placeholder_is_held_back(call):
    assert pieces(call, echoing(chunk_size=1), f"宛先は{EMAIL}です") == ["宛", "先", "は", EMAIL, "で", "す"]


def test_blocks_and_tool_arguments_are_restored_and_thinking_is_not(call):
    @tool(return_direct=True)
    def send(to: str) -> str:
        """Sends."""
        return to

    def reply(sent):
        blocks = [{"type": "thinking", "thinking": sent.last.text}, f"{sent.last.text} E", "EM"]
        return AIMessage(blocks, tool_calls=[tool_call("send", to=sent.last.text)])

    agent = echoing([reply], [send], reveal_to="*")
    *chunks, result = [
        m for m, _ in call.collect(agent.stream, {"messages": [EMAIL]}, stream_mode="messages")
    ]
    whole = sum(chunks, AIMessageChunk([]))
    assert whole.content[0]["thinking"].endswith("@hidden.example")
    assert [block["text"] for block in whole.content[1:]] == [f"{EMAIL} E", "EM"]
    assert json.loads(whole.tool_call_chunks[0]["args"]) == {"to": EMAIL}
    assert result.text == EMAIL


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("subgraphs", [False, True])
@pytest.mark.parametrize("mode", [None, "values", "updates", ["updates", "values"], "messages"])
def test_every_shape_of_stream_is_restored(call, mode, subgraphs, version):
    options = {"stream_mode": mode, "subgraphs": subgraphs, "version": version}
    shown = str(call.collect(echoing(chunk_size=99).stream, {"messages": [EMAIL]}, **options))
    assert EMAIL in shown
    assert "@hidden" not in shown
    assert "vault" not in shown


def test_a_version_2_result_is_restored(call):
    assert call(echoing().invoke, {"messages": [EMAIL]}, version="v2").value["messages"][-1].text == EMAIL


class TestApplyToOutput:
    def script(self, sent):
        return f"{sent.last.text}ですね。電話は\n090-3847-2915です。窓口はinfo@example.comです"

    MASKED = f"{EMAIL}ですね。電話は\n[REDACTED_PHONE_NUMBER]です。窓口は[REDACTED_EMAIL]です"

    def test_is_off_by_default(self):
        assert "090-3847-2915" in invoke_agent(echoing(self.script), EMAIL).message

    def test_masks_the_models_own_values_and_keeps_streaming(self, call):
        agent = echoing(self.script, apply_to_output=True)
        streamed = pieces(call, agent, EMAIL)
        assert len(streamed) == 4
        assert "".join(streamed) == call(invoke_agent, agent, EMAIL).message == self.MASKED

    @pytest.mark.parametrize("wrap", [protect, lambda agent: agent])
    @pytest.mark.parametrize("disable_streaming", [False, True])
    def test_no_stream_shows_them(self, call, wrap, disable_streaming):
        model = ScriptedChatModel(self.script, disable_streaming=disable_streaming)
        agent = wrap(create_agent(model, middleware=[PIIGuardMiddleware(apply_to_output=True)]))
        shown = "".join(
            m.text for m, _ in call.collect(agent.stream, {"messages": [EMAIL]}, stream_mode="messages")
        )
        assert shown.endswith(self.MASKED.removeprefix(EMAIL))
