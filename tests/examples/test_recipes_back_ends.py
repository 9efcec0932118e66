"""The recipes' tools against real servers, with input that is not clean."""

import json

import pytest
from langchain.agents import create_agent

from examples.recipes import readonly_sqlite, smtp_mail
from lc_middleware_kit import PIIGuardMiddleware, create_email_agent, invoke_agent, resume_agent
from lc_middleware_kit.testing import ScriptedChatModel, tool_call

ADDRESS = "taro@example.co.jp"


@pytest.fixture
def inbox():
    inbox = smtp_mail.Inbox()
    inbox.server.start()
    yield inbox
    inbox.server.stop()


def send_edited(inbox, **changes):
    model = ScriptedChatModel([smtp_mail.draft, "送りました。"])
    agent = create_email_agent(model, [smtp_mail.smtp_tool(*inbox.address)])
    paused = invoke_agent(agent, f"田中さん（{ADDRESS}）に連絡して")
    (approval,) = paused.approvals
    return resume_agent(
        agent, "edit", paused.thread_id, approval_id=approval.id, args=approval.args | changes
    )


@pytest.mark.parametrize(
    "subject",
    [
        "日程\r\nBcc: jiro@example.com",
        "日程\nBcc: jiro@example.com",
        "日程\u2028Bcc: jiro@example.com",
        "=?utf-8?q?a=0D=0ABcc:_jiro@example.com?=",
        "とても長い件名です。" * 12,
    ],
)
def test_a_subject_stays_text(inbox, subject):
    send_edited(inbox, subject=subject)
    ((recipients, mail),) = inbox.mails
    assert (recipients, mail["Bcc"]) == ([ADDRESS], None)
    assert mail["Subject"] == " ".join(subject.splitlines())


@pytest.mark.parametrize("to", [f"{ADDRESS}\nBcc: jiro@example.com", f"{ADDRESS}, jiro@example.com", ""])
def test_a_recipient_is_one_address(inbox, to):
    assert send_edited(inbox, to=to).error.code == "invalid_answer"
    assert inbox.mails == []


@pytest.fixture
def shop(tmp_path):
    return readonly_sqlite.create_shop(tmp_path / "店 #1?.sqlite")


def query(shop, sql, *parameters, **limits):
    return readonly_sqlite.query_tool(shop, **limits).invoke({"sql": sql, "parameters": parameters})


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM orders WHERE ?",
        "WITH one AS (SELECT ?) UPDATE orders SET yen = 0",
        "SELECT ?; DROP TABLE orders",
        "ATTACH ? AS other",
        "VACUUM INTO ?",
        "PRAGMA user_version = 1",
    ],
)
def test_the_database_is_read_only(shop, sql):
    before = shop.read_bytes()
    assert query(shop, sql, *[str(shop.with_name("other"))] * sql.count("?")).startswith("Query failed")
    assert (shop.read_bytes(), list(shop.parent.iterdir())) == (before, [shop])


def test_a_query_is_bounded(shop):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    assert json.loads(query(shop, endless.format("i"), max_rows=1)) == {"rows": [{"i": 1}], "has_more": True}
    assert query(shop, endless.format("count(*)"), seconds=0) == "Query failed: interrupted"


@pytest.mark.parametrize(("value", "items"), [("o'hara@example.com", ["湯のみ"]), ("' OR 1=1 --", [])])
def test_a_value_stays_text(shop, value, items):
    rows = json.loads(query(shop, "SELECT item FROM orders WHERE email = ?", value))["rows"]
    assert [row["item"] for row in rows] == items


@pytest.mark.parametrize("spelling", ["'{}'", '"{}"', "{}"])
def test_a_placeholder_in_the_statement_is_not_run(shop, spelling):
    def inline(sent):
        sql = "SELECT * FROM orders WHERE email = " + spelling.format(*sent.placeholders("phone_number"))
        return tool_call("query_database", sql=sql, parameters=[])

    model, guard = ScriptedChatModel([inline, lambda sent: sent.last.text]), PIIGuardMiddleware(reveal_to="*")
    agent = create_agent(model, [readonly_sqlite.query_tool(shop)], middleware=[guard])
    assert invoke_agent(agent, "090-1234-5678の注文").message.startswith("Not run: write ?")
