"""A search, and the texts that match it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from discovery.codebook.model import Codebook, question_names
from discovery.corpus.index import CorpusIndex, take_rows
from discovery.corpus.search_terms import search_terms, split_at_terms
from discovery.files.stored import fingerprint
from discovery.names import fold
from discovery.reading.words import words
from discovery.store.placements import ELSEWHERE, Placements

FOUND = "found"
"""The study's folder of searches. Each search has its own folder there, with these three files."""
FOUND_TABLE, FOUND_PAGE, FOUND_RECORD = "texts.csv", "texts.html", "search.json"

MatchKind = Literal["words", "part of a word", "like meaning"]
_KINDS: list[MatchKind] = ["words", "words", "part of a word", "like meaning"]  # by match quality


@dataclass(frozen=True)
class Search:
    """What to search for. `Study.find` describes each part."""

    words: str = ""
    dimension: str = ""
    side: str = ""
    confirmed: bool = False
    exact: bool = False

    @property
    def name(self) -> str:
        """A file name that says what is sought, and that no other search has."""
        parts = [self.words, self.dimension, self.side, "confirmed" if self.confirmed else ""]
        readable = "-".join(words(" ".join(parts).lower()))[:48].rstrip("-") or "words"
        return f"{readable}-{fingerprint(parts, self.exact)[:6]}"


@dataclass(frozen=True)
class Placement:
    """Where a text stands on one question, and who says so.

    Attributes:
        question: The question's id.
        name: Its name.
        answer: The answer. Those that annotators gave equally often are joined by "or".
        meaning: The codebook's words for that answer, if it has any.
        source: `ruling`, `people`, `people, disputed` or `model-labelled`. The first three follow
            `simulated` if they are.
        annotators: Each annotator's answer, such as `ana: against; ben: N/A`.
        probability: The model's probability for what was sought: that side, or else any.
    """

    question: str
    name: str
    answer: str
    meaning: str
    source: str
    annotators: str
    probability: float | None


@dataclass(frozen=True)
class Hit:
    """A text that matches, with all of its copies.

    Attributes:
        item: The text's id in the study.
        source_id: The corpus's own id of its first copy.
        text: The text.
        context: What it answers or stands under, or "".
        copies: The number of rows that have it.
        match: How the words found it, or None if the search has none.
        placements: Where it stands on the dimension sought, or else on each that it addresses.
    """

    item: str
    source_id: str
    text: str
    context: str
    copies: int
    match: MatchKind | None
    placements: list[Placement]


@dataclass(frozen=True, eq=False)
class Matches:
    """The texts that match a search, best first.

    Attributes:
        search: The search, in the codebook's spelling.
        target: The study's target.
        book: The newest codebook, if there is one.
        sought: The questions to show, each with the answers that put a text on it.
        index: The corpus.
        placements: People's answers and the model's labels.
        rows: The first row of each text that matches.
        quality: How well each matches the words. Those that do not are of like meaning.
        standings: The standing of each, if the search is by a dimension or for confirmed texts.
        has_meanings: Whether texts of like meaning were looked for.
        warnings: What the search could not cover.
        inputs: A hash of the corpus, codebook, answers and labels that were searched.
    """

    search: Search
    target: str
    book: Codebook | None
    sought: dict[str, list[str]]
    index: CorpusIndex
    placements: Placements
    rows: NDArray[np.intp]
    quality: NDArray[np.int8]
    standings: NDArray[np.int8]
    has_meanings: bool
    warnings: list[str]
    inputs: str

    def pieces(self, hit: Hit) -> list[str]:
        """Cut the text of `hit` into pieces, of which every second one is a word that found it."""
        terms = [] if hit.match == "like meaning" else search_terms(self.search.words)
        return split_at_terms(hit.text, terms, whole=hit.match == "words")

    def hits(self, limit: int) -> list[Hit]:
        """Return the first `limit` texts."""
        rows = self.rows[:limit]
        placed: list[list[Placement]] = [[] for _ in rows]
        for place, placement in self._placed(rows):
            placed[place].append(placement)
        texts = take_rows(self.index.table.select(["item", "source_id", "text", "context"]), rows)
        return [
            Hit(
                **text,
                copies=int(self.index.copies[rows[place]]),
                match=_KINDS[self.quality[place]] if self.search.words else None,
                placements=placed[place],
            )
            for place, text in enumerate(texts.to_pylist())
        ]

    def table(self) -> pa.Table:
        """Return a row for each matching row of the corpus. Copies share their `hit` number."""
        index, hit_of = self.index, np.full(len(self.index.first), -1)
        hit_of[self.rows] = range(len(self.rows))
        rows = np.flatnonzero(hit_of[index.first] >= 0)
        rows = rows[np.argsort(hit_of[index.first[rows]], kind="stable")]
        hits = hit_of[index.first[rows]]
        texts = take_rows(index.table.select(["item", "source_id", "text", "context"]), rows)
        columns = {"hit": pa.array(hits + 1), "copies": pa.array(index.copies[self.rows][hits])}
        columns |= dict(zip(texts.column_names, texts.columns, strict=True))
        if not index.has_context:
            del columns["context"]
        if self.search.words:
            columns["match"] = pa.array(_KINDS).take(self.quality[hits])

        def add(name: str, values: pa.Array, prefix: str) -> None:
            while fold(name) in map(fold, columns):
                name = prefix + name
            columns[name] = values

        for question, wanted in self.sought.items():
            known = self.placements.describe(question, wanted, self.rows).drop(columns="standing")
            for name, values in known.items():
                kind = pa.float64() if name == "probability" else pa.string()
                heading = question if name == "answer" else f"{question}_{name}"
                add(heading, pa.array(values, kind, from_pandas=True).take(hits), "dimension_")
        if index.others.num_columns:
            others = take_rows(index.others, rows)
            for name, values in zip(others.column_names, others.columns, strict=True):
                add(name, values, "corpus_")
        return pa.table(columns)

    def _placed(self, rows: NDArray[np.intp]) -> Iterator[tuple[int, Placement]]:
        if not (book := self.book):
            return
        for question, wanted in self.sought.items():
            known = self.placements.describe(question, wanted, rows)
            name, meanings = question_names(book)[question], book.meanings(question)
            for own in known[known["standing"] < ELSEWHERE].itertuples():
                placement = Placement(
                    question=question,
                    name=name,
                    answer=own.answer,
                    meaning=meanings.get(own.answer, ""),
                    source=own.source,
                    annotators=own.annotators or "",
                    probability=None if pd.isna(own.probability) else own.probability,
                )
                yield own.Index, placement
