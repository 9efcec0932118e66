"""Looks for planted values everywhere that an agent writes."""

import json
import logging
import pickle
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from types import TracebackType
from typing import Any, Self

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableConfig

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, run_sync
from lc_middleware_kit._graph.config import Saver
from lc_middleware_kit._options import names
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log import ExecutionLog

Look = Callable[[str, object], None]


class LeakCheck:
    """Fails a test if a planted value reaches a model, a callback, a checkpoint, a log or an exception.

    Use it with `with`, or `async with` for an async checkpointer, and pass its `config` to every run.

    Args:
        values: What the test plants in input, tools or answers. List the parts of a name separately.
        checkpointer: All of its threads are searched when the block ends.
        log: Searched when the block ends.

    Attributes:
        config: Carries the callback that hears every model request, tool run and graph step.
        leaks: Each place, with a value that was found there.
    """

    def __init__(
        self, values: Iterable[str], *, checkpointer: Saver | None = None, log: ExecutionLog | None = None
    ) -> None:
        self._spellings = {
            spelling.casefold(): value
            for value in names("values", values)
            for spelling in (value, repr(value)[1:-1], json.dumps(value)[1:-1], repr(value.encode())[2:-1])
        }
        if not self._spellings:
            raise ConfigurationError("values must list at least one planted value.")
        self._checkpointer = checkpointer
        self._log = log
        self._callbacks = _Callbacks(self.look)
        self._logging = _Logging(self.look)
        self._level = logging.NOTSET
        self.config: RunnableConfig = {"callbacks": [self._callbacks]}
        self.leaks: set[tuple[str, str]] = set()

    def look(self, place: str, thing: object) -> None:
        """Search anything else, such as the events of `astream_events` or an exception that you caught."""
        text = "\n".join(_texts(thing, set())).casefold()
        self.leaks.update((place, value) for spelling, value in self._spellings.items() if spelling in text)

    def __enter__(self) -> Self:
        root = logging.getLogger()
        self._level = root.level
        root.setLevel(logging.DEBUG)
        root.addHandler(self._logging)
        return self

    async def __aenter__(self) -> Self:
        return self.__enter__()

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        run_sync(self._conclude(error, BLOCKING))

    async def __aexit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        await self._conclude(error, ASYNC)

    async def _conclude(self, error: BaseException | None, io: IO) -> None:
        logging.getLogger().removeHandler(self._logging)
        logging.getLogger().setLevel(self._level)
        if not isinstance(error, AssertionError):  # The test's own failure may quote its values.
            self.look("exception", error)
        if self._log is not None:
            self.look("log", self._log.events())
        if self._checkpointer is not None:
            async for saved in io.iterate(self._checkpointer.list, self._checkpointer.alist, None):
                self.look("checkpoint", saved)
        if self.leaks:
            raise AssertionError(
                "Leaked: " + "; ".join(f"{value!r} in {place}" for place, value in sorted(self.leaks))
            )
        if error is None and not self._callbacks.has_heard:
            raise AssertionError("No run was observed. Pass config=check.config to the agent.")


def _texts(thing: object, seen: set[int]) -> Iterator[str]:
    yield repr(thing)
    if not isinstance(thing, BaseException) or id(thing) in seen:
        return
    seen.add(id(thing))
    yield from (*traceback.format_exception_only(thing), repr(vars(thing)))
    with suppress(Exception):  # What cannot be pickled cannot leak that way.
        yield pickle.dumps(thing).decode(errors="ignore")
    for linked in (thing.__cause__, thing.__context__, *getattr(thing, "exceptions", ())):
        yield from _texts(linked, seen)


class _Logging(logging.Handler):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self._look = look

    def emit(self, record: logging.LogRecord) -> None:
        for thing in (record.getMessage(), vars(record), record.exc_info and record.exc_info[1]):
            self._look("Python logging", thing)


class _Callbacks(BaseCallbackHandler):
    run_inline = True

    def __init__(self, look: Look) -> None:
        self.has_heard = False
        self._look = look
        for event in dir(BaseCallbackHandler):
            if event.startswith("on_"):
                place = (
                    "model request"
                    if event in ("on_chat_model_start", "on_llm_start")
                    else f"callback {event}"
                )
                setattr(self, event, self._listener(place))

    def _listener(self, place: str) -> Callable[..., None]:
        def listen(*args: Any, **kwargs: Any) -> None:
            self.has_heard = True
            for thing in (*args, kwargs):
                self._look(place, thing)

        return listen
