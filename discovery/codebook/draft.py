"""The consolidation file as a run first writes it."""

import textwrap
from collections.abc import Mapping

from discovery.candidates.drafts import label_poles
from discovery.candidates.records import Candidate, Discovery
from discovery.files.stored import FORMAT
from discovery.files.templates import render

EXAMPLES = 2
GUESS = "# the model reads this as"
"""Opens the comment beside a drafted example."""


def draft_consolidation(discovery: Discovery, texts: Mapping[str, str]) -> str:
    return render(
        "consolidation.yaml",
        format=FORMAT,
        discovery=discovery,
        label=label_poles(discovery.target),
        texts=texts,
        examples=_examples,
        comment=_comment,
        guess=GUESS,
    )


def _examples(candidate: Candidate) -> dict[str, str]:
    """The clearest item on each pole, with its side; then the most typical, up to `EXAMPLES`."""
    poles = {"favor": candidate.favor_items, "against": candidate.against_items}
    sides = {items[0]: side for side, items in poles.items() if items}
    chosen = list(dict.fromkeys([*sides, *candidate.items]))[:EXAMPLES]
    return {item: sides.get(item, "") for item in chosen}


def _comment(text: str, indent: int = 0) -> str:
    """Comment lines that nothing in `text` can break out of."""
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
