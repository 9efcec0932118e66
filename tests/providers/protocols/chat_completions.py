"""Chat Completions, as OpenAI and Azure serve it, after `openai.types.chat`."""

from tests.providers.protocols.anthropic import ERROR_TYPES
from tests.providers.protocols.script import new_id, pieces, require, require_pairs, server_sent_event

ID_HEADER = "x-request-id"
CLOSING_EVENTS = 2
encode = server_sent_event


def tools(body):
    return [tool.get("function", tool).get("name") for tool in body.get("tools", [])]


def check(request):
    messages, steps = request.body["messages"], []
    require(len(tools(request.body)) <= 128, "Invalid 'tools': array too long.")
    require('"cache_control"' not in request.text, "Unknown parameter: cache_control")
    # OpenAI itself allows more, but the chat templates of many open models do not.
    require(all(m["role"] != "system" for m in messages[1:]), "System message must be at the beginning.")
    for message in messages:
        blocks = message["content"] if isinstance(message.get("content"), list) else []
        foreign = {block.get("type") for block in blocks} - {"text", "image_url", "file", "refusal"}
        require(not foreign, f"Unknown content blocks: {foreign}")
        require(message.get("content") != [], "Invalid 'content': empty array.")
        steps.append(("result", message["tool_call_id"]) if message["role"] == "tool" else ("message", None))
        steps += [("call", call["id"]) for call in message.get("tool_calls", [])]
    require_pairs(steps, 40)


def error(fault):
    kind = ERROR_TYPES.get(fault.status, "server_error")
    return {"error": {"message": fault.message, "type": kind, "param": None, "code": fault.type}}


stream_error = error


def whole(reply, request):
    message = {"role": "assistant", "content": reply.text or None}
    if reply.calls:
        message["tool_calls"] = [
            {
                "id": call["id"] or new_id("call"),
                "type": "function",
                "function": {"name": call["name"], "arguments": reply.arguments(call)},
            }
            for call in reply.calls
        ]
    ending = "length" if reply.is_cut else "tool_calls" if reply.calls else "stop"
    sent, written = reply.usage
    return {
        "id": new_id("chatcmpl"),
        "object": "chat.completion",
        "created": 0,
        "model": request.model,
        "choices": [
            {"index": 0, "message": message, "finish_reason": "content_filter" if reply.refusal else ending}
        ],
        "usage": {
            "prompt_tokens": sent,
            "completion_tokens": written,
            "total_tokens": sent + written,
            "prompt_tokens_details": {"cached_tokens": reply.cached},
        },
        **reply.fields,
    }


def stream(reply, request):
    response = whole(reply, request)
    [choice] = response["choices"]
    base = {**response, "object": "chat.completion.chunk", "usage": None}
    deltas = [{"role": "assistant", "content": ""}, *({"content": piece} for piece in pieces(reply.text))]
    for index, call in enumerate(choice["message"].get("tool_calls", [])):
        function = call["function"]
        deltas.append({"tool_calls": [{**call, "index": index, "function": {**function, "arguments": ""}}]})
        deltas += [
            {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
            for piece in pieces(function["arguments"], 8)
        ]
    yield from ({**base, "choices": [{"index": 0, "delta": delta}]} for delta in deltas)
    yield {**base, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield {**base, "choices": [], "usage": response["usage"]}
