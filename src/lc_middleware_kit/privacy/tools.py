"""A stand-in for a tool, inside which values exist and outside which they do not."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Literal, cast

from langchain.tools import ToolRuntime
from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import (
    get_async_callback_manager_for_config,
    get_callback_manager_for_config,
)
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp, GraphInterrupt, ParentCommand, is_invalid_resume
from pydantic import ValidationError

from lc_middleware_kit._core.arguments import describe
from lc_middleware_kit._core.io import IO
from lc_middleware_kit._core.notes import answer, error_kind, error_place, messages_in
from lc_middleware_kit._core.placeholders import CODE
from lc_middleware_kit._core.proxy import ToolProxy
from lc_middleware_kit._core.upstream import ambient, model_written_args, unobserved, with_checkpointer
from lc_middleware_kit.errors import ConfigurationError, KitError
from lc_middleware_kit.log.events import UNKNOWN_TOOL
from lc_middleware_kit.privacy.rewriter import strings_in
from lc_middleware_kit.privacy.session import Session, mark_scrubbed

Access = Literal["values", "placeholders", "neither"]

# Small models do this, and restored it would be a stranger's address.
_MADE_UP_ADDRESS = re.compile(rf"PERSON_NAME_{CODE}@[a-z0-9]", re.IGNORECASE)


def refusal(session: Session, access: Access, call: ToolCall, tool: BaseTool | None) -> ToolMessage | None:
    """The answer to a call that must not run with the stand-ins that it carries."""
    args = call["args"]
    if access == "neither" and (session.restore(args) is not args or session.has_lost_values(args)):
        reason = "not_in_reveal_to_or_keep_placeholders_for"
        why = (
            f"its arguments stand for personal data, and {call['name']} is listed in neither reveal_to nor "
            "keep_placeholders_for of the guard. Do not guess the values; tell the user."
        )
    elif access == "values" and session.has_lost_values(args):
        reason = "unknown_placeholder"
        why = (
            "its arguments hold a placeholder that this conversation does not have, or the mark of a "
            "value that was removed for good. Copy placeholders exactly; if you have none, tell the user."
        )
    elif access == "values" and any(map(_MADE_UP_ADDRESS.search, strings_in(args))):
        reason = "made_up_address"
        why = "an e-mail address cannot be made from a name. Use an email placeholder by itself."
    else:
        return None
    session.record(tool.name if tool else UNKNOWN_TOOL, "refused", reason=reason)
    return cast("ToolMessage", mark_scrubbed(answer(call, "refused", f"Not run: {why}")))


async def scrub_result(session: Session, result: Any, io: IO) -> Any:
    scrubbed = await session.scrub_async(io, result, "tool")
    for message in messages_in(scrubbed):
        mark_scrubbed(message)
    return scrubbed


class GuardedTool(ToolProxy):
    """The only run of the tool that callbacks hear of, with placeholders in and out."""

    access: Access
    checked: str
    # Behind a function, because tracers serialise the fields of the tools that they meet.
    session: Callable[[], Session]

    def problem_with(self, args: dict[str, Any]) -> str:
        session = self.session()
        problem = super().problem_with(session.restore(args) if self.access == "values" else args)
        return problem and str(session.scrub(problem, "tool"))

    async def _call(self, call: ToolCall, config: RunnableConfig, io: IO) -> Any:
        async def notify(pending: Any) -> Any:
            return pending if io.blocking else await pending

        written = model_written_args(self.original, call["args"])
        # A reviewer's edit may have changed the arguments since the guard saw them.
        if repr(written) != self.checked and (
            refused := refusal(self.session(), self.access, {**call, "args": written}, self)
        ):
            return refused
        manager = (get_callback_manager_for_config if io.blocking else get_async_callback_manager_for_config)(
            config
        )
        manager.add_tags(self.tags or [], inherit=False)
        manager.add_metadata(self.metadata or {}, inherit=False)
        about = {"name": self.name, "description": self.description}
        run = await notify(
            manager.on_tool_start(about, str(written), inputs=written, tool_call_id=call["id"])
        )
        # Runs inside a tool see values, unless it works on placeholders, as a subagent's tool does.
        callbacks = run.get_child() if self.access == "placeholders" else []
        try:
            result = await self._scrubbed(
                call, written, self.session().shared.added_to({**config, "callbacks": callbacks}), io
            )
        except BaseException as error:
            await notify(run.on_tool_error(error, tool_call_id=call["id"]))
            raise
        await notify(run.on_tool_end(result, name=self.name))
        return result

    async def _scrubbed(self, call: ToolCall, written: dict[str, Any], config: RunnableConfig, io: IO) -> Any:
        session = self.session()
        restored = session.restore(written) if self.access == "values" else written
        if restored is not written:  # A graph that the tool runs would store the values as its input.
            config = with_checkpointer(config, None)
        args = {
            name: self._injected(value, config) for name, value in call["args"].items() if name not in written
        }
        args.update(restored)
        try:
            with ambient(config), nullcontext() if self.access == "placeholders" else unobserved():
                result = await io.call(self.tool.invoke, self.tool.ainvoke, {**call, "args": args}, config)
        except Exception as error:
            result = error
        # Past the `except`, so that nothing raised from here on has the original as its context.
        if isinstance(result, ValidationError) and not is_invalid_resume(result):
            result = answer(call, "invalid", f"Not run: {describe(result)}")
        if isinstance(result, Exception):
            raise _without_values(result, session)
        return await scrub_result(session, result, io)

    def _injected(self, value: Any, config: RunnableConfig) -> Any:
        if isinstance(value, ToolRuntime):
            return replace(value, config=config, state=self._injected(value.state, config))
        if self.access != "values":
            return value
        if isinstance(value, dict):
            # The conversation stays masked: a tool that reads it usually hands it to a model.
            return {
                key: item if key == "messages" else self.session().restore(item)
                for key, item in value.items()
            }
        return value if messages_in(value) else self.session().restore(value)


def _without_values(error: Exception, session: Session) -> Exception:
    if isinstance(error, GraphInterrupt):
        return GraphInterrupt(
            [replace(item, value=session.scrub(item.value, "tool")) for item in error.args[0]]
        )
    if isinstance(error, ParentCommand):
        return ParentCommand(session.scrub(error.args[0], "tool"))
    # A subagent's limit or block must reach the controller as it is. The kit's own errors hold no values.
    is_ours = isinstance(error, KitError) and type(error) not in (KitError, ConfigurationError)
    is_ours = is_ours and type(error).__module__.startswith("lc_middleware_kit.")
    if is_ours or isinstance(error, GraphBubbleUp) or is_invalid_resume(error):
        return error
    text = session.scrub(str(error), "tool")
    clean = next(made for kind in type(error).__mro__ if (made := _rebuilt(kind, text)) is not None)
    # Enough for a retry to tell an error that may pass from one that will not.
    facts = {
        "original_kind": error_kind(error),
        "status_code": getattr(
            error, "status_code", getattr(getattr(error, "response", None), "status_code", None)
        ),
        "is_retryable": getattr(error, "is_retryable", None),
    }
    vars(clean).update(
        {name: fact for name, fact in facts.items() if name == "original_kind" or isinstance(fact, int)}
    )
    if isinstance(clean, OSError) and isinstance(error, OSError):
        clean.errno = error.errno
    clean.add_note(f"{error_kind(error)} raised at {error_place(error)}")
    return clean


def _rebuilt(kind: type, text: str) -> Exception | None:
    """An error of this class that holds the text alone, if the class can be made that way."""
    try:
        made = kind(text)
    except Exception:
        return None
    return made if isinstance(made, Exception) else None
