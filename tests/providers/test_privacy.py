"""Results of a provider's own tools, and citations, under the guard."""

import base64
import json

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from lc_middleware_kit import PIIGuardMiddleware, conversation, protect
from tests.provider_server import Reply

ADDRESS = "rin@example.com"
PAGE = f"お問い合わせは {ADDRESS} まで"
# Opaque to us, and with what looks like a key and a phone number in it.
SEALED = "EqgfCioIARgBIiQ3+AKIAIOSFODNN7QW2LMPZ/09038472915/YTAwMjY1Mi1mZjM5LTQ1NGUtODgxNC1kNjNjNTk1ZWI3Y2Y="


def anthropic_tool(name, content):
    return [
        {"type": "server_tool_use", "id": "srvtoolu_01A", "name": name, "input": {"query": "窓口"}},
        {"type": f"{name}_tool_result", "tool_use_id": "srvtoolu_01A", "content": content},
    ]


def fetched(source):
    document = {"type": "document", "source": source, "title": PAGE}
    return anthropic_tool(
        "web_fetch", {"type": "web_fetch_result", "url": "https://example.com/", "content": document}
    )


_FOUND = {"url": "https://example.com/", "title": PAGE}
_PDF = base64.b64encode(b"%PDF-1.4 \xff " + ADDRESS.encode()).decode()
RESULTS = {
    "web page": ("anthropic", fetched({"type": "text", "media_type": "text/plain", "data": PAGE}), []),
    "PDF": ("anthropic", fetched({"type": "base64", "media_type": "application/pdf", "data": _PDF}), []),
    "search": (
        "anthropic",
        anthropic_tool("web_search", [{"type": "web_search_result", "encrypted_content": SEALED, **_FOUND}]),
        [{"type": "web_search_result_location", "encrypted_index": SEALED, "cited_text": PAGE, **_FOUND}],
    ),
    "MCP": (
        "responses",
        [
            {
                "type": "mcp_call",
                "id": "mcp_1",
                "name": "find",
                "server_label": "crm",
                "arguments": "{}",
                "output": PAGE,
            }
        ],
        [],
    ),
    "code": ("gemini", [{"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": PAGE}}], []),
}


def guarded(model):
    tools = [{"type": "web_search_20250305", "name": "web_search"}] if "claude" in model.model else []
    return protect(
        create_agent(model, tools, middleware=[PIIGuardMiddleware()], checkpointer=InMemorySaver())
    )


@pytest.mark.parametrize("output_version", [None, "v1"])
@pytest.mark.parametrize("kind", RESULTS)
def test_a_providers_own_results_are_masked_in_a_form_that_it_accepts(server, turn, kind, output_version):
    client, blocks, citations = RESULTS[kind]
    agent = guarded(server.model(client, **({"output_version": output_version} if output_version else {})))
    server.script = [Reply("見つけました", thinking="考え中", blocks=blocks, citations=citations), "はい"]
    assert [turn(agent, text, "1").message for text in ("窓口は？", "次")] == ["見つけました", "はい"]
    sent = server.requests[1].text
    assert ("お問い合わせは" in sent, ADDRESS in sent, _PDF in sent) == (kind != "PDF", False, False)
    assert sent.count(SEALED) == json.dumps([blocks, citations]).count(SEALED)
    assert ADDRESS not in str(list(agent.checkpointer.list(None)))


def cite(text, words, measure=len):
    start = measure(text.partition(words)[0])
    return {"start_index": start, "end_index": start + measure(words)}


@pytest.mark.parametrize("repeats", [1, 200])
def test_citations_point_at_the_same_words_after_restoring(server, turn, repeats):
    def answer(request):
        placeholder = request.body["input"][-1]["content"]
        text = f"{placeholder} の件です。" * repeats + f"営業は9時から。連絡は {placeholder} へ。"
        spans = [cite(text, "営業は9時から。"), cite(text, f"連絡は {placeholder}")]
        link = {"type": "url_citation", "url": "https://example.com/", "title": "案内"}
        return Reply(text, citations=[link | span for span in spans])

    server.script, agent = answer, guarded(server.model("responses"))
    turn(agent, ADDRESS, "1")
    [block] = conversation(agent, "1")[-1].content
    cited = [block["text"][note["start_index"] : note["end_index"]] for note in block["annotations"]]
    assert cited == ["営業は9時から。", f"連絡は {ADDRESS}"]


def test_geminis_byte_offsets_move_too(server):
    def answer(request):
        text = f"{request.body['contents'][-1]['parts'][0]['text']} の件です。営業は9時から。"
        start, end = cite(text, "営業は9時から。", lambda part: len(part.encode())).values()
        grounding = {"groundingSupports": [{"segment": {"startIndex": start, "endIndex": end}}]}
        content = {"role": "model", "parts": [{"text": text}]}
        return Reply(
            fields={
                "candidates": [{"content": content, "finishReason": "STOP", "groundingMetadata": grounding}]
            }
        )

    server.script, agent = answer, guarded(server.model("gemini"))
    reply = agent.invoke({"messages": [ADDRESS]}, {"configurable": {"thread_id": "1"}})["messages"][-1]
    segment = reply.response_metadata["grounding_metadata"]["grounding_supports"][0]["segment"]
    assert reply.text.encode()[segment["start_index"] : segment["end_index"]].decode() == "営業は9時から。"
