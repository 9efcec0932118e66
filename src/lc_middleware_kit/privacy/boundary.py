"""`protect`: a graph whose every entrance goes through the guard's door."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any, TypeVar, cast

from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import GraphOutput, StateUpdate

from lc_middleware_kit._core.discovery import find_owner
from lc_middleware_kit._core.io import ASYNC, BLOCKING, IO, drain, finish
from lc_middleware_kit._core.start import Start
from lc_middleware_kit._core.upstream import Agent, checkpointer_of, is_subgraph_run, nodes_without
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.privacy.door import Door, check_key
from lc_middleware_kit.privacy.guard import PIIGuardMiddleware
from lc_middleware_kit.privacy.vault import VAULT

AgentT = TypeVar("AgentT", bound=Agent)


def protect(agent: AgentT) -> AgentT:
    """Put the privacy boundary at an agent's door.

    No middleware runs before the first checkpoint and the first callback, so only this keeps values
    out of them. Input, resume values and `update_state` are scrubbed. Results, streams and
    interrupts are restored. `get_state` and `astream_events` show what is stored: placeholders.

    Args:
        agent: A compiled agent that has a `PIIGuardMiddleware`.

    Returns:
        A copy of the graph, to be used in its place.

    Raises:
        ConfigurationError: The agent has no guard, or has a durable checkpointer and a random key.
    """
    if isinstance(agent, ProtectedAgent):
        return agent
    if (guard := guard_of(agent)) is None:
        raise ConfigurationError("protect() needs an agent with a PIIGuardMiddleware in its middleware.")
    check_key(guard, checkpointer_of({}, agent) if agent.checkpointer is not True else None)
    graph = agent
    for hook in ("before_agent", "after_agent"):
        graph = graph.copy({"nodes": nodes_without(graph, f"{guard.name}.{hook}")})
    protected = ProtectedAgent.__new__(ProtectedAgent)
    vars(protected).update(vars(agent), nodes=graph.nodes, trigger_to_nodes=graph.trigger_to_nodes)
    return cast("AgentT", protected)


def guard_of(agent: Agent) -> PIIGuardMiddleware | None:
    return find_owner(agent, VAULT, PIIGuardMiddleware)


class ProtectedAgent(CompiledStateGraph[Any, Any, Any, Any]):
    """The graph that `protect` returns. Every other way to run a graph ends in one of these methods.

    Those that call `stream` underneath pass it `admitted=True`, so that nothing is scanned twice.
    """

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return finish(self._invoke(input, config, options, BLOCKING))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return await self._invoke(input, config, options, ASYNC)

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        if options.pop("admitted", False):
            return super().stream(input, config, **options)
        return drain(self._stream(input, config, options, BLOCKING))

    def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        if options.pop("admitted", False):
            return super().astream(input, config, **options)
        return self._stream(input, config, options, ASYNC)

    def stream_events(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        _refuse_v3(options)
        return super().stream_events(input, config, **options)

    def astream_events(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        _refuse_v3(options)
        return self._observe(super().astream_events, input, config, options)

    def astream_log(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return self._observe(super().astream_log, input, config, options)

    def bulk_update_state(
        self, config: RunnableConfig, supersteps: Sequence[Sequence[StateUpdate]]
    ) -> RunnableConfig:
        return super().bulk_update_state(config, finish(self._admit_updates(config, supersteps, BLOCKING)))

    async def abulk_update_state(
        self, config: RunnableConfig, supersteps: Sequence[Sequence[StateUpdate]]
    ) -> RunnableConfig:
        return await super().abulk_update_state(config, await self._admit_updates(config, supersteps, ASYNC))

    async def _open(self, config: RunnableConfig | None, io: IO) -> Door:
        start = await Start.of(self, config, io)
        return Door(cast("PIIGuardMiddleware", guard_of(self)), start, start.handed_to(config or {}))

    async def _invoke(
        self, given: Any, config: RunnableConfig | None, options: dict[str, Any], io: IO
    ) -> Any:
        if options.get("stream_mode", "values") != "values":
            return [chunk async for chunk in self._stream(given, config, options, io)]
        door = await self._open(config, io)
        admitted = await door.admit(given, io)
        graph: Any = super()
        with door.releasing_interrupts():
            result = await io.call(
                graph.invoke, graph.ainvoke, admitted, door.config, admitted=True, **options
            )
        if isinstance(result, GraphOutput):
            return replace(
                result, value=door.release(result.value), interrupts=door.release(result.interrupts)
            )
        return door.release(result)

    async def _stream(
        self, given: Any, config: RunnableConfig | None, options: dict[str, Any], io: IO
    ) -> AsyncGenerator[Any, None]:
        door = await self._open(config, io)
        admitted = await door.admit(given, io)
        modes = options.get("stream_mode") or ("values" if is_subgraph_run(config) else self.stream_mode)
        modes = modes if isinstance(modes, str) else list(modes)
        chunks: AsyncGenerator[Any, None] = io.iterate(
            super().stream, super().astream, admitted, door.config, **{**options, "stream_mode": modes}
        )
        with door.releasing_interrupts():
            async with aclosing(chunks):
                async for chunk in chunks:
                    yield _released(door, chunk, modes, options)

    async def _observe(
        self, events: Any, given: Any, config: RunnableConfig | None, options: dict[str, Any]
    ) -> AsyncIterator[Any]:
        if not options.pop("admitted", False):
            door = await self._open(config, ASYNC)
            given, config = await door.admit(given, ASYNC), door.config
        async with aclosing(events(given, config, admitted=True, **options)) as stream:
            async for event in stream:
                yield event

    async def _admit_updates(
        self, config: RunnableConfig, supersteps: Sequence[Sequence[StateUpdate]], io: IO
    ) -> list[list[StateUpdate]]:
        door = await self._open(config, io)

        async def admit(update: Sequence[Any]) -> StateUpdate:
            values, *rest = update
            if rest[:1] == ["__copy__"] and values:  # A fork takes a list of updates.
                return StateUpdate(cast("Any", [await admit(item) for item in values]), *rest)
            return StateUpdate(await door.admit(values, io), *rest)

        return [[await admit(update) for update in step] for step in supersteps]


def _refuse_v3(options: dict[str, Any]) -> None:
    """Its deltas would pass the door neither restored nor masked."""
    if options.get("version") == "v3":
        raise ConfigurationError(
            'A protected agent has no version="v3" events, which are deprecated. '
            "Use stream or astream, or on LangGraph's server client.runs.stream."
        )


def _released(door: Door, chunk: Any, modes: str | list[str], options: dict[str, Any]) -> Any:
    """Restore a chunk, in whichever of LangGraph's shapes the options asked for."""
    if options.get("version") == "v2":
        interrupts = {"interrupts": door.release(chunk["interrupts"])} if "interrupts" in chunk else {}
        return {**chunk, "data": door.release_chunk(chunk["type"], chunk["data"]), **interrupts}
    if isinstance(modes, str) and not options.get("subgraphs"):
        return door.release_chunk(modes, chunk)
    *head, payload = chunk
    return *head, door.release_chunk(modes if isinstance(modes, str) else head[-1], payload)
