"""The answers that can correct a model's labels: people's, on texts that were drawn at random.

A round's name proves nothing, since a table of chosen texts can be collected into any round. So the
draw is repeated. Rounds take their texts from the start of a seeded order of the corpus, and only
the texts in an almost unbroken stretch at that start count as random.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np
import pandas as pd

from discovery.answers.counting import CountedAnswers
from discovery.answers.revisions import Outcome
from discovery.answers.rounds import Round, is_pilot
from discovery.codebook.model import Codebook
from discovery.config import CorpusSettings
from discovery.corpus.sample import draw_sample
from discovery.corpus.texts import Text
from discovery.errors import counted, listing
from discovery.scale import LABEL, NOT_ADDRESSED

# The stretch may have gaps, such as texts that have joined the corpus since. They count as
# unanswered.
_LEAST_DENSITY = 0.9
_MOST_LEFT_BLANK = 0.2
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


def random_draws(
    corpus: CorpusSettings,
    seeds: Iterable[int],
    discovery_sample: Set[str],
    rounds: Mapping[str, Round],
    versions: Sequence[Codebook],
) -> set[str]:
    """Repeat the study's draws on the corpus as it is now, and return the items that were drawn.

    Args:
        corpus: The corpus to draw from.
        seeds: Every seed that the study may have drawn with.
        discovery_sample: The items that `run` drew, which a round may have reused.
        rounds: The study's rounds. A draw is followed only as far as their texts go.
        versions: Every version of the codebook. Draws pass over their examples.
    """
    taken = {text.item for round_ in rounds.values() for text in round_.texts}
    passed_over = {item for version in versions for item in version.example_items} - taken
    drawn: set[str] = set()
    for seed in seeds:
        if size := len(taken - discovery_sample):
            size += size // 4 + len(passed_over)  # with room for gaps
            order = draw_sample(corpus, size, seed, purpose="annotation", exclude=discovery_sample)
            drawn.update(_first_stretch(order.texts, taken, passed_over))
        if taken & discovery_sample:
            order = draw_sample(corpus, len(discovery_sample), seed)
            drawn.update(_first_stretch(order.texts, taken, passed_over))
    return drawn


def random_sample(
    answers: CountedAnswers,
    rulings: pd.DataFrame,
    rounds: Mapping[str, Round],
    corpus: Set[str],
    drawn: Set[str] | None,
) -> RandomSample:
    """Return those of `answers` that are on texts drawn at random.

    Args:
        answers: People's answers in the rounds that were asked for.
        rulings: The latest rulings.
        rounds: All of the study's rounds, by name.
        corpus: The items of the corpus as it is now.
        drawn: The result of `random_draws`, or None if the researcher states that the rounds of
            `answers` were drawn at random.
    """
    frame, names = answers.frame, answers.rounds
    if drawn is not None:  # a pilot has shaped the codebook, however it was drawn
        names = tuple(name for name in names if not is_pilot(name))
    in_these_rounds = {text.item for name in names if name in rounds for text in rounds[name].texts}
    if drawn is None:
        sample = in_these_rounds
    else:
        in_any_round = {text.item for round_ in rounds.values() for text in round_.texts}
        sample = set(drawn) - (in_any_round - in_these_rounds)
    sample &= corpus
    is_kept = frame["item"].isin(sample) & frame["round"].isin(names)
    kept = frame.loc[is_kept, ["item", "annotator", "question", "answer"]]
    rulings = rulings[rulings["item"].isin(sample & set(answers.records["item"]))]
    answered = frozenset(frame["item"])
    return RandomSample(
        answers=_apply_rulings(kept, rulings),
        drawn=frozenset(sample),
        not_random=(answered & corpus) - set(kept["item"]),
        gone=len(answered - corpus),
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
) -> Iterator[str]:
    """Yield a warning for each way in which `sample` falls short of a complete random sample.

    Args:
        sample: The random sample.
        answers: The answers that it was taken from.
        names: The name of each question, by id.
        discovery_sample: The items in which the dimensions were discovered.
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
    if reused := len(sample.answered & discovery_sample):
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
        yield (
            f"People's answers{on} are missing for {missing:,} of the "
            f"{counted(len(sample.drawn), 'text')} drawn{causes}. The intervals take those to be "
            "like the others. If they are not, a share can be off by up to "
            f"{100 * missing / len(sample.drawn):.1f} points more."
        )


def _first_stretch(order: Sequence[Text], taken: Set[str], passed_over: Set[str]) -> list[str]:
    """Return the items of `order` up to the point where the rounds stop taking nearly all."""
    items = [text.item for text in order]
    # The running sum rises while more than _LEAST_DENSITY of the texts are taken.
    steps = [0 if item in passed_over else int(item in taken) - _LEAST_DENSITY for item in items]
    return items[: int(np.argmax(np.cumsum([0, *steps])))]


def _apply_rulings(answers: pd.DataFrame, rulings: pd.DataFrame) -> pd.DataFrame:
    """Give every annotator of a text its rulings, so that their answers can still be paired."""
    readers = answers[["item", "annotator"]].drop_duplicates()
    ruled = rulings[["item", "question", "answer"]].merge(readers, "left", "item")
    both = pd.concat([answers, ruled.fillna({"annotator": ""})], ignore_index=True)
    return both.drop_duplicates(["item", "annotator", "question"], keep="last", ignore_index=True)
