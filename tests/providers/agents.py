"""The agent that the suite runs."""

from langchain.agents.middleware import AgentMiddleware
from langchain_core.tools import tool

from lc_middleware_kit import ResilienceMiddleware, create_resilient_agent
from lc_middleware_kit.testing import FakeClock, ScriptedChatModel

SPARE = "予備です"


class Bank:
    """A resilient agent with one tool, whose calls are kept in `paid`."""

    def __init__(self, model, *fallbacks, middleware=(), system_prompt=None, **options):
        @tool
        def transfer(amount: int = 1) -> str:
            """Transfers money."""
            self.paid.append(amount)
            return f"{amount}円を振り込みました"

        self.paid = []
        self.clock = FakeClock()
        self.layer = ResilienceMiddleware(
            fallback_models=fallbacks, jitter=False, clock=self.clock, **options
        )
        self.agent = create_resilient_agent(
            model, [transfer], system_prompt=system_prompt, middleware=[self.layer, *middleware]
        )

    @property
    def failures(self):
        """What counts against the main model."""
        return self.layer.circuits()[0].failures

    def reasons(self, kind):
        return [event.reason for event in self.layer.log.events(kind=kind)]


class Override(AgentMiddleware):
    """Changes each model request."""

    def __init__(self, **changes):
        self.changes = changes

    def wrap_model_call(self, request, handler):
        return handler(request.override(**self.changes))

    async def awrap_model_call(self, request, handler):
        return await handler(request.override(**self.changes))


def spare():
    return ScriptedChatModel(lambda _: SPARE, model_name="spare")
