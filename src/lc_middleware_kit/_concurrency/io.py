"""One body of logic for both sync and async callers.

Logic is written once, as a coroutine that does all its waiting through an `IO`. With `ASYNC` it is
awaited as usual. With `BLOCKING` every wait is an ordinary blocking call, so the coroutine never
suspends and `run_sync` runs it to its end with no event loop, even on a thread where one is running.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import aclosing, closing
from dataclasses import dataclass
from typing import Any, Final, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class IO:
    """Chooses between the sync and async twins of whatever a coroutine waits for."""

    blocking: bool

    async def call(
        self, sync: Callable[P, T], twin: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call `sync` or await its async `twin`."""
        return sync(*args, **kwargs) if self.blocking else await twin(*args, **kwargs)

    async def iterate(
        self,
        sync: Callable[..., Iterator[T]],
        twin: Callable[..., AsyncIterator[T]],
        /,
        *args: Any,
        **kwargs: Any,
    ) -> AsyncGenerator[T, None]:
        """Iterate over the generator `sync` or its async `twin`, and close it afterwards."""
        if self.blocking:
            with closing(cast("Any", sync(*args, **kwargs))) as items:
                for item in items:
                    yield item
        else:
            async with aclosing(cast("Any", twin(*args, **kwargs))) as items:
                async for item in items:
                    yield item

    async def offload(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Do long CPU work without stalling an event loop."""
        return work(*args, **kwargs) if self.blocking else await asyncio.to_thread(work, *args, **kwargs)


BLOCKING: Final = IO(blocking=True)
ASYNC: Final = IO(blocking=False)


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that was given `BLOCKING`."""
    try:
        coroutine.send(None)
    except StopIteration as done:
        return cast("T", done.value)
    coroutine.close()
    raise RuntimeError("A coroutine that was given BLOCKING waited for an event loop.")


def iterate_sync(generator: AsyncGenerator[T, None]) -> Iterator[T]:
    """Iterate over an async generator that was given `BLOCKING`."""
    try:
        while True:
            try:
                item = run_sync(generator.asend(None))
            except StopAsyncIteration:
                return
            yield item
    finally:
        run_sync(generator.aclose())


def awaitable(function: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    """Let a coroutine await a blocking function."""

    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return function(*args, **kwargs)

    return call
