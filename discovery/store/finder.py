"""One search of a study's whole corpus, for the command and for the review page."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from discovery import __version__
from discovery.codebook.model import Codebook, question_names
from discovery.corpus.index import CorpusIndex
from discovery.corpus.search_terms import NO_MATCH, match_quality, search_terms
from discovery.errors import InputError, counted, suggestion
from discovery.files.arrow_cache import cached_table
from discovery.files.stored import fingerprint
from discovery.models.masking import mask
from discovery.models.pool import Models
from discovery.names import fold
from discovery.predictions.embeddings import Embeddings
from discovery.predictions.meaning_index import MeaningIndex, kept_vector
from discovery.predictions.workers import ThisProcess
from discovery.progress import working
from discovery.scale import LABEL, NOT_ADDRESSED, spelled
from discovery.store.matches import Matches, Search
from discovery.store.people_answers import labels_lack_answers
from discovery.store.placements import CONFIRMED, ELSEWHERE, SEARCH_INDEX, Placements
from discovery.store.snapshot import Snapshot

_LONGEST_QUERY = 1000


def search_inputs(snapshot: Snapshot) -> str:
    """Return a hash of all that the result of a search comes from."""
    return fingerprint(snapshot.fingerprint_with_labels, snapshot.corpus_fingerprint)


@dataclass(eq=False)
class Finder:
    """Searches the study of `snapshot`. What one search has read is kept for the next.

    Attributes:
        snapshot: The study. Its lock is not needed, so a search works while `label` is running.
        models: The pool from which an embedding model is loaded, if a search needs one.
    """

    snapshot: Snapshot
    models: Models

    def find(self, search: Search) -> Matches:
        """Return the texts that match `search`, best first.

        Raises:
            InputError: If it asks for nothing, or for a dimension or side that the study lacks.
        """
        search, sought = self._resolved(search)
        inputs, index, placements = self._inputs, self._index, self._placements
        is_filtered = bool(search.dimension or search.confirmed)
        standings = np.full(len(index.first), ELSEWHERE, np.int8)
        probability = np.zeros(len(index.first))
        for question, wanted in sought.items() if is_filtered else ():
            own, own_probability = placements.standings(question, wanted, np.arange(len(standings)))
            standings = np.minimum(standings, own)
            probability = np.fmax(probability, own_probability)
        among = index.copies > 0
        if is_filtered:
            among &= standings == CONFIRMED if search.confirmed else standings < ELSEWHERE
        quality = np.zeros(len(among), np.int8)
        if terms := search_terms(search.words):
            quality = match_quality(index.table["searchable"], terms)
        rows = np.flatnonzero(among & (quality < NO_MATCH))
        # Of two texts with the same words, the shorter is more about them.
        length = pc.binary_length(index.table["text"]).to_numpy()[rows] if terms else rows
        rows = rows[np.lexsort((length, -probability[rows], quality[rows], standings[rows]))]
        warnings = list(self._warnings(search, sought)) if is_filtered else []
        alike = None
        if terms and not search.exact:
            alike = self._alike(search.words, among & (quality == NO_MATCH), warnings)
        if alike is not None:
            rows = np.concatenate([rows, alike])
        return Matches(
            search=search,
            target=self.snapshot.config.target,
            book=self._book,
            sought=sought,
            index=index,
            placements=placements,
            rows=rows,
            quality=quality[rows],
            standings=standings[rows],
            has_meanings=alike is not None,
            warnings=warnings,
            inputs=inputs,
        )

    def _resolved(self, search: Search) -> tuple[Search, dict[str, list[str]]]:
        """Return `search` in the codebook's spelling, and the answers sought on each question."""
        words = " ".join(search.words.encode(errors="replace").decode().split())
        if len(words) > _LONGEST_QUERY:
            raise InputError(f"WORDS: are over {_LONGEST_QUERY:,} characters. Give a few words.")
        if not (search_terms(words) or search.dimension or search.side or search.confirmed):
            raise InputError(
                "Nothing to search for. Give a few words, or --dimension, --side or --confirmed."
            )
        search = replace(search, words=words if search_terms(words) else "")
        if search.dimension or search.side:
            book = self.snapshot.codebook()
            question = _question(book, search.dimension or LABEL)
            side, wanted = _answers_on(book, search.side)
            return replace(search, dimension=question, side=side), {question: wanted}
        asked = self.snapshot.codebook() if search.confirmed else self._book
        return search, {d.id: list(asked.categories) for d in asked.dimensions} if asked else {}

    def _warnings(self, search: Search, sought: dict[str, list[str]]) -> Iterator[str]:
        placements = self._placements
        manifest, people = placements.manifest, placements.people
        if not any(people.shares[question].any() for question in sought):
            yield "Nobody has answered this yet, outside any pilot, so no text is confirmed."
        if gone := placements.count_gone(sought):
            yield (
                f"Not listed: {counted(gone, 'text')} that people put here, but that the corpus "
                "does not have now. `discovery export` has their answers."
            )
        if search.confirmed:
            return
        if search.dimension not in placements.labelled:
            state = "no current labels on this question" if manifest else "no labels yet"
            yield (
                f"The corpus has {state}, so only texts that people answered are listed. Run "
                "`discovery label`; with --sample 0 it needs no chat model."
            )
        elif manifest and manifest.classifier and labels_lack_answers(self.snapshot):
            yield (
                "People's answers here are current, but the model has not learned from the newest. "
                "Run `discovery label` again for better labels."
            )

    def _alike(
        self, words: str, among: NDArray[np.bool_], warnings: list[str]
    ) -> NDArray[np.intp] | None:
        """Return the texts `among` some that are like `words`, or None if that cannot be told."""
        try:
            if not self._meanings:
                return None
            embeddings, meanings = self._meanings
            if not among.any():
                return np.zeros(0, np.intp)
            # `label` has kept the corpus's commoner words too, and these need no model.
            query = kept_vector(embeddings, words.lower())
            if query is None:
                query = self.models.embedder(embeddings.model).embed([words])[0]
            has_vector = np.bincount(meanings.texts, minlength=len(among)) > 0
            if without := int((among & ~has_vector).sum()):
                warnings.append(
                    f"Searched only by their words: {counted(without, 'text')} that "
                    "`discovery label` has not embedded yet."
                )
            return meanings.nearest(query, among)
        except InputError as error:
            warnings.append(f"Texts of like meaning were not searched. {error}")
            return None

    @cached_property
    def _book(self) -> Codebook | None:
        return self.snapshot.codebook() if self.snapshot.codebooks else None

    @cached_property
    def _inputs(self) -> str:
        return search_inputs(self.snapshot)

    @cached_property
    def _index(self) -> CorpusIndex:
        settings = self.snapshot.corpus
        key = fingerprint(__version__, self.snapshot.corpus_fingerprint)
        folder = self.snapshot.folder.path / SEARCH_INDEX
        return CorpusIndex(cached_table(folder, "texts", key, lambda: CorpusIndex.build(settings)))

    @cached_property
    def _placements(self) -> Placements:
        return Placements(self.snapshot, self._index)

    @cached_property
    def _meanings(self) -> tuple[Embeddings, MeaningIndex] | None:
        config, folder = self.snapshot.config, self.snapshot.folder
        manifest, path = self._placements.manifest, folder.labels.embeddings
        if not (manifest and manifest.classifier and path.exists()):
            return None
        model = manifest.classifier.embedding_model
        embeddings = Embeddings(model, path, ThisProcess(config.device))
        texts = ((number, mask(text, config.mask)) for number, text in self._index.texts())
        key = fingerprint(
            __version__, self.snapshot.corpus_fingerprint, model, config.mask, path.stat().st_size
        )
        with working("Preparing to search by meaning, once"):
            table = cached_table(
                folder.path / SEARCH_INDEX,
                "meanings",
                key,
                lambda: MeaningIndex.build(texts, embeddings),
            )
        return (embeddings, MeaningIndex(table, embeddings)) if len(table) else None


def _question(book: Codebook, typed: str) -> str:
    """Return the id of the question whose id or name is `typed`."""
    names = question_names(book)
    ids = {name: id for id, name in names.items()} | {id: id for id in names}
    if question := ids.get(typed) or {fold(name): id for name, id in ids.items()}.get(fold(typed)):
        return question
    raise InputError(
        f"--dimension: codebook version {book.version} has no dimension {typed!r}. "
        + suggestion(typed, ids)
    )


def _answers_on(book: Codebook, side: str) -> tuple[str, list[str]]:
    """Return the name of the `side` that was typed, and its answers. With none, all but N/A."""
    sides = side_answers(book)
    if not side:
        return "", list(book.categories)
    if name := spelled(side, list(sides), initials=False):
        return name, sides[name]
    why = "is no side" if spelled(side, [NOT_ADDRESSED]) else "is not an answer of this codebook"
    raise InputError(f"--side: {side!r} {why}. {suggestion(side, sides)}")


def side_answers(book: Codebook) -> dict[str, list[str]]:
    """Return the sides that can be searched for in `book`, each with the answers that it covers."""
    scale = book.scale
    sides = {"favor": scale.steps(1), "against": scale.steps(-1)} if book.poles else {}
    # An answer that is called like a side stands for all of that side.
    return sides | {name: [name] for name in book.categories if fold(name) not in sides}
