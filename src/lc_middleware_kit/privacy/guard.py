"""The middleware that keeps personal data away from models."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import replace
from typing import Annotated, Any, Literal, NotRequired, Self, cast
from uuid import uuid4

from langchain.agents.middleware import ModelRequest, ModelResponse, Runtime, ToolCallRequest
from langchain.agents.middleware.types import OmitFromOutput, PrivateStateAttr
from langchain.agents.structured_output import StructuredOutputValidationError
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.constants import TAG_NOSTREAM
from langgraph.errors import GraphInterrupt
from langgraph.types import Command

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
from lc_middleware_kit._core.notes import messages_in, notes
from lc_middleware_kit._core.options import Names, names
from lc_middleware_kit._core.repair import answer_open_calls
from lc_middleware_kit._core.stored import LATE_RESULTS
from lc_middleware_kit._core.turn import graph_namespace, turn_id, turn_start
from lc_middleware_kit._core.upstream import ambient, checkpointer_of, delegates, is_durable
from lc_middleware_kit.detection import Recognizer
from lc_middleware_kit.errors import ConfigurationError
from lc_middleware_kit.log import ExecutionLog
from lc_middleware_kit.privacy import unprotected
from lc_middleware_kit.privacy.keys import Keyring
from lc_middleware_kit.privacy.policy import Action, Policy
from lc_middleware_kit.privacy.session import Session, Shared, is_scrubbed, mark_scrubbed
from lc_middleware_kit.privacy.structured import revalidated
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
        self.log = ExecutionLog() if log is None else log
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
        messages, rewritten = await _scrub_strays(session, request, io)
        if LATE_RESULTS not in state:  # With that key there is an approval layer, which has better answers.
            messages = answer_open_calls(messages)
        request = request.override(messages=messages, system_message=_with_note(request.system_message))
        # With no door to mask the tokens as they leave, they must not be streamed.
        is_muted = self.apply_to_output and not session.is_inside
        with (
            ambient({**config, "tags": [*config.get("tags", []), TAG_NOSTREAM]})
            if is_muted
            else nullcontext()
        ):
            response = await self._checked_response(session, request, call)
        for message in response.result:
            mark_scrubbed(message)
        update = {**session.vault.unsaved(state.get(VAULT)), **({"messages": rewritten} if rewritten else {})}
        return with_update(response, update)

    async def _checked_response(
        self, session: Session, request: ModelRequest[Any], call: CallModel
    ) -> ModelResponse[Any]:
        failure = None
        try:
            response = await call(request)
        except StructuredOutputValidationError as error:
            failure, response = error, ModelResponse([error.ai_message])
        if not response.result or not isinstance(written := response.result[0], AIMessage):
            return response
        reply = _mask_output(session, written, request) if self.apply_to_output else written
        answers = response.result[1:]
        if request.response_format is not None:
            again = revalidated(
                session, request.response_format, reply, answers, was_masked=reply is not written
            )
            if again is not None:
                return again
        if failure is not None:
            raise failure
        return response if reply is written else replace(response, result=[reply, *answers])

    async def _around_tool(self, request: ToolCallRequest, call: CallTool, io: IO) -> ToolResult:
        config = request.runtime.config
        session = self._session(config, request.state)
        session.turn_id = turn_id(request)
        access = self._access(request.tool) if request.tool else "neither"
        # Before the layers inside, so that nobody is asked to approve a call that will be refused.
        if refused := refusal(session, access, request.tool_call, request.tool):
            return refused
        if request.tool:
            request = request.override(
                tool=GuardedTool.around(request.tool, access=access, session=lambda: session)
            )
        try:
            result = await call(request)
        except GraphInterrupt:
            await _save_aside(session.vault.unsaved(request.state.get(VAULT)), request, io)
            raise
        if not all(map(is_scrubbed, messages_in(result))):
            result = await scrub_result(session, result, io)
        return _with_vault(result, session.vault.unsaved(request.state.get(VAULT)))

    def _access(self, tool: BaseTool) -> Access:
        if delegates(tool) and tool.name not in self._revealed:
            return "placeholders"
        for name in (tool.name, "*"):
            if name in self._kept:
                return "placeholders"
            if name in self._revealed:
                return "values"
        return "neither"


async def _scrub_strays(
    session: Session, request: ModelRequest[Any], io: IO
) -> tuple[list[Any], list[BaseMessage]]:
    """Scrub messages that came in past the door, as those of other middleware do.

    Returns the request's messages, and the new versions of those that are in state.
    """
    # Marks from earlier turns were checked then, and checking reads the whole message.
    start = max(turn_start(request.messages), 0)
    strays = [m for m in request.messages[:start] if "scrubbed" not in notes(m)]
    strays = [
        m for m in strays + [m for m in request.messages[start:] if not is_scrubbed(m)] if m.type != "system"
    ]
    if not strays:
        return request.messages, []
    admitted = await session.admit(io, strays, may_block=False)
    scrubbed: dict[int, Any] = {id(stray): new for stray, new in zip(strays, admitted, strict=True)}
    stored = [scrubbed[id(message)] for message in request.state["messages"] if id(message) in scrubbed]
    return [scrubbed.get(id(message), message) for message in request.messages], stored


def _with_note(system: SystemMessage | None) -> SystemMessage:
    if system is None:
        return SystemMessage(SYSTEM_NOTE)
    prompt = system.content
    noted = (
        f"{prompt}\n\n{SYSTEM_NOTE}"
        if isinstance(prompt, str)
        else [*prompt, {"type": "text", "text": SYSTEM_NOTE}]
    )
    return system.model_copy(update={"content": noted})


def _mask_output(session: Session, reply: AIMessage, request: ModelRequest[Any]) -> AIMessage:
    """Mask what the user will read: the text, and a structured response. Real tools' calls stay whole."""
    tools = {getattr(tool, "name", None) for tool in request.tools}
    spoken = [reply.content] if isinstance(reply.content, str) else reply.content
    is_text = [isinstance(block, str) or block.get("type") == "text" for block in spoken]
    content = [
        session.scrub(block, "output") if text else block for block, text in zip(spoken, is_text, strict=True)
    ]
    calls = [
        c if c["name"] in tools else {**c, "args": session.scrub(c["args"], "output")}
        for c in reply.tool_calls
    ]
    if content == spoken and calls == reply.tool_calls:
        return reply
    return reply.model_copy(
        update={"content": content[0] if isinstance(reply.content, str) else content, "tool_calls": calls}
    )


def _with_vault(result: ToolResult, update: dict[str, Any]) -> ToolResult:
    if not update:
        return result
    if isinstance(result, ToolMessage):
        return Command(update={"messages": [result], **update})
    if isinstance(result, Command) and isinstance(result.update, dict):
        return replace(result, update={**result.update, **update})
    results = result if isinstance(result, list) else [result]  # A tool node takes a list too.
    return cast("ToolResult", [*results, Command(update=update)])


async def _save_aside(update: dict[str, Any], request: ToolCallRequest, io: IO) -> None:
    """Store new values beside the checkpoint: a paused task writes no state, yet its interrupt needs them."""
    config, info = request.runtime.config, request.runtime.execution_info
    if update and info and (saver := checkpointer_of(config)):
        place = {
            "thread_id": info.thread_id,
            "checkpoint_ns": graph_namespace(config),
            "checkpoint_id": info.checkpoint_id,
        }
        task = f"{VAULT}/{uuid4().hex}"
        await io.call(
            saver.put_writes, saver.aput_writes, {"configurable": place}, list(update.items()), task
        )
