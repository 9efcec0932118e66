"""The controller's functions. Each has an async twin, with an `a` in front."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, Unpack

from langchain_core.messages import AnyMessage
from langgraph.types import StateSnapshot

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, iterate_sync, run_sync
from lc_middleware_kit._graph.config import Agent
from lc_middleware_kit.approval.decisions import DecisionType
from lc_middleware_kit.controller.answers import Answer
from lc_middleware_kit.controller.outcome import approvals_in
from lc_middleware_kit.controller.recovery import as_written
from lc_middleware_kit.controller.response import AgentResponse, Approval, StreamEvent
from lc_middleware_kit.controller.run import Message, Run, RunOptions
from lc_middleware_kit.controller.thread import Thread


def invoke_agent(
    agent: Agent, message: Message, thread_id: str | None = None, **options: Unpack[RunOptions]
) -> AgentResponse:
    """Run one turn. A new message cancels the approvals that are still pending.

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
    return await Run.of(agent, message, thread_id, options, ASYNC).response()


def stream_agent(
    agent: Agent, message: Message, thread_id: str | None = None, **options: Unpack[RunOptions]
) -> Iterator[StreamEvent]:
    """Run one turn as `invoke_agent` does, and yield its text and progress, then the response."""
    return iterate_sync(Run.of(agent, message, thread_id, options, BLOCKING).events())


def astream_agent(
    agent: Agent, message: Message, thread_id: str | None = None, **options: Unpack[RunOptions]
) -> AsyncIterator[StreamEvent]:
    """The async twin of `stream_agent`."""
    return Run.of(agent, message, thread_id, options, ASYNC).events()


def resume_agent(
    agent: Agent,
    decision: DecisionType,
    thread_id: str,
    *,
    approval_id: str,
    reason: str | None = None,
    args: dict[str, Any] | None = None,
    **options: Unpack[RunOptions],
) -> AgentResponse:
    """Answer one approval, and carry the turn on. It is safe to repeat: the action runs at most once.

    Args:
        agent: The agent that paused, or one built the same way in another process.
        decision: `approve`, `reject` or `edit`.
        thread_id: The conversation.
        approval_id: The `id` of the approval that the reviewer saw.
        reason: With `reject`: why, for the model.
        args: With `edit`: all of the arguments to run with.
        **options: `config`, `context`, `language` and `wait`.

    Returns:
        How the turn went on. An answer that cannot be used is an `error`, and the approval still waits.

    Raises:
        ConfigurationError: The call or the agent's set-up is wrong.
    """
    return run_sync(
        Run.of(agent, Answer.of(decision, approval_id, reason, args), thread_id, options, BLOCKING).response()
    )


async def aresume_agent(
    agent: Agent,
    decision: DecisionType,
    thread_id: str,
    *,
    approval_id: str,
    reason: str | None = None,
    args: dict[str, Any] | None = None,
    **options: Unpack[RunOptions],
) -> AgentResponse:
    """The async twin of `resume_agent`."""
    return await Run.of(
        agent, Answer.of(decision, approval_id, reason, args), thread_id, options, ASYNC
    ).response()


def stream_resume(
    agent: Agent,
    decision: DecisionType,
    thread_id: str,
    *,
    approval_id: str,
    reason: str | None = None,
    args: dict[str, Any] | None = None,
    **options: Unpack[RunOptions],
) -> Iterator[StreamEvent]:
    """Answer one approval as `resume_agent` does, and stream the rest of the turn."""
    return iterate_sync(
        Run.of(agent, Answer.of(decision, approval_id, reason, args), thread_id, options, BLOCKING).events()
    )


def astream_resume(
    agent: Agent,
    decision: DecisionType,
    thread_id: str,
    *,
    approval_id: str,
    reason: str | None = None,
    args: dict[str, Any] | None = None,
    **options: Unpack[RunOptions],
) -> AsyncIterator[StreamEvent]:
    """The async twin of `stream_resume`."""
    return Run.of(agent, Answer.of(decision, approval_id, reason, args), thread_id, options, ASYNC).events()


def pending_approvals(agent: Agent, thread_id: str) -> list[Approval]:
    """The calls that wait for a person on a thread, with real values."""
    return run_sync(_pending_approvals(agent, thread_id, BLOCKING))


async def apending_approvals(agent: Agent, thread_id: str) -> list[Approval]:
    """The async twin of `pending_approvals`."""
    return await _pending_approvals(agent, thread_id, ASYNC)


def conversation(agent: Agent, thread_id: str) -> list[AnyMessage]:
    """All of a thread's messages, with real values. A summary removes none of them."""
    return run_sync(_conversation(agent, thread_id, BLOCKING))


async def aconversation(agent: Agent, thread_id: str) -> list[AnyMessage]:
    """The async twin of `conversation`."""
    return await _conversation(agent, thread_id, ASYNC)


async def _pending_approvals(agent: Agent, thread_id: str, io: IO) -> list[Approval]:
    thread, snapshot = await _read(agent, thread_id, io)
    return approvals_in(thread, snapshot.interrupts)


async def _conversation(agent: Agent, thread_id: str, io: IO) -> list[AnyMessage]:
    thread, snapshot = await _read(agent, thread_id, io)
    return list(thread.restore(as_written(snapshot.values.get("messages", []))))


async def _read(agent: Agent, thread_id: str, io: IO) -> tuple[Thread, StateSnapshot]:
    thread = Thread.of(agent, thread_id, None, io)
    snapshot = await thread.snapshot()
    await thread.open()  # Second, so that the vault is no older than what it restores.
    return thread, snapshot
