"""The desk's agent. Each worker builds its own, and they share nothing but the database and the key."""

import os

from langchain.embeddings import init_embeddings
from langchain_core.vectorstores import InMemoryVectorStore
from prometheus_client import CollectorRegistry

from lc_middleware_kit import ExecutionLog, PIIGuardMiddleware, create_email_agent, protect
from lc_middleware_kit.log import PrometheusSink

from . import stand_ins
from .database import Database
from .shop import SAMPLES, Shop
from .tools import desk_tools

REVIEW_ABOVE_YEN = 5_000
PROMPT = "あなたは茶器店のサポート窓口です。ヘルプ記事と注文を調べてから、丁寧な日本語で答えてください。"


def models_from_environment():
    """Those that the DESK_ variables name as `provider:name`, and a stand-in for each that is not set."""
    embeddings = os.environ.get("DESK_EMBEDDINGS")
    return (
        os.environ.get("DESK_MODEL") or stand_ins.scripted("main", stand_ins.clerk_with_outages),
        os.environ.get("DESK_FALLBACK_MODEL") or stand_ins.scripted("fallback", stand_ins.clerk),
        init_embeddings(embeddings) if embeddings else stand_ins.WordEmbeddings(),
    )


# --8<-- [start:agent]
async def build_agent(database: Database, model, fallback_model, embeddings):
    guard = PIIGuardMiddleware(
        block_input=["my_number", "credit_card"],
        reveal_to=["refund"],
        keep_placeholders_for=["search_help"],  # Protected embeddings know the thread's placeholders.
    )
    index = InMemoryVectorStore(protect(embeddings, guard=guard))
    await index.aadd_texts(
        [article["text"] for article in SAMPLES["articles"]],
        [{"customer": article.get("customer")} for article in SAMPLES["articles"]],
    )
    return create_email_agent(
        model,
        desk_tools(Shop(database.query), index),
        system_prompt=PROMPT,
        middleware=[guard],
        read_only=["search_help", "list_orders"],
        when={"refund": lambda request: request.tool_call["args"]["yen"] > REVIEW_ABOVE_YEN},
        on_new_message="keep",  # The customer goes on talking while a refund waits.
        expires_after=3 * 24 * 60 * 60,
        fallback_models=[fallback_model],
        log=ExecutionLog(sinks=[PrometheusSink(CollectorRegistry())]),
        checkpointer=database.checkpointer,
        store=database.store,  # The inbox's index.
    )
    # --8<-- [end:agent]
