"""A factory's agent on LangGraph's development server: what runs, and what is streamed and stored."""

from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from examples.recipes.langgraph_server import run, send_with_approval, serve

pytestmark = pytest.mark.skipif(
    not (find_spec("langgraph_cli") and find_spec("langgraph_api")),
    reason='needs LangGraph\'s development server: pip install "langgraph-cli[inmem]"',
)

ADDRESS = "taro@example.co.jp"
TEXT = f"田中さん（{ADDRESS}）に承知したと伝えて"
INPUT = {"messages": [TEXT]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def client(folder):
    with serve(folder) as client:
        yield client


@pytest.fixture
def thread_id(client):
    return client.threads.create()["thread_id"]


@pytest.fixture
def outbox(folder):
    (path := folder / "outbox.txt").write_text("")
    return lambda: path.read_text(encoding="utf-8").splitlines()


def test_only_the_servers_run_records_keep_real_values(client, thread_id, outbox, capsys):
    send_with_approval(client, thread_id, TEXT)
    asked, answered = capsys.readouterr().out.splitlines()
    assert ADDRESS in asked
    assert answered == f"The user sees: {ADDRESS}に送りました。"
    assert outbox() == [f"{ADDRESS} 田中様、承知しました。"]
    for read in (client.threads.get, client.threads.get_state, client.threads.get_history):
        stored = str(read(thread_id))
        assert "@hidden.example" in stored
        assert ADDRESS not in stored
    assert ADDRESS in str(client.runs.list(thread_id))


def test_streams_are_restored_unless_they_are_for_debugging(client):
    for modes, is_restored in (
        (["values", "updates", "messages-tuple"], True),
        (["messages"], True),
        (["debug", "tasks", "checkpoints"], False),
        (["values", "events"], False),
    ):
        thread_id = client.threads.create()["thread_id"]
        streamed = str(list(client.runs.stream(thread_id, "mail", input=INPUT, stream_mode=modes)))
        assert (ADDRESS in streamed, "@hidden.example" in streamed) == (is_restored, not is_restored), modes


def test_two_answers_at_once_send_one_edited_mail(client, thread_id, outbox):
    (approval,) = client.runs.wait(thread_id, "mail", input=INPUT)["__interrupt__"]
    assert approval["value"]["args"]["to"] == ADDRESS
    edit = {"type": "edit", "edited_action": {"args": {"to": "jiro@example.co.jp", "body": "了解"}}}
    command = {"resume": {approval["id"]: edit}}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: run(client, thread_id, command=command), range(2)))
    assert outbox() == ["jiro@example.co.jp 了解"]
    assert "jiro@" not in str(client.threads.get_history(thread_id))


def test_a_blocked_message_is_an_error_and_the_thread_goes_on(client, thread_id):
    with pytest.raises(RuntimeError, match="PIIDetectionError"):
        run(client, thread_id, input={"messages": ["電話は090-1234-5678です"]})
    assert run(client, thread_id, input=INPUT)["messages"][0]["content"] == TEXT
    assert "090-1234-5678" in str(client.runs.list(thread_id))
