"""Write a project for a corpus with a column of targets: its file, and a config for each."""

from collections import Counter
from pathlib import Path

from discovery.config import MAX_STUDIES
from discovery.errors import InputError, counted, listing
from discovery.files.atomic import write_text
from discovery.files.tables.cells import as_number, value_key
from discovery.files.templates import render
from discovery.names import slugs
from discovery.progress import log
from discovery.study.init import NewCorpus


def write_project(new: NewCorpus, column: str | None, path: Path) -> Path:
    """Write the project file `path` and each config beside it, or nothing, and return `path`.

    Args:
        new: The corpus.
        column: Its column of targets. By default, the one called `target` or `topic`.
        path: The project file.
    """
    source = new.corpus.source
    column = new.target_column if column is None else source.require(column, "--target-column")
    if column is None:
        raise InputError(
            'Say what the texts take a stance on, as in --target "Rent control". If a column of '
            f"{source.place()} has each text's target, name it with --target-column. The columns "
            f"are {listing(source.columns)}."
        )
    targets = _targets(new, column)
    files = [path.with_name(f"{slug}.yaml") for slug in slugs(targets, taken=[path.stem])]
    if taken := [file.name for file in files if file.exists()]:
        raise InputError(
            f"{path.parent.resolve()}: already has {listing(taken)}. Name a file in another folder "
            "with -o, or move those away."
        )
    for target, file in zip(targets, files, strict=True):
        write_text(file, new.config_text(target, column, path.parent))
    return write_text(path, render("project.yaml", configs=[file.name for file in files]))


def _targets(new: NewCorpus, column: str) -> list[str]:
    """Return the values in `column`, each as it is first spelled, and log how many rows it has."""
    source = new.corpus.source
    spellings: dict[str, str] = {}
    rows: Counter[str] = Counter()
    for batch in source.batches([column]):
        cells = (cell for index, cell in enumerate(batch.columns[0]) if index not in batch.damage)
        for cell, times in Counter(cells).items():
            spellings.setdefault(value_key(cell), " ".join(cell.split()))
            rows[value_key(cell)] += times
        if len(spellings.keys() - {""}) > MAX_STUDIES:
            raise InputError(
                f"{source.place(column=column)}: has more than {MAX_STUDIES} values, which is the "
                "limit for a project. Name the column of targets with --target-column, or one "
                "target with --target."
            )
    spellings.pop("", None)
    if not spellings:
        raise InputError(f"{source.place(column=column)}: is empty. Fill in each text's target.")
    for key, target in spellings.items():
        log.info("%s: %s", target, counted(rows[key], "row"))
    if rows[""]:
        log.warning("No study has the %s whose %r is empty.", counted(rows[""], "row"), column)
    if codes := [name for name in spellings.values() if "_" in name or as_number(name) is not None]:
        log.warning(
            "Models and annotators will read %s as the target. Put it in words, on the line "
            "`target:` of each config, and leave `where` as it is.",
            listing(codes),
        )
    return list(spellings.values())
