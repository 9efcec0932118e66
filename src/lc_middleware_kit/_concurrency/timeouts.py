"""A time limit on work that may never return.

An HTTP client's timeout bounds each read, so a server that drips bytes outlasts it. A coroutine is
therefore cancelled, and blocking work is done by a reused thread that the caller can walk away from.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, TypeVar, cast

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.runnables.config import RunnableConfig, var_child_runnable_config

from lc_middleware_kit._concurrency.io import IO, run_sync
from lc_middleware_kit._concurrency.threads import Outcome, Threads, result_of

T = TypeVar("T")


class TimeLimitError(TimeoutError):
    """The time ran out, and the work may still be going on."""


class AbandonedError(BaseException):
    """Unwinds a model call that nobody waits for. No `Exception`, so nothing logs or retries it."""


class Timeout(BaseCallbackHandler):
    """Says when one piece of work is overdue. After that, it stops any model inside at its next output.

    Args:
        total: Seconds for all of the work.
        first: Seconds until a model's first output.
        silence: Seconds between one output and the next.
    """

    run_inline = True

    def __init__(
        self, total: float = math.inf, *, first: float = math.inf, silence: float = math.inf
    ) -> None:
        self.started = self.last_output = monotonic()
        self.is_abandoned = False
        self._end, self._next_output, self._silence = self.started + total, self.started + first, silence

    @property
    def ignore_chain(self) -> bool:
        return True

    def remaining(self) -> float:
        return min(self._end, self._next_output) - monotonic()

    def on_llm_new_token(self, *args: Any, **kwargs: Any) -> None:
        self._stop_if_abandoned()
        self.last_output = monotonic()
        self._next_output = self.last_output + self._silence

    def _stop_if_abandoned(self, *args: Any, **kwargs: Any) -> None:
        if self.is_abandoned:
            raise AbandonedError

    on_stream_event = on_llm_new_token
    on_chat_model_start = on_llm_end = _stop_if_abandoned


class TimeLimiter:
    """Runs work under a time limit."""

    def __init__(self) -> None:
        self._threads = Threads()

    async def run(self, work: Callable[[], Awaitable[T]], limit: Timeout | float | None, io: IO) -> T:
        """Await `work()`, or raise `TimeLimitError`. A number is the seconds for all of it."""
        if limit is None:
            return await work()
        timeout = limit if isinstance(limit, Timeout) else Timeout(limit)
        # Cancelling is not enough even with an event loop: a model with no async code runs on a thread.
        token = var_child_runnable_config.set(_heard_first_by(timeout, var_child_runnable_config.get()))
        try:
            if timeout.remaining() == math.inf:
                return await work()
            return self._run_blocking(work, timeout) if io.blocking else await _run_async(work, timeout)
        except BaseException:
            timeout.is_abandoned = True
            raise
        finally:
            var_child_runnable_config.reset(token)

    def _run_blocking(self, work: Callable[[], Awaitable[T]], timeout: Timeout) -> T:
        outcomes: SimpleQueue[Outcome] = SimpleQueue()
        self._threads.submit(lambda: run_sync(cast("Any", work())), outcomes.put)
        while True:
            try:
                outcome = outcomes.get(timeout=max(0.0, timeout.remaining()))
            except Empty:
                if timeout.remaining() <= 0:
                    raise _overdue(timeout) from None
            else:
                return cast("T", result_of(outcome))


async def _run_async(work: Callable[[], Awaitable[T]], timeout: Timeout) -> T:
    loop = asyncio.get_running_loop()
    alarm: asyncio.TimerHandle

    def check() -> None:
        nonlocal alarm
        if (seconds := timeout.remaining()) > 0:
            alarm = loop.call_later(seconds, check)
        else:
            scope.reschedule(loop.time())

    alarm = loop.call_later(timeout.remaining(), check)
    try:
        async with asyncio.timeout(None) as scope:
            return await work()
    except TimeoutError:
        if not scope.expired():
            raise
    finally:
        alarm.cancel()
    raise _overdue(timeout)


def _overdue(timeout: Timeout) -> TimeLimitError:
    return TimeLimitError(f"No result after {monotonic() - timeout.started:.3g} s.")


def _heard_first_by(handler: BaseCallbackHandler, config: RunnableConfig | None) -> RunnableConfig:
    given = config.get("callbacks") if config else None
    if isinstance(given, BaseCallbackManager):
        callbacks = given.copy()
        callbacks.handlers = [handler, *callbacks.handlers]
        callbacks.inheritable_handlers = [handler, *callbacks.inheritable_handlers]
        return {**(config or {}), "callbacks": callbacks}
    return {**(config or {}), "callbacks": [handler, *(given or ())]}
