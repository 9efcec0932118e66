"""Let a model query SQLite: read-only, bounded, and with personal data as bound parameters."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from langchain.agents import create_agent
from langchain.tools import tool

from lc_middleware_kit import PIIGuardMiddleware, invoke_agent, scan
from lc_middleware_kit.testing import ModelCall, ScriptedChatModel, tool_call

# --8<-- [start:tool]
READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}


def query_tool(path: Path, *, max_rows: int = 50, seconds: float = 2):
    @tool
    def query_database(sql: str, parameters: list[str | int | float]) -> str:
        """orders(email, item, yen) をSELECTで調べます。値はSQLに書かず、? と parameters で渡します。"""
        # A placeholder in the statement has come back as SQL by now. Only a bound value stays text.
        if "'" in sql or '"' in sql or scan(sql):
            return "Not run: write ? in place of each value, and pass the values in parameters."
        deadline = time.monotonic() + seconds
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            # mode=ro alone would still let ATTACH and VACUUM INTO write other files.
            db.set_authorizer(
                lambda action, *_: sqlite3.SQLITE_OK if action in READS else sqlite3.SQLITE_DENY
            )
            db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 100_000)
            db.row_factory = sqlite3.Row
            try:
                rows = [dict(row) for row in db.execute(sql, parameters).fetchmany(max_rows + 1)]
            except sqlite3.Error as error:
                return f"Query failed: {error}"
        # Column names stay beside their values, where they help the guard to recognise them.
        found = {"rows": rows[:max_rows], "has_more": len(rows) > max_rows}
        return json.dumps(found, ensure_ascii=False, default=repr)

    return query_database
    # --8<-- [end:tool]


def create_shop(path: Path) -> Path:
    orders = [("taro@example.co.jp", "急須", 4800), ("o'hara@example.com", "湯のみ", 1200)]
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE orders (email TEXT, item TEXT, yen INTEGER)")
        db.executemany("INSERT INTO orders VALUES (?, ?, ?)", orders)
    return path


def look_up(sent: ModelCall):
    sql = "SELECT * FROM orders WHERE email = ?"
    return tool_call("query_database", sql=sql, parameters=sent.placeholders("email"))


if __name__ == "__main__":
    delete = tool_call("query_database", sql="DELETE FROM orders", parameters=[])
    model = ScriptedChatModel([look_up, delete, "ご注文は急須です。削除はできません。"])
    with TemporaryDirectory() as folder:
        tools = [query_tool(create_shop(Path(folder, "shop.sqlite")))]
        agent = create_agent(model, tools, middleware=[PIIGuardMiddleware(reveal_to=["query_database"])])
        reply = invoke_agent(agent, "taro@example.co.jpの注文を調べて、そのあと消して")
    for sent in model.calls[1:]:
        print("The model saw:", sent.last.text)
    print("The user sees:", reply.message)
