"""One choice of tools: by a model, by the ranker, or by neither when both fail."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from langchain.agents.middleware import ModelRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._concurrency.timeouts import TimeLimiter
from lc_middleware_kit._models.clients import model_name
from lc_middleware_kit._models.failures import reason_of
from lc_middleware_kit._models.providers import LOWEST_TOOL_LIMIT
from lc_middleware_kit._models.single_call import SingleCaller
from lc_middleware_kit._models.stand_ins import StandIns
from lc_middleware_kit._models.tool_limit import excess_tools
from lc_middleware_kit._models.usage import Usage
from lc_middleware_kit._tracebacks import error_kind
from lc_middleware_kit.selection.question import Conversation, answer_form, question
from lc_middleware_kit.selection.ranker import ToolRanker
from lc_middleware_kit.selection.reply import read_names

_RANKER = "ranker"
_FALLBACK_TOOLS = 30


@dataclass(frozen=True)
class Choice:
    """The chosen names, or None for every tool, and what the log says about them.

    `worst_first` ranks the tools on offer, if they are more than some provider takes.
    """

    names: list[str] | None
    by: str
    outcome: Literal["success", "skipped", "fallback"]
    reason: str | None = None
    used: Sequence[Usage] = ()
    worst_first: Sequence[str] = ()


@dataclass(kw_only=True)
class Chooser:
    """Chooses, and never raises for a model or ranker that fails."""

    model: BaseChatModel | None
    ranker_only: bool
    guidance: str
    max_tools: int
    max_candidates: int
    ranker: ToolRanker
    timeout: float | None

    def __post_init__(self) -> None:
        self._caller = SingleCaller(timeout=self.timeout)
        self._limiter = TimeLimiter()
        self.stand_ins = StandIns()

    async def choose(
        self, request: ModelRequest[Any], candidates: Sequence[BaseTool], given: Sequence[str], io: IO
    ) -> Choice:
        """Choose among `candidates`. The `given` tools are offered in any case."""
        if len(candidates) <= self.max_tools:
            return Choice(None, "selector", "skipped", "nothing_to_choose")
        conversation = Conversation.of(request.messages)
        if not conversation.latest:
            choice = Choice(None, "selector", "fallback", "no_text")
        elif self.ranker_only:
            choice = await self._by_ranker(conversation, candidates, self.max_tools, io)
        else:
            model = self.stand_ins.model_for(self.model or request.model)
            choice = await self._by_model(model, conversation, candidates, given, io)
        if choice.names is not None or not excess_tools(request, LOWEST_TOOL_LIMIT):
            return choice
        ranked = (await self._by_ranker(conversation, candidates, len(candidates), io)).names
        return replace(choice, worst_first=(ranked or [tool.name for tool in candidates])[::-1])

    async def _by_model(
        self,
        model: BaseChatModel,
        conversation: Conversation,
        candidates: Sequence[BaseTool],
        given: Sequence[str],
        io: IO,
    ) -> Choice:
        menu, fallback = candidates, None
        if len(candidates) > self.max_candidates and (
            best := (await self._by_ranker(conversation, candidates, self.max_candidates, io)).names
        ):
            shortlist = set(best)
            menu = [tool for tool in candidates if tool.name in shortlist]
            fallback = best[: max(_FALLBACK_TOOLS, self.max_tools)]
        try:
            reply = await self._ask(model, conversation, menu, given, io)
        except GraphBubbleUp:
            raise
        except Exception as error:
            return Choice(fallback, model_name(model), "fallback", error_kind(error))

        used = Usage.of(reply)
        by = used.model or model_name(model)
        names = read_names(reply, {*given, *(tool.name for tool in candidates)})
        if names is None:
            return Choice(fallback, by, "fallback", "invalid_reply", [used])
        chosen = [name for name in names if name not in given]
        return Choice(chosen[: self.max_tools], by, "success", used=[used])

    async def _ask(
        self,
        model: BaseChatModel,
        conversation: Conversation,
        menu: Sequence[BaseTool],
        given: Sequence[str],
        io: IO,
    ) -> AIMessage:
        messages = question(self.guidance, conversation, menu, given, self.max_tools)
        try:
            return await self._caller.ask(model, messages, io, tools=[answer_form(menu)])
        except Exception as error:
            if reason_of(error) != "invalid_request" and not isinstance(error, NotImplementedError):
                raise
        # A model that cannot call tools can still write the names.
        return await self._caller.ask(model, messages, io)

    async def _by_ranker(
        self, conversation: Conversation, tools: Sequence[BaseTool], limit: int, io: IO
    ) -> Choice:
        ranker, asked = self.ranker, (conversation.latest, tools, conversation.earlier)
        try:
            names = await self._limiter.run(
                lambda: io.call(ranker.shortlist, ranker.ashortlist, *asked, limit=limit),
                self.timeout if ranker.has_embeddings else None,  # Only an encoder can hang.
                io,
            )
        except Exception as error:
            return Choice(None, _RANKER, "fallback", error_kind(error))
        return Choice(names, _RANKER, "success") if names else Choice(None, _RANKER, "fallback", "no_signal")
