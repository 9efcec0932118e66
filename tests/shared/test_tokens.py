# ruff: noqa: E501
import pytest
from langchain_core.messages import AIMessage, HumanMessage

from lc_middleware_kit._messages.tokens import count_message, count_text

# Text, and its tokens by o200k_base, cl100k_base (js-tiktoken) and @anthropic-ai/tokenizer 0.0.4.
MEASURED = [
    (
        "お世話になっております。先日ご相談した来週の打ち合わせについて、火曜日の午後三時に変更していただくことは可能でしょうか。資料は前日までにお送りいたします。",
        48,
        77,
        77,
    ),
    ("じゃあ大阪は？明日って雨ふりそうかな。傘もっていったほうがいいなら教えて！", 28, 43, 41),
    (
        "当社は、本契約に基づき取得した個人情報を、法令に定める場合を除き、利用目的の達成に必要な範囲を超えて取り扱わないものとする。",
        50,
        69,
        63,
    ),
    (
        "クラウドサービスのダッシュボードからAPIキーを再発行し、サーバーの環境変数を更新してください。",
        30,
        45,
        45,
    ),
    (
        '[{"id": 1042, "subject": "請求書の送付", "date": "2027-01-05T09:30:00", "amount": 128000, "unread": true}, {"id": 1043, "subject": "会議室の予約", "date": "2027-01-06T14:00:00", "amount": 0, "unread": false}]',
        95,
        101,
        96,
    ),
    (
        '{"subject": "\\u8acb\\u6c42\\u66f8\\u306e\\u9001\\u4ed8\\u306b\\u3064\\u3044\\u3066\\u306e\\u3054\\u9023\\u7d61"}',
        52,
        51,
        65,
    ),
    (
        "Thanks for getting back to me so quickly. Could we move the meeting to Tuesday afternoon? I will send the slides the day before, so that everyone has time to read them.",
        36,
        36,
        36,
    ),
]


@pytest.mark.parametrize(("text", "o200k", "cl100k", "claude"), MEASURED, ids=range(len(MEASURED)))
def test_estimates_are_close_to_real_tokenizers(text, o200k, cl100k, claude):
    estimate = count_text(text)
    assert estimate == pytest.approx(cl100k, rel=0.2)
    assert estimate == pytest.approx(claude, rel=0.2)
    assert o200k <= estimate <= o200k * 1.7


def test_thinking_and_arguments_count_once_each():
    args = {"body": "あ" * 100}
    blocks = [
        {"type": "thinking", "thinking": "あ" * 100, "signature": "x" * 9_000},
        {"type": "tool_use", "id": "1", "name": "send", "input": args},
    ]
    assert (
        200 < count_message(AIMessage(blocks, tool_calls=[{"name": "send", "args": args, "id": "1"}])) < 225
    )


def test_an_image_counts_as_an_image_and_not_as_its_bytes():
    image = {"type": "image", "base64": "A" * 1_000_000, "mime_type": "image/png"}
    assert 1_000 < count_message(HumanMessage([image])) < 2_000


def test_a_lone_surrogate_is_counted():
    assert count_text("\ud83d") == 1
