"""The texts and the annotators of a round."""

from collections import Counter
from collections.abc import Sequence

from discovery.answers.rounds import Round
from discovery.errors import InputError, counted, listing
from discovery.names import Names
from discovery.packets.allocation import draw_round
from discovery.store.snapshot import Snapshot


def find_or_draw_round(snapshot: Snapshot, name: str, size: int | None) -> Round:
    """Return the study's round called `name`, or else a new one. Nothing is written.

    A new round leaves out the texts of every other round, and the examples of every codebook
    version, which annotators may have seen with their answers.

    Args:
        snapshot: The study.
        name: The round's name, as the study spells it.
        size: The number of texts. By default, the round's own, or the config's for a new one.

    Raises:
        InputError: If the round exists with another size, or no text is left for a new one.
    """
    if round_ := snapshot.rounds.get(name):
        if size not in (None, len(round_.texts)):
            raise InputError(
                f"--size: round {name!r} already has {counted(len(round_.texts), 'text')}. "
                f"For more, start another, such as --round {name}-2."
            )
        return round_
    taken = {text.item for other in snapshot.rounds.values() for text in other.texts}
    taken |= {item for version in snapshot.codebooks for item in version.example_items}
    texts = draw_round(
        name,
        size,
        snapshot.config,
        sample=snapshot.sample,
        corpus=lambda: snapshot.corpus,  # a round that reuses the sample needs no corpus
        taken=taken,
    )
    return Round(name, texts)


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
