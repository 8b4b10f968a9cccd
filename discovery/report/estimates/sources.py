"""Sentences on the corpus and on the model's labels, for the methods paragraph and the warnings."""

from collections.abc import Collection, Iterator

import pandas as pd

from discovery.codebook.model import Codebook, question_names
from discovery.corpus.cleaning import Account
from discovery.errors import counted, listing
from discovery.predictions.labels import Manifest, current_questions, stale_questions
from discovery.report.prose import joined


def corpus_fact(account: Account, texts: int) -> str:
    """Return a sentence on the corpus's distinct `texts`, and the rows that `account` left out."""
    reasons = {
        "damaged": account.damaged,
        "filtered out": account.filtered,
        "empty": account.empty,
        "deleted by the platform": account.removed,
    }
    reasons["duplicates"] = account.rows - sum(reasons.values()) - texts
    others = [f"{count:,} {reason}" for reason, count in reasons.items() if count]
    rows = f" (of {account.rows:,} rows, {joined(others)})" if others else ""
    return f"Shares are of the corpus's {counted(texts, 'distinct text')}{rows}."


def label_facts(manifest: Manifest, model: str) -> Iterator[str]:
    """Yield a sentence on how `model` labelled the corpus, as `manifest` records it."""
    texts = counted(manifest.read, "text")
    if manifest.outside:
        yield f"Another system's labels ({manifest.labelled_by}) covered {texts}."
    elif manifest.classifier:
        embedder = manifest.classifier.embedding_model
        yield (
            f"The model {model} labelled a random sample of {texts}, and a logistic regression on "
            f"{embedder} embeddings, trained on those labels alone, labelled the rest."
        )
    else:
        yield f"The model {model} labelled every text."


def label_warnings(
    manifest: Manifest, book: Codebook, labels: pd.DataFrame, items: Collection[str]
) -> Iterator[str]:
    """Warn of model labels that are stale or missing.

    Args:
        manifest: The record of how the labels were made.
        book: The current codebook.
        labels: The model's labels, indexed by item.
        items: The ids of the corpus's texts.

    Yields:
        A sentence for each problem.
    """
    names, current = question_names(book), current_questions(manifest, book)
    stale = stale_questions(manifest, book)
    if stale:
        yield (
            f"The model's labels are from codebook v{manifest.codebook}, before "
            f"{listing(map(names.get, stale))} had their present meaning, so none are used there. "
            "Run `discovery label` again."
        )
    others = [question for question in names if question not in current and question not in stale]
    if others:
        yield f"{manifest.labelled_by} has no labels on {listing(map(names.get, others))}."
    gaps = labels[list(current)].reindex(list(items)).isna().sum()
    if gaps.any():
        yield (
            f"Up to {gaps.max():,} of {counted(len(items), 'text')} have no model label on a "
            "question: the call failed, the file lacks them, or they have joined the corpus since. "
            "The model's raw counts leave them out, and the corrected shares do not."
        )
