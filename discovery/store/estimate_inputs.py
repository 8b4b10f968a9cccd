"""What the shares of a corpus are estimated from: its texts, their labels, and a random sample."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from discovery.agreement.terms import Flags
from discovery.answers.draws import combined
from discovery.answers.random_sample import RandomSample, random_sample, refusals, sample_warnings
from discovery.answers.report_sentences import method_facts
from discovery.answers.rounds import MAIN_ROUND, Round, is_pilot
from discovery.codebook.model import Codebook, question_names
from discovery.corpus.columns import open_corpus
from discovery.corpus.rows import find_texts
from discovery.corpus.table import CorpusTable, read_table
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted, listing
from discovery.estimation.corpus import CorpusEstimator
from discovery.estimation.population import Draws, Population
from discovery.estimation.results import FEWEST_ANSWERS, MOST_UNREACHED
from discovery.names import fold
from discovery.predictions.labels import Manifest
from discovery.store.round_members import free_round_name
from discovery.store.scored_answers import change_disclosures
from discovery.store.snapshot import Snapshot
from discovery.store.study_draws import discovery_sample, seeds, study_draws

_USUAL_SAMPLE_SIZE = 150


@dataclass(frozen=True)
class EstimateInputs:
    """All that the estimates rest on.

    Attributes:
        snapshot: The study that they were read from.
        book: The newest codebook.
        table: The corpus, with the columns that were asked for.
        rows: Its rows, and the chances that their texts had of being drawn.
        unit: What the shares are of: `"text"` or `"row"`.
        sample: People's answers on the texts that were drawn at random.
        refused: The questions whose shares cannot be corrected, each with the reason.
        manifest: How the corpus was labelled, if it was.
        labels: The model's labels on the questions that have not been redefined since, by item.
            The table is empty if there are none.
        simulated: Whether any of people's answers or rulings is simulated.
        sample_warnings: The ways in which `sample` falls short of a complete random sample.
        draw_facts: Sentences on how people's texts were drawn. They quote nothing but the codebook.
        sample_facts: Those and other sentences on people's answers, for the methods paragraph.
    """

    snapshot: Snapshot
    book: Codebook
    table: CorpusTable
    rows: Population
    unit: str
    sample: RandomSample
    refused: dict[str, str]
    manifest: Manifest | None
    labels: pd.DataFrame
    simulated: bool
    sample_warnings: list[str]
    draw_facts: list[str]
    sample_facts: list[str]

    @property
    def labelled_by(self) -> str | None:
        """The model or file that the labels are from, or None if there are no usable labels."""
        return self.manifest.labelled_by if self.manifest and not self.labels.empty else None

    @property
    def is_guided(self) -> bool:
        """Whether the answered texts had unequal chances."""
        answered = self.table.marked(self.sample.answered)
        chances = self.rows.draws.chance_of_answer(answered)[answered]
        return not np.allclose(chances, chances[:1])

    def estimator(self) -> CorpusEstimator:
        """Return the estimator of the corpus's shares."""
        return CorpusEstimator(
            self.table.items,
            self.sample.answers,
            self.labels if self.labelled_by else None,
            scale=self.book.scale,
            names=question_names(self.book),
            rows=self.rows,
            unit=self.unit,
            refused=self.refused,
        )

    def texts(self, items: Iterable[str]) -> dict[str, Text]:
        """Return the text of each of `items`, from the study's rounds or else from its corpus."""
        known, wanted = self.snapshot.texts, set(items)
        texts = {item: known[item] for item in wanted if item in known}
        if others := wanted - texts.keys():
            texts |= {text.item: text for text in find_texts(self.snapshot.corpus, others)}
        return texts


def read_estimate_inputs(
    snapshot: Snapshot,
    rounds: Sequence[str] | None,
    drawn_at_random: bool,
    unit: str | None = None,
    columns: Sequence[str] = (),
) -> EstimateInputs:
    """Read the corpus and its labels, and choose the answers that may correct them.

    Args:
        snapshot: The study.
        rounds: The rounds to take people's answers from. By default, all but the pilots.
        drawn_at_random: The researcher states that the texts of those rounds are a random sample.
        unit: `"text"` or `"row"`. By default, rows if the corpus has weights.
        columns: The columns of the corpus to read too.

    Raises:
        InputError: If people's texts are no random sample of this corpus, or there are no labels
            and no answers.
    """
    folder, book, answers = snapshot.folder, snapshot.codebook(), snapshot.answers(rounds)
    table = read_table(open_corpus(snapshot.corpus), snapshot.corpus, columns)
    unit = unit or ("row" if table.corpus.weight else "text")
    # A pilot has shaped the codebook, however it was drawn.
    names = [name for name in answers.rounds if drawn_at_random or not is_pilot(name)]
    draws = combined(
        study_draws(snapshot, table, names, declared=drawn_at_random), len(table.items)
    )
    drawn = set(table.items[draws.drawn_in >= 0])
    sample = random_sample(answers, snapshot.rulings(), names, table.items, drawn)
    if sample.not_random and len(sample.answered) < FEWEST_ANSWERS:
        raise _not_random(snapshot, len(sample.not_random))
    rows = Population(draws, table.text, table.weight, table.cluster)
    weights = _drawn_weights(table, draws, unit)
    warnings = list(
        sample_warnings(sample, answers, question_names(book), discovery_sample(snapshot), weights)
    )
    if sample.answered:
        warnings += _check_reach(snapshot, rows, table.marked(sample.answered), unit, bool(rounds))
    manifest = folder.labels.manifest()
    labels = folder.labels.read(manifest, book) if manifest else pd.DataFrame()
    if sample.gone and not sample.answered and not labels.index.isin(table.items).any():
        raise InputError(
            f"{folder.path}: the corpus has none of the {counted(sample.gone, 'text')} that people "
            "answered. If `corpus` in the config has changed, put it back. Otherwise run "
            "`discovery label`, and draw a new round with `discovery sheets`."
        )
    if labels.empty and sample.answers.empty:
        raise InputError(
            f"{folder.path}: has neither model labels under codebook v{book.version} nor people's "
            "answers outside pilots. Run `discovery label`, and draw a round for people with "
            "`discovery sheets`."
        )
    draw_facts, facts = [], []
    if not sample.answers.empty:
        answered_in = set(answers.frame["round"])
        draw_facts = [sample.description(drawn_at_random)] + [
            f"A round of {counted(len(round_.texts), 'text')} was {round_.design}."
            for round_ in snapshot.rounds.values()
            if round_.design and round_.name in answered_in
        ]
        facts = [*draw_facts, *method_facts(answers), *change_disclosures(snapshot, answers)]
    return EstimateInputs(
        snapshot=snapshot,
        book=book,
        table=table,
        rows=rows,
        unit=unit,
        sample=sample,
        refused=refusals(sample, answers),
        manifest=manifest,
        labels=labels,
        simulated=answers.simulated or snapshot.has_simulated_rulings,
        sample_warnings=warnings,
        draw_facts=draw_facts,
        sample_facts=facts,
    )


def check_unit(unit: str | None) -> str | None:
    """Return the `unit` that `--unit` gives, as "text" or "row", or raise `InputError`."""
    if unit is not None and (unit := fold(unit).removesuffix("s")) not in ("text", "row"):
        raise InputError(f"--unit: is {unit!r}. Give text, for distinct texts, or row.")
    return unit


def sample_options(rounds: Mapping[str, Round]) -> list[str]:
    """Return the options of `sheets` that draw a new random sample, beside the study's `rounds`."""
    options = ["--annotators", "ana,ben", "--size", str(_USUAL_SAMPLE_SIZE)]
    if MAIN_ROUND in rounds:  # a round keeps its texts, so more texts need a new name
        options += ["--round", free_round_name(rounds, MAIN_ROUND)]
    return options


def _drawn_weights(table: CorpusTable, draws: Draws, unit: str) -> pd.Series:
    """Return how much of the corpus each drawn text stands for, by item."""
    is_drawn = draws.drawn_in >= 0
    sizes = np.bincount(table.text, table.weight)[is_drawn] if unit == "row" else 1
    return pd.Series(sizes / draws.chance_of_answer(is_drawn)[is_drawn], table.items[is_drawn])


def _not_random(snapshot: Snapshot, texts: int) -> InputError:
    return InputError(
        f"{snapshot.folder.path}: people's {counted(texts, 'text')} are not a sample that the "
        "study drew at random from this corpus, so cannot correct its shares. A table of chosen "
        "texts and a pilot are none. A round of an earlier release is one only for the corpus and "
        f"the seed that it was drawn with (tried: seed {listing(seeds(snapshot))}).\n"
        "  If `sample.seed` has changed since: put it back\n"
        f"  To draw one: discovery sheets CONFIG {' '.join(sample_options(snapshot.rounds))}\n"
        "  If you drew them at random yourself: --drawn-at-random"
    )


def _check_reach(
    snapshot: Snapshot, rows: Population, answered: Flags, unit: str, are_named: bool
) -> list[str]:
    """Return a warning if a few texts had no chance of an answer, and refuse if many had none."""
    unreached = rows.draws.chance_of_answer(answered) == 0
    if not unreached.any():
        return []
    part = (
        unreached.mean()
        if unit == "text"
        else np.average(unreached[rows.text], weights=rows.weight)
    )
    texts = f"{unreached.sum():,} of the corpus's {counted(len(answered), 'text')}"
    which = "the rounds that --round names" if are_named else "every round that has answers"
    options = " ".join(sample_options(snapshot.rounds))
    step = f"draw a round that reaches them: discovery sheets CONFIG {options}"
    corpora = {round_.corpus for name, round_ in snapshot.rounds.items() if not is_pilot(name)}
    if are_named:
        step = "leave out --round, or name a later round too."
    elif snapshot.corpus_fingerprint in corpora:
        step = "collect the round that reaches them: discovery collect CONFIG FILES"
    if part > MOST_UNREACHED:
        raise InputError(
            f"{snapshot.folder.path}: {texts} had no chance of being drawn, since the corpus grew "
            f"after {which}. People's answers say nothing about those.\n  First {step}"
        )
    return [
        f"{texts} joined it after {which}. The shares are those of the others, and their intervals "
        f"are up to {100 * part:.1f} points wider, to allow for anything that the new texts say. "
        "Another round would reach them."
    ]
