"""The JSON and JSON Lines files that a study stores, and their format number."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.text import read_text

FORMAT = 1

Record = TypeVar("Record", bound=BaseModel)


def check_format(number: object, path: Path) -> None:
    """Refuse a file that a later release wrote, before anything misreads or overwrites it."""
    if str(number) == str(FORMAT):
        return
    if str(number).isdecimal() and int(str(number)) > FORMAT:
        raise InputError(
            f"{path}: has format {number}, from a newer release; this one reads format {FORMAT}. "
            "Upgrade dimension-discovery."
        )
    raise _damaged(path, f"its format is {number!r}, not {FORMAT}")


def read_json(path: Path, model: type[Record]) -> Record:
    """A stored JSON file, checked for its format number and then against `model`."""
    content = _decode(read_text(path), path)
    check_format(content.get("format") if isinstance(content, dict) else None, path)
    return _validate(content, model, path)


def read_jsonl(path: Path, model: type[Record]) -> list[Record]:
    """A stored JSON Lines file. Its format number stands in `run.json`."""
    return [
        _validate(_decode(line, place), model, place)
        for number, line in enumerate(read_text(path).split("\n"), 1)
        if line.strip() and (place := f"{path}, line {number}")
    ]


def json_text(content: BaseModel | dict[str, Any], *, indent: int | None = 2) -> str:
    """Strict JSON, with every script left readable."""
    plain = content.model_dump(mode="json") if isinstance(content, BaseModel) else content
    text = json.dumps(plain, indent=indent, ensure_ascii=False, allow_nan=False)
    for separator in "\x85\u2028\u2029":  # legal in JSON, but some readers break lines at them
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return text + "\n"


def write_json(path: Path, content: BaseModel | dict[str, Any]) -> Path:
    return write_text(path, json_text(content))


def write_jsonl(path: Path, records: Iterable[BaseModel | dict[str, Any]]) -> Path:
    return write_text(path, "".join(json_text(record, indent=None) for record in records))


def append_jsonl(path: Path, records: Iterable[BaseModel]) -> Path:
    """Add all of `records` or none, keeping the earlier lines as they are."""
    earlier = read_text(path) if path.exists() else ""
    if earlier and not earlier.endswith("\n"):
        earlier += "\n"
    return write_text(path, earlier + "".join(json_text(r, indent=None) for r in records))


def _decode(text: str, place: Path | str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise _damaged(place, f"not JSON: {error.msg}") from None


def _validate(content: Any, model: type[Record], place: Path | str) -> Record:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise _damaged(place, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _damaged(place: Path | str, cause: str) -> InputError:
    return InputError(
        f"{place}: is damaged ({cause}). Restore it from a backup, or move it away and run the "
        "command that wrote it again."
    )
