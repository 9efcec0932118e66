"""Anthropic's Messages API, after the types in `anthropic.types`."""

import json
import re

from pydantic import TypeAdapter, ValidationError

from tests.providers.protocols.script import new_id, pieces, require, require_pairs, server_sent_event, sign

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
ID_HEADER = "request-id"
CLOSING_EVENTS = 3
encode = server_sent_event


def tools(body):
    return [tool.get("name") for tool in body.get("tools", [])]


def _blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _results(blocks):
    """The words in the results of Anthropic's own tools."""
    return sorted(re.findall(r'"(?:data|title)": "([^"]*)', json.dumps([b.get("content") for b in blocks])))


def _prefix(body, end):
    """What a thinking block is bound to."""
    said = [
        [block.get(key) for key in ("text", "id", "tool_use_id", "content")]
        for message in body["messages"][:end]
        for block in _blocks(message)
        if block["type"] != "thinking"
    ]
    return sign(tools(body), said)


def check(request):
    steps = []
    for index, message in enumerate(request.body["messages"]):
        blocks = _blocks(message)
        require(
            blocks and blocks[-1]["type"] != "thinking", "A message must not be empty, or end in thinking"
        )
        steps += [("assistant", None)] if message["role"] == "assistant" else []
        for position, block in enumerate(blocks):
            if (kind := block["type"]) == "thinking":
                before = _results(blocks[:position])
                signature = sign(block["thinking"], _prefix(request.body, index), before)
                require(block.get("signature") == signature, "Invalid `signature` in `thinking` block")
            elif kind == "tool_use":
                steps.append(("call", block["id"]))
            elif kind == "tool_result":
                steps.append(("result", block["tool_use_id"]))
            elif kind == "text":
                require(block["text"].strip(), "Text content blocks must be non-empty")
                require(block.keys() <= {"type", "text", "citations", "cache_control"}, "Extra inputs")
            elif kind.endswith("_tool_result"):
                require(block["tool_use_id"] in [b.get("id") for b in blocks], "No `server_tool_use` block")
                _require_valid(block)
            else:
                require(kind in ("server_tool_use", "image", "document"), f"Unknown block: {kind}")
    require_pairs(steps, 256)


def _require_valid(block):
    from anthropic.types import MessageParam

    adapter = TypeAdapter(MessageParam)
    try:
        list(adapter.validate_python({"role": "assistant", "content": [block]})["content"])
    except ValidationError:
        require(False, f"Invalid {block['type']}")


def error(fault):
    kind = fault.type or ERROR_TYPES.get(fault.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": fault.message}}


stream_error = error


def whole(reply, request):
    content = list(reply.blocks)
    if reply.thinking:
        before = _results(content)
        signature = sign(reply.thinking, _prefix(request.body, None), before)
        content.append({"type": "thinking", "thinking": reply.thinking, "signature": signature})
    if reply.text:
        content.append(
            {"type": "text", "text": reply.text} | ({"citations": reply.citations} if reply.citations else {})
        )
    content += [
        {
            "type": "tool_use",
            "id": call["id"] or new_id("toolu"),
            "name": call["name"],
            "input": {} if reply.is_cut else call["args"],
        }
        for call in reply.calls
    ]
    ending = "max_tokens" if reply.is_cut else "tool_use" if reply.calls else "end_turn"
    sent, written = reply.usage
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": "refusal" if reply.refusal else ending,
        "usage": {
            "input_tokens": sent - reply.cached,
            "cache_read_input_tokens": reply.cached,
            "output_tokens": written,
        },
        **reply.fields,
    }


def stream(reply, request):
    message, calls = whole(reply, request), iter(reply.calls)
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        empty, deltas = {}, []
        if (kind := block["type"]).endswith("tool_use"):
            text = reply.arguments(next(calls)) if kind == "tool_use" else json.dumps(block["input"])
            empty, deltas = (
                {"input": {}},
                [{"type": "input_json_delta", "partial_json": p} for p in pieces(text)],
            )
        elif kind in ("text", "thinking"):
            empty, deltas = {kind: ""}, [{"type": f"{kind}_delta", kind: p} for p in pieces(block[kind])]
        if kind == "thinking":
            empty["signature"] = ""
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        if "citations" in block:
            empty["citations"] = []
            deltas += [{"type": "citations_delta", "citation": citation} for citation in block["citations"]]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"]},
        "usage": message["usage"],
    }
    yield {"type": "message_stop"}
