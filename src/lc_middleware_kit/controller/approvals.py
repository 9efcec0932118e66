"""Approvals as a reviewer sees them: those that wait on a thread, those of every thread, and past ones."""

from collections.abc import Sequence
from contextlib import aclosing
from datetime import UTC, datetime
from typing import Any

from langgraph.types import Interrupt

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._graph.config import Agent, tools_of
from lc_middleware_kit._options import whole
from lc_middleware_kit.approval.decisions import DECISIONS, is_question, stored_questions
from lc_middleware_kit.approval.ids import action_id
from lc_middleware_kit.approval.inbox import Inbox, Listing, owner_of
from lc_middleware_kit.approval.record import CANCEL, EXPIRE, Asked, Record
from lc_middleware_kit.controller.response import Approval, ApprovalRecord
from lc_middleware_kit.controller.thread import Thread
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.privacy import VaultKeyError

# Each approval costs three reads of the checkpointer.
_PAGE = 25


def waiting(thread: Thread, interrupts: Sequence[Interrupt[Any]]) -> list[Approval]:
    """The open approvals that the thread is paused on, or has kept, oldest first."""
    if thread.saver is None:
        return []
    questions = {item.id: item for item in interrupts if is_question(item)}
    return [
        as_approval(thread, record, questions.get(record.id))
        for record in thread.records
        if record.is_open and (record.is_kept or record.id in questions)
    ]


def as_approval(thread: Thread, record: Record, question: Interrupt[Any] | None = None) -> Approval:
    """A subgraph with a guard of its own has restored its `question`, which the record cannot be."""
    asked = record.asked
    return Approval(
        id=record.id,
        thread_id=thread.id,
        tool=record.tool,
        args=thread.restore(question or record.question()).value["args"],
        allowed_decisions=asked["allowed"],
        requested_at=_moment(asked.get("time")),
        expires_at=_moment(asked.get("expires")),
        cursor=f"{asked['order']}/{record.id}",
    )


async def of_thread(thread: Thread) -> list[Approval]:
    found = waiting(thread, await thread.read_waiting())
    # They may be older than the store.
    await thread.records.inbox.mend([thread.records[approval.id].listing for approval in found])
    return found


async def inbox(agent: Agent, limit: int | None, after: str | None, io: IO) -> list[Approval]:
    """A page of every thread's approvals. Listings that no longer hold are removed on the way."""
    if agent.store is None:
        raise ConfigurationError(
            "The approvals of every thread are listed in the agent's store, and this agent has none. "
            "Build it with store=, or pass a thread_id."
        )
    limit = _PAGE if limit is None else whole("limit", limit, 1)
    if after is not None and (not isinstance(after, str) or after.count("/") != 1):
        raise ConfigurationError("after must be the cursor of the last approval on the page before.")
    name = (agent.config or {}).get("metadata", {}).get("lc_agent_name")
    owners = {"", *(owner_of(name, tool) for tool in tools_of(agent))}
    index, page = Inbox(agent.store, io), list[Approval]()
    stale: list[Listing] = []
    async with aclosing(index.listings(tuple(after.split("/")) if after else (), 2 * limit)) as listings:
        async for listing in listings:
            if listing.owner not in owners:
                continue
            thread = Thread.of(agent, listing.thread_id, None, io)
            agent = thread.agent  # Protected once, and not for each thread.
            await thread.records.read()
            record = thread.records[listing.approval_id]
            if record.id not in thread.records or not record.is_open:
                stale.append(listing)
            elif approval := await _if_waiting(thread, record):
                page.append(approval)
                if len(page) == limit:
                    break
    await index.discard(stale)
    return page


async def _if_waiting(thread: Thread, record: Record) -> Approval | None:
    question = None if record.is_kept else (await stored_questions(thread.records.ledger)).get(record.id)
    if question is None and not record.is_kept:
        return None  # Its run is about to pause, or never did.
    try:
        await thread.open()
    except (
        VaultKeyError
    ) as error:  # One thread must not take the inbox down, or pass placeholders off as real.
        unread = {"args": {}, "allowed_decisions": [], "problem": error.code}
        return as_approval(thread, record, question).model_copy(update=unread)
    return as_approval(thread, record, question)


async def history(thread: Thread) -> list[ApprovalRecord]:
    records, snapshot = thread.records, await thread.snapshot()
    await records.read()
    if old := await records.version_1():  # It names no tool, so the calls come from the conversation.
        calls = [
            (m, call) for m in snapshot.values.get("messages", []) if m.type == "ai" for call in m.tool_calls
        ]
        for place, (message, call) in enumerate(calls):
            if (action := action_id(message, call)) not in records:
                asked = Asked(call=call, allowed=list(DECISIONS), order=f"0-{place:04d}")
                await records.recover(action, asked, old, was_asked=False)
    await thread.read_records([item for item in snapshot.interrupts if is_question(item)])
    await thread.open()
    pending = {approval.id for approval in waiting(thread, snapshot.interrupts)}
    return [_entry(thread, record, record.id in pending) for record in records if record.is_for_a_person]


def _entry(thread: Thread, record: Record, is_pending: bool) -> ApprovalRecord:
    decision, asked = record.decision, record.asked
    outcome: str = record.outcome
    if outcome == "waiting":  # An approved tool may wait on an interrupt of its own.
        outcome = "pending" if is_pending or decision else "cancelled"
    is_answered = record.decided_as not in (CANCEL, EXPIRE) and not asked.get("is_lost")
    notes = {"reviewer": decision.get("reviewer"), "reason": decision.get("message")}
    said = {"args": record.args} | {key: None if note is None else str(note) for key, note in notes.items()}
    return ApprovalRecord(
        id=record.id,
        thread_id=thread.id,
        tool=record.tool,
        decision=record.decided_as if is_answered else None,
        outcome=outcome,
        requested_at=_moment(asked.get("time")),
        expires_at=_moment(asked.get("expires")),
        decided_at=_moment(asked.get("expires") if record.has_expired else record.first_claim.get("time")),
        finished_at=_moment(record.end.get("time")),
        **thread.restore_for_review(said),
    )


def _moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
