"""Fixtures that run one test both sync and async, and on each kind of checkpointer."""

import asyncio
import os
import sys
from contextlib import AsyncExitStack
from uuid import uuid4

import pytest
from hypothesis import settings
from langgraph.checkpoint.memory import InMemorySaver

from tests.savers import create_database, open_saver

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Caller:
    """Calls a function or method, or else its twin with an `a` in front.

    `call(agent.invoke, ...)`, `call(invoke_agent, ...)`, and `call.collect(agent.stream, ...)` for a list.
    """

    def __init__(self, runner):
        self.runner = runner
        self.is_async = runner is not None

    def twin(self, function):
        owner = getattr(function, "__self__", None) or sys.modules[function.__module__]
        return getattr(owner, f"a{function.__name__}")

    def __call__(self, function, *args, **kwargs):
        if not self.is_async:
            return function(*args, **kwargs)
        return self.runner.run(self.twin(function)(*args, **kwargs))

    def collect(self, function, *args, **kwargs):
        if not self.is_async:
            return list(function(*args, **kwargs))

        async def collect():
            return [item async for item in self.twin(function)(*args, **kwargs)]

        return self.runner.run(collect())


@pytest.fixture(params=["sync", "async"])
def call(request):
    with asyncio.Runner() as runner:
        yield Caller(runner if request.param == "async" else None)


@pytest.fixture
def thread():
    """The config of a new thread."""
    return {"configurable": {"thread_id": uuid4().hex}}


@pytest.fixture(scope="session")
def postgres_url():
    if not (server := os.environ.get("LC_KIT_TEST_POSTGRES")):
        pytest.skip("needs PostgreSQL: set LC_KIT_TEST_POSTGRES to a server's URL")
    with create_database(server) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    """Where a durable checkpointer keeps its data: a file's path or a server's URL."""
    return (
        str(tmp_path / "threads.sqlite")
        if request.param == "sqlite"
        else request.getfixturevalue("postgres_url")
    )


@pytest.fixture
def connect(call):
    """Opens a checkpointer on a `database`, of the kind that `call` needs."""
    stack = AsyncExitStack()
    run = call.runner.run if call.is_async else asyncio.run
    yield lambda database: run(open_saver(stack, database, is_async=call.is_async))
    run(stack.aclose())


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def saver(request, connect, tmp_path):
    if request.param == "memory":
        return InMemorySaver()
    if request.param == "sqlite":
        return connect(str(tmp_path / "threads.sqlite"))
    return connect(request.getfixturevalue("postgres_url"))
