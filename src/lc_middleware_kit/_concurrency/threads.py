"""Threads for blocking work that may never return."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from queue import Empty, SimpleQueue
from typing import Any, TypeVar, cast

T = TypeVar("T")

_IDLE_SECONDS = 1.0
_IDLE_THREADS = 4

Outcome = tuple[Any, BaseException | None]
_Inbox = SimpleQueue[tuple[Callable[[], Any], Callable[[Outcome], object]]]


class Threads:
    """A pool in which work never queues.

    `ThreadPoolExecutor` would let hung work block both later work and the interpreter's exit, and never
    gives a thread back.
    """

    def __init__(self) -> None:
        self._idle: list[_Inbox] = []
        self._process = os.getpid()

    def submit(self, job: Callable[[], Any], done: Callable[[Outcome], object]) -> None:
        """Start a job, which sees the caller's context variables. `done` gets its result and its error."""
        if self._process != os.getpid():  # A fork has no copy of the threads.
            self._idle, self._process = [], os.getpid()
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=[inbox], name="lc-kit-timeout", daemon=True).start()
        context = copy_context()
        inbox.put((lambda: context.run(job), done))

    async def run(self, job: Callable[[], T]) -> T:
        future: Future[Outcome] = Future()
        future.set_running_or_notify_cancel()  # A thread cannot be cancelled.
        self.submit(job, future.set_result)
        return cast("T", result_of(await asyncio.wrap_future(future)))

    def _serve(self, inbox: _Inbox) -> None:
        while self._serve_one(inbox):
            pass

    def _serve_one(self, inbox: _Inbox) -> bool:
        try:
            job, done = inbox.get(timeout=_IDLE_SECONDS)
        except Empty:
            try:
                self._idle.remove(inbox)
            except ValueError:  # A caller has just taken this thread.
                return True
            return False
        outcome: Outcome
        try:
            outcome = job(), None
        except BaseException as error:
            outcome = None, error
        if stays := len(self._idle) < _IDLE_THREADS:
            self._idle.append(inbox)
        done(outcome)
        return stays


def result_of(outcome: Outcome) -> Any:
    result, error = outcome
    if error is not None:
        raise error
    return result
