"""The replication materials for the shares of the corpus. They hold no text."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel, model_validator

from discovery.codebook.model import Codebook, question_names
from discovery.errors import InputError
from discovery.estimation.corpus import CorpusEstimator
from discovery.estimation.population import Draws, Population
from discovery.estimation.results import Estimates, SplitOptions
from discovery.estimation.splits import Split
from discovery.estimation.targets import TargetShares
from discovery.files.atomic import write_bytes
from discovery.progress import log
from discovery.publishing.choices import ExportChoices, without_folders
from discovery.report.estimates.sources import corpus_fact, label_facts, label_warnings, poles_of
from discovery.store.corpus_splits import columns_of, read_split
from discovery.store.estimate_inputs import EstimateInputs, read_estimate_inputs
from discovery.store.proposals import named
from discovery.store.results import current_estimates
from discovery.store.scored_answers import ScoredAnswers, answer_facts, change_disclosures

_FIRST_DAY = date(2000, 1, 1)  # of dates that are not to be published


class CorpusSplit(BaseModel):
    """What one `estimate --by` or `--trend` divided the corpus by.

    Attributes:
        options: The options of the split.
        values: The names of the groups, for each column in `options` that makes any.
        periods: The length of a period, for those of the columns that hold dates.
    """

    options: SplitOptions
    values: dict[str, list[str]]
    periods: dict[str, str]

    @model_validator(mode="before")
    @classmethod
    def _from_an_earlier_release(cls, content: Any) -> Any:
        if not isinstance(content, dict) or "by" not in content:
            return content
        by, period = content["by"], content.get("period")
        periods = {by: period} if period else {}
        return {"options": {"by": [by]}, "values": {by: content.get("groups")}, "periods": periods}

    @property
    def columns(self) -> list[str]:
        """The columns of the corpus that the split uses."""
        return columns_of(self.options)


class EstimateSettings(BaseModel):
    """The part of `replication.json` that describes the estimates. `Estimates` has the meanings."""

    splits: list[CorpusSplit]
    refused: dict[str, str]
    labelled_by: str | None
    simulated: bool
    warnings: list[str]
    facts: list[str]
    unit: str | None = None
    """None in the package of an earlier release, which has no rows."""
    weight: str | None = None
    cluster: str | None = None
    guided: bool = False


@dataclass(frozen=True)
class CorpusMaterials:
    """The tables that the shares of a corpus are computed from.

    Attributes:
        labels: A row for each distinct text, with its `item` and any labels of a model.
        answers: People's answers on the random sample.
        draws: A row for each text of `labels`, with the round that it was `drawn_in`, or -1, and
            then its chance in each round.
        rows: A row for each row of the corpus, with the position of its `text` in `labels`, its
            `weight` and any `cluster`. For split 0, it has the position of its group in each column
            (`0-group-0` and so on), and for a trend the ordinal of its day (`0-day`).
    """

    settings: EstimateSettings
    labels: pd.DataFrame
    answers: pd.DataFrame
    draws: pd.DataFrame
    rows: pd.DataFrame

    @classmethod
    def gather(cls, scored: ScoredAnswers, choices: ExportChoices) -> Self | None:
        """Read what the `choices` allow of the estimates that go with `scored`, if there are any.

        Estimates that the materials do not give again are left out, with a warning.
        """
        if not (stored := current_estimates(scored)):
            return None
        whole = stored.whole
        splits = [split for split in stored.splits if choices.keeps_split(split_columns(split))]
        columns = [column for split in splits for column in split_columns(split)]
        inputs = read_estimate_inputs(
            scored.snapshot, whole.rounds, whole.drawn_at_random, whole.unit, columns
        )
        population, settings = inputs.rows, _describe(inputs, whole, choices)
        rows = pd.DataFrame({"text": population.text, "weight": population.weight})
        if population.cluster is not None:
            rows["cluster"] = population.cluster
        for options in filter(None, (split.options for split in splits)):
            _add_split(read_split(inputs, options), choices, settings, rows)
        chances = {f"chance-{k}": own for k, own in enumerate(population.draws.chances)}
        materials = cls(
            settings=settings,
            labels=inputs.labels.reindex(inputs.table.items).reset_index(names="item"),
            answers=inputs.sample.answers[["item", "annotator", "question", "answer"]],
            draws=pd.DataFrame({"drawn_in": population.draws.drawn_in, **chances}),
            rows=rows,
        )
        if all(map(_are_same, materials.estimates(inputs.book), [whole, *splits])):
            return materials
        log.warning(
            "%s is from an earlier corpus or release, so its estimates are left out. Run "
            "`discovery estimate` again, and then export.",
            scored.snapshot.folder.estimates_page,
        )
        return None

    def estimates(self, book: Codebook) -> list[Estimates]:
        """Return the shares under `book` of the whole corpus, and then those of each split."""
        whole, estimator = self.whole(book)
        splits = [self._split(number) for number in range(len(self.settings.splits))]
        return [whole, *(estimator.split(whole, split, splits) for split in splits)]

    def whole(self, book: Codebook) -> TargetShares:
        """Return the shares under `book` of the whole corpus."""
        settings, labels, rows = self.settings, self.labels.set_index("item"), self.rows
        drawn_in, *chances = (self.draws[column].to_numpy() for column in self.draws)
        cluster = rows["cluster"].to_numpy() if "cluster" in rows else None
        estimator = CorpusEstimator(
            labels.index,
            self.answers,
            labels if settings.labelled_by else None,
            scale=book.scale,
            names=question_names(book),
            rows=Population(
                Draws(chances, drawn_in),
                rows["text"].to_numpy(),
                rows["weight"].to_numpy(),
                cluster,
            ),
            unit=settings.unit or "text",
            refused=settings.refused,
        )
        found = estimator.whole()
        described = settings.model_dump(exclude={"splits", "refused", "unit"})
        described["warnings"] = list(dict.fromkeys([*settings.warnings, *found.warnings]))
        whole = replace(found, target=book.target, poles=poles_of(book), typical=[], **described)
        return TargetShares(whole, estimator)

    def write(self, package: Path) -> None:
        """Write the tables into `package`."""
        for name in ("labels", "answers", "draws", "rows"):
            table: pd.DataFrame = getattr(self, name)
            write_bytes(package / f"corpus-{name}.parquet", table.to_parquet(index=False))

    @classmethod
    def read(cls, package: Path, settings: EstimateSettings) -> Self:
        """Return the materials in `package`, whose `replication.json` has these `settings`."""
        labels, answers = _read(package, "labels"), _read(package, "answers")
        if settings.unit:
            return cls(settings, labels, answers, _read(package, "draws"), _read(package, "rows"))
        # An earlier release drew with equal chances, and listed each group's distinct texts.
        answered = labels["item"].isin(answers["item"]).to_numpy()
        draws = pd.DataFrame({"drawn_in": np.where(answered, 0, -1), "chance-0": answered.mean()})
        members = _read(package, "groups")
        texts = pd.Index(labels["item"]).get_indexer(members["item"])
        rows = pd.DataFrame({"text": [*range(len(labels)), *texts], "weight": 1.0})
        for number in range(len(settings.splits)):
            groups = members["group"].where(members["split"] == number, -1)
            rows[f"{number}-group-0"] = [*[-1] * len(labels), *groups]
        return cls(settings, labels, answers, draws, rows)

    def _split(self, number: int) -> Split:
        split, days = self.settings.splits[number], self.rows.get(f"{number}-day")
        columns = {
            column: pd.Categorical.from_codes(self.rows[f"{number}-group-{k}"], names)
            for k, (column, names) in enumerate(split.values.items())
        }
        return Split(
            split.options, columns, split.periods, None if days is None else days.to_numpy()
        )


def split_columns(split: Estimates) -> list[str]:
    """Return the columns of the corpus that the stored estimates `split` use."""
    return columns_of(split.options) if split.options else []


def _add_split(
    split: Split, choices: ExportChoices, settings: EstimateSettings, rows: pd.DataFrame
) -> None:
    """Add what the `choices` allow of `split` to the `settings` and the `rows` of a package."""
    number, values = len(settings.splits), {}
    for k, (column, groups) in enumerate(split.columns.items()):
        named_by = [] if split.options.new else [column]
        kind = split.periods.get(column, "group")
        values[column] = choices.group_names(named_by, list(groups.categories), kind)
        rows[f"{number}-group-{k}"] = groups.codes
    if split.days is not None:
        rows[f"{number}-day"] = split.days
        if not choices.names_groups([split.time_column or ""]):
            rows[f"{number}-day"] += _FIRST_DAY.toordinal() - np.nanmin(split.days)
            moved = (
                f"The dates are not published: they were moved so that the first is {_FIRST_DAY}."
            )
            settings.warnings = list(dict.fromkeys([*settings.warnings, moved]))
    settings.splits.append(
        CorpusSplit(options=split.options, values=values, periods=dict(split.periods))
    )


def _describe(inputs: EstimateInputs, whole: Estimates, choices: ExportChoices) -> EstimateSettings:
    """Return the settings of `whole`, with no splits yet.

    Stored sentences may quote groups, reasons and files, so each is made anew from what is allowed.
    """
    snapshot, manifest, labelled_by = inputs.snapshot, inputs.manifest, None
    facts, warnings = [corpus_fact(inputs.table.account, whole)], list(inputs.sample_warnings)
    if manifest:
        model = named(snapshot.folder.record(), manifest.labelled_by)
        manifest = manifest.model_validate(without_folders(manifest.model_dump()))
        if manifest.outside:
            manifest.labelled_by = choices.name(manifest.labelled_by, "a file of predictions")
        warnings += label_warnings(manifest, inputs.book, inputs.labels, inputs.table.items)
        if inputs.labelled_by:
            labelled_by = manifest.labelled_by
            facts += label_facts(manifest, model)
    if not inputs.sample.answers.empty:
        answers = snapshot.answers(whole.rounds)
        facts += inputs.draw_facts
        facts += answer_facts(answers, with_round_names=choices.allows("names"))
        facts += change_disclosures(snapshot, answers, with_reasons=choices.allows("reasons"))
    return EstimateSettings(
        splits=[],
        refused=inputs.refused,
        labelled_by=labelled_by,
        simulated=whole.simulated,
        warnings=warnings,
        facts=facts,
        unit=whole.unit,
        weight=whole.weight,
        cluster=whole.cluster,
        guided=whole.guided,
    )


def _are_same(first: Estimates, second: Estimates) -> bool:
    one, other = (np.array([s.value for s in each.estimates], float) for each in (first, second))
    return one.shape == other.shape and np.allclose(one, other, rtol=0, atol=1e-9, equal_nan=True)


def _read(package: Path, name: str) -> pd.DataFrame:
    path = package / f"corpus-{name}.parquet"
    try:
        return pd.read_parquet(path)
    except (OSError, pa.ArrowException):
        raise InputError(f"{path}: is missing from the package, or damaged. Restore it.") from None
