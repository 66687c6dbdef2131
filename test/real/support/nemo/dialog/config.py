"""Dialog rails need embeddings. These tell two topics apart with no model to download."""

from nemoguardrails.embeddings.providers import register_embedding_provider
from nemoguardrails.embeddings.providers.base import EmbeddingModel


class Keywords(EmbeddingModel):
    engine_name = "keywords"

    def __init__(self, embedding_model: str) -> None:
        self.model = embedding_model

    def encode(self, documents: list[str]) -> list[list[float]]:
        return [[1.0, 0.0] if "politics" in text else [0.0, 1.0] for text in documents]

    async def encode_async(self, documents: list[str]) -> list[list[float]]:
        return self.encode(documents)


register_embedding_provider(Keywords)
