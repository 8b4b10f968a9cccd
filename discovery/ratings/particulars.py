"""The notes and skips that stand beside a table's answers."""

from collections import defaultdict

import pandas as pd

from discovery.agreement.disputes import Particulars
from discovery.names import fold
from discovery.ratings.cells import Cells
from discovery.ratings.vocabulary import NOTES
from discovery.scale import SKIP


def read_particulars(cells: Cells, frame: pd.DataFrame) -> Particulars:
    """Those of `frame`, one target's part of the cells, where a row is one annotator's."""
    notes: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    skips: set[tuple[str, str, str]] = set()
    questions = {fold(question): question for question in cells.questions}
    for layout in cells.layouts:
        if len({(column.annotator, column.item) for column in layout.answers}) > 1:
            continue
        table = layout.table
        written = [
            (number, cell.strip())
            for column in layout.others
            if fold(column) in NOTES
            for number, cell in zip(table.numbers, table.cells[column], strict=True)
            if cell.strip()
        ]
        skipped = [
            (number, questions[fold(column.question)])
            for column in layout.answers
            if column.question and fold(column.question) in questions
            if (spellings := {cell for cell in {*table.cells[column.name]} if fold(cell) == SKIP})
            for number, cell in zip(table.numbers, table.cells[column.name], strict=True)
            if cell in spellings
        ]
        own = [index for index, (source, _) in enumerate(cells.columns) if source is layout]
        wanted = [number for number, _ in (*written, *skipped)]
        rows = frame[frame["column"].isin(own) & frame["row"].isin(wanted)]
        whose = {row: (item, name) for row, item, name in rows[["row", "item", "annotator"]].values}
        for number, note in written:
            if number in whose:
                notes[whose[number]][note] = None
        skips |= {(*whose[number], question) for number, question in skipped if number in whose}
    return Particulars(notes={key: " ".join(own) for key, own in notes.items()}, skips=skips)
