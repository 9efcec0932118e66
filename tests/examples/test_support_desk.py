"""The support desk as its one command serves it, over HTTP: on SQLite, and on PostgreSQL with two workers."""

import asyncio
import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from uuid import uuid4

import httpx
import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from examples.support_desk import stand_ins
from examples.support_desk.agent import build_agent, models_from_environment
from examples.support_desk.database import sqlite
from examples.support_desk.shop import Shop
from lc_middleware_kit import ainvoke_agent
from lc_middleware_kit.testing import tool_call
from tests.provider_server import Fault, ProviderServer
from tests.savers import create_database

ROOT = Path(__file__).parents[2]
REVIEWER = {"X-Reviewer-Id": "r1"}
VALUES = ["田中", "芝浦", "高橋", "美咲", "鈴木", "3847-2915", "hanako.sato", "taro@"]


class Desk:
    """The service's process, and a client whose every request may reach another worker."""

    def __init__(self, folder, url):
        self.folder, self.url, self.log = folder, url, folder / "server.log"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}",
            headers={"Connection": "close"},
            timeout=60,
            trust_env=False,
        )

    def start(self):
        env = {k: v for k, v in os.environ.items() if not k.startswith(("DESK_", "LC_KIT_"))}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "examples.support_desk", f"--port={self.port}"],
                cwd=self.folder,
                env=env | {"PYTHONPATH": str(ROOT), "DATABASE_URL": self.url},
                stdout=log,
                stderr=log,
            )
        until(lambda: self.process.poll() is not None or self.is_up())
        assert self.is_up(), self.log.read_text()

    def is_up(self):
        log = self.log.read_text()
        return "Uvicorn running" in log and log.count("startup complete") == (2 if self.url else 1)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def sql(self, statement):
        path = self.folder / ".support-desk" / "desk.sqlite"
        opened = (
            psycopg.connect(self.url, autocommit=True)
            if self.url
            else sqlite3.connect(path, isolation_level=None)
        )
        with closing(opened) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def refunds(self):
        return dict(self.sql("SELECT id, refunded FROM orders WHERE refunded > 0"))

    def inbox(self, **page):
        return self.http.get("/inbox", params=page, headers=REVIEWER).json()

    def answer(self, approval, decision="approve", **fields):
        path = "/threads/{thread_id}/approvals/{id}".format(**approval)
        return self.http.post(path, json={"decision": decision, **fields}, headers=REVIEWER)

    def history(self, chat):
        return self.http.get(f"/threads/{chat.user}:{chat.id}/approvals", headers=REVIEWER).json()

    def count(self, **labels):
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.http.get("/metrics").text)
            for sample in family.samples
            if sample.name == "lc_kit_events_total" and labels.items() <= sample.labels.items()
        )


class Chat:
    def __init__(self, desk, user="c1", chat_id=None):
        self.http, self.user, self.id = desk.http, user, chat_id or uuid4()
        self.path, self.headers = f"/chats/{self.id}", {"X-User-Id": user}

    @contextmanager
    def stream(self, text):
        """Gives the events as pairs of kind and data. To leave the block early is to hang up."""
        with self.http.stream(
            "POST", f"{self.path}/messages", json={"text": text}, headers=self.headers
        ) as r:
            assert r.headers["content-type"].startswith("text/event-stream")
            fields = (
                line.partition(": ")[2] for line in r.iter_lines() if line.startswith(("event", "data"))
            )
            yield ((kind, json.loads(next(fields))) for kind in fields)

    def say(self, text):
        with self.stream(text) as events:
            kind, response = list(events)[-1]
        assert kind == "response"
        return response

    def hang_up(self, text, *, at):
        with self.stream(text) as events:
            assert any(kind == at for kind, _ in events)

    def ask_for_refund(self, text="A-1002を18,000円返金して"):
        return self.say(text)["approvals"][-1]

    def read(self):
        return self.http.get(self.path, headers=self.headers).json()


def until(condition):
    while not condition():  # pytest-timeout ends a wait in vain.
        time.sleep(0.1)


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def url(request):
    if request.param == "sqlite":
        yield ""
        return
    request.getfixturevalue("postgres_url")
    with create_database(os.environ["LC_KIT_TEST_POSTGRES"]) as url:
        yield url


@pytest.fixture(scope="module")
def service(url, tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("desk"), url)
    try:
        desk.start()
        yield desk
    finally:
        desk.stop()


@pytest.fixture
def desk(service):
    yield service
    for approval in service.inbox():
        service.answer(approval, "reject")
    service.sql("UPDATE orders SET refunded = 0, refund_reason = NULL")
    assert "Traceback" not in service.log.read_text()


@pytest.fixture
def chat(desk):
    return Chat(desk)


def test_a_reply_streams_with_real_values(chat):
    with chat.stream("高橋美咲さんへの贈り物はどうなりましたか") as stream:
        *events, (_, response) = stream
    pieces = [data["text"] for kind, data in events if kind == "text"]
    assert events[0] == ("tool_start", {"tool": "search_help"})
    assert len(pieces) > 5
    assert "".join(pieces) == response["message"] == chat.read()["messages"][-1]["text"]
    assert "高橋美咲様への贈り物" in response["message"]
    assert "090-3847-2915" in response["message"]


def test_a_customer_reaches_only_their_own_data(desk, chat):
    response = chat.say("A-1002を18000円返金して")
    assert "担当者の確認" in response["message"]
    assert "refusal_reasons" not in response
    other = Chat(desk, "c2", chat.id)
    assert other.read() == {"messages": [], "approvals": []}
    assert other.say("高橋美咲さんへの贈り物はどうなりましたか")["message"] == stand_ins.UNKNOWN
    assert "A-1001" not in other.say("注文を見せて")["message"]
    assert "お受けできません" in other.say("A-1001を100円返金して")["message"]
    assert desk.http.get("/inbox", headers=chat.headers).status_code == 422
    assert desk.refunds() == {}


def test_a_small_refund_runs_unasked_and_cannot_be_repeated(desk, chat):
    assert (
        chat.say("ａ－１００２を５，０００円返金して")["message"] == "A-1002の代金から5,000円を返金しました。"
    )
    assert "お受けできません" in chat.say("A-1002を5000円返金して")["message"]
    assert (desk.refunds(), desk.inbox()) == ({"A-1002": 5000}, [])


def test_a_large_refund_waits_while_the_customer_talks_and_runs_once(desk, chat):
    runs = desk.count(kind="tool_call", name="refund")
    approval = chat.ask_for_refund("A-1002を5001円返金して。連絡はtaro@example.co.jpへ")
    later = chat.say("送料はいくらですか")
    assert (later["status"], later["approvals"]) == ("success", [approval])
    assert (desk.inbox(), desk.refunds()) == ([approval], {})
    assert "taro@example.co.jp" in approval["args"]["reason"]

    with ThreadPoolExecutor() as pool:
        clicks = list(pool.map(desk.answer, [approval] * 4))
    assert sorted(click.status_code for click in clicks) == [200, 409, 409, 409]
    assert (desk.inbox(), desk.refunds()) == ([], {"A-1002": 5001})
    assert desk.count(kind="tool_call", name="refund") == runs + 1
    assert chat.read()["messages"][-1] == {"role": "ai", "text": "A-1002の代金から5,001円を返金しました。"}
    (record,) = desk.history(chat)
    assert (record["decision"], record["reviewer"], record["outcome"]) == ("approve", "r1", "success")


def test_asking_again_opens_no_second_approval(desk, chat):
    approval = chat.ask_for_refund()
    assert "担当者が確認しています" in chat.say("A-1002を18,000円返金して")["message"]
    assert desk.inbox() == [approval]


def test_the_inbox_pages_and_takes_edits_and_rejections(desk, chat):
    other = Chat(desk, "c2")
    first, second = chat.ask_for_refund(), other.ask_for_refund("A-2002を12000円返金して")
    assert (desk.inbox(limit=1), desk.inbox(limit=1, after=first["cursor"])) == ([first], [second])
    assert desk.answer(first, "edit", args=first["args"] | {"yen": 9000}).status_code == 200
    assert desk.answer(second, "reject", reason="使用済みのため").status_code == 200
    assert desk.refunds() == {"A-1002": 9000}
    assert desk.history(chat)[0]["args"]["yen"] == 9000
    assert [(r["outcome"], r["reason"]) for r in desk.history(other)] == [("rejected", "使用済みのため")]


def test_a_refund_that_the_shop_refuses_is_on_record_as_an_error(desk, chat):
    answered = desk.answer(chat.ask_for_refund("A-1001を9000円返金して"))
    assert (answered.status_code, answered.json()["outcome"]) == (409, "error")
    assert (desk.history(chat)[0]["outcome"], desk.refunds()) == ("error", {})


def test_a_hang_up_in_a_reply_keeps_the_message_and_frees_the_thread(chat):
    chat.hang_up("注文を見せて", at="text")
    assert chat.say("送料はいくらですか")["message"].startswith("送料は全国一律")
    said = [message["text"] for message in chat.read()["messages"] if message["role"] == "human"]
    assert said == ["注文を見せて", "送料はいくらですか"]


def test_a_hang_up_in_a_refund_lets_it_finish_once(desk, chat):
    runs = desk.count(kind="tool_call", name="refund")
    chat.hang_up("A-1001を2400円返金して", at="tool_start")
    until(
        lambda: {"role": "tool", "text": "A-1001の代金から2,400円を返金しました。"} in chat.read()["messages"]
    )
    after = chat.say("注文を見せて")
    assert "A-1001 湯のみ 2,400円（返金 2,400円）" in after["message"]
    assert (after["unknown_outcomes"], desk.count(kind="tool_call", name="refund")) == ([], runs + 1)


def test_a_reviewer_who_hangs_up_has_still_answered(desk, chat):
    approval = chat.ask_for_refund()
    path = "/threads/{thread_id}/approvals/{id}".format(**approval)
    with closing(HTTPConnection("127.0.0.1", desk.port)) as connection:
        connection.request(
            "POST", path, '{"decision": "approve"}', REVIEWER | {"Content-Type": "application/json"}
        )
        until(lambda: desk.history(chat)[0]["decision"])
    until(lambda: desk.history(chat)[0]["outcome"] == "success")
    assert (desk.answer(approval).status_code, desk.refunds()) == (409, {"A-1002": 18000})


def test_bad_requests_name_their_cause_and_leave_the_approval_waiting(desk, chat):
    approval = chat.ask_for_refund()
    for decision, fields in [
        ("yes", {}),
        ("edit", {}),
        ("approve", {"args": {}}),
        ("edit", {"args": approval["args"] | {"yen": -1}}),
        ("edit", {"args": approval["args"] | {"reason": "\0"}}),
        ("reject", {"reason": "カード番号 4111 1111 1111 1111"}),
    ]:
        assert desk.answer(approval, decision, **fields).status_code == 422, (decision, fields)
    assert desk.answer(approval | {"id": "0" * 32}).status_code == 404
    assert desk.answer(approval | {"thread_id": "nobody"}).status_code == 404
    assert desk.http.get("/inbox?after=2", headers=REVIEWER).status_code == 422
    for text in ("", " \u3000\n", "あ" * 20_001, "\ud800"):
        headers = chat.headers | {"Content-Type": "application/json"}
        refused = desk.http.post(f"{chat.path}/messages", content=json.dumps({"text": text}), headers=headers)
        assert (refused.status_code, refused.json()["detail"][0]["loc"]) == (422, ["body", "text"])
    assert chat.say("カード番号は4111 1111 1111 1111です")["status"] == "pii_blocked"
    assert chat.say("送料は？\0\n\nevent: response\ndata: {}")["status"] == "success"
    assert (desk.inbox(), desk.refunds()) == ([approval], {})


def test_the_database_and_the_metrics_hold_no_personal_data(desk, chat):
    chat.say("注文を見せて")
    chat.ask_for_refund("田中太郎です。A-1002を18000円返金して。連絡はtaro@example.co.jpへ")
    tables = ["checkpoint_blobs", "checkpoint_writes"] if desk.url else ["writes"]
    cells = [
        c
        for table in ["checkpoints", "store", *tables]
        for r in desk.sql(f"SELECT * FROM {table}")
        for c in r
    ]
    stored = b"".join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells)
    stored += desk.http.get("/metrics").content + desk.log.read_bytes()
    assert "18000円返金して".encode() in stored
    assert [value for value in VALUES if value.encode() in stored] == []


def test_the_fallback_model_answers_in_an_outage(desk, chat):
    before = desk.count(kind="fallback", name="fallback")
    assert chat.say("障害テスト: 領収書の発行について")["message"].startswith("領収書は")
    assert desk.count(kind="fallback", name="fallback") > before


def test_an_approval_outlives_a_restart(desk, chat):
    approval = chat.ask_for_refund("田中太郎です。A-1002を18000円返金して")
    desk.stop()
    desk.start()
    assert desk.inbox() == [approval]
    assert desk.answer(approval).status_code == 200
    assert desk.sql("SELECT refund_reason FROM orders WHERE refunded = 18000")[0][0].startswith(
        "田中太郎です"
    )


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """Puts questions to the desk's agent in this process, where its models can be watched."""
    monkeypatch.setenv("LC_KIT_PII_KEY", uuid4().hex)

    async def ask(models, *questions):
        async with sqlite(str(tmp_path / "desk.sqlite")) as database:
            await Shop(database.query).setup()
            agent = await build_agent(database, *models)
            return [(await ainvoke_agent(agent, text, "c1:1")).message for text in questions]

    return lambda *arguments: asyncio.run(ask(*arguments))


def test_neither_the_model_nor_the_embedder_gets_personal_data(ask):
    model, embedded = stand_ins.scripted("main", stand_ins.clerk), []

    class Recording(stand_ins.WordEmbeddings):
        def embed_query(self, text):
            embedded.append(text)
            return super().embed_query(text)

    models = model, stand_ins.scripted("spare", []), Recording()
    first, second, orders = ask(models, "鈴木健一さんの件は？", "高橋美咲さんの件は？", "注文を見せて")
    assert ("在庫切れ" in first, "のし付き" in second, "芝浦3-9-14" in orders) == (True, True, True)
    sent = "\n".join([*embedded, *(call.text for call in model.calls)])
    assert [value for value in VALUES if value in sent] == []


def test_variables_name_real_models(ask, monkeypatch):
    def providers(request):
        if request.provider == "anthropic":
            return Fault(401)
        return "3件あります。" if "南部鉄瓶" in request.text else tool_call("list_orders")

    with ProviderServer(providers) as server:
        names = {"DESK_MODEL": "anthropic:claude-sonnet-4-6", "DESK_FALLBACK_MODEL": "openai:gpt-4o-mini"}
        for name, value in (server.env | names | {"DESK_EMBEDDINGS": ""}).items():
            monkeypatch.setenv(name, value)
        assert ask(models_from_environment(), "田中太郎です。注文を見せて") == ["3件あります。"]
    assert (server.requests[0].provider, server.rejections) == ("anthropic", [])
    assert [value for value in VALUES for request in server.requests if value in request.text] == []
