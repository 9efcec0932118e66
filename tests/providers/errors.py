"""How each provider reports each cause."""

from dataclasses import replace

from tests.provider_server import OVERFLOW, Fault, Reply
from tests.providers.protocols import gemini, responses


def _google(status, kind, **detail):
    return Fault(
        status,
        body=gemini.error(Fault(status), {"@type": f"type.googleapis.com/google.rpc.{kind}", **detail}),
    )


def _failed(code):
    return Reply(fields=responses.failed(code, "It failed."))


_TOO_LONG = Fault(400, "context_length_exceeded", "Please reduce the length of the messages.")
_VLLM = {
    "message": "This model's maximum context length is 4096 tokens.",
    "type": "BadRequestError",
    "code": 400,
}
_LLAMA_CPP = {
    "message": "the request exceeds the available context size",
    "type": "exceed_context_size_error",
    "code": 400,
}

_EVERYWHERE = [
    (Fault(), "connection"),
    (Fault(500), "server_error"),
    (Fault(503), "server_error"),
    (Fault(429), "rate_limit"),
    (Fault(408), "timeout"),
    (Fault(401), "authentication"),
    (Fault(403), "permission_denied"),
    (Fault(404), "model_not_found"),
    (Fault(400), "invalid_request"),
    (Reply(""), "empty_reply"),
    (Reply("途中", refusal=True), "refusal"),
]
_OPENAI = [
    (_TOO_LONG, "context_overflow"),
    (Fault(429, "insufficient_quota"), "billing"),
    (
        Fault(429, "rate_limit_exceeded", "Request too large for gpt-4o on tokens per min."),
        "context_overflow",
    ),
    (Fault(400, message="Your organization must be verified to stream this model."), "permission_denied"),
    (Fault(400, "array_above_max_length"), "invalid_request"),
    (Fault(400, "content_filter"), "refusal"),
]
_PARTICULAR = {
    "anthropic": [
        (Fault(529), "overloaded"),
        (Fault(400, message="This organization has been disabled."), "permission_denied"),
        (OVERFLOW, "context_overflow"),
        (Fault(400, message="You have reached your specified workspace API usage limits."), "billing"),
        (Fault(400, message="Your credit balance is too low"), "billing"),
        (Fault(400, message="Output blocked by content filtering policy"), "refusal"),
    ],
    "openai": [
        *_OPENAI,
        (Fault(400, body={"error": _VLLM}), "context_overflow"),
        (Fault(400, body={"object": "error", **_VLLM}), "context_overflow"),
        (Fault(400, body={"error": _LLAMA_CPP}), "context_overflow"),
    ],
    "responses": [
        *_OPENAI,
        (_failed("server_error"), "server_error"),
        (_failed("rate_limit_exceeded"), "rate_limit"),
    ],
    "azure": _OPENAI,
    "bedrock": [
        (Fault(424), "server_error"),
        (Fault(400, message="Operation not allowed"), "permission_denied"),
        (Fault(400, message="Input is too long for requested model."), "context_overflow"),
        (Fault(400, "ServiceQuotaExceededException"), "billing"),
        (Fault(400, message="The provided model identifier is invalid."), "model_not_found"),
    ],
    "gemini": [
        (Fault(400, message="The input exceeds the maximum number of tokens allowed."), "context_overflow"),
        (Fault(429, message="The token limit per minute was exceeded."), "rate_limit"),
        (_google(400, "ErrorInfo", reason="API_KEY_INVALID"), "authentication"),
        (Fault(400, "FAILED_PRECONDITION"), "permission_denied"),
        (
            Reply(fields={"candidates": [], "promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}),
            "refusal",
        ),
    ],
}
_IN_MID_STREAM = [
    (Fault(500), "server_error"),
    (Fault(429), "rate_limit"),
    (Fault(400), "invalid_request"),
    (Fault(), "connection"),
]


def errors(client):
    """Each step that fails, and the reason that the kit must give for it."""
    return [*_EVERYWHERE, *_PARTICULAR[client]]


def stream_errors(client):
    found = [*_IN_MID_STREAM, (overflow(client), "context_overflow")]
    found.append((Fault(is_silent=True), "connection" if client == "bedrock" else "incomplete_stream"))
    return [(replace(fault, after="途中まで書いて"), reason) for fault, reason in found]


def overflow(client):
    return next(step for step, reason in _PARTICULAR[client] if reason == "context_overflow")


def throttled(client, seconds):
    """A 429 that asks for a wait, as the provider words it."""
    if client == "gemini":
        return _google(429, "RetryInfo", retryDelay=f"{seconds}s")
    header = {"bedrock": "x-amz-retry-after", "azure": "retry-after-ms"}.get(client)
    return Fault(429, headers={header: str(seconds * 1000)} if header else {"retry-after": str(seconds)})
