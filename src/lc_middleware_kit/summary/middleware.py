"""Sends the model a summary in place of old history."""

from collections.abc import Mapping
from time import perf_counter
from typing import Annotated, Any, NamedTuple, NotRequired

from langchain.agents.middleware import AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage
from langgraph.errors import GraphBubbleUp

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._graph.state import read_state
from lc_middleware_kit._messages.thinking import stamp_thinking
from lc_middleware_kit._messages.tokens import count_message
from lc_middleware_kit._messages.turns import thread_id, turn_id
from lc_middleware_kit._middleware.base import (
    CallModel,
    ModelMiddleware,
    ModelResult,
    remembers_options,
    with_update,
)
from lc_middleware_kit._models.clients import load_model, model_name
from lc_middleware_kit._models.failures import reason_of
from lc_middleware_kit._models.prices import load_prices
from lc_middleware_kit._models.usage import collect_usage
from lc_middleware_kit._options import time_limit, whole
from lc_middleware_kit._tracebacks import error_kind
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log.events import spending
from lc_middleware_kit.log.store import ExecutionLog, own_or_given
from lc_middleware_kit.summary.history import THINKING_KEY, VERSION, History, Keep, Summary, checksum_through
from lc_middleware_kit.summary.writer import Writer, forgotten_placeholders, transcribe

_KEY = "lc_kit_summary"
_THREADS_REMEMBERED = 1_000
_PART_TOKENS = 50_000


class _Count(NamedTuple):
    """The size of a history up to `end`."""

    end: int
    last_id: str | None
    size: int


class SummaryState(AgentState[Any]):
    lc_kit_summary: NotRequired[Annotated[Summary, PrivateStateAttr]]


class SummaryMiddleware(ModelMiddleware):
    """Summarises old history once it is long. Only what the model is sent changes: state stays complete.

    A summary that fails changes nothing, and is tried again in the next turn.

    Args:
        model: The model that writes summaries.
        summarize_at: The size of history, in estimated tokens, past which to summarise.
        keep: The newest history to send as it is: `("tokens", n)` or `("messages", n)`. The default
            is a quarter of `summarize_at`.
        timeout: Seconds to wait for each call of `model`, or None for no limit.
        log: Where to record `summary` events. The default is a log of its own.

    Attributes:
        log: The log in use.
    """

    state_schema = SummaryState

    @remembers_options
    def __init__(
        self,
        model: str | BaseChatModel,
        *,
        summarize_at: int = 50_000,
        keep: Keep | None = None,
        timeout: float | None = 120,
        log: ExecutionLog | None = None,
    ) -> None:
        self.log = own_or_given(log)
        self._model = load_model(model)
        self._summarize_at = whole("summarize_at", summarize_at, 1)
        self._keep = _checked(keep, summarize_at)
        self._writer = Writer(self._model, time_limit("timeout", timeout), max(summarize_at, _PART_TOKENS))
        load_prices()
        self._counted: LRUCache[tuple[str | None, str | None], _Count] = LRUCache(_THREADS_REMEMBERED)
        self._failed: LRUCache[tuple[str | None, str | None], bool] = LRUCache(_THREADS_REMEMBERED)
        # State is written only when a step ends. This carries a summary over a failure or a pause.
        self._unsaved: LRUCache[str | None, Summary] = LRUCache(_THREADS_REMEMBERED)

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        stored = read_state(request.state, _KEY, VERSION)
        history = self._with_unsaved(request, History.of(request.messages, stored, request.state["messages"]))
        if (cut := self._due(request, history)) is not None:
            history = await self._summarise(request, history, cut, "summarize_at", io)
        try:
            response = await self._send(request, history, call)
        except Exception as error:
            if reason_of(error) != "context_overflow":
                raise
            # Even the newest tool results may go now. What the user has just said never does.
            is_result = bool(request.messages) and request.messages[-1].type == "tool"
            cut = len(request.messages) if is_result else history.cut(("messages", 1))
            shorter = await self._summarise(request, history, cut, "context_overflow", io)
            if shorter is history:
                raise
            history = shorter
            response = await self._send(request, history, call)
        return with_update(response, {} if history.summary in (None, stored) else {_KEY: history.summary})

    async def _send(
        self, request: ModelRequest[Any], history: History, call: CallModel
    ) -> ModelResponse[Any]:
        with self._writer.stand_ins.listening():
            if history.prefix is None:
                return await call(request)
            response = await call(request.override(messages=history.to_send()))
        stamp_thinking(response.result, THINKING_KEY, history.prefix)
        return response

    def _with_unsaved(self, request: ModelRequest[Any], history: History) -> History:
        if (unsaved := self._unsaved.get(thread := thread_id(request))) is None:
            return history
        later = History.of(history.messages, unsaved, request.state["messages"])
        if later.start > history.start:
            return later
        self._unsaved.discard(thread)
        return history

    def _due(self, request: ModelRequest[Any], history: History) -> int | None:
        """Where to cut, if the history is too long and a summary would make it much shorter."""
        if self._size(thread_id(request), history) <= self._summarize_at:
            return None
        cut = history.cut(self._keep)
        # Otherwise a large `keep`, a long summary or a huge result would call for one at every step.
        unit, amount = self._keep
        worthwhile = (self._summarize_at - (amount if unit == "tokens" else 0)) / 2
        asked = turn_id(request)
        saved = sum(count_message(message) for message in history.before(cut) if message.id != asked)
        return cut if saved >= worthwhile else None

    def _size(self, thread: str | None, history: History) -> int:
        """Count only what is new since this thread's last call, until the sum passes the mark."""
        messages = history.messages
        if not messages:
            return 0
        key = (thread, history.prefix or messages[0].id)
        known, size = self._counted.get(key), None
        if known and known.end <= len(messages) and messages[known.end - 1].id == known.last_id is not None:
            size = known.size + sum(map(count_message, messages[known.end :]))
        # Other layers may have shortened messages since they were counted.
        if size is None or size > self._summarize_at:
            size = history.size()
        self._counted.put(key, _Count(len(messages), messages[-1].id, size))
        return size

    async def _summarise(
        self, request: ModelRequest[Any], history: History, cut: int, reason: str, io: IO
    ) -> History:
        """Returns the same history if it could not be summarised."""
        state: Mapping[str, Any] = request.state
        thread, asked = turn = thread_id(request), turn_id(request)
        through = history.last_id(cut, state["messages"])
        if through is None or self._failed.get(turn):
            return history
        old = history.before(cut)
        earlier = history.summary["text"] if history.summary else ""
        if (text := await self._write(request, earlier, old, reason, io)) is None:
            self._failed.put(turn, True)
            return history

        known = " ".join([*history.summary["placeholders"], earlier]) if history.summary else ""
        summary = Summary(
            version=VERSION,
            text=text,
            placeholders=await io.offload(forgotten_placeholders, known, old, text),
            through=through,
            checksum=checksum_through(through, state["messages"]),
            # In a long tool loop the cut passes the user's request, whose exact words still matter.
            request=asked if any(message.id == asked for message in history.messages[:cut]) else None,
        )
        shorter = History.of(history.messages, summary, state["messages"])
        if thread is not None:
            self._unsaved.put(thread, summary)
        return shorter

    async def _write(
        self, request: ModelRequest[Any], earlier: str, old: list[AnyMessage], reason: str, io: IO
    ) -> str | None:
        """Have the model write a summary, and log how that went."""
        started, text = perf_counter(), None
        with collect_usage() as spent:
            try:
                text = await self._writer.write(earlier, await io.offload(transcribe, old), io)
            except GraphBubbleUp:
                raise
            except Exception as error:
                reason = error_kind(error)
        name = (spent[-1].model if spent else None) or model_name(self._model)
        details = {"reason": reason, "duration": perf_counter() - started, **spending(spent)}
        self.log.record(request, "summary", name, "error" if text is None else "success", **details)
        return text


def _checked(keep: object, summarize_at: int) -> Keep:
    match keep:
        case None:
            return ("tokens", summarize_at // 4)
        case ("messages", int(amount)) if amount >= 1:
            return ("messages", amount)
        case ("tokens", int(amount)) if 0 <= amount < summarize_at:
            return ("tokens", amount)
    raise ConfigurationError(
        'keep must be ("messages", n) with n from 1 up, or ("tokens", n) with n below summarize_at, '
        f"not {keep!r}."
    )
