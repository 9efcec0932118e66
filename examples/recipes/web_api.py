"""A web API whose approvals wait in PostgreSQL, so that any worker can answer them.

As a script, it pauses on one instance and approves on another: in memory, or in PostgreSQL if DATABASE_URL
and LC_KIT_PII_KEY are set. That run also makes the tables. After it, serve with:

    uvicorn --app-dir examples/recipes --factory web_api:create_app --workers 2
"""

import os
import secrets
from contextlib import asynccontextmanager, nullcontext
from typing import Annotated, Any, Literal
from uuid import UUID, uuid4

from fastapi import Depends, FastAPI, Header
from fastapi.testclient import TestClient
from langchain.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool
from pydantic import BaseModel, StringConstraints, model_validator

from lc_middleware_kit import (
    AgentResponse,
    Approval,
    ainvoke_agent,
    apending_approvals,
    aresume_agent,
    create_email_agent,
)
from lc_middleware_kit.testing import ModelCall, ScriptedChatModel, tool_call


@tool
def send_email(to: str, body: str) -> str:
    """メールを1通送ります。"""
    print(f"Sent to {to}: {body}")
    return "送信しました。"


def assistant(sent: ModelCall):
    if sent.last.type == "tool":
        return "送りました。" if sent.last.status == "success" else "送信を取りやめました。"
    if addresses := sent.placeholders("email"):
        return tool_call("send_email", to=addresses[-1], body="承知しました。")
    return "宛先のメールアドレスを教えてください。"


# --8<-- [start:postgres]
def create_tables():
    """Run once for each deployment, before the workers start."""
    with PostgresSaver.from_conn_string(os.environ["DATABASE_URL"]) as saver:
        saver.setup()


@asynccontextmanager
async def postgres():
    settings = {"autocommit": True, "row_factory": dict_row}
    async with AsyncConnectionPool(os.environ["DATABASE_URL"], kwargs=settings, open=False) as pool:
        yield AsyncPostgresSaver(pool)
        # --8<-- [end:postgres]


# --8<-- [start:api]
class Message(BaseModel):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]


class Answer(BaseModel):
    decision: Literal["approve", "reject", "edit"]
    reason: str | None = None
    args: dict[str, Any] | None = None

    @model_validator(mode="after")
    def has_args_if_edited(self):
        if (self.decision == "edit") != (self.args is not None):
            raise ValueError("args goes with the decision edit, and only with it")
        return self


def own_thread(chat: UUID, x_user_id: Annotated[str, Header(min_length=1)]) -> str:
    """Whoever can name a thread can read and approve it. Put your real authentication here."""
    return f"{x_user_id}/{chat}"


Thread = Annotated[str, Depends(own_thread)]


def create_app(open_saver=postgres, pii_key=None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app):
        async with open_saver() as saver:
            model = ScriptedChatModel(assistant)
            app.state.agent = create_email_agent(model, [send_email], checkpointer=saver, pii_key=pii_key)
            yield

    app = FastAPI(lifespan=lifespan)

    @app.post("/chats/{chat}/messages")
    async def say(thread: Thread, message: Message) -> AgentResponse:
        return await ainvoke_agent(app.state.agent, message.text, thread)

    @app.get("/chats/{chat}/approvals")
    async def waiting(thread: Thread) -> list[Approval]:
        return await apending_approvals(app.state.agent, thread)

    @app.post("/chats/{chat}/approvals/{approval_id}")
    async def decide(thread: Thread, approval_id: str, answer: Answer) -> AgentResponse:
        return await aresume_agent(app.state.agent, thread_id=thread, approval_id=approval_id, **dict(answer))

    return app
    # --8<-- [end:api]


if __name__ == "__main__":
    if "DATABASE_URL" in os.environ:
        create_tables()
        workers = [create_app(), create_app()]
    else:
        shared, key = nullcontext(InMemorySaver()), secrets.token_urlsafe(32)
        workers = [create_app(lambda: shared, key), create_app(lambda: shared, key)]
    chat, user = f"/chats/{uuid4()}", {"X-User-Id": "42"}
    with TestClient(workers[0], headers=user) as first, TestClient(workers[1], headers=user) as second:
        first.post(f"{chat}/messages", json={"text": "taro@example.co.jpに承知したと伝えて"})
        (approval,) = second.get(f"{chat}/approvals").json()
        print("To approve:", approval["args"])
        for worker in (second, first):
            reply = worker.post(f"{chat}/approvals/{approval['id']}", json={"decision": "approve"}).json()
            print(reply["status"], reply["message"])
