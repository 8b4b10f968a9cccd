"""JSON and JSON Lines. A nested field is a column with dots in its name, such as `data.text`."""

import json
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from discovery.errors import InputError, listing
from discovery.files.tables.cells import cell_text
from discovery.files.tables.delimited import first_lines, numbered_lines
from discovery.files.tables.source import Batch, Source, TableOptions
from discovery.files.text import MAX_JSON, open_text
from discovery.names import fold

Record = dict[str, Any]
NumberedRecords = list[tuple[int, Record | InputError]]

# Numbers stay as they were written, so that a 19-digit id is never rounded.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_PAGE_KEYS = ("data", "items", "results", "records", "rows", "statuses", "tweets", "posts")


class RecordSource(Source):
    """A table of JSON objects, whose columns are the fields in its first `batches_seen`."""

    def __init__(
        self, path: Path, options: TableOptions, expect: Collection[str], batches_seen: int | None
    ) -> None:
        super().__init__(path, options)
        self._known = set(map(fold, expect))
        fields: dict[tuple[str, ...], None] = {}
        first_error = None
        for records in islice(self._records(), batches_seen):
            for _, record in records:
                if isinstance(record, dict):
                    fields.update(dict.fromkeys(_field_paths(record)))
                elif first_error is None:
                    first_error = record
            self.check_width(len(fields))
        if not fields:
            raise first_error or InputError(
                f"{path}: is empty. Give a file with one JSON object for each row."
            )
        named = {".".join(keys).strip(): keys for keys in fields}
        self.columns = list(named)
        self._keys = list(named.values())

    @abstractmethod
    def _records(self) -> Iterator[NumberedRecords]:
        """Yield batches of numbered records. One that cannot be read is its error."""

    def objects(self) -> Iterator[tuple[int, Record]]:
        """Yield each row's number and object, where an empty string still differs from null."""
        for numbered in self._records():
            yield from ((number, row) for number, row in numbered if isinstance(row, dict))

    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        for numbered in self._records():
            numbers = [number for number, _ in numbered]
            records = [record for _, record in numbered]
            columns = [_column(records, self._keys[i]) for i in wanted]
            damage = {
                i: str(error) for i, error in enumerate(records) if not isinstance(error, dict)
            }
            yield Batch(numbers, columns, damage)

    def _rows_in(self, value: Any, number: int) -> NumberedRecords:
        """Return `value` as one row, or as several if it is a page of an API's results."""
        if isinstance(value, str):
            return [(number, {"text": value})]
        if not isinstance(value, dict):
            cause = 'is not an object. Write each row as {"text": "..."}.'
            return [(number, InputError(f"{self.place(number)}: {cause}"))]
        lists = [key for key, rows in value.items() if isinstance(rows, list) and _is_objects(rows)]
        if lists and not self._names_any(value):
            pages = [key for key in lists if key in _PAGE_KEYS or self._names_any(value[key][0])]
            # A tool's task holds its text in an object, beside a list of annotations.
            if len(pages) == 1 and not isinstance(value.get("data"), dict):
                return [(number, record) for record in value[pages[0]]]
        return [(number, value)]

    def _names_any(self, record: Record) -> bool:
        return not self._known.isdisjoint(map(fold, record))


class JsonLinesSource(RecordSource):
    """A file with one JSON value on each line."""

    unit = "line"

    def __init__(
        self, path: Path, options: TableOptions, encoding: str, expect: Collection[str], whole: bool
    ) -> None:
        self._path = path
        self._encoding = encoding
        super().__init__(path, options, expect, None if whole else 20)

    def _records(self) -> Iterator[NumberedRecords]:
        for numbers, lines in numbered_lines(self._path, self._encoding):
            yield [row for rows in map(self._parse, lines, numbers) for row in rows]

    def _parse(self, line: str, number: int) -> NumberedRecords:
        try:
            return self._rows_in(_DECODER.decode(line), number)
        except (json.JSONDecodeError, RecursionError) as error:
            return [(number, _not_json(self.place(number), error))]


class JsonSource(RecordSource):
    """A JSON file that holds a list of objects, or an object of rows or of columns."""

    unit = "record"

    def __init__(
        self, path: Path, options: TableOptions, encoding: str, expect: Collection[str]
    ) -> None:
        with open_text(path, encoding) as file:
            # A gzipped file shows its size only as it is read.
            if path.stat().st_size > MAX_JSON or len(text := file.read(MAX_JSON + 1)) > MAX_JSON:
                raise InputError(
                    f"{path}: is over the limit of {MAX_JSON // 10**6} MB for JSON, which is read "
                    "whole. Save it as JSON Lines or CSV."
                )
        try:
            self._values = _rows_of(_DECODER.decode(text), path, expect)
        except (json.JSONDecodeError, RecursionError) as error:
            raise _not_json(f"{path}, line {getattr(error, 'lineno', 1)}", error) from None
        super().__init__(path, options, expect, None)

    def _records(self) -> Iterator[NumberedRecords]:
        yield [row for n, value in enumerate(self._values, 1) for row in self._rows_in(value, n)]


def is_json_lines(path: Path, encoding: str) -> bool:
    """Return whether the first line of `path` is a whole JSON object, and more lines follow."""
    lines = [line for line in first_lines(path, encoding) if line.strip()]
    try:
        return len(lines) > 1 and isinstance(_DECODER.decode(lines[0]), dict)
    except (json.JSONDecodeError, RecursionError):
        return False


def _rows_of(content: Any, path: Path, expect: Collection[str]) -> list[Any]:
    """Return the rows in the `content` of a JSON file, whichever way it arranges them."""
    if not isinstance(content, dict):
        return content if isinstance(content, list) else [content]
    lists = {key: value for key, value in content.items() if isinstance(value, list)}
    tables = [key for key, value in lists.items() if value and isinstance(value[0], dict)]
    if len(tables) == 1:
        return lists[tables[0]]
    if not tables and len(lists) == len(content) and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if _is_objects(list(content.values())):
        return _keyed_rows(content, set(map(fold, expect)))
    if not any(isinstance(value, list | dict) for value in content.values()):
        if _are_ids(content):
            return [{"id": key, "text": text} for key, text in content.items()]
        return [content]
    raise InputError(
        f"{path}: has no single list of rows among its keys {listing(content)}. "
        'Save the rows as a list: [{"text": "..."}, ...].'
    )


def _keyed_rows(content: dict[str, Record], known: set[str]) -> list[Record]:
    """Return the rows of an object of rows by id, or of columns by name as pandas writes."""
    inner = dict.fromkeys(key for value in content.values() for key in value)
    by_column = not known.isdisjoint(map(fold, content)) or _are_ids(inner)
    if by_column and known.isdisjoint(map(fold, inner)):
        content = {key: {name: cells.get(key) for name, cells in content.items()} for key in inner}
    return [row if "id" in map(fold, row) else {"id": key} | row for key, row in content.items()]


def _are_ids(keys: Iterable[str]) -> bool:
    return all(key[-1:].isdigit() for key in keys)


def _is_objects(value: Any) -> bool:
    return bool(value) and isinstance(value, list) and all(isinstance(v, dict) for v in value)


def _field_paths(record: Record, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _field_paths(value, (*above, key))
        else:
            yield (*above, key)


def _column(records: Sequence[object], keys: tuple[str, ...]) -> list[str]:
    values = records
    for key in keys:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    return list(map(cell_text, values))


def _not_json(place: str, error: Exception) -> InputError:
    cause = getattr(error, "msg", "nested too deeply")
    return InputError(f"{place}: is not valid JSON ({cause}). Fix it or export the file again.")
