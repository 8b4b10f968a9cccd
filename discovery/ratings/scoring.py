"""Score tables of answers that belong to no study."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from discovery.agreement.listing import with_particulars
from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement, score_target
from discovery.errors import InputError, listing
from discovery.files.stored import read_json
from discovery.files.tables import Origin, Tables, origins
from discovery.files.tables.cells import as_texts
from discovery.files.tables.where import Where
from discovery.files.text import read_text
from discovery.progress import log, working
from discovery.ratings.account import Reading
from discovery.ratings.layout import Columns, LayoutName
from discovery.ratings.reading import read_ratings
from discovery.ratings.shapes import find_layouts
from discovery.ratings.targets import TargetAnswers
from discovery.scale import Level, Poles, Scale, is_ordinal

DATASET = "dataset.json"

_ANONYMOUS = (
    "The table holds counts, which do not say who answered. The number of annotators is the "
    "largest number of votes on one text."
)


class _Dataset(BaseModel):
    """What an exported benchmark records beside its table, so that its figures can be rebuilt."""

    target: str
    categories: list[str]
    scale: Level = "nominal"
    poles: Poles | None = None
    dimensions: dict[str, str]
    seed: int = 0
    answers: str
    facts: list[str] = []
    disclosures: list[str] = []


class TableAgreement(Agreement):
    """The figures, and in `reading` how the tables were read, a sentence a line."""

    def __init__(self, targets: Iterable[TargetAgreement], reading: list[str]) -> None:
        super().__init__(targets)
        self.reading = reading


def score_tables(
    tables: Tables,
    *,
    item_column: str | None = None,
    annotator_column: str | None = None,
    annotator_columns: Sequence[str] | None = None,
    target_column: str | None = None,
    label_column: str | None = None,
    text_column: str | None = None,
    dimensions: Sequence[str] | None = None,
    categories: Sequence[str] | None = None,
    poles: Sequence[str] | None = None,
    na: str | Sequence[str] = (),
    seed: int | None = None,
    missing: str | float | Sequence[str | float] = (),
    where: Where | None = None,
    layout: LayoutName | None = None,
    header_row: int | None = None,
    sheet: str | Sequence[str] = (),
    ignore_columns: str | Sequence[str] = (),
    scale: Level | None = None,
) -> TableAgreement:
    """What `discovery agreement` prints, for files or DataFrames. The keywords are its flags."""
    asked = Columns(
        item=item_column,
        annotator=annotator_column,
        annotators=annotator_columns,
        target=target_column,
        label=label_column,
        text=text_column,
        dimensions=dimensions,
        ignore=as_texts(ignore_columns),
        layout=layout,
        categories=None if categories is None else as_texts(categories),
        na=as_texts(na),
        missing=as_texts(missing),
    )
    lines: list[str] = []

    def score(
        given: Sequence[Origin], asked: Columns, dataset: _Dataset | None = None
    ) -> list[TargetAgreement]:
        reading = Reading(lines)
        with working("Reading the answers"):
            layouts = find_layouts(
                given, asked, header_row=header_row, sheets=as_texts(sheet), where=where
            )
            found = read_ratings(layouts, reading)
        return [_score(answers, reading, poles, scale, seed, dataset) for answers in found]

    datasets = [(origin, _dataset_of(origin)) for origin in origins(tables)]
    plain = [origin for origin, dataset in datasets if dataset is None]
    scored = score(plain, asked) if plain or not datasets else []
    for path, dataset in datasets:
        if dataset and isinstance(path, Path):
            folder = path if path.is_dir() else path.parent
            log.info("%s: gives the categories, poles, dimensions and seed.", folder / DATASET)
            recorded = replace(
                asked,
                dimensions=[*dataset.dimensions] if dimensions is None else dimensions,
                categories=asked.categories or dataset.categories,
            )
            scored += score(
                [folder / dataset.answers if path.is_dir() else path], recorded, dataset
            )
    return TableAgreement(scored, lines)


def _score(
    found: TargetAnswers,
    reading: Reading,
    poles: Sequence[str] | None,
    scale: Level | None,
    seed: int | None,
    dataset: _Dataset | None,
) -> TargetAgreement:
    known = dataset or _Dataset(target=found.target, categories=[], dimensions={}, answers="")
    scale = scale or known.scale
    recorded = (known.poles.favor, known.poles.against) if known.poles else None
    left_out = [f"Left out of the figures: {'; '.join(reading.left_out)}."] * bool(reading.left_out)
    scored = score_target(
        found.answers,
        target=known.target,
        categories=found.categories if found.is_declared else None,
        dimensions={q: known.dimensions.get(q, q) for q in found.dimensions},
        poles=_spelled_poles(poles or recorded, found, is_ordinal(scale)),
        scale=scale,
        seed=known.seed if seed is None else seed,
        texts=found.texts,
        facts=[*known.facts, *left_out],
        disclosures=[*known.disclosures, *[_ANONYMOUS] * found.is_anonymous],
        anonymous=found.is_anonymous,
    )
    return with_particulars(scored, found.particulars)


def _spelled_poles(
    poles: Sequence[str] | None, found: TargetAnswers, ordered: bool
) -> tuple[str, str] | None:
    if sides := Scale.of(found.categories, poles, ordered=ordered).sides:
        return sides
    if poles is None:
        if len(found.dimensions) > 1:
            log.info(
                "%s: conflict figures are left out. If two of the answers stand for favor and "
                "against, name them with --poles.",
                found.target,
            )
        return None
    raise InputError(
        f"--poles is {','.join(poles)!r}, but the categories of {found.target} are "
        f"{listing(found.categories)}. Name two of them: the one for favor, then for against."
    )


def _dataset_of(path: Origin) -> _Dataset | None:
    if not isinstance(path, Path):
        return None
    if path.is_dir():
        if not (path / DATASET).is_file():
            raise InputError(f"{path}: is a folder with no {DATASET}. Name the tables in it.")
        return read_json(path / DATASET, _Dataset)
    beside = path.parent / DATASET
    # Other tools use that name too, so it counts only if it points to this table, in any format.
    pointer = re.compile(rf'"answers"\s*:\s*"{re.escape(path.stem)}\.\w+"')
    if beside.is_file() and pointer.search(read_text(beside, most=1_000_000)):
        return read_json(beside, _Dataset)
    return None
