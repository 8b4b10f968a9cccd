"""The answers that can correct a model's labels: people's, on texts that were drawn at random."""

from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import dataclass

import pandas as pd

from discovery.answers.counting import CountedAnswers
from discovery.answers.revisions import Outcome
from discovery.errors import counted, listing
from discovery.scale import LABEL, NOT_ADDRESSED

_MOST_LEFT_BLANK = 0.2
_MOST_REUSED = 0.1
_CAUSES_OF_GAPS: dict[Outcome, str] = {
    "skipped": "skipped",
    "example": "on the guidelines' examples",
    "excluded": "from excluded annotators",
    "stale": "stale",
}


@dataclass(frozen=True)
class RandomSample:
    """People's answers on a random sample of the corpus.

    Attributes:
        answers: The `item`, `annotator`, `question` and `answer` of each. Where there is a ruling,
            it replaces every annotator's answer.
        drawn: The texts that should have answers.
        not_random: The answered texts that were not drawn at random, and are left out.
        gone: The number of answered texts that the corpus no longer holds.
        rulings: The number of rulings that were applied.
    """

    answers: pd.DataFrame
    drawn: frozenset[str]
    not_random: frozenset[str]
    gone: int
    rulings: int

    @property
    def answered(self) -> set[str]:
        """The texts that have an answer."""
        return set(self.answers["item"])

    def description(self, declared: bool) -> str:
        """Describe the sample for the methods, as drawn by the study or as `declared` random."""
        which = "which the researcher states were" if declared else "which were"
        ruled = f", or else the adjudicator's ruling ({self.rulings:,} answers)"
        return (
            f"People answered {counted(len(self.answered), 'text')}, {which} drawn at random. "
            "A text counts once, with the mean of its annotators' answers"
            f"{ruled if self.rulings else ''}."
        )


def random_sample(
    answers: CountedAnswers,
    rulings: pd.DataFrame,
    rounds: Collection[str],
    corpus: pd.Index,
    drawn: Set[str],
) -> RandomSample:
    """Return those of `answers` that are on texts drawn at random.

    Args:
        answers: People's answers in the rounds that were asked for.
        rulings: The latest rulings.
        rounds: Those of the rounds whose answers may count.
        corpus: The items of the corpus as it is now.
        drawn: Those of them that were drawn at random for these rounds.
    """
    frame = answers.frame
    is_kept = frame["item"].isin(drawn) & frame["round"].isin(rounds)
    kept = frame.loc[is_kept, ["item", "annotator", "question", "answer"]]
    rulings = rulings[rulings["item"].isin(drawn & set(answers.records["item"]))]
    answered = frozenset(frame["item"])
    present = frozenset(corpus[corpus.isin(answered)])
    return RandomSample(
        answers=_apply_rulings(kept, rulings),
        drawn=frozenset(drawn),
        not_random=present - set(kept["item"]),
        gone=len(answered - present),
        rulings=len(rulings),
    )


def refusals(sample: RandomSample, answers: CountedAnswers) -> dict[str, str]:
    """Return the questions whose shares cannot be corrected, each with the reason.

    Their answers are missing from `sample` altogether, or because of what the texts say, which
    would bias a share. `answers` are those that the sample was taken from.
    """
    if sample.answers.empty:
        return {}
    reasons, texts = {}, len(sample.answered)
    for question in answers.codebook.questions:
        given = sample.answers[sample.answers["question"] == question]
        is_often_blank = 1 - given["item"].nunique() / texts > _MOST_LEFT_BLANK
        if given.empty:
            reasons[question] = (
                "nobody has answered it in its present meaning (`discovery sheets --missing` asks)"
            )
        elif answers.outcomes[question]["merge_conflict"]:
            reasons[question] = (
                "texts that took both sides on its merged parts have no answer yet "
                "(`discovery sheets --missing` asks for them)"
            )
        elif question != LABEL and is_often_blank and NOT_ADDRESSED not in set(given["answer"]):
            reasons[question] = (
                "people left many texts blank and marked none N/A (if a blank means not "
                "addressed, write N/A there and collect the file again)"
            )
    return reasons


def sample_warnings(
    sample: RandomSample,
    answers: CountedAnswers,
    names: Mapping[str, str],
    discovery_sample: Set[str],
    weights: pd.Series,
) -> Iterator[str]:
    """Yield a warning for each way in which `sample` falls short of a complete random sample.

    Args:
        sample: The random sample.
        answers: The answers that it was taken from.
        names: The name of each question, by id.
        discovery_sample: The items in which the dimensions were discovered.
        weights: How much of the corpus each drawn text stands for, by item.
    """
    if sample.not_random:
        yield (
            f"Answers on {counted(len(sample.not_random), 'text')} are left out, as the study did "
            "not draw those at random."
        )
    if sample.gone:
        yield f"Answers on {counted(sample.gone, 'text')} are left out: the corpus lacks them now."
    if sample.answers.empty and answers.total("pilot"):
        yield "A pilot's answers correct nothing, as its texts have shaped the codebook."
    reused = len(sample.answered & discovery_sample)
    if reused > _MOST_REUSED * len(sample.answered):
        yield (
            f"Of people's {counted(len(sample.answered), 'text')}, {reused:,} are from the sample "
            "in which the dimensions were discovered, so may address them unusually often."
        )
    answered = sample.answers.groupby("question")["item"].nunique()
    if len(answered) and (missing := len(sample.drawn) - answered.min()):
        worst = answered.index[answered == answered.min()]
        on = "" if len(worst) == len(answered) else f" on {listing(map(names.get, worst))}"
        totals = {cause: answers.total(outcome) for outcome, cause in _CAUSES_OF_GAPS.items()}
        counts = ", ".join(f"{count:,} {cause}" for cause, count in totals.items() if count)
        causes = f" (responses: {counts})" if counts else ""
        if unsent := len(sample.drawn & answers.codebook.example_items - sample.answered):
            causes += f", and {unsent:,} of those the guidelines show as examples"
        pairs = sample.answers[["question", "item"]].drop_duplicates()
        least = pairs["item"].map(weights).groupby(pairs["question"]).sum().min()
        yield (
            f"People's answers{on} are missing for {missing:,} of the "
            f"{counted(len(sample.drawn), 'text')} drawn{causes}. The intervals take those to be "
            "like the others. If they are not, a share can be off by up to "
            f"{100 * (1 - least / weights.sum()):.1f} points more."
        )


def _apply_rulings(answers: pd.DataFrame, rulings: pd.DataFrame) -> pd.DataFrame:
    """Give every annotator of a text its rulings, so that their answers can still be paired."""
    readers = answers[["item", "annotator"]].drop_duplicates()
    ruled = rulings[["item", "question", "answer"]].merge(readers, "left", "item")
    both = pd.concat([answers, ruled.fillna({"annotator": ""})], ignore_index=True)
    return both.drop_duplicates(["item", "annotator", "question"], keep="last", ignore_index=True)
