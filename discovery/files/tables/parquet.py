"""Parquet files, read one batch at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from discovery.errors import InputError
from discovery.files.tables.cells import cell_text
from discovery.files.tables.source import BATCH, Batch, Source, TableOptions


class ParquetSource(Source):
    """A Parquet file. A nested field is a column with dots in its name, as in JSON."""

    def __init__(self, path: Path, options: TableOptions) -> None:
        super().__init__(path, options)
        with self._open() as file:
            self.columns = _flat(file.schema_arrow.empty_table()).column_names
        self.check_width(len(self.columns))

    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        names = [self.columns[i] for i in wanted]
        start = 1
        with self._open() as file:
            for batch in file.iter_batches(8 * BATCH, columns=list(dict.fromkeys(names))):
                table = _flat(pa.Table.from_batches([batch]))
                cells = [list(map(cell_text, table[name].to_pylist())) for name in names]
                yield Batch(range(start, start + len(table)), cells)
                start += len(table)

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
