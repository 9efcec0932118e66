"""What the agent can do for a customer."""

from typing import Annotated

from langchain.tools import BaseTool, ToolException, ToolRuntime, tool
from langchain_core.documents import Document
from langchain_core.vectorstores import InMemoryVectorStore
from pydantic import Field

from .shop import Shop

# How alike a passage must be to the query. It depends on the embedder, so measure it on your own questions.
LEAST_SIMILARITY = 0.1


def customer_of(runtime: ToolRuntime) -> str:
    """From the thread: a model's argument could name anyone, and the caller may be a reviewer."""
    return runtime.config["configurable"]["thread_id"].partition(":")[0]


def desk_tools(shop: Shop, index: InMemoryVectorStore) -> list[BaseTool]:
    @tool
    async def search_help(query: str, runtime: ToolRuntime) -> list[str]:
        """ヘルプ記事と、このお客様の過去の対応記録を検索します。"""

        def is_readable(document: Document) -> bool:
            return document.metadata["customer"] in (None, customer_of(runtime))

        found = await index.asimilarity_search_with_score(query, k=2, filter=is_readable)
        return [document.page_content for document, score in found if score >= LEAST_SIMILARITY]

    @tool
    async def list_orders(runtime: ToolRuntime) -> list[dict]:
        """このお客様の注文を、金額と返金済みの額とともに一覧します。"""
        return await shop.orders(customer_of(runtime))

    @tool
    async def refund(
        order: Annotated[str, Field(pattern=r"^A-[0-9]{4}$")],
        yen: Annotated[int, Field(gt=0, le=10_000_000)],
        reason: Annotated[str, Field(pattern=r"^[^\x00]*$")],  # PostgreSQL's text cannot hold a NUL.
        runtime: ToolRuntime,
    ) -> str:
        """注文の代金を返金します。返金できるのは、1件の注文につき1回です。"""
        if not await shop.refund(customer_of(runtime), order, yen, reason):
            raise ToolException(f"{order}は、お客様の注文でないか、返金済みか、代金が{yen:,}円未満です。")
        return f"{order}の代金から{yen:,}円を返金しました。"

    refund.handle_tool_error = True  # Nothing was paid, so the outcome is an error and not unknown.
    return [search_help, list_orders, refund]
