"""Sends the model a summary in place of old history."""

from collections.abc import Mapping
from time import perf_counter
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.exceptions import ContextOverflowError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage
from langgraph.errors import GraphBubbleUp

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.layer import CallModel, ModelLayer, ModelResult, with_update
from lc_middleware_kit._core.models import SideCaller, load_model, model_name
from lc_middleware_kit._core.notes import error_kind
from lc_middleware_kit._core.prefix import stamp_thinking
from lc_middleware_kit._core.recent import Recent
from lc_middleware_kit._core.stored import check_version
from lc_middleware_kit._core.tokens import count_message, count_text
from lc_middleware_kit._core.turn import thread_id, turn_id, turn_start
from lc_middleware_kit._core.usage import metered
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log.events import spending
from lc_middleware_kit.log.store import ExecutionLog, own_or_given
from lc_middleware_kit.summary.history import NOTE, VERSION, History, Keep, Summary
from lc_middleware_kit.summary.writer import Writer, forgotten_placeholders, transcribe

_KEY = "lc_kit_summary"
_THREADS_REMEMBERED = 1_000
_PART_TOKENS = 50_000

Turn = tuple[str | None, str | None]


class SummaryState(AgentState[Any]):
    lc_kit_summary: NotRequired[Annotated[Summary, PrivateStateAttr]]


class SummaryMiddleware(ModelLayer):
    """Summarises old history once it is long. Only what the model is sent changes: state stays complete.

    A summary that fails changes nothing, and is tried again in the next turn.

    Args:
        model: The model that writes summaries.
        summarize_at: The size of history, in estimated tokens, past which to summarise.
        keep: The newest history to send as it is: `("tokens", n)` or `("messages", n)`. The default
            is a quarter of `summarize_at`.
        timeout: Seconds to wait for each call of `model`.
        log: Where to record `summary` events. The default is a log of its own.

    Attributes:
        log: The log in use.
    """

    state_schema = SummaryState

    def __init__(
        self,
        model: str | BaseChatModel,
        *,
        summarize_at: int = 50_000,
        keep: Keep | None = None,
        timeout: float = 120,
        log: ExecutionLog | None = None,
    ) -> None:
        if type(summarize_at) is not int or summarize_at < 1:
            raise ConfigurationError(
                f"summarize_at must be a number of tokens from 1 up, not {summarize_at!r}."
            )
        if not isinstance(timeout, int | float) or not timeout > 0:
            raise ConfigurationError(f"timeout must be a number of seconds above 0, not {timeout!r}.")
        if not isinstance(model, str | BaseChatModel):
            raise ConfigurationError(f"model must be a chat model or its name, not {type(model).__name__}.")
        self.log = own_or_given(log)
        self._model = load_model(model)
        self._summarize_at = summarize_at
        self._keep = _checked(keep, summarize_at)
        self._writer = Writer(self._model, SideCaller(timeout=timeout), max(summarize_at, _PART_TOKENS))
        self._counted: Recent[tuple[str | None, str | None], tuple[int, str | None, int]]
        self._counted = Recent(_THREADS_REMEMBERED)
        self._failed: Recent[Turn, bool] = Recent(_THREADS_REMEMBERED)
        # State is written only when the model answers. This carries a summary over a failure or a pause.
        self._unsaved: Recent[str, tuple[Summary | None, Summary]] = Recent(_THREADS_REMEMBERED)

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        thread, stored = thread_id(request), _stored(request)
        unsaved = self._unsaved.get(thread) if thread else None
        history = History.of(request.messages, stored)
        if unsaved and unsaved[0] == stored and (later := History.of(request.messages, unsaved[1])).summary:
            history = later
        if (cut := self._due(thread, history)) is not None:
            history = await self._summarise(request, history, cut, "summarize_at", io)
        try:
            response = await _send(request, history, call)
        except ContextOverflowError:
            # Even the newest tool results may go now. What the user has just said never does.
            is_result = bool(request.messages) and request.messages[-1].type == "tool"
            cut = len(request.messages) if is_result else history.cut(("messages", 1))
            shorter = await self._summarise(request, history, cut, "context_overflow", io)
            if shorter is history:
                raise
            history = shorter
            response = await _send(request, history, call)
        if thread:
            self._unsaved.discard(thread)
        return with_update(response, {} if history.summary in (None, stored) else {_KEY: history.summary})

    def _due(self, thread: str | None, history: History) -> int | None:
        """Where to cut, if the history is too long and a summary would make it much shorter."""
        if self._size(thread, history) <= self._summarize_at:
            return None
        cut = history.cut(self._keep)
        # Otherwise a large `keep`, a long summary or a huge result would call for one at every step.
        unit, amount = self._keep
        worthwhile = (self._summarize_at - (amount if unit == "tokens" else 0)) / 2
        request = self._unfinished_request(history.messages, cut)
        saved = sum(count_message(message) for message in history.before(cut) if message is not request)
        return cut if saved >= worthwhile else None

    def _size(self, thread: str | None, history: History) -> int:
        """Count only the messages that are new since this thread's last call."""
        messages, start = history.messages, history.start
        if start == len(messages):
            return 0
        key = (thread, messages[start].id)
        end, last, size = self._counted.get(key) or (0, None, 0)
        if last is None or end > len(messages) or messages[end - 1].id != last:
            end, size = start, count_text(history.summary["text"]) if history.summary else 0
        size += sum(map(count_message, messages[end:]))
        self._counted.put(key, (len(messages), messages[-1].id, size))
        return size

    def _unfinished_request(self, messages: list[AnyMessage], cut: int) -> AnyMessage | None:
        """In a long tool loop the cut passes the user's request, whose exact words still matter."""
        start = turn_start(messages)
        return messages[start] if 0 <= start < cut else None

    async def _summarise(
        self, request: ModelRequest[Any], history: History, cut: int, reason: str, io: IO
    ) -> History:
        """Returns the same history if it could not be summarised."""
        thread, old = thread_id(request), history.before(cut)
        turn = (thread, turn_id(request))
        through = next((message.id for message in reversed(old) if message.id), None)
        if through is None or self._failed.get(turn):
            return history
        earlier = history.summary["text"] if history.summary else ""
        started, outcome = perf_counter(), "success"
        with metered() as spent:
            try:
                text = await self._writer.write(earlier, await io.offload(transcribe, old), io)
            except GraphBubbleUp:
                raise
            except Exception as error:
                outcome, reason = "error", error_kind(error)
        name = (spent[-1].model if spent else None) or model_name(self._model)
        details = {"reason": reason, "duration": perf_counter() - started, **spending(spent)}
        self.log.record(request, "summary", name, outcome, **details)
        if outcome == "error":
            self._failed.put(turn, True)
            return history

        known = " ".join([*history.summary["placeholders"], earlier]) if history.summary else ""
        unfinished = self._unfinished_request(history.messages, cut)
        summary = Summary(
            version=VERSION,
            text=text,
            placeholders=await io.offload(forgotten_placeholders, known, old, text),
            through=through,
            request=unfinished.id if unfinished else None,
        )
        if thread:
            self._unsaved.put(thread, (_stored(request), summary))
        return History.of(history.messages, summary)


async def _send(request: ModelRequest[Any], history: History, call: CallModel) -> ModelResponse[Any]:
    if history.prefix is None:
        return await call(request)
    response = await call(request.override(messages=history.to_send()))
    stamp_thinking(response.result, NOTE, history.prefix)
    return response


def _stored(request: ModelRequest[Any]) -> Summary | None:
    state: Mapping[str, Any] = request.state
    stored: Summary | None = state.get(_KEY)
    if stored is not None:
        check_version("This thread's summary", stored, VERSION)
    return stored


def _checked(keep: object, summarize_at: int) -> Keep:
    match keep:
        case None:
            return ("tokens", summarize_at // 4)
        case ("messages", int(amount)) if amount >= 1:
            return ("messages", amount)
        case ("tokens", int(amount)) if 0 <= amount < summarize_at:
            return ("tokens", amount)
    raise ConfigurationError(
        f'keep must be ("messages", n) with n from 1 up, or ("tokens", n) with n below summarize_at, not {keep!r}.'
    )
