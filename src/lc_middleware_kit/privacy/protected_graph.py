"""A graph whose input, nodes and output all go through the guard."""

from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import aclosing
from copy import copy
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.constants import START
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import GraphOutput, StateUpdate

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, iterate_sync, run_sync
from lc_middleware_kit._graph.compat import given_to_create_agent
from lc_middleware_kit._graph.config import Agent, checkpointer_of
from lc_middleware_kit._graph.state import find_owner
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.privacy.boundary import Boundary, check_key
from lc_middleware_kit.privacy.guard import PIIGuardMiddleware
from lc_middleware_kit.privacy.migration import STATE_KEY
from lc_middleware_kit.privacy.nodes import MaskedNode
from lc_middleware_kit.privacy.rewriter import strings_in
from lc_middleware_kit.privacy.session import Constants


def protected_graph(graph: Agent, guard: PIIGuardMiddleware | None) -> "ProtectedAgent":
    """A copy of a graph, under its own guard if it is an agent that has one."""
    if isinstance(graph, ProtectedAgent):
        return graph
    own = guard_of(graph)
    if (guard := own or guard or next(filter(None, map(guard_of, _subgraphs(graph))), None)) is None:
        raise ConfigurationError(
            "protect() needs an agent with a PIIGuardMiddleware in its middleware, or one as guard=."
        )
    check_key(guard, checkpointer_of({}, graph))
    if own is None:
        _check_revealed_nodes(graph, guard)
    nodes = _masked_nodes(graph, guard)
    # The boundary does the work of the guard's own nodes, so what led to one leads to the next.
    skipped = {
        name: nodes.pop(name) for name in (f"{guard.name}.before_agent", f"{guard.name}.after_agent") if own
    }
    for start, end in graph.builder.edges:
        if start in skipped and end in nodes:
            nodes[end] = nodes[end].copy({"triggers": [*nodes[end].triggers, *skipped[start].triggers]})
    built_with = given_to_create_agent(graph)
    tools = {id(tool): tool for tool in built_with.get("default_tools", ())}
    protected = ProtectedAgent.__new__(ProtectedAgent)
    vars(protected).update(
        vars(graph), nodes=nodes, trigger_to_nodes=graph.copy({"nodes": nodes}).trigger_to_nodes
    )
    protected.cache = None  # A node's cached result would hold the placeholders of another thread.
    protected.guard, protected.constants = (
        guard,
        Constants(strings_in(built_with.get("system_message")), tools),
    )
    return protected


def guard_of(agent: Agent) -> PIIGuardMiddleware | None:
    return (
        agent.guard if isinstance(agent, ProtectedAgent) else find_owner(agent, STATE_KEY, PIIGuardMiddleware)
    )


def _subgraphs(graph: Agent) -> list[Agent]:
    found = (item for node in graph.nodes.values() for item in (node.bound, *node.subgraphs))
    return [item for item in found if isinstance(item, CompiledStateGraph)]


def _masked_nodes(graph: Agent, guard: PIIGuardMiddleware) -> dict[str, Any]:
    has_hooks = guard_of(graph) is not None
    nodes = dict(
        graph.nodes if has_hooks or not graph.builder.branches else _with_masked_edges(graph, guard).nodes
    )
    for name, node in nodes.items():
        if name == START or isinstance(bound := node.bound, MaskedNode):
            continue
        if isinstance(bound, CompiledStateGraph):
            bound = protected_graph(bound, guard)
        else:
            # A function calls this subgraph by name, so it is changed in place. By itself it runs as before.
            for inner in node.subgraphs:
                if isinstance(inner, CompiledStateGraph):
                    inner.nodes = _masked_nodes(inner, guard_of(inner) or guard)
        nodes[name] = node.copy({"bound": MaskedNode(name, node.bound, bound, guard, has_hooks=has_hooks)})
    return nodes


def _with_masked_edges(graph: Agent, guard: PIIGuardMiddleware) -> Agent:
    """The graph compiled again, so that what a conditional edge puts in a `Send` is masked too."""

    def masked(branch: Any) -> Any:
        path = copy(branch.path)
        vars(path)["trace"] = False  # A function's own run would show its result as it is.
        return branch._replace(path=MaskedNode("", branch.path, path, guard, has_hooks=False))

    builder = copy(graph.builder)
    builder.branches = defaultdict(dict)
    for start, branches in graph.builder.branches.items():
        builder.branches[start] = {name: masked(branch) for name, branch in branches.items()}
    return builder.compile()


def _check_revealed_nodes(graph: Agent, guard: PIIGuardMiddleware) -> None:
    """The guard may name tools of other agents, so only a near miss of a node's name is an error."""
    tools = {name for node in graph.nodes.values() for name in getattr(node.bound, "tools_by_name", ())}
    for name in sorted(set(guard.named_tools()["reveal_to"]) - tools - graph.nodes.keys()):
        if close := get_close_matches(name, graph.nodes, n=1, cutoff=0.9):
            raise ConfigurationError(
                f"reveal_to names {name!r}, which is no node. Did you mean {close[0]!r}?"
            )


class ProtectedAgent(CompiledStateGraph[Any, Any, Any, Any]):
    """The graph that `protect` returns. Every other way to run a graph ends in one of these methods.

    Those that call `stream` underneath pass it `is_masked=True`, so that nothing is scanned twice.
    """

    def __init__(self, *, guard: PIIGuardMiddleware, constants: Constants, **graph: Any) -> None:
        super().__init__(**graph)
        self.guard = guard
        self.constants = constants

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return run_sync(self._invoke(input, config, options, BLOCKING))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return await self._invoke(input, config, options, ASYNC)

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        if options.pop("is_masked", False):
            return super().stream(input, config, **options)
        return iterate_sync(self._stream(input, config, options, BLOCKING))

    def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        if options.pop("is_masked", False):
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
        return super().bulk_update_state(config, run_sync(self._mask_updates(config, supersteps, BLOCKING)))

    async def abulk_update_state(
        self, config: RunnableConfig, supersteps: Sequence[Sequence[StateUpdate]]
    ) -> RunnableConfig:
        return await super().abulk_update_state(config, await self._mask_updates(config, supersteps, ASYNC))

    async def open_boundary(self, config: RunnableConfig | None, io: IO) -> Boundary:
        return await Boundary.open(self, self.guard, self.constants, config, io)

    async def _invoke(
        self, given: Any, config: RunnableConfig | None, options: dict[str, Any], io: IO
    ) -> Any:
        if options.get("stream_mode", "values") != "values":
            return [chunk async for chunk in self._stream(given, config, options, io)]
        boundary = await self.open_boundary(config, io)
        masked = await boundary.mask(given, io)
        graph: Any = super()
        with boundary.restoring_interrupts():
            result = await io.call(
                graph.invoke, graph.ainvoke, masked, boundary.config, is_masked=True, **options
            )
        if isinstance(result, GraphOutput):
            return replace(
                result, value=boundary.restore(result.value), interrupts=boundary.restore(result.interrupts)
            )
        return await boundary.arestore(boundary.restore, result, io=io)

    async def _stream(
        self, given: Any, config: RunnableConfig | None, options: dict[str, Any], io: IO
    ) -> AsyncGenerator[Any, None]:
        boundary = await self.open_boundary(config, io)
        masked = await boundary.mask(given, io)
        is_node = (config or {}).get("configurable", {}).get("checkpoint_ns")
        modes = options.get("stream_mode") or ("values" if is_node else self.stream_mode)
        modes = modes if isinstance(modes, str) else list(modes)
        chunks: AsyncGenerator[Any, None] = io.iterate(
            super().stream, super().astream, masked, boundary.config, **{**options, "stream_mode": modes}
        )
        with boundary.restoring_interrupts():
            async with aclosing(chunks):
                async for chunk in chunks:
                    yield await boundary.arestore(_restored, boundary, chunk, modes, options, io=io)

    async def _observe(
        self, events: Any, given: Any, config: RunnableConfig | None, options: dict[str, Any]
    ) -> AsyncIterator[Any]:
        if not options.pop("is_masked", False):
            boundary = await self.open_boundary(config, ASYNC)
            given, config = await boundary.mask(given, ASYNC), boundary.config
        async with aclosing(events(given, config, is_masked=True, **options)) as stream:
            async for event in stream:
                yield event

    async def _mask_updates(
        self, config: RunnableConfig, supersteps: Sequence[Sequence[StateUpdate]], io: IO
    ) -> list[list[StateUpdate]]:
        boundary = await self.open_boundary(config, io)

        async def mask(update: Sequence[Any]) -> StateUpdate:
            values, *rest = update
            if rest[:1] == ["__copy__"] and values:  # A fork takes a list of updates.
                return StateUpdate(cast("Any", [await mask(item) for item in values]), *rest)
            return StateUpdate(await boundary.mask(values, io), *rest)

        return [[await mask(update) for update in step] for step in supersteps]


def _refuse_v3(options: dict[str, Any]) -> None:
    """Its deltas would be neither restored nor masked."""
    if options.get("version") == "v3":
        raise ConfigurationError(
            'A protected agent has no version="v3" events, which are deprecated. '
            "Use stream or astream, or on LangGraph's server client.runs.stream."
        )


def _restored(boundary: Boundary, chunk: Any, modes: str | list[str], options: dict[str, Any]) -> Any:
    """Restore a chunk, in whichever of LangGraph's shapes the options asked for."""
    if options.get("version") == "v2":
        interrupts = {"interrupts": boundary.restore(chunk["interrupts"])} if "interrupts" in chunk else {}
        return {**chunk, "data": boundary.restore_chunk(chunk["type"], chunk["data"]), **interrupts}
    if isinstance(modes, str) and not options.get("subgraphs"):
        return boundary.restore_chunk(modes, chunk)
    *head, payload = chunk
    return *head, boundary.restore_chunk(modes if isinstance(modes, str) else head[-1], payload)
