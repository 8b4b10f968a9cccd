"""The `export` stage, which writes the two-layer benchmark and its replication package."""

from collections.abc import Sequence
from pathlib import Path

from discovery.names import as_list
from discovery.progress import working
from discovery.publishing.choices import ExportChoices
from discovery.publishing.materials import has_package
from discovery.publishing.package import Publication, gather_publication
from discovery.store.folder import BENCHMARK, BENCHMARK_NO_TEXT, Folder
from discovery.store.scored_answers import read_scored_answers
from discovery.store.snapshot import Snapshot


@working("Gathering the benchmark")
def prepare_export(
    snapshot: Snapshot,
    folder: Folder,
    *,
    text: bool = True,
    rounds: Sequence[str] | None = None,
    codebook: int | None = None,
    replication: bool = False,
    ids: bool = True,
    include: Sequence[str] | None = None,
    name_groups: Sequence[str] | None = None,
    omit_splits: Sequence[str] | None = None,
) -> tuple[Publication, Path]:
    """Work out what is published of the study. `Study.export` describes the keywords.

    Returns:
        That, and the benchmark's path within `folder`, which is the study's own or its project's.
    """
    parts = (as_list(names) or () for names in (include, name_groups, omit_splits))
    choices = ExportChoices(text, ids, *parts)
    scored = read_scored_answers(
        snapshot,
        rounds,
        codebook,
        needs_texts=True,
        with_reasons=choices.allows("reasons"),
        with_round_names=choices.allows("names"),
    )
    results = scored.results
    if folder != snapshot.folder:
        results = folder.results(scored.named_rounds, codebook)
    bundle = results / (BENCHMARK if text else BENCHMARK_NO_TEXT)
    replication = replication or has_package(bundle)
    return gather_publication(scored, choices, replication=replication), bundle
