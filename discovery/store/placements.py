"""Where people, and failing them the model, put each text of the corpus on a question."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from discovery import __version__
from discovery.corpus.index import CorpusIndex
from discovery.files.arrow_cache import cached_table
from discovery.files.stored import fingerprint
from discovery.predictions.labels import current_questions
from discovery.predictions.people import PeopleAnswers
from discovery.predictions.table import Labels
from discovery.store.people_answers import people_answers
from discovery.store.results import corpus_has_changed
from discovery.store.snapshot import Snapshot

SEARCH_INDEX = "search-index"
"""The study's folder of files that only make searching quick."""
CONFIRMED, DISPUTED, MODEL_LABELLED, ELSEWHERE = range(4)
"""A text's standing: put there by a ruling or most of its annotators, by half of them or fewer, by
the model where nobody has answered, or by nobody."""


class Placements:
    """People's current answers and the model's current labels, on the rows of a corpus.

    Args:
        snapshot: The study, which has a codebook if any question is asked about.
        index: Its corpus.
    """

    def __init__(self, snapshot: Snapshot, index: CorpusIndex) -> None:
        self._snapshot, self._index = snapshot, index
        self.manifest = snapshot.folder.labels.manifest()
        """How the labels were made, if there are any."""

    @cached_property
    def people(self) -> PeopleAnswers:
        """The answers that count, and the rulings."""
        return people_answers(self._snapshot)

    @cached_property
    def labelled(self) -> Collection[str]:
        """The questions that have labels on the present corpus, in their present meaning."""
        snapshot = self._snapshot
        if not self.manifest or corpus_has_changed(snapshot, snapshot.folder.labels.path):
            return ()
        return current_questions(self.manifest, snapshot.codebook())

    def standings(
        self, question: str, wanted: list[str], rows: NDArray[np.intp]
    ) -> tuple[NDArray[np.int8], NDArray[np.float64]]:
        """Return the standing of `rows` among the `wanted` answers, and the model's probability."""
        is_wanted = np.isin(self._snapshot.codebook().options(question), wanted)
        labels, shares = self._model(question, rows), self.people.shares[question]
        is_labelled = labels.has_answer & is_wanted[labels.codes]
        standings = np.where(is_labelled, MODEL_LABELLED, ELSEWHERE).astype(np.int8)
        own = self._answered_rows(question, rows)
        support = shares[self._person_of_row[rows[own]]][:, is_wanted].sum(axis=1).round(9)
        standings[own] = np.select([support > 0.5, support > 0], [CONFIRMED, DISPUTED], ELSEWHERE)
        return standings, labels.probabilities[:, is_wanted].sum(axis=1, dtype=float)

    def describe(self, question: str, wanted: list[str], rows: NDArray[np.intp]) -> pd.DataFrame:
        """Return what is known of `rows` on `question`, where the `wanted` answers are sought.

        The columns are `answer`, its `source`, the `annotators` with their answers, the `model`'s
        own answer, its `probability` for the wanted answers, and the `standing`.
        """
        options = np.array([*self._snapshot.codebook().options(question), None], object)
        standings, probabilities = self.standings(question, wanted, rows)
        model = self._model(question, rows)
        answers, votes = options[model.codes], np.full(len(rows), None, object)
        sources = np.where(model.has_answer, "model-labelled", votes)
        is_wanted = np.isin(options[:-1], wanted)
        for place in self._answered_rows(question, rows):
            person, standing = self._person_of_row[rows[place]], standings[place]
            shares = self.people.shares[question][person]
            shares = shares if standing == ELSEWHERE else shares * is_wanted
            answers[place] = " or ".join(options[:-1][shares == shares.max()])
            source = self.people.sources[question][person]
            sources[place] = f"{source}, disputed" if standing == DISPUTED else source
            item = self.people.texts[person].item
            votes[place] = "; ".join(self._votes.get((item, question), []))
        columns = {"answer": answers, "source": sources, "annotators": votes}
        table = pd.DataFrame(columns | {"model": options[model.codes]}, dtype=object)
        return table.assign(probability=probabilities.round(3), standing=standings)

    def count_gone(self, sought: dict[str, list[str]]) -> int:
        """Return how many texts that people gave a `sought` answer are not in the corpus now."""
        has_one = np.zeros(len(self.people.texts), bool)
        for question, wanted in sought.items():
            is_wanted = np.isin(self._snapshot.codebook().options(question), wanted)
            has_one |= self.people.shares[question][:, is_wanted].any(axis=1)
        has_one[self._person_of_row[self._person_of_row >= 0]] = False
        return int(has_one.sum())

    def _model(self, question: str, rows: NDArray[np.intp]) -> Labels:
        count = len(self._snapshot.codebook().options(question))
        if question not in self.labelled:
            return Labels.blank(len(rows), count)
        names = [f"{question}/{number}" for number in range(count)]
        probabilities = np.column_stack([self._labels[name].to_numpy()[rows] for name in names])
        return Labels(self._labels[question].to_numpy()[rows], probabilities)

    @cached_property
    def _labels(self) -> pa.Table:
        """The model's answers and probabilities by row, since `labels/` is slow to read."""
        snapshot, book, manifest = self._snapshot, self._snapshot.codebook(), self.manifest
        assert manifest

        def read() -> pa.Table:
            predictions = snapshot.folder.labels.predictions(manifest, book)
            positions, columns = self._index.positions_in(predictions.items), {}
            for question, labels in predictions.labels.items():
                columns[question], probabilities = labels.take(positions)
                columns |= {f"{question}/{n}": own for n, own in enumerate(probabilities.T)}
            return pa.table(columns)

        key = fingerprint(__version__, snapshot.corpus_fingerprint, manifest, book)
        return cached_table(snapshot.folder.path / SEARCH_INDEX, "labels", key, read)

    def _answered_rows(self, question: str, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return the places in `rows` at which people have answered `question`."""
        has_answer = np.append(self.people.shares[question].any(axis=1), False)  # the last is -1
        return np.flatnonzero(has_answer[self._person_of_row[rows]])

    @cached_property
    def _person_of_row(self) -> NDArray[np.intp]:
        return self._index.positions_in([text.item for text in self.people.texts])

    @cached_property
    def _votes(self) -> dict[tuple[str, str], list[str]]:
        votes: dict[tuple[str, str], list[str]] = {}
        frame = self._snapshot.answers().frame[["item", "question", "annotator", "answer"]]
        for item, question, annotator, answer in frame.itertuples(index=False):
            votes.setdefault((item, question), []).append(f"{annotator}: {answer}")
        return votes
