"""A model request that stays masked, whatever the middleware inside the guard puts in it."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from operator import attrgetter, is_
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AnyMessage, BaseMessage, SystemMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function

from lc_middleware_kit._concurrency.io import BLOCKING, IO, run_sync
from lc_middleware_kit._messages.system import merge_system_messages, split_system_messages
from lc_middleware_kit._models.providers import takes_late_system_messages
from lc_middleware_kit.privacy.session import Session

# It shows no sample placeholder, because small models copy one.
SYSTEM_NOTE = (
    "Names, e-mail addresses, phone numbers and addresses are aliases, which the user and tools see as the "
    "real values. Copy them whole into answers and tool calls, exactly as you would the real ones. Only if "
    "asked to count, spell or calculate with the real letters, digits or dates, such as an age, say that "
    "they are hidden from you."
)
CORRECTION = (
    "Your last attempt at this reply held an alias that is not in this conversation. Write the reply again. "
    "Copy each alias whole from the messages, and if the value is not there, say that you do not have it."
)

_content = attrgetter("content")


def _masked_when_read(name: str) -> Any:
    def read(request: "MaskedRequest") -> Any:
        vars(request)[name] = masked = request.mask(name, vars(request)[name])
        return masked

    def write(request: "MaskedRequest", value: Any) -> None:
        vars(request)[name] = list(value) if isinstance(value, list | tuple) else value

    return property(read, write)


@dataclass(init=False)
class MaskedRequest(ModelRequest[Any]):
    """Masks its text when that is read, by the next middleware or at last for the model.

    `override` keeps a request's class, so this reaches the model from anywhere in a stack.
    """

    # A function, because tracers serialise the fields of a request.
    mask: Callable[[str, Any], Any] = lambda _, value: value

    def __init__(self, *, mask: Callable[[str, Any], Any], **request: Any) -> None:
        vars(self)["mask"] = mask
        super().__init__(**request)

    messages = _masked_when_read("messages")
    system_message = _masked_when_read("system_message")
    tools = _masked_when_read("tools")


class RequestMasker:
    """Masks the parts of one model call's requests, and remembers the last of each so as to do that once.

    Attributes:
        replaced: By `id`, each message that had to change, with its masked copy.
    """

    def __init__(self, session: Session) -> None:
        self.replaced: dict[int, tuple[BaseMessage, AnyMessage]] = {}
        self._session = session
        self._instructions: list[AnyMessage] = []
        self._last: dict[str, list[Any]] = {}

    async def masked(self, request: ModelRequest[Any], io: IO) -> MaskedRequest:
        """The request as the middleware inside the guard gets it."""
        given = {field.name: getattr(request, field.name) for field in fields(ModelRequest)}
        messages = await self.messages(request.messages, io)
        # The note makes a system message, and many models take only one. Those in the history join it.
        self._instructions, given["messages"] = split_system_messages(
            messages, lambda: takes_late_system_messages(request.model)
        )
        self._last["messages"] = _snapshot("messages", given["messages"])
        return MaskedRequest(mask=lambda name, value: self._mask(name, value), **given)

    async def messages(self, given: list[AnyMessage], io: IO) -> list[AnyMessage]:
        vault = self._session.vault
        unchecked = [message for message in given if not self._session.is_clean(message)]
        restored = [vault.restored_messages.get((m.id, vault.fingerprint(m)), m) for m in unchecked]
        masked = await self._session.ascrub(restored, "middleware", io) if restored else []
        changed = {id(old): (old, new) for old, new in zip(unchecked, masked, strict=True) if new is not old}
        self.replaced |= changed
        return [changed[id(m)][1] if id(m) in changed else m for m in given] if changed else given

    def _mask(self, name: str, value: Any) -> Any:
        last, now = self._last.get(name), _snapshot(name, value)
        if last is None or len(last) != len(now) or not all(map(is_, last, now)):
            if name == "system_message":
                value = self._system_message(value)
            elif name == "messages":
                value[:] = run_sync(self.messages(value, BLOCKING))
            else:
                value[:] = map(self._tool, value)
            self._last[name] = _snapshot(name, value)
        return value

    def _system_message(self, given: SystemMessage | None) -> SystemMessage:
        masked = given and self._session.scrub(given, "middleware")
        if self._instructions and not (masked and SYSTEM_NOTE in masked.text):
            masked = merge_system_messages([*filter(None, [masked]), *self._instructions])
        message = with_note(masked)
        message = with_note(message, CORRECTION) if self._session.is_correcting else message
        self._session.mark_clean(message)
        return message

    def _tool(self, tool: BaseTool | dict[str, Any]) -> Any:
        """A tool as the model is told of it. The one that runs is still the original."""
        session = self._session
        for constants in session.run.constants:
            if id(tool) in constants.tools:
                return tool
        if not isinstance(tool, BaseTool):
            # A provider's own tool is settings, such as a server's token, and no text for the model.
            is_function = isinstance(tool, dict) and tool.get("type", "function") == "function"
            return session.scrub(tool, "middleware") if is_function else tool
        # Making a JSON schema is slow, so that waits until there is something to mask.
        schema = getattr(tool.args_schema, "model_fields", tool.args_schema)
        if not session.scrubber("middleware").hits(f"{tool.description}\n{schema}"):
            return tool
        described = convert_to_openai_function(tool)
        masked = session.scrub(
            {"description": tool.description, "args_schema": described["parameters"]}, "middleware"
        )
        return tool.model_copy(update=masked)


def with_note(system: SystemMessage | None, note: str = SYSTEM_NOTE) -> SystemMessage:
    """A system message that explains placeholders, once."""
    if system is None:
        return SystemMessage(note)
    if note in system.text:
        return system
    if isinstance(prompt := system.content, str):
        return system.model_copy(update={"content": f"{prompt}\n\n{note}"})
    return system.model_copy(update={"content": [*prompt, {"type": "text", "text": note}]})


def _snapshot(name: str, value: Any) -> list[Any]:
    """The objects that a part is made of, to tell by identity whether it has changed."""
    if name == "tools":
        return list(value)
    messages = value if name == "messages" else [value] if value else []
    return [*messages, *map(_content, messages)]
