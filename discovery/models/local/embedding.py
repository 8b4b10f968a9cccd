"""Sentence embeddings from sentence-transformers, in this process."""

import re
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from discovery.models.local.loading import best_device, load_pretrained

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# The E5 models were trained with a prefix. This is the one for comparing texts with each other.
_E5, _E5_PREFIX = re.compile(r"(^|[/_-])e5-", re.IGNORECASE), "query: "
# Room in each piece for the model's own marks and the prefix, and for a word that is cut in two.
_SPARE_TOKENS = 10
_BATCH = 32


def default_embedder(*, english: bool) -> str:
    return DEFAULT_EMBEDDER if english else MULTILINGUAL_EMBEDDER


def full_name(written: str) -> str:
    """sentence-transformers lets its own models go without their owner, which the hub does not."""
    if "/" in written or Path(written).is_dir():
        return written
    from sentence_transformers.util import ORIGINAL_TRANSFORMER_MODELS

    is_own = written.partition("@")[0].lower() not in ORIGINAL_TRANSFORMER_MODELS
    return "sentence-transformers/" * is_own + written


class SentenceEmbedder:
    """An `Embedder` named by its hub name or folder. It loads on first use.

    A text that is longer than the model reads is embedded in pieces, and these are averaged.
    """

    def __init__(self, name: str) -> None:
        self.name = full_name(name)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        spans = self._model.tokenizer(
            list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )["offset_mapping"]
        cut = list(map(self._pieces, texts, spans))
        pieces = [piece for own in cut for piece in own]
        tokens = [len(whole) / len(own) for whole, own in zip(spans, cut, strict=True) for _ in own]
        # `encode` batches by letters, which wastes a sixth of its time on tweets on padding.
        order = np.argsort(tokens, kind="stable")
        batches = np.split(order, range(_BATCH, len(order), _BATCH))
        vectors = np.concatenate([self._encode([pieces[n] for n in batch]) for batch in batches])
        sums = np.add.reduceat(vectors[order.argsort()], np.cumsum([0, *map(len, cut)])[:-1])
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), dtype=np.float32)

    def _encode(self, pieces: list[str]) -> Any:
        return self._model.encode(
            pieces,
            prompt=_E5_PREFIX if _E5.search(self.name) else None,
            batch_size=_BATCH,
            normalize_embeddings=True,
            show_progress_bar=False,
        )

    def _pieces(self, text: str, spans: Sequence[tuple[int, int]]) -> list[str]:
        """As few as the model can read whole, of equal length in tokens."""
        count = -(-len(spans) // (self._model.max_seq_length - _SPARE_TOKENS))
        cuts = [spans[number * len(spans) // count][0] for number in range(1, count)]
        return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        load = partial(SentenceTransformer, device=best_device())
        return load_pretrained(load, self.name, "embedding_model")
