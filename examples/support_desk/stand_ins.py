"""A model and an embedder that need no API key. They get what hosted ones would get."""

import asyncio
import json
import re
import unicodedata
import zlib

from langchain_core.callbacks import AsyncCallbackHandler
from langchain_core.embeddings import Embeddings
from langchain_core.exceptions import ModelAPIError
from langchain_core.messages import ToolMessage

from lc_middleware_kit.testing import ModelCall, ScriptedChatModel, tool_call

UNKNOWN = "お答えできる情報が見つかりませんでした。送料、返品、領収書、ご注文、返金についてお尋ねください。"


def clerk(sent: ModelCall):
    if isinstance(sent.last, ToolMessage):
        return report(sent.last)
    text = unicodedata.normalize("NFKC", sent.last.text).upper()
    if "返金" in text:
        orders = re.findall(r"(?<![A-Z])A\W?ー?([0-9]{4})(?![0-9])", text)
        amounts = re.findall(r"([-0-9,.万千百]+) ?円", text)
        if len(orders) != 1 or len(amounts) != 1 or not re.fullmatch("[0-9][0-9,]{0,10}", amounts[0]):
            return "注文番号と金額を1つずつ、「A-1001を2400円返金して」のようにお知らせください。"
        yen = int(amounts[0].replace(",", ""))
        return tool_call("refund", order=f"A-{orders[0]}", yen=yen, reason=sent.last.text)
    if "注文" in text:
        return tool_call("list_orders")
    return tool_call("search_help", query=sent.last.text)


def report(result: ToolMessage) -> str:
    if "waits for a reviewer" in result.text:
        return "同じご依頼を、担当者が確認しています。"
    if result.status == "error":
        return "申し訳ありません。このご依頼はお受けできませんでした。"
    if result.name == "refund":
        return result.text
    if not (found := json.loads(result.text or "[]")):
        return UNKNOWN
    if result.name == "search_help":
        return found[0]
    return "\n".join("{id} {item} {yen:,}円（返金 {refunded:,}円） {ship_to}".format(**row) for row in found)


def clerk_with_outages(sent: ModelCall):
    """Fails for a message that says 障害テスト, so that you can watch the fallback."""
    said = next(message for message in reversed(sent.messages) if message.type == "human")
    return ModelAPIError("Overloaded") if "障害テスト" in said.text else clerk(sent)


class Typing(AsyncCallbackHandler):
    """Slows a stream to a real model's pace."""

    async def on_llm_new_token(self, token, **details) -> None:
        await asyncio.sleep(0.02)


def scripted(name: str, script) -> ScriptedChatModel:
    return ScriptedChatModel(script, model_name=name, callbacks=[Typing()])


class WordEmbeddings(Embeddings):
    """Marks which words a text has: each pair of kanji or katakana, and each number, such as a code."""

    def embed_query(self, text: str) -> list[float]:
        text = unicodedata.normalize("NFKC", text)
        words = re.findall("(?=([一-龠ァ-ヶー]{2}))", text) + re.findall("[0-9]+", text)
        slots = {zlib.crc32(word.encode()) % 8191 for word in words}
        return [float(slot in slots) for slot in range(8191)] + [0.01]  # A cosine needs some length.

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]
