"""Start the support desk: on SQLite, or on PostgreSQL with several workers if DATABASE_URL is set."""

import argparse
import asyncio
import os
import secrets
import sys
from tempfile import TemporaryDirectory

import psycopg
import uvicorn

from .database import FOLDER, connect
from .shop import Shop


async def create_tables() -> None:
    """Runs once, before the workers start, so that they do not race to do it."""
    async with connect() as database:
        await database.checkpointer.setup()
        await database.store.setup()
        await Shop(database.query).setup()


def trial_key() -> str:
    """A key that outlasts a restart. In production, set LC_KIT_PII_KEY and keep it apart from the data."""
    path = FOLDER / "trial.key"
    if not path.exists():
        path.touch(mode=0o600)
        path.write_text(secrets.token_urlsafe(32))
    print(f"LC_KIT_PII_KEY is not set, so the key is the one in {path}.", file=sys.stderr)
    return path.read_text()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.support_desk", description=__doc__)
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--workers", type=int, default=2, help="on PostgreSQL; SQLite always has one")
    options = parser.parse_args()

    FOLDER.mkdir(exist_ok=True)
    os.environ["LC_KIT_PII_KEY"] = os.environ.get("LC_KIT_PII_KEY") or trial_key()
    try:
        asyncio.run(create_tables())
    except psycopg.Error as error:
        sys.exit(f"DATABASE_URL does not lead to a PostgreSQL database: {error}")

    with TemporaryDirectory() as metrics:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics  # Each worker counts here, and any adds them up.
        workers = options.workers if os.environ.get("DATABASE_URL") else 1
        uvicorn.run(f"{__package__}.api:app", port=options.port, workers=workers)


if __name__ == "__main__":
    main()
