"""The nodes of a protected graph, which scrub all that leaves them for a checkpoint or a trace."""

from collections.abc import Callable
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.errors import GraphInterrupt

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, run_sync
from lc_middleware_kit.privacy.exceptions import without_values
from lc_middleware_kit.privacy.request_check import checking_requests
from lc_middleware_kit.privacy.session import Session
from lc_middleware_kit.privacy.tracing import without_hook_payloads


class MaskedNode(Runnable[Any, Any]):
    """Runs a node, checks the requests that it makes, and scrubs its update, its interrupt or its error."""

    def __init__(
        self, node: Runnable[Any, Any], session_of: Callable[[RunnableConfig, Any], Session]
    ) -> None:
        self._node = node
        self._session_of = session_of

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return run_sync(self._run(input, config or {}, BLOCKING))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await self._run(input, config or {}, ASYNC)

    async def _run(self, state: Any, config: RunnableConfig, io: IO) -> Any:
        session = self._session_of(config, state)
        try:
            with without_hook_payloads(), checking_requests(session, config, state) as checked:
                update = await io.call(self._node.invoke, self._node.ainvoke, state, checked)
        except Exception as error:
            failure = error
        else:
            update = await session.ascrub(update, "middleware", io)
            await session.save(io)
            return update
        # Past the `except`, so that a copy does not have the original as its context.
        failure = without_values(failure, session, "middleware")
        await session.save(io, is_at_rest=isinstance(failure, GraphInterrupt))
        raise failure
