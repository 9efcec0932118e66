"""What the guard does with a model's reply."""

from collections.abc import Container
from dataclasses import replace
from typing import Any, cast

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain.agents.structured_output import StructuredOutputValidationError
from langchain_core.messages import AIMessage, BaseMessage

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._messages.thinking import is_stored, is_thinking
from lc_middleware_kit._middleware.base import CallModel
from lc_middleware_kit.privacy.citations import with_moved_annotations
from lc_middleware_kit.privacy.rewriter import without_thoughts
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
    """Call the model, mask its own values if asked, and validate a structured reply on real ones."""
    failure = None
    try:
        response = await call(request)
    except StructuredOutputValidationError as error:
        failure, response = error, ModelResponse([error.ai_message])
    if not response.result or not isinstance(written := response.result[0], AIMessage):
        return response
    # The model has read those results, so its own words may hold their values too.
    reply = await session.ascrub(written, "tool", io) if has_provider_results(written) else written
    if mask_output:
        reply = masked_output(session, reply, {getattr(tool, "name", None) for tool in request.tools})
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


def masked_output(session: Session, reply: AIMessage, tools: Container[str | None]) -> AIMessage:
    """Mask what the user will read: the text, and a structured response. Real tools' calls stay whole."""
    spoken = [reply.content] if isinstance(reply.content, str) else reply.content
    is_text = [isinstance(block, str) or block.get("type") == "text" for block in spoken]
    content = [
        _masked_text(session, block) if text else block for block, text in zip(spoken, is_text, strict=True)
    ]
    calls = [
        c if c["name"] in tools else {**c, "args": session.scrub(c["args"], "output")}
        for c in reply.tool_calls
    ]
    if content == spoken and calls == reply.tool_calls:
        return reply
    return reply.model_copy(
        update={"content": content[0] if isinstance(reply.content, str) else content, "tool_calls": calls}
    )


def _masked_text(session: Session, block: Any) -> Any:
    masked = session.scrub(block, "output")
    return with_moved_annotations(block, masked) if isinstance(block, dict) else masked
