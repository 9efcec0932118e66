"""One choice of tools: by a model, by the ranker, or by neither when both fail."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from langchain_core.exceptions import ModelInvalidRequestError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.models import SideCaller, model_name
from lc_middleware_kit._core.notes import error_kind
from lc_middleware_kit._core.usage import Usage
from lc_middleware_kit.selection.question import Conversation, answer_form, question
from lc_middleware_kit.selection.ranker import ToolRanker
from lc_middleware_kit.selection.reply import read_names

RANKER = "ranker"
_FALLBACK_TOOLS = 30


@dataclass(frozen=True)
class Choice:
    """The chosen names, or None for every tool, and what the log says about them."""

    names: list[str] | None
    by: str
    outcome: Literal["success", "skipped", "fallback"]
    reason: str | None = None
    used: list[Usage] = field(default_factory=list)


@dataclass(frozen=True)
class Chooser:
    """Chooses, and never raises for a model or ranker that fails."""

    max_tools: int
    max_candidates: int
    ranker: ToolRanker
    caller: SideCaller

    async def choose(
        self,
        model: BaseChatModel | None,
        conversation: Conversation,
        candidates: Sequence[BaseTool],
        given: Collection[str],
        io: IO,
    ) -> Choice:
        """With no model, the ranker chooses."""
        if not conversation.latest:
            return Choice(None, RANKER if model is None else model_name(model), "fallback", "no_text")
        if model is None:
            return await self._rank(conversation, candidates, self.max_tools, io)

        best = None
        if len(candidates) > self.max_candidates:
            best = (await self._rank(conversation, candidates, self.max_candidates, io)).names
        shortlist = set(best or ())
        menu = [tool for tool in candidates if best is None or tool.name in shortlist]
        fallback = best and best[: max(_FALLBACK_TOOLS, self.max_tools)]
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
        return Choice(
            [name for name in names if name not in given][: self.max_tools], by, "success", None, [used]
        )

    async def _ask(
        self,
        model: BaseChatModel,
        conversation: Conversation,
        menu: Sequence[BaseTool],
        given: Collection[str],
        io: IO,
    ) -> AIMessage:
        messages = question(conversation, menu, given, self.max_tools)
        try:
            return await self.caller.ask(model, messages, io, tools=[answer_form(menu)])
        except (NotImplementedError, ModelInvalidRequestError):
            # A model that cannot call tools can still write the names.
            return await self.caller.ask(model, messages, io)

    async def _rank(
        self, conversation: Conversation, tools: Sequence[BaseTool], limit: int, io: IO
    ) -> Choice:
        ranker = self.ranker
        try:
            names = await io.call(
                ranker.shortlist,
                ranker.ashortlist,
                conversation.latest,
                tools,
                conversation.earlier,
                limit=limit,
            )
        except Exception as error:
            return Choice(None, RANKER, "fallback", error_kind(error))
        return Choice(names, RANKER, "success") if names else Choice(None, RANKER, "fallback", "no_signal")
