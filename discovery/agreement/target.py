"""`score_target`, which computes every agreement figure for one target, and its result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from discovery.agreement import checks
from discovery.agreement.annotators import (
    AnnotatorAgreement,
    PairAgreement,
    decisive_annotator,
    score_annotators,
    score_pairs,
)
from discovery.agreement.answers import LABEL_COLUMN, CodedAnswers, require_columns
from discovery.agreement.bootstrap import RESAMPLES
from discovery.agreement.conflict import (
    Conflict,
    MajorityFilter,
    classify,
    describe_conflict,
    majority_filter,
)
from discovery.agreement.disputes import (
    ListedText,
    Particulars,
    disputed_answers,
    list_texts,
    sort_disputes,
)
from discovery.agreement.figures import (
    Interval,
    Undefined,
    as_json,
    defined,
    frame_html,
    interval_columns,
    with_reasons,
)
from discovery.agreement.loss import Loss, loss_interval, projection_loss
from discovery.agreement.questions import (
    DimensionAgreement,
    QuestionAgreement,
    score_dimension,
    score_question,
)
from discovery.agreement.steps import choose_scale, set_aside
from discovery.agreement.terms import Flags
from discovery.agreement.weighting import Weighting, weighting_test, with_power
from discovery.errors import InputError
from discovery.progress import working
from discovery.scale import (
    LABEL,
    Level,
    Scale,
    is_ordinal,
)

NO_POLES = Undefined("it is not known which answers stand for favor and against")
_TOO_FEW_DIMENSIONS = Undefined("conflict takes two dimensions or more")


@dataclass(frozen=True)
class TargetAgreement(Loss):
    """The agreement figures of one target, as `score_target` returns them.

    It also has the attributes of `Loss`, such as `loss`, `loss_ci` and `retention`. A figure that
    cannot be computed is an `Undefined`. In a notebook the result shows as a table.

    Attributes:
        target: The target's name.
        n_items: The number of texts that have an answer.
        n_annotators: The number of annotators.
        categories: The answers on offer, apart from N/A.
        categories_inferred: Whether the categories were taken from the answers and not declared.
        scale: `"nominal"` or `"ordinal"`.
        coefficient: `"ac1"` or `"ac2"`, the coefficient that the loss and the retention are in.
        poles: The category for each of the keys `"favor"` and `"against"`, if they are known.
        label: Agreement on the overall label.
        dimensions: Agreement on each dimension.
        conflict: Agreement on the label, by whether a text's dimensions point both ways. It needs
            the poles and two dimensions.
        weighting: The test of whether annotators weigh the dimensions differently.
        majority_filter: What keeping only the texts with a clear majority label would discard.
        disputed: The number of disputed texts of each kind. See `disputes` for the kinds.
        annotators: Each annotator's agreement with the others. It is empty for anonymous answers.
        rests_on: The one annotator, if there is one, without whom the loss would leave its
            interval, change by more than half, and lead to another conclusion.
        pairs: The agreement of each pair of annotators. With over 20 annotators, only pairs that
            share five texts are listed, and at most 20,000 of them.
        warnings: Reasons not to take a figure or an annotator's answers at face value.
        seed: The seed of the bootstrap and the permutation tests.
        resamples: The number of bootstrap resamples.
        facts: Sentences for the methods paragraph of a report.
        disclosures: Sentences that must be shown with the figures.
    """

    target: str
    n_items: int
    n_annotators: int
    categories: tuple[str, ...]
    categories_inferred: bool
    scale: Level
    coefficient: str
    poles: Mapping[str, str] | Undefined
    label: QuestionAgreement
    dimensions: tuple[DimensionAgreement, ...]
    conflict: Conflict | Undefined
    weighting: Weighting
    majority_filter: MajorityFilter
    disputed: Mapping[str, int]
    annotators: tuple[AnnotatorAgreement, ...]
    rests_on: tuple[str, ...]
    pairs: tuple[PairAgreement, ...]
    warnings: tuple[checks.Caveat, ...]
    seed: int
    resamples: int
    facts: tuple[str, ...]
    disclosures: tuple[str, ...]
    # These serve only to list the disputed texts, so `repr=False` keeps them out of the JSON.
    _answers: CodedAnswers = field(repr=False, compare=False)
    _texts: Mapping[str, str] = field(repr=False, compare=False)
    _particulars: Particulars = field(default_factory=Particulars, repr=False, compare=False)

    @property
    def questions(self) -> tuple[QuestionAgreement, ...]:
        """Agreement on the label, followed by agreement on each dimension."""
        return (self.label, *self.dimensions)

    @property
    def ordered(self) -> bool:
        """Whether the scale is ordinal."""
        return self.scale == "ordinal"

    def to_dict(self) -> dict[str, Any]:
        """Return every figure as plain data, as one target of `agreement.json`.

        Returns:
            A key for each attribute. An undefined figure `x` is None, and has `x_reason` beside it.
        """
        return {"target": self.target, **as_json(self)}

    def to_frame(self) -> pd.DataFrame:
        """Return the agreement on each question as a table.

        Returns:
            A row for the label and for each dimension. The columns are `target`, `question`,
                `name`, `n_items`, `observed`, `ac1`, `ac1_se`, `ac1_low`, `ac1_high`, `kappa` and
                `alpha`. An ordinal scale adds the same four for AC2, and `alpha_ordinal`. The last
                column, `undefined`, explains any NaN.
        """
        return pd.DataFrame(with_reasons(self._row(question)) for question in self.questions)

    def disputes(self, limit: int | None = None) -> pd.DataFrame:
        """Return everyone's answers to the texts that annotators disagree on.

        Each text is listed once, under the first of these kinds that applies:

        - `direction`: annotators chose different sides on a dimension.
        - `addressed`: some answered a dimension, and others said N/A.
        - `label`: they gave the same answers on all the dimensions, and different labels.
        - `label_only`: they gave different labels, and lack answers on the dimensions to compare.
        - `strength`: they chose the same sides, and different steps of an ordinal scale.

        Args:
            limit: The most texts to list of each kind. By default, all of them.

        Returns:
            A row for each text and annotator, indexed by `kind`, `item`, `text` and `annotator`,
                and a column for each question. Within a kind, the most divided labels come first.
        """
        return disputed_answers(self._answers, self._sides, self._texts, limit)

    @property
    def _sides(self) -> tuple[str, str] | None:
        if isinstance(self.poles, Undefined):
            return None
        return self.poles["favor"], self.poles["against"]

    @property
    def _notes(self) -> list[str]:
        return list(self.disclosures) + [warning.message for warning in self.warnings]

    def _row(self, question: QuestionAgreement) -> dict[str, Any]:
        row = {
            "target": self.target,
            "question": question.question,
            "name": question.name,
            "n_items": question.n_items,
            "observed": question.observed,
            "ac1": question.ac1,
            "ac1_se": question.ac1_se,
            **interval_columns("ac1", question.ac1_ci),
            "kappa": question.kappa,
            "alpha": question.alpha,
        }
        if self.ordered:
            row |= {
                "ac2": question.ac2,
                "ac2_se": question.ac2_se,
                **interval_columns("ac2", question.ac2_ci),
                "alpha_ordinal": question.alpha_ordinal,
            }
        return row

    def _repr_html_(self) -> str:
        return frame_html([self.to_frame()], self._notes)


@working("Measuring agreement")
def score_target(
    answers: pd.DataFrame,
    *,
    target: str = "",
    categories: Sequence[str] | None = None,
    dimensions: Mapping[str, str] | None = None,
    poles: tuple[str, str] | None = None,
    seed: int = 0,
    texts: Mapping[str, str] | None = None,
    facts: Sequence[str] = (),
    disclosures: Sequence[str] = (),
    anonymous: bool = False,
    scale: Level = "nominal",
    off_scale: Sequence[str] = (),
) -> TargetAgreement:
    """Measure agreement on a target's overall label and on its dimensions, and compare the two.

    The projection loss is the dimensions' mean AC1 minus the label's AC1. Its interval comes from
    2,000 bootstrap resamples of the texts. A positive loss does not by itself show that annotators
    weigh the dimensions differently, so the result also holds the matched loss and a permutation
    test of that question.

    Args:
        answers: A row for each answer, with the columns `item`, `annotator`, `question` and
            `answer`. A question is `"label"` or a dimension's id. An answer is a category, or
            `"N/A"` if the text does not address the dimension. Missing answers are left out.
        target: The target's name.
        categories: Every answer on offer, apart from N/A. By default, those that occur. Declare
            them, because a category that nobody chose still changes AC1.
        dimensions: The name of each dimension, by its id. By default, every question that occurs
            other than the label, named by its id.
        poles: The favor and the against category, if they are not called that. Without poles there
            are no conflict figures and no weighting test.
        seed: The seed of the bootstrap and the permutation tests.
        texts: The texts by item, to show beside the disputed answers.
        facts: Sentences to add to the methods paragraph of a report.
        disclosures: Sentences that must be shown with the figures, such as who was excluded.
        anonymous: Whether the annotators' names only tell one text's answers apart, and do not
            identify people. If so, no figure or warning is given for an annotator or a pair.
        scale: `"nominal"`, or `"ordinal"` to treat `categories` as steps in order and measure the
            loss in AC2. The order can be inferred only from evenly spaced numbers.
        off_scale: The answers that are no step of an ordinal scale. The figures leave them out,
            and a disclosure counts them. Those such as "Don't know" need not be named.

    Returns:
        The coefficients for each question, the projection loss, the tests and any warnings.

    Raises:
        InputError: If `answers` is empty, lacks a column, holds a question or an answer that is not
            declared, or gives one annotator two different answers to a question on a text. Also if
            the poles are not categories, the steps are not in order, or the seed is negative.

    Examples:
        Two annotators agree on both dimensions of every text, but not on the first text's label.

        >>> import pandas as pd
        >>> from discovery.agreement import score_target
        >>> wide = pd.DataFrame(
        ...     [
        ...         ("t1", "ana", "favor", "against", "favor"),
        ...         ("t1", "ben", "against", "against", "favor"),
        ...         ("t2", "ana", "favor", "favor", "N/A"),
        ...         ("t2", "ben", "favor", "favor", "N/A"),
        ...         ("t3", "ana", "against", "N/A", "against"),
        ...         ("t3", "ben", "against", "N/A", "against"),
        ...     ],
        ...     columns=["item", "annotator", "label", "cost", "safety"],
        ... )
        >>> answers = wide.melt(["item", "annotator"], var_name="question", value_name="answer")
        >>> result = score_target(answers, categories=["favor", "against"])
        >>> round(result.label.ac1, 3), result.dimension_mean, round(result.loss, 3)
        (0.333, 1.0, 0.667)

    References:
        Zhang, B. *When Annotators Agree but Labels Disagree: The Projection Problem in Stance
        Detection*.
    """
    require_columns(answers)
    if seed < 0:
        raise InputError(f"The seed is {seed}. Choose a whole number from 0 up.")
    if dimensions is None:
        dimensions = {name: name for name in _distinct(answers["question"]) if name != LABEL}
    ordered = is_ordinal(scale)
    chosen = choose_scale(answers, categories, ordered, off_scale)
    answers, on_the_scale = set_aside(answers, chosen)
    coded = CodedAnswers.from_frame(
        answers, categories=chosen.on_scale, dimensions=dimensions, ordered=ordered
    )
    if not coded.items:
        raise InputError(f"There are no answers to score for {target or 'this target'}.")
    poles = poles or Scale.of(coded.categories, ordered=ordered).sides

    names = ["Label", *dimensions.values()]
    label = score_question(coded, LABEL_COLUMN, names[LABEL_COLUMN])
    scored_dimensions = tuple(score_dimension(coded, d, names[d]) for d in coded.dimensions)
    conflicting, conflict, weighting = _conflict_figures(coded, poles, seed)
    loss = projection_loss(coded, label, scored_dimensions, seed=seed)
    annotators = () if anonymous else score_annotators(coded)
    pairs = () if anonymous else score_pairs(coded)

    warnings = list(checks.check_scale(coded))
    warnings += checks.check_questions([label, *scored_dimensions], coded.coefficient)
    if not anonymous:
        warnings += checks.check_annotators(coded, names, poles)
        warnings += checks.check_pairs(pairs)

    return TargetAgreement(
        **vars(loss),
        target=target,
        n_items=len(coded.items),
        n_annotators=len(coded.annotators),
        categories=tuple(coded.categories),
        categories_inferred=categories is None,
        scale="ordinal" if ordered else "nominal",
        coefficient=coded.coefficient.lower(),
        poles={"favor": poles[0], "against": poles[1]} if poles else NO_POLES,
        label=label,
        dimensions=scored_dimensions,
        conflict=conflict,
        weighting=weighting,
        majority_filter=majority_filter(coded, conflicting),
        disputed={kind: len(items) for kind, items in sort_disputes(coded, poles).items()},
        annotators=annotators,
        rests_on=decisive_annotator(coded, loss, annotators, seed=seed),
        pairs=pairs,
        warnings=tuple(warnings),
        seed=seed,
        resamples=RESAMPLES,
        facts=tuple(facts),
        disclosures=(*disclosures, *on_the_scale),
        _answers=coded,
        _texts=texts or {},
    )


def with_particulars(target: TargetAgreement, particulars: Particulars) -> TargetAgreement:
    """Return a copy of `target` whose disputed texts are listed with these `particulars`."""
    return replace(target, _particulars=particulars)


def listed_texts(target: TargetAgreement) -> Iterator[tuple[str, int, Iterator[ListedText]]]:
    """List the texts of `target` that have a dispute or a note, as `disputes.list_texts` does."""
    return list_texts(target._answers, target._sides, target._texts, target._particulars)


def has_contexts(target: TargetAgreement) -> bool:
    """Return whether any text of `target` is listed with a context."""
    return any(target._particulars.contexts.values())


def thin_dimensions(target: TargetAgreement) -> tuple[list[DimensionAgreement], Interval] | None:
    """Return the dimensions whose few texts leave the loss no interval, and its interval without.

    They are the fewest that it takes, from the thinnest up. Returns None if that is not the cause.
    """
    scored = {column: d for column, d in enumerate(target.dimensions, 1) if defined(d.gwet)}
    columns = sorted(scored, key=lambda column: scored[column].n_paired)
    if isinstance(target.loss_ci, Interval) or not defined(target.loss):
        return None
    for count in range(1, len(columns)):
        if scored[columns[count - 1]].n_paired >= checks.FEW_TEXTS:
            break
        interval = loss_interval(target._answers, columns[count:], seed=target.seed)
        if isinstance(interval, Interval):
            return [scored[column] for column in columns[:count]], interval
    return None


def _conflict_figures(
    answers: CodedAnswers, poles: tuple[str, str] | None, seed: int
) -> tuple[Flags | Undefined, Conflict | Undefined, Weighting]:
    """Return which texts are conflicting, the agreement on them, and the weighting test."""
    if len(answers.dimensions) < 2:
        return _TOO_FEW_DIMENSIONS, _TOO_FEW_DIMENSIONS, Weighting(_TOO_FEW_DIMENSIONS, 0)
    if poles is None:
        return NO_POLES, NO_POLES, Weighting(NO_POLES, 0)
    conflicting, consistent = classify(answers, poles)
    by_side = answers.by_side(poles)
    weighting = weighting_test(by_side, poles, conflicting, seed=seed)
    weighting = with_power(weighting, by_side, poles, conflicting, seed=seed)
    return conflicting, describe_conflict(answers, conflicting, consistent), weighting


def _distinct(column: pd.Series) -> list[str]:
    """Return a column's distinct values as text, in the order of their first appearance."""
    return list(dict.fromkeys(str(value) for value in column.dropna().unique()))
