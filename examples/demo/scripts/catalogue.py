"""Plays both parts: the selector that reads a menu of tools, and the agent that uses its choice."""

import re
from dataclasses import replace

from langchain_core.messages import ToolCall

from lc_middleware_kit.testing import ModelCall, tool_call

from .turn import PLEASE, Turn

SELECTION = "ToolSelectionResponse"
LOOKING_UP = "教え|調べ|探し|見せ|訳し|(?:計算|換算|検索|追跡|確認)し"
WHEN_OR_WHERE = (
    "今日|今夜|明日|あした|明後日|あさって|昨日|週末|[今来先][週月]|午[前後]|[月火水木金土日]曜日?|[0-9]+[月日時]"
    "|東京|大阪|京都|札幌|仙台|横浜|名古屋|神戸|広島|福岡|那覇|沖縄|北海道|[一-鿿]{1,3}[都府県市区]"
)
# Only the time or the place changes, as in 「じゃあ大阪は？」. Any other question is a new topic.
FOLLOW_UP = rf"^(じゃあ?|では|それなら)?[、\s]*(({WHEN_OR_WHERE})[のと]?)+[はも](どう(ですか)?)?[\s?。]*$"
HELP = (
    "スクリプトのモデルにできるのは、天気、予定、株価、経路などをサンプルデータで調べることです。"
    "たとえば「明日の天気を教えて」と話しかけてください。"
)


def catalogue_script(call: ModelCall) -> str | list[ToolCall]:
    turn = Turn.of(call)
    if SELECTION in call.tools:
        return [tool_call(SELECTION, tools=_choose(call, turn))]
    if turn.forbids or (turn.says(f"て{PLEASE}") and not turn.says(f"({LOOKING_UP}|につい)て{PLEASE}")):
        return HELP
    if not turn.steps:
        names = [name for name in call.tools if name != "search"] or ["search"]
        return [tool_call(name, query=turn.request) for name in names]
    lines = [f"・{step.data.get('sample', '取得できませんでした。')}" for step in turn.steps]
    return "\n".join(["サンプルデータでお答えします。", *lines])


def _choose(call: ModelCall, turn: Turn) -> list[str]:
    turn = replace(turn, request=turn.request.rpartition("for this message:\n")[2])  # After earlier turns.
    menu = dict(re.findall(r"^- (\w+): (.+)$", call.messages[0].text, re.MULTILINE))
    names = sorted(
        (name for name in menu if turn.mentions(menu[name])), key=lambda n: -turn.mentions(menu[n])
    )
    used = re.findall("Assistant used: (.+)", call.text)
    if not names and used and turn.says(FOLLOW_UP):
        return [name for name in used[-1].split(", ") if name in menu]
    return names
