"""Amazon Bedrock's Converse API, after botocore's service model for `bedrock-runtime`."""

import json
import re
import struct
from zlib import crc32

from tests.providers.protocols.script import new_id, pieces, require, require_pairs, sign

ERROR_TYPES = {
    400: "ValidationException",
    401: "UnrecognizedClientException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    408: "ModelTimeoutException",
    424: "ModelErrorException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}
ID_HEADER = "x-amzn-requestid"
CLOSING_EVENTS = 3


def tools(body):
    return [tool["toolSpec"]["name"] for tool in body.get("toolConfig", {}).get("tools", [])]


def _prefix(body, end):
    """What a reasoning block is bound to."""
    blocks = (block for message in body["messages"][:end] for block in message["content"])
    return sign(
        tools(body),
        [block for block in blocks if block.keys().isdisjoint(("reasoningContent", "cachePoint"))],
    )


def check(request):
    steps = []
    for index, message in enumerate(request.body["messages"]):
        require(message["role"] == ("user", "assistant")[index % 2], "Roles must alternate, from user.")
        steps += [("assistant", None)] if message["role"] == "assistant" else []
        for block in message["content"]:
            if thought := block.get("reasoningContent", {}).get("reasoningText"):
                signature = sign(thought["text"], _prefix(request.body, index))
                require(thought.get("signature") == signature, "Invalid `signature` in `thinking` block")
            elif call := block.get("toolUse"):
                require(
                    re.fullmatch(r"[\w-]+", call["toolUseId"]), "tool_use.id: String should match pattern"
                )
                steps.append(("call", call["toolUseId"]))
            elif result := block.get("toolResult"):
                steps.append(("result", result["toolUseId"]))
            else:
                require(block.get("text", ".").strip(), "The text field is blank.")
    require_pairs(steps, 64)


def error(fault):
    return {
        "__type": fault.type or ERROR_TYPES.get(fault.status, "InternalServerException"),
        "message": fault.message,
    }


def stream_error(fault):
    name = error(fault)["__type"]
    return {name[0].lower() + name[1:]: {"message": fault.message}}


def encode(event):
    """One message of an `application/vnd.amazon.eventstream`."""
    [(name, payload)] = event.items()
    kind = "exception" if name.endswith("Exception") else "event"
    fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
    headers = b"".join(
        struct.pack("B", len(key)) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", len(headers) + len(body) + 16, len(headers))
    message = prelude + struct.pack(">I", crc32(prelude)) + headers + body
    return message + struct.pack(">I", crc32(message))


def whole(reply, request):
    thought = {"text": reply.thinking, "signature": sign(reply.thinking, _prefix(request.body, None))}
    content = [{"reasoningContent": {"reasoningText": thought}}] if reply.thinking else []
    content += [{"text": reply.text}] if reply.text else []
    content += [
        {
            "toolUse": {
                "toolUseId": call["id"] or new_id("tooluse"),
                "name": call["name"],
                "input": {} if reply.is_cut else call["args"],
            }
        }
        for call in reply.calls
        if not reply.is_malformed
    ]
    endings = {
        "guardrail_intervened": reply.refusal,
        "malformed_tool_use": reply.is_malformed,
        "max_tokens": reply.is_cut,
        "tool_use": reply.calls,
    }
    sent, written = reply.usage
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": next((name for name, holds in endings.items() if holds), "end_turn"),
        "usage": {
            "inputTokens": sent - reply.cached,
            "cacheReadInputTokens": reply.cached,
            "outputTokens": written,
            "totalTokens": sent + written,
        },
        "metrics": {"latencyMs": 1},
        **reply.fields,
    }


def stream(reply, request):
    response, calls = whole(reply, request), iter(reply.calls)
    yield {"messageStart": {"role": "assistant"}}
    for index, block in enumerate(response.pop("output")["message"]["content"]):
        at = {"contentBlockIndex": index}
        if call := block.get("toolUse"):
            yield {
                "contentBlockStart": {
                    **at,
                    "start": {"toolUse": {key: call[key] for key in ("toolUseId", "name")}},
                }
            }
            deltas = [{"toolUse": {"input": piece}} for piece in pieces(reply.arguments(next(calls)), 8)]
        elif thought := block.get("reasoningContent"):
            deltas = [{"reasoningContent": {key: value}} for key, value in thought["reasoningText"].items()]
        else:
            deltas = [{"text": piece} for piece in pieces(block["text"])]
        yield from ({"contentBlockDelta": {**at, "delta": delta}} for delta in deltas)
        yield {"contentBlockStop": at}
    yield {"messageStop": {"stopReason": response.pop("stopReason")}}
    yield {"metadata": response}
