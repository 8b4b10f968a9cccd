"""The layout of a table of ratings: what each column holds, and what the user has specified."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from discovery.errors import InputError, counted, listing
from discovery.files.exports import ACCOUNT, TASK
from discovery.files.tables import Table
from discovery.names import fold
from discovery.ratings.marks import answer_key
from discovery.ratings.vocabulary import INDEXES, NOTES
from discovery.scale import NOT_ADDRESSED

LayoutName = Literal["raters-in-columns", "raters-in-rows", "counts"]

_FLAGS = {
    "annotators": "--annotator-columns",
    "dimensions": "--dimensions",
    "ignore": "--ignore-columns",
    "layout": "--layout",
}


@dataclass(frozen=True)
class ColumnOptions:
    """What the user has specified about the columns and cells. `score_tables` explains each."""

    item: str | None = None
    annotator: str | None = None
    target: str | None = None
    label: str | None = None
    text: str | None = None
    dimensions: Sequence[str] | None = None
    annotators: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    layout: LayoutName | None = None
    categories: Sequence[str] | None = None
    na: Sequence[str] = ()
    missing: Sequence[str] = ()


class AnswerColumn(NamedTuple):
    """A column of answers. A question, annotator or item that is None here varies by row."""

    name: str
    question: str | None
    annotator: str | None = None
    item: str | None = None
    answer: str | None = None
    """The answer that the column counts, in a table of counts."""


@dataclass
class Layout:
    """A table with what its columns hold. The modules of `shapes/` fill it in."""

    table: Table
    roles: dict[str, str]
    """The column for each role that has one: item, annotator, target, label, question, text."""
    asked: ColumnOptions
    owner: str | None = None
    """The annotator that the file or sheet stands for, if it is one of several."""
    shape: str = ""
    answers: list[AnswerColumn] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """The columns that could have been taken for answers, each with why it was not."""

    @property
    def others(self) -> list[str]:
        """The columns that have no role, hold no answers and are not left out."""
        taken = {column.name for column in self.answers}
        taken.update(self.roles.values(), self.left_out)
        return [name for name in self.table.columns if name not in taken]

    @property
    def candidates(self) -> list[str]:
        """The unassigned columns that may hold answers."""
        ignored = {self.table.find(name) for name in self.asked.ignore}
        if self.table.tool:
            ignored |= {ACCOUNT, TASK}
        has_header = self.table.source.options.header_row != 0
        never_answers = NOTES + INDEXES if has_header else NOTES
        return [
            name for name in self.others if name not in ignored and fold(name) not in never_answers
        ]

    def answer(self, cell: str) -> str:
        """Return the category in `cell`, or "" if it is N/A or a missing answer."""
        key = answer_key(cell)
        return "" if key in self._no_answers else key

    def values(self, column: str) -> Counter[str]:
        """Return how often each category occurs in `column`."""
        values = Counter[str]()
        for cell, times in Counter(self.table.cells[column]).items():
            values[self.answer(cell)] += times
        del values[""]
        return values

    @cached_property
    def _no_answers(self) -> set[str]:
        return {answer_key(text) for text in (NOT_ADDRESSED, *self.asked.na, *self.asked.missing)}

    def is_unique(self, *columns: str) -> bool:
        """Return whether no two rows of a target have the same cells in `columns`."""
        keys = [self.table.cells[name] for name in columns]
        if "target" in self.roles:
            keys.append(self.table.cells[self.roles["target"]])
        return len(set(zip(*keys, strict=True))) == len(self.table)

    def describe(self) -> str:
        """Return a sentence that tells the user how the table is read."""
        named = {role: self.table.name_in_file(name) for role, name in self.roles.items()}
        roles = [f"{role} {name!r}" for role, name in named.items() if fold(name) != role]
        if "item" not in self.roles and not self.answers[0].item:
            roles.insert(0, "each row an item")
        export = f"an export of {self.table.tool}, " if self.table.tool else ""
        unused = f" Not used: {listing(self.others)}." if self.others else ""
        rows = counted(len(self.table), "row")
        reading = ", ".join([self.shape, *roles])
        return f"{self.table.place()}: {rows}, read as {export}{reading}.{unused}"

    def unknown(self, what: str, flag: str, more: str = "") -> InputError:
        """Make the error for a column that could not be identified.

        Args:
            what: What the column holds, such as `the annotators`.
            flag: The flag that names it.
            more: A further sentence of advice, with a leading space.

        Returns:
            The error, ready to raise.
        """
        return ShapeInDoubt(
            self,
            f"{self.table.place()}: cannot tell which column holds {what}. Name it with {flag}."
            f"{more} The columns are {listing(self.table.columns, most=20)}.",
        )


class ShapeOption(NamedTuple):
    """One way to read a table: in `words`, and as `settings` of fields of `ColumnOptions`."""

    words: str
    settings: dict[str, Any]

    @classmethod
    def ignoring(cls, columns: Sequence[str], asked: ColumnOptions) -> "ShapeOption":
        """Return the option that leaves out `columns`, beside those that were `asked` to be."""
        words = f"No answers are in {listing(columns, most=4)}"
        return cls(words, {"ignore": [*asked.ignore, *columns]})

    @property
    def flags(self) -> str:
        """The flags that choose this option."""
        return " ".join(
            flag(_FLAGS.get(name, f"--{name}-column"), [value] if isinstance(value, str) else value)
            for name, value in self.settings.items()
        )

    @property
    def can_be_typed(self) -> bool:
        """Whether the flags give these settings. A comma would split a name in a list."""
        lists = (value for value in self.settings.values() if not isinstance(value, str))
        return not any("," in name for names in lists for name in names)

    def then(self, other: "ShapeOption") -> "ShapeOption":
        """Return this option together with `other`."""
        words = ". ".join(filter(None, [self.words, other.words]))
        return ShapeOption(words, self.settings | other.settings)


class ShapeInDoubt(InputError):
    """A table whose shape the user must settle. `doubts.read_or_ask` tries and offers the options.

    Args:
        layout: The table.
        doubt: A sentence that says what is unclear, and where.
        *options: The ways to read the table.
        advice: A sentence on any fix that is no flag.
    """

    def __init__(self, layout: Layout, doubt: str, *options: ShapeOption, advice: str = "") -> None:
        untried = [f"  {option.words}: {option.flags}" for option in options]
        super().__init__("\n".join([doubt, *untried, advice]).strip())
        self.layout, self.doubt, self.options, self.advice = layout, doubt, options, advice


def flag(name: str, values: Iterable[str]) -> str:
    """Return the command-line flag `name` with its `values`, quoted so that it can be pasted."""
    value = ",".join(values)
    separator = "=" if value.startswith("-") else " "  # or else the value would read as a flag
    return f"{name}{separator}{shlex.quote(value)}"
