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
    """The table of every record, oldest first, the replaced ones too."""
    records = as_table(stream_jsonl(path, Annotation) if path.exists() else ())
    kinds = records[["codebook", "question", "answer"]].drop_duplicates()
    for index, version, question, answer in kinds.itertuples(name=None):
        if version > len(versions):
            raise InputError(
                f"{path}, line {line_of(path, index)}: names codebook v{version}, which the study "
                f"does not have. Restore codebook/v{version}.yaml, or mend or delete that line."
            )
        book = versions[version - 1]
        for value, allowed in (question, [*book.questions]), (answer, ["", *book.categories]):
            if value not in allowed:
                cause = f"{value!r} is not one of {listing(filter(None, allowed))}"
                raise InputError(damaged_line(path, line_of(path, index), cause))
    return records


def unknown_text(path: Path, records: pd.DataFrame, items: Collection[str]) -> str | None:
    """The place and the mend of the first of people's records that is about none of `items`."""
    strange = records[(records["kind"] == "person") & ~records["item"].isin(items)]
    if strange.empty:
        return None
    item, round_name = strange.iloc[0][["item", "round"]]
    return (
        f"{path}, line {line_of(path, strange.index[0])}: the study has no text {item!r}. Mend or "
        f"delete that line, or restore rounds/{round_name}/items.jsonl if that was changed."
    )


def add_annotations(path: Path, records: pd.DataFrame) -> None:
    """Add all of `records` or none. Hold the study's lock from the reading that chose them."""
    if len(records):
        append_jsonl(path, as_lines(records))


def by_people(records: pd.DataFrame) -> pd.DataFrame:
    return records[records["kind"] == "person"]


def collected(records: pd.DataFrame) -> pd.DataFrame:
    """All that came back in files: people's answers, their attention checks, and rulings."""
    return records[records["kind"] != "model"]


def not_yet_stored(records: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Those of `records` that differ from their annotator's latest on that question and round."""
    latest = stored.drop_duplicates(["kind", "annotator", "round", "item", "question"], keep="last")
    is_known = pd.concat([latest, records]).duplicated(FIELDS).to_numpy()[len(latest) :]
    return records[~is_known]
