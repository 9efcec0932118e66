"""Records model and tool calls."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

from langchain.agents.middleware import ModelRequest, ToolCallRequest
from langchain_core.messages import AIMessage
from langgraph.errors import GraphBubbleUp, ParentCommand

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._messages.metadata import kit_metadata
from lc_middleware_kit._messages.tool_results import outcome_of, tool_messages
from lc_middleware_kit._middleware.base import (
    CallModel,
    CallTool,
    ModelMiddleware,
    ModelResult,
    ToolMiddleware,
    ToolResult,
    remembers_options,
)
from lc_middleware_kit._models.clients import label_reply, model_name
from lc_middleware_kit._models.prices import load_prices
from lc_middleware_kit._models.providers import provider_of
from lc_middleware_kit._models.usage import Usage, collect_usage
from lc_middleware_kit._tracebacks import error_kind
from lc_middleware_kit.log.events import UNKNOWN_TOOL, Event, spending
from lc_middleware_kit.log.nesting import inside_turn, watching
from lc_middleware_kit.log.store import ExecutionLog, own_or_given
from lc_middleware_kit.log.totals import TIMED


class ExecutionLogMiddleware(ModelMiddleware, ToolMiddleware):
    """Records one `model_call` or `tool_call` event when each call ends.

    A call that pauses for a person has not ended: it is recorded once, after the resume.

    Args:
        log: Where to record. The default is a log of its own.

    Attributes:
        log: The log in use.
    """

    @remembers_options
    def __init__(self, log: ExecutionLog | None = None) -> None:
        self.log = own_or_given(log)
        load_prices()
        # Middleware may offer tools that the graph does not know. Their names are no invention of a model.
        self._offered: LRUCache[str, bool] = LRUCache(10_000)

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        started = perf_counter()
        with collect_usage() as spent, watching(self.log) as inside:

            def record(name: str, outcome: str, **details: Any) -> None:
                own = _own_share(spending(spent), perf_counter() - started, inside)
                self.log.record(request, "model_call", name, outcome, **own | details)

            try:
                response = await call(request)
            except GraphBubbleUp:
                raise
            except BaseException as error:
                provider = provider_of(request.model).name
                record(
                    model_name(request.model), _failure(error), reason=error_kind(error), provider=provider
                )
                raise
            replies = [message for message in response.result if isinstance(message, AIMessage)]
            for reply in replies:
                label_reply(reply, request.model)
                spent.append(Usage.of(reply))
            record((spent[-1].model if replies else None) or model_name(request.model), "success")
        if replies and replies[-1].tool_calls:
            self._remember_offered(request, replies[-1])
        return response

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        started = perf_counter()
        name = request.tool_call["name"]
        if request.tool is None and not self._offered.get(name):
            name = UNKNOWN_TOOL

        def record(outcome: str, reason: str | None = None) -> None:
            duration = perf_counter() - started
            self.log.record(request, "tool_call", name, outcome, reason=reason, duration=duration)

        try:
            with inside_turn(request):
                result = await call(request)
        except GraphBubbleUp as signal:
            if isinstance(signal, ParentCommand):  # A handoff is how this tool returns.
                record("success")
            raise
        except BaseException as error:
            record(_failure(error), error_kind(error))
            raise
        answers = [m for m in tool_messages(result) if m.tool_call_id == request.tool_call["id"]]
        if answers:
            record(outcome_of(answers[-1]), kit_metadata(answers[-1]).get("error"))
        else:
            record("success")
        return result

    def _remember_offered(self, request: ModelRequest[Any], reply: AIMessage) -> None:
        if new := {call["name"] for call in reply.tool_calls if not self._offered.get(call["name"])}:
            for tool in request.tools:
                if (name := tool.get("name") if isinstance(tool, dict) else tool.name) in new:
                    self._offered.put(name, True)


def _failure(error: BaseException) -> str:
    return "error" if isinstance(error, Exception) else "cancelled"


def _own_share(used: dict[str, Any], duration: float, inside: Sequence[Event]) -> dict[str, Any]:
    """Leave out what the layers inside, such as a summariser, have put in events of their own."""
    for event in inside:
        if event.kind != "model_call":
            used["input_tokens"] = max(0, used["input_tokens"] - event.input_tokens)
            used["output_tokens"] = max(0, used["output_tokens"] - event.output_tokens)
            if used["cost"] and event.cost:
                used["cost"] = round(used["cost"] - event.cost, 12) or None
        if event.kind in TIMED:
            duration -= event.duration
    return {**used, "duration": max(0.0, duration)}
