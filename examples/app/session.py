"""One scenario's conversations in one browser tab. Nothing here draws."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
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

Start = Callable[..., Iterator[StreamEvent]]


@dataclass(eq=False)
class Exchange:
    """What the user said or decided, and all that followed up to the next pause."""

    said: str
    thread_id: str
    approval_id: str | None
    trace: Trace
    id: str = field(default_factory=lambda: uuid4().hex)
    progress: str = ""
    """The reply so far, while it runs."""
    reply: AgentResponse | None = None
    events: list[Event] = field(default_factory=list)
    started: float = 0.0


class Session:
    """Runs turns in order on a worker, since Streamlit stops a page's script at every click.

    Attributes:
        thread_id: The conversation that the chat shows.
        running: The exchanges that had not ended at the last `refresh`.
    """

    def __init__(self, demo: Demo[Any], model: str | None) -> None:
        self.demo, self.model = demo, model
        self.thread_id = uuid4().hex
        self.exchanges: list[Exchange] = []
        self.running: dict[Exchange, Future[None]] = {}
        self._worker = ThreadPoolExecutor(1)

    @property
    def threads(self) -> list[str]:
        return list(dict.fromkeys([self.thread_id, *(exchange.thread_id for exchange in self.exchanges)]))

    @property
    def has_news(self) -> bool:
        return any(future.done() for future in self.running.values())

    def refresh(self) -> None:
        """Take in what has ended. A page does so once, so that all its parts agree."""
        self.running = {exchange: future for exchange, future in self.running.items() if not future.done()}

    def say(self, message: str, thread_id: str | None = None) -> None:
        thread_id = thread_id or self.thread_id
        self._queue(partial(stream_agent, self.demo.agent, message, thread_id), message, thread_id)

    def decide(self, approval: Approval, decision: str, **details: Any) -> None:
        """Answer an approval, unless this is the second click on it."""
        agent, thread_id = self.demo.agent, approval.thread_id
        if any(exchange.approval_id == approval.id for exchange in self.running):
            return
        if all(other.id != approval.id for other in pending_approvals(agent, thread_id)):
            return
        said = ": ".join(filter(None, [DECISIONS[decision], details.get("reason")]))
        start = partial(stream_resume, agent, decision, thread_id, approval_id=approval.id, **details)
        self._queue(start, said, thread_id, approval.id)

    def _queue(self, start: Start, said: str, thread_id: str, approval_id: str | None = None) -> None:
        exchange = Exchange(said, thread_id, approval_id, Trace(self.demo.toolbox))
        self.running[exchange] = self._worker.submit(self._run, start, exchange)
        self.exchanges.append(exchange)

    def _run(self, start: Start, exchange: Exchange) -> None:
        exchange.started, text = time.time(), ""
        try:
            for event in start(config={"callbacks": [exchange.trace]}):
                if event.kind == "text":
                    text += event.text
                    time.sleep(0 if self.model else 0.02)  # A script writes too fast to watch.
                elif event.kind == "reset":
                    text = text.removesuffix(event.text)
                doing = f"\n{event.tool} を実行中…" if event.kind == "tool_start" else ""
                exchange.progress, exchange.reply = (text + doing).lstrip(), event.response
        except Exception:  # A worker's error would otherwise go unseen.
            logging.getLogger(__name__).exception("The turn failed.")
        logged = self.demo.log.events(exchange.thread_id)
        exchange.events = [event for event in logged if event.time >= exchange.started]
