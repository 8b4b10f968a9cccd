"""The answers that a study's figures rest on, and what a reader must be told about them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from discovery.annotation.records import MAIN_ROUND
from discovery.annotation.revisions import Outcome
from discovery.errors import InputError, counted, listing
from discovery.study.answers import Answers, read_answers
from discovery.study.folder import Folder

_LEFT_OUT: dict[Outcome, str] = {
    "skipped": "skipped by the annotator",
    "example": "on texts that the guidelines show as examples",
    "stale": "given before the question was redefined",
    "merge_conflict": "pointing both ways on merged dimensions",
    "merge_incomplete": "missing on a part of a merged dimension",
    "later": "to questions as later codebook versions put them",
    "pilot": "from pilot rounds",
    "other_round": "from other rounds",
}
_PASS_ORDERS = {
    "together": "both layers together",
    "label first": "the label first, in a pass that showed no dimensions",
    "dimensions first": "the dimensions first",
    "not recorded": "in an order that was not recorded",
}


@dataclass(frozen=True)
class Selection:
    answers: Answers
    name: str
    """Empty for the headline figures; else such as `pilot` or `v1`."""
    state: str
    """`Folder.answers_state` when the answers were read."""
    facts: list[str]
    """For the methods paragraph. They name no annotator and quote no text."""
    disclosures: list[str]


def select_answers(
    folder: Folder, *, rounds: Collection[str] | None = None, version: int | None = None
) -> Selection:
    """People's answers in `rounds` (all but the pilots) under a codebook `version` (the newest)."""
    state, versions = folder.answers_state(), folder.codebooks()
    under = folder.codebook_version(version)
    answers = read_answers(folder, versions, under, rounds=rounds)
    if answers.frame.empty:
        raise _nothing_to_score(folder, answers)
    name = [*(answers.rounds if rounds else ())]
    if under != versions[-1]:
        name.append(f"v{under.version}")
    names = {d.id: d.name for book in versions for d in book.dimensions}
    return Selection(
        answers, "-".join(name), state, [*_facts(folder, answers)], [*_disclosures(answers, names)]
    )


def _nothing_to_score(folder: Folder, answers: Answers) -> InputError:
    if answers.total("pilot"):
        cause = "has only pilot answers. Name their round, as in --round pilot."
    elif left_out := _left_out(answers):
        cause = f"has no answer that can be scored ({left_out}). See `discovery status`."
    else:
        cause = "has no answers from people yet. Take them in with `discovery collect`."
    return InputError(f"{folder.path}: {cause}")


def _left_out(answers: Answers) -> str:
    totals = {why: answers.total(outcome) for outcome, why in _LEFT_OUT.items()}
    return "; ".join(f"{count:,} {why}" for why, count in totals.items() if count)


def _facts(folder: Folder, answers: Answers) -> Iterator[str]:
    book, record = answers.codebook, folder.record()
    if model := getattr(record, "model", None):
        drawn, distinct = record.fact("sample", "sampled"), record.fact("sample", "distinct")
        yield (
            f"The study's latest discovery run had {model['name']} propose dimensions from a "
            f"seeded sample of {drawn:,} of the corpus's {counted(distinct, 'distinct text')}."
        )
    rounds = "" if answers.rounds == (MAIN_ROUND,) else f", in rounds {listing(answers.rounds)}"
    yield f"Answers were read under version {book.version} of the codebook{rounds}."
    if answers.pass_order != ("not recorded",):
        yield f"Annotators answered {' or '.join(_PASS_ORDERS[o] for o in answers.pass_order)}."
    if left_out := _left_out(answers):
        yield f"Responses left out of the figures: {left_out}."


def _disclosures(answers: Answers, names: dict[str, str]) -> Iterator[str]:
    if answers.simulated:
        yield "These figures rest on simulated annotations, not on people's judgments."
    if count := answers.codebook.accept_top:
        yield f"The dimensions are the first {count} candidates, taken with no person's review."
    for question, outcomes in answers.account.items():
        name = f"“{names[question]}”" if question in names else "the label"
        if outcomes["dropped"]:
            yield (
                f"The dimension {name} was dropped after {counted(outcomes['dropped'], 'answer')} "
                "had been given. Dropping a dimension with low agreement inflates the loss."
            )
        if outcomes["derived"]:
            yield (
                f"Of the answers on {name}, {outcomes['derived']:,} were not given as such, but "
                "derived from the dimensions that were merged into it."
            )
        if outcomes["stale"]:
            yield f"Stale answers on {name} are left out: {outcomes['stale']:,}."
    if count := answers.total("example"):
        yield f"Answers on the guidelines' own example texts are left out: {count:,}."
