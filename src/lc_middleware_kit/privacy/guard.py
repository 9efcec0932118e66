"""The middleware that keeps personal data away from models."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from typing import Annotated, Any, Literal, NotRequired, Self, cast

from langchain.agents.middleware import ModelRequest, Runtime, ToolCallRequest
from langchain.agents.middleware.types import OmitFromOutput, PrivateStateAttr
from langchain_core.messages import SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.constants import TAG_NOSTREAM
from langgraph.errors import GraphInterrupt

from lc_middleware_kit._core.discovery import owned_state
from lc_middleware_kit._core.io import ASYNC, BLOCKING, IO, finish
from lc_middleware_kit._core.layer import (
    CallModel,
    CallTool,
    ModelLayer,
    ModelResult,
    ToolLayer,
    ToolResult,
    with_update,
)
from lc_middleware_kit._core.notes import messages_in
from lc_middleware_kit._core.options import Names, names
from lc_middleware_kit._core.repair import answer_open_calls
from lc_middleware_kit._core.stored import LATE_RESULTS
from lc_middleware_kit._core.turn import turn_id
from lc_middleware_kit._core.upstream import ambient, checkpointer_of, delegates, is_durable
from lc_middleware_kit.detection import Recognizer
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log.store import ExecutionLog, own_or_given
from lc_middleware_kit.privacy import unprotected
from lc_middleware_kit.privacy.keys import Keyring
from lc_middleware_kit.privacy.model_calls import checked_response, scrub_strays
from lc_middleware_kit.privacy.policy import Action, Policy
from lc_middleware_kit.privacy.saving import save_aside, with_vault
from lc_middleware_kit.privacy.session import Session, Shared, is_scrubbed, mark_scrubbed
from lc_middleware_kit.privacy.tools import Access, GuardedTool, refusal, scrub_result
from lc_middleware_kit.privacy.vault import VAULT, Vault

# It shows no sample placeholder, because small models copy one.
SYSTEM_NOTE = (
    "Personal data is hidden behind placeholders, named for what they hold. An email placeholder is a "
    "complete e-mail address. A person name placeholder is a surname or a given name, never an address. Copy "
    "placeholders exactly into tool arguments and replies, where they become the real values. Equal "
    "placeholders are equal values. Do not invent one or guess what it hides; if you need the value itself, "
    "say so. Redacted and masked values are gone for good."
)


class PIIGuardMiddleware(ModelLayer, ToolLayer):
    """Replaces personal data from users and tools with placeholders. Wrap the agent in `protect`.

    Args:
        policy: By type: `pseudonymize`, `redact`, `mask`, `block` or `ignore`. By default `my_number`
            and `credit_card` are redacted, and the rest is pseudonymized.
        block_input: Types that are blocked in what the user types.
        reveal_to: Tools that run with real values, or `"*"` for all.
        keep_placeholders_for: Tools that run with the placeholders as they are. Any other tool does
            not run when its call carries one.
        allow: Values to leave alone, such as the names of public figures.
        recognizers: Your own types.
        apply_to_output: Also remove values that the model writes by itself.
        unscannable: `block` refuses images and PDFs in input and withholds them from tool results.
            `allow` lets them through.
        key: The secret that seals the vault, or a list with the newest first. The default is the
            `LC_KIT_PII_KEY` variable, or else a random key, which suits only in-memory threads.
        log: Where `pii` events go.
    """

    def __init__(
        self,
        *,
        policy: Mapping[str, Action] | None = None,
        block_input: Names = (),
        reveal_to: Names = (),
        keep_placeholders_for: Names = (),
        allow: Iterable[str] = (),
        recognizers: Sequence[Recognizer] = (),
        apply_to_output: bool = False,
        unscannable: Literal["block", "allow"] = "block",
        key: str | Sequence[str] | None = None,
        log: ExecutionLog | None = None,
    ) -> None:
        self.log = own_or_given(log)
        self.apply_to_output = apply_to_output
        self.keyring = Keyring(key)
        self._policy = Policy(
            policy,
            block_input=block_input,
            allow=allow,
            recognizers=list(recognizers),
            unscannable=unscannable,
        )
        self._revealed = names("reveal_to", reveal_to)
        self._kept = names("keep_placeholders_for", keep_placeholders_for)
        if both := self._revealed & self._kept:
            raise ConfigurationError(
                f"{', '.join(sorted(both))} is in both reveal_to and keep_placeholders_for."
            )
        self._note = SystemMessage(SYSTEM_NOTE)
        self._own_state()

    def _own_state(self) -> None:
        blocked = NotRequired[Annotated[list[Any] | None, PrivateStateAttr]]
        self.state_schema = owned_state(self, VAULT, OmitFromOutput, **{unprotected.BLOCKED: blocked})

    def named_tools(self) -> Mapping[str, Collection[str]]:
        return {"reveal_to": self._revealed - {"*"}, "keep_placeholders_for": self._kept - {"*"}}

    def revealing(self, tools: Iterable[str]) -> Self:
        """A copy that also reveals values to these tools, unless they keep placeholders."""
        guard = copy(self)
        guard._revealed = self._revealed | (set(tools) - self._kept)
        guard._own_state()
        return guard

    def open_session(self, config: RunnableConfig) -> Session:
        """The session of a run. Its vault is the enclosing run's, if that has the same key."""
        shared = Shared.of(config)
        thread = config.get("configurable", {}).get("thread_id")
        thread = None if thread is None else str(thread)
        if shared is not None and shared.vault.keyring.matches(self.keyring):
            return Session(self._policy, self.log, shared, True, thread)
        return Session(self._policy, self.log, Shared(Vault(self.keyring, thread)), False, thread)

    def _session(self, config: RunnableConfig, state: Mapping[str, Any]) -> Session:
        session = self.open_session(config)
        if not session.is_inside and is_durable(checkpointer_of(config)):
            raise ConfigurationError(
                "Input reaches a checkpointer before any middleware runs, so on a durable one the guard "
                "needs its boundary: call protect(agent), and use the graph that it returns."
            )
        session.vault.absorb(state.get(VAULT))
        return session

    # `protect` does the work of these hooks at its door, and takes their nodes out of the graph.

    def before_agent(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return finish(unprotected.scrub_state(self._session(get_config(), state), state, BLOCKING))

    async def abefore_agent(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await unprotected.scrub_state(self._session(get_config(), state), state, ASYNC)

    def after_agent(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return unprotected.restore_reply(self._session(get_config(), state), state)

    async def aafter_agent(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return self.after_agent(state, runtime)

    async def _around_model(self, request: ModelRequest[Any], call: CallModel, io: IO) -> ModelResult:
        config, state = get_config(), cast("dict[str, Any]", request.state)
        session = self._session(config, state)
        session.turn_id = turn_id(request)
        unprotected.raise_if_blocked(session, state)
        messages, rewritten = await scrub_strays(session, request, io)
        if LATE_RESULTS not in state:  # With that key there is an approval layer, which has better answers.
            messages = answer_open_calls(messages)
        request = request.override(messages=messages, system_message=self._with_note(request.system_message))
        # With no door to mask the tokens as they leave, they must not be streamed.
        is_muted = self.apply_to_output and not session.is_inside
        with _unstreamed(config) if is_muted else nullcontext():
            response = await checked_response(session, request, call, mask_output=self.apply_to_output)
        for message in response.result:
            mark_scrubbed(message)
        update = {**session.vault.unsaved(state.get(VAULT)), **({"messages": rewritten} if rewritten else {})}
        return with_update(response, update)

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        config = request.runtime.config
        session = self._session(config, request.state)
        session.turn_id = turn_id(request)
        access = self._access(request.tool) if request.tool else "neither"
        # Before the layers inside, so that nobody is asked to approve a call that will be refused.
        if refused := refusal(session, access, request.tool_call, request.tool):
            return refused
        if request.tool:
            checked = repr(request.tool_call["args"])
            guarded = GuardedTool.around(
                request.tool, access=access, checked=checked, session=lambda: session
            )
            request = request.override(tool=guarded)
        try:
            result = await call(request)
        except GraphInterrupt:
            await save_aside(session.vault.unsaved(request.state.get(VAULT)), request, io)
            raise
        if not all(map(is_scrubbed, messages_in(result))):
            result = await scrub_result(session, result, io)
        return with_vault(result, session.vault.unsaved(request.state.get(VAULT)))

    def _with_note(self, system: SystemMessage | None) -> SystemMessage:
        if system is None:
            return self._note
        if isinstance(prompt := system.content, str):
            return system.model_copy(update={"content": f"{prompt}\n\n{SYSTEM_NOTE}"})
        return system.model_copy(update={"content": [*prompt, {"type": "text", "text": SYSTEM_NOTE}]})

    def _access(self, tool: BaseTool) -> Access:
        if delegates(tool) and tool.name not in self._revealed:
            return "placeholders"
        for name in (tool.name, "*"):
            if name in self._kept:
                return "placeholders"
            if name in self._revealed:
                return "values"
        return "neither"


def _unstreamed(config: RunnableConfig) -> AbstractContextManager[None]:
    return ambient({**config, "tags": [*config.get("tags", []), TAG_NOSTREAM]})
