"""Real checkpointers for tests and benchmarks."""

from contextlib import contextmanager
from uuid import uuid4

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.store.postgres import AsyncPostgresStore, PostgresStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore


def is_postgres(database):
    return database.startswith("postgres")


@contextmanager
def create_database(server):
    """Yields the URL of a new database on a PostgreSQL server, with LangGraph's tables."""
    name = f"lc_kit_{uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        url = f"{server.rpartition('/')[0]}/{name}"
        try:
            with PostgresSaver.from_conn_string(url) as saver:
                saver.setup()
            yield url
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def sync_saver(database):
    if database.startswith("mongodb"):
        from langgraph.checkpoint.mongodb import MongoDBSaver  # Only other_savers.py needs it installed.

        return MongoDBSaver.from_conn_string(database, db_name=database.rpartition("/")[2])
    return (PostgresSaver if is_postgres(database) else SqliteSaver).from_conn_string(database)


async def open_saver(stack, database, *, is_async):
    if not is_async or database.startswith("mongodb"):
        return stack.enter_context(sync_saver(database))
    kind = AsyncPostgresSaver if is_postgres(database) else AsyncSqliteSaver
    return await stack.enter_async_context(kind.from_conn_string(database))


async def open_store(stack, database, *, is_async):
    if not is_async:
        store = stack.enter_context(
            (PostgresStore if is_postgres(database) else SqliteStore).from_conn_string(database)
        )
        store.setup()
        return store
    kind = AsyncPostgresStore if is_postgres(database) else AsyncSqliteStore
    store = await stack.enter_async_context(kind.from_conn_string(database))
    await store.setup()
    return store
