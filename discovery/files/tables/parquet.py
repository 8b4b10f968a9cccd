"""Parquet files, read one batch at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from discovery.errors import InputError
from discovery.files.tables.cells import cell_text, ranks
from discovery.files.tables.source import BATCH, Batch, Source, TableOptions


class ParquetSource(Source):
    """A Parquet file. A nested field is a column with dots in its name, as in JSON."""

    def __init__(self, path: Path, options: TableOptions) -> None:
        super().__init__(path, options)
        with self._open() as file:
            self.columns = _flat(file.schema_arrow.empty_table()).column_names
            from_pandas = (file.schema_arrow.pandas_metadata or {}).get("columns", [])
        types = {column.get("field_name"): str(column.get("numpy_type")) for column in from_pandas}
        self._periods = {name: kind for name, kind in types.items() if kind.startswith("period[")}
        self.check_width(len(self.columns))

    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        names = [self.columns[i] for i in wanted]
        start = 1
        with self._open() as file:
            for batch in file.iter_batches(8 * BATCH, columns=list(dict.fromkeys(names))):
                table = _flat(pa.Table.from_batches([batch]))
                cells = [self._cells(name, table[name]) for name in names]
                yield Batch(range(start, start + len(table)), cells)
                start += len(table)

    def _cells(self, name: str, column: pa.ChunkedArray) -> list[str]:
        if pa.types.is_dictionary(column.type) and column.type.ordered and column.chunks:
            order = ranks(column.chunks[0].dictionary.to_pylist())
            self.codes[name] = max(self.codes.get(name, {}), order, key=len)
        values = column.to_pylist()
        if name in self._periods:  # pandas stores a month or a quarter as a bare count
            import pandas as pd

            frequency = self._periods[name].removeprefix("period[").removesuffix("]")
            values = [n if n is None else pd.Period(ordinal=n, freq=frequency) for n in values]
        return list(map(cell_text, values))

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        try:
            # With a small buffer, memory does not grow with the size of the file's row groups.
            with pq.ParquetFile(self.origin, buffer_size=1 << 20, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(
                f"{self.origin}: cannot be read as Parquet ({error}). Copy or export it again."
            ) from None


def _flat(table: pa.Table) -> pa.Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table
