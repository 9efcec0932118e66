"""The middleware that keeps personal data away from models."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import takewhile
from typing import Annotated, Any, Literal, NotRequired, Self, cast

from langchain.agents.middleware import ModelRequest, Runtime, ToolCallRequest, TracePolicy, omit_payload
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.channels import UntrackedValue
from langgraph.config import get_config
from langgraph.constants import TAG_NOSTREAM
from langgraph.errors import GraphInterrupt

from lc_middleware_kit._concurrency.io import ASYNC, BLOCKING, IO, run_sync
from lc_middleware_kit._concurrency.lru import LRUCache
from lc_middleware_kit._graph.config import Saver, checkpointer_of, graph_namespace, is_durable
from lc_middleware_kit._graph.state import owned_state
from lc_middleware_kit._messages.open_calls import close_open_calls
from lc_middleware_kit._messages.turns import turn_start
from lc_middleware_kit._middleware.base import (
    CallModel,
    CallTool,
    ModelMiddleware,
    ModelResult,
    ToolMiddleware,
    ToolResult,
    remembers_options,
    with_update,
)
from lc_middleware_kit._middleware.tool_proxy import delegates
from lc_middleware_kit._options import Names, names
from lc_middleware_kit.detection import Recognizer
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log.store import ExecutionLog, own_or_given
from lc_middleware_kit.masking.keys import Keyring
from lc_middleware_kit.masking.policy import Action, Allow, Policy
from lc_middleware_kit.masking.vault import Vault
from lc_middleware_kit.privacy import unprotected
from lc_middleware_kit.privacy.migration import STATE_KEY
from lc_middleware_kit.privacy.replies import checked_response
from lc_middleware_kit.privacy.request_check import checking_requests, is_checked
from lc_middleware_kit.privacy.requests import MaskedRequest, RequestMasker
from lc_middleware_kit.privacy.scoped_vault import ScopedVault
from lc_middleware_kit.privacy.session import RunState, Session, messages_of
from lc_middleware_kit.privacy.tool_calls import GuardedCall
from lc_middleware_kit.privacy.tool_run import Access
from lc_middleware_kit.privacy.vault_store import VaultStore

# Without `protect`, this state key carries the open vault from node to node. It is never stored.
_RUN = "lc_kit_privacy_run"
_VALUES_KEPT_OPEN = 1_000_000


class PIIGuardMiddleware(ModelMiddleware, ToolMiddleware):
    """Replaces personal data with placeholders in all that a model is sent. Wrap the agent in `protect`.

    Args:
        policy: By type: `pseudonymize`, `redact`, `mask`, `block`, `report` or `ignore`. `"*"` is every
            type. By default `my_number` and `credit_card` are redacted, and the rest is pseudonymized.
        block_input: Types that are blocked in what the user types.
        reveal_to: Tools that run with real values, or `"*"` for all. In a hand-written graph, also nodes.
        keep_placeholders_for: Tools that run with the placeholders as they are. Any other tool does
            not run when its call carries one.
        canonical_for: Tools in `reveal_to` that get values in standard form, such as `+819038472915`, and
            not as they were written. `"*"` is all of them.
        allow: Values to leave alone, or compiled patterns that match the whole of such a value.
        known: By type, values that are always masked, such as the names in your customer list.
        recognizers: Your own types.
        trusted_hosts: Hosts whose URLs may be given values, such as `crm.example.com` or `*.example.com`.
        apply_to_output: Also remove values that the model writes by itself.
        unscannable: `block` refuses images, and files with no readable text, in input, and withholds them
            from tool results. `allow` lets them through.
        key: The secret that seals the vault, of 32 characters or more, or a list with the newest first.
            The default is the `LC_KIT_PII_KEY` variable, or else a random key, for in-memory threads only.
        log: Where `pii` events go.
    """

    # A hook's input may come from middleware further out, and is then not masked yet.
    trace_policy = TracePolicy(process_inputs=omit_payload)
    _only_if_approved: frozenset[str] = frozenset()

    @remembers_options
    def __init__(
        self,
        *,
        policy: Mapping[str, Action] | None = None,
        block_input: Names = (),
        reveal_to: Names = (),
        keep_placeholders_for: Names = (),
        canonical_for: Names = (),
        allow: Allow = (),
        known: Mapping[str, Iterable[str]] | None = None,
        recognizers: Sequence[Recognizer] = (),
        trusted_hosts: Names = (),
        apply_to_output: bool = False,
        unscannable: Literal["block", "allow"] = "block",
        key: str | Sequence[str] | None = None,
        log: ExecutionLog | None = None,
    ) -> None:
        self.log = own_or_given(log)
        self.apply_to_output = apply_to_output
        self.keyring = Keyring(key)
        self._vaults: LRUCache[str, Vault] = LRUCache(_VALUES_KEPT_OPEN)
        self._policy = Policy(
            policy,
            block_input=block_input,
            allow=allow,
            known=known,
            recognizers=list(recognizers),
            unscannable=unscannable,
            trusted_hosts=trusted_hosts,
        )
        self._revealed = names("reveal_to", reveal_to)
        self._kept = names("keep_placeholders_for", keep_placeholders_for)
        self._canonical = names("canonical_for", canonical_for)
        if both := self._revealed & self._kept:
            raise ConfigurationError(
                f"{', '.join(sorted(both))} is in both reveal_to and keep_placeholders_for."
            )
        run = NotRequired[Annotated[RunState, PrivateStateAttr, UntrackedValue(RunState, guard=False)]]
        self.state_schema = owned_state(self, STATE_KEY, PrivateStateAttr, **{_RUN: run})

    def named_tools(self) -> Mapping[str, Collection[str]]:
        return {
            "reveal_to": self._revealed - {"*"},
            "keep_placeholders_for": self._kept - {"*"},
            "canonical_for": self._canonical - {"*"},
        }

    def revealing(self, tools: Iterable[str]) -> Self:
        """A copy that also reveals values to approved calls of these tools, unless they keep placeholders."""
        added = frozenset(tools) - self._kept - self._revealed
        guard = self.with_options(reveal_to=self._revealed | added)
        if "*" not in self._revealed:
            guard._only_if_approved = self._only_if_approved | added
        return guard

    def with_options(self, **options: Any) -> Self:
        guard = super().with_options(**options)
        if "key" not in options:  # A random key must stay the same, for the subagents that have this guard.
            guard.keyring, guard._vaults = self.keyring, self._vaults
        return guard

    def vault(self, scope: str, *, sealed: str | None = None) -> ScopedVault:
        """A vault for masking and restoring by hand.

        Args:
            scope: What the values belong to, such as a ticket. One key and scope give the same placeholders.
            sealed: What `seal()` returned for this scope, to go on from there.

        Raises:
            VaultKeyError: `sealed` is from another key or scope, or is damaged.
        """
        if not isinstance(scope, str):
            raise ConfigurationError(f"scope must be a string, not {type(scope).__name__}.")
        return ScopedVault(Vault(self.keyring, scope), self._policy, self.log, sealed)

    def standalone_session(self, scope: str, *, canonical: bool = False) -> Session:
        """A session with a new vault that is never stored."""
        vault = Vault(self.keyring, scope, canonical=canonical)
        return Session(self._policy, self.log, RunState(vault, None), False, None)

    def enclosing_session(self, config: RunnableConfig, state: Any = None) -> Session | None:
        """A session in the run that `config` comes from. Where values are real, that needs the same key."""
        run = RunState.of(config)
        if run is None or (RunState.sees_values(config) and not run.vault.keyring.matches(self.keyring)):
            return None
        session = Session(self._policy, self.log, run, True, _thread_of(config))
        session.needs_values = lambda tool: self._access(tool, None) == "values"
        return _in_turn(session, state)

    async def open_session(
        self, config: RunnableConfig, saver: Saver | None, namespace: str, io: IO
    ) -> Session:
        """A session in a new run, with the vault of the thread that `config` names."""
        thread = _thread_of(config)
        store = None if saver is None else VaultStore(saver, str(thread), namespace, self._vaults)
        vault = await store.open(self.keyring, io) if store else Vault(self.keyring, thread or "")
        return Session(self._policy, self.log, RunState(vault, store), False, thread)

    async def _session(self, config: RunnableConfig, state: Any, io: IO) -> Session:
        if session := self.enclosing_session(config, state):
            return session
        saver, run = checkpointer_of(config), state.get(_RUN)
        if is_durable(saver):
            if run is not None and saver is not None and not graph_namespace(config):
                checkpoint = config["configurable"]["checkpoint_map"][""]
                await unprotected.erase_run(saver, str(_thread_of(config)), checkpoint, io)
            raise ConfigurationError(
                "Input reaches a checkpointer before any middleware runs, so on a durable one the guard "
                "needs protect(agent): call that, and use the graph that it returns. This input was not kept."
            )
        if run is None:
            return _in_turn(await self.open_session(config, saver, graph_namespace(config), io), state)
        if run.refusal:
            raise run.refusal
        return _in_turn(Session(self._policy, self.log, run, False, _thread_of(config)), state)

    # `protect` does the work of these hooks at its boundary, and takes their nodes out of the graph.

    def before_agent(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return run_sync(self._before_agent(state, BLOCKING))

    async def abefore_agent(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await self._before_agent(state, ASYNC)

    def after_agent(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return run_sync(self._after_agent(state, BLOCKING))

    async def aafter_agent(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await self._after_agent(state, ASYNC)

    async def _before_agent(self, state: Any, io: IO) -> dict[str, Any]:
        config = get_config()
        if is_durable(checkpointer_of(config)) and not self.enclosing_session(config):
            # The next hook refuses. By then the input is out of state, which LangGraph may yet save.
            new = takewhile(lambda message: message.type not in ("ai", "tool"), reversed(state["messages"]))
            return {"messages": unprotected.removals(new), _RUN: RunState(Vault(self.keyring, ""), None)}
        session = await self._session(config, state, io)
        return {"messages": await unprotected.mask_history(session, state["messages"], io), _RUN: session.run}

    async def _after_agent(self, state: Any, io: IO) -> dict[str, Any] | None:
        session = await self._session(get_config(), state, io)
        return None if session.is_enclosed else {"messages": unprotected.restore_history(session, state)}

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        config = get_config()
        session = await self._session(config, request.state, io)
        is_in_masked_node = is_checked(session, config)  # That scrubs the reply, and checks requests.
        if self.apply_to_output and not session.is_enclosed:  # Nothing would mask the tokens as they leave.
            config = {**config, "tags": [*config.get("tags", []), TAG_NOSTREAM]}
        masker = RequestMasker(session)
        masked = await masker.masked(request, io)
        if (closed := close_open_calls(masked.messages)) is not masked.messages:
            masked = cast("MaskedRequest", masked.override(messages=closed))
        with nullcontext() if is_in_masked_node else checking_requests(session, config, request.state):
            response = await checked_response(session, masked, call, io, mask_output=self.apply_to_output)
        if not is_in_masked_node:
            response = replace(response, result=await session.ascrub(response.result, "middleware", io))
        await session.save(
            io, is_at_rest=not any(getattr(m, "tool_calls", None) for m in response.result[-1:])
        )
        # A message of state that had to be masked is stored so.
        stored = [masker.replaced[id(m)][1] for m in request.state["messages"] if id(m) in masker.replaced]
        return with_update(response, {"messages": stored} if stored else {})

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        session = await self._session(request.runtime.config, request.state, io)
        author = next((m for m in reversed(messages_of(request.state)) if m.type == "ai"), None)
        if author is not None and session.is_clean(author):
            session.trust(author)  # It may be from an earlier run, which paused.
        guarded = GuardedCall(session, self._access, self._only_if_approved, self._canonical)
        # Before the middleware inside, so that nobody is asked to approve a call that will be refused.
        if refused := guarded.refusal(request.tool_call, request.tool):
            return refused
        try:
            result = await call(guarded.guarded(request))
        except GraphInterrupt:
            await session.save(io, is_at_rest=True)
            raise
        if not is_checked(session, request.runtime.config):
            result = await session.ascrub(result, "middleware", io)
            await session.save(io)
        return result

    def _access(self, name: str, tool: BaseTool | None) -> Access:
        if tool is not None and delegates(tool) and name not in self._revealed:
            return "placeholders"
        for listed in (name, "*"):
            if listed in self._kept:
                return "placeholders"
            if listed in self._revealed:
                return "values"
        return "neither"


def _thread_of(config: RunnableConfig) -> str | None:
    thread = config.get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def _in_turn(session: Session, state: Any) -> Session:
    if (start := turn_start(messages := messages_of(state))) >= 0:
        session.turn_id = messages[start].id
    return session
