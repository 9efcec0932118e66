"""What the guard checks on either side of a model call."""

from dataclasses import replace
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain.agents.structured_output import StructuredOutputValidationError
from langchain_core.messages import AIMessage, BaseMessage

from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.layer import (
    CallModel,
)
from lc_middleware_kit._core.notes import notes
from lc_middleware_kit._core.turn import turn_start
from lc_middleware_kit.privacy.session import Session, is_scrubbed
from lc_middleware_kit.privacy.structured import revalidated


async def scrub_strays(
    session: Session, request: ModelRequest[Any], io: IO
) -> tuple[list[Any], list[BaseMessage]]:
    """Scrub messages that came in past the door, as those of other middleware do.

    Returns the request's messages, and the new versions of those that are in state.
    """
    # Marks from earlier turns were checked then, and checking reads the whole message.
    start = max(turn_start(request.messages), 0)
    earlier = [message for message in request.messages[:start] if "scrubbed" not in notes(message)]
    recent = [message for message in request.messages[start:] if not is_scrubbed(message)]
    if not (strays := [message for message in earlier + recent if message.type != "system"]):
        return request.messages, []
    admitted = await session.admit(io, strays, may_block=False)
    scrubbed: dict[int, Any] = {id(stray): new for stray, new in zip(strays, admitted, strict=True)}
    stored = [scrubbed[id(message)] for message in request.state["messages"] if id(message) in scrubbed]
    return [scrubbed.get(id(message), message) for message in request.messages], stored


async def checked_response(
    session: Session, request: ModelRequest[Any], call: CallModel, *, mask_output: bool
) -> ModelResponse[Any]:
    """Call the model, mask its own values if asked, and validate a structured reply on real ones."""
    failure = None
    try:
        response = await call(request)
    except StructuredOutputValidationError as error:
        failure, response = error, ModelResponse([error.ai_message])
    if not response.result or not isinstance(written := response.result[0], AIMessage):
        return response
    reply = _mask_output(session, written, request) if mask_output else written
    answers = response.result[1:]
    if request.response_format is not None:
        again = revalidated(session, request.response_format, reply, answers, was_masked=reply is not written)
        if again is not None:
            return again
    if failure is not None:
        raise failure
    return response if reply is written else replace(response, result=[reply, *answers])


def _mask_output(session: Session, reply: AIMessage, request: ModelRequest[Any]) -> AIMessage:
    """Mask what the user will read: the text, and a structured response. Real tools' calls stay whole."""
    tools = {getattr(tool, "name", None) for tool in request.tools}
    spoken = [reply.content] if isinstance(reply.content, str) else reply.content
    is_text = [isinstance(block, str) or block.get("type") == "text" for block in spoken]
    content = [
        session.scrub(block, "output") if text else block for block, text in zip(spoken, is_text, strict=True)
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
