"""What the thread's ledger holds about one action.

Under the action's id: `/asked`, the arguments that were shown; `/0`, the decision that came first,
whose author alone may run it; `/0/end`, how that run ended. A tool that itself interrupts is entered
again when resumed, so an end of `paused` opens `/1`, and so on.
"""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from langchain_core.messages import ToolCall, ToolMessage

from lc_middleware_kit._graph.ledger import Entries, Ledger
from lc_middleware_kit._messages.tool_results import outcome_unknown, result_for
from lc_middleware_kit.approval.decisions import Decision

CANCEL = "cancel"
PAUSED = "paused"


def cancelled(call: ToolCall) -> ToolMessage:
    return result_for(call, "cancelled", "Not run: the user sent a new message before answering.")


@dataclass
class Record:
    ledger: Ledger
    id: str
    entries: Entries

    @property
    def was_asked(self) -> bool:
        return f"{self.id}/asked" in self.entries

    @property
    def is_atomic(self) -> bool:
        return bool(self.entries.get(f"{self.id}/asked"))

    @property
    def shown(self) -> dict[str, Any] | None:
        """The arguments as the reviewer saw them. Middleware outside may make others on a resume."""
        asked = self.entries.get(f"{self.id}/asked")
        return asked["args"] if asked else None

    @property
    def decision(self) -> Decision | None:
        claim = self.entries.get(f"{self.id}/0")
        return None if claim is None else dict(claim["decision"])

    @property
    def run(self) -> int:
        """How often the tool has paused itself."""
        run = 0
        while self.entries.get(f"{self.id}/{run}/end") == PAUSED:
            run += 1
        return run

    @property
    def is_claimed(self) -> bool:
        return f"{self.id}/{self.run}" in self.entries

    @property
    def end(self) -> str | None:
        return self.entries.get(f"{self.id}/{self.run}/end")

    @property
    def may_be_running(self) -> bool:
        return self.is_claimed and self.end is None and self._claimed_as() in ("approve", "edit")

    async def note_asked(self, args: dict[str, Any]) -> None:
        """Written twice, to learn whether the checkpointer keeps the first write, as a claim needs."""
        key = f"{self.id}/asked"
        await self.ledger.add(key, {"args": args})
        self.entries[key] = await self.ledger.claim(key, {})

    async def claim(self, decision: Decision) -> bool:
        """Returns whether this decision came first."""
        if self.is_claimed:
            return False
        key, token = f"{self.id}/{self.run}", uuid4().hex
        self.entries[key] = await self.ledger.claim(key, {"token": token, "decision": decision})
        return bool(self.entries[key]["token"] == token)

    async def note_end(self, end: str) -> None:
        await self.ledger.add(f"{self.id}/{self.run}/end", end)

    def report(self, call: ToolCall) -> ToolMessage:
        """The result of a claimed action, for anyone who is not running it."""
        if self._claimed_as() == CANCEL:
            return cancelled(call)
        if self._claimed_as() == "reject":
            reason = (self.decision or {}).get("message")
            advice = f"Their reason: {reason}" if reason else "Do not try it again unless the user asks."
            return result_for(call, "rejected", f"Not run: the reviewer rejected this call. {advice}")
        if self.end == "success":
            return result_for(
                call, "success", "This already ran and succeeded; its output is lost. Do not repeat it."
            )
        return outcome_unknown(call)

    def _claimed_as(self) -> str:
        return str(self.entries[f"{self.id}/{self.run}"]["decision"]["type"])
