"""`response_format`, validated on real values while state keeps the placeholders."""

import json
from typing import Any

from langchain.agents.middleware import ModelResponse
from langchain.agents.structured_output import ProviderStrategy, StructuredOutputValidationError, ToolStrategy
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from pydantic import TypeAdapter, ValidationError

from lc_middleware_kit._middleware.tool_proxy import describe
from lc_middleware_kit.privacy.fields import with_iso_dates, with_name_parts
from lc_middleware_kit.privacy.session import Session


def revalidated(
    session: Session, strategy: Any, reply: AIMessage, stock_answers: list[BaseMessage], *, was_masked: bool
) -> ModelResponse[Any] | None:
    """Parse a structured reply again, restored. None if the agent's own verdict on it stands."""
    if not was_masked and session.restorer.strings(reply) is reply:
        return None
    if isinstance(strategy, ProviderStrategy):
        specs = [strategy.schema_spec]
    else:
        specs = (
            strategy
            if isinstance(strategy, ToolStrategy)
            else ToolStrategy(getattr(strategy, "schema", strategy))
        ).schema_specs
    calls = [(call, spec) for call in reply.tool_calls for spec in specs if spec.name == call["name"]]
    if len(calls) == 1:
        call, spec = calls[0]
        masked = call["args"]
    elif reply.tool_calls or isinstance(strategy, ToolStrategy):
        return None
    else:
        call, spec = None, specs[0]
        try:
            masked = json.loads(reply.text)
        except ValueError:
            return None

    masked = with_name_parts(masked, session.vault)

    def respond(text: str, structured: Any = None) -> ModelResponse[Any]:
        answers = [ToolMessage(text, tool_call_id=call["id"], name=call["name"])] if call else []
        return ModelResponse([reply, *answers], structured)

    real = with_iso_dates(session.restorer.strings(masked), spec.json_schema, session.vault)
    try:
        parsed = real if isinstance(spec.schema, dict) else TypeAdapter(spec.schema).validate_python(real)
    except ValidationError as error:
        problem = describe(error)
    else:
        session.run.structured.append((masked, parsed))
        text = getattr(strategy, "tool_message_content", None) or f"Returning structured response: {masked}"
        return respond(text, masked if session.is_enclosed else parsed)

    problem = session.scrub(problem, "tool")
    handling = getattr(strategy, "handle_errors", True)
    if call is None or handling is False or not stock_answers:
        raise StructuredOutputValidationError(spec.name, ValueError(problem), reply)
    # The agent's own message blames the placeholders, and a model told so invents values.
    return respond(handling if isinstance(handling, str) else f"Error: {problem}\nPlease fix your mistakes.")
