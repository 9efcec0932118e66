"""The nodes of a protected graph, which scrub all that leaves them for a checkpoint or a trace."""

from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt import ToolNode

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, run_sync
from lc_middleware_kit._graph.compat import with_answers, with_tool_middleware, without_global_handlers
from lc_middleware_kit.privacy.exceptions import without_values
from lc_middleware_kit.privacy.guard import PIIGuardMiddleware
from lc_middleware_kit.privacy.request_check import checking_requests
from lc_middleware_kit.privacy.requests import RequestMasker
from lc_middleware_kit.privacy.session import Session, messages_of
from lc_middleware_kit.privacy.tracing import without_hook_payloads


class MaskedNode(Runnable[Any, Any]):
    """Runs a node, checks the requests that it makes, and scrubs its update, its interrupt or its error.

    Args:
        name: The node's name. If the guard's `reveal_to` lists it, the node gets real values.
        original: What the node runs outside a protected graph.
        node: What it runs inside one, which for a subgraph is its protected copy.
        guard: The guard.
        has_hooks: The guard is middleware of this graph, and so wraps its model and its tools itself.
    """

    def __init__(
        self,
        name: str,
        original: Runnable[Any, Any],
        node: Runnable[Any, Any],
        guard: PIIGuardMiddleware,
        *,
        has_hooks: bool,
    ) -> None:
        self._original = original
        self._node = (
            with_tool_middleware(node, guard) if isinstance(node, ToolNode) and not has_hooks else node
        )
        self._guard = guard
        self._is_wrapped = has_hooks and name in ("model", "tools")
        self._is_revealed = not has_hooks and name in guard.named_tools()["reveal_to"]

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return run_sync(self._run(input, config or {}, BLOCKING))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await self._run(input, config or {}, ASYNC)

    async def _run(self, state: Any, config: RunnableConfig, io: IO) -> Any:
        if (session := self._guard.enclosing_session(config, state)) is None:  # A subgraph, run by itself.
            return await io.call(self._original.invoke, self._original.ainvoke, state, config)
        try:
            update = await self._update(session, state, config, io)
        except Exception as error:
            failure = error
        else:
            update = await session.ascrub(update, "middleware", io)
            await session.save(io, is_at_rest=not self._is_wrapped)
            return update
        # Past the `except`, so that a copy does not have the original as its context.
        failure = without_values(failure, session, "tool" if self._is_revealed else "middleware")
        await session.save(io, is_at_rest=isinstance(failure, GraphInterrupt))
        raise failure

    async def _update(self, session: Session, state: Any, config: RunnableConfig, io: IO) -> Any:
        if not self._is_wrapped and isinstance(state, dict) and (history := messages_of(state)):
            # The thread may be older than the guard, or than its policy.
            state = {**state, "messages": await RequestMasker(session).messages(history, io)}
        given = state
        if self._is_revealed:
            given = session.restorer.data(state)
            config = session.run.added_to({**config, "callbacks": []}, sees_values=True)
            config = with_answers(config, session.restorer.data)
        with (
            without_global_handlers() if self._is_revealed else without_hook_payloads(),
            checking_requests(session, config, state) as checked,
        ):
            return await io.call(self._node.invoke, self._node.ainvoke, given, checked)
