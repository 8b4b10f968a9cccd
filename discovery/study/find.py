"""The `find` stage, which searches the whole corpus and writes the matches."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from discovery.config import Config
from discovery.errors import InputError
from discovery.files.atomic import write_bytes, write_text
from discovery.files.stored import FORMAT, write_json
from discovery.models.pool import Models
from discovery.names import as_list
from discovery.progress import log
from discovery.report import found as report
from discovery.store.finder import Finder
from discovery.store.folder import Folder
from discovery.store.matches import (
    FOUND,
    FOUND_PAGE,
    FOUND_RECORD,
    FOUND_TABLE,
    Hit,
    Matches,
    Search,
)
from discovery.store.snapshot import read_without_lock


@dataclass(frozen=True)
class Found:
    """The result of `Study.find`. Its counts are of matches, and are no shares of the corpus.

    Attributes:
        hits: The best texts, up to the limit.
        counts: The number of `texts` that match, of their `rows`, and of `corpus_texts`. Words add
            `with_words` and `like_meaning`. A dimension, a side or `confirmed` adds `confirmed`,
            `disputed` and `model_labelled`.
        simulated: Whether any of the study's answers is simulated.
        notes: How to read the result.
        wrote: The table and the page.
        matches: All that matches.
    """

    hits: list[Hit]
    counts: dict[str, int]
    simulated: bool
    notes: list[str]
    wrote: list[Path]
    matches: Matches = field(repr=False)

    def to_frame(self) -> pd.DataFrame:
        """Return the table: a row for each matching row of the corpus, whatever the limit."""
        return self.matches.table().to_pandas()

    def to_dict(self) -> dict[str, Any]:
        """Return the search, its counts and the best texts, as `--json` prints them."""
        return _record(self.matches) | {
            "notes": self.notes,
            "hits": list(map(asdict, self.hits)),
        }


def prepare_search(
    config: Config,
    folder: Folder,
    models: Models,
    words: str | Sequence[str] | None = None,
    *,
    dimension: str | None = None,
    side: str | None = None,
    confirmed: bool = False,
    exact: bool = False,
    limit: int = 10,
) -> Callable[[], Found]:
    """Search the corpus, and return a function that writes and returns the matches.

    `Study.find` describes the arguments.
    """
    if not isinstance(limit, int) or limit < 0:
        raise InputError(f"--limit: {limit!r} is not a number of texts. Give 0 or more.")
    search = Search(" ".join(as_list(words) or ()), dimension or "", side or "", confirmed, exact)
    matches = read_without_lock(config, folder, lambda study: Finder(study, models).find(search))
    return partial(_write, folder, matches, limit)


def _write(folder: Folder, matches: Matches, limit: int) -> Found:
    for warning in matches.warnings:
        log.warning("%s", warning)
    own = folder.path / FOUND / matches.search.name
    wrote = [
        write_bytes(own / FOUND_TABLE, b"".join(report.found_csv(matches.table()))),
        write_text(own / FOUND_PAGE, report.found_page(matches, FOUND_TABLE)),
    ]
    write_json(own / FOUND_RECORD, _record(matches))  # last, since it vouches for the others
    hits = matches.hits(limit)
    notes = list(report.notes(matches, hits))
    return Found(hits, report.counts(matches), report.is_simulated(matches), notes, wrote, matches)


def _record(matches: Matches) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "search": asdict(matches.search),
        "codebook": matches.book.version if matches.book else None,
        "inputs": matches.inputs,
        "counts": report.counts(matches),
        "simulated": report.is_simulated(matches),
        "warnings": matches.warnings,
    }
