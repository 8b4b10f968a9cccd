"""What a corpus says, as `estimates.json` holds it. A figure that cannot be given is None."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from discovery.agreement.figures import Interval

ADDRESSED = "addressed"
FAVOR_SIDE, AGAINST_SIDE = "favor side", "against side"
LEAD = "favor among sides"
"""Of the texts that take a side, the share in favor."""
SIGNS = {FAVOR_SIDE: 1, AGAINST_SIDE: -1}
FEWEST_ANSWERS = 10
FEWEST_SIDED = 5


@dataclass(frozen=True, kw_only=True)
class Figure:
    value: float | None = None
    ci: Interval | None = None
    se: float | None = None
    people_only: float | None = None
    people_only_ci: Interval | None = None
    model_only: float | None = None
    """The raw count of the model's labels, among the texts that have one."""
    model_count: int | None = None
    """The same, as a number of texts."""
    answers: int = 0
    """The texts that people answered."""
    worth: int | None = None
    """How many more of them would have given people alone this precision."""
    reason: str | None = None
    """Why there is no interval."""


@dataclass(frozen=True, kw_only=True)
class Estimate(Figure):
    question: str
    share: str
    group: str | None


@dataclass(frozen=True)
class Difference:
    """`group` minus `other`."""

    question: str
    share: str
    group: str
    other: str
    value: float
    ci: Interval
    adjusted_ci: Interval
    """Widened by Bonferroni's rule, so that those of all the differences hold together."""


@dataclass(frozen=True)
class Pair:
    """Two dimensions, over the whole corpus."""

    questions: tuple[str, str]
    together: Figure
    """The share of texts that address both."""
    if_unrelated: float
    """What that would be if addressing one had nothing to do with addressing the other."""
    conflict: Figure | None
    """The share that is in favor on one and against on the other; None if there are no sides."""


@dataclass(frozen=True)
class Group:
    name: str
    texts: int
    answers: int

    @property
    def is_estimated(self) -> bool:
        return self.answers >= FEWEST_ANSWERS


@dataclass(frozen=True)
class Typical:
    question: str
    side: str
    item: str
    by: str
    """`people` or `model`."""
    text: str = ""


@dataclass(kw_only=True)
class Estimates:
    """Every share is of distinct texts, in the population that the corpus comes from."""

    format: int = 1
    target: str = ""
    corrected: bool
    """False where nobody has answered: each `value` is then the model's raw count."""
    simulated: bool = False
    texts: int
    answers: int
    """The texts of the random sample that people answered."""
    labelled_by: str | None = None
    names: dict[str, str]
    """Of the questions, by id."""
    steps: dict[str, list[str]]
    """The categories of `FAVOR_SIDE` and `AGAINST_SIDE`, mildest first; none without poles."""
    by: str | None = None
    period: str | None = None
    groups: list[Group] = field(default_factory=list)
    ungrouped: int = 0
    """The texts whose cell in the column `by` is empty."""
    estimates: list[Estimate]
    sides: list[Estimate]
    """`FAVOR_SIDE`, `AGAINST_SIDE` and `LEAD`, on a scale that has poles."""
    differences: list[Difference] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    typical: list[Typical] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """What a reader must not miss."""
    facts: list[str] = field(default_factory=list)
    """For the methods paragraph."""
    rounds: list[str] | None = None
    drawn_at_random: bool = False
    dates: str | None = None
    """These three are the command's options, as they were given."""
    inputs: str = ""
    """A fingerprint of the study's answers and labels."""
    choices: str = ""
    """One of the corpus, and of the answers that were chosen."""

    def __post_init__(self) -> None:
        self.wrote: list[Path] = []
        self.next: tuple[str, ...] = ()

    @property
    def has_degrees(self) -> bool:
        """Whether a side has several steps. If not, the sides only repeat two categories."""
        return any(len(steps) > 1 for steps in self.steps.values())

    def shares(self, question: str) -> list[str]:
        """The names of a question's distinct figures."""
        own = (e for e in (*self.estimates, *self.sides) if e.question == question and not e.group)
        return [e.share for e in own if self.has_degrees or e.share not in self.steps]

    def get(self, question: str, share: str, group: str | None = None) -> Estimate:
        return self._by_key[question, share, group]

    def without_groups(self) -> "Estimates":
        estimates, sides = (
            [e for e in own if e.group is None] for own in (self.estimates, self.sides)
        )
        whole = replace(
            self, by=None, period=None, dates=None, groups=[], ungrouped=0, differences=[]
        )
        return replace(whole, estimates=estimates, sides=sides)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_frame(self) -> pd.DataFrame:
        """A row for each of `estimates` and `sides`."""
        sides = (e for e in self.sides if self.has_degrees or e.share not in self.steps)
        order = {question: number for number, question in enumerate(self.names)}
        rows = []
        for e in sorted([*self.estimates, *sides], key=lambda e: order[e.question]):
            row: dict[str, Any] = {"question": e.question, "share": e.share, "group": e.group}
            for name, value in vars(e).items():
                if name.endswith("ci"):
                    row[f"{name[:-2]}low"], row[f"{name[:-2]}high"] = value or (None, None)
                else:
                    row[name] = value
            rows.append(row)
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        return f"Estimates({self.target!r}, {self.texts:,} texts, {self.answers:,} answered)"

    def _repr_html_(self) -> str:
        return str(self.to_frame().round(3).to_html(index=False, na_rep=""))

    @cached_property
    def _by_key(self) -> dict[tuple[str, str, str | None], Estimate]:
        return {(e.question, e.share, e.group): e for e in (*self.estimates, *self.sides)}
