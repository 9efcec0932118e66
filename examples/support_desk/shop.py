"""The shop behind the desk. Its customers and orders are invented."""

import asyncio
import json
from pathlib import Path
from typing import Any

from .database import Query

SAMPLES = json.loads(Path(__file__).with_name("shop.json").read_text(encoding="utf-8"))


class Shop:
    """Orders and their refunds. Every method takes the customer, so that nobody reaches another's order."""

    def __init__(self, query: Query) -> None:
        self._query = query

    async def setup(self) -> None:
        await self._query(
            "CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, customer TEXT, item TEXT, yen INTEGER, "
            "ship_to TEXT, refunded INTEGER DEFAULT 0, refund_reason TEXT)"
        )
        for order in SAMPLES["orders"]:
            await self._query(
                "INSERT INTO orders (id, customer, item, yen, ship_to) VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT DO NOTHING",
                *order.values(),
            )

    async def orders(self, customer: str) -> list[dict[str, Any]]:
        return await self._query(
            "SELECT id, item, yen, ship_to, refunded, refund_reason FROM orders "
            "WHERE customer = ? ORDER BY id",
            customer,
        )

    async def refund(self, customer: str, order: str, yen: int, reason: str) -> bool:
        """An order has one refund. Otherwise many small ones would add up to one that nobody reviewed."""
        await asyncio.sleep(0.5)  # Stands in for the payment provider.
        rows = await self._query(
            "UPDATE orders SET refunded = ?, refund_reason = ? "
            "WHERE id = ? AND customer = ? AND refunded = 0 AND yen >= ? RETURNING id",
            *(yen, reason, order, customer, yen),
        )
        return bool(rows)
