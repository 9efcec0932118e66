"""What a test tells the server to answer, and what the protocols share."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from uuid import uuid4

REQUEST_ID = "req_0123abcd"


@dataclass
class Reply:
    """An answer. `delay` passes before it, and `drip` between the pieces of its body, in seconds.

    With `is_cut`, it stops at the token limit, in the last call's arguments if there is one. With
    `is_malformed`, those arguments are no JSON. `blocks` go before the text and `fields` into the
    response, both in the provider's own format.
    """

    text: str = ""
    calls: list = field(default_factory=list)
    thinking: str = ""
    refusal: bool = False
    is_cut: bool = False
    is_malformed: bool = False
    usage: tuple = (10, 5)
    cached: int = 0
    blocks: list = field(default_factory=list)
    citations: list = field(default_factory=list)
    fields: dict = field(default_factory=dict)
    delay: float = 0
    drip: float = 0

    def arguments(self, call):
        """A call's arguments as JSON text. Where they break off, 120000 has become 12."""
        text = json.dumps(call["args"], ensure_ascii=False)
        return text[:-5] if (self.is_cut or self.is_malformed) and call is self.calls[-1] else text


@dataclass
class Fault:
    """An error; with no status, a dropped connection. A stream first sends the text `after`, if any.

    With `is_silent`, a stream that breaks off is closed as if it were complete, as a proxy may do.
    `body` takes the place of the provider's usual one.
    """

    status: int | None = None
    type: str | None = None
    message: str = "The provider's own error text."
    headers: dict = field(default_factory=dict)
    after: str | None = None
    is_silent: bool = False
    body: dict | None = None


class Rejected(Exception):
    """The provider would answer 400."""


def require(condition, problem):
    if not condition:
        raise Rejected(problem)


def require_pairs(steps, longest_id):
    """Check a history of `("call", id)`, `("result", id)` and `(role, None)`, which begins a new message."""
    seen, waiting = set(), set()
    for kind, call_id in [*steps, ("end", None)]:
        if kind == "call":
            require(call_id not in seen, f"Tool call ids must be unique: {call_id}")
            require(0 < len(call_id) <= longest_id, f"Tool call id is too long: {call_id}")
            seen.add(call_id)
            waiting.add(call_id)
        elif kind == "result":
            require(call_id in waiting, f"A tool result has no call: {call_id}")
            waiting.remove(call_id)
        else:
            require(not waiting, f"Tool calls without results: {sorted(waiting)}")


def sign(*parts):
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def new_id(prefix):
    return f"{prefix}_{uuid4().hex[:24]}"


def pieces(text, size=4):
    return [text[start : start + size] for start in range(0, len(text), size)]


def server_sent_event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()
