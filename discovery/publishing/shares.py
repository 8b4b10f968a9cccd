"""The replication materials for the shares of the corpus. They hold no text."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from discovery.codebook.model import Codebook, question_names
from discovery.errors import InputError
from discovery.estimation.corpus import estimate_corpus
from discovery.estimation.results import Estimates
from discovery.files.atomic import write_bytes
from discovery.progress import log
from discovery.store.estimate_inputs import read_estimate_inputs
from discovery.store.results import current_estimates
from discovery.store.scored_answers import ScoredAnswers


class CorpusSplit(BaseModel):
    """The groups that one `estimate --by` divided the corpus into."""

    by: str
    period: str | None
    groups: list[str]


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
    def gather(cls, scored: ScoredAnswers) -> Self | None:
        """Read the materials of the estimates that go with `scored`, if there are any."""
        if not (stored := current_estimates(scored)):
            return None
        whole = stored.whole
        inputs = read_estimate_inputs(scored.snapshot, whole.rounds, whole.drawn_at_random)
        groupings = [inputs.groups(s.by or "", s.period, s.dates) for s in stored.splits]
        settings = EstimateSettings(
            splits=[
                CorpusSplit(by=g.column, period=g.period, groups=[*g.groups]) for g in groupings
            ],
            refused=inputs.refused,
            labelled_by=whole.labelled_by,
            simulated=whole.simulated,
            warnings=whole.warnings,
            facts=whole.facts,
        )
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
        if materials._estimate(inputs.book).estimates != whole.estimates:
            log.warning(
                "The package's estimates are not those of %s, which has outlived its corpus or "
                "release. Run `discovery estimate` again.",
                scored.snapshot.folder.estimates_page,
            )
        return materials

    def estimates(self, book: Codebook) -> list[Estimates]:
        """Return the shares under `book` of the whole corpus, and then those of each split."""
        members = self.groups.groupby(["split", "group"])["item"].agg(list)
        found = [self._estimate(book)]
        for number, split in enumerate(self.settings.splits):
            groups = {name: members.get((number, k), []) for k, name in enumerate(split.groups)}
            found.append(replace(self._estimate(book, groups, split.period), by=split.by))
        return found

    def write(self, package: Path) -> list[Path]:
        """Write the three tables into `package`, and return their files."""
        tables = {"labels": self.labels, "answers": self.answers, "groups": self.groups}
        return [
            write_bytes(package / f"corpus-{name}.parquet", table.to_parquet(index=False))
            for name, table in tables.items()
        ]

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
        return replace(found, target=book.target, typical=[], **described)


def _read(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path)
    except (OSError, pa.ArrowException):
        raise InputError(f"{path}: is missing from the package, or damaged. Restore it.") from None
