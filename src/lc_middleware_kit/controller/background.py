"""Runs a turn beside its caller, so that a caller who hangs up or stops reading cannot stop it half-way."""

import asyncio
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from contextvars import copy_context
from queue import SimpleQueue

from anyio import CancelScope

from lc_middleware_kit._concurrency.io import run_sync
from lc_middleware_kit.controller.response import AgentResponse, StreamEvent
from lc_middleware_kit.controller.run import Run

# Seconds for which a caller who has hung up waits. An action that takes longer ends in the background.
_WAIT_FOR_THE_END = 2.0
# A blocking model cannot be cancelled. After this many seconds its thread is freed without it.
_WAIT_FOR_A_MODEL = 0.25


def events(run: Run) -> Iterator[StreamEvent]:
    queue: SimpleQueue[StreamEvent | AgentResponse | BaseException] = SimpleQueue()

    def work() -> None:
        try:
            queue.put(run_sync(run.response(queue.put)))
        except BaseException as error:
            queue.put(error)

    worker = threading.Thread(target=copy_context().run, args=(work,), name="lc-kit-run")
    worker.start()
    try:
        while isinstance(item := queue.get(), StreamEvent):
            yield item
    except BaseException:
        run.hang_up()
        if worker is not threading.current_thread():  # The garbage collector closes a stream anywhere.
            worker.join(_WAIT_FOR_A_MODEL)
            if worker.is_alive() and not run_sync(run.let_go()):
                worker.join(_WAIT_FOR_THE_END)
        raise
    if isinstance(item, BaseException):
        raise item
    yield StreamEvent(kind="response", response=item)


async def aevents(run: Run) -> AsyncGenerator[StreamEvent, None]:
    queue: asyncio.Queue[StreamEvent | None] = asyncio.Queue()
    async with _started(run, queue.put_nowait) as task:
        task.add_done_callback(lambda _: queue.put_nowait(None))
        while event := await queue.get():
            yield event
    yield StreamEvent(kind="response", response=task.result())


async def aresponse(run: Run) -> AgentResponse:
    async with _started(run, None) as task:
        return await asyncio.shield(task)


@asynccontextmanager
async def _started(
    run: Run, emit: Callable[[StreamEvent], None] | None
) -> AsyncIterator[asyncio.Task[AgentResponse]]:
    task = asyncio.create_task(run.response(emit))
    try:
        yield task
    finally:
        if not task.done():
            run.hang_up()
            with CancelScope(shield=True):  # Starlette cancels every await of a request that has hung up.
                await asyncio.wait([task], timeout=_WAIT_FOR_THE_END)
