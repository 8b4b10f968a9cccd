"""Sentence embeddings from sentence-transformers, in this process."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from discovery.models.local_loading import best_device, load_pretrained

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class SentenceEmbedder:
    """An `Embedder` named by its hub name or folder. It loads on first use."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name or DEFAULT_EMBEDDER

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = self._model.encode(
            list(texts), normalize_embeddings=True, show_progress_bar=False
        )
        return np.asarray(vectors, dtype=np.float32)

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        load = partial(SentenceTransformer, device=best_device())
        return load_pretrained(load, self.name, "embedding_model")
