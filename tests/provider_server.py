"""A loopback server that speaks each provider's protocol, for tests with the real clients.

    with ProviderServer([Fault(529), tool_call("search", q="天気"), "晴れです"]) as server:
        agent = create_agent(server.anthropic(), [search])
        ...
        assert "天気" in server.requests[-1].text

A script is a list of steps, or one step or function that answers every request. A step is text, a
`tool_call`, a list of them, a `Reply`, a `Fault`, or a function from the `Request` to any of those.
A request that the provider would reject gets a 400, and the reason is kept in `rejections`.
"""

import json
import os
import re
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch
from urllib.parse import unquote

from tests.providers.protocols import anthropic, chat_completions, converse, gemini, responses
from tests.providers.protocols.script import REQUEST_ID, Fault, Rejected, Reply, pieces

__all__ = ["CLIENTS", "HANG", "OVERFLOW", "Fault", "ProviderServer", "Reply"]

CLIENTS = ("anthropic", "openai", "responses", "azure", "bedrock", "gemini")
HANG = Reply("too late", delay=600)
OVERFLOW = Fault(400, message="prompt is too long: 300000 tokens > 200000 maximum")

# Each client's protocol, and the path by which the server knows it.
_ROUTES = {
    "anthropic": (anthropic, "/messages"),
    "responses": (responses, "/responses"),
    "azure": (chat_completions, "/deployments/"),
    "openai": (chat_completions, "/chat/completions"),
    "bedrock": (converse, "/model/(?P<model>.+)/converse"),
    "gemini": (gemini, "/models/(?P<model>.+):"),
}


@dataclass
class Request:
    """What a client sent. `provider` is one of `CLIENTS`, and `stored` is what its API key has stored."""

    provider: str
    model: str
    body: dict
    is_streamed: bool
    stored: dict

    @property
    def protocol(self):
        return _ROUTES[self.provider][0]

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def tools(self):
        return self.protocol.tools(self.body)


class ProviderServer:
    """Follows `script`, which may be replaced at any time, and keeps every request in `requests`."""

    def __init__(self, script="OK"):
        self.script = script
        self.requests = []
        self.rejections = []
        self.stored = defaultdict(dict)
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
        """The variables that point Anthropic's and OpenAI's models, given as strings, at this server."""
        urls = {"ANTHROPIC_BASE_URL": self.url, "OPENAI_BASE_URL": f"{self.url}/v1"}
        return {**urls, "ANTHROPIC_API_KEY": "test", "OPENAI_API_KEY": "test"}

    def anthropic(self, model="claude-sonnet-4-6", **options):
        from langchain_anthropic import ChatAnthropic

        return ChatAnthropic(model=model, base_url=self.url, api_key="test", **options)

    def openai(self, model="gpt-4o-mini", **options):
        from langchain_openai import ChatOpenAI

        options = {"stream_usage": True, "use_responses_api": False, "api_key": "test", **options}
        return ChatOpenAI(model=model, base_url=f"{self.url}/v1", **options)

    def responses(self, model="gpt-5", **options):
        return self.openai(model, use_responses_api=True, **options)

    def azure(self, model="gpt-4o", **options):
        from langchain_openai import AzureChatOpenAI

        options = {
            "azure_deployment": "chat",
            "api_version": "2025-04-01-preview",
            "stream_usage": True,
            **options,
        }
        return AzureChatOpenAI(model=model, azure_endpoint=self.url, api_key="azure-test", **options)

    def bedrock(self, model="jp.anthropic.claude-sonnet-4-6", **options):
        from langchain_aws import ChatBedrockConverse

        access = {
            "aws_access_key_id": "test",
            "aws_secret_access_key": "test",
            "region_name": "ap-northeast-1",
        }
        with patch.dict(os.environ, AWS_EC2_METADATA_DISABLED="true"):
            return ChatBedrockConverse(model=model, endpoint_url=self.url, **access, **options)

    def gemini(self, model="gemini-2.5-flash", **options):
        from langchain_google_genai import ChatGoogleGenerativeAI

        return ChatGoogleGenerativeAI(
            model=model, base_url=self.url, api_key="test", vertexai=False, **options
        )

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            try:
                request.text.encode()
                request.protocol.check(request)
            except (Rejected, UnicodeEncodeError) as problem:
                self.rejections.append(str(problem))
                return Fault(400, message=str(problem))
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
        path, owner = unquote(self.path), self.server.owner
        provider, found = next(
            (name, m) for name, (_, route) in _ROUTES.items() if (m := re.search(route, path))
        )
        model = found.groupdict().get("model") or body.get("model") or "gpt-4o"
        stored = (
            owner.stored[self.headers["api-key"] or self.headers["authorization"]]
            if provider == "responses"
            else {}
        )
        request = Request(provider, model, body, bool(body.get("stream")) or "stream" in path, stored)
        self.close_connection = True
        with suppress(ConnectionError):
            self.respond(request, owner.answer(request))

    def respond(self, request, step):
        protocol = request.protocol
        headers = {protocol.ID_HEADER: REQUEST_ID} if protocol.ID_HEADER else {}
        events = {"content-type": "text/event-stream", **headers}
        if isinstance(step, Reply):
            if self.server.owner.closing.wait(step.delay):
                return
            if request.is_streamed:
                self.send(200, map(protocol.encode, protocol.stream(step, request)), events, drip=step.drip)
            else:
                text = json.dumps(protocol.whole(step, request)).encode()
                self.send(200, pieces(text, 8) if step.drip else [text], headers, drip=step.drip)
        elif request.is_streamed and step.after is not None:
            sent = list(protocol.stream(Reply(step.after), request))[: -protocol.CLOSING_EVENTS]
            sent += [step.body or protocol.stream_error(step)] if step.status else []
            self.send(200, map(protocol.encode, sent), events, complete=bool(step.status) or step.is_silent)
        elif step.status:
            self.send(
                step.status, [json.dumps(step.body or protocol.error(step)).encode()], headers | step.headers
            )

    def send(self, status, parts, headers, *, drip=0, complete=True):
        self.send_response(status)
        fixed = {"content-type": "application/json", "transfer-encoding": "chunked", "connection": "close"}
        for name, value in (fixed | headers).items():
            self.send_header(name, value)
        self.end_headers()
        for part in parts:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
            if drip and self.server.owner.closing.wait(drip):
                return
        if complete:
            self.wfile.write(b"0\r\n\r\n")
