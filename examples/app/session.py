"""One page's conversation in one browser tab. Nothing here draws."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

from demo import Demo, Trace

from lc_middleware_kit import (
    AgentResponse,
    Approval,
    Event,
    StreamEvent,
    pending_approvals,
    stream_agent,
    stream_resume,
)

DECISIONS = {"approve": "承認しました", "edit": "編集して承認しました", "reject": "差し戻しました"}


@dataclass
class Exchange:
    """What the user said or decided, and all that followed up to the next pause."""

    said: str
    trace: Trace
    reply: AgentResponse | None = None
    events: list[Event] = field(default_factory=list)


@dataclass
class Session:
    demo: Demo[Any]
    model: str | None
    thread_id: str = field(default_factory=lambda: uuid4().hex)
    exchanges: list[Exchange] = field(default_factory=list)
    queued: Callable[..., Iterator[StreamEvent]] | None = None
    """What a click asked for. It runs when the page has drawn the place for its reply."""

    def say(self, message: str) -> None:
        self.exchanges.append(Exchange(message, Trace(self.demo.toolbox)))
        self.queued = partial(stream_agent, self.demo.agent, message, self.thread_id)

    def decide(self, approval: Approval, decision: str, **details: Any) -> None:
        said = ": ".join(filter(None, [DECISIONS[decision], details.get("reason")]))
        self.exchanges.append(Exchange(said, Trace(self.demo.toolbox)))
        self.queued = partial(
            stream_resume, self.demo.agent, decision, self.thread_id, approval_id=approval.id, **details
        )

    def approvals(self) -> list[Approval]:
        return pending_approvals(self.demo.agent, self.thread_id)

    def run(self) -> Iterator[StreamEvent]:
        """Run what is queued, and keep its outcome in the latest exchange."""
        start, self.queued = self.queued, None
        exchange, logged = self.exchanges[-1], len(self.demo.log.events())
        try:
            with closing(start(config={"callbacks": [exchange.trace]})) as events:
                for event in events:
                    exchange.reply = event.response
                    yield event
        finally:  # A click elsewhere stops the page at any point.
            exchange.events = self.demo.log.events()[logged:]
