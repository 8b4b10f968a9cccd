"""Other ways to group a sample. Each gives a label to every text, with -1 for none."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.preprocessing import normalize

from benchmarks.quality_measures import CANDIDATES
from discovery.models.protocols import Chat, Embedder, Message, Request

# About 6,000 tokens, which leaves room for the answer in the default model's context.
PROMPT_CHARACTERS = 24_000
ANSWER_TOKENS = 120


def random_groups(size: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).integers(CANDIDATES, size=size)


def ward(vectors: np.ndarray) -> np.ndarray:
    return AgglomerativeClustering(CANDIDATES).fit_predict(
        normalize(vectors - vectors.mean(axis=0))
    )


def bertopic(texts: list[str], vectors: np.ndarray, seed: int, *, tuned: bool) -> list[int]:
    from bertopic import BERTopic
    from umap import UMAP

    # BERTopic's own UMAP settings, which have to be spelled out to give it a seed.
    umap = UMAP(
        n_neighbors=10 if tuned else 15,
        n_components=5,
        min_dist=0.0,
        metric="cosine",
        random_state=seed,
        n_jobs=1,
    )
    model = BERTopic(umap_model=umap, min_topic_size=3 if tuned else 10)
    return model.fit_transform(texts, vectors)[0]


def all_at_once(
    target: str, texts: Sequence[str], vectors: np.ndarray, chat: Chat, embedder: Embedder
) -> np.ndarray:
    """The model lists the issues in all the texts, and each text goes to the nearest issue.

    Embeddings do the assigning, because a small model cannot keep track of text numbers.
    """
    requests = [_listing_request(target, part) for part in _parts(texts)]
    replies = [reply.text for _, reply in sorted(chat.complete(requests))]
    lines = (line for reply in replies for line in reply.splitlines())
    issues = [re.sub(r"^[\s\d.)*-]+", "", line) for line in lines if not line.endswith(":")]
    if not (issues := list(dict.fromkeys(filter(None, issues)))):
        return np.full(len(texts), -1)
    return ((vectors - vectors.mean(axis=0)) @ embedder.embed(issues).T).argmax(axis=1)


def _listing_request(target: str, texts: Sequence[str]) -> Request:
    listed = "\n".join(f"- {text}" for text in texts)
    question = (
        f'Here are opinions on "{target}":\n\n{listed}\n\n'
        f"What are the {CANDIDATES} main issues that these opinions argue about? Answer with a "
        "numbered list of short noun phrases, two or three words each. Do not copy the opinions."
    )
    return Request((Message("user", question),), ANSWER_TOKENS)


def _parts(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    count = -(-sum(map(len, texts)) // PROMPT_CHARACTERS)
    return (texts[start::count] for start in range(count))
