"""Plays both parts: the selector that reads a menu of tools, and the agent that uses its choice."""

import re
from dataclasses import replace

from langchain_core.messages import ToolCall

from lc_middleware_kit.testing import ModelCall, tool_call

from .turn import Turn

SELECTION = "ToolSelectionResponse"


def catalogue_script(call: ModelCall) -> str | list[ToolCall]:
    turn = Turn.of(call)
    if SELECTION in call.tools:
        return [tool_call(SELECTION, tools=_choose(call, turn))]
    if not turn.steps:
        names = [name for name in call.tools if name != "search"] or ["search"]
        return [tool_call(name, query=turn.request) for name in names]
    lines = [f"・{step.data.get('sample', '取得できませんでした。')}" for step in turn.steps]
    return "\n".join(["サンプルデータでお答えします。", *lines])


def _choose(call: ModelCall, turn: Turn) -> list[str]:
    turn = replace(turn, request=turn.request.splitlines()[-1])  # Earlier turns stand above it.
    menu = dict(re.findall(r"^- (\w+): (.+)$", call.messages[0].text, re.MULTILINE))
    names = sorted(
        (name for name in menu if turn.mentions(menu[name])), key=lambda n: -turn.mentions(menu[n])
    )
    used = re.findall("Assistant used: (.+)", call.text)
    if not names and used and turn.says(r"[はも]\??$"):  # A follow-up, such as 「大阪は？」.
        return [name for name in used[-1].split(", ") if name in menu]
    return names
