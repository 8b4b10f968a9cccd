"""Sentence embeddings from sentence-transformers, in this process."""

import math
import re
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from discovery.models.local.loading import Device, best_device, load_pretrained, require_libraries

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# The E5 models were trained with a prefix. This is the one for comparing texts with each other.
_E5, _E5_PREFIX = re.compile(r"(^|[/_-])e5-", re.IGNORECASE), "query: "
# Room in each piece for the model's own marks and the prefix, and for a word that is cut in two.
_SPARE_TOKENS = 10
_BATCH = 32
_WORKING_BYTES = 5e8


def default_embedder(*, english: bool) -> str:
    """Return the name of the embedding model for texts that are, or are not, in English."""
    return DEFAULT_EMBEDDER if english else MULTILINGUAL_EMBEDDER


def full_name(written: str) -> str:
    """Return an embedding model's hub name, with the owner that sentence-transformers may omit."""
    if "/" in written or Path(written).is_dir():
        return written
    require_libraries(written)
    from sentence_transformers.util import ORIGINAL_TRANSFORMER_MODELS

    if written.partition("@")[0].lower() in ORIGINAL_TRANSFORMER_MODELS:
        return written
    return f"sentence-transformers/{written}"


class SentenceEmbedder:
    """An `Embedder` named by its hub name or folder. It loads on first use.

    A text that is longer than the model reads is embedded in pieces, and these are averaged.
    """

    def __init__(self, name: str, device: Device = "auto") -> None:
        self.name = full_name(name)
        self._device = device
        self._lock = threading.Lock()  # two threads cannot share a tokenizer

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one vector of length 1 for each of `texts`."""
        with self._lock:
            return self._embed(texts)

    def _embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        spans_by_text = self._model.tokenizer(
            list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )["offset_mapping"]
        pieces: list[str] = []
        lengths, starts = [], []
        for text, spans in zip(texts, spans_by_text, strict=True):
            parts = self._pieces(text, spans)
            starts.append(len(pieces))
            pieces += parts
            lengths += [len(spans) / len(parts)] * len(parts)
        # `encode` batches by letters, which wastes a sixth of its time on tweets on padding.
        order = np.argsort(lengths, kind="stable")
        batches = np.split(order, range(_BATCH, len(order), _BATCH))
        vectors = np.concatenate([self._encode([pieces[n] for n in batch]) for batch in batches])
        sums = np.add.reduceat(vectors[order.argsort()], starts)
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
        """Cut a text into the fewest pieces of equal length that the model can read whole."""
        count = math.ceil(len(spans) / (self._model.max_seq_length - _SPARE_TOKENS))
        cuts = [spans[number * len(spans) // count][0] for number in range(1, count)]
        return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]

    @cached_property
    def _model(self) -> Any:
        model = load_pretrained(_load, self.name, "embedding_model")
        parameters = sum(weights.numel() for weights in model.parameters())
        return model.to(best_device(self._device, 4 * parameters + _WORKING_BYTES))


def _load(name: str, **where: object) -> Any:
    from sentence_transformers import SentenceTransformer

    # Some models are stored in 16-bit floats, which most CPUs only emulate.
    return SentenceTransformer(name, device="cpu", model_kwargs={"dtype": "float32"}, **where)
