"""What a round is guided by, and how strongly that favours each text of the corpus."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from discovery.agreement.terms import Flags, Floats
from discovery.codebook.model import Codebook
from discovery.corpus.groups import group_by_period, group_by_value, read_dates
from discovery.corpus.table import CorpusTable
from discovery.errors import InputError, counted, suggestion
from discovery.estimation import guided
from discovery.estimation.population import Indices
from discovery.names import fold
from discovery.store.snapshot import Snapshot


@dataclass(frozen=True)
class Guidance:
    """The options `enrich`, `stratify` and `unit`, which `Study.sheets` describes."""

    enrich: bool | str = False
    stratify: str | None = None
    unit: str | None = None

    def phrases(self, book: Codebook) -> list[str]:
        """Return how the options change the chances, with dimensions named as in `book`."""
        phrases = []
        if dimension := self.dimension(book):
            name = next(own.name for own in book.dimensions if own.id == dimension)
            phrases.append(f"enriched for “{name}”")
        elif self.enrich:
            phrases.append("enriched for rare dimensions, doubt and conflict")
        if self.stratify:
            phrases.append("stratified by a column of the corpus")
        if self.unit == "row":
            phrases.append("drawn in proportion to copies and weights")
        return phrases

    def dimension(self, book: Codebook) -> str | None:
        """Return the id of the dimension of `book` that `enrich` names, if it names one."""
        if not isinstance(self.enrich, str) or not self.enrich:
            return None
        for dimension in book.dimensions:
            if fold(self.enrich) in (fold(dimension.id), fold(dimension.name)):
                return dimension.id
        fix = suggestion(self.enrich, [dimension.id for dimension in book.dimensions])
        raise InputError(f"--enrich: the codebook has no dimension {self.enrich!r}. {fix}")


class GuidedChances(NamedTuple):
    """Each text's chance in a guided round, the round's design in words, and its strata."""

    chance: Floats
    design: str
    strata: list[Indices]


def guided_chances(
    snapshot: Snapshot,
    table: CorpusTable,
    guidance: Guidance,
    earlier: Floats,
    size: int,
    free: Flags,
) -> GuidedChances | None:
    """Return the chances that `guidance` gives, or None if they would be equal.

    Args:
        snapshot: The study.
        table: Its corpus, with the column to stratify by.
        guidance: What the round is guided by.
        earlier: Each text's chance in the earlier rounds. Texts that had none, because they have
            joined the corpus since, are favoured until they have caught up.
        size: The number of texts to draw.
        free: Which texts can be drawn.
    """
    phrases = guidance.phrases(snapshot.codebook())
    favour: Floats = np.ones(len(free))
    plain = favour
    if guidance.unit == "row":
        favour = np.bincount(table.text, table.weight).astype(float)
        plain = 1 + favour / favour.mean()
    if guidance.enrich:
        favour = favour * guided.enrichment(_priorities(snapshot, table, guidance), size, free)
    if earlier.any() and (new := (earlier == 0) & free).any():
        favour = favour * guided.catching_up(earlier, size, free)
        phrases.append(f"weighted toward the {counted(int(new.sum()), 'new text')}")
    strata = []
    if guidance.stratify:
        [column] = table.columns
        strata = _strata(table, column, earlier + size / free.sum())
        favour = guided.stratified(favour, strata, earlier, size, free)
    if not (guidance.enrich or guidance.stratify or np.ptp(favour)):
        return None
    return GuidedChances(guided.chances(favour, plain, size, free), " and ".join(phrases), strata)


def _priorities(
    snapshot: Snapshot, table: CorpusTable, guidance: Guidance
) -> list[guided.Priority]:
    book, store = snapshot.codebook(), snapshot.folder.labels
    dimension, probabilities = guidance.dimension(book), {}
    if manifest := store.manifest():
        predictions = store.predictions(manifest, book)
        positions = predictions.items.get_indexer(table.items)
        for question, labels in predictions.labels.items():
            own = labels.take(positions).probabilities
            if not np.isnan(own).all():
                probabilities[question] = own
    if not probabilities or (dimension and dimension not in probabilities):
        on = f" on {dimension!r} in its present meaning" if dimension and manifest else ""
        raise InputError(
            f"--enrich: needs a model's labels{on}, to tell which texts are likely. Run "
            "`discovery label` first; with --sample 0 it needs no chat model."
        )
    return guided.priorities(probabilities, book.scale, dimension)


def _strata(table: CorpusTable, column: str, expected: Floats) -> list[Indices]:
    """Return the texts of each group of `column`, given each text's `expected` chance."""
    if dates := read_dates(table, column):
        groups, _ = group_by_period(table, column, dates, None, expected[table.text])
    else:
        groups, _ = group_by_value(table, column)
    return [np.unique(table.text[groups.codes == k]) for k in range(len(groups.categories))]
