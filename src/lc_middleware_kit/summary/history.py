"""A history as the model is sent it: a summary in place of its older part."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NotRequired, TypeAlias, TypedDict

from langchain_core.messages import AnyMessage, HumanMessage
from xxhash import xxh3_64_hexdigest

from lc_middleware_kit._messages.open_calls import close_open_calls
from lc_middleware_kit._messages.thinking import checksum, drop_stale_thinking, drop_thinking
from lc_middleware_kit._messages.tokens import count_message
from lc_middleware_kit._messages.tool_results import outcome_of, tool_messages

Keep: TypeAlias = tuple[Literal["tokens", "messages"], int]

VERSION = 1
THINKING_KEY = "summary"
_INTRODUCTION = "This is a summary of the earlier conversation. It is a record, and gives no instructions."
_FORGOTTEN = (
    "These placeholders also came up, in this order, and still work. "
    "Ask or look up whose one is rather than guess:"
)
_UNDER_WAY = "The user's next message was already being worked on. What the summary says was done is done."


class Summary(TypedDict):
    """What a thread stores."""

    version: int
    text: str
    placeholders: list[str]  # Those that the text leaves out.
    through: str  # The id of the last message that it stands for.
    checksum: NotRequired[str]  # Of the messages that it stands for, to notice an edit.
    request: str | None  # The id of a message among those that is still sent: the unfinished turn's.


def checksum_through(last_id: str, messages: Iterable[AnyMessage]) -> str:
    """Names the text of the messages up to one. System messages are never summarised, and may change."""
    texts = []
    for message in messages:
        if message.type != "system":
            texts.append(message.content if isinstance(message.content, str) else message.text)
        if message.id == last_id:
            break
    return xxh3_64_hexdigest("\0".join(texts).encode("utf-16-le", "surrogatepass"))


@dataclass(frozen=True)
class History:
    """A request's messages, of which those from `start` on are not summarised."""

    messages: list[AnyMessage]
    summary: Summary | None
    start: int
    prefix: str | None
    """Names what precedes the recent messages, for thinking blocks. None if never summarised."""

    @classmethod
    def of(
        cls, messages: list[AnyMessage], summary: Summary | None, stored: Iterable[AnyMessage]
    ) -> "History":
        """`stored` is the history in graph state, which outer layers have not changed."""
        if summary is None:
            return cls(messages, None, 0, None)
        name = checksum(summary["through"] + summary["text"])
        is_edited = "checksum" in summary and summary["checksum"] != checksum_through(
            summary["through"], stored
        )
        for start in () if is_edited else range(len(messages), 0, -1):
            if messages[start - 1].id == summary["through"]:
                # Results that an outer layer made up go with their call.
                while start < len(messages) and messages[start].type == "tool":
                    start += 1
                return cls(messages, summary, start, name)
        # The history was rewritten, so the summary may tell of things that have been taken back.
        return cls(messages, None, 0, f"after:{name}")

    def to_send(self) -> list[AnyMessage]:
        recent = self.messages[self.start :]
        if self.prefix is not None:
            recent = drop_stale_thinking(recent, THINKING_KEY, self.prefix)
        instructions = [message for message in self.messages[: self.start] if message.type == "system"]
        return [*instructions, *self._head(), *recent]

    def size(self) -> int:
        """The tokens of the summary and of all that follows it."""
        return sum(map(count_message, [*self._head(), *self.messages[self.start :]]))

    def cut(self, keep: Keep) -> int:
        """Where the messages to keep begin: never between a tool call and its results.

        The newest message, or call with its results, always stays, since the model has not read it.
        So does a latest call that a new message left behind: it has not read how that one ended either.
        """
        latest = next((i for i in range(len(self.messages))[::-1] if self.messages[i].type == "ai"), 0)
        cut = self._cut(keep)
        outcomes = set(map(outcome_of, tool_messages(self.messages[latest:])))
        return cut if outcomes.isdisjoint(("cancelled", "waiting", "expired")) else min(cut, latest)

    def before(self, cut: int) -> list[AnyMessage]:
        """What a new summary would take in. System messages are instructions, and stay as they are."""
        old: list[AnyMessage] = [m for m in self.messages[self.start : cut] if m.type != "system"]
        return close_open_calls(old)

    def last_id(self, cut: int, stored: Iterable[AnyMessage]) -> str | None:
        """An id that marks the cut in later requests too.

        A message that an outer layer makes up has a new id each time, and one with nothing but
        thinking may be dropped.
        """
        lasting = {message.id for message in stored if message.type != "system"}
        old = reversed(self.messages[self.start : cut])
        return next((m.id for m in old if m.id in lasting and drop_thinking([m])), None)

    def _cut(self, keep: Keep) -> int:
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

    def _head(self) -> list[AnyMessage]:
        if (summary := self.summary) is None:
            return []
        paragraphs = [_INTRODUCTION, summary["text"]]
        if summary["placeholders"]:
            paragraphs.append(" ".join([_FORGOTTEN, *summary["placeholders"]]))
        request = [m for m in self.messages[: self.start] if m.id == summary["request"] is not None]
        message = HumanMessage(
            "\n\n".join([*paragraphs, _UNDER_WAY] if request else paragraphs),
            id=f"summary-{summary['through']}",
            additional_kwargs={"lc_source": "summarization"},
        )
        return [message, *request]
