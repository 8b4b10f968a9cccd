"""Gathering what an export publishes, and writing its replication package."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from discovery.corpus.cleaning import Account, unescaped, usable_rows
from discovery.corpus.columns import open_corpus
from discovery.errors import listing
from discovery.files.stored import write_json
from discovery.predictions.systems import System, read_systems
from discovery.progress import log
from discovery.publishing.choices import ExportChoices, without_folders
from discovery.publishing.materials import Materials, PackageSettings, PublishedFigures
from discovery.publishing.provenance import drafts, package_versions, write_provenance
from discovery.publishing.shares import CorpusMaterials, split_columns
from discovery.publishing.wording import Withheld, naming, quoting, wordings_in
from discovery.report.benchmark import with_pseudonyms
from discovery.report.origins import origin_facts
from discovery.store.proposals import read_proposals
from discovery.store.results import current_evaluation, read_estimates
from discovery.store.scored_answers import (
    ScoredAnswers,
    annotator_names,
    masking_names,
    scored_systems,
)
from discovery.store.snapshot import Snapshot


@dataclass(frozen=True)
class Publication:
    """All that an export publishes of a study.

    Attributes:
        scored: The study's answers that count.
        materials: The answers and the other data, with only what the `choices` allow. Annotators
            have their own names until `with_pseudonyms_if_chosen`.
        withheld: The wording that is left out.
        with_ids: Whether the corpus's own ids are published.
        replication: Whether there is a replication package.
    """

    scored: ScoredAnswers
    choices: ExportChoices
    materials: Materials
    withheld: Withheld
    with_ids: bool
    replication: bool

    @property
    def snapshot(self) -> Snapshot:
        """The study."""
        return self.scored.snapshot


def gather_publication(
    scored: ScoredAnswers, choices: ExportChoices, *, replication: bool
) -> Publication:
    """Return what the `choices` allow of `scored`, with or without a `replication` package.

    The sentences of `scored` must have been made under the same choices.

    Raises:
        InputError: If the choices name a column that no estimate uses.
    """
    snapshot = scored.snapshot
    stored = read_estimates(snapshot.folder.estimates)
    columns = {name for split in (stored.splits if stored else []) for name in split_columns(split)}
    choices.check_columns(sorted(columns))
    materials, withheld = _gather(scored, choices, replication=replication), Withheld()
    if not choices.text:
        rulings = materials.rulings[["item", "question", "answer"]]
        reasons = []
        if choices.allows("reasons"):
            mask = masking_names(snapshot)
            rulings = rulings.assign(reason=materials.rulings["reason"].map(mask))
            reasons = [*rulings["reason"], *map(mask, snapshot.excluded.values())]
        if not choices.allows("quotations"):
            withheld = _find_withheld(snapshot, reasons, replication=replication)
        materials = _without(withheld, replace(materials, rulings=rulings))
    with_ids = choices.allows_ids([text.source_id for text in snapshot.known_texts])
    sampled = snapshot.folder.record().stages.sample
    if sampled and sampled.id_column in columns and not choices.allows("ids"):
        # The ids are the names of groups then.
        with_ids = with_ids and choices.names_groups([sampled.id_column or ""])
    return Publication(scored, choices, materials, withheld, with_ids, replication)


def with_pseudonyms_if_chosen(publications: Sequence[Publication]) -> list[Publication]:
    """Return `publications`, in which without texts each person has one pseudonym throughout."""
    if publications[0].choices.text:
        return list(publications)
    tables = []
    for materials in (publication.materials for publication in publications):
        tables += [materials.answers, *materials.other_answers.values()]
        if materials.corpus:
            tables.append(materials.corpus.answers)
    renamed, result = iter(with_pseudonyms(tables)), []
    for publication in publications:
        materials = replace(
            publication.materials,
            answers=next(renamed),
            other_answers={name: next(renamed) for name in publication.materials.other_answers},
        )
        if materials.corpus:
            materials = replace(materials, corpus=replace(materials.corpus, answers=next(renamed)))
        result.append(replace(publication, materials=materials))
    return result


def write_package(package: Path, publication: Publication) -> PublishedFigures:
    """Write how `publication` was made, its data and its figures into the new folder `package`."""
    write_provenance(
        package,
        publication.snapshot,
        publication.choices,
        publication.withheld,
        with_ids=publication.with_ids,
    )
    figures = publication.materials.figures()
    write_published(package, figures.by_file())
    publication.materials.write(package)
    return figures


def write_published(package: Path, files: Mapping[str, dict[str, Any]]) -> None:
    """Write the figures that `package` is checked by, from the content of its `files` by name."""
    for name, content in files.items():
        write_json(package / "published" / name, content)


def _gather(scored: ScoredAnswers, choices: ExportChoices, *, replication: bool) -> Materials:
    snapshot, answers = scored.snapshot, scored.answers
    others = _other_answers(scored) if replication else {}
    epsilon, systems = _evaluated_systems(scored, choices) if replication else (None, [])
    corpus = CorpusMaterials.gather(scored, choices) if replication else None
    settings = PackageSettings(
        codebook=answers.codebook.version,
        seed=snapshot.config.sample.seed,
        epsilon=epsilon if systems else None,
        other_answers=list(others),
        facts=[*origin_facts(answers.codebook, read_proposals(snapshot.folder)), *scored.facts],
        disclosures=scored.disclosures,
        simulated=answers.simulated,
        versions=package_versions(),
        estimates=corpus.settings if corpus else None,
        has_checksums=True,
    )
    return Materials(
        settings, answers.codebook, answers.frame, others, scored.rulings, systems, corpus
    )


def _without(withheld: Withheld, materials: Materials) -> Materials:
    """Return `materials` without the codebook's examples, and without the `withheld` wording."""

    def cleaned(settings: Any) -> Any:
        sentences = settings.model_dump(include={"facts", "disclosures", "warnings"})
        return settings.model_copy(update=withheld.removed_from(sentences))

    corpus, settings = materials.corpus, cleaned(materials.settings)
    if corpus:
        corpus = replace(corpus, settings=cleaned(corpus.settings))
        settings = settings.model_copy(update={"estimates": corpus.settings})
    book, rulings = withheld.codebook(materials.book), materials.rulings.map(withheld.removed_from)
    return replace(materials, settings=settings, book=book, rulings=rulings, corpus=corpus)


def _find_withheld(snapshot: Snapshot, reasons: Iterable[str], *, replication: bool) -> Withheld:
    """Check every wording of the study, and these `reasons`, for quotations and for names."""
    books = [book.model_dump() for book in snapshot.codebooks]
    own = [dimension.model_dump() for dimension in snapshot.config.dimensions]
    wordings = {*wordings_in([books, own]), *(reason.rstrip(".") for reason in reasons)}
    if replication:
        wordings.update(wordings_in(drafts(snapshot.folder)))
    else:  # the methods name the candidates that were rewritten
        proposals = read_proposals(snapshot.folder)
        wordings.update(draft.name for proposal in proposals for draft in proposal.drafts)
    book = snapshot.codebook()
    vocabulary = " ".join([book.target, *book.categories])
    found = quoting(wordings, _all_texts(snapshot), book.target)
    return Withheld(found | naming(wordings, annotator_names(snapshot), vocabulary))


def _all_texts(snapshot: Snapshot) -> Iterator[str]:
    """Yield every text and context in the corpora of the study and of those published with it."""
    corpora = []
    for study in (snapshot, *snapshot.published_with):
        for text in study.texts.values():
            yield from (text.text, text.context)
        if study.corpus_hash is None:
            log.warning(
                "The corpus %s is gone, so wording is checked against the study's own texts only.",
                study.corpus_settings.name,
            )
        elif (settings := study.corpus.model_copy(update={"where": {}})) not in corpora:
            corpora.append(settings)
    for settings in corpora:
        for rows in usable_rows(open_corpus(settings), settings, Account()):
            yield from map(unescaped, rows.texts)
            yield from set(rows.contexts)


def _other_answers(scored: ScoredAnswers) -> dict[str, pd.DataFrame]:
    """Return the first answers and the unexcluded ones, where they differ from those that count."""
    snapshot, answers = scored.snapshot, scored.answers
    others = {"first": snapshot.uncorrected(answers), "unexcluded": snapshot.unexcluded(answers)}
    return {
        name: other.frame
        for name, other in others.items()
        if other and len(other.frame) and not other.frame.equals(answers.frame)
    }


def _evaluated_systems(
    scored: ScoredAnswers, choices: ExportChoices
) -> tuple[float | None, list[System]]:
    """Return the epsilon and the systems of the report's evaluation.

    A system keeps its name, which labels its figures, unless that has part of an annotator's.
    """
    if not (stored := current_evaluation(scored)):
        return None, []
    kept = read_systems(scored.snapshot.folder.path)
    known = {system.name: system for system in scored_systems(scored, [], kept)}
    names = [system.name for system in stored.systems]
    if lost := [name for name in names if name not in known]:
        log.warning("The package lacks %s. Run `discovery evaluate` on it again.", listing(lost))
    systems, mask = [], masking_names(scored.snapshot)
    for number, system in enumerate((known[name] for name in names if name in known), 1):
        name = system.name
        if mask(name) != name:
            name = choices.name(name, f"system {number}")
        systems.append(
            System(without_folders(name), system.predictions, without_folders(system.model))
        )
    return stored.epsilon, systems
