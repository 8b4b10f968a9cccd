"""What the shares of a corpus are estimated from: its texts, their labels, and a random sample."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import pandas as pd

from discovery.answers.random_sample import (
    RandomSample,
    random_draws,
    random_sample,
    refusals,
    sample_warnings,
)
from discovery.answers.report_sentences import method_facts
from discovery.answers.rounds import MAIN_ROUND, Round
from discovery.codebook.model import Codebook, question_names
from discovery.corpus.cleaning import Account
from discovery.corpus.columns import open_corpus
from discovery.corpus.groups import Grouping, group_texts
from discovery.corpus.rows import read_rows
from discovery.errors import InputError, counted
from discovery.estimation.results import FEWEST_ANSWERS
from discovery.predictions.labels import Manifest
from discovery.store.snapshot import Snapshot

_USUAL_SAMPLE_SIZE = 150


@dataclass(frozen=True)
class EstimateInputs:
    """All that the estimates rest on.

    Attributes:
        snapshot: The study that they were read from.
        book: The newest codebook.
        account: What became of the corpus's rows.
        items: The corpus's distinct texts.
        sample: People's answers on the texts that were drawn at random.
        refused: The questions whose shares cannot be corrected, each with the reason.
        manifest: How the corpus was labelled, if it was.
        labels: The model's labels on the questions that have not been redefined since, by item.
            The table is empty if there are none.
        simulated: Whether any of people's answers or rulings is simulated.
        sample_warnings: The ways in which `sample` falls short of a complete random sample.
        sample_facts: Sentences on people's answers, for the methods paragraph.
    """

    snapshot: Snapshot
    book: Codebook
    account: Account
    items: list[str]
    sample: RandomSample
    refused: dict[str, str]
    manifest: Manifest | None
    labels: pd.DataFrame
    simulated: bool
    sample_warnings: list[str]
    sample_facts: list[str]

    @property
    def labelled_by(self) -> str | None:
        """The model or file that the labels are from, or None if there are no usable labels."""
        return self.manifest.labelled_by if self.manifest and not self.labels.empty else None

    def groups(self, by: str, period: str | None, dates: str | None) -> Grouping:
        """Group the texts `by` a column. `period` and `dates` are as `Study.estimate` has them."""
        settings = self.snapshot.corpus
        corpus = open_corpus(settings)
        column = corpus.source.require(by, "--by")
        rows = read_rows(corpus, settings, Account(), [column])
        return group_texts(
            rows, corpus.source, column, answered=self.sample.answered, period=period, order=dates
        )

    def texts(self, items: Iterable[str]) -> dict[str, str]:
        """Return the text of each of `items`, from the study's rounds or else from its labels."""
        known, wanted = self.snapshot.texts, list(items)
        texts = {item: known[item].text for item in wanted if item in known}
        if self.manifest and (others := [item for item in wanted if item not in known]):
            texts |= self.snapshot.folder.labels.texts(self.manifest, others)
        return texts


def read_estimate_inputs(
    snapshot: Snapshot, rounds: Sequence[str] | None, drawn_at_random: bool
) -> EstimateInputs:
    """Read the corpus and its labels, and choose the answers that may correct them.

    Args:
        snapshot: The study.
        rounds: The rounds to take people's answers from. By default, all but the pilots.
        drawn_at_random: The researcher states that the texts of those rounds are a random sample.

    Raises:
        InputError: If people's texts are no random sample, or there are no labels and no answers.
    """
    folder, book, answers = snapshot.folder, snapshot.codebook(), snapshot.answers(rounds)
    corpus, account = snapshot.corpus, Account()
    items = list(dict.fromkeys(row.item for row in read_rows(open_corpus(corpus), corpus, account)))
    discovered_on = {text.item for text in snapshot.sample} if folder.sample.exists() else set()
    drawn = None
    if not drawn_at_random:
        seeds = _seeds(snapshot)
        drawn = random_draws(corpus, seeds, discovered_on, snapshot.rounds, snapshot.codebooks)
    sample = random_sample(answers, snapshot.rulings(), snapshot.rounds, set(items), drawn)
    if sample.not_random and len(sample.answered) < FEWEST_ANSWERS:
        raise InputError(
            f"{folder.path}: people's {counted(len(sample.not_random), 'text')} are not a sample "
            "that the study drew at random from this corpus, so cannot correct its shares. A table "
            "of chosen texts and a pilot are none, nor is a round from before the corpus grew.\n"
            f"  To draw one: discovery sheets CONFIG {' '.join(sample_options(snapshot.rounds))}\n"
            "  If you drew them at random yourself: --drawn-at-random"
        )
    manifest = folder.labels.manifest()
    labels = folder.labels.read(manifest, book) if manifest else pd.DataFrame()
    if labels.empty and sample.answers.empty:
        raise InputError(
            f"{folder.path}: has neither model labels under codebook v{book.version} nor people's "
            "answers outside pilots. Run `discovery label`, and draw a round for people with "
            "`discovery sheets`."
        )
    facts = []
    if not sample.answers.empty:
        facts = [sample.description(drawn_at_random), *method_facts(answers)]
        facts += snapshot.disclose_changes(answers)
    return EstimateInputs(
        snapshot=snapshot,
        book=book,
        account=account,
        items=items,
        sample=sample,
        refused=refusals(sample, answers),
        manifest=manifest,
        labels=labels,
        simulated=answers.simulated or snapshot.has_simulated_rulings,
        sample_warnings=list(sample_warnings(sample, answers, question_names(book), discovered_on)),
        sample_facts=facts,
    )


def sample_options(rounds: Mapping[str, Round]) -> list[str]:
    """Return the options of `sheets` that draw a new random sample, beside the study's `rounds`."""
    options = ["--annotators", "ana,ben", "--size", str(_USUAL_SAMPLE_SIZE)]
    if MAIN_ROUND in rounds:  # a round keeps its texts, so more texts need a new name
        names = (f"{MAIN_ROUND}-{number}" for number in count(2))
        options += ["--round", next(name for name in names if name not in rounds)]
    return options


def _seeds(snapshot: Snapshot) -> set[int]:
    """Return the config's seed, and the one that `run --seed` may have drawn the sample with."""
    seed = snapshot.config.sample.seed
    return {seed, snapshot.folder.record().config.get("sample", {}).get("seed", seed)}
