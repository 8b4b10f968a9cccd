"""Sentences that tell a reader about the answers behind a study's figures.

Facts go into the methods paragraph. Disclosures are shown beside the figures, since a reader must
not miss them. Both are published, so they name no annotator and quote no text.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import median

import pandas as pd

from discovery.agreement.answers import Answers
from discovery.agreement.coefficients import gwet
from discovery.agreement.figures import defined
from discovery.agreement.steps import set_aside
from discovery.answers.annotator_checks import Conduct
from discovery.answers.counting import CountedAnswers
from discovery.answers.revisions import Outcome
from discovery.answers.rounds import MAIN_ROUND
from discovery.codebook.model import Codebook
from discovery.errors import counted, listing

_LEFT_OUT: dict[Outcome, str] = {
    "skipped": "skipped by the annotator",
    "withdrawn": "taken back",
    "excluded": "from excluded annotators",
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


def why_nothing_counts(answers: CountedAnswers) -> str:
    """Return why `answers` is empty and what to do, as the rest of a sentence on the study."""
    if answers.total("pilot"):
        return "has only pilot answers. Name their round, as in --round pilot."
    if left_out := _left_out(answers):
        return f"has no answer that can be scored ({left_out}). See `discovery status`."
    return "has no answers from people yet. Take them in with `discovery collect`."


def method_facts(answers: CountedAnswers) -> Iterator[str]:
    """Yield the version, rounds and order of passes of `answers`, and what was left out."""
    rounds = "" if answers.rounds == (MAIN_ROUND,) else f", in rounds {listing(answers.rounds)}"
    yield f"Answers were read under version {answers.codebook.version} of the codebook{rounds}."
    if answers.pass_order != ("not recorded",):
        yield f"Annotators answered {' or '.join(_PASS_ORDERS[o] for o in answers.pass_order)}."
    if left_out := _left_out(answers):
        yield f"Responses left out of the figures: {left_out}."


def codebook_disclosures(answers: CountedAnswers, versions: Sequence[Codebook]) -> Iterator[str]:
    """Yield whether `answers` are simulated, and what the codebook's `versions` did to them."""
    names = {d.id: d.name for book in versions for d in book.dimensions}
    if answers.simulated:
        yield "These figures rest on simulated annotations, not on people's judgments."
    if count := answers.codebook.accept_top:
        yield f"The dimensions are the first {count} candidates, taken with no person's review."
    for question, outcomes in answers.outcomes.items():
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


def conduct_facts(everyone: Sequence[Conduct], excluded: Collection[str]) -> Iterator[str]:
    """Yield how `everyone` did on attention checks, and the pace of those not `excluded`."""
    if checked := [person for person in everyone if person.checks]:
        failed = {person.annotator for person in checked if person.failed_checks}
        of_whom = f", of whom {len(failed.intersection(excluded)):,} excluded" if failed else ""
        yield (
            f"Attention checks were mixed in and not scored: {len(failed):,} of "
            f"{counted(len(checked), 'annotator')} failed one or more{of_whom}."
        )
    times = [
        person.median_seconds
        for person in everyone
        if person.median_seconds is not None and person.annotator not in excluded
    ]
    if times:
        yield f"The median annotator spent {median(times):.1f} seconds on a text."


def exclusion_disclosure(
    answers: CountedAnswers, unexcluded: CountedAnswers, excluded: Mapping[str, str]
) -> str:
    """Return how many annotators were excluded and why, and the figures with them included.

    Args:
        answers: The answers that count.
        unexcluded: The answers of the same rounds, with nobody excluded.
        excluded: The reason for excluding each annotator. Names in it are masked.
    """
    people = sorted(unexcluded.frame["annotator"].unique(), key=len, reverse=True)
    any_name = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, people))})(?!\w)", re.IGNORECASE)
    reasons = [
        any_name.sub("[name]", reason.rstrip("."))
        for name, reason in excluded.items()
        if name in people
    ]
    return (
        f"Excluded from every figure: {len(reasons):,} of {counted(len(people), 'annotator')}, "
        f"with {counted(answers.total('excluded'), 'answer')} "
        f"({'; '.join(dict.fromkeys(reasons))}). With nobody excluded, {_figures(unexcluded)}."
    )


def correction_disclosures(answers: CountedAnswers, first: CountedAnswers) -> Iterator[str]:
    """Yield how `answers` and their figures differ from the `first` ones, if any was changed."""
    key = ["annotator", "item", "question"]
    before = first.records.drop_duplicates(key, keep="last")
    after = answers.records.drop_duplicates(key, keep="last")
    both = before.merge(after, "left", key, suffixes=("_first", ""))
    withdrawn = int(both["response"].isna().sum())
    replaced = int((both["response"] != both["response_first"]).sum()) - withdrawn
    if replaced or withdrawn:
        yield (
            f"After they were first collected, answers were changed: {replaced:,} replaced and "
            f"{withdrawn:,} taken back, of {len(both):,}. On first answers, {_figures(first)}. "
            f"With the changes, {_figures(answers)}."
        )


def ruling_disclosures(rulings: pd.DataFrame, *, simulated: bool) -> Iterator[str]:
    """Yield how many `rulings` there are and what uses them, and whether they are `simulated`."""
    if len(rulings):
        adjudication = "Adjudication (simulated)" if simulated else "Adjudication"
        yield (
            f"{adjudication} settled {counted(len(rulings), 'question')} on "
            f"{counted(rulings['item'].nunique(), 'text')}. Rulings set the exported labels and "
            "the gold for evaluation, and no agreement figure uses them."
        )


def _figures(counted_answers: CountedAnswers) -> str:
    """Return the agreement on the label and on the average dimension, in words."""
    book = counted_answers.codebook
    ids = [dimension.id for dimension in book.dimensions]
    frame, _ = set_aside(counted_answers.frame, book.scale)
    answers = Answers.from_frame(
        frame, categories=book.scale.on_scale, dimensions=ids, ordered=book.ordered
    )
    label, *dimensions = (gwet(answers.counts(q), book.ordered).value for q in range(len(ids) + 1))
    figures = f"{answers.coefficient} is {label:z.3f} on the label"
    if scored := list(filter(defined, dimensions)):
        mean = sum(scored) / len(scored)
        figures += f" and {mean:z.3f} on the average dimension"
        if defined(label):
            figures += f", a loss of {mean - label:z.3f}"
    return figures


def _left_out(answers: CountedAnswers) -> str:
    totals = {why: answers.total(outcome) for outcome, why in _LEFT_OUT.items()}
    return "; ".join(f"{count:,} {why}" for why, count in totals.items() if count)
