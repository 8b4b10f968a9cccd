"""Reading and scoring tables of answers that belong to no study."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement, score_target, with_particulars
from discovery.errors import InputError, listing
from discovery.files.tables import Origin, Tables, origins
from discovery.files.tables.cells import as_texts
from discovery.files.tables.where import Where
from discovery.progress import log, working
from discovery.ratings.categories import check_categories, normalize_answers
from discovery.ratings.cells import ReadingLog, read_cells
from discovery.ratings.datasets import DATASET, DatasetRecord, dataset_of, with_studies
from discovery.ratings.dimensions import drop_non_dimensions
from discovery.ratings.doubts import read_or_ask
from discovery.ratings.identities import check_identities, check_named, normalize_names
from discovery.ratings.layout import ColumnOptions, Layout, LayoutName
from discovery.ratings.shapes import counts, find_layouts
from discovery.ratings.step_order import recorded_steps
from discovery.ratings.targets import TargetAnswers, split_targets
from discovery.scale import Level, Scale, is_ordinal, known_order, plain

_ANONYMOUS = (
    "The table holds counts, which do not say who answered. The number of annotators is the "
    "largest number of votes on one text."
)


class TableAgreement(Agreement):
    """The result of `score_tables`: an `Agreement` that also says how the tables were read.

    Attributes:
        reading: Sentences that say which layout was found, and what was left out.
    """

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
    off_scale: str | float | Sequence[str | float] = (),
) -> TableAgreement:
    """Measure agreement and projection loss in any tables of answers.

    This is what `discovery agreement` computes, and the keywords are its flags. A table may have a
    row for each answer, for each item and annotator, for each item or for each annotator. Each
    annotator may also have a file or a sheet. Exports of annotation tools and counts by category
    are read as they are. A blank is a missing answer, and N/A means that a text does not address a
    dimension.

    Whatever is not specified is detected from the tables. Where a table can be read in two ways,
    the error says which option chooses each.

    Args:
        tables: A path or a DataFrame, a list of those, or a dict of DataFrames by annotator. A path
            may also be the folder of an exported benchmark, whose `dataset.json` then gives the
            defaults for the categories, poles, dimensions, scale and seed.
        item_column: The column of the texts' ids.
        annotator_column: The column that names each row's annotator.
        annotator_columns: The annotators, if each has a column, or a column for each question.
        target_column: The column of targets. Each target is scored separately.
        label_column: The column of the overall label or, with a row for each answer, the name of
            its question.
        text_column: The column of texts, which are shown beside disputed answers.
        dimensions: The columns or questions to score as dimensions. By default, these are all that
            hold answers, other than the label. An empty list scores the label alone.
        categories: Every answer that was on offer, other than N/A. By default, these are the
            answers that occur. Their number affects Gwet's AC1. For an ordinal scale, list them
            from one end to the other.
        poles: The two categories that mean favor and against, in that order. By default they are
            found by their names. The conflict figures need them.
        na: Further spellings of N/A.
        seed: The seed for resampling. The default is 0.
        missing: Codes that stand for a missing answer, such as 99.
        where: For each column, the value or values that a row must have to be read.
        layout: `"raters-in-columns"`, `"raters-in-rows"` or `"counts"`, for a table that leaves
            doubt.
        header_row: The row that names the columns, counted from 1, or 0 if there is none.
        sheet: The sheet or sheets of a workbook to read.
        ignore_columns: Columns that hold no answers.
        scale: `"ordinal"` if the categories are ordered steps, so that a near miss counts as
            partial agreement. The default is `"nominal"`. Without `categories`, the order is
            taken from numbers, SPSS's and Stata's value labels, or an ordered categorical.
        off_scale: The answers that are no step of an ordinal scale. The figures leave them out,
            and say so. Those such as "Don't know" and "unrelated" need not be named.

    Returns:
        The figures for each target, and in `reading` an account of how the tables were read.

    Raises:
        InputError: A table cannot be read, is ambiguous, or contradicts an argument.

    Examples:
        >>> result = score_tables("answers.csv", categories=["favor", "against", "neutral"])
        >>> print(result.reading[0])
    """
    asked = ColumnOptions(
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
        files: Sequence[Origin], asked: ColumnOptions, dataset: DatasetRecord | None = None
    ) -> list[TargetAgreement]:
        reading = ReadingLog(lines)
        level = scale or (dataset.scale if dataset else "nominal")
        off = as_texts(off_scale) or (dataset.off_scale if dataset else [])

        def find(options: ColumnOptions) -> list[Layout]:
            return find_layouts(
                files, options, header_row=header_row, sheets=as_texts(sheet), where=where
            )

        def read(layouts: Sequence[Layout], reading: ReadingLog) -> list[TargetAnswers]:
            if is_ordinal(level):
                _declare_steps(layouts, off, reading)
            return read_ratings(layouts, reading, off, ordered=is_ordinal(level))

        with working("Reading the answers"):
            targets = read_or_ask(find, read, asked, reading)
        return [_score(target, reading, poles, level, off, seed, dataset) for target in targets]

    datasets = [(origin, dataset_of(origin)) for origin in with_studies(origins(tables))]
    others = [origin for origin, dataset in datasets if dataset is None]
    scored = score(others, asked) if others or not datasets else []
    for path, dataset in datasets:
        if dataset and isinstance(path, Path):
            folder = path if path.is_dir() else path.parent
            log.info("%s: gives the categories, poles, dimensions and seed.", folder / DATASET)
            recorded = replace(
                asked,
                dimensions=list(dataset.dimensions) if dimensions is None else dimensions,
                categories=asked.categories or dataset.categories,
            )
            table = folder / dataset.answers if path.is_dir() else path
            scored += score([table], recorded, dataset)
    return TableAgreement(scored, lines)


def _declare_steps(
    layouts: Sequence[Layout], off_scale: Sequence[str], reading: ReadingLog
) -> None:
    """Give the `layouts` the categories that the user or else the files list, and `off_scale`."""
    categories = layouts[0].asked.categories
    if categories is None and (categories := recorded_steps(layouts, off_scale)):
        steps = list(Scale.of(categories, ordered=True, off_scale=off_scale).on_scale)
        order = f"The order of the steps is that of the file: {listing(steps)}."
        if known_order(steps) in (steps, steps[::-1]):
            reading.info(order)
        elif layouts[0].shape == counts.SHAPE:
            reading.warn(
                f"{order} Unless its columns run from one end of the scale to the other, the "
                "weighted figures are wrong: list the steps with --categories."
            )
        else:
            reading.info(f"{order} If one of them is no step, name it in --off-scale.")
    if categories is not None:
        offered = Scale.of(categories, ordered=True, off_scale=off_scale).categories
        for layout in layouts:
            layout.asked = replace(layout.asked, categories=offered)


def _score(
    target: TargetAnswers,
    reading: ReadingLog,
    poles: Sequence[str] | None,
    scale: Level,
    off_scale: Sequence[str],
    seed: int | None,
    dataset: DatasetRecord | None,
) -> TargetAgreement:
    known = dataset or DatasetRecord(target=target.target, categories=[], dimensions={}, answers="")
    recorded = (known.poles.favor, known.poles.against) if known.poles else None
    facts = list(known.facts)
    if reading.left_out:
        facts.append(f"Left out of the figures: {'; '.join(reading.left_out)}.")
    disclosures = list(known.disclosures)
    if target.is_anonymous:
        disclosures.append(_ANONYMOUS)
    scored = score_target(
        target.answers,
        target=known.target,
        categories=target.categories if target.is_declared else None,
        dimensions={q: known.dimensions.get(q, q) for q in target.dimensions},
        poles=_spelled_poles(poles or recorded, target, is_ordinal(scale), off_scale),
        off_scale=off_scale,
        scale=scale,
        seed=known.seed if seed is None else seed,
        texts=target.texts,
        facts=facts,
        disclosures=disclosures,
        anonymous=target.is_anonymous,
    )
    return with_particulars(scored, target.particulars)


def _spelled_poles(
    poles: Sequence[str] | None, target: TargetAnswers, ordered: bool, off_scale: Sequence[str]
) -> tuple[str, str] | None:
    if sides := Scale.of(target.categories, poles, ordered=ordered, off_scale=off_scale).sides:
        return sides
    if poles is None:
        if len(target.dimensions) > 1:
            log.info(
                "%s: conflict figures are left out. If two of the answers stand for favor and "
                "against, name them with --poles.",
                target.target,
            )
        return None
    raise InputError(
        f"--poles is {','.join(poles)!r}, but the categories of {target.target} are "
        f"{listing(target.categories)}. Name two of them: the one for favor, then for against."
    )


def read_ratings(
    layouts: Sequence[Layout],
    reading: ReadingLog,
    off_scale: Sequence[str] = (),
    *,
    ordered: bool = False,
) -> list[TargetAnswers]:
    """Read the answers in some tables, and check that the data support their layouts.

    Args:
        layouts: The tables, which are read as one and may differ in shape.
        reading: Collects how they were read, and what was left out.
        off_scale: The answers that the user has said are no steps of the scale.
        ordered: Whether the other answers are steps.

    Returns:
        The answers of each target.

    Raises:
        InputError: The answers are inconsistent, or can be read in two ways.
    """
    tallied = [layout for layout in layouts if layout.shape == counts.SHAPE]
    if tallied and len(layouts) > 1:
        raise InputError(f"{tallied[0].table.place()}: holds counts. Score it by itself.")
    for layout in layouts:
        _describe(layout, reading)
    cells = normalize_names(read_cells(layouts, reading))
    typed = list(cells.frame["answer"].cat.categories)
    cells = normalize_answers(cells)
    if cells.asked.dimensions is None:
        cells = drop_non_dimensions(cells)
    if cells.frame.empty:
        place = cells.layout.table.place()
        raise InputError(f"{place}: holds no answers. Give a table that has been filled in.")
    check_named(cells)
    is_off_scale = cells.frame["answer"].isin([plain(answer) for answer in off_scale])
    check_categories(cells.only(~is_off_scale), typed, ordered)
    check_identities(cells)
    return split_targets(cells)


def _describe(layout: Layout, reading: ReadingLog) -> None:
    table = layout.table
    place = table.place()
    reading.info(layout.describe())
    for remark in table.source.remarks:
        reading.warn(f"{place}: {remark}")
    for rows in table.left_out:
        reading.leave_out(rows, place)
    for reason in dict.fromkeys(layout.left_out.values()):
        columns = [column for column, why in layout.left_out.items() if why == reason]
        reading.warn(f"{place}: left out the column {listing(columns)}: {reason}.")
