"""Index and search with a hosted embedder that gets no personal data."""

import secrets

from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore

from lc_middleware_kit import PIIGuardMiddleware, protect


class Hosted(Embeddings):
    """Stands in for a hosted embedder. It counts runs of three characters."""

    def embed_query(self, text: str) -> list[float]:
        print("The embedder saw:", text)
        slots = [int.from_bytes(text[n : n + 3].encode()) % 1021 for n in range(len(text))]
        return [slots.count(slot) for slot in range(1021)]

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]


guard = PIIGuardMiddleware(key=secrets.token_urlsafe(32))  # In production, set LC_KIT_PII_KEY.
store = InMemoryVectorStore(protect(Hosted(), guard=guard))
store.add_texts(["田中様から返品の依頼", "佐藤様から納期の確認"])
print("Found:", store.similarity_search("佐藤さんの件", k=1)[0].page_content)
