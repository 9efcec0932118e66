"""One request to one model: how it goes, and what its outcome means."""

import json
from collections import defaultdict
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain.agents.structured_output import StructuredOutputError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk

from lc_middleware_kit._concurrency.timeouts import Timeout
from lc_middleware_kit._messages.finish_reasons import is_truncated
from lc_middleware_kit._models.clients import label_reply
from lc_middleware_kit._models.failures import reason_of
from lc_middleware_kit._models.usage import Usage, report_usage
from lc_middleware_kit.resilience.faults import (
    MALFORMED,
    REFUSAL,
    TRUNCATED,
    Fault,
    fault_in,
    fault_of,
    is_signal,
)


class Attempt(Timeout):
    """Listens to a model as it answers, for what its finished reply no longer shows."""

    def __init__(
        self, model: BaseChatModel, request: ModelRequest[Any], total: float, **silences: float
    ) -> None:
        super().__init__(total, **silences)
        self.request = request
        self._model = model
        self._chunks: list[AIMessageChunk] = []
        self._model_has_raised = False

    def on_llm_new_token(self, *args: Any, **kwargs: Any) -> None:
        super().on_llm_new_token()
        if isinstance(chunk := getattr(kwargs.get("chunk"), "message", None), AIMessageChunk):
            self._chunks.append(chunk)

    def on_llm_error(self, *args: Any, **kwargs: Any) -> None:
        self._model_has_raised = True

    def fault_in(self, response: ModelResponse[Any]) -> Fault | None:
        """What makes a response unusable, if anything does."""
        for reply in response.result:
            if isinstance(reply, AIMessage):
                label_reply(reply, self._model)
                if fault := fault_in(reply):
                    return fault
                if self._chunks and reply.tool_calls and self._streamed_a_broken_call(reply):
                    return MALFORMED
        return None

    def fault_of(self, error: Exception, *, is_fallback: bool) -> Fault | None:
        """What an error means. None for that of a layer inside, which another model would not mend."""
        reply = getattr(error, "ai_message", None) or getattr(error, "raw_message", None)
        if isinstance(reply, AIMessage):
            self.discard(reply)
        elif self._chunks:
            self.discard(AIMessage("".join(chunk.text for chunk in self._chunks)))
        if is_signal(error):
            return None
        if isinstance(reply, AIMessage):
            # Structured output fails to parse when the reply is empty, cut off or a refusal.
            if isinstance(error, StructuredOutputError):
                return fault_in(reply) or (TRUNCATED if is_truncated(reply) else None)
            if fault_in(reply) is REFUSAL:
                return REFUSAL
        # A fallback may also fail before it is called, as when it cannot bind tools.
        return fault_of(error) if self._model_has_raised or is_fallback or reason_of(error) else None

    def discard(self, reply: AIMessage) -> None:
        """Count the tokens of a reply that will not be used."""
        label_reply(reply, self._model)
        report_usage(Usage.of(reply, self.request.messages))

    def _streamed_a_broken_call(self, reply: AIMessage) -> bool:
        """LangChain closes a stream's unfinished JSON, which turns 120000 into 12."""
        arguments: dict[str | None, str] = defaultdict(str)
        ids: dict[int | None, str | None] = {}
        for part in (part for chunk in self._chunks for part in chunk.tool_call_chunks):
            if part["id"] and (part["name"] or part["index"] not in ids):
                ids[part["index"]] = part["id"]
                arguments[part["id"]] = ""
            arguments[ids.get(part["index"])] += part["args"] or ""
        return not all(_is_json(arguments[call["id"]]) for call in reply.tool_calls)


def _is_json(arguments: str) -> bool:
    try:
        json.loads(arguments.strip() or "{}", strict=False)
    except ValueError:
        return False
    return True
