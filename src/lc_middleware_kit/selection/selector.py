"""Offers the agent's model only the tools that a turn needs."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from time import perf_counter
from typing import Annotated, Any, NotRequired, TypedDict

from langchain.agents.middleware import AgentState, ModelRequest, ToolCallRequest
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.layer import (
    CallModel,
    CallTool,
    ModelLayer,
    ModelResult,
    ToolLayer,
    ToolResult,
    with_update,
)
from lc_middleware_kit._core.models import SideCaller, load_model
from lc_middleware_kit._core.notes import answer
from lc_middleware_kit._core.options import Names, names
from lc_middleware_kit._core.prefix import checksum, drop_stale_thinking, stamp_thinking
from lc_middleware_kit._core.recent import Recent
from lc_middleware_kit._core.stored import check_version
from lc_middleware_kit._core.turn import Request, thread_id, turn_start
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log.events import spending
from lc_middleware_kit.log.store import ExecutionLog, own_or_given
from lc_middleware_kit.selection.chooser import Choice, Chooser
from lc_middleware_kit.selection.question import Conversation
from lc_middleware_kit.selection.ranker import ToolRanker
from lc_middleware_kit.selection.stack_tools import KnowsStackTools

_KEY = "lc_kit_selection"
_VERSION = 1
_THREADS_REMEMBERED = 10_000
_OPENAI_MAX_TOOLS = 128


class Selection(TypedDict):
    """What a thread stores about its latest turn."""

    version: int
    turn: str | None
    chosen: list[str] | None  # None is every tool.
    catalogue: str  # A checksum of the names that there were to choose from,
    size: int  # and their number.
    prefix: str | None  # Names this tool list for thinking blocks. None until a tool is first left out.
    refuse: list[str]  # Tools that were left out and that the latest reply calls.


class SelectorState(AgentState[Any]):
    lc_kit_selection: NotRequired[Annotated[Selection, PrivateStateAttr]]


class LoggingToolSelectorMiddleware(KnowsStackTools, ModelLayer, ToolLayer):  # type: ignore[misc]
    """Chooses a few tools once for each user turn, and keeps them across its steps and resumes.

    A selector that fails never fails the turn: every tool is offered, or the ranker's best of a
    large catalogue, and the log says why. A tool that was left out does not run.

    Args:
        model: The model that chooses. The default is the agent's.
        max_tools: How many tools to choose. Provider tools and other middleware's own come on top.
        always_include: Tools that are always offered, also on top.
        ranker: Shortlists a large catalogue. The default ranks by keywords.
        ranker_only: Choose with the ranker, with no model call.
        max_candidates: A catalogue with more tools than this is shortlisted to this many.
        timeout: Seconds to wait for the model.
        log: Where to record `selection` events. The default is a log of its own.

    Attributes:
        log: The log in use.
    """

    state_schema = SelectorState

    def __init__(
        self,
        *,
        model: str | BaseChatModel | None = None,
        max_tools: int = 3,
        always_include: Names = (),
        ranker: ToolRanker | None = None,
        ranker_only: bool = False,
        max_candidates: int = 100,
        timeout: float = 10,
        log: ExecutionLog | None = None,
    ) -> None:
        if type(max_tools) is not int or max_tools < 1:
            raise ConfigurationError(f"max_tools must be a whole number from 1 up, not {max_tools!r}.")
        if type(max_candidates) is not int or max_candidates < max_tools:
            raise ConfigurationError(f"max_candidates must be a whole number from max_tools={max_tools} up.")
        if not isinstance(timeout, int | float) or not timeout > 0:
            raise ConfigurationError(f"timeout must be a number of seconds above 0, not {timeout!r}.")
        if ranker is not None and not isinstance(ranker, ToolRanker):
            raise ConfigurationError("ranker must be a ToolRanker, such as ToolRanker(embeddings=...).")
        if ranker_only and model is not None:
            raise ConfigurationError("ranker_only=True calls no model. Leave out one of the two options.")
        self.log = own_or_given(log)
        self._model = None if model is None else load_model(model)
        self._ranker_only = ranker_only
        self._always = names("always_include", always_include or ())
        self._chooser = Chooser(
            max_tools, max_candidates, ranker or ToolRanker(), SideCaller(timeout=timeout)
        )
        self._latest: Recent[str | None, tuple[str, ...]] = Recent(_THREADS_REMEMBERED)
        # State is written only when the model answers. This carries a choice over a failure or a pause.
        self._unsaved: Recent[tuple[str | None, str | None], Selection] = Recent(_THREADS_REMEMBERED)

    def named_tools(self) -> Mapping[str, Collection[str]]:
        return {"always_include": self._always}

    def selected_tools(self, thread_id: str | None = None) -> list[str]:
        """The names that a thread's model was last offered, `always_include` too, in the agent's order.

        This process remembers its latest 10,000 threads; any other gives an empty list.
        """
        return list(self._latest.get(None if thread_id is None else str(thread_id)) or ())

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        stored = _stored(request)
        thread, turn = thread_id(request), _turn(request) or (stored["turn"] if stored else None)
        given = self._always | self._stack_tools | _forced(request.tool_choice)
        candidates = [tool for tool in request.tools if not isinstance(tool, dict) and tool.name not in given]

        selection = self._unsaved.get((thread, turn)) or stored
        if selection is None or selection["turn"] != turn or _has_new_tools(selection, candidates):
            selection = await self._select(request, turn, candidates, stored, io)
            self._unsaved.put((thread, turn), selection)

        left_out = _left_out(selection["chosen"], candidates)
        tools = [tool for tool in request.tools if isinstance(tool, dict) or tool.name not in left_out]
        self._latest.put(thread, _names_without(request, left_out))
        prefix = selection["prefix"]
        messages = drop_stale_thinking(request.messages, "tools", prefix) if prefix else request.messages

        response = await call(request.override(tools=tools, messages=messages))

        self._unsaved.discard((thread, turn))
        if prefix:
            stamp_thinking(response.result, "tools", prefix)
        called = {c["name"] for m in response.result if isinstance(m, AIMessage) for c in m.tool_calls}
        selection = {**selection, "refuse": sorted(called & left_out)}
        return with_update(response, {} if selection == stored else {_KEY: selection})

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        name, stored = request.tool_call["name"], _stored(request)
        if stored is None or name not in stored["refuse"]:
            return await call(request)
        self.log.record(request, "selection", name, "refused", reason="not_selected")
        text = (
            f"{name} did not run: it is not available in this turn. Use the tools on offer, or tell the user."
        )
        return answer(request.tool_call, "refused", text)

    async def _select(
        self,
        request: ModelRequest[Any],
        turn: str | None,
        candidates: list[BaseTool],
        previous: Selection | None,
        io: IO,
    ) -> Selection:
        started = perf_counter()
        if len(candidates) <= self._chooser.max_tools:
            choice = Choice(None, "selector", "skipped", "nothing_to_choose")
        else:
            model = None if self._ranker_only else self._model or request.model
            given = _names_without(request, {tool.name for tool in candidates})
            choice = await self._chooser.choose(
                model, Conversation.of(request.messages), candidates, given, io
            )
            choice = _within_provider_limit(choice, request, candidates)
        left_out = _left_out(choice.names, candidates)
        offered = _names_without(request, left_out)
        self.log.record(
            request,
            "selection",
            choice.by,
            choice.outcome,
            reason=choice.reason,
            tools=offered,
            duration=perf_counter() - started,
            **spending(choice.used),
        )
        before = previous["prefix"] if previous else None
        return Selection(
            version=_VERSION,
            turn=turn,
            chosen=choice.names,
            catalogue=_catalogue(candidates),
            size=len(candidates),
            prefix=_next_prefix(before, offered) if before or left_out else None,
            refuse=[],
        )


def _stored(request: Request) -> Selection | None:
    state: Mapping[str, Any] = request.state
    stored: Selection | None = state.get(_KEY)
    if stored is not None:
        check_version("This thread's tool selection", stored, _VERSION)
    return stored


def _turn(request: ModelRequest[Any]) -> str | None:
    """Chat interfaces edit a message under its old id, so the text is part of a turn's identity."""
    messages = request.state["messages"]
    start = turn_start(messages)
    return f"{messages[start].id}:{checksum(messages[start].text)}" if start >= 0 else None


def _forced(tool_choice: object) -> set[str]:
    """The tool that an outer middleware makes the model call, in any provider's spelling."""
    if isinstance(tool_choice, dict):
        return _forced(tool_choice.get("function") or tool_choice.get("name"))
    return {tool_choice} if isinstance(tool_choice, str) else set()


def _catalogue(candidates: list[BaseTool]) -> str:
    return checksum("\n".join(tool.name for tool in candidates))


def _has_new_tools(selection: Selection, candidates: list[BaseTool]) -> bool:
    """Whether outer middleware has added or swapped tools in mid-turn. Taking some away is no reason."""
    if selection["catalogue"] == _catalogue(candidates):
        return False
    all_gone = len(_left_out(selection["chosen"], candidates)) == len(candidates)
    return all_gone or len(candidates) >= selection["size"]


def _left_out(chosen: list[str] | None, candidates: list[BaseTool]) -> set[str]:
    return set() if chosen is None else {tool.name for tool in candidates}.difference(chosen)


def _names_without(request: ModelRequest[Any], left_out: set[str]) -> tuple[str, ...]:
    return tuple(t.name for t in request.tools if not isinstance(t, dict) and t.name not in left_out)


def _next_prefix(before: str | None, offered: tuple[str, ...]) -> str:
    """A list that comes back gets a new name, since the thinking made under it is already dropped."""
    changes, _, old = (before or "0:").partition(":")
    new = checksum("\n".join(offered))
    return f"{int(changes) + (new != old)}:{new}"


def _within_provider_limit(choice: Choice, request: ModelRequest[Any], candidates: list[BaseTool]) -> Choice:
    """OpenAI answers 400 to a longer list, so there "every tool" has to be the first that fit."""
    excess = len(request.tools) + (request.response_format is not None) - _OPENAI_MAX_TOOLS
    is_openai = any(base.__module__.startswith("langchain_openai") for base in type(request.model).__mro__)
    if choice.names is not None or excess <= 0 or not is_openai:
        return choice
    return replace(choice, names=[t.name for t in candidates[:-excess]], reason=f"{choice.reason},truncated")
