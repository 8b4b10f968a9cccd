"""What a study's estimates of the whole corpus are computed from. None of it is a text."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from discovery.codebook.model import Codebook
from discovery.errors import InputError
from discovery.estimation.corpus import estimate_corpus
from discovery.estimation.results import Estimates
from discovery.files.atomic import write_bytes
from discovery.predictions.preview import question_names
from discovery.progress import log
from discovery.store.snapshot import Snapshot
from discovery.study.estimate import read_basis, read_groups
from discovery.study.score import current_estimates

_TABLES = ("labels", "answers", "groups")


class Split(BaseModel):
    by: str
    period: str | None
    groups: list[str]


class About(BaseModel):
    """The part of `replication.json` on the estimates."""

    splits: list[Split]
    refused: dict[str, str]
    labelled_by: str | None
    simulated: bool
    warnings: list[str]
    facts: list[str]


@dataclass(frozen=True)
class CorpusMaterials:
    about: About
    labels: pd.DataFrame
    """A row for each distinct text: its `item`, and any labels of a model."""
    answers: pd.DataFrame
    """Those of the random sample."""
    groups: pd.DataFrame
    """`item`, and the position of a `split` and of the text's `group` in it."""

    @classmethod
    def gather(cls, snapshot: Snapshot, book: Codebook) -> Self | None:
        """Those of the estimates that the report has. It reads the corpus."""
        if not (stored := current_estimates(snapshot)):
            return None
        whole = stored.whole
        basis = read_basis(snapshot, whole.rounds, whole.drawn_at_random)
        groupings = [read_groups(basis, s.by or "", s.period, s.dates) for s in stored.splits]
        about = About(
            splits=[Split(by=g.column, period=g.period, groups=[*g.groups]) for g in groupings],
            refused=basis.refused,
            **{name: getattr(whole, name) for name in About.model_fields.keys() & vars(whole)},
        )
        labels = (pd.DataFrame() if basis.labels is None else basis.labels).reindex(basis.items)
        members = [
            (item, split, group)
            for split, grouping in enumerate(groupings)
            for group, items in enumerate(grouping.groups.values())
            for item in items
        ]
        found = cls(
            about,
            labels.reset_index(names="item"),
            basis.sample.answers[["item", "annotator", "question", "answer"]],
            pd.DataFrame(members, columns=["item", "split", "group"]),
        )
        if next(found.estimates(book)).estimates != whole.estimates:
            log.warning(
                "The package's estimates are not those of %s, which has outlived its corpus or "
                "release. Run `discovery estimate` again.",
                snapshot.folder.estimates_page,
            )
        return found

    def estimates(self, book: Codebook) -> Iterator[Estimates]:
        """Of the whole corpus, then of each split."""
        about, labels = self.about, self.labels.set_index("item")
        said = about.model_dump(exclude={"splits", "refused"})
        members = self.groups.groupby(["split", "group"])["item"].agg(list)
        for number, split in enumerate([None, *about.splits], -1):
            names = split.groups if split else ()
            found = estimate_corpus(
                [*labels.index],
                self.answers,
                labels if about.labelled_by else None,
                scale=book.scale,
                names=question_names(book),
                groups={name: members.get((number, k), []) for k, name in enumerate(names)},
                period=split.period if split else None,
                refused=about.refused,
            )
            by = split.by if split else None
            yield replace(found, target=book.target, by=by, typical=[], **said)

    def write(self, package: Path) -> Iterator[Path]:
        for name in _TABLES:
            getattr(self, name).to_parquet(stream := io.BytesIO(), index=False)
            yield write_bytes(package / f"corpus-{name}.parquet", stream.getvalue())

    @classmethod
    def read(cls, package: Path, about: About) -> Self:
        return cls(about, *(_read(package / f"corpus-{name}.parquet") for name in _TABLES))


def _read(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path)
    except (OSError, pa.ArrowException):
        raise InputError(f"{path}: is missing from the package, or damaged. Restore it.") from None
