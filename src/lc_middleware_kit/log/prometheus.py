"""Events as Prometheus metrics."""

from typing import TYPE_CHECKING

from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log.events import Event
from lc_middleware_kit.log.totals import TIMED

if TYPE_CHECKING:
    from prometheus_client import CollectorRegistry

# The client's own buckets end at 10 seconds, which a model call often passes.
_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160)


class PrometheusSink:
    """Counts events, tokens, cost and time. No label holds a thread or turn id.

    Needs the `prometheus` extra.

    Args:
        registry: Where to register the metrics, such as `prometheus_client.REGISTRY`.
        namespace: The start of each metric's name.
    """

    def __init__(self, registry: "CollectorRegistry", *, namespace: str = "lc_kit") -> None:
        try:
            from prometheus_client import Counter, Histogram
        except ImportError as error:
            raise ConfigurationError(
                "PrometheusSink needs an extra: pip install 'lc-middleware-kit[prometheus]'"
            ) from error

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(name, text, ("kind", "name", *labels), namespace, registry=registry)

        try:
            self._events = counter("events", "Things that happened in agents.", "outcome")
            self._tokens = counter("tokens", "Tokens that models read and wrote.", "type")
            self._cost = counter("cost_usd", "Cost of the tokens whose price is known.")
            self._seconds = Histogram(
                "duration_seconds",
                "Length of model calls, tool calls, selections and summaries.",
                ("kind", "name"),
                namespace,
                registry=registry,
                buckets=_SECONDS,
            )
        except ValueError as error:
            raise ConfigurationError(
                f"Cannot register the metrics ({error}). Give every log the same PrometheusSink, "
                "or each sink its own namespace."
            ) from error

    def __call__(self, event: Event) -> None:
        about = (event.kind, event.name)
        self._events.labels(*about, event.outcome).inc(event.count)
        if event.input_tokens or event.output_tokens:
            self._tokens.labels(*about, "input").inc(event.input_tokens)
            self._tokens.labels(*about, "output").inc(event.output_tokens)
        if event.cost:
            self._cost.labels(*about).inc(event.cost)
        if event.kind in TIMED and event.duration:
            self._seconds.labels(*about).observe(event.duration)
