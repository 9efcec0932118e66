"""The agent whose threads a release stores as fixtures, and the program that writes them.

    python -m tests.stored.agents FOLDER KEY

Run it once, in a checkout of the release. A fixture is never written again.
"""

import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import interrupt

import lc_middleware_kit as kit
from lc_middleware_kit.log import JsonLinesSink
from lc_middleware_kit.testing import ScriptedChatModel, tool_call

ADDRESS, LINK = "taro.tanaka@example.co.jp", "https://crm.example/find?mail=hana%40example.jp"


class Killed(BaseException):
    """Ends a run as a dead worker would."""


def respond(sent):
    asked = sent.last.text
    if sent.last.type != "human":
        return f"結果: {asked}"
    if "送って" in asked:
        return tool_call("send_email", to=sent.placeholders("email")[0], body=asked)
    return tool_call("confirm") if "確認" in asked else f"承知しました: {asked}"


class Desk:
    def __init__(self, saver, key, *, log=None, dies=False):
        self.sent = []

        @tool
        def send_email(to: str, body: str) -> str:
            """Sends a mail."""
            self.sent.append((to, body))
            if dies:
                raise Killed
            return f"{to} に送信しました"

        @tool
        def confirm() -> str:
            """Asks the user about a customer."""
            return interrupt({"customer": "jiro@example.co.jp"})

        @tool
        def idle() -> None:
            """Does nothing."""

        self.model = ScriptedChatModel(respond)
        self.summariser = ScriptedChatModel(lambda sent: f"要約 {sent.placeholders('email')[0]}")
        self.selector = ScriptedChatModel(lambda _: '{"tools": ["send_email", "confirm"]}')
        self.limits = kit.LimitsMiddleware(thread_model_calls=40, log=log)
        selection = kit.LoggingToolSelectorMiddleware(model=self.selector, max_tools=2, log=log)
        self.agent = kit.create_email_agent(
            self.model,
            [send_email, confirm, idle],
            read_only=["confirm", "idle"],
            summary_model=self.summariser,
            summarize_at=400,
            pii_key=key,
            log=log,
            checkpointer=saver,
            middleware=[self.limits, selection],
        )


def write(folder, key):
    log = kit.ExecutionLog(sinks=[JsonLinesSink(folder / "events.jsonl")])
    request = f"田中太郎さん（{ADDRESS}）に送って"
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as connection:
        saver = SqliteSaver(connection)
        agent, dying = (Desk(saver, key, log=log, dies=dies).agent for dies in (False, True))
        kit.invoke_agent(agent, f"{LINK} を見て", "pending")
        kit.invoke_agent(agent, request.replace(ADDRESS, "hana"), "pending")

        (approval,) = kit.invoke_agent(dying, request, "spent").approvals
        with suppress(Killed):
            kit.resume_agent(dying, "approve", "spent", approval_id=approval.id)

        for text in (f"窓口は{ADDRESS}です。" + "詳しい説明。" * 40, "続き。" * 50, "以上です。"):
            kit.invoke_agent(agent, text, "summary")

        for text in (request, "やめます"):
            agent.invoke({"messages": [text]}, {"configurable": {"thread_id": "abandoned"}})

        kit.invoke_agent(agent, "確認して", "interrupted")
        (folder / "threads.sql").write_text("\n".join(connection.iterdump()) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2])
