"""What the guard does with a model's reply."""

from collections.abc import Callable, Container
from dataclasses import replace
from typing import Any, cast

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain.agents.structured_output import StructuredOutputValidationError
from langchain_core.messages import AIMessage, BaseMessage
from langgraph.errors import GraphBubbleUp

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._messages.metadata import add_metadata
from lc_middleware_kit._messages.thinking import is_stored, is_thinking
from lc_middleware_kit._middleware.base import CallModel
from lc_middleware_kit.privacy.citations import with_moved_annotations
from lc_middleware_kit.privacy.rewriter import strings_in, without_thoughts
from lc_middleware_kit.privacy.session import Session
from lc_middleware_kit.privacy.structured import revalidated

_WRITTEN = frozenset(
    {"text", "refusal", "image", "image_url", "audio", "media"}
    | {"tool_use", "tool_call", "function_call", "invalid_tool_call", "image_generation_call"}
)


def has_provider_results(reply: BaseMessage) -> bool:
    """Whether a reply holds more than the model wrote, such as a page that the provider fetched."""
    blocks = (
        [block for block in reply.content if isinstance(block, dict)]
        if isinstance(reply.content, list)
        else []
    )
    return bool(reply.response_metadata.get("grounding_metadata")) or any(
        block.get("citations")
        or block.get("annotations")
        or not (block.get("type") in _WRITTEN or is_thinking(block))
        for block in blocks
    )


async def checked_response(
    session: Session, request: ModelRequest[Any], call: CallModel, io: IO, *, mask_output: bool
) -> ModelResponse[Any]:
    """Call the model, deal with what it made up, and validate a structured reply on real values."""
    response, failure = await _attempt(request, call)
    if response.result and invented_by(first := response.result[0], session, _tools(request, first)):
        session.is_correcting = True
        try:
            # A copy of the system message makes the request add its notes anew.
            system = request.system_message and request.system_message.model_copy()
            response, failure = await _attempt(request.override(system_message=system), call)
        except GraphBubbleUp:
            raise
        except Exception:  # The first reply is still of use, with marks in it.
            session.record("placeholder", "error", reason="correction")
    if not response.result or not isinstance(written := response.result[0], AIMessage):
        return response
    # The model has read those results, so its own words may hold their values too.
    reply = await session.ascrub(written, "tool", io) if has_provider_results(written) else written
    tools = _tools(request, reply)
    reply = with_marks(session, masked_output(session, reply, tools) if mask_output else reply, tools)
    # Claude's thinking is valid only after the very blocks that it followed. Stored items stand by their ids.
    if reply is not written and has_provider_results(written) and not is_stored(reply):
        reply = cast("AIMessage", without_thoughts(reply))
    answers = response.result[1:]
    if request.response_format is not None:
        again = revalidated(session, request.response_format, reply, answers, was_masked=reply is not written)
        if again is not None:
            return again
    if failure is not None:
        raise failure
    return response if reply is written else replace(response, result=[reply, *answers])


def invented_by(reply: BaseMessage, session: Session, tools: Container[str | None]) -> list[str]:
    """The made-up placeholders in what the user will read. A real tool's call is refused instead."""
    calls = reply.tool_calls if isinstance(reply, AIMessage) else []
    texts = strings_in([str(reply.text), [call["args"] for call in calls if call["name"] not in tools]])
    return list(dict.fromkeys(text[a:b] for text in texts for a, b, _ in session.invented_in(text)))


def with_marks(session: Session, reply: AIMessage, tools: Container[str | None]) -> AIMessage:
    """A reply with a mark in place of each made-up placeholder, and a list of them in its metadata."""
    invented = invented_by(reply, session, tools)
    if invented or session.is_correcting:
        session.record("placeholder", "invented" if invented else "corrected", reason="output")
    if not invented:
        return reply
    return add_metadata(
        _rewritten(reply, tools, session.with_marks).model_copy(), unknown_placeholders=invented
    )


def masked_output(session: Session, reply: AIMessage, tools: Container[str | None]) -> AIMessage:
    """A reply without the values that the model wrote by itself."""
    return _rewritten(reply, tools, lambda part: session.scrub(part, "output"))


def _tools(request: ModelRequest[Any], reply: BaseMessage) -> set[str | None]:
    """The names under which a reply calls a tool, and gives no structured response."""
    if request.response_format is None:
        return {call["name"] for call in getattr(reply, "tool_calls", ())}
    return {getattr(tool, "name", None) for tool in request.tools}


async def _attempt(
    request: ModelRequest[Any], call: CallModel
) -> tuple[ModelResponse[Any], StructuredOutputValidationError | None]:
    try:
        return await call(request), None
    except StructuredOutputValidationError as error:  # The real values may yet be valid.
        return ModelResponse([error.ai_message]), error


def _rewritten(reply: AIMessage, tools: Container[str | None], rewrite: Callable[[Any], Any]) -> AIMessage:
    """Rewrite what the user will read: the text, and a structured response. Real tools' calls stay whole."""
    spoken = [reply.content] if isinstance(reply.content, str) else reply.content
    is_text = [isinstance(block, str) or block.get("type") == "text" for block in spoken]
    content = [
        _rewritten_text(block, rewrite) if text else block
        for block, text in zip(spoken, is_text, strict=True)
    ]
    calls = [c if c["name"] in tools else {**c, "args": rewrite(c["args"])} for c in reply.tool_calls]
    if content == spoken and calls == reply.tool_calls:
        return reply
    return reply.model_copy(
        update={"content": content[0] if isinstance(reply.content, str) else content, "tool_calls": calls}
    )


def _rewritten_text(block: Any, rewrite: Callable[[Any], Any]) -> Any:
    new = rewrite(block)
    return with_moved_annotations(block, new) if isinstance(block, dict) else new
