"""A folder of `.txt` files, read as a table with one text for each file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from discovery.errors import InputError, counted
from discovery.files.tables.source import MAX_CELL, Batch, Source, TableOptions
from discovery.files.text import file_hash, find_encoding, open_text, text_hash


class TextFolderSource(Source):
    """A folder of texts. Each text's id is its file's relative path, without the extension."""

    def __init__(self, folder: Path, options: TableOptions) -> None:
        super().__init__(folder, options)
        self._folder = folder
        self._files = _text_files(folder)
        self.columns = ["id", "text"]
        if not self._files:
            raise InputError(f"{folder}: is a folder with no .txt file. Name the table in it.")
        if others := len(_files(folder)) - len(self._files):
            self.remarks.append(
                f"only .txt files are read, not its {counted(others, 'other file')}."
            )

    def place(self, number: int | None = None, column: str | None = None) -> str:
        """Return the path of the file that is row `number`, or else of the folder."""
        return str(self._files[number - 1] if number else self._folder)

    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        for number, path in enumerate(self._files, 1):
            with open_text(path, self.options.encoding or find_encoding(path)) as file:
                text = file.read(MAX_CELL + 1)
            cells = path.relative_to(self._folder).with_suffix("").as_posix(), text
            yield Batch([number], [[cells[i]] for i in wanted])


def corpus_hash(path: Path) -> str:
    """Return the SHA-256 of the file `path`, or of the names and texts in the folder `path`."""
    if not path.is_dir():
        return file_hash(path)
    lines = (f"{file_hash(p)} {p.relative_to(path).as_posix()!a}\n" for p in _text_files(path))
    return text_hash("".join(lines))


def _text_files(folder: Path) -> list[Path]:
    return [path for path in _files(folder) if path.suffix.lower() == ".txt"]


def _files(folder: Path) -> list[Path]:
    """Return the files below `folder` that are not hidden, in the same order on every system."""
    names = sorted(path.relative_to(folder).parts for path in folder.rglob("*") if path.is_file())
    visible = [parts for parts in names if not any(part.startswith(".") for part in parts)]
    return [folder.joinpath(*parts) for parts in visible]
