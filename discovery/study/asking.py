"""What to ask of whom in a round."""

from collections import Counter

from discovery.annotation.allocation import spread
from discovery.annotation.rounds import Round
from discovery.codebook.model import Codebook
from discovery.errors import InputError, counted, listing
from discovery.study.owed import Debt

Asks = dict[str, list[str]]
"""The questions to ask, by item."""


def what_is_missing(
    people: list[str], debts: dict[str, Debt], questions: list[str]
) -> dict[str, Asks]:
    """Of `questions`, those that each person has not settled on their own texts."""
    if strangers := [person for person in people if person not in debts]:
        raise InputError(
            f"--missing: nothing in this round was sent to {listing(strangers)}. "
            f"Leave out --missing for a whole packet, or name some of {listing(debts)}."
        )
    return {
        person: {
            item: asked
            for item, lacking in debts[person].missing.items()
            if (asked := [question for question in lacking if question in questions])
        }
        for person in people
    }


def share_out(
    round_: Round,
    people: list[str],
    debts: dict[str, Debt],
    per_text: int | None,
    codebook: Codebook,
    seed: int,
) -> dict[str, list[str]]:
    """Each person's texts: those they already have or, for a newcomer, all or a share."""
    examples = codebook.example_items
    items = [text.item for text in round_.texts if text.item not in examples]
    earlier = {person: set(debt.items) for person, debt in debts.items()}
    newcomers = [person for person in people if person not in earlier]
    shares = {person: [item for item in items if item in earlier[person]] for person in earlier}
    if per_text is None:
        shares |= dict.fromkeys(newcomers, items)
    else:
        shares |= spread(items, newcomers, per_text, seed, earlier)
        readers = Counter(item for share in shares.values() for item in share)
        if (fewest := min((readers[item] for item in items), default=per_text)) < per_text:
            kept = " Those who already have texts in this round keep them." if earlier else ""
            raise InputError(
                f"--per-text: a text can get only {counted(fewest, 'annotator')}, not {per_text}."
                f"{kept} Name more annotators, or lower --per-text."
            )
    if idle := [person for person in people if not shares[person]]:
        raise InputError(
            f"Round {round_.name!r} has no text left for {listing(idle)}. "
            "Raise --per-text, name fewer annotators, or start a larger round."
        )
    return {person: shares[person] for person in people}
