"""Offers the agent's model only the tools that a turn needs."""

import logging
from collections.abc import Collection, Mapping
from itertools import filterfalse
from time import perf_counter
from typing import Any

from langchain.agents.middleware import ModelRequest, ToolCallRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._graph.state import read_state
from lc_middleware_kit._messages.thinking import drop_stale_thinking, stamp_thinking
from lc_middleware_kit._messages.tool_results import asked_again, result_for
from lc_middleware_kit._messages.turns import thread_id
from lc_middleware_kit._middleware.base import (
    CallModel,
    CallTool,
    ModelMiddleware,
    ModelResult,
    ToolMiddleware,
    ToolResult,
    remembers_options,
    with_update,
)
from lc_middleware_kit._models.clients import load_model
from lc_middleware_kit._models.prices import load_prices
from lc_middleware_kit._models.providers import provider_of
from lc_middleware_kit._models.tool_limit import excess_tools, expendable_tools
from lc_middleware_kit._options import Names, names, time_limit, whole
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log.events import spending
from lc_middleware_kit.log.store import ExecutionLog, own_or_given
from lc_middleware_kit.selection.chooser import Chooser
from lc_middleware_kit.selection.middleware_tools import middleware_tools
from lc_middleware_kit.selection.question import GUIDANCE
from lc_middleware_kit.selection.ranker import ToolRanker
from lc_middleware_kit.selection.state import (
    KEY,
    VERSION,
    Selection,
    SelectorState,
    new_selection,
    next_prefix,
    still_holds,
    turn_of,
)

logger = logging.getLogger("lc_middleware_kit.selection")

_THINKING_KEY = "tools"
_THREADS_REMEMBERED = 10_000
_STEPS_REMEMBERED = 1_000


class LoggingToolSelectorMiddleware(ModelMiddleware, ToolMiddleware):
    """Chooses a few tools once for each user turn, and keeps them across its steps and resumes.

    A selector that fails never fails the turn: every tool is offered, or the ranker's best of a
    large catalogue, and the log says why. A tool that was left out does not run.

    Args:
        model: The model that chooses. The default is the agent's.
        max_tools: How many tools to choose. Provider tools and those of library middleware come on top.
        always_include: Tools that are always offered, also on top.
        system_prompt: How to choose. The tools and the form of the answer are added to it.
        ranker: Shortlists a large catalogue. The default ranks by keywords.
        ranker_only: Choose with the ranker, with no model call.
        max_candidates: A catalogue with more tools than this is shortlisted to this many.
        timeout: Seconds to wait for the model, and for the ranker's encoder, or None for no limit.
        log: Where to record `selection` events. The default is a log of its own.

    Attributes:
        log: The log in use.
    """

    state_schema = SelectorState
    _shared_with_copies = ("_offered",)

    @remembers_options
    def __init__(
        self,
        *,
        model: str | BaseChatModel | None = None,
        max_tools: int = 3,
        always_include: Names = (),
        system_prompt: str = GUIDANCE,
        ranker: ToolRanker | None = None,
        ranker_only: bool = False,
        max_candidates: int = 100,
        timeout: float | None = 10,
        log: ExecutionLog | None = None,
    ) -> None:
        if not isinstance(system_prompt, str):
            raise ConfigurationError(f"system_prompt must be a string, not {type(system_prompt).__name__}.")
        if ranker is not None and not isinstance(ranker, ToolRanker):
            raise ConfigurationError("ranker must be a ToolRanker, such as ToolRanker(embeddings=...).")
        if ranker_only and model is not None:
            raise ConfigurationError("ranker_only=True calls no model. Leave out one of the two options.")
        self.log = own_or_given(log)
        self._always = names("always_include", always_include or ())
        self._has_warned = False
        self._chooser = Chooser(
            model=None if model is None else load_model(model),
            ranker_only=ranker_only,
            guidance=system_prompt,
            max_tools=whole("max_tools", max_tools, 1),
            max_candidates=max(whole("max_candidates", max_candidates, 1), max_tools),
            ranker=ranker or ToolRanker(),
            timeout=time_limit("timeout", timeout),
        )
        if not ranker_only:
            load_prices()
        self._offered: LRUCache[str | None, tuple[str, ...]] = LRUCache(_THREADS_REMEMBERED)
        # State is written only when a step ends. This carries a choice to a step's retry or replay.
        self._by_step: LRUCache[str, Selection] = LRUCache(_STEPS_REMEMBERED)

    def named_tools(self) -> Mapping[str, Collection[str]]:
        return {"always_include": self._always}

    def selected_tools(self, thread_id: str | None = None) -> list[str]:
        """The names that a thread's model was last offered, `always_include` too, in the agent's order.

        This process remembers its latest 10,000 threads; any other gives an empty list.
        """
        return list(self._offered.get(None if thread_id is None else str(thread_id)) or ())

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        stored: Selection | None = read_state(request.state, KEY, VERSION)
        tools = {tool.name: tool for tool in request.tools if not isinstance(tool, dict)}
        given = self._always.union(middleware_tools(list(tools.values())))
        candidates = [name for name in tools if name not in given]
        selection = await self._selection(request, stored, tools, candidates, io)

        left_out = _left_out(request, selection["chosen"], candidates)
        offered = tuple(name for name in tools if name not in left_out)
        self._offered.put(thread_id(request), offered)
        prefix = stored["prefix"] if stored else None
        if prefix or left_out:
            prefix = next_prefix(prefix, offered)
            request = request.override(
                tools=[tool for tool in request.tools if isinstance(tool, dict) or tool.name not in left_out],
                messages=drop_stale_thinking(request.messages, _THINKING_KEY, prefix),
            )
        worst_first = selection.get("worst_first") or (selection["chosen"] or [])[::-1]
        with expendable_tools(worst_first), self._chooser.stand_ins.listening():
            response = await call(request)

        if prefix:
            stamp_thinking(response.result, _THINKING_KEY, prefix)
        called = {c["name"] for message in response.result for c in getattr(message, "tool_calls", ())}
        selection = {**selection, "prefix": prefix, "refuse": sorted(called & left_out)}
        return with_update(response, {} if selection == stored else {KEY: selection})

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        name, stored = request.tool_call["name"], read_state(request.state, KEY, VERSION)
        if stored is None or name not in stored["refuse"] or asked_again(request.state["messages"]):
            return await call(request)
        self.log.record(request, "selection", name, "refused", reason="not_selected")
        text = f"Not run: {name} is not available in this turn. Use the tools on offer, or tell the user."
        return result_for(request.tool_call, "refused", text)

    async def _selection(
        self,
        request: ModelRequest[Any],
        stored: Selection | None,
        tools: dict[str, BaseTool],
        candidates: list[str],
        io: IO,
    ) -> Selection:
        """This turn's selection, made now if there is none."""
        turn, info = turn_of(request), request.runtime.execution_info
        for known in (stored, info and self._by_step.get(info.task_id)):
            if known and still_holds(known, turn, candidates):
                return known

        self._warn_of_missing(tools)
        started = perf_counter()
        given = list(filterfalse(set(candidates).__contains__, tools))
        choice = await self._chooser.choose(request, [tools[name] for name in candidates], given, io)
        reason, worst_first = (
            choice.reason,
            [n for n in choice.worst_first if n not in _forced(request.tool_choice)],
        )
        selection = new_selection(turn, choice.names, candidates)
        if worst_first and (excess := excess_tools(request, provider_of(request.model).max_tools)):
            selection["chosen"], reason = worst_first[excess:][::-1], f"{reason},truncated"
        elif worst_first:
            selection["worst_first"] = worst_first
        left_out = _left_out(request, selection["chosen"], candidates)
        self.log.record(
            request,
            "selection",
            choice.by,
            choice.outcome,
            reason=reason,
            tools=tuple(name for name in tools if name not in left_out),
            duration=perf_counter() - started,
            **spending(choice.used),
        )
        if info:
            self._by_step.put(info.task_id, selection)
        return selection

    def _warn_of_missing(self, tools: Collection[str]) -> None:
        """No error, since outer middleware may add and remove tools from call to call."""
        if not self._has_warned and (missing := [name for name in self._always if name not in tools]):
            self._has_warned = True
            logger.warning("always_include names tools that the agent lacks: %s.", ", ".join(sorted(missing)))


def _left_out(request: ModelRequest[Any], chosen: list[str] | None, candidates: list[str]) -> set[str]:
    return set() if chosen is None else set(candidates).difference(chosen, _forced(request.tool_choice))


def _forced(tool_choice: object) -> list[str]:
    """The tool that an outer middleware makes the model call, in any provider's spelling."""
    if isinstance(tool_choice, dict):
        return _forced(tool_choice.get("function") or tool_choice.get("name"))
    return [tool_choice] if isinstance(tool_choice, str) else []
