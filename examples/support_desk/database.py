"""One database for conversations, the reviewers' inbox and the shop's orders."""

import os
from collections.abc import Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple

import aiosqlite
import psycopg
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.store.postgres.aio import AsyncPostgresStore
from langgraph.store.sqlite.aio import AsyncSqliteStore
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

FOLDER = Path(".support-desk")

Query = Callable[..., Awaitable[list[dict[str, Any]]]]
"""Runs one SQL statement, with a value for each `?`, and gives its rows."""


class Database(NamedTuple):
    checkpointer: AsyncPostgresSaver | AsyncSqliteSaver
    store: AsyncPostgresStore | AsyncSqliteStore
    query: Query


def connect():
    url = os.environ.get("DATABASE_URL")
    return postgres(url) if url else sqlite(str(FOLDER / "desk.sqlite"))


@asynccontextmanager
async def postgres(url: str):
    await (await psycopg.AsyncConnection.connect(url)).close()  # A pool would retry a wrong URL in silence.

    async def query(sql: str, *values: Any):
        async with pool.connection() as connection:
            cursor = await connection.execute(sql.replace("?", "%s"), values)
            return await cursor.fetchall() if cursor.description else []

    settings = {"autocommit": True, "row_factory": dict_row}
    check = AsyncConnectionPool.check_connection  # Replaces a connection that has dropped.
    async with AsyncConnectionPool(url, kwargs=settings, check=check, open=False) as pool:
        yield Database(AsyncPostgresSaver(pool), AsyncPostgresStore(pool), query)


@asynccontextmanager
async def sqlite(path: str):
    async def query(sql: str, *values: Any):
        return [dict(row) for row in await connection.execute_fetchall(sql, values)]

    async with (
        AsyncSqliteSaver.from_conn_string(path) as checkpointer,
        AsyncSqliteStore.from_conn_string(path) as store,
        aiosqlite.connect(path, isolation_level=None) as connection,
    ):
        connection.row_factory = aiosqlite.Row
        yield Database(checkpointer, store, query)
