"""The `export` stage, which writes the two-layer benchmark and its replication package."""

from collections.abc import Sequence
from pathlib import Path

from discovery.config import Config
from discovery.progress import working
from discovery.publishing.benchmark import write_benchmark
from discovery.publishing.choices import ExportChoices
from discovery.store.folder import Folder
from discovery.store.scored_answers import read_scored_answers
from discovery.store.snapshot import Snapshot


@working("Writing the benchmark")
def export(
    config: Config,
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
) -> Path:
    """Write the benchmark. `Study.export` describes the arguments and the result."""
    choices = ExportChoices(text, ids, include or (), name_groups or (), omit_splits or ())
    with Snapshot.locked(config, folder) as snapshot:
        scored = read_scored_answers(
            snapshot,
            rounds,
            codebook,
            needs_texts=True,
            with_reasons=choices.allows("reasons"),
            with_round_names=choices.allows("names"),
        )
        return write_benchmark(scored, choices, replication=replication)
