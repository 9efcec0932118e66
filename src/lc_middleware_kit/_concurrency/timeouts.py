"""A time limit on work that may never return.

An HTTP client's timeout bounds each read, so a server that drips bytes outlasts it. A coroutine is
therefore cancelled, and blocking work is done by a reused thread that the caller can walk away from.
"""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from queue import Empty, SimpleQueue
from typing import Any, TypeVar, cast

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.runnables.config import RunnableConfig, var_child_runnable_config

from lc_middleware_kit._concurrency.io import IO, run_sync

T = TypeVar("T")

_IDLE_SECONDS = 1.0
_IDLE_THREADS = 4

_Outcome = tuple[Any, BaseException | None]
_Inbox = SimpleQueue[tuple[Callable[[], Any], SimpleQueue[_Outcome]]]


class TimeLimitError(TimeoutError):
    """The time ran out, and the work may still be going on."""


class TimeLimiter:
    """Runs work under a time limit."""

    def __init__(self) -> None:
        self._threads = _Threads()

    async def run(self, work: Callable[[], Awaitable[T]], seconds: float | None, io: IO) -> T:
        """Await `work()`, or raise `TimeLimitError`. A model that is left running is silenced."""
        if seconds is None:
            return await work()
        # Cancelling is not enough even with an event loop: a model with no async code runs on a thread.
        stopper = _StopWhenAbandoned()
        token = var_child_runnable_config.set(stopper.added_to(var_child_runnable_config.get()))
        try:
            return self._run_blocking(work, seconds) if io.blocking else await _run_async(work, seconds)
        except BaseException:
            stopper.closed = True
            raise
        finally:
            var_child_runnable_config.reset(token)

    def _run_blocking(self, work: Callable[[], Awaitable[T]], seconds: float) -> T:
        context = copy_context()
        outcomes = self._threads.submit(lambda: context.run(run_sync, cast("Any", work())))
        try:
            result, error = outcomes.get(timeout=seconds)
        except Empty:
            raise TimeLimitError(f"No result within {seconds:g} s.") from None
        if error is not None:
            raise error
        return cast("T", result)


async def _run_async(work: Callable[[], Awaitable[T]], seconds: float) -> T:
    try:
        async with asyncio.timeout(seconds) as limit:
            return await work()
    except TimeoutError:
        if not limit.expired():
            raise
    raise TimeLimitError(f"No result within {seconds:g} s.")


class AbandonedError(BaseException):
    """Unwinds a model call that nobody waits for. No `Exception`, so nothing logs or retries it."""


class _StopWhenAbandoned(BaseCallbackHandler):
    """Once closed, stops a model at its next output, before any other handler has seen that."""

    run_inline = True
    closed = False

    def added_to(self, config: RunnableConfig | None) -> RunnableConfig | None:
        callbacks = config.get("callbacks") if config else None
        if config and isinstance(callbacks, BaseCallbackManager) and callbacks.handlers:
            callbacks = callbacks.copy()
            callbacks.handlers = [self, *callbacks.handlers]
            callbacks.inheritable_handlers = [self, *callbacks.inheritable_handlers]
            return {**config, "callbacks": callbacks}
        return config

    def _check(self, *args: Any, **kwargs: Any) -> None:
        if self.closed:
            raise AbandonedError

    on_chat_model_start = on_llm_new_token = on_stream_event = on_llm_end = _check


class _Threads:
    """A pool in which work never queues. `ThreadPoolExecutor` would let hung work block both
    later work and the interpreter's exit, and never gives a thread back.
    """

    def __init__(self) -> None:
        self._idle: list[_Inbox] = []
        self._process = os.getpid()

    def submit(self, job: Callable[[], Any]) -> SimpleQueue[_Outcome]:
        if self._process != os.getpid():  # A fork has no copy of the threads.
            self._idle, self._process = [], os.getpid()
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=[inbox], name="lc-kit-timeout", daemon=True).start()
        outcomes: SimpleQueue[_Outcome] = SimpleQueue()
        inbox.put((job, outcomes))
        return outcomes

    def _serve(self, inbox: _Inbox) -> None:
        while self._serve_one(inbox):
            pass

    def _serve_one(self, inbox: _Inbox) -> bool:
        try:
            job, outcomes = inbox.get(timeout=_IDLE_SECONDS)
        except Empty:
            try:
                self._idle.remove(inbox)
            except ValueError:  # A caller has just taken this thread.
                return True
            return False
        outcome: _Outcome
        try:
            outcome = job(), None
        except BaseException as error:
            outcome = None, error
        if stays := len(self._idle) < _IDLE_THREADS:
            self._idle.append(inbox)
        outcomes.put(outcome)
        return stays
