"""The scripted models act on what they know, and say what they can do about anything else."""

import pytest

from examples.demo import email_demo, resilient_demo, selector_demo
from lc_middleware_kit import invoke_agent, resume_agent

CAN_DO = "スクリプトのモデルにできる"


@pytest.fixture(scope="module")
def mail():
    return email_demo().agent


@pytest.mark.parametrize(
    "message",
    [
        "田中さんのメールを削除して",
        "田中さんのメールを消して",
        "田中さんのメールを佐藤さんに転送して",
        "このメールを佐藤さんに送って",
        "返信しないで",
        "田中さんには返信しなくていい",
        "田中さん以外に返信して",
        "田中さんのメールを英訳して見せて",
        "鈴木さんに請求書を送って",
        "田中さんの誕生日を教えて",
        "天気を教えて",
        "Don't reply to this mail",
    ],
)
def test_an_unknown_mail_request_reads_and_drafts_nothing(mail, message):
    reply = invoke_agent(mail, message)
    assert (reply.approvals, CAN_DO in reply.message) == ([], True)
    assert "read_email" not in reply.tools_run


@pytest.mark.parametrize(
    ("message", "to", "words"),
    [
        ("田中さんに返信してください。", "taro.tanaka", "田中様"),
        ("田中さんのメールに返事を書いて", "taro.tanaka", "4月14日"),
        ("田中さんのメールを読んで返信して", "taro.tanaka", "4月14日"),
        ("佐藤様に「削除しないでください」と伝えて", "hanako.sato", "削除しないでください"),
        ("鈴木さんに、確認しましたと返信して", "ichiro.suzuki", "確認しました"),
        ("請求書のメールに返信して", "ichiro.suzuki", "鈴木 一郎様"),
        ("rin@example.com にメールを送って", "rin", "お世話に"),
    ],
)
def test_a_known_mail_request_gives_its_draft(mail, message, to, words):
    [draft] = invoke_agent(mail, message).approvals
    assert (draft.args["to"].partition("@")[0], words in draft.args["body"]) == (to, True)


@pytest.mark.parametrize(
    ("reason", "words"),
    [
        ("もう少し丁寧にしてください", "平素より"),
        ("「資料を添付します」と追記して", "追伸: 資料を添付します"),
        ("丁寧すぎる", None),
        ("短くしないで", None),
        ("日付が違う", None),
    ],
)
def test_only_a_known_reason_brings_a_new_draft(mail, reason, words):
    [draft] = invoke_agent(mail, "田中さんに返信して").approvals
    reply = resume_agent(mail, "reject", draft.thread_id, approval_id=draft.id, reason=reason)
    if words:
        assert words in reply.approvals[0].args["body"]
    else:
        assert (reply.approvals, CAN_DO in reply.message) == ([], True)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (resilient_demo, "緑茶を注文して"),
        (resilient_demo, "緑茶の売上は調べないで"),
        (resilient_demo, "緑茶とウーロン茶の売上"),
        (selector_demo, "明日の予定を削除して"),
        (selector_demo, "ホテルを予約してください"),
        (selector_demo, "天気は調べないで"),
    ],
)
def test_the_other_scripts_run_no_tool_for_an_unknown_request(build, message):
    reply = invoke_agent(build().agent, message)
    assert (reply.tools_run, CAN_DO in reply.message) == ([], True)


def test_only_another_time_or_place_is_a_follow_up():
    agent = selector_demo().agent
    for message, tool in {"じゃあ週末の京都は？": "get_weather", "円周率は？": "search"}.items():
        thread = invoke_agent(agent, "明日の天気").thread_id
        assert invoke_agent(agent, message, thread).tools_run == [tool]


def test_an_analysis_that_a_limit_refused_is_not_called_a_failure():
    demo = resilient_demo()
    demo.toolbox.failure_rates = dict.fromkeys(demo.toolbox.failure_rates, 0)
    reply = invoke_agent(demo.agent, "緑茶、紅茶、麦茶、ココア、コーヒーの売上と動向")
    assert "麦茶の売上: 数字は取得しましたが、回数の上限のため、分析していません。" in reply.message
