"""The Gemini API's `generateContent`, after `google.genai.types`."""

import json

from tests.providers.protocols.script import pieces, require, sign

STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}
ID_HEADER = None
CLOSING_EVENTS = 1

_UNSIGNED = (None, "skip_thought_signature_validator")


def tools(body):
    return [
        function["name"]
        for tool in body.get("tools", [])
        for function in tool.get("functionDeclarations", [])
    ]


def check(request):
    waiting = []
    for content in request.body["contents"]:
        parts = content.get("parts", [])
        require(any(part.get("text", ".") for part in parts), "contents.parts must not be empty.")
        answers = [part["functionResponse"]["name"] for part in parts if "functionResponse" in part]
        require(answers == waiting, f"Tool calls without results: {waiting}")
        waiting = [part["functionCall"]["name"] for part in parts if "functionCall" in part]
        for part in parts:
            signed = sign(part.get("functionCall"))
            require(part.get("thoughtSignature") in (*_UNSIGNED, signed), "Corrupted thought signature.")
    require(not waiting, f"Tool calls without results: {waiting}")


def error(fault, *details):
    status = fault.type or STATUSES.get(fault.status, "INTERNAL")
    return {"error": {"code": fault.status, "message": fault.message, "status": status, "details": details}}


stream_error = error


def encode(event):
    # An error in mid-stream is bare JSON.
    return (f"{json.dumps(event)}\n" if "error" in event else f"data: {json.dumps(event)}\n\n").encode()


def whole(reply, request):
    parts = [{"text": reply.thinking, "thought": True}] if reply.thinking else []
    parts += [*reply.blocks, *([{"text": reply.text}] if reply.text else [])]
    for call in () if reply.is_malformed else reply.calls:
        function = {"name": call["name"], "args": {} if reply.is_cut else call["args"]}
        signature = {"thoughtSignature": sign(function)} if reply.thinking else {}
        parts.append({"functionCall": function | ({"id": call["id"]} if call["id"] else {}), **signature})
    endings = {
        "SAFETY": reply.refusal,
        "MALFORMED_FUNCTION_CALL": reply.is_malformed,
        "MAX_TOKENS": reply.is_cut,
    }
    ending = next((name for name, holds in endings.items() if holds), "STOP")
    sent, written = reply.usage
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": ending}],
        "usageMetadata": {
            "promptTokenCount": sent,
            "cachedContentTokenCount": reply.cached,
            "candidatesTokenCount": written,
            "totalTokenCount": sent + written,
        },
        "modelVersion": request.model,
        **reply.fields,
    }


def stream(reply, request):
    response = whole(reply, request)
    for candidate in response["candidates"]:
        for part in candidate["content"]["parts"]:
            for piece in (
                [{**part, "text": text} for text in pieces(part["text"])] if "text" in part else [part]
            ):
                yield {
                    "candidates": [{"content": {"role": "model", "parts": [piece]}}],
                    "modelVersion": request.model,
                }
        candidate["content"]["parts"] = []
    yield response
