"""JSON and JSON Lines. A nested field is a column with dots in its name: `data.text`."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from discovery.errors import InputError, listing
from discovery.files.tables.delimited import numbered_lines
from discovery.files.tables.source import Batch, Source, TableOptions, cell_text
from discovery.files.text import open_text

Record = dict[str, Any]

# Numbers stay as they were written, so that a 19-digit id is never rounded.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


class Records(Source):
    def __init__(self, path: Path, options: TableOptions, batches_seen: int | None) -> None:
        super().__init__(path, options)
        fields: dict[str, tuple[str, ...]] = {}
        for _, records in islice(self._records(), batches_seen):
            for record in records:
                fields.update((".".join(keys).strip(), keys) for keys in _leaves(record))
        if not fields:
            raise InputError(f"{path}: is empty. Give a file with one JSON object for each row.")
        self.columns, self._keys = list(fields), list(fields.values())

    @abstractmethod
    def _records(self) -> Iterator[tuple[Sequence[int], list[Record]]]: ...

    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        for numbers, records in self._records():
            yield Batch(numbers, [_column(records, self._keys[i]) for i in wanted])

    def _record(self, value: Any, number: int) -> Record:
        if isinstance(value, dict):
            return value
        if isinstance(value, str):
            return {"text": value}
        raise InputError(
            f'{self.place(number)}: is not an object. Write each row as {{"text": "..."}}.'
        )


class JsonLines(Records):
    unit = "line"

    def __init__(self, path: Path, options: TableOptions, encoding: str, whole: bool) -> None:
        self._encoding = encoding
        super().__init__(path, options, None if whole else 20)

    def _records(self) -> Iterator[tuple[Sequence[int], list[Record]]]:
        for numbers, lines in numbered_lines(self.path, self._encoding):
            yield numbers, list(map(self._parse, lines, numbers))

    def _parse(self, line: str, number: int) -> Record:
        try:
            return self._record(_DECODER.decode(line), number)
        except (json.JSONDecodeError, RecursionError) as error:
            raise _not_json(self.place(number), error) from None


class Json(Records):
    """A list of objects, alone or as the only list of an object; or an object of columns."""

    unit = "record"

    def __init__(self, path: Path, options: TableOptions, encoding: str) -> None:
        with open_text(path, encoding) as file:
            try:
                self._values = _rows_of(_DECODER.decode(file.read()), path)
            except (json.JSONDecodeError, RecursionError) as error:
                raise _not_json(f"{path}, line {getattr(error, 'lineno', 1)}", error) from None
        super().__init__(path, options, None)

    def _records(self) -> Iterator[tuple[Sequence[int], list[Record]]]:
        numbers = range(1, len(self._values) + 1)
        yield numbers, list(map(self._record, self._values, numbers))


def is_json_lines(path: Path, encoding: str) -> bool:
    """Whether the first line is a whole object and more follows, whatever the extension says."""
    lines = next(numbered_lines(path, encoding), ([], []))[1]
    try:
        return len(lines) > 1 and isinstance(_DECODER.decode(lines[0]), dict)
    except (json.JSONDecodeError, RecursionError):
        return False


def _rows_of(content: Any, path: Path) -> list[Any]:
    if not isinstance(content, dict):
        return content if isinstance(content, list) else [content]
    lists = {key: value for key, value in content.items() if isinstance(value, list)}
    tables = [key for key, value in lists.items() if value and isinstance(value[0], dict)]
    if len(tables) == 1:
        return lists[tables[0]]
    if not tables and len(lists) == len(content) and len({*map(len, lists.values())}) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if not any(isinstance(value, list | dict) for value in content.values()):
        return [content]
    raise InputError(
        f"{path}: has no single list of rows among its keys {listing(content)}. "
        'Save the rows as a list: [{"text": "..."}, ...].'
    )


def _leaves(record: Record, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key)


def _column(records: list[Record], keys: tuple[str, ...]) -> list[str]:
    values: list[Any] = records
    for key in keys:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    return list(map(cell_text, values))


def _not_json(place: str, error: Exception) -> InputError:
    cause = getattr(error, "msg", "nested too deeply")
    return InputError(f"{place}: is not valid JSON ({cause}). Mend it or export the file again.")
