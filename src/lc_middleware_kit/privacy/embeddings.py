"""Embeddings that are sent placeholders, and can still match a query to its documents."""

from langchain_core.embeddings import Embeddings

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

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return self._wrapped.embed_documents(self._masked(texts))

    def embed_query(self, text: str) -> list[float]:
        return self._wrapped.embed_query(*self._masked([text]))

    async def aembed_documents(self, texts: list[str]) -> list[list[float]]:
        return await self._wrapped.aembed_documents(await ASYNC.offload(self._masked, texts))

    async def aembed_query(self, text: str) -> list[float]:
        return await self._wrapped.aembed_query(*await ASYNC.offload(self._masked, [text]))

    def _masked(self, texts: list[str]) -> list[str]:
        if len(self._session.vault) > _VALUES_REMEMBERED:
            self._session = self._guard.standalone_session(_SCOPE, canonical=True)
        return list(self._session.scrub(list(texts), "data"))
