"""OpenAI's Responses API, after `openai.types.responses`. Ids name what one account has stored."""

from tests.providers.protocols import chat_completions
from tests.providers.protocols.script import new_id, pieces, require, require_pairs, server_sent_event

ID_HEADER = "x-request-id"
CLOSING_EVENTS = 3
encode, tools, error = server_sent_event, chat_completions.tools, chat_completions.error

_CODES = {400: "invalid_image", 401: "invalid_api_key", 429: "rate_limit_exceeded"}


def check(request):
    items, steps = request.body["input"], []
    require(len(tools(request.body)) <= 128, "Invalid 'tools': array too long.")
    require('"cache_control"' not in request.text, "Unknown parameter: cache_control")
    if previous := request.body.get("previous_response_id"):
        require(previous in request.stored, f"Previous response with id '{previous}' not found.")
        steps += [("call", call_id) for call_id in request.stored[previous]]
    ids = [item.get("id") for item in items]
    for item, following in zip(items, [*items[1:], {}], strict=True):
        if item_id := item.get("id"):
            require(item_id in request.stored, f"Item with id '{item_id}' not found.")
            require(request.stored[item_id] in (None, *ids), f"Item '{item_id}' lacks its 'reasoning' item.")
        if item["type"] == "reasoning":
            require(following.get("id"), "A 'reasoning' item lacks its required following item.")
        elif item["type"] == "function_call":
            steps.append(("call", item["call_id"]))
        elif item["type"] == "function_call_output":
            steps.append(("result", item["call_id"]))
        elif item["type"] == "message":
            steps.append(("message", None))
    require_pairs(steps, 64)


def failed(code, message):
    """The fields of a response that has the status 200, and has failed."""
    return {"status": "failed", "error": {"code": code, "message": message}}


def stream_error(fault):
    fields = failed(fault.type or _CODES.get(fault.status, "server_error"), fault.message)
    return {"type": "response.failed", "sequence_number": 0, "response": _response("", [], fields)}


def _response(model, output, fields):
    fixed = {"object": "response", "created_at": 0, "parallel_tool_calls": True, "tool_choice": "auto"}
    return {"id": new_id("resp"), "model": model, "output": output, "tools": [], **fixed, **fields}


def whole(reply, request):
    thought = {
        "type": "reasoning",
        "id": new_id("rs"),
        "summary": [{"type": "summary_text", "text": reply.thinking}],
    }
    output = [*([thought] if reply.thinking else []), *reply.blocks]
    if reply.text:
        part = {"type": "output_text", "text": reply.text, "annotations": reply.citations}
        output.append(
            {
                "type": "message",
                "id": new_id("msg"),
                "role": "assistant",
                "status": "completed",
                "content": [part],
            }
        )
    output += [
        {
            "type": "function_call",
            "id": new_id("fc"),
            "call_id": call["id"] or new_id("call"),
            "name": call["name"],
            "arguments": reply.arguments(call),
        }
        for call in reply.calls
    ]
    reason = "content_filter" if reply.refusal else "max_output_tokens" if reply.is_cut else None
    sent, written = reply.usage
    fields = {
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "usage": {
            "input_tokens": sent,
            "output_tokens": written,
            "total_tokens": sent + written,
            "input_tokens_details": {"cached_tokens": reply.cached},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }
    response = _response(request.model, output, fields | reply.fields)
    request.stored[response["id"]] = [item["call_id"] for item in output if "call_id" in item]
    request.stored.update({item["id"]: thought["id"] if reply.thinking else None for item in output})
    return response


def stream(reply, request):
    response = whole(reply, request)
    yield {"type": "response.created", "response": {**response, "output": [], "status": "in_progress"}}
    for index, item in enumerate(response["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {key: type(item[key])() for key in ("summary", "content", "arguments") if key in item}
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        if item["type"] == "reasoning":
            yield {"type": "response.reasoning_summary_part.added", **at, "summary_index": 0}
            yield {
                "type": "response.reasoning_summary_text.delta",
                **at,
                "summary_index": 0,
                "delta": reply.thinking,
            }
        elif item["type"] == "function_call":
            for piece in pieces(item["arguments"], 8):
                yield {"type": "response.function_call_arguments.delta", **at, "delta": piece}
        elif item["type"] == "message":
            at["content_index"] = 0
            yield from ({"type": "response.output_text.delta", **at, "delta": p} for p in pieces(reply.text))
            for citation in reply.citations:
                yield {"type": "response.output_text.annotation.added", **at, "annotation": citation}
            yield {"type": "response.output_text.done", **at, "text": reply.text}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}
