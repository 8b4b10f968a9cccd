"""What an export may hold besides numbers, hashes and the codebook.

An export without texts is built from what is allowed in. Free text, and the names of groups, rounds
and files, are allowed only if the researcher has chosen them.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from discovery.errors import InputError, suggestion

LEFT_OUT = "[left out]"
PARTS = {
    "ids": "the corpus's own ids",
    "reasons": "your reasons for exclusions and rulings",
    "filters": "the values of `corpus.where` and `corpus.strip`",
    "names": "the names of your files and rounds",
    "prompts": "your own prompts",
    "quotations": "wording that quotes a text or names an annotator",
}
"""What `--include` can add to an export without texts."""

_CODE = re.compile(r"[\w.:-]{1,64}")
_HEXADECIMAL = re.compile(r"[\da-fA-F-]+")
_MOST_STEMS = 5


@dataclass(frozen=True)
class ExportChoices:
    """What the researcher has chosen to publish. `Study.export` describes each attribute.

    Raises:
        InputError: If `include` has an unknown part, or two choices contradict each other.
    """

    text: bool = True
    ids: bool = True
    include: Collection[str] = ()
    name_groups: Collection[str] = ()
    omit_splits: Collection[str] = ()

    def __post_init__(self) -> None:
        for part in self.include:
            if part not in PARTS:
                raise InputError(f"--include: {part!r} is unknown. {suggestion(part, PARTS)}")
        if "ids" in self.include and not self.ids:
            raise InputError("--include ids contradicts --no-ids. Give one of them.")
        for column in self.name_groups:
            if column in self.omit_splits:
                raise InputError(
                    f"--name-groups and --omit-split both have {column!r}. Give it to one of them."
                )

    def check_columns(self, known: Collection[str]) -> None:
        """Raise `InputError` if a chosen column is none of the `known` ones of the estimates."""
        flags = {"--name-groups": self.name_groups, "--omit-split": self.omit_splits}
        for flag, columns in flags.items():
            if unknown := next((column for column in columns if column not in known), None):
                fix = suggestion(unknown, known) if known else f"Leave out {flag}."
                raise InputError(f"{flag}: the estimates are not split by {unknown!r}. {fix}")

    def allows(self, part: str) -> bool:
        """Return whether `part`, one of `PARTS`, is published."""
        return self.text or part in self.include

    def allows_ids(self, ids: Collection[str]) -> bool:
        """Return whether the corpus's own `ids` are published.

        Without texts, only numbers and codes are by default, since a file's name, an address or a
        word may name a person. Codes are hexadecimal, or a few stems such as `post-` with numbers.
        """
        if not self.ids or self.allows("ids"):
            return self.ids
        with_digit = sum(bool(re.search(r"\d", source_id)) for source_id in ids)
        stems = {re.sub(r"\d+", "", code) for code in ids if not _HEXADECIMAL.fullmatch(code)}
        are_codes = all(map(_CODE.fullmatch, ids)) and len(stems) <= _MOST_STEMS
        return are_codes and with_digit >= 0.8 * len(ids)

    def keeps_split(self, columns: Iterable[str]) -> bool:
        """Return whether estimates that use these `columns` of the corpus are published."""
        return not any(column in self.omit_splits for column in columns)

    def names_groups(self, columns: Iterable[str]) -> bool:
        """Return whether groups that are made of these `columns` keep their names."""
        return self.text or all(column in self.name_groups for column in columns)

    def group_names(self, columns: Iterable[str], names: Sequence[str], kind: str) -> list[str]:
        """Return the `names` of the groups of `columns` if allowed, or `kind` 1, 2 and so on."""
        if self.names_groups(columns):
            return list(names)
        return [f"{kind} {number}" for number in range(1, len(names) + 1)]

    def name(self, given: str, otherwise: str) -> str:
        """Return the `given` name of a file, round or system if allowed, and else `otherwise`."""
        return given if self.allows("names") else otherwise


def without_folders(content: Any) -> Any:
    """Return the JSON-like `content` with each model's absolute path cut to its last part."""
    if isinstance(content, dict):
        return {without_folders(key): without_folders(value) for key, value in content.items()}
    if isinstance(content, list):
        return [without_folders(value) for value in content]
    if isinstance(content, str):
        path = re.sub(r"^(local|entailment)/", "", content)
        if PurePosixPath(path).is_absolute() or PureWindowsPath(path).is_absolute():
            return content.removesuffix(path) + PureWindowsPath(path).name
    return content
