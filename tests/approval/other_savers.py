"""The approval and lease tests on LangGraph's other checkpointers. They run only when this file is named:

    LC_KIT_TEST_MONGODB=mongodb://... LC_KIT_TEST_REDIS=redis://... LC_KIT_TEST_POSTGRES=postgresql://... \\
    uv run --with langgraph-checkpoint-mongodb --with langgraph-checkpoint-redis \\
        pytest tests/approval/other_savers.py
"""

import inspect
import json
import os
from uuid import uuid4

import psycopg
import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.postgres.shallow import ShallowPostgresSaver
from langgraph.checkpoint.redis import RedisSaver
from pymongo import MongoClient
from redis import Redis
from redis.commands.json import JSON
from redisvl.index import SearchIndex

from lc_middleware_kit import ConfigurationError, PIIGuardMiddleware, invoke_agent, protect
from lc_middleware_kit.testing import ScriptedChatModel
from tests.approval import test_approval, test_back_office, test_workers
from tests.approval.desk import ADDRESS, Desk
from tests.approval.test_workers import site  # noqa: F401
from tests.conftest import Caller
from tests.controller import test_controller, test_crashes
from tests.controller.test_crashes import clock  # noqa: F401
from tests.mail import KEY


def uses_a_checkpointer(test):
    if inspect.isclass(test):
        return any(
            uses_a_checkpointer(method) for method in vars(test).values() if inspect.isfunction(method)
        )
    return not {"saver", "database", "site"}.isdisjoint(inspect.signature(test).parameters)


# MongoDB has to pass all of them.
for module in (test_approval, test_back_office, test_workers, test_controller, test_crashes):
    tests = {name: test for name, test in vars(module).items() if name.lower().startswith("test")}
    globals().update({name: test for name, test in tests.items() if uses_a_checkpointer(test)})


def server(variable):
    return os.environ.get(variable) or pytest.skip(f"needs a server: set {variable} to its URL")


@pytest.fixture
def database():
    url, name = server("LC_KIT_TEST_MONGODB"), f"lc_kit_{uuid4().hex}"
    yield f"{url}/{name}"
    with MongoClient(url) as client:
        client.drop_database(name)


@pytest.fixture
def saver(database, connect):
    return connect(database)


@pytest.fixture
def shallow(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        schema = f"shallow_{uuid4().hex}"
        connection.execute(f"CREATE SCHEMA {schema}; SET search_path = {schema}")
        with pytest.deprecated_call():
            saver = ShallowPostgresSaver(connection)
        saver.setup()
        yield saver


@pytest.fixture
def redis(monkeypatch):
    with Redis.from_url(server("LC_KIT_TEST_REDIS")) as client:
        saver = RedisSaver(redis_client=client)
        if not any(b"ReJSON" in module.values() for module in client.module_list()):
            keep_json_in_strings(client, monkeypatch)
            monkeypatch.setattr(SearchIndex, "create", lambda *_, **__: None)
        saver.setup()
        yield saver


def keep_json_in_strings(client, monkeypatch):
    """Packaged builds of Redis lack the JSON and search modules. `JSON.SET` overwrites, as `SET` does."""

    def read(stored, path="."):
        document = stored and json.loads(stored)
        for key in path.split(".")[1:] if path != "." else ():
            document = document and document.get(key)
        return [document] if path.startswith("$") else document

    def get(self, name, path=".", **_):
        return self.execute_command("GETEX", name, path=path)

    client.set_response_callback("GETEX", lambda stored, path=".", **_: read(stored, path))
    monkeypatch.setattr(JSON, "get", get)
    monkeypatch.setattr(
        JSON, "set", lambda self, name, _, value: self.execute_command("SET", name, json.dumps(value))
    )

    def merge(self, name, _, value):
        client.set(name, json.dumps((read(client.get(name)) or {}) | value))

    monkeypatch.setattr(JSON, "merge", merge)


@pytest.mark.parametrize(("kind", "reason"), [("shallow", "written last"), ("redis", "first of two writes")])
def test_is_refused_before_a_model_is_called(request, kind, reason):
    saver = request.getfixturevalue(kind)
    desk, model = Desk(Caller(None), saver), ScriptedChatModel([])
    for agent in (desk.agent, create_agent(model, checkpointer=saver)):
        with pytest.raises(ConfigurationError, match=reason):
            invoke_agent(agent, "500円返して")
    assert desk.model.calls == model.calls == []


@pytest.mark.parametrize("kind", ["saver", "shallow", "redis"])
@pytest.mark.parametrize("call", ["sync"], indirect=True)
def test_the_vault_holds_and_an_accepted_risk_does_not_lock_a_thread(request, call, kind):
    saver, thread = request.getfixturevalue(kind), uuid4().hex
    for turn in range(20):
        model = ScriptedChatModel(lambda sent: sent.placeholders("email")[0])
        agent = protect(create_agent(model, middleware=[PIIGuardMiddleware(key=KEY)], checkpointer=saver))
        said = f"{turn}{ADDRESS}" if turn else ADDRESS
        assert invoke_agent(agent, said, thread, wait=0, require_atomic_claims=False).message == ADDRESS
