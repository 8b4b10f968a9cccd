"""The replication materials for the shares of the corpus. They hold no text."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from discovery.codebook.model import Codebook, question_names
from discovery.errors import InputError
from discovery.estimation.corpus import estimate_corpus
from discovery.estimation.results import Estimates
from discovery.files.atomic import write_bytes
from discovery.progress import log
from discovery.publishing.choices import ExportChoices, without_folders
from discovery.report.estimates.sources import corpus_fact, label_facts, label_warnings
from discovery.store.estimate_inputs import EstimateInputs, read_estimate_inputs
from discovery.store.proposals import named
from discovery.store.results import current_estimates
from discovery.store.scored_answers import ScoredAnswers, answer_facts, change_disclosures


class CorpusSplit(BaseModel):
    """The groups that one `estimate --by` divided the corpus into."""

    by: str
    period: str | None
    groups: list[str]

    @property
    def columns(self) -> list[str]:
        """The columns of the corpus that the split uses."""
        return [self.by]


class EstimateSettings(BaseModel):
    """The part of `replication.json` that describes the estimates."""

    splits: list[CorpusSplit]
    refused: dict[str, str]
    labelled_by: str | None
    simulated: bool
    warnings: list[str]
    facts: list[str]


@dataclass(frozen=True)
class CorpusMaterials:
    """The tables that the shares of a corpus are computed from.

    Attributes:
        labels: A row for each distinct text, with its `item` and any labels of a model.
        answers: People's answers on the random sample.
        groups: A row for each text and split, with the `item` and the positions of the `split` and
            of the text's `group` in `settings`.
    """

    settings: EstimateSettings
    labels: pd.DataFrame
    answers: pd.DataFrame
    groups: pd.DataFrame

    @classmethod
    def gather(cls, scored: ScoredAnswers, choices: ExportChoices) -> Self | None:
        """Read what the `choices` allow of the estimates that go with `scored`, if there are any.

        Estimates that the materials do not give again are left out, with a warning.
        """
        if not (stored := current_estimates(scored)):
            return None
        whole = stored.whole
        inputs = read_estimate_inputs(scored.snapshot, whole.rounds, whole.drawn_at_random)
        splits = [split for split in stored.splits if choices.keeps_split(split_columns(split))]
        groupings = [inputs.groups(split.by or "", split.period, split.dates) for split in splits]
        settings = _describe(inputs, whole, choices)
        for grouping in groupings:
            column, period = grouping.column, grouping.period
            names = choices.group_names([column], [*grouping.groups], period or "group")
            settings.splits.append(CorpusSplit(by=column, period=period, groups=names))
        members = [
            (item, split, group)
            for split, grouping in enumerate(groupings)
            for group, items in enumerate(grouping.groups.values())
            for item in items
        ]
        materials = cls(
            settings=settings,
            labels=inputs.labels.reindex(inputs.items).reset_index(names="item"),
            answers=inputs.sample.answers[["item", "annotator", "question", "answer"]],
            groups=pd.DataFrame(members, columns=["item", "split", "group"]),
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
        members = self.groups.groupby(["split", "group"])["item"].agg(list)
        found = [self._estimate(book)]
        for number, split in enumerate(self.settings.splits):
            groups = {name: members.get((number, k), []) for k, name in enumerate(split.groups)}
            found.append(replace(self._estimate(book, groups, split.period), by=split.by))
        return found

    def write(self, package: Path) -> None:
        """Write the three tables into `package`."""
        tables = {"labels": self.labels, "answers": self.answers, "groups": self.groups}
        for name, table in tables.items():
            write_bytes(package / f"corpus-{name}.parquet", table.to_parquet(index=False))

    @classmethod
    def read(cls, package: Path, settings: EstimateSettings) -> Self:
        """Return the materials in `package`, whose `replication.json` has these `settings`."""
        return cls(
            settings=settings,
            labels=_read(package / "corpus-labels.parquet"),
            answers=_read(package / "corpus-answers.parquet"),
            groups=_read(package / "corpus-groups.parquet"),
        )

    def _estimate(
        self, book: Codebook, groups: dict[str, list[str]] | None = None, period: str | None = None
    ) -> Estimates:
        settings, labels = self.settings, self.labels.set_index("item")
        found = estimate_corpus(
            list(labels.index),
            self.answers,
            labels if settings.labelled_by else None,
            scale=book.scale,
            names=question_names(book),
            groups=groups,
            period=period,
            refused=settings.refused,
        )
        described = settings.model_dump(exclude={"splits", "refused"})
        described["warnings"] = list(dict.fromkeys([*settings.warnings, *found.warnings]))
        return replace(found, target=book.target, typical=[], **described)


def split_columns(split: Estimates) -> list[str]:
    """Return the columns of the corpus that the stored estimates `split` use."""
    return [split.by] if split.by else []


def _describe(inputs: EstimateInputs, whole: Estimates, choices: ExportChoices) -> EstimateSettings:
    """Return the settings of `whole`, with no splits yet.

    Stored sentences may quote groups, reasons and files, so each is made anew from what is allowed.
    """
    snapshot, manifest, labelled_by = inputs.snapshot, inputs.manifest, None
    facts, warnings = [corpus_fact(inputs.account, len(inputs.items))], list(inputs.sample_warnings)
    if manifest:
        model = named(snapshot.folder.record(), manifest.labelled_by)
        manifest = manifest.model_validate(without_folders(manifest.model_dump()))
        if manifest.outside:
            manifest.labelled_by = choices.name(manifest.labelled_by, "a file of predictions")
        warnings += label_warnings(manifest, inputs.book, inputs.labels, inputs.items)
        if inputs.labelled_by:
            labelled_by = manifest.labelled_by
            facts += label_facts(manifest, model)
    if not inputs.sample.answers.empty:
        answers = snapshot.answers(whole.rounds)
        facts.append(inputs.sample.description(whole.drawn_at_random))
        facts += answer_facts(answers, with_round_names=choices.allows("names"))
        facts += change_disclosures(snapshot, answers, with_reasons=choices.allows("reasons"))
    return EstimateSettings(
        splits=[],
        refused=inputs.refused,
        labelled_by=labelled_by,
        simulated=whole.simulated,
        warnings=warnings,
        facts=facts,
    )


def _are_same(first: Estimates, second: Estimates) -> bool:
    one, other = (np.array([s.value for s in each.estimates], float) for each in (first, second))
    return one.shape == other.shape and np.allclose(one, other, rtol=0, atol=1e-9, equal_nan=True)


def _read(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path)
    except (OSError, pa.ArrowException):
        raise InputError(f"{path}: is missing from the package, or damaged. Restore it.") from None
