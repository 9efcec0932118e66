"""A worker process: `python -m tests.approval.worker DATABASE OUTBOX`, with one JSON job a line."""

import asyncio
import json
import os
import signal
import sys
from contextlib import AsyncExitStack, nullcontext, suppress

from langchain.agents.middleware import wrap_tool_call
from langgraph.types import Command

from lc_middleware_kit import invoke_agent, resume_agent
from lc_middleware_kit.controller import lease
from lc_middleware_kit.testing import ScriptedChatModel
from tests.conftest import Caller
from tests.mail import Mailbox, reply_to_mail
from tests.savers import open_saver


def serve(database, outbox, call):
    job = {}

    def die(moment):
        if job.get("die") == moment:
            os.kill(os.getpid(), job.get("signal", signal.SIGKILL))

    def send(to, body):
        die("before the send")
        with open(outbox, "a") as file:
            file.write(f"{job['thread']} {to}\n")
        die("during the send")

    def model(sent):
        die("after the send")
        return reply_to_mail(sent)

    @wrap_tool_call
    def outside_approval(request, handler):
        die("before the claim")
        return handler(request)

    stack = AsyncExitStack()
    run = call.runner.run if call.is_async else asyncio.run
    saver = run(open_saver(stack, database, is_async=call.is_async))
    layers = [] if call.is_async else [outside_approval]
    agent = Mailbox(send).agent(ScriptedChatModel(model), checkpointer=saver, middleware=layers)
    print("ready", flush=True)
    for line in sys.stdin:
        job = json.loads(line)
        lease.LIFETIME = 0.5 if "die" in job else 10
        if "message" in job:
            reply = call(invoke_agent, agent, job["message"], job["thread"]).model_dump_json()
        elif job.get("direct"):
            answer = Command(resume={job["approval"]: {"type": "approve"}})
            # On MongoDB, LangGraph's own write raises at a direct call that loses a race.
            with suppress(Exception) if database.startswith("mongodb") else nullcontext():
                call(agent.invoke, answer, {"configurable": {"thread_id": job["thread"]}})
            reply = "{}"
        else:
            reply = call(
                resume_agent, agent, "approve", job["thread"], approval_id=job["approval"]
            ).model_dump_json()
        print(reply, flush=True)
    run(stack.aclose())


if __name__ == "__main__":
    with asyncio.Runner() as runner:
        serve(sys.argv[1], sys.argv[2], Caller(runner if sys.argv[3] == "async" else None))
