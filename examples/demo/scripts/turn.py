"""Reads the current turn out of a request."""

import json
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from lc_middleware_kit.testing import ModelCall

from ..placeholders import placeholders_in

PLEASE = (
    r"(?:おいて)?(?:ください|下さい|くれ(?:る|ますか|ない)?|もらえ(?:る|ますか)|[ほ欲]しい|ね)?[\s。.!?]*$"
)
"""What may follow the verb of a request."""


def words(text: str) -> list[str]:
    """The runs of kanji and of katakana, which carry a request's meaning."""
    return re.findall("[一-鿿々]+|[ァ-ヶ][ァ-ヶー]*", text)


@dataclass(frozen=True)
class Step:
    """A tool call, and the text that came back."""

    tool: str
    args: dict[str, Any]
    text: str

    @property
    def data(self) -> dict[str, Any]:
        """The tool's answer, or nothing if middleware answered in its place."""
        try:
            return json.loads(self.text.rpartition("\n")[2])  # An edited call has a notice on the line above.
        except ValueError:
            return {}


@dataclass(frozen=True)
class Turn:
    """What the user asked last, the steps taken since, and the steps of earlier turns."""

    request: str
    steps: list[Step]
    earlier: list[Step]

    @classmethod
    def of(cls, call: ModelCall) -> "Turn":
        request, steps, earlier, asked = "", [], [], {}
        for message in call.messages:
            if message.type == "human":
                request, steps, earlier = unicodedata.normalize("NFKC", message.text), [], earlier + steps
            elif message.type == "ai":
                asked = {made["id"]: made for made in message.tool_calls}
            elif message.type == "tool":
                made = asked[message.tool_call_id]
                steps.append(Step(made["name"], made["args"], message.text))
        return cls(request, steps, earlier)

    def says(self, pattern: str) -> str:
        """The first match in the request, or ""."""
        match = re.search(pattern, self.request, re.IGNORECASE)
        return match[0] if match else ""

    @property
    def forbids(self) -> bool:
        """Whether the request says not to do something."""
        return bool(self.says("ないで|なくて|ずに|不要|[いや要]らない|やめて|以外"))

    def placeholders(self, pii_type: str) -> list[str]:
        return placeholders_in(self.request, pii_type)

    def mentions(self, text: str) -> int:
        """How many of a text's words are in the request."""
        return sum(
            word in self.request for word in set(re.findall(r"[一-鿿]{2,}|[ァ-ヶー]{2,}|[雨傘]|打ち合", text))
        )

    def used(self, tool: str) -> list[Step]:
        return [step for step in self.steps if step.tool == tool]
