"""Events as OpenTelemetry spans.

The `gen_ai.*` names are spelled out, since the SDK's constants for them are deprecated.
"""

from typing import TYPE_CHECKING, Any

from lc_middleware_kit._models.providers import provider_named
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log.events import Event

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider


class OpenTelemetrySink:
    """Makes a span of each event, as a child of the span that is current where the agent runs.

    Needs the `otel` extra.

    Args:
        tracer_provider: The default is the global one.
    """

    def __init__(self, tracer_provider: "TracerProvider | None" = None) -> None:
        try:
            from opentelemetry import trace
        except ImportError as error:
            raise ConfigurationError(
                "OpenTelemetrySink needs an extra: pip install 'lc-middleware-kit[otel]'"
            ) from error
        self._trace = trace
        self._tracer = trace.get_tracer("lc_middleware_kit", tracer_provider=tracer_provider)

    def __call__(self, event: Event) -> None:
        operation = _operation(event)
        span = self._tracer.start_span(
            f"{operation or event.kind} {event.name}",
            kind=self._trace.SpanKind.CLIENT if operation == "chat" else self._trace.SpanKind.INTERNAL,
            attributes=_attributes(event, operation),
            start_time=round((event.time - event.duration) * 1e9),
        )
        if event.outcome == "error":
            span.set_attribute("error.type", event.reason or "_OTHER")
            span.set_status(self._trace.StatusCode.ERROR)
        span.end(round(event.time * 1e9))


def _operation(event: Event) -> str | None:
    if event.kind == "tool_call":
        return "execute_tool"
    return "chat" if event.kind == "model_call" or event.input_tokens else None


def _attributes(event: Event, operation: str | None) -> dict[str, Any]:
    attributes: dict[str, Any] = {
        "gen_ai.operation.name": operation,
        "gen_ai.conversation.id": event.thread_id,
        "gen_ai.provider.name": provider_named(event.provider).otel_name or event.provider,
        "lc_kit.kind": event.kind,
        "lc_kit.name": event.name,
        "lc_kit.outcome": event.outcome,
        "lc_kit.turn_id": event.turn_id,
        "lc_kit.reason": event.reason,
        "lc_kit.count": event.count,
        "lc_kit.cost_usd": event.cost,
        "lc_kit.tools": event.tools or None,
    }
    if operation == "chat":
        attributes["gen_ai.request.model"] = event.name
        if event.input_tokens or event.output_tokens:
            attributes["gen_ai.response.model"] = event.name
            attributes["gen_ai.usage.input_tokens"] = event.input_tokens
            attributes["gen_ai.usage.output_tokens"] = event.output_tokens
    elif operation == "execute_tool":
        attributes["gen_ai.tool.name"] = event.name
    return {name: value for name, value in attributes.items() if value is not None}
