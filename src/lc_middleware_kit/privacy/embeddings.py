"""Embeddings that are sent placeholders, and can still match a query to its documents."""

from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.runnables import ensure_config

from lc_middleware_kit._concurrency.io import ASYNC
from lc_middleware_kit.privacy.guard import PIIGuardMiddleware

# One scope for all texts, so that the key alone decides a value's placeholder.
_SCOPE = "embeddings"
_VALUES_REMEMBERED = 500_000


class ProtectedEmbeddings(Embeddings):
    """Masks each text before it is embedded.

    It remembers the values that it has met, so that a bare surname in a query masks as it did in a document.
    """

    def __init__(self, wrapped: Embeddings, guard: PIIGuardMiddleware) -> None:
        self._wrapped = wrapped
        self._guard = guard
        self._session = guard.standalone_session(_SCOPE, canonical=True)

    def embed_documents(self, texts: list[str], **options: Any) -> list[list[float]]:
        return self._wrapped.embed_documents(self._masked(texts), **options)

    def embed_query(self, text: str, **options: Any) -> list[float]:
        return self._wrapped.embed_query(*self._masked([text]), **options)

    async def aembed_documents(self, texts: list[str], **options: Any) -> list[list[float]]:
        return await self._wrapped.aembed_documents(await ASYNC.offload(self._masked, texts), **options)

    async def aembed_query(self, text: str, **options: Any) -> list[float]:
        return await self._wrapped.aembed_query(*await ASYNC.offload(self._masked, [text]), **options)

    def _masked(self, texts: list[str]) -> list[str]:
        # In a protected graph a query has the thread's placeholders, which no document has.
        if enclosing := self._guard.enclosing_session(ensure_config()):
            texts = enclosing.restorer.reviewed.strings(texts)
        if len(self._session.vault) > _VALUES_REMEMBERED:
            self._session = self._guard.standalone_session(_SCOPE, canonical=True)
        return list(self._session.scrub(list(texts), "data"))
