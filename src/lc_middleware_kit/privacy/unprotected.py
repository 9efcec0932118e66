"""What the guard does from inside a graph that `protect` has not wrapped."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile
from typing import Any

from langchain_core.messages import BaseMessage, RemoveMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple

from lc_middleware_kit._concurrency.clock import Clock
from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._graph.config import Saver
from lc_middleware_kit.detection import TextTooLongError
from lc_middleware_kit.privacy.errors import PIIDetectionError
from lc_middleware_kit.privacy.session import Session

# LangGraph writes checkpoints in the background, or with `durability="exit"` not before the run ends.
_WAITS_FOR_CHECKPOINT = [0.01 * 2**attempt for attempt in range(8)]


async def mask_history(session: Session, messages: list[BaseMessage], io: IO) -> list[BaseMessage]:
    """The update that masks the messages that are new, or that the last turn left restored."""
    vault = session.vault
    unchecked = [message for message in messages if not session.is_clean(message)]
    again = {m.id: vault.restored_messages.get((m.id, vault.fingerprint(m))) for m in unchecked}
    new = [message for message in unchecked if again[message.id] is None]
    try:
        masked = await session.ascrub(new, "input", io, typed=[m for m in new if m.type == "human"])
    except (PIIDetectionError, TextTooLongError) as error:
        if session.is_enclosed:  # A subagent's state ends with its run.
            raise
        session.run.refusal, masked = error, removals(new)
    await session.save(io)
    return [*filter(None, again.values()), *masked]


def restore_history(session: Session, state: Mapping[str, Any]) -> list[BaseMessage]:
    """The update that restores every message, since the caller may hold the history and send it back."""
    vault = session.vault
    pairs = [(new, old) for old in state["messages"] if (new := session.restorer.data(old)) is not old]
    vault.restored_messages = {(new.id, vault.fingerprint(new)): old for new, old in pairs}
    return [new for new, _ in pairs]


def removals(messages: Any) -> list[BaseMessage]:
    return [RemoveMessage(str(message.id)) for message in messages]


async def erase_run(saver: Saver, thread_id: str, checkpoint_id: str, io: IO) -> None:
    """Delete the checkpoints of the run that has reached `checkpoint_id`, which hold its raw input.

    A checkpointer deletes only whole threads, so the earlier checkpoints are written again.
    """
    thread: RunnableConfig = {"configurable": {"thread_id": thread_id}}
    for wait in _WAITS_FOR_CHECKPOINT:
        saved = [item async for item in io.iterate(saver.list, saver.alist, thread)]
        root = [item for item in saved if not item.config["configurable"]["checkpoint_ns"]]
        if root and root[0].checkpoint["id"] == checkpoint_id:
            break
        await io.call(Clock().sleep, Clock().asleep, wait)
    else:
        return
    since_input = len(list(takewhile(lambda item: item.metadata.get("source") != "input", root)))
    raw = {item.checkpoint["id"] for item in root[: since_input + 1]}
    with suppress(NotImplementedError):
        await io.call(saver.delete_thread, saver.adelete_thread, thread_id)
        for item in saved:
            if item.checkpoint["id"] not in raw:
                await _write_again(saver, item, io)


async def _write_again(saver: Saver, saved: CheckpointTuple, io: IO) -> None:
    place = {**saved.config["configurable"], "checkpoint_id": None}
    parent: RunnableConfig = saved.parent_config or {"configurable": place}
    versions = saved.checkpoint["channel_versions"]
    await io.call(saver.put, saver.aput, parent, saved.checkpoint, saved.metadata, versions)
    by_task: dict[str, list[tuple[str, Any]]] = {}
    for task, channel, value in saved.pending_writes or ():
        by_task.setdefault(task, []).append((channel, value))
    for task, writes in by_task.items():
        await io.call(saver.put_writes, saver.aput_writes, saved.config, writes, task)
