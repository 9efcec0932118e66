"""The controller's functions. Each has an async twin, with an `a` in front."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, Unpack

from langchain_core.messages import AnyMessage

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, run_sync
from lc_middleware_kit._graph.config import Agent
from lc_middleware_kit.approval.decisions import DecisionType
from lc_middleware_kit.controller import approvals, background
from lc_middleware_kit.controller.answers import Answer
from lc_middleware_kit.controller.recovery import as_written
from lc_middleware_kit.controller.response import AgentResponse, Approval, ApprovalRecord, StreamEvent
from lc_middleware_kit.controller.run import Message, Run, RunOptions
from lc_middleware_kit.controller.thread import Thread
from lc_middleware_kit.errors import ConfigurationError


def invoke_agent(
    agent: Agent, message: Message, thread_id: str | None = None, **options: Unpack[RunOptions]
) -> AgentResponse:
    """Run one turn. A new message cancels the approvals that still wait, unless the agent keeps them.

    Args:
        agent: Any compiled agent. If it has a guard, it is protected.
        message: What the user said. A `Command(resume=...)` answers an interrupt that is not an approval.
        thread_id: The conversation to go on with. The default is a new one.
        **options: `config`, `context`, `language` and `wait`.

    Returns:
        How the turn ended. A run that fails is a response too.

    Raises:
        ConfigurationError: The call or the agent's set-up is wrong.
    """
    return run_sync(Run.of(agent, message, thread_id, options, BLOCKING).response())


async def ainvoke_agent(
    agent: Agent, message: Message, thread_id: str | None = None, **options: Unpack[RunOptions]
) -> AgentResponse:
    """The async twin of `invoke_agent`."""
    return await background.aresponse(Run.of(agent, message, thread_id, options, ASYNC))


def stream_agent(
    agent: Agent, message: Message, thread_id: str | None = None, **options: Unpack[RunOptions]
) -> Iterator[StreamEvent]:
    """Run one turn as `invoke_agent` does, and yield its text and progress, then the response."""
    return background.events(Run.of(agent, message, thread_id, options, BLOCKING))


def astream_agent(
    agent: Agent, message: Message, thread_id: str | None = None, **options: Unpack[RunOptions]
) -> AsyncIterator[StreamEvent]:
    """The async twin of `stream_agent`."""
    return background.aevents(Run.of(agent, message, thread_id, options, ASYNC))


def resume_agent(
    agent: Agent,
    decision: DecisionType,
    thread_id: str,
    *,
    approval_id: str,
    reason: str | None = None,
    args: dict[str, Any] | None = None,
    reviewer: str | None = None,
    **options: Unpack[RunOptions],
) -> AgentResponse:
    """Answer one approval, and carry the turn on. It is safe to repeat: the action runs at most once.

    Args:
        agent: The agent that paused, or one built the same way in another process.
        decision: `approve`, `reject` or `edit`.
        thread_id: The conversation.
        approval_id: The `id` of the approval that the reviewer saw.
        reason: Why. It goes on record, and with `reject` to the model.
        args: With `edit`: all of the arguments to run with.
        reviewer: Who answers, for `approval_history`. No model is sent it.
        **options: `config`, `context`, `language` and `wait`.

    Returns:
        How the turn went on. An answer that cannot be used is an `error`, and the approval still waits.

    Raises:
        ConfigurationError: The call or the agent's set-up is wrong.
    """
    answer = Answer.of(decision, approval_id, reason, args, reviewer)
    return run_sync(Run.of(agent, answer, thread_id, options, BLOCKING).response())


async def aresume_agent(
    agent: Agent,
    decision: DecisionType,
    thread_id: str,
    *,
    approval_id: str,
    reason: str | None = None,
    args: dict[str, Any] | None = None,
    reviewer: str | None = None,
    **options: Unpack[RunOptions],
) -> AgentResponse:
    """The async twin of `resume_agent`."""
    answer = Answer.of(decision, approval_id, reason, args, reviewer)
    return await background.aresponse(Run.of(agent, answer, thread_id, options, ASYNC))


def stream_resume(
    agent: Agent,
    decision: DecisionType,
    thread_id: str,
    *,
    approval_id: str,
    reason: str | None = None,
    args: dict[str, Any] | None = None,
    reviewer: str | None = None,
    **options: Unpack[RunOptions],
) -> Iterator[StreamEvent]:
    """Answer one approval as `resume_agent` does, and stream the rest of the turn."""
    answer = Answer.of(decision, approval_id, reason, args, reviewer)
    return background.events(Run.of(agent, answer, thread_id, options, BLOCKING))


def astream_resume(
    agent: Agent,
    decision: DecisionType,
    thread_id: str,
    *,
    approval_id: str,
    reason: str | None = None,
    args: dict[str, Any] | None = None,
    reviewer: str | None = None,
    **options: Unpack[RunOptions],
) -> AsyncIterator[StreamEvent]:
    """The async twin of `stream_resume`."""
    answer = Answer.of(decision, approval_id, reason, args, reviewer)
    return background.aevents(Run.of(agent, answer, thread_id, options, ASYNC))


def pending_approvals(
    agent: Agent, thread_id: str | None = None, *, limit: int | None = None, after: str | None = None
) -> list[Approval]:
    """The calls that wait for a person, oldest first, with real values.

    Args:
        agent: The agent, or one built the same way in another process.
        thread_id: The conversation. With none, this is the inbox of every thread, which needs a `store`.
        limit: The size of a page of the inbox. The default is 25. A shorter page is the last.
        after: The `cursor` of the last approval on the page before.
    """
    return run_sync(_pending_approvals(agent, thread_id, limit, after, BLOCKING))


async def apending_approvals(
    agent: Agent, thread_id: str | None = None, *, limit: int | None = None, after: str | None = None
) -> list[Approval]:
    """The async twin of `pending_approvals`."""
    return await _pending_approvals(agent, thread_id, limit, after, ASYNC)


def approval_history(agent: Agent, thread_id: str) -> list[ApprovalRecord]:
    """Each approval of a thread, oldest first: who answered what, and what came of it."""
    return run_sync(approvals.history(Thread.of(agent, thread_id, None, BLOCKING)))


async def aapproval_history(agent: Agent, thread_id: str) -> list[ApprovalRecord]:
    """The async twin of `approval_history`."""
    return await approvals.history(Thread.of(agent, thread_id, None, ASYNC))


def conversation(agent: Agent, thread_id: str) -> list[AnyMessage]:
    """All of a thread's messages, with real values. A summary removes none of them."""
    return run_sync(_conversation(agent, thread_id, BLOCKING))


async def aconversation(agent: Agent, thread_id: str) -> list[AnyMessage]:
    """The async twin of `conversation`."""
    return await _conversation(agent, thread_id, ASYNC)


async def _pending_approvals(
    agent: Agent, thread_id: str | None, limit: int | None, after: str | None, io: IO
) -> list[Approval]:
    if thread_id is None:
        return await approvals.inbox(agent, limit, after, io)
    if (limit, after) != (None, None):
        raise ConfigurationError("limit and after page the inbox. One thread's approvals come all at once.")
    return await approvals.of_thread(Thread.of(agent, thread_id, None, io))


async def _conversation(agent: Agent, thread_id: str, io: IO) -> list[AnyMessage]:
    thread = Thread.of(agent, thread_id, None, io)
    snapshot = await thread.snapshot()
    await thread.open()  # Second, so that the vault is no older than what it restores.
    return list(thread.restore(as_written(snapshot.values.get("messages", []))))
