"""Sentences on the corpus and on the model's labels, for the methods paragraph and the warnings."""

from collections.abc import Collection, Iterator

import pandas as pd

from discovery.codebook.model import Codebook, question_names
from discovery.corpus.cleaning import Account
from discovery.errors import counted, listing
from discovery.predictions.labels import Manifest, current_questions, stale_questions
from discovery.report.prose import joined


def corpus_fact(account: Account, texts: int) -> str:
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
    texts = counted(manifest.read, "text")
    if manifest.outside:
        yield f"Another system's labels ({manifest.labelled_by}) covered {texts}."
    elif light := manifest.classifier:
        yield (
            f"The model {model} labelled a random sample of {texts}, and a logistic regression on "
            f"{light.embedding_model} embeddings, trained on those labels alone, labelled the rest."
        )
    else:
        yield f"The model {model} labelled every text."


def label_warnings(
    manifest: Manifest, book: Codebook, labels: pd.DataFrame, items: Collection[str]
) -> Iterator[str]:
    names, current = question_names(book), current_questions(manifest, book)
    if stale := stale_questions(manifest, book):
        yield (
            f"The model's labels are from codebook v{manifest.codebook}, before "
            f"{listing(map(names.get, stale))} had their present meaning, so none are used there. "
            "Run `discovery label` again."
        )
    if others := [question for question in names if question not in {*current, *stale}]:
        yield f"{manifest.labelled_by} has no labels on {listing(map(names.get, others))}."
    gaps = labels[[*current]].reindex([*items]).isna().sum()
    if gaps.any():
        yield (
            f"Up to {gaps.max():,} of {counted(len(items), 'text')} have no model label on a "
            "question: the call failed, the file lacks them, or they have joined the corpus since. "
            "The model's raw counts leave them out, and the corrected shares do not."
        )
