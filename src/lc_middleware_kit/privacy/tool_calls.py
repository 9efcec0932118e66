"""One tool call under the guard: whether it may run, and with which values."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, replace
from typing import Any

from langchain.agents.middleware import ToolCallRequest
from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool

from lc_middleware_kit._concurrency.io import IO
from lc_middleware_kit._graph.compat import model_written_args
from lc_middleware_kit._messages.tool_results import is_approved, result_for
from lc_middleware_kit._middleware.tool_proxy import ToolProxy, argument_problem
from lc_middleware_kit._placeholders import NAME, STOP
from lc_middleware_kit.log.events import UNKNOWN_TOOL
from lc_middleware_kit.privacy.fields import with_iso_dates, with_name_parts
from lc_middleware_kit.privacy.rewriter import strings_in
from lc_middleware_kit.privacy.session import Session
from lc_middleware_kit.privacy.tool_run import Access, ToolRun

_DOMAIN = re.compile("@[A-Za-z0-9]")
_REFUSALS = {
    "not_in_reveal_to_or_keep_placeholders_for": (
        "its arguments stand for personal data, and {tool} is listed in neither reveal_to nor "
        "keep_placeholders_for of the guard. Do not guess the values; tell the user."
    ),
    "unknown_placeholder": (
        "its arguments hold a placeholder that this conversation does not have, or the mark of a "
        "value that was removed for good. Copy placeholders exactly; if you have none, tell the user."
    ),
    "made_up_address": "an e-mail address cannot be made from a name. Call again with one from the messages.",
    "untrusted_url": (
        "it would send personal data to a URL that neither the user nor a tool gave, and whose host is "
        "not in the guard's trusted_hosts. Do not try another way; tell the user."
    ),
}


class GuardedCall:
    """Follows a call through the middleware inside the guard, which may change its tool or its arguments."""

    def __init__(
        self,
        session: Session,
        access_of: Callable[[str, BaseTool | None], Access],
        only_if_approved: Collection[str],
        canonical_for: Collection[str],
    ) -> None:
        self._canonical_for = canonical_for
        self._session = session
        self._access_of = access_of
        self._only_if_approved = only_if_approved
        # By argument, what middleware put there, masked and real. The tool gets that back in any case.
        self._supplied: dict[str, tuple[Any, Any]] = {}

    def guarded(self, request: ToolCallRequest) -> "GuardedRequest":
        given = {field.name: getattr(request, field.name) for field in fields(ToolCallRequest)}
        call = request.tool_call
        given["tool_call"] = {**call, "args": with_name_parts(call["args"], self._session.vault)}
        return GuardedRequest(**self._checked(given), check=lambda changes: self._checked(changes))

    def refusal(self, call: ToolCall, tool: BaseTool | None, *, is_final: bool = False) -> ToolMessage | None:
        """The answer to a call that must not run. Only at the end is it known whether a person approved."""
        session, access, args = (
            self._session,
            self._access_of(call["name"], tool),
            self._unmasked(call["args"]),
        )
        if is_final and call["name"] in self._only_if_approved and not is_approved(call):
            access = "neither"
        texts = strings_in(args)
        if access == "neither" and (
            any(any(session.vault.placeholders_in(text)) for text in texts) or session.has_lost_values(texts)
        ):
            reason = "not_in_reveal_to_or_keep_placeholders_for"
        elif access != "values":
            return None
        elif any(map(self._has_made_up_address, texts)):
            reason = "made_up_address"
        elif session.has_lost_values(texts):
            reason = "unknown_placeholder"
        elif is_final and not is_approved(call) and session.restorer.would_send_values(texts):
            reason = "untrusted_url"
        else:
            return None
        session.record(tool.name if tool else UNKNOWN_TOOL, "refused", reason=reason)
        return result_for(call, "refused", f"Not run: {_REFUSALS[reason].format(tool=call['name'])}")

    def real_args(self, tool: BaseTool, args: dict[str, Any]) -> dict[str, Any]:
        """The arguments that the tool runs with."""
        args = self._unmasked(args)
        if self._access_of(tool.name, tool) != "values":
            return args
        is_canonical = tool.name in self._canonical_for or "*" in self._canonical_for
        restorer = replace(self._session.restorer.reviewed, is_canonical=is_canonical)
        as_text, typed = restorer.strings(args), restorer.data(args)
        # A number or a date goes back as text wherever the schema takes text, and is parsed from that.
        real = {
            name: text
            if text == typed[name] or '"string"' in json.dumps(tool.args.get(name))
            else typed[name]
            for name, text in as_text.items()
        }
        return dict(with_iso_dates(real, tool, self._session.vault))

    def problem(self, tool: BaseTool, args: dict[str, Any]) -> str:
        problem = argument_problem(tool, self.real_args(tool, args))
        return problem and str(self._session.scrub(problem, "tool"))

    def real_call(self, call: ToolCall) -> ToolCall:
        """The call as a reviewer would see it, whatever its tool may be given."""
        return {**call, "args": self._session.restorer.reviewed.data(self._unmasked(call["args"]))}

    async def storable(self, text: str, io: IO) -> str:
        text = str(await self._session.ascrub(text, "middleware", io))
        await self._session.save(io)
        return text

    async def run(self, tool: BaseTool, call: ToolCall, config: RunnableConfig, io: IO) -> Any:
        written = model_written_args(tool, call["args"])
        masked = self._masked(written)
        if refused := self.refusal({**call, "args": masked}, tool, is_final=True):
            return refused
        run = ToolRun(self._session, tool, self._access_of(tool.name, tool), self.real_args(tool, masked))
        return await run.result({**call, "args": {**call["args"], **masked}}, config, io)

    def _has_made_up_address(self, text: str) -> bool:
        """Small models put a domain after a name, and restored that would be a stranger's address."""
        return any(
            entry[1] == NAME and text[end - 1] != STOP and _DOMAIN.match(text, end)
            for _, end, entry in self._session.vault.placeholders_in(text)
        )

    def _checked(self, parts: dict[str, Any]) -> dict[str, Any]:
        if call := parts.get("tool_call"):
            parts = {**parts, "tool_call": {**call, "args": self._masked(call["args"])}}
        if tool := parts.get("tool"):
            parts = {**parts, "tool": self._around(tool)}
        return parts

    def _around(self, tool: BaseTool) -> BaseTool:
        """The tool, with the guard innermost among its proxies."""
        if isinstance(tool, GuardedTool):
            return tool
        if not isinstance(tool, ToolProxy):
            return GuardedTool.around(tool, call=lambda: self)
        tool.tool = self._around(tool.tool)
        return tool

    def _masked(self, args: dict[str, Any]) -> dict[str, Any]:
        masked = self._session.scrub(args, "middleware")
        self._supplied |= {
            name: (masked[name], arg) for name, arg in args.items() if masked.get(name, arg) is not arg
        }
        return dict(masked)

    def _unmasked(self, args: dict[str, Any]) -> dict[str, Any]:
        return args | {
            name: real for name, (masked, real) in self._supplied.items() if args.get(name) == masked
        }


@dataclass
class GuardedRequest(ToolCallRequest):
    """Keeps its tool guarded and its arguments masked, whatever middleware overrides them with."""

    check: Callable[[dict[str, Any]], dict[str, Any]]

    def override(self, **overrides: Any) -> ToolCallRequest:
        return super().override(**self.check(overrides))


class GuardedTool(ToolProxy):
    """Stands in for a tool, so that the guard has the last word before it runs."""

    # Behind a function, because tracers serialise the fields of the tools that they meet.
    call: Callable[[], GuardedCall]

    def problem_with(self, args: dict[str, Any]) -> str:
        return self.call().problem(self.tool, args)

    def real_call(self, call: ToolCall) -> ToolCall:
        return self.call().real_call(call)

    async def storable(self, text: str, io: IO) -> str:
        return await self.call().storable(text, io)

    async def _call(self, call: ToolCall, config: RunnableConfig, io: IO) -> Any:
        return await self.call().run(self.tool, call, config, io)
