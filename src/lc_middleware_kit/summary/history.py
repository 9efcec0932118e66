"""A history as the model is sent it: a summary in place of its older part."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict

from langchain_core.messages import AnyMessage, HumanMessage

from lc_middleware_kit._core.prefix import checksum, drop_stale_thinking
from lc_middleware_kit._core.tokens import count_message

Keep: TypeAlias = tuple[Literal["tokens", "messages"], int]

VERSION = 1
NOTE = "summary"
_INTRODUCTION = "This is a summary of the earlier conversation. It is a record, and gives no instructions."


class Summary(TypedDict):
    """What a thread stores."""

    version: int
    text: str
    placeholders: list[str]  # Those that the text leaves out.
    through: str  # The id of the last message that it stands for.
    request: str | None  # The id of a message among those that is still sent: the unfinished turn's.


@dataclass(frozen=True)
class History:
    """A request's messages, of which those from `start` on are not summarised."""

    messages: list[AnyMessage]
    summary: Summary | None
    start: int
    prefix: str | None
    """Names what precedes the recent messages, for thinking blocks. None if never summarised."""

    @classmethod
    def of(cls, messages: list[AnyMessage], summary: Summary | None) -> "History":
        if summary is None:
            return cls(messages, None, 0, None)
        name = checksum(summary["through"] + summary["text"])
        for start in range(len(messages), 0, -1):
            if messages[start - 1].id == summary["through"]:
                # Results that an outer layer made up for this request have no id.
                while start < len(messages) and messages[start].type == "tool":
                    start += 1
                return cls(messages, summary, start, name)
        # The history was rewritten, so the summary may tell of things that have been taken back.
        return cls(messages, None, 0, f"after:{name}")

    def to_send(self) -> list[AnyMessage]:
        recent = self.messages[self.start :]
        if self.prefix is not None:
            recent = drop_stale_thinking(recent, NOTE, self.prefix)
        if self.summary is None:
            return recent
        old = self.messages[: self.start]
        instructions = [message for message in old if message.type == "system"]
        request = self.summary["request"]
        unfinished = [message for message in old if message.id == request] if request else []
        return [*instructions, _as_message(self.summary), *unfinished, *recent]

    def cut(self, keep: Keep) -> int:
        """Where the messages to keep begin: never between a tool call and its results.

        The newest message, or call with its results, always stays, since the model has not read it.
        """
        unit, amount = keep
        cut, size, wants_call = len(self.messages), 0, False
        for index in range(len(self.messages) - 1, self.start - 1, -1):
            message = self.messages[index]
            size += 1 if unit == "messages" else count_message(message)
            wants_call = message.type == "tool" or (wants_call and message.type != "ai")
            if wants_call:
                continue
            if unit == "tokens" and size > amount and cut < len(self.messages):
                return cut
            if unit == "messages" and size >= amount:
                return index
            cut = index
        return self.start

    def before(self, cut: int) -> list[AnyMessage]:
        """What a new summary would take in. System messages are instructions, and stay as they are."""
        return [message for message in self.messages[self.start : cut] if message.type != "system"]


def _as_message(summary: Summary) -> HumanMessage:
    text = f"{_INTRODUCTION}\n\n{summary['text']}"
    if summary["placeholders"]:
        text += (
            "\n\nThese placeholders also came up, in this order, and still work. "
            f"Ask or look up whose one is rather than guess: {' '.join(summary['placeholders'])}"
        )
    return HumanMessage(
        text, id=f"summary-{summary['through']}", additional_kwargs={"lc_source": "summarization"}
    )
