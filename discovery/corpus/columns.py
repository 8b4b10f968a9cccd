"""Opening a corpus, and finding the columns that hold its texts and their ids."""

import re
from collections.abc import Mapping, Sequence
from filecmp import cmp
from itertools import combinations
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from discovery.config import CorpusSettings
from discovery.corpus.files import JoinedSource, corpus_files
from discovery.errors import InputError, listing
from discovery.files.tables import Source, open_table
from discovery.files.tables.cells import is_prose
from discovery.names import fold
from discovery.progress import log

TEXT_NAMES = (
    "text tweet sentence comment argument post body content message full_text tweet_text "
    "post_text comment-body response statement displayed_text"
).split()
ID_NAMES = ("id", "source_id", "id_str", "tweet_id", "comment-id", "post_id", "arg_id", "guid")
# What Qualtrics, SurveyMonkey, MTurk, Potato and Prodigy call their ids.
_TOOL_ID_NAMES = ("ResponseId", "Respondent ID", "HITId", "instance_id", "_input_hash")


class Corpus(NamedTuple):
    """An open corpus, with the names of the columns that the config's `corpus` stands for."""

    source: Source
    text: str
    id: str | None
    context: Sequence[str] = ()
    weight: str | None = None
    cluster: str | None = None
    files: Mapping[str, "Corpus"] = MappingProxyType({})
    """For a list or a pattern: each of the files that `source` joins, by its name."""


def open_corpus(settings: CorpusSettings, *, flags: bool = False) -> Corpus:
    """Open a corpus, and find its columns of texts and ids.

    Args:
        settings: The config's `corpus` section. A column that it does not name is detected.
        flags: Whether error messages should name a command's flags instead of the config's keys.

    Returns:
        The open corpus.

    Raises:
        InputError: A file cannot be read or lacks a column, or its column of texts is unclear.
    """
    paths = corpus_files(settings)
    files = {name: _open_file(path, settings, flags) for name, path in paths.items()}
    if "" in files:
        return files[""]
    for earlier, later in combinations(filter(Path.is_file, paths.values()), 2):
        if cmp(earlier, later, shallow=False):
            log.warning("%s: is a copy of %s, so its rows count twice. Remove one.", later, earlier)
    first = next(iter(files.values()))
    renamed = [dict(zip(_in_use(first), _in_use(file), strict=True)) for file in files.values()]
    source = JoinedSource(settings.name, [file.source for file in files.values()], renamed)
    return first._replace(source=source, files=files)


def _in_use(corpus: Corpus) -> list[str]:
    return [corpus.text, *corpus.context, *filter(None, [corpus.weight, corpus.cluster])]


def _open_file(path: Path, settings: CorpusSettings, flags: bool) -> Corpus:
    named = settings.text, settings.id, *settings.where, *settings.context
    configured = [name for name in named if name]
    source = open_table(path, settings, expect=[*configured, *TEXT_NAMES, *ID_NAMES])
    source.require_header("--header-row {}" if flags else "`header_row: {}` under `corpus`")
    source.warn()

    def setting(key: str) -> str:
        return f"--{key}" if flags else f"`corpus.{key}`"

    def column(name: str | None, key: str) -> str | None:
        return source.require(name, setting(key)) if name else None

    context = [source.require(name, setting("context")) for name in settings.context]
    text = column(settings.text, "text") or _find_text(source, setting("text"), context)
    if text in context:
        raise InputError(
            f"{source.place(column=text)}: holds the texts, so it cannot be their context. Set "
            f"{setting('context')} to the column of the question, title or parent post."
        )
    id_column = source.require(settings.id, "`corpus.id`") if settings.id else None
    if not id_column and settings.id is not False:
        id_column = _find_id(source)
    weight, cluster = column(settings.weight, "weight"), column(settings.cluster, "cluster")
    return Corpus(source, text, id_column, context, weight, cluster)


def _find_text(source: Source, setting: str, context: Sequence[str]) -> str:
    columns = [name for name in source.columns if name not in context] or source.columns
    if len(columns) == 1:
        return columns[0]
    named = [name for name in _columns_named(source, TEXT_NAMES) if name in columns]
    batch = next(source.batches(columns), None)
    cells = dict(zip(columns, batch.columns if batch else [], strict=False))
    prose = [name for name in cells if is_prose(cells[name])]
    if len(named) == 1:  # a survey's "Response" may be a yes or a no
        candidates = [*named, *prose] if prose and _is_few_words(cells[named[0]]) else named
    else:
        candidates = [name for name in prose if name in named or not named]
        candidates = [
            name for name in candidates if len(set(cells[name])) > len(cells[name]) / 2
        ] or candidates
    if len(candidates) != 1:
        wordings = {
            column: alias for alias, column in source.aliases.items() if column in candidates
        }
        asked = "".join(f"\n  {name}: {wording[:100]}" for name, wording in wordings.items())
        raise InputError(
            f"{source.place()}: cannot tell which column holds the texts. "
            f"Set {setting} to one of {listing(candidates or source.columns, most=30)}.{asked}"
        )
    return candidates[0]


def _is_few_words(cells: list[str]) -> bool:
    distinct = {cell.strip() for cell in cells} - {""}
    return len(distinct) <= len(cells) / 2 and all(len(cell) < 20 for cell in distinct)


def _find_id(source: Source) -> str | None:
    named = _columns_named(source, ID_NAMES)
    shallow = [name for name in named if "." not in name] or named
    if column := source.find("id"):
        return column
    if len(shallow) == 1:
        return shallow[0]
    tool_ids = _columns_named(source, _TOOL_ID_NAMES)
    return tool_ids[0] if tool_ids else None


def _columns_named(source: Source, names: Sequence[str]) -> list[str]:
    def bare(name: str) -> str:
        return re.sub(r"[ _-]", "", fold(name).rpartition(".")[2])

    usual = set(map(bare, names))
    return [column for column in source.columns if bare(column) in usual]
