"""Serve the e-mail agent from LangGraph's development server, and approve through its SDK.

Needs `pip install "langgraph-cli[inmem]"`. The server imports this file for `agent`.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from langchain.tools import tool
from langgraph_sdk import get_sync_client

from lc_middleware_kit import create_email_agent
from lc_middleware_kit.testing import ModelCall, ScriptedChatModel, tool_call


@tool
def send_email(to: str, body: str) -> str:
    """メールを1通送ります。"""
    with open("outbox.txt", "a", encoding="utf-8") as outbox:
        print(to, body, file=outbox)
    return "送信しました。"


def assistant(sent: ModelCall):
    name, address = sent.placeholders("person_name")[0], sent.placeholders("email")[-1]
    if sent.last.type == "human":
        return tool_call("send_email", to=address, body=f"{name}様、承知しました。")
    return f"{address}に送りました。"


# --8<-- [start:agent]
# The server supplies the checkpointer. The key comes from LC_KIT_PII_KEY in the server's environment.
agent = create_email_agent(ScriptedChatModel(assistant), [send_email], checkpointer=False)
# --8<-- [end:agent]


@contextmanager
def serve(folder: Path):
    """Run `langgraph dev` on loopback with its files in `folder`, and yield a client."""
    config = {"dependencies": ["."], "graphs": {"mail": f"{Path(__file__).resolve()}:agent"}}
    (folder / "langgraph.json").write_text(json.dumps(config))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"langgraph_cli dev --no-browser --no-reload --host 127.0.0.1 --port {port}"
    environment = {
        "LC_KIT_PII_KEY": secrets.token_urlsafe(32),  # These threads end with the script.
        **{name: value for name, value in os.environ.items() if not name.startswith("LANG")},
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "LANGGRAPH_NO_VERSION_CHECK": "true",
        "LANGSMITH_TRACING": "false",
    }
    log = folder / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", *command.split()],
            cwd=folder,
            env=environment,
            stdout=output,
            stderr=output,
        )
    try:
        while not is_listening(port):
            if server.poll() is not None:
                raise SystemExit(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.2)
        with get_sync_client(url=f"http://127.0.0.1:{port}", api_key=None) as client:
            yield client
    finally:
        server.terminate()
        server.wait()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


# --8<-- [start:client]
def run(client, thread_id: str, **given) -> dict:
    """Run until the turn ends or pauses, and return the last state that was streamed."""
    parts = list(client.runs.stream(thread_id, "mail", stream_mode="values", **given))
    if parts[-1].event == "error":
        raise RuntimeError(parts[-1].data)
    return parts[-1].data


def send_with_approval(client, thread_id: str, text: str) -> None:
    paused = run(client, thread_id, input={"messages": [text]})
    approval = paused["__interrupt__"][0]
    print("To approve:", approval["value"]["args"])
    done = run(client, thread_id, command={"resume": {approval["id"]: {"type": "approve"}}})
    print("The user sees:", done["messages"][-1]["content"])
    # --8<-- [end:client]


if __name__ == "__main__":
    with TemporaryDirectory() as folder, serve(Path(folder)) as client:
        thread_id = client.threads.create()["thread_id"]
        send_with_approval(client, thread_id, "田中さん（taro@example.co.jp）に承知したと伝えて")
        print("Sent:", Path(folder, "outbox.txt").read_text(encoding="utf-8").strip())
        print("In the checkpoint:", client.threads.get_state(thread_id)["values"]["messages"][0]["content"])
        print("In the server's run record:", client.runs.list(thread_id)[-1]["kwargs"]["input"])
