"""Files reach a model as masked text, however they are sent."""

import json
import pickle
import threading
from base64 import encodebytes
from random import Random

import pytest
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool

from lc_middleware_kit import (
    ExecutionLog,
    PIIDetectionError,
    PIIGuardMiddleware,
    UnmaskedRequestError,
    invoke_agent,
    protect,
    scan,
)
from lc_middleware_kit.privacy import attachments
from lc_middleware_kit.privacy.rewriter import Rewriter
from lc_middleware_kit.testing import ScriptedChatModel, tool_call
from tests.files.samples import FILES, UNREADABLE, VALUES, encoded, mail, table
from tests.privacy.agents import echo, guarded, layer, returning

TYPE = "application/octet-stream"


def block(data, **more):
    return {"type": "file", "base64": encoded(data), "mime_type": TYPE, **more}


def url(data):
    return f"data:{TYPE};base64,{encoded(data)}"


BLOCKS = {
    "langchain": block,
    "langchain 0.3": lambda d: {
        "type": "file",
        "source_type": "base64",
        "data": encoded(d),
        "mime_type": TYPE,
    },
    "url": lambda d: {"type": "file", "url": url(d)},
    "openai": lambda d: {"type": "file", "file": {"file_data": url(d), "filename": "a"}},
    "responses": lambda d: {"type": "input_file", "file_data": url(d)},
    "anthropic": lambda d: {
        "type": "document",
        "source": {"type": "base64", "media_type": TYPE, "data": encoded(d)},
    },
    "nested": lambda d: {"type": "document", "source": {"type": "content", "content": [block(d)]}},
    "bedrock": lambda d: {"document": {"format": "csv", "name": "a", "source": {"bytes": d}}},
    "gemini": lambda d: {"type": "media", "mime_type": TYPE, "data": d},
    "inline": lambda d: {"inline_data": {"mime_type": TYPE, "data": encoded(d)}},
    "mcp": lambda d: {"type": "resource", "resource": {"blob": encoded(d), "mimeType": TYPE}},
    "text": lambda d: {"type": "text", "text": f"これを見て {url(d)} お願いします"},
}
RESULTS = {
    "bytes": lambda d: d,
    "bytes in a dict": lambda d: {"file": bytearray(d)},
    "one block": block,
    "blocks": lambda d: [block(d)],
    "data url": url,
    "json": lambda d: json.dumps({"file": url(d)}),
}


def assert_masked(sent):
    sent = str(sent)
    assert "急須" in sent
    assert not [value for value in [*VALUES, "山田", "花子"] if value in sent]


def ask(content, **options):
    agent, model = guarded(echo, **options)
    return invoke_agent(agent, content), model


def seen_from_tool(result, **options):
    agent, model = guarded([tool_call("lookup"), "はい"], [returning(result)], **options)
    invoke_agent(agent, "調べて")
    return model.calls[-1].last


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_masked_and_restored(name, call):
    agent, model = guarded(echo)
    reply = call(invoke_agent, agent, [block(FILES[name])])
    assert_masked(model.calls[0].last.content)
    assert table() in reply.message.replace(",", "\t")


@pytest.mark.parametrize("shape", BLOCKS)
def test_each_shape_of_block(shape):
    assert_masked(ask([BLOCKS[shape](FILES["sjis.csv"])])[1].calls[0].last.content)


@pytest.mark.parametrize("name", ["sjis.csv", "jis.txt", "quoted.eml", "list.xlsx", "list.pdf"])
@pytest.mark.parametrize("shape", RESULTS)
def test_each_shape_of_result(shape, name):
    assert_masked(seen_from_tool(RESULTS[shape](FILES[name])).content)


@pytest.mark.parametrize("name", ["sjis.csv", "jis.txt", "jis.eml", "quoted.eml"])
@pytest.mark.parametrize("wrapped", [False, True])
def test_the_bare_base64_of_a_text_file(name, wrapped):
    content = encodebytes(FILES[name]).decode() if wrapped else encoded(FILES[name])
    record = {"filename": name, "content": content}
    assert_masked(seen_from_tool(content).content)
    assert_masked(json.loads(seen_from_tool(record).text)["content"])
    assert_masked(json.loads(seen_from_tool(json.dumps(record)).text)["content"])


@pytest.mark.parametrize("encoding", ["cp932", "iso2022_jp", "utf-8"])
def test_a_line_of_base64_in_prose_is_hidden_whole(encoding):
    line = encoded("山田 花子さんの電話は090-3847-2915です".encode(encoding))
    assert line[4:20] not in seen_from_tool(f"件名は {line} でした").text


def test_base64_that_is_no_text_stays():
    random = Random(0)
    keys = [encoded(random.randbytes(size)) for size in [9, 16, 32, 48, 300] * 100]
    assert not attachments.holds_file(json.dumps(keys))
    assert not [key for key in keys if scan(key)]


@pytest.mark.parametrize(
    "text",
    [
        *(FILES[name].decode() for name in ("jis.txt", "jis.eml", "quoted.eml", "nested.eml")),
        *(encoded(FILES[name]) for name in ("list.pdf", "list.docx", "list.xls")),
    ],
    ids=len,
)
def test_a_file_that_is_a_string(text):
    assert_masked(ask(text)[1].calls[0].last.content)
    assert_masked(seen_from_tool({"raw": text}).content)


@pytest.mark.parametrize(
    "text",
    [
        "%PDF-1.7 で始まるファイルは何ですか",
        "data:1,2 と書かれています。どういう意味ですか",
        '<img src="data:image/png;base64,AAAA"> を直して',
        "Subject: 質問\nContent-Type: text/html\n\nこのヘッダーは正しいですか",
    ],
)
def test_text_that_only_speaks_of_files_is_left(text):
    assert ask(text)[1].calls[0].last.text == text


def test_a_record_that_resembles_a_block_is_left():
    records = [{"type": "file", "name": "a.txt", "size": 3}, {"type": "document", "data": "hello"}]
    assert PIIGuardMiddleware().vault("a").mask(records) == records


def test_what_else_a_record_says_of_its_file_is_kept():
    record = {"id": 7, "filename": "a.csv", "base64": encoded(FILES["sjis.csv"]), "状態": "承認済み"}
    seen = seen_from_tool(record).text
    assert_masked(seen)
    assert seen.startswith('[file: a.csv]\nid: 7\n状態: "承認済み"\n氏名,')


def test_the_name_is_masked_and_the_cache_mark_stays():
    mark = {"type": "ephemeral"}
    file = block(FILES["list.pdf"], extras={"filename": "山田花子様_請求書.pdf"}, cache_control=mark)
    (sent,) = ask([file])[1].calls[0].last.content
    assert_masked(sent)
    assert ("請求書.pdf" in sent["text"], sent["cache_control"]) == (True, mark)


@pytest.mark.parametrize("name", UNREADABLE)
def test_the_cause_is_named(name):
    data, reason, words = UNREADABLE[name]
    reply, model = ask([block(data)])
    assert (reply.pii_type, model.calls) == ("unscannable", [])
    assert words in reply.error.detail
    for result in (data, [block(data)]):
        assert seen_from_tool(result).text.startswith("[withheld: ")
        assert words in seen_from_tool(result).text
    with pytest.raises(PIIDetectionError, match=words) as caught:
        PIIGuardMiddleware().vault("a").mask(data)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.reason, str(copy)) == (reason, str(caught.value))


def test_a_part_that_is_withheld_is_logged():
    log = ExecutionLog()
    _, model = ask([block(mail(attachments={"a.pdf": UNREADABLE["locked.pdf"][0]}))], log=log)
    assert "the PDF is encrypted" in model.calls[0].last.text
    assert ("unscannable", "withheld") in [(event.name, event.outcome) for event in log.events(kind="pii")]


def test_block_input_covers_attachments():
    assert ask([block(FILES["list.xlsx"])], block_input="phone_number")[0].pii_type == "phone_number"


def test_allow_lets_through_only_what_cannot_be_read():
    scan = block(UNREADABLE["scan.pdf"][0])
    first, second = ask([scan, block(FILES["list.pdf"])], unscannable="allow")[1].calls[0].last.content
    assert first == scan
    assert_masked(second)


def test_allow_leaves_an_artifact_a_file():
    @tool(response_format="content_and_artifact")
    def lookup():
        """Looks something up."""
        return "済", FILES["list.pdf"]

    agent, model = guarded([tool_call("lookup"), "はい"], [lookup], unscannable="allow")
    invoke_agent(agent, "調べて")
    assert model.calls[-1].last.artifact == FILES["list.pdf"]


def test_a_file_is_read_once_and_off_the_event_loop(call, thread, monkeypatch):
    readers, read_file = [], attachments.read_file

    def spy(*file):
        readers.append(threading.current_thread())
        return read_file(*file)

    monkeypatch.setattr(attachments, "read_file", spy)
    agent, _ = guarded([tool_call("lookup"), "はい", "はい"], [returning([block(FILES["list.pdf"])])])
    call(invoke_agent, agent, [block(FILES["sjis.csv"])] * 2, config=thread)
    call(invoke_agent, agent, "次", config=thread)
    assert len(readers) == 2
    assert not call.is_async or threading.current_thread() not in readers


def test_a_vault_masks_files():
    vault = PIIGuardMiddleware().vault("a")
    given = {
        "raw": FILES["sjis.csv"],
        "content": [block(FILES["list.docx"])],
        "plain": "急須".encode("cp932"),
    }
    masked = vault.mask(given)
    assert_masked([masked["raw"].decode(), masked["content"]])
    assert vault.restore(masked) == {
        "raw": table(mark=",").encode(),
        "content": [{"type": "text", "text": table()}],
        "plain": given["plain"],
    }


def test_a_protected_model_masks_files(call):
    model = ScriptedChatModel(echo)
    reply = call(
        protect(model, guard=PIIGuardMiddleware()).invoke, [HumanMessage([block(FILES["list.xlsx"])])]
    )
    assert_masked(model.calls[0].last.content)
    assert table() in reply.text


def test_a_file_that_middleware_adds_is_masked():
    added = HumanMessage([block(FILES["list.pdf"])])
    adder = layer("Adder", request=lambda request: request.override(messages=[*request.messages, added]))
    assert_masked(ask("見て", build={"middleware": [adder]})[1].calls[0].last.content)


def test_a_file_beyond_the_guards_reach_is_not_sent():
    def side_call(request):
        ScriptedChatModel(echo).invoke([HumanMessage([block(FILES["list.pdf"])])])
        return request

    agent, _ = guarded(echo, build={"middleware": [layer("Side", request=side_call)]})
    with pytest.raises(UnmaskedRequestError, match="phone_number"):
        agent.invoke({"messages": ["見て"]}, {"configurable": {"thread_id": "t"}})


def test_a_text_file_that_an_old_thread_holds_is_rewritten_in_place():
    message = HumanMessage([block(b"old", mime_type="text/csv")])
    rewritten = Rewriter(lambda text, _: "new" if text == "old" else text).value(message)
    assert rewritten.content == [block(b"new", mime_type="text/csv")]
