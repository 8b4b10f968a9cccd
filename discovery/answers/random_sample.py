"""Which of people's answers can correct a model: those on texts that were drawn at random.

A round's name proves nothing, since a table of chosen texts can be collected into any round. So the
draw is made again. Rounds take the first texts of a seeded order, and only such a run counts.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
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

# A run may have gaps, such as texts that have joined the corpus since. They count as unanswered.
_LEAST_DENSITY = 0.9
_MOST_LEFT_BLANK = 0.2


@dataclass(frozen=True)
class RandomSample:
    answers: pd.DataFrame
    """`item`, `annotator`, `question` and `answer`. A ruling stands in for everyone's answer."""
    drawn: frozenset[str]
    """The texts that should have answers."""
    picked: frozenset[str]
    """Answered texts that were not drawn at random, and are left out."""
    gone: int
    """Answered texts that the corpus no longer holds."""
    rulings: int

    @property
    def answered(self) -> set[str]:
        return set(self.answers["item"])

    def description(self, declared: bool) -> str:
        """For the methods paragraph."""
        whose = "which the researcher states were" if declared else "which were"
        ruled = f", or else the adjudicator's ruling ({self.rulings:,} answers)" * bool(
            self.rulings
        )
        return (
            f"People answered {counted(len(self.answered), 'text')}, {whose} drawn at random. "
            f"A text counts once, with the mean of its annotators' answers{ruled}."
        )


def random_draws(
    corpus: CorpusSettings,
    seeds: Iterable[int],
    discovery_sample: Set[str],
    rounds: Mapping[str, Round],
    versions: Sequence[Codebook],
) -> set[str]:
    """The texts that `sheets` and `run` draw from the corpus as it is now, as far as rounds go."""
    taken = {text.item for round_ in rounds.values() for text in round_.texts}
    passed_over = set[str]().union(*(version.example_items for version in versions)) - taken
    drawn: set[str] = set()
    for seed in seeds:
        if size := len(taken - discovery_sample):
            size += size // 4 + len(passed_over)
            order = draw_sample(corpus, size, seed, purpose="annotation", exclude=discovery_sample)
            drawn.update(_first_run(order.texts, taken, passed_over))
        if taken & discovery_sample:
            order = draw_sample(corpus, len(discovery_sample), seed)
            drawn.update(_first_run(order.texts, taken, passed_over))
    return drawn


def random_sample(
    counted_answers: CountedAnswers,
    rulings: pd.DataFrame,
    rounds: Mapping[str, Round],
    corpus: Collection[str],
    drawn: Collection[str] | None,
) -> RandomSample:
    """With no `drawn`, the researcher has said that all these rounds were drawn at random."""
    frame, names = counted_answers.frame, counted_answers.rounds
    if drawn is not None:  # a pilot has shaped the codebook, however it was drawn
        names = tuple(name for name in names if not is_pilot(name))
    own = {text.item for name in names if name in rounds for text in rounds[name].texts}
    others = {text.item for round_ in rounds.values() for text in round_.texts} - own
    sample = {item for item in (own if drawn is None else {*drawn} - others) if item in corpus}
    kept = frame["item"].isin(sample) & frame["round"].isin(names)
    rulings = rulings[rulings["item"].isin(sample & {*counted_answers.records["item"]})]
    return RandomSample(
        _ruled(frame.loc[kept, ["item", "annotator", "question", "answer"]], rulings),
        frozenset(sample),
        frozenset(item for item in frame["item"] if item in corpus) - {*frame.loc[kept, "item"]},
        sum(item not in corpus for item in frame["item"].unique()),
        len(rulings),
    )


def refusals(sample: RandomSample, counted_answers: CountedAnswers) -> dict[str, str]:
    """The questions whose answers are missing because of what the texts say, and why."""
    found, answered = {}, len(sample.answered)
    for question in counted_answers.codebook.questions if answered else ():
        answers = sample.answers[sample.answers["question"] == question]
        blank = 1 - answers["item"].nunique() / answered
        if answers.empty:
            found[question] = (
                "nobody has answered it in its present meaning (`discovery sheets --missing` asks)"
            )
        elif counted_answers.fates[question]["merge_conflict"]:
            found[question] = (
                "texts that took both sides on its merged parts have no answer yet "
                "(`discovery sheets --missing` asks for them)"
            )
        elif (
            question != LABEL
            and blank > _MOST_LEFT_BLANK
            and NOT_ADDRESSED not in {*answers["answer"]}
        ):
            found[question] = (
                "people left many texts blank and marked none N/A (if a blank means not "
                "addressed, write N/A there and collect the file again)"
            )
    return found


def sample_warnings(
    sample: RandomSample,
    counted_answers: CountedAnswers,
    names: Mapping[str, str],
    discovery_sample: Collection[str],
) -> Iterator[str]:
    if sample.picked:
        yield (
            f"Answers on {counted(len(sample.picked), 'text')} are left out, as the study did not "
            "draw those at random."
        )
    if sample.gone:
        yield f"Answers on {counted(sample.gone, 'text')} are left out: the corpus lacks them now."
    if sample.answers.empty and counted_answers.total("pilot"):
        yield "A pilot's answers correct nothing, as its texts have shaped the codebook."
    if shaping := len(sample.answered & {*discovery_sample}):
        yield (
            f"Of people's {counted(len(sample.answered), 'text')}, {shaping:,} are from the sample "
            "in which the dimensions were discovered, so may address them unusually often."
        )
    answered = sample.answers.groupby("question")["item"].nunique()
    if len(answered) and (missing := len(sample.drawn) - answered.min()):
        worst = answered.index[answered == answered.min()]
        on = "" if len(worst) == len(answered) else f" on {listing(map(names.get, worst))}"
        causes: dict[Outcome, str] = {
            "skipped": "skipped",
            "example": "on the guidelines' examples",
            "excluded": "from excluded annotators",
            "stale": "stale",
        }
        counts = [
            f"{n:,} {why}" for key, why in causes.items() if (n := counted_answers.total(key))
        ]
        yield (
            f"People's answers{on} are missing for {missing:,} of the "
            f"{counted(len(sample.drawn), 'text')} drawn"
            + (f" (responses: {', '.join(counts)})" if counts else "")
            + ". The intervals take those to be like the others. If they are not, a share can be "
            f"off by up to {100 * missing / len(sample.drawn):.1f} points more."
        )


def _first_run(order: Sequence[Text], taken: Set[str], passed_over: Set[str]) -> list[str]:
    items = [text.item for text in order]
    steps = [0 if item in passed_over else (item in taken) - _LEAST_DENSITY for item in items]
    return items[: int(np.argmax(np.cumsum([0, *steps])))]


def _ruled(answers: pd.DataFrame, rulings: pd.DataFrame) -> pd.DataFrame:
    """Each annotator keeps a row, so that their answers on two dimensions can be set together."""
    readers = answers[["item", "annotator"]].drop_duplicates()
    ruled = rulings[["item", "question", "answer"]].merge(readers, "left", "item")
    both = pd.concat([answers, ruled.fillna({"annotator": ""})], ignore_index=True)
    return both.drop_duplicates(["item", "annotator", "question"], keep="last", ignore_index=True)
