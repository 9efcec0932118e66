"""Keeps what middleware hands to each other out of LangSmith, since the guard has yet to see it."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from langsmith import Client, get_current_run_tree, get_tracing_context, tracing_context

_HOOKS = ("wrap_model_call", "wrap_tool_call")


class _WithoutHookPayloads:
    """A LangSmith client that sends the span of a hook with its timing alone."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    def create_run(self, **run: Any) -> None:
        self._client.create_run(**_emptied(run))

    def update_run(self, **run: Any) -> None:
        self._client.update_run(**_emptied(run))


def without_hook_payloads() -> AbstractContextManager[Any]:
    """Within it, spans are children of a copy of the node's span, and inherit that copy's client."""
    if (span := get_current_run_tree()) is None:
        return nullcontext()
    parent = span.model_copy(update={"ls_client": _WithoutHookPayloads(span.client)})
    return tracing_context(**{**get_tracing_context(), "parent": parent})


def _emptied(run: dict[str, Any]) -> dict[str, Any]:
    if not str(run.get("name")).endswith(_HOOKS):
        return run
    return {**run, "inputs": {}, "outputs": {}, "error": run.get("error") and "The hook raised an exception."}
