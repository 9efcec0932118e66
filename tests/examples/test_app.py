from concurrent.futures import wait
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from examples.app.labels import TYPES
from lc_middleware_kit.detection import PII_TYPES
from tests.provider_server import Fault, ProviderServer

MAIN = Path(__file__).parents[2] / "examples" / "app" / "main.py"
ADDRESS = "taro.tanaka@example.co.jp"


class Tab:
    """A browser tab, as AppTest sees it."""

    def __init__(self, page="mail"):
        self.app = AppTest.from_file(MAIN, default_timeout=60).run()
        self.open(page)

    def run(self):
        """Run the page, and again when its turns have ended, as its timer would."""
        assert not self.app.run().exception
        running = [turn for one in self.app.session_state.sessions.values() for turn in one.running.values()]
        if running:
            wait(running)
            assert not self.app.run().exception
        return self

    def open(self, page):
        self.app.switch_page(f"views/{page}.py")
        return self.run()

    def widget(self, kind, label):
        [found] = [widget for widget in getattr(self.app, kind) if widget.label == label]
        return found

    def click(self, label):
        self.widget("button", label).click()
        return self.run()

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        return self

    def say(self, message):
        self.app.chat_input[0].set_value(message)
        return self.run()

    @property
    def texts(self):
        return [text.value for text in self.app.text]

    def html(self, containing):
        return "\n".join(item.proto.body for item in self.app.get("html") if containing in item.proto.body)

    @property
    def session(self):
        return self.app.session_state.sessions["email_demo", None]

    @property
    def outbox(self):
        return self.session.demo.toolbox.outbox

    @property
    def is_asking(self):
        return any(button.label == "承認して送信" for button in self.app.button)


@pytest.fixture
def drafted():
    return Tab().click("田中さんに返信して")


def test_the_card_shows_what_the_model_never_saw_and_approval_sends_it(drafted):
    assert f"宛先: {ADDRESS}" in drafted.html('class="mail"')
    assert drafted.outbox == []
    drafted.click("承認して送信")
    model_side = drafted.html('class="line"')
    assert "to=<mark>" in model_side
    assert not any(value in model_side for value in (ADDRESS, "田中", "03-5550"))
    assert [mail["to"] for mail in drafted.outbox] == [ADDRESS]
    assert drafted.texts[-1] == f"{ADDRESS} に送信しました。"
    assert not drafted.is_asking


def test_a_bad_edit_names_its_cause_and_is_kept_to_be_corrected(drafted):
    causes = {
        "": "入力してください",
        "a@example.com, b@example.com": "1つだけ",
        "taro@example、co.jp": "カンマ",
        "田中 <taro@example.com>": "空白",
        "たろう@example.com": "英数字",
        "taro@example": "形になっていません",
        "taro@example..jp": "形になっていません",
        "taro@example.jp;": "形になっていません",
    }
    drafted.click("編集").set("text_area", "本文", "別の本文です。")
    for typo, cause in causes.items():
        drafted.set("text_input", "宛先", typo).click("この内容で送信").click("編集")
        assert cause in drafted.app.error[0].value
    assert drafted.outbox == []
    drafted.set("text_input", "宛先", " ｏｆｆｉｃｅー１＠example.com").click("この内容で送信")
    assert drafted.outbox == [
        {"to": "office-1@example.com", "subject": "Re: 打ち合わせの日程", "body": "別の本文です。"}
    ]


def test_an_approval_is_answered_once_however_late_the_second_click(drafted):
    session = drafted.session
    [approval] = session.exchanges[0].reply.approvals
    session.decide(approval, "approve")
    session.decide(approval, "approve")
    drafted.run()
    session.decide(approval, "reject")
    assert [exchange.reply.status for exchange in session.exchanges] == ["pending_approval", "success"]


def test_a_reason_brings_a_new_draft_and_none_ends_the_turn(drafted):
    drafted.click("差し戻す").set("text_input", "理由", "もっと丁寧に").click("差し戻しを確定")
    assert drafted.is_asking
    assert "平素より" in drafted.html("宛先")
    drafted.click("差し戻す").click("差し戻しを確定")
    assert (drafted.texts[-1], drafted.is_asking, drafted.outbox) == ("送信を取りやめました。", False, [])


def test_a_blocked_message_reaches_no_model_and_the_chat_goes_on():
    tab = Tab().click("090-1234-5678 に連絡して")
    assert "電話番号" in tab.texts[-1]
    assert "何も送っていません" in tab.html('class="line"')
    assert "4通" in tab.say("受信メールを見せて").texts[-1]


def test_mail_and_typed_text_stay_text():
    tab = Tab().say("<i>セミナー</i>のメールを読んで")
    assert "<b>参加は無料です。</b>" in tab.texts[-1]
    assert all(escaped in tab.html("") for escaped in ("&lt;i&gt;", "&lt;b&gt;"))
    assert not any(tag in tab.html("") for tag in ("<i>", "<b>"))
    assert not any("セミナー" in item.value for item in (*tab.app.markdown, *tab.app.caption))


def test_each_tab_has_its_own_thread_which_lasts_until_a_reset(drafted):
    assert Tab().texts == []
    assert drafted.open("selector").texts == []
    assert drafted.open("mail").is_asking
    drafted.click("承認して送信").click("リセット")
    assert (drafted.texts, drafted.outbox) == ([], [])


def test_an_outage_shows_in_the_timeline_the_breakers_and_the_limits():
    tab = (
        Tab("resilient").set("toggle", "メインのモデルを止める", True).run().click("緑茶の動向と売上を調べて")
    )
    assert "146万円" in tab.texts[-1]
    assert all(text in tab.html("秒") for text in ("再試行", "予備へ", "ブレーカーで遮断", "ConnectionError"))
    assert "primary（連続 5 回失敗）" in tab.html("遮断中")
    assert [bar.proto.text.split("　")[1] for bar in tab.app.get("progress")] == ["2 / 5", "7 / 10", "2 / 3"]
    assert tab.open("mail").open("resilient").widget("toggle", "メインのモデルを止める").value


def test_with_failures_off_nothing_is_retried_and_limits_still_hold():
    tab = Tab("resilient").set("toggle", "ツールがときどき失敗する", False).run()
    assert "回数の上限" in tab.click("緑茶、紅茶、麦茶、ココアの動向は？").texts[-1]
    assert "上限に達した" in tab.click("新商品が売れるまで確認して").texts[-1]
    assert "再試行" not in tab.html("秒")


def test_each_turn_marks_its_own_tools():
    tab = Tab("selector")
    assert tab.html("<small>").count("<small>") == 12
    tab.click("明日の天気と予定を教えて").say("荷物はいつ届く？")
    first, second = tab.html("<small>").splitlines()
    assert (first.count("✓"), second.count("✓")) == (3, 2)
    assert "✓ 天気" in first
    assert "✓ 荷物追跡" in second


def test_a_long_text_is_shown_in_part_and_a_longer_one_is_refused():
    tab = Tab("masking").click("例文で試す")
    assert "山田" not in tab.html('class="document"')
    assert "A-20418" in tab.html('class="document"')
    assert "山田 花子" in tab.open("mail").open("masking").html('class="values"')
    tab.set("text_area", "文章を貼り付ける", "\n".join(f"to: m{n}@example.com" for n in range(600)))
    assert tab.click("確認する").html('class="values"').count("@example.com") == 100
    assert "ほかに 500 件あります。" in [caption.value for caption in tab.app.caption]
    tab.set("text_area", "文章を貼り付ける", "あ" * 100_001).click("確認する")
    assert "100,000 文字以内" in tab.app.error[0].value


def test_a_missing_key_names_the_fix(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    tab = Tab().set("radio", "モデル", "OpenAI").run()
    assert "export OPENAI_API_KEY" in tab.texts[0]
    assert tab.set("radio", "モデル", "スクリプト（キー不要）").run().click("田中さんに返信して").is_asking


@pytest.mark.parametrize("provider", ["Anthropic", "OpenAI"])
def test_a_real_model_answers_once_after_a_broken_stream(provider, monkeypatch):
    with ProviderServer([Fault(after="途中まで"), "**こんにちは**"]) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        tab = Tab().set("radio", "モデル", provider).run().say("やあ")
    assert tab.texts == ["やあ", "**こんにちは**"]


def test_every_type_has_a_japanese_name():
    assert set(TYPES) == set(PII_TYPES)
