"""The `export` stage, which writes the two-layer benchmark and its replication package."""

from collections.abc import Sequence
from pathlib import Path

from discovery.config import Config
from discovery.progress import working
from discovery.publishing.benchmark import write_benchmark
from discovery.store.folder import Folder
from discovery.store.scored_answers import read_scored_answers
from discovery.store.snapshot import Snapshot
from discovery.study.score import with_origins


@working("Writing the benchmark")
def export(
    config: Config,
    folder: Folder,
    *,
    text: bool = True,
    rounds: Sequence[str] | None = None,
    codebook: int | None = None,
    replication: bool = False,
) -> Path:
    """Write the benchmark. `Study.export` describes the arguments and the result."""
    with Snapshot.locked(config, folder) as snapshot:
        scored = read_scored_answers(snapshot, rounds, codebook, needs_texts=True)
        return write_benchmark(with_origins(scored), text=text, replication=replication)
