"""Where a table comes from: a file, or a DataFrame."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from discovery.errors import InputError
from discovery.files.text import file_hash, text_hash

if TYPE_CHECKING:
    import pandas as pd

OneTable: TypeAlias = "str | PathLike[str] | pd.DataFrame"
Tables: TypeAlias = "OneTable | Iterable[OneTable] | Mapping[str, pd.DataFrame]"


@dataclass(frozen=True, eq=False)
class Frame:
    """A DataFrame, with a name that messages use in place of a file's."""

    data: "pd.DataFrame"
    name: str = "DataFrame"

    @property
    def stem(self) -> str:
        """The name, as `Path.stem` gives it for a file."""
        return self.name

    def __str__(self) -> str:
        return self.name


Origin = Path | Frame


def content_hash(origin: Origin) -> str:
    """Return the SHA-256 of `origin`: of a file's bytes, or of a DataFrame written as CSV."""
    if isinstance(origin, Path):
        return file_hash(origin)
    return text_hash(origin.data.to_csv().encode(errors="replace").decode())


def origins(tables: Tables) -> list[Origin]:
    """Return the origin of each table that a caller gave.

    Args:
        tables: A path or a DataFrame, several of those, or DataFrames by name.

    Returns:
        A `Path` or a named `Frame` for each.

    Raises:
        InputError: One of them is not a table.
    """
    import pandas as pd

    if isinstance(tables, pd.DataFrame):
        return [Frame(tables)]
    if isinstance(tables, Mapping):
        named = [(str(name), table) for name, table in tables.items()]
    else:
        several = [tables] if isinstance(tables, str | PathLike) else tables
        named = [(f"DataFrame {number}", table) for number, table in enumerate(several, 1)]
    result: list[Origin] = []
    for name, table in named:
        if isinstance(table, pd.DataFrame):
            result.append(Frame(table, name))
        elif isinstance(table, str | PathLike) and not isinstance(tables, Mapping):
            result.append(Path(table))
        else:
            raise InputError(
                f"A {type(table).__name__} was given for a table. Give a path or a DataFrame, a "
                "list of those, or a dict of DataFrames by name."
            )
    return result
