"""Turns LangGraph's stream into events for a chat window."""

from collections.abc import Iterator
from typing import Any

from langchain_core.messages import AIMessage

from lc_middleware_kit._messages.tool_results import tool_messages
from lc_middleware_kit.controller.response import StreamEvent


class Progress:
    def __init__(self) -> None:
        # A model run is known by its metadata, which all of its chunks share.
        self._attempts: list[object] = []
        self._unconfirmed: list[str] = []
        self._tools: dict[str, str] = {}

    def on_message(self, message: Any, metadata: dict[str, Any]) -> Iterator[StreamEvent]:
        if not isinstance(message, AIMessage) or metadata.get("langgraph_node") != "model":
            return
        if not any(attempt is metadata for attempt in self._attempts):
            yield from self.withdraw()
            self._attempts.append(metadata)
        if self._attempts[-1] is metadata and (text := str(message.text)):
            self._unconfirmed.append(text)
            yield StreamEvent(kind="text", text=text)

    def on_tool(self, report: dict[str, Any]) -> Iterator[StreamEvent]:
        if report["event"] == "tool-started":
            self._tools[report["tool_call_id"]] = report["tool_name"]
            yield StreamEvent(kind="tool_start", tool=report["tool_name"])
        elif report["event"] in ("tool-finished", "tool-error"):
            has_failed = "output" not in report or any(
                m.status == "error" for m in tool_messages(report["output"])
            )
            tool = self._tools[report["tool_call_id"]]
            yield StreamEvent(kind="tool_end", tool=tool, outcome="error" if has_failed else "success")

    def confirm(self) -> None:
        """The model call has ended well, so its text stands."""
        self._unconfirmed = []

    def withdraw(self) -> Iterator[StreamEvent]:
        text, self._unconfirmed = "".join(self._unconfirmed), []
        if text:
            yield StreamEvent(kind="reset", text=text)
