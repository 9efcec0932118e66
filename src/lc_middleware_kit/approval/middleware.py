"""Pause before an action, and run it at most once."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NoReturn, cast

from langchain.agents.middleware import ExtendedModelResponse, ModelRequest, ToolCallRequest
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, GraphInterrupt, is_invalid_resume
from langgraph.types import Command

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._graph.compat import resume_values
from lc_middleware_kit._graph.config import checkpointer_of, graph_namespace
from lc_middleware_kit._graph.ledger import Ledger
from lc_middleware_kit._graph.state import owned_state
from lc_middleware_kit._messages.open_calls import LATE_RESULTS, close_open_calls, open_calls
from lc_middleware_kit._messages.tool_results import (
    as_approved,
    outcome_of,
    outcome_unknown,
    result_for,
    tool_messages,
)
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
from lc_middleware_kit._options import Names, names
from lc_middleware_kit._tracebacks import error_kind
from lc_middleware_kit.approval.abandoned import close_call, discarded_writes
from lc_middleware_kit.approval.decisions import DECISIONS, Decision, DecisionType, decision_problem, question
from lc_middleware_kit.approval.edits import tell_of_edit
from lc_middleware_kit.approval.ids import action_id, action_id_in, make_ids_distinct
from lc_middleware_kit.approval.once import OnceTool
from lc_middleware_kit.approval.record import PAUSED, Record
from lc_middleware_kit.errors import ConfigurationError, KitError
from lc_middleware_kit.log.store import ExecutionLog, own_or_given

_LOGGED_AS = {"approve": "approved", "edit": "edited", "reject": "rejected"}


class ApprovalMiddleware(ModelMiddleware, ToolMiddleware):
    """Pauses before every tool that is not listed, and runs an approved call at most once.

    Args:
        read_only: The tools that run without approval.
        allowed_decisions: What a reviewer may answer.
        require_atomic_claims: Refuse a checkpointer on which two workers could both run an approved
            action. Turn it off only if answers for one thread never arrive at the same time.
        log: Where `approval` events go.
    """

    @remembers_options
    def __init__(
        self,
        *,
        read_only: Names = (),
        allowed_decisions: Iterable[DecisionType] = DECISIONS,
        require_atomic_claims: bool = True,
        log: ExecutionLog | None = None,
    ) -> None:
        self.read_only = names("read_only", read_only)
        self.log = own_or_given(log)
        self.state_schema = owned_state(self, LATE_RESULTS, PrivateStateAttr)
        self._allowed = names("allowed_decisions", allowed_decisions)
        self._require_atomic_claims = require_atomic_claims
        if not self._allowed or not self._allowed <= set(DECISIONS):
            raise ConfigurationError(f"allowed_decisions takes one or more of: {', '.join(DECISIONS)}.")

    def named_tools(self) -> Mapping[str, Collection[str]]:
        return {"read_only": self.read_only}

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        asked = request.tool_call
        if asked["name"] in self.read_only:
            return await call(request)
        # Nobody should be asked about a call that cannot run.
        problem = argument_problem(request.tool, asked["args"]) if request.tool else "there is no such tool"
        if problem:
            return result_for(asked, "invalid", f"Not run: {problem}")

        ledger = _ledger(request.runtime.config, io)
        record = Record(ledger, action_id_in(request.state["messages"], asked), await ledger.read())
        if record.shown is not None:
            request = request.override(tool_call={**asked, "args": record.shown})
        decision = await self._decision(request, record)
        if await record.claim(decision):
            if record.run == 0:
                self.log.record(request, "approval", asked["name"], _LOGGED_AS[decision["type"]])
            if decision["type"] != "reject":
                return await self._run(request, call, record, decision)
        return self._watched(request, record.report(asked))

    async def _decision(self, request: ToolCallRequest, record: Record) -> Decision:
        """The decision on an action. Pauses the run if there is none to go on with."""
        by_id, bare = resume_values(request.runtime.config)
        given = by_id.get(record.id, bare if isinstance(bare, dict) and bare.get("id") == record.id else None)
        # Another worker may be running it, and a resume meant for a sibling must not write it off.
        if record.decision is not None and (given is not None or not record.may_be_running):
            return record.decision
        if given is None:
            # An answer without an id could have been meant for an earlier action.
            await self._ask(request, record, "" if bare is None else "Resume with {approval id: answer}.")
        if problem := decision_problem(given, self._allowed, request.tool_call["name"], request.tool):
            await self._ask(request, record, problem)
        return dict(given)

    async def _ask(self, request: ToolCallRequest, record: Record, problem: str) -> NoReturn:
        is_new = not record.was_asked
        if is_new:
            await record.note_asked(request.tool_call["args"])
        if self._require_atomic_claims and not record.is_atomic:
            raise ConfigurationError(
                f"{record.ledger.saver.__class__.__name__} does not keep the first of two writes, so claims "
                "on it are not atomic and an approved action could run twice. Use the SQLite or "
                "PostgreSQL checkpointer, or accept that risk with require_atomic_claims=False."
            )
        if is_new:
            self.log.record(request, "approval", request.tool_call["name"], "requested")
        raise GraphInterrupt((question(record.id, request.tool_call, self._allowed, problem),))

    async def _run(
        self, request: ToolCallRequest, call: CallTool, record: Record, decision: Decision
    ) -> ToolResult:
        approved = as_approved(request.tool_call)
        if decision["type"] == "edit":
            approved["args"] = decision["edited_action"]["args"]
        try:
            tool = OnceTool.around(cast("BaseTool", request.tool))
            result = await call(request.override(tool_call=approved, tool=tool))
        except Exception as error:
            if isinstance(error, GraphInterrupt) or is_invalid_resume(error):
                await record.note_end(PAUSED)
                raise
            if isinstance(error, GraphBubbleUp | KitError):
                await record.note_end("unknown")
                raise
            result = outcome_unknown(approved, f"failed with {error_kind(error)}")
        messages = tool_messages(result)
        await record.note_end(outcome_of(messages[0]) if messages else "success")
        return self._watched(
            request, tell_of_edit(result, approved) if decision["type"] == "edit" else result
        )

    def _watched(self, request: ToolCallRequest, result: ToolResult) -> ToolResult:
        if any(outcome_of(message) == "unknown" for message in tool_messages(result)):
            self.log.record(request, "approval", request.tool_call["name"], "unknown")
        return result

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        ledger = _ledger(get_config(), io)
        updates: list[tuple[str, Any]] = []
        if left := open_calls(request.messages):  # The controller would have closed them in state.
            late, updates = await self._late_results(request, ledger, [item[1:] for item in left])
            answered = close_open_calls(request.messages, lambda *asked: late[action_id(*asked)])
            request = request.override(messages=answered)
        response = await call(request)
        for message in response.result:
            if isinstance(message, AIMessage):
                make_ids_distinct(message, request.state["messages"])
        return ExtendedModelResponse(response, Command(update=updates)) if updates else response

    async def _late_results(
        self, request: ModelRequest[Any], ledger: Ledger, left: list[tuple[AIMessage, ToolCall]]
    ) -> tuple[dict[str, ToolMessage], list[tuple[str, Any]]]:
        """Results, by action id, for calls that a new message left behind, and the update to keep them."""
        late: dict[str, ToolMessage] = dict(request.state.get(LATE_RESULTS, {}))  # type: ignore[call-overload]
        new = [(message, asked) for message, asked in left if action_id(message, asked) not in late]
        if not new:
            return late, []
        writes = await discarded_writes(
            ledger, graph_namespace(get_config()), {asked["id"] for _, asked in new}
        )
        results = tool_messages([value for channel, value in writes if channel == "messages"])
        finished: dict[str | None, ToolMessage] = {result.tool_call_id: result for result in results}
        for message, asked in new:
            if (result := finished.get(asked["id"])) is None:
                result, is_cancelled = await close_call(ledger, message, asked)
                if is_cancelled:
                    self.log.record(request, "approval", asked["name"], "cancelled")
            late[action_id(message, asked)] = result
        return late, [*(write for write in writes if write[0] != "messages"), (LATE_RESULTS, late)]


def _ledger(config: RunnableConfig, io: IO) -> Ledger:
    if (saver := checkpointer_of(config)) is None:
        raise ConfigurationError(
            "ApprovalMiddleware needs a checkpointer: pass one to create_agent. For a subagent behind a "
            "guard, list the tool that delegates to it in keep_placeholders_for."
        )
    return Ledger(saver, str(config["configurable"]["thread_id"]), io)
