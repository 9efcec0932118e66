"""Threads for blocking work that may never return."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

_IDLE_SECONDS = 1.0
_IDLE_THREADS = 4

_Inbox = SimpleQueue[tuple[Callable[[], Any], Future[Any]]]


class Threads:
    """A pool in which work never queues.

    `ThreadPoolExecutor` would let hung work block both later work and the interpreter's exit, and never
    gives a thread back.
    """

    def __init__(self) -> None:
        self._idle: list[_Inbox] = []
        self._process = os.getpid()

    def submit(self, job: Callable[[], T]) -> Future[T]:
        """Start a job, which sees the caller's context variables."""
        if self._process != os.getpid():  # A fork has no copy of the threads.
            self._idle, self._process = [], os.getpid()
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=[inbox], name="lc-kit-timeout", daemon=True).start()
        context = copy_context()
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        inbox.put((lambda: context.run(job), future))
        return future

    async def run(self, job: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self.submit(job))

    def _serve(self, inbox: _Inbox) -> None:
        while self._serve_one(inbox):
            pass

    def _serve_one(self, inbox: _Inbox) -> bool:
        try:
            job, future = inbox.get(timeout=_IDLE_SECONDS)
        except Empty:
            try:
                self._idle.remove(inbox)
            except ValueError:  # A caller has just taken this thread.
                return True
            return False
        settle: Callable[[Any], None]
        try:
            settle, outcome = future.set_result, job()
        except BaseException as error:
            settle, outcome = future.set_exception, error
        if stays := len(self._idle) < _IDLE_THREADS:
            self._idle.append(inbox)
        settle(outcome)
        return stays
