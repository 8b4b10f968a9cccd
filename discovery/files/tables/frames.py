"""DataFrames, and the SPSS and Stata files that are read into one."""

import re
from collections.abc import Collection, Iterator
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path

import pandas as pd

from discovery.errors import InputError
from discovery.files.tables.cells import cell_text, ranks
from discovery.files.tables.grid import GridSource
from discovery.files.tables.origin import Origin
from discovery.files.tables.source import BATCH, TableOptions

# The display formats that make a number a date. pyreadstat converts only the commonest.
_DATE_FORMAT = re.compile(r"%-?(t[cCdwmqh]|d)|(QYR|MOYR|WKYR|[AEJS]?DATE|YMDHMS)")


class FrameSource(GridSource):
    """A DataFrame. Its index becomes a column if it has a name or is not just row numbers."""

    unit = "position"
    first_number = -1  # the header's, so that rows count from 0 as in `iloc`

    def __init__(
        self, origin: Origin, data: pd.DataFrame, options: TableOptions, expect: Collection[str]
    ) -> None:
        super().__init__(origin, options.model_copy(update={"header_row": 1}))
        levels = (name if isinstance(name, tuple) else [name] for name in data.columns)
        self._names = [" ".join(map(cell_text, parts)) for parts in levels]
        self._data = data.set_axis(range(len(self._names)), axis=1)
        index_names = [name for name in data.index.names if name not in data.columns]
        holds_ids = len(data) > 0 and not pd.api.types.is_integer_dtype(data.index)
        if any(index_names) or (index_names and holds_ids):
            self._names = [cell_text(name) for name in data.index.names] + self._names
            self._data = pd.concat(
                [data.index.to_frame(index=False), self._data.reset_index(drop=True)], axis=1
            )
        self._read_header(expect)
        for name, dtype in zip(self.columns, self._data.dtypes, strict=False):
            if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
                self.codes[name] = ranks(dtype.categories)

    def _rows(self) -> Iterator[list[str]]:
        yield self._names
        for start in range(0, len(self._data), BATCH):
            values = self._data.iloc[start : start + BATCH].astype(object)
            for row in values.to_numpy(na_value=None):
                yield list(map(cell_text, row))


class StatisticsSource(FrameSource):
    """An SPSS or Stata file. Values are read as their labels, and missing ones as blanks."""

    unit = "case"
    first_number = 0

    def __init__(
        self, path: Path, kind: str, options: TableOptions, expect: Collection[str]
    ) -> None:
        import pyreadstat

        read = pyreadstat.read_sav if kind == "spss" else pyreadstat.read_dta
        try:
            data, metadata = read(
                path, apply_value_formats=True, formats_as_category=False, encoding=options.encoding
            )
            _, marks = read(path, metadataonly=True, user_missing=True, encoding=options.encoding)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise InputError(
                f"{path}: cannot be read as {'SPSS' if kind == 'spss' else 'Stata'} data "
                f"({error}). Save it again, or export it as CSV."
            ) from None
        for name, display in metadata.original_variable_types.items():
            unit = _DATE_FORMAT.match(display or "")
            if unit and pd.api.types.is_numeric_dtype(data[name]):
                as_date = partial(_date_text, unit[1] or unit[2])
                data[name] = data[name].map(as_date, na_action="ignore")
        super().__init__(path, data, options, expect)
        for name, names in metadata.variable_value_labels.items():
            spans = marks.missing_ranges.get(name, [])
            # A value that has no label is read as its number.
            unlabelled = {value: value for value in data[name].dropna().unique()}
            self.codes[name] = {
                cell_text(label): float(code)
                for code, label in (unlabelled | names).items()
                if not isinstance(code, str) and not any(s["lo"] <= code <= s["hi"] for s in spans)
            }
        labels = metadata.column_names_to_labels
        self.aliases |= {label: name for name, label in labels.items() if label}


def _date_text(unit: str, number: float) -> str:
    """Return the date that `number` stands for in a Stata or SPSS format, such as `tq`."""
    count = int(number // 1)
    try:
        match unit:
            case "tm":
                return f"{1960 + count // 12}-{count % 12 + 1:02}"
            case "tq":
                return f"{1960 + count // 4}-Q{count % 4 + 1}"
            case "th":
                return f"{1960 + count // 2}-H{count % 2 + 1}"
            case "tw":
                return str(date(1960 + count // 52, 1, 1) + timedelta(weeks=count % 52))
            case "td" | "d":
                return str(date(1960, 1, 1) + timedelta(count))
            case "tc" | "tC":
                return (datetime(1960, 1, 1) + timedelta(milliseconds=count)).isoformat()
        day = date(1582, 10, 14) + timedelta(seconds=count)
    except (OverflowError, ValueError):
        return cell_text(number)
    if unit == "QYR":
        return f"{day.year}-Q{(day.month + 2) // 3}"
    return str(day)[:7] if unit == "MOYR" else str(day)
