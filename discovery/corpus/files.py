"""The files that `corpus.path` names, their hash, and several of them as one table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from discovery.config import CorpusSettings
from discovery.errors import InputError
from discovery.files.tables import Source
from discovery.files.tables.folder import corpus_hash
from discovery.files.tables.source import Batch
from discovery.files.text import text_hash
from discovery.names import fold

ROWS_PER_FILE = 10**10
"""In a corpus of several files, each file's row numbers start this much later than the last's."""

_WILDCARD = re.compile(r"[*?]|\[.+\]")
# Hidden files, editors' locks and backups, unfinished downloads, and configs.
_NO_CORPUS = re.compile(
    r"[.~#].*|.*(~|\.(tmp|bak|swp|lock|part|crdownload|ya?ml))|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)


class MissingCorpus(InputError):
    """A file of the corpus is not there, or a pattern matches none."""


def corpus_files(settings: CorpusSettings) -> dict[str, Path]:
    """Return the files of the corpus in `settings`, each under the name that its row ids carry.

    The name is empty where `corpus.path` is one file or folder, and neither a list nor a pattern.

    Raises:
        MissingCorpus: A file is not there, or a pattern matches none.
    """
    if isinstance(settings.path, Path) and settings.path.exists():
        return {"": settings.path}
    files: dict[str, Path] = {}
    taken: set[Path] = set()
    for entry in settings.paths:
        for path, depth in _matches(entry):
            if path.resolve() not in taken:
                taken.add(path.resolve())
                parts = path.absolute().parts
                names = ("/".join(parts[-count:]) for count in range(depth, len(parts) + 1))
                files[next(name for name in names if name not in files)] = path
    return files


def corpus_digest(settings: CorpusSettings) -> str:
    """Return a SHA-256 of the corpus in `settings`, which for one file is that file's."""
    hashes = {name: corpus_hash(path) for name, path in corpus_files(settings).items()}
    return hashes.get("") or text_hash(ascii(hashes))


def _matches(entry: Path) -> list[tuple[Path, int]]:
    """Return the files that `entry` stands for, each with how many parts of its path name it."""
    if entry.exists():
        return [(entry, 1)]
    fix = "Correct `corpus.path` in the config (it is relative to the config)"
    # A folder that exists is meant as it is spelled, brackets and all.
    base = next((folder for folder in entry.parents if folder.is_dir()), entry.parent)
    pattern = entry.relative_to(base).as_posix()
    if not _WILDCARD.search(pattern):
        raise MissingCorpus(
            f"{entry}: there is no such corpus. {fix}, or name the file with `run --corpus`."
        )
    if _is_study(base):
        raise InputError(
            f"{entry}: would match the study's own files. Move the corpus's files into a folder of "
            "their own, or list them in `corpus.path`."
        )
    # Before Python 3.13, a last `**` matches only folders, and one inside a name is an error.
    parts = [part if part == "**" else re.sub(r"\*+", "*", part) for part in pattern.split("/")]
    pattern = "/".join([*parts, "*"] if parts[-1] == "**" else parts)
    found = sorted(path.relative_to(base) for path in base.glob(pattern) if path.is_file())
    kept = [
        (base / path, len(path.parts))
        for path in found
        if not _NO_CORPUS.fullmatch(path.name)
        and not any(up.name.startswith(".") or _is_study(base / up) for up in path.parents)
    ]
    if not kept:
        raise MissingCorpus(f"{entry}: this pattern matches no file of texts. {fix}.")
    return kept


def _is_study(folder: Path) -> bool:
    has_run = (folder / "run.json").exists() and (folder / "sample.jsonl").exists()
    return has_run or any(folder.glob("found/*/search.json"))  # `find` may come before `run`


class JoinedSource(Source):
    """Several tables as one, with columns matched by name. A table's missing column is empty.

    Args:
        name: What messages call the whole.
        tables: The open tables.
        renamed: For each table, its own name for some of the whole's columns.
    """

    def __init__(
        self, name: str, tables: Sequence[Source], renamed: Sequence[Mapping[str, str]]
    ) -> None:
        super().__init__(Path(name), tables[0].options)
        self._tables = tables
        self.own_names = [dict(names) for names in renamed]
        """For each table, its name for each of the whole's columns that it has."""
        self.columns = list(dict.fromkeys(tables[0].columns))
        self.own_names[0] = {column: column for column in self.columns}
        for table, own in zip(tables[1:], self.own_names[1:], strict=True):
            known = {fold(column): column for column in self.columns}
            for column in table.columns:
                joined = column if column in self.columns else known.get(fold(column), column)
                if column not in own.values():
                    own.setdefault(joined, column)
            self.columns += [column for column in own if column not in self.columns]
        self.aliases = tables[0].aliases

    def place(self, number: int | None = None, column: str | None = None) -> str:
        """Describe where row `number` and `column` are in their own file, or else the whole."""
        if number is None:
            return super().place(column=column)
        index, row = divmod(number, ROWS_PER_FILE)
        return self._tables[index].place(row, self.own_names[index].get(column or "", column))

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        """Yield the columns `names` of one table after another. No batch has rows of two."""
        for index, (table, own) in enumerate(zip(self._tables, self.own_names, strict=True)):
            present = [name for name in names if name in own]
            for batch in table.batches([own[name] for name in present]):
                cells = dict(zip(present, batch.columns, strict=True))
                columns = [cells.get(name) or [""] * len(batch.numbers) for name in names]
                numbers = [number + index * ROWS_PER_FILE for number in batch.numbers]
                yield Batch(numbers, columns, batch.damage)

    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        return self.batches([self.columns[index] for index in wanted])
