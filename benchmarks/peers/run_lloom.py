"""LLooM's own steps: distil, cluster, synthesise, review, select and score."""

import asyncio
import builtins
import random
from functools import partial
from unittest.mock import AsyncMock, Mock

import nltk
import pandas as pd
import pipe
import umap

nltk.download = Mock()  # LLooM fetches a sentence splitter on import, only to suggest PARAMETERS

from text_lloom import concept_induction, llm, workbench  # noqa: E402

# What it suggests for texts of a sentence or two. With one quote it scores the whole text.
PARAMETERS = {"filter_n_quotes": 1, "summ_n_bullets": 1, "synth_n_concepts": 6}
# Its answers "strongly agree", which is its default, and "agree".
THRESHOLDS = (1.0, 0.75)


class Batches:
    """Gathers the calls that LLooM makes at once, and sends them together."""

    def __init__(self, max_tokens: int) -> None:
        self.max_tokens = max_tokens
        self.waiting: list[tuple[str, asyncio.Future]] = []

    async def __call__(self, _model: llm.Model, prompt: str) -> tuple[str, None]:
        loop = asyncio.get_running_loop()
        if not self.waiting:
            loop.call_later(0.5, self.send)
        self.waiting.append((prompt, reply := loop.create_future()))
        return await reply, None

    def send(self) -> None:
        waiting, self.waiting = self.waiting, []
        texts = pipe.replies([prompt for prompt, _ in waiting], self.max_tokens)
        for (_, reply), text in zip(waiting, texts, strict=True):
            reply.set_result(text)


def model(max_tokens: int) -> llm.Model:
    return llm.Model("ours", setup_fn=Mock(), fn=Batches(max_tokens))


async def concepts(target: str, texts: list[str], groups: int, seed: int) -> pd.DataFrame:
    random.seed(seed)
    umap.UMAP = partial(umap.UMAP, random_state=seed)
    # Its review step runs only in the interactive mode of a notebook.
    builtins.input, builtins.display = Mock(return_value="y"), Mock()
    concept_induction.summarize_concept = AsyncMock()  # summaries are not scored
    session = workbench.lloom(
        pd.DataFrame({"id": map(str, range(len(texts))), "text": texts}),
        text_col="text",
        id_col="id",
        distill_model=model(100),
        cluster_model=llm.EmbedModel(
            "ours", Mock(), lambda _, part: (pipe.embeddings(list(part)), 0), batch_size=2048
        ),
        synth_model=model(1000),
        score_model=model(500),
    )
    await session.gen(seed=f"reasons for or against {target}", params=PARAMETERS)
    await session.select_auto(max_concepts=groups)
    return await session.score(batch_size=5, get_highlights=False)


def members(scores: pd.DataFrame, threshold: float) -> dict[str, list[int]]:
    found = scores[scores["score"] >= threshold].groupby("concept_name", sort=False)
    return {name: sorted(set(map(int, ids))) for name, ids in found["doc_id"]}


if __name__ == "__main__":
    scores = asyncio.run(concepts(**pipe.receive()))
    pipe.send(readings=[members(scores, threshold) for threshold in THRESHOLDS])
