"""`annotations.jsonl`: records are added and never changed. A later one replaces an earlier one."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from discovery.answers.records import FIELDS, Annotation, as_lines, as_table
from discovery.codebook.model import Codebook
from discovery.errors import InputError, listing
from discovery.files.stored import append_jsonl, damaged_line, line_of, stream_jsonl
from discovery.progress import working


@working("Reading the stored answers")
def read_annotations(path: Path, versions: Sequence[Codebook]) -> pd.DataFrame:
    """Return every record in the file at `path`, oldest first, including the replaced ones.

    Raises:
        InputError: If a line names a version, question or answer that the codebook `versions` lack.
    """
    records = as_table(stream_jsonl(path, Annotation) if path.exists() else ())
    distinct = records[["codebook", "question", "answer"]].drop_duplicates()
    for index, version, question, answer in distinct.itertuples(name=None):
        if version > len(versions):
            raise InputError(
                f"{path}, line {line_of(path, index)}: names codebook v{version}, which the study "
                f"does not have. Restore codebook/v{version}.yaml, or correct or delete that line."
            )
        book = versions[version - 1]
        if question not in book.questions:
            cause = f"{question!r} is not one of {listing(book.questions)}"
        elif answer and answer not in book.categories:
            cause = f"{answer!r} is not one of {listing(book.categories)}"
        else:
            continue
        raise InputError(damaged_line(path, line_of(path, index), cause))
    return records


def unknown_text_error(path: Path, records: pd.DataFrame, items: Collection[str]) -> str | None:
    """Return an error message if a person's answer is about a text that the study lacks.

    Args:
        path: The file that `records` were read from.
        records: Every stored record.
        items: The ids of the study's texts.
    """
    unknown = records[(records["kind"] == "person") & ~records["item"].isin(items)]
    if unknown.empty:
        return None
    item, round_name = unknown.iloc[0][["item", "round"]]
    return (
        f"{path}, line {line_of(path, unknown.index[0])}: the study has no text {item!r}. Correct "
        f"or delete that line, or restore rounds/{round_name}/items.jsonl if that was changed."
    )


def add_annotations(path: Path, records: pd.DataFrame) -> None:
    """Append all of `records` to the file at `path`, or none. The caller holds the study's lock."""
    if len(records):
        append_jsonl(path, as_lines(records))


def by_people(records: pd.DataFrame) -> pd.DataFrame:
    """Return those of `records` that are people's independent answers."""
    return records[records["kind"] == "person"]


def collected(records: pd.DataFrame) -> pd.DataFrame:
    """Return those of `records` that came back in files: answers, attention checks and rulings."""
    return records[records["kind"] != "model"]


def not_yet_stored(records: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Return those of `records` that differ from the latest `stored` record in their place."""
    latest = stored.drop_duplicates(["kind", "annotator", "round", "item", "question"], keep="last")
    is_known = pd.concat([latest, records]).duplicated(FIELDS).to_numpy()[len(latest) :]
    return records[~is_known]
