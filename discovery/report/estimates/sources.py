"""Sentences on the corpus and on the model's labels, for the methods paragraph and the warnings."""

from collections.abc import Iterator

import pandas as pd

from discovery.codebook.model import Codebook, question_names
from discovery.corpus.cleaning import Account
from discovery.errors import counted, listing
from discovery.estimation.results import AGAINST_SIDE, FAVOR_SIDE, Estimates
from discovery.predictions.labels import Manifest, current_questions, stale_questions
from discovery.report.estimates.prose import units
from discovery.report.prose import joined


def corpus_fact(account: Account, estimates: Estimates) -> str:
    """Return a sentence on what `estimates` are of, and on the rows that `account` left out."""
    reasons = {
        "damaged": account.damaged,
        "filtered out": account.filtered,
        "empty": account.empty,
        "deleted by the platform": account.removed,
    }
    if estimates.unit == "text":
        reasons["duplicates"] = account.rows - sum(reasons.values()) - estimates.texts
    others = [f"{count:,} {reason}" for reason, count in reasons.items() if count]
    rows = f" (of {account.rows:,} rows, {joined(others)})" if others else ""
    texts = (
        ""
        if estimates.unit == "text"
        else f", which hold {counted(estimates.texts, 'distinct text')}"
    )
    return f"Shares are of the corpus's {units(estimates, counting=True)}{rows}{texts}."


def poles_of(book: Codebook) -> dict[str, dict[str, str]]:
    """Return the wording of each side of each question in `book`, if its scale has sides."""
    questions = book.questions.items() if book.poles else ()
    return {id_: {FAVOR_SIDE: own.favor, AGAINST_SIDE: own.against} for id_, own in questions}


def label_facts(manifest: Manifest, model: str) -> Iterator[str]:
    """Yield a sentence on how `model` labelled the corpus, as `manifest` records it."""
    texts, classifier, learned = (
        counted(manifest.read, "text"),
        manifest.classifier,
        manifest.learned,
    )
    if manifest.outside:
        yield f"Another system's labels ({manifest.labelled_by}) covered {texts}."
        return
    which = f"a random sample of {texts}" if classifier and classifier.kappa else "every text"
    if not classifier:
        yield f"The model {model} labelled every text."
        return
    teachers = ["the codebook"] if learned or manifest.options else []  # earlier releases did not
    if manifest.read:
        teachers.append("those labels")
    taught = learned.texts if learned else 0
    if learned and taught:
        whose = "simulated" if learned.simulated else "people's"
        teachers.append(f"{whose} answers on {counted(taught, 'text')}")
    start = f"The model {model} labelled {which}, and a" if manifest.read else "A"
    labelled = "the rest" if manifest.read and not taught else "every text"
    yield (
        f"{start} logistic regression on {classifier.embedding_model} embeddings learned "
        f"from {joined(teachers)}, and labelled {labelled}."
    )
    if taught:
        yield (
            "It was cross-fitted (Zrnic and Candès, 2024): each text was predicted by a fit that "
            "saw no answer on that text, its copies or its cluster."
        )


def label_warnings(
    manifest: Manifest, book: Codebook, labels: pd.DataFrame, items: pd.Index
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
    gaps = labels[list(current)].reindex(items).isna().sum()
    if gaps.any():
        yield (
            f"Up to {gaps.max():,} of {counted(len(items), 'text')} have no model label on a "
            "question: the call failed, the file lacks them, or they have joined the corpus since. "
            "The model's raw counts leave them out, and the corrected shares do not."
        )
