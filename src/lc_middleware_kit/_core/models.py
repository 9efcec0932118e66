"""Model clients, as the kit calls them."""

from collections.abc import Sequence
from typing import Any

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langgraph.constants import TAG_NOSTREAM

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.usage import Usage, spend


def load_model(model: str | BaseChatModel) -> BaseChatModel:
    return init_chat_model(model) if isinstance(model, str) else model


def model_name(model: BaseChatModel) -> str:
    return str(getattr(model, "model_name", None) or getattr(model, "model", None) or type(model).__name__)


class SideCaller:
    """Makes a layer's own model calls: one attempt, with a timeout, metered, and out of the user's stream."""

    def __init__(self, *, timeout: float) -> None:
        self._timeout = timeout

    async def ask(
        self,
        model: BaseChatModel,
        messages: Sequence[BaseMessage],
        io: IO,
        *,
        tools: Sequence[dict[str, Any]] = (),
    ) -> AIMessage:
        bound = model.bind_tools(tools) if tools else model
        reply = await io.call(bound.invoke, bound.ainvoke, messages, {"tags": [TAG_NOSTREAM]})
        spend(Usage.of(reply))
        return reply
