"""Pause before an action, and run it at most once."""

import asyncio
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, NoReturn

from langchain.agents.middleware import ModelRequest, Runtime, ToolCallRequest, TracePolicy, omit_payload
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.config import get_config
from langgraph.errors import GraphInterrupt
from langgraph.store.base import BaseStore
from langgraph.types import Command

from lc_middleware_kit._concurrency.clock import Clock
from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, run_sync
from lc_middleware_kit._graph.compat import resume_values
from lc_middleware_kit._graph.config import checkpointer_of, graph_namespace
from lc_middleware_kit._graph.ledger import check_claims
from lc_middleware_kit._graph.state import owned_state
from lc_middleware_kit._messages.open_calls import open_calls
from lc_middleware_kit._messages.tool_results import asked_again, outcome_of, result_for, tool_messages
from lc_middleware_kit._messages.turns import turn_start
from lc_middleware_kit._middleware.base import (
    CallModel,
    CallTool,
    ModelMiddleware,
    ModelResult,
    ToolMiddleware,
    ToolResult,
    remembers_options,
)
from lc_middleware_kit._middleware.tool_proxy import argument_problem
from lc_middleware_kit._options import Names, names, number
from lc_middleware_kit.approval.abandoned import discarded_writes, settle
from lc_middleware_kit.approval.decisions import (
    DECISIONS,
    NO_CONTEXT,
    Decision,
    DecisionType,
    decision_problem,
    stored_questions,
)
from lc_middleware_kit.approval.ids import action_id, locate, make_ids_distinct
from lc_middleware_kit.approval.inbox import owner_of
from lc_middleware_kit.approval.kept import with_lead_ins
from lc_middleware_kit.approval.once import run_once
from lc_middleware_kit.approval.record import EXPIRE, UNASKED, Asked, Record, Records
from lc_middleware_kit.approval.when import Predicate, checked_predicates, needs_a_person, remote_servers
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log import Event
from lc_middleware_kit.log.store import ExecutionLog, own_or_given

STATE_KEY = "lc_kit_late_results_v1"
"""Marks a graph that has this layer. Version 1 kept the results of abandoned calls here, by action id."""

_LOGGED_AS = {
    "approve": "approved",
    "edit": "edited",
    "reject": "rejected",
    EXPIRE: "expired",
    UNASKED: "unasked",
}


class ApprovalMiddleware(ModelMiddleware, ToolMiddleware):
    """Pauses before every tool that is not listed, and runs an approved call at most once.

    Args:
        read_only: The tools that run without approval.
        when: By tool, a function that takes the `ToolCallRequest`, with real values, and returns whether
            to ask. If it raises, a person is asked.
        on_new_message: What a user's next message does to an approval that waits: `cancel` or `keep`.
        expires_after: How many seconds an approval waits. The default is for ever.
        allowed_decisions: What a reviewer may answer.
        require_atomic_claims: Refuse a checkpointer on which two workers could both run an approved
            action. Turn it off only if requests for one thread never arrive at the same time.
        clock: Tells the time. Tests pass a `FakeClock`.
        log: Where `approval` events go.
    """

    # The history is not masked yet, if a guard comes after this layer.
    trace_policy = TracePolicy(process_inputs=omit_payload)

    @remembers_options
    def __init__(
        self,
        *,
        read_only: Names = (),
        when: Mapping[str, Predicate] | None = None,
        on_new_message: Literal["cancel", "keep"] = "cancel",
        expires_after: float | None = None,
        allowed_decisions: Iterable[DecisionType] = DECISIONS,
        require_atomic_claims: bool = True,
        clock: Clock | None = None,
        log: ExecutionLog | None = None,
    ) -> None:
        self.read_only = names("read_only", read_only)
        self.keeps = on_new_message == "keep"
        self.clock = clock or Clock()
        self.log = own_or_given(log)
        self.state_schema = owned_state(self, STATE_KEY, PrivateStateAttr)
        self._when = checked_predicates(when, self.read_only)
        self._expires_after = expires_after
        self._allowed = names("allowed_decisions", allowed_decisions)
        self._require_atomic_claims = require_atomic_claims
        if not self._allowed or not self._allowed <= set(DECISIONS):
            raise ConfigurationError(f"allowed_decisions takes one or more of: {', '.join(DECISIONS)}.")
        if on_new_message not in ("cancel", "keep"):
            raise ConfigurationError(f'on_new_message must be "cancel" or "keep", not {on_new_message!r}.')
        if expires_after is not None and not 0 < number("expires_after", expires_after) < 1e10:
            raise ConfigurationError("expires_after must be seconds above 0, or None for no expiry.")

    def named_tools(self) -> Mapping[str, Collection[str]]:
        return {"read_only": self.read_only, "when": self._when.keys()}

    def log_closed(self, records: Iterable[Record], turn_id: str | None) -> None:
        for record in records:
            place: dict[str, Any] = {"thread_id": record.records.ledger.thread_id, "turn_id": turn_id}
            self.log.add(Event(kind="approval", name=record.tool, outcome=record.outcome, **place))

    def before_agent(self, state: Any, runtime: Runtime[Any]) -> Any:
        return run_sync(self._before_agent(state, runtime, BLOCKING))

    async def abefore_agent(self, state: Any, runtime: Runtime[Any]) -> Any:
        return await self._before_agent(state, runtime, ASYNC)

    async def _before_agent(self, state: Any, runtime: Runtime[Any], io: IO) -> Command[Any] | None:
        config, messages = get_config(), state["messages"]
        records, namespace = await self._records(config, runtime.store, io), graph_namespace(config)
        left = {call["id"]: action_id(message, call) for _, message, call in open_calls(messages)}
        if not left and not self.keeps:
            return None
        writes = await discarded_writes(records.ledger, namespace, left) if left else []
        results = tool_messages([value for channel, value in writes if channel == "messages"])
        finished = {left[m.tool_call_id]: m for m in results if m.tool_call_id in left}
        finished |= state.get(STATE_KEY, {})
        earlier = len(records.claimed)
        update = await settle(
            records, messages, keeps=self.keeps, is_nested=bool(namespace), finished=finished
        )
        turn = messages[start].id if (start := turn_start(messages)) >= 0 else None
        self.log_closed([records[action] for action in records.claimed[earlier:]], turn)
        others = [write for write in writes if write[0] != "messages"]
        return Command(update=[*others, ("messages", update)]) if update else None

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        if servers := sorted(remote_servers(request.tools) - self.read_only):
            raise ConfigurationError(
                f"The provider itself calls the MCP server {servers[0]}, where no approval can pause it. "
                "Load its tools as ordinary ones, or list the server's name in read_only."
            )
        if (messages := with_lead_ins(request.messages)) is not request.messages:
            request = request.override(messages=messages)
        response = await call(request)
        for message in response.result:
            if isinstance(message, AIMessage):
                make_ids_distinct(message, request.state["messages"])
        return response

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        asked, messages = request.tool_call, request.state["messages"]
        if asked["name"] in self.read_only and not asked_again(messages):
            return await call(request)
        records = await self._records(request.runtime.config, request.runtime.store, io)
        await records.read()
        action, place = locate(messages, asked)
        record = records[action]
        if action not in records and (refusal := await self._open(request, record, place, io)):
            return refusal
        decision = await self._decision(request, record)
        acting = self._act(request, call, record, decision, io)
        if decision["type"] not in ("reject", EXPIRE):
            records.begun.append(action)
        # An action that is cancelled half-way has an outcome that nobody knows.
        result = await (acting if io.blocking else asyncio.shield(acting))
        if any(outcome_of(message) == "unknown" for message in tool_messages(result)):
            self.log.record(request, "approval", asked["name"], "unknown")
        return result

    async def _open(self, request: ToolCallRequest, record: Record, place: int, io: IO) -> ToolMessage | None:
        """Make a new action's record, or answer a call that nobody should be asked about."""
        call, records, config = request.tool_call, record.records, request.runtime.config
        asked = self._asked(request, place)
        paused_on = await stored_questions(records.ledger, graph_namespace(config))
        was_asked = record.id in paused_on or _answer(request, record.id)[0] is not None
        await records.recover(record.id, asked, await records.version_1(), was_asked=was_asked)
        if record.id in records:
            return None
        if (
            problem := argument_problem(request.tool, call["args"])
            if request.tool
            else "there is no such tool"
        ):
            return result_for(call, "invalid", f"Not run: {problem}")
        twins = [twin for twin in records if (twin.tool, twin.args) == (call["name"], call["args"])]
        for twin in twins:  # A model that is asked "any news?" tends to call again.
            if twin.is_kept and twin.is_open:
                return twin.report(call)
        step = asked["order"].rpartition("-")[0]  # A twin in the same reply may simply be running.
        may_repeat = any(t.outcome == "unknown" and not t.asked["order"].startswith(step) for t in twins)
        if may_repeat or await needs_a_person(self._when.get(call["name"]), request, io):
            self.log.record(request, "approval", call["name"], "requested")
        else:
            asked["allowed"] = []
        await records.add(f"{record.id}/asked", asked)
        return None

    def _asked(self, request: ToolCallRequest, place: int) -> Asked:
        call, runtime, now = request.tool_call, request.runtime, self.clock.time()
        is_own = not graph_namespace(runtime.config) and any(t.name == call["name"] for t in runtime.tools)
        agent_name = runtime.config.get("metadata", {}).get("lc_agent_name")
        checkpoint_id = runtime.execution_info and runtime.execution_info.checkpoint_id  # They sort by time.
        asked = Asked(
            call={"name": call["name"], "args": call["args"], "id": call["id"]},
            allowed=[decision for decision in DECISIONS if decision in self._allowed],
            order=f"{checkpoint_id}-{place:04d}",
            time=now,
            has_context=runtime.context is not None,
            owner=owner_of(agent_name, call["name"]) if is_own else "",
        )
        return asked if self._expires_after is None else {**asked, "expires": now + self._expires_after}

    async def _decision(self, request: ToolCallRequest, record: Record) -> Decision:
        """The decision on an action. Pauses the run if there is none to go on with."""
        if not record.is_for_a_person:
            return {"type": UNASKED}
        given, is_unaddressed = _answer(request, record.id)
        # Another worker may be running it, and a resume meant for a sibling must not write it off.
        if record.decision and (given is not None or not record.may_be_running):
            return record.decision
        if record.has_expired:
            return {"type": EXPIRE}
        if given is None:
            # An answer without an id could have been meant for an earlier action.
            await _ask(record, "Resume with {approval id: answer}." if is_unaddressed else "")
        if problem := decision_problem(given, record.asked["allowed"], record.tool, request.tool):
            await _ask(record, problem)
        if record.lacks_context(request.runtime.context):
            await _ask(record, NO_CONTEXT)
        return dict(given)

    async def _act(
        self, request: ToolCallRequest, call: CallTool, record: Record, decision: Decision, io: IO
    ) -> ToolResult:
        if await record.claim(decision):
            if record.run == 0:
                self.log.record(request, "approval", record.tool, _LOGGED_AS[decision["type"]])
            if record.may_be_running:
                return await run_once(request, call, record, io)
        return record.report(request.tool_call)

    async def _records(self, config: RunnableConfig, store: BaseStore | None, io: IO) -> Records:
        if (saver := checkpointer_of(config)) is None:
            raise ConfigurationError(
                "ApprovalMiddleware needs a checkpointer: pass one to create_agent. For a subagent behind a "
                "guard, list the tool that delegates to it in keep_placeholders_for."
            )
        records = Records.of(saver, store, config, self.clock, io)
        if self._require_atomic_claims:
            await check_claims(saver, records.ledger.thread_id, io)
        return records


def _answer(request: ToolCallRequest, approval_id: str) -> tuple[Any, bool]:
    """What this run was resumed with for an approval, and whether it has an answer that names none."""
    by_id, bare = resume_values(request.runtime.config)
    named = bare if isinstance(bare, dict) and bare.get("id") == approval_id else None
    return by_id.get(approval_id, named), bare is not None


async def _ask(record: Record, problem: str) -> NoReturn:
    if record.is_open:
        await record.records.inbox.add(record.listing)
    raise GraphInterrupt((record.question(problem),))
