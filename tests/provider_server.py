"""A loopback server that speaks the Anthropic and OpenAI protocols, for tests with the real clients.

    with ProviderServer([Fault(529), tool_call("search", q="天気"), "晴れです"]) as server:
        agent = create_agent(server.anthropic(), [search])
        ...
        assert "天気" in server.requests[-1].text

A script is a list of steps, or one step or function that answers every request. A step is text, a
`tool_call`, a list of them, a `Reply`, a `Fault`, or a function from the `Request` to any of those.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass
class Reply:
    """An answer. `delay` passes before it, and `drip` between the pieces of its body, in seconds."""

    text: str = ""
    calls: list = field(default_factory=list)
    thinking: str = ""
    refusal: bool = False
    usage: tuple = (10, 5)
    delay: float = 0
    drip: float = 0


@dataclass
class Fault:
    """An error; with no status, a dropped connection. A stream first sends the text `after`, if any.

    With `is_silent`, a stream that breaks off is closed as if it were complete, as a proxy may do.
    """

    status: int | None = None
    type: str | None = None
    message: str = "The provider's own error text."
    headers: dict = field(default_factory=dict)
    after: str | None = None
    is_silent: bool = False

    def body(self):
        kind = self.type or ERROR_TYPES.get(self.status, "api_error")
        return {"type": "error", "error": {"type": kind, "code": kind, "message": self.message}}


HANG = Reply("too late", delay=600)
OVERFLOW = Fault(400, message="prompt is too long: 300000 tokens > 200000 maximum")


@dataclass
class Request:
    """What a client sent. `provider` is `anthropic` or `openai`."""

    provider: str
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def tools(self):
        return [tool.get("function", tool).get("name") for tool in self.body.get("tools", [])]

    def problem(self):
        """Why a provider would answer 400: a call with no result, or another provider's content."""
        waiting = set()
        for message in self.body["messages"]:
            blocks = message["content"] if isinstance(message.get("content"), list) else []
            waiting -= {message.get("tool_call_id"), *(block.get("tool_use_id") for block in blocks)}
            if waiting and message["role"] != "tool":
                break
            waiting |= {call["id"] for call in message.get("tool_calls", [])}
            waiting |= {block["id"] for block in blocks if block["type"] == "tool_use"}
            kinds = {block["type"] for block in blocks}
            if self.provider == "openai" and (foreign := kinds - {"text", "image_url", "file", "refusal"}):
                return f"Unknown content blocks: {sorted(foreign)}"
        if self.provider == "openai" and '"cache_control"' in self.text:
            return "Unknown parameter: cache_control"
        return f"Tool calls without results: {sorted(waiting)}" if waiting else None


class ProviderServer:
    """Follows `script`, which may be replaced at any time, and keeps every request in `requests`."""

    def __init__(self, script="OK"):
        self.script = script
        self.requests = []
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    @property
    def env(self):
        """The variables that point models given as strings at this server."""
        urls = {"ANTHROPIC_BASE_URL": self.url, "OPENAI_BASE_URL": f"{self.url}/v1"}
        return {**urls, "ANTHROPIC_API_KEY": "test", "OPENAI_API_KEY": "test"}

    def anthropic(self, model="claude-sonnet-4-6", **options):
        from langchain_anthropic import ChatAnthropic

        return ChatAnthropic(model=model, base_url=self.url, api_key="test", **options)

    def openai(self, model="gpt-4o-mini", **options):
        from langchain_openai import ChatOpenAI

        options = {"stream_usage": True, "use_responses_api": False, **options}
        return ChatOpenAI(model=model, base_url=f"{self.url}/v1", api_key="test", **options)

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            if problem := request.problem():
                return Fault(400, message=problem)
            step = self.script
            if isinstance(step, list):
                step, *self.script = step or [Fault(400, message="The script has run out.")]
        step = step(request) if callable(step) else step
        if isinstance(step, dict | list):
            return Reply(calls=step if isinstance(step, list) else [step])
        return Reply(step) if isinstance(step, str) else step


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    # Every connection is closed after its reply: the clients share pools between event loops.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request("anthropic" if "/messages" in self.path else "openai", body)
        self.close_connection = True
        with suppress(ConnectionError):
            self.respond(request, self.server.owner.answer(request))

    def respond(self, request, step):
        whole, stream = PROTOCOLS[request.provider]
        model, streaming = request.body["model"], request.body.get("stream")
        if isinstance(step, Reply):
            if self.server.owner.closing.wait(step.delay):
                return
            if streaming:
                self.send(200, map(_event, stream(step, model)), drip=step.drip, stream=True)
            else:
                text = json.dumps(whole(step, model))
                self.send(200, _pieces(text, 8) if step.drip else [text], drip=step.drip)
        elif streaming and step.after is not None:
            events = list(stream(Reply(step.after), model))[: -3 if request.provider == "anthropic" else -2]
            events += [step.body()] if step.status else []
            self.send(200, map(_event, events), stream=True, complete=bool(step.status) or step.is_silent)
        elif step.status:
            self.send(step.status, [json.dumps(step.body())], headers=step.headers)

    def send(self, status, pieces, *, headers=None, drip=0, stream=False, complete=True):
        self.send_response(status)
        kind = "text/event-stream" if stream else "application/json"
        fixed = {"content-type": kind, "transfer-encoding": "chunked", "connection": "close"}
        for name, value in (fixed | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece.encode()))
            if drip and self.server.owner.closing.wait(drip):
                return
        if complete:
            self.wfile.write(b"0\r\n\r\n")


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def _pieces(text, size=4):
    return [text[start : start + size] for start in range(0, len(text), size)]


def _id(prefix):
    return f"{prefix}_{uuid4().hex[:16]}"


def _anthropic_whole(reply, model):
    content = [{"type": "thinking", "thinking": reply.thinking, "signature": "sig"}] if reply.thinking else []
    content += [{"type": "text", "text": reply.text}] if reply.text else []
    content += [
        {"type": "tool_use", "id": call["id"] or _id("toolu"), "name": call["name"], "input": call["args"]}
        for call in reply.calls
    ]
    return {
        "id": _id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": "refusal" if reply.refusal else "tool_use" if reply.calls else "end_turn",
        "usage": {"input_tokens": reply.usage[0], "output_tokens": reply.usage[1]},
    }


def _anthropic_stream(reply, model):
    message = _anthropic_whole(reply, model)
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if (kind := block["type"]) == "tool_use":
            empty = {"input": {}}
            deltas = [
                {"type": "input_json_delta", "partial_json": p} for p in _pieces(json.dumps(block["input"]))
            ]
        else:
            empty = {kind: ""}
            deltas = [{"type": f"{kind}_delta", kind: piece} for piece in _pieces(block[kind])]
        if kind == "thinking":
            empty["signature"] = ""
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"]},
        "usage": message["usage"],
    }
    yield {"type": "message_stop"}


def _openai_whole(reply, model):
    message = {"role": "assistant", "content": reply.text or None}
    if reply.calls:
        message["tool_calls"] = [
            {
                "id": call["id"] or _id("call"),
                "type": "function",
                "function": {"name": call["name"], "arguments": json.dumps(call["args"])},
            }
            for call in reply.calls
        ]
    ending = "content_filter" if reply.refusal else "tool_calls" if reply.calls else "stop"
    sent, written = reply.usage
    return {
        "id": _id("chatcmpl"),
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written},
    }


def _openai_stream(reply, model):
    whole = _openai_whole(reply, model)
    [choice] = whole["choices"]
    base = {**whole, "object": "chat.completion.chunk", "usage": None}
    deltas = [{"role": "assistant", "content": ""}, *({"content": piece} for piece in _pieces(reply.text))]
    calls = choice["message"].get("tool_calls", [])
    deltas += [{"tool_calls": [{**call, "index": index}]} for index, call in enumerate(calls)]
    yield from ({**base, "choices": [{"index": 0, "delta": delta}]} for delta in deltas)
    yield {**base, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield {**base, "choices": [], "usage": whole["usage"]}


PROTOCOLS = {"anthropic": (_anthropic_whole, _anthropic_stream), "openai": (_openai_whole, _openai_stream)}
