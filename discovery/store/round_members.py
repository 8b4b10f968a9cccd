"""The texts and the annotators of a round."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count

from discovery.answers.rounds import Round
from discovery.errors import InputError, counted, listing
from discovery.names import Names
from discovery.store.guidance import Guidance
from discovery.store.new_round import draw_round
from discovery.store.snapshot import Snapshot


def find_or_draw_round(
    snapshot: Snapshot, name: str, size: int | None, guidance: Guidance
) -> Round:
    """Return the study's round called `name`, or else a new one. Nothing is written.

    Args:
        snapshot: The study.
        name: The round's name, as the study spells it.
        size: The number of texts. By default, the round's own, or the config's for a new one.
        guidance: What makes some texts likelier than others.

    Raises:
        InputError: If the round exists with another size or design, or no text is left.
    """
    if not (round_ := snapshot.rounds.get(name)):
        return draw_round(snapshot, name, size, guidance)
    another = f"start another, such as --round {free_round_name(snapshot.rounds, name)}"
    if size not in (None, len(round_.texts)):
        texts = counted(len(round_.texts), "text")
        raise InputError(f"--size: round {name!r} already has {texts}. For more, {another}.")
    for phrase in guidance.phrases(snapshot.codebook()):
        if phrase not in round_.design:
            raise InputError(
                f"Round {name!r} already has its texts. For a round {phrase}, {another}."
            )
    return round_


def free_round_name(rounds: Collection[str], name: str) -> str:
    """Return the first of `name`, `name-2`, `name-3`... that none of `rounds` has."""
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(free for free in names if free not in rounds)


def check_annotators(snapshot: Snapshot, names: Sequence[str] | None) -> list[str]:
    """Return the annotators' `names`, as the study of `snapshot` spells those that it knows.

    Raises:
        InputError: If there is none, or one is named twice or is excluded in the config.
    """
    if not names:
        raise InputError("--annotators: list who is to annotate, such as --annotators ana,ben,cai.")
    known = Names(debt.annotator for debt in snapshot.debts)
    people = [known.spell(name) for name in names]
    if twice := [name for name, times in Counter(people).items() if times > 1]:
        raise InputError(f"--annotators: names {listing(twice)} twice. Give each their own name.")
    if excluded := [name for name in people if name in snapshot.excluded]:
        raise InputError(
            f"--annotators: {listing(excluded)} would not be scored. Name someone else, or take "
            "the name out of `annotation.exclude`."
        )
    return people
