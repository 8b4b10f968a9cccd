"""The estimates for a corpus, as `Study.estimate` returns them and `shares.json` stores them.

Because these results are stored, a figure that cannot be computed is None, with a `reason`.
"""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from discovery.agreement.figures import Interval

# The names of the shares that are not one category's.
ADDRESSED = "addressed"
FAVOR_SIDE, AGAINST_SIDE = "favor side", "against side"
LEAD = "favor among sides"  # of the texts that take a side, the share in favor
UNCOVERED = "no dimension"  # the share that addresses none of the codebook's dimensions

SIGNS = {FAVOR_SIDE: 1, AGAINST_SIDE: -1}
FEWEST_ANSWERS = 10  # a share needs this many texts that people answered
FEWEST_SIDED = 5  # `LEAD` also needs this many in which they found a side
MOST_UNREACHED = 0.1  # at most this share of the texts may have had no chance of an answer


@dataclass(frozen=True, kw_only=True)
class ShareFigure:
    """An estimated share, beside what people alone and the model alone would give.

    Attributes:
        value: The estimate, from 0 to 1, or None if there is none. If nobody has answered any text
            of the corpus, it is the model's raw count.
        ci: The 95% interval of `value`. If it is None, `reason` says why.
        se: The standard error of `value`.
        people_only: The mean of people's answers.
        people_only_ci: The 95% interval of `people_only`.
        model_only: The model's uncorrected share, among the texts that it labelled.
        model_count: The number of texts behind `model_only` that have this label.
        answers: The number of texts that people answered.
        worth: How many more texts people would have to answer for this precision without the model.
        reason: Why there is no interval, if there is none.
    """

    value: float | None = None
    ci: Interval | None = None
    se: float | None = None
    people_only: float | None = None
    people_only_ci: Interval | None = None
    model_only: float | None = None
    model_count: int | None = None
    answers: int = 0
    worth: int | None = None
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class ShareEstimate(ShareFigure):
    """One share of one question. It also has the attributes of `ShareFigure`.

    Attributes:
        question: `"label"`, or a dimension's id.
        share: A category, `"addressed"`, `"favor side"`, `"against side"` or `"favor among sides"`.
            The last is a share of the texts that take a side, and the others of all texts.
        group: The group's name, or None for the whole corpus.
    """

    question: str
    share: str
    group: str | None


@dataclass(frozen=True)
class GroupDifference:
    """The difference in one share between two groups.

    Attributes:
        question: `"label"`, or a dimension's id.
        share: The share's name.
        group: The group to subtract from.
        other: The group to subtract.
        value: The share in `group` minus the share in `other`.
        ci: Newcombe's 95% interval of `value`.
        adjusted_ci: The interval with Bonferroni's correction for all the differences together.
        shares: The two shares. It is None in files of earlier releases.
    """

    question: str
    share: str
    group: str
    other: str
    value: float
    ci: Interval
    adjusted_ci: Interval
    shares: tuple[float, float] | None = None


@dataclass(frozen=True)
class Trend:
    """The straight line that one share follows over time.

    Attributes:
        question: `"label"`, or a dimension's id.
        share: The share's name.
        group: The group's name, or None for the whole corpus.
        slope: The change in the share in a year, so 0.05 is 5 points.
        ci: The 95% interval of `slope`.
        adjusted_ci: The interval with Bonferroni's correction for all the trends together.
        se: The standard error of `slope`.
        first: The first date of the texts, such as `"2024-03-31"`.
        last: Their last date.
        start: The line's share on the first date, cut off at 0 and 1.
        end: Its share on the last date.
        answers: The number of texts that people answered.
    """

    question: str
    share: str
    group: str | None
    slope: float
    ci: Interval
    adjusted_ci: Interval
    se: float
    first: str
    last: str
    start: float
    end: float
    answers: int


@dataclass(frozen=True)
class SplitOptions:
    """The options of `Study.estimate` that ask for more than the whole corpus's shares.

    Attributes:
        by: The columns whose groups are crossed.
        period: The length of a period, for a column of dates in `by`.
        dates: How to read dates that are in doubt.
        trend: The column of dates to fit trends over.
        adjust: The column whose mix is held fixed.
        new: Whether the groups are the corpus's earlier texts and its newest batch.
    """

    by: tuple[str, ...] = ()
    period: str | None = None
    dates: str | None = None
    trend: str | None = None
    adjust: str | None = None
    new: bool = False


@dataclass(frozen=True)
class DimensionPair:
    """How often two dimensions come together in the whole corpus.

    Attributes:
        questions: The ids of the two dimensions.
        together: The share of texts that address both.
        if_unrelated: What that share would be if the two were addressed independently.
        conflict: The share of texts that are in favor on one and against on the other. It is None
            if the scale has no poles.
    """

    questions: tuple[str, str]
    together: ShareFigure
    if_unrelated: float
    conflict: ShareFigure | None


@dataclass(frozen=True)
class CorpusGroup:
    """A part of the corpus that is estimated separately.

    Attributes:
        name: The value, or the period, that its texts have in common.
        texts: The number of its texts.
        answers: How many of them people answered.
        rows: The number of its rows, with copies. It is None in files of earlier releases.
    """

    name: str
    texts: int
    answers: int
    rows: int | None = None

    @property
    def is_estimated(self) -> bool:
        """Whether people answered enough of its texts for an estimate."""
        return self.answers >= FEWEST_ANSWERS


@dataclass(frozen=True)
class TypicalText:
    """An example of one side of a dimension.

    Attributes:
        question: The dimension's id.
        side: `"favor side"` or `"against side"`.
        item: The text's id.
        by: Who put it on that side, `"people"` or `"model"`.
        text: The text itself.
        context: What it answers, if the corpus has a context.
    """

    question: str
    side: str
    item: str
    by: str
    text: str = ""
    context: str = ""


@dataclass(kw_only=True)
class Estimates:
    """What a corpus says: the share of its texts that give each answer to each question.

    `unit` says what the shares are of. Intervals are for the population that the corpus comes from.
    Use `get` for one share and `to_frame` for all. In a notebook the result shows as a table.

    Attributes:
        format: The version of the stored format.
        target: The study's target.
        corrected: Whether people have answered a random sample. If not, each `value` is the
            model's raw count and has no interval.
        simulated: Whether the answers were simulated.
        texts: The number of distinct texts in the corpus.
        unit: `"text"` if shares are of distinct texts, and `"row"` if they are of rows.
        rows: The number of the corpus's usable rows. It is None in files of earlier releases.
        weight: The column of survey weights, if the shares use them.
        cluster: The column of clusters that the intervals allow for, if any.
        guided: Whether people's texts were drawn with unequal chances.
        answers: The number of texts in the random sample that people answered.
        labelled_by: The model or system that labelled the corpus, if any.
        names: The name of each question, by id.
        steps: The categories of `"favor side"` and of `"against side"`, mildest first. It is empty
            if the scale has no poles.
        poles: The wording of `"favor side"` and of `"against side"`, by question.
        by: The column that the corpus is grouped by, or the crossed columns in one name.
        trend: The column of dates that `trends` run over, if any.
        adjust: The column whose mix is held fixed in the groups' shares and the trends, if any.
        options: The options that these groups and trends were asked for with.
        period: The length of each group, such as `"month"`, if that column holds dates.
        groups: The groups.
        ungrouped: The number of texts, or of rows, whose cell in a column of `by` is empty.
        estimates: The share of each category, and the share that addresses each dimension.
        sides: The share on each side, and the share in favor among the texts that take a side.
        differences: The differences between groups.
        trends: The slopes of the shares over time.
        shifted: The other columns that the corpus is split by, and whose mix shifts over time.
        uncovered: The share that addresses no dimension, in the corpus and in each group.
        uncovered_texts: Texts that people found to address no dimension.
        pairs: How often dimensions come together, with the most frequent pair first.
        typical: Examples of each side of each dimension.
        warnings: Sentences that must be shown with the figures.
        facts: Sentences for the methods paragraph.
        rounds: The option `rounds`, as it was given to `Study.estimate`.
        drawn_at_random: The option `drawn_at_random`, as it was given.
        dates: The option `dates`, as it was given.
        inputs: A fingerprint of the study's answers and labels.
        choices: A fingerprint of the corpus, and of the answers that were chosen for the estimate.
        wrote: The files and folders that were written. This is not stored.
        next: What to do next. This is not stored.
    """

    format: int = 1
    target: str = ""
    corrected: bool
    simulated: bool = False
    texts: int
    unit: str = "text"
    rows: int | None = None
    weight: str | None = None
    cluster: str | None = None
    guided: bool = False
    answers: int
    labelled_by: str | None = None
    names: dict[str, str]
    steps: dict[str, list[str]]
    poles: dict[str, dict[str, str]] = field(default_factory=dict)
    by: str | None = None
    trend: str | None = None
    adjust: str | None = None
    options: SplitOptions | None = None
    period: str | None = None
    groups: list[CorpusGroup] = field(default_factory=list)
    ungrouped: int = 0
    estimates: list[ShareEstimate]
    sides: list[ShareEstimate]
    differences: list[GroupDifference] = field(default_factory=list)
    trends: list[Trend] = field(default_factory=list)
    shifted: list[str] = field(default_factory=list)
    uncovered: list[ShareEstimate] = field(default_factory=list)
    uncovered_texts: list[TypicalText] = field(default_factory=list)
    pairs: list[DimensionPair] = field(default_factory=list)
    typical: list[TypicalText] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)
    rounds: list[str] | None = None
    drawn_at_random: bool = False
    dates: str | None = None
    inputs: str = ""
    choices: str = ""

    def __post_init__(self) -> None:
        if self.by and not self.options:  # as an earlier release stored it
            self.options = SplitOptions((self.by,), self.period or "none", self.dates)
        self.wrote: list[Path] = []
        self.next: tuple[str, ...] = ()

    @property
    def has_degrees(self) -> bool:
        """Whether a side has several steps. If not, each side only repeats one category."""
        return any(len(steps) > 1 for steps in self.steps.values())

    def shares(self, question: str) -> list[str]:
        """Return the names of a question's shares, without sides that only repeat a category.

        Args:
            question: `"label"`, or a dimension's id.

        Returns:
            Names that `get` accepts as `share`.
        """
        own = (row.share for row in self._distinct_estimates() if row.question == question)
        return list(dict.fromkeys(own))

    def has(self, question: str, share: str, group: str | None = None) -> bool:
        """Return whether `get` has this `share` of `question` in `group`."""
        return (question, share, group) in self._by_key

    def get(self, question: str, share: str, group: str | None = None) -> ShareEstimate:
        """Return one estimate.

        Args:
            question: `"label"`, or a dimension's id.
            share: A category, `"addressed"`, `"favor side"`, `"against side"` or
                `"favor among sides"`.
            group: A group's name. By default, the whole corpus.

        Returns:
            The estimate, with its `value` and `ci`.

        Raises:
            KeyError: If there is no such question, share or group.
        """
        return self._by_key[question, share, group]

    def without_groups(self) -> "Estimates":
        """Return a copy that has only the estimates for the whole corpus."""
        return replace(
            self,
            by=None,
            trend=None,
            adjust=None,
            options=None,
            period=None,
            dates=None,
            groups=[],
            ungrouped=0,
            differences=[],
            trends=[],
            shifted=[],
            uncovered=[estimate for estimate in self.uncovered if estimate.group is None],
            estimates=[estimate for estimate in self.estimates if estimate.group is None],
            sides=[estimate for estimate in self.sides if estimate.group is None],
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the stored attributes as plain data, as `discovery estimate --json` prints."""
        return asdict(self)

    def to_frame(self) -> pd.DataFrame:
        """Return the estimates as a table.

        Returns:
            A row for each question, share and group, with a column for each attribute of
                `ShareEstimate`. The intervals become the columns `low`, `high`, `people_only_low`
                and `people_only_high`. Sides that only repeat a category are left out.
        """
        position = {question: index for index, question in enumerate(self.names)}
        estimates = self._distinct_estimates()
        estimates.sort(key=lambda estimate: position[estimate.question])
        return pd.DataFrame([as_row(estimate) for estimate in estimates])

    def __repr__(self) -> str:
        return f"Estimates({self.target!r}, {self.texts:,} texts, {self.answers:,} answered)"

    def _repr_html_(self) -> str:
        return str(self.to_frame().round(3).to_html(index=False, na_rep=""))

    def _distinct_estimates(self) -> list[ShareEstimate]:
        if self.has_degrees:
            return self.estimates + self.sides
        return self.estimates + [side for side in self.sides if side.share not in self.steps]

    @cached_property
    def _by_key(self) -> dict[tuple[str, str, str | None], ShareEstimate]:
        return {
            (estimate.question, estimate.share, estimate.group): estimate
            for estimate in self.estimates + self.sides
        }


def as_row(estimate: ShareEstimate | GroupDifference | Trend) -> dict[str, Any]:
    """Return the attributes of `estimate` for a table, with each interval as two columns."""
    row: dict[str, Any] = {
        "question": estimate.question,
        "share": estimate.share,
        "group": estimate.group,
    }
    for name, value in vars(estimate).items():
        if name.endswith("ci"):
            prefix = name.removesuffix("ci")
            row[f"{prefix}low"], row[f"{prefix}high"] = value or (None, None)
        else:
            row[name] = value
    return row
