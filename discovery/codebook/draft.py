"""Write text for the consolidation file: its first draft, and examples to paste into it."""

import textwrap
from collections.abc import Mapping

import pandas as pd

from discovery.candidates.records import Candidate, Discovery
from discovery.codebook.model import Codebook
from discovery.corpus.texts import Text
from discovery.files.stored import FORMAT
from discovery.files.templates import render
from discovery.reading.queries import label_poles

EXAMPLES_PER_ENTRY = 2
GUESS_COMMENT = "# the model reads this as"
"""The start of the comment that gives the model's guess at an example's answer."""


def draft_consolidation(discovery: Discovery, texts: Mapping[str, Text]) -> str:
    """Return the YAML of a new consolidation file.

    Args:
        discovery: The candidates that a run found.
        texts: The sampled texts by item id, from which the examples are taken.
    """
    return render(
        "consolidation.yaml",
        format=FORMAT,
        discovery=discovery,
        label=label_poles(discovery.target),
        texts=texts,
        examples=_examples,
        comment=_comment,
        guess=GUESS_COMMENT,
    )


def offered_examples(rulings: pd.DataFrame, book: Codebook, texts: Mapping[str, Text]) -> str:
    """Format an adjudicator's rulings as examples to paste into the consolidation file.

    Rulings on the label are left out, because they would teach how to weigh the dimensions.

    Args:
        rulings: The rulings, one row for each item and question.
        book: The newest codebook. Texts that it already shows as examples are left out.
        texts: The study's texts, by item id.

    Returns:
        The examples as YAML, or an empty string if there are none.
    """
    unshown = rulings[~rulings["item"].isin(book.example_items)]
    cases = {}
    for dimension in book.dimensions:
        if rows := list(unshown[unshown["question"] == dimension.id].itertuples()):
            cases[dimension.id] = rows
    return render("examples.yaml", cases=cases, texts=texts) if cases else ""


def _examples(candidate: Candidate) -> dict[str, str]:
    """Map example items to their side: the clearest of each pole, then the most typical."""
    poles = {"favor": candidate.favor_items, "against": candidate.against_items}
    sides = {items[0]: side for side, items in poles.items() if items}
    chosen = list(dict.fromkeys([*sides, *candidate.items]))[:EXAMPLES_PER_ENTRY]
    return {item: sides.get(item, "") for item in chosen}


def _comment(text: str, indent: int = 0) -> str:
    """Format `text` as YAML comment lines, without characters that could end the comment."""
    printable = "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text)
    margin = " " * indent + "# "
    return textwrap.fill(
        " ".join(printable.split()),
        width=100,
        initial_indent=margin,
        subsequent_indent=margin + "  ",
        max_lines=3,
        placeholder=" ...",
    )
