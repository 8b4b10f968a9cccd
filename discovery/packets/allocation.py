"""Decide who is asked what about each of a round's texts."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count

from discovery.answers.owed import Debt
from discovery.answers.rounds import Round
from discovery.codebook.model import Codebook
from discovery.errors import InputError, counted, listing
from discovery.files.text import text_hash

MOST_TO_BALANCE = 50
"""Among more annotators than this, chance alone keeps fixed teams from forming."""

QuestionsByItem = dict[str, list[str]]
"""The ids of the questions to ask about each text, by item id."""


def what_is_missing(
    people: list[str], debts: dict[str, Debt], questions: list[str]
) -> dict[str, QuestionsByItem]:
    """Find the questions that annotators have not answered yet on the texts they were given.

    Args:
        people: The annotators to make packets for.
        debts: What each annotator in the round still owes, by name.
        questions: The ids of the questions to consider.

    Returns:
        The questions to ask each person.
    """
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
    elsewhere: Mapping[str, int] = {},
) -> dict[str, list[str]]:
    """Allocate a round's texts to annotators. Those who already have texts keep them.

    Args:
        round_: The round.
        people: The annotators to make packets for.
        debts: The texts that each annotator in the round already has, by name.
        per_text: How many annotators each text needs. If None, newcomers get every text.
        codebook: The codebook. The texts that it shows as examples are left out.
        seed: The seed of the allocation.
        elsewhere: How many texts each person gets on a project's earlier targets.

    Returns:
        The item ids for each person.

    Raises:
        InputError: If there are too few people for `per_text`, or someone would get no text.
    """
    examples = codebook.example_items
    items = [text.item for text in round_.texts if text.item not in examples]
    earlier = {person: set(debt.items) for person, debt in debts.items()}
    # A crowd placeholder keeps its texts, even after a named worker has answered them.
    held = {sent.annotator: set(sent.items) for sent in round_.assignments if sent.crowd} | earlier
    newcomers = [person for person in people if person not in held]
    position = {item: number for number, item in enumerate(items)}
    shares = {
        person: sorted((item for item in theirs if item in position), key=position.__getitem__)
        for person, theirs in held.items()
    }
    if per_text is None:
        shares |= dict.fromkeys(newcomers, items)
    else:
        # Whoever declined most of their texts has left them to newcomers.
        reading = earlier | {
            person: earlier[person] - debt.declined
            for person, debt in debts.items()
            if 2 * len(debt.declined) > len(debt.items)
        }
        new = spread(items, newcomers, per_text, seed, reading)
        if elsewhere:  # a text more goes to those who have had a text fewer
            lightest = sorted(newcomers, key=lambda person: elsewhere.get(person, 0))
            new = dict(zip(lightest, sorted(new.values(), key=len, reverse=True), strict=True))
        shares |= new
        readers = [shares[person] for person in [*earlier, *newcomers]]
        _check_enough_readers(items, readers, per_text, has_earlier=bool(earlier))
    if idle := [person for person in people if not shares[person]]:
        raise InputError(
            f"Round {round_.name!r} has no text left for {listing(idle)}. "
            "Raise --per-text, name fewer annotators, or start a larger round."
        )
    return {person: shares[person] for person in people}


def _check_enough_readers(
    items: list[str], shares: list[list[str]], per_text: int, *, has_earlier: bool
) -> None:
    readers = Counter(item for share in shares for item in share)
    fewest = min((readers[item] for item in items), default=per_text)
    if fewest < per_text:
        kept = " Those who already have texts in this round keep them." if has_earlier else ""
        raise InputError(
            f"--per-text: a text can get only {counted(fewest, 'annotator')}, not {per_text}."
            f"{kept} Name more annotators, or lower --per-text."
        )


def shuffled(names: Iterable[str], *seed: object) -> list[str]:
    """Return `names` in a random order that `seed` fixes, the same in every version of Python."""
    return sorted(names, key=lambda name: text_hash(" ".join(map(str, [*seed, name]))))


def spread(
    items: Sequence[str],
    annotators: Sequence[str],
    per_text: int,
    seed: int,
    earlier: Mapping[str, Collection[str]],
) -> dict[str, list[str]]:
    """Give out texts until each has `per_text` annotators, or has them all.

    Each text goes to those with the fewest texts so far. Among them, it goes to whoever has shared
    the fewest texts with its other annotators, so that no fixed teams form. In a large crowd it
    goes to them at random, which takes time in proportion to the number of answers.

    Args:
        items: The ids of the texts.
        annotators: Those who get texts now.
        per_text: How many annotators each text needs.
        seed: The seed that orders the texts and breaks ties.
        earlier: The texts that others already have, by name. They count toward `per_text`.

    Returns:
        The item ids for each of `annotators`.
    """
    shares: dict[str, list[str]] = {annotator: [] for annotator in annotators}
    readers_of = defaultdict(list)
    for name, theirs in earlier.items():
        for item in theirs:
            readers_of[item].append(name)
    shared: Counter[frozenset[str]] = Counter()  # the texts that each pair has in common
    turns: deque[str] = deque()
    laps = (shuffled(annotators, seed, lap) for lap in count())
    for item in shuffled(items, seed):
        readers = readers_of[item]
        wanted = min(per_text - len(readers), len(annotators))
        if len(annotators) > MOST_TO_BALANCE:
            for name in _next_in_turn(turns, laps, wanted):
                shares[name].append(item)
            continue
        free = shuffled(annotators, seed, item) if wanted > 0 else []
        for _ in range(wanted):
            ranks = {
                name: (len(shares[name]), sum(shared[frozenset({name, r})] ** 2 for r in readers))
                for name in free
            }
            chosen = min(free, key=ranks.__getitem__)
            free.remove(chosen)
            shared.update(frozenset({chosen, reader}) for reader in readers)
            readers.append(chosen)
            shares[chosen].append(item)
    return shares


def _next_in_turn(turns: deque[str], laps: Iterator[list[str]], number: int) -> list[str]:
    """Take `number` different names from `turns`, which gains the next of `laps` if it is short."""
    if len(turns) < number:
        waiting = set(turns)
        lap = next(laps)
        # Those who are about to get this text must not come up again for it.
        first = [name for name in lap if name not in waiting][: number - len(turns)]
        taken = set(first)
        turns.extend([*first, *(name for name in lap if name not in taken)])
    return [turns.popleft() for _ in range(number)]
