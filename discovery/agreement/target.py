"""Every figure for one target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any

import pandas as pd

from discovery.agreement import checks, quality
from discovery.agreement.annotators import AnnotatorAgreement, score_annotators
from discovery.agreement.answers import Answers, require_columns
from discovery.agreement.bootstrap import RESAMPLES
from discovery.agreement.conflict import (
    Conflict,
    MajorityFilter,
    classify,
    describe_conflict,
    majority_filter,
)
from discovery.agreement.disputes import Particulars, disputed_answers, sort_disputes
from discovery.agreement.figures import (
    Undefined,
    as_json,
    frame_html,
    interval_columns,
    with_reasons,
)
from discovery.agreement.loss import Loss, projection_loss
from discovery.agreement.pairs import PairAgreement, score_pairs
from discovery.agreement.questions import (
    DimensionAgreement,
    QuestionAgreement,
    score_dimension,
    score_question,
)
from discovery.agreement.terms import Flags
from discovery.agreement.weighting import Weighting, weighting_test, with_power
from discovery.errors import InputError, listing
from discovery.progress import working
from discovery.scale import (
    LABEL,
    NOT_ADDRESSED,
    Level,
    Scale,
    is_in_order,
    is_ordinal,
    step_numbers,
)

NO_POLES = Undefined("it is not known which answers stand for favor and against")


@dataclass(frozen=True)
class TargetAgreement(Loss):
    """What `score_target` finds. A figure that the data cannot give is an ``Undefined``."""

    target: str
    n_items: int
    n_annotators: int
    categories: tuple[str, ...]
    categories_inferred: bool
    scale: Level
    coefficient: str  # "ac1" or "ac2": what the loss, the retention and the verdict rest on
    poles: Mapping[str, str] | Undefined
    label: QuestionAgreement
    dimensions: tuple[DimensionAgreement, ...]
    conflict: Conflict | Undefined
    weighting: Weighting
    majority_filter: MajorityFilter
    disputed: Mapping[str, int]
    annotators: tuple[AnnotatorAgreement, ...]
    rests_on: tuple[str, ...]  # the annotator, if any, without whom the loss would be another
    pairs: tuple[PairAgreement, ...]
    warnings: tuple[checks.Caveat, ...]
    seed: int
    resamples: int
    facts: tuple[str, ...]
    disclosures: tuple[str, ...]
    # For the report's list of disputed texts. Not figures, so not in the JSON.
    _answers: Answers = field(repr=False, compare=False)
    _texts: Mapping[str, str] = field(repr=False, compare=False)
    _particulars: Particulars = field(default_factory=Particulars, repr=False, compare=False)

    @property
    def questions(self) -> tuple[QuestionAgreement, ...]:
        return (self.label, *self.dimensions)

    @property
    def ordered(self) -> bool:
        return self.scale == "ordinal"

    def to_dict(self) -> dict[str, Any]:
        return {"target": self.target, **as_json(self)}

    def to_frame(self) -> pd.DataFrame:
        """A row for the label and for each dimension. The last column explains any NaN."""
        return pd.DataFrame(with_reasons(self._row(question)) for question in self.questions)

    def disputes(self, limit: int | None = None) -> pd.DataFrame:
        """Everyone's answers to the disputed texts, at most ``limit`` texts of each kind."""
        return disputed_answers(self._answers, self._sides, self._texts, limit)

    @property
    def _sides(self) -> tuple[str, str] | None:
        poles = self.poles
        return None if isinstance(poles, Undefined) else (poles["favor"], poles["against"])

    def _row(self, q: QuestionAgreement) -> dict[str, Any]:
        ordinal = {"ac2": q.ac2, "ac2_se": q.ac2_se, **interval_columns("ac2", q.ac2_ci)}
        return {
            "target": self.target,
            **{key: getattr(q, key) for key in ("question", "name", "n_items", "observed", "ac1")},
            "ac1_se": q.ac1_se,
            **interval_columns("ac1", q.ac1_ci),
            "kappa": q.kappa,
            "alpha": q.alpha,
            **(ordinal | {"alpha_ordinal": q.alpha_ordinal} if self.ordered else {}),
        }

    def _repr_html_(self) -> str:
        return frame_html(
            [self.to_frame()], [*self.disclosures, *(w.message for w in self.warnings)]
        )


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
) -> TargetAgreement:
    """Agreement on the label and on each dimension, and what the gap between them means.

    ``answers`` has a row per answer, with the columns item, annotator, question and answer. A
    question is "label" or a dimension's id; an answer is a category or "N/A".

    ``categories`` defaults to the answers seen, and ``dimensions`` (id to name) to the questions
    seen. ``poles`` names the favor and the against category, if they are not called that. The rest
    is for the report: ``texts`` by item, sentences of ``facts`` for its methods paragraph, and
    ``disclosures`` that a reader must not miss. If the answers are ``anonymous``, the annotators'
    names only tell a text's answers apart, and no figure is given on any annotator. On an ordinal
    ``scale`` the categories are in order, and the loss is in Gwet's AC2.
    """
    require_columns(answers)
    if seed < 0:
        raise InputError(f"The seed is {seed}. Choose a whole number from 0 up.")
    if dimensions is None:
        dimensions = {q: q for q in _seen(answers["question"]) if q != LABEL}
    seen = sorted(answer for answer in _seen(answers["answer"]) if answer != NOT_ADDRESSED)
    offered = seen if categories is None else categories
    if ordered := is_ordinal(scale):
        offered = _steps(offered, inferred=categories is None)
    coded = Answers.from_frame(answers, categories=offered, dimensions=dimensions, ordered=ordered)
    if not coded.items:
        raise InputError(f"There are no answers to score for {target or 'this target'}.")
    poles = poles or Scale.of(coded.categories, ordered=ordered).sides

    names = ["Label", *dimensions.values()]
    label = score_question(coded, 0, names[0])
    scored = tuple(score_dimension(coded, d, names[d]) for d in coded.dimensions)
    conflicting, conflict, weighting = _conflict_figures(coded, poles, seed)
    pairs = () if anonymous else score_pairs(coded)
    on_annotators = chain(
        checks.reversed_poles(coded.by_side(poles), names, poles),
        checks.one_answer(coded, names),
        quality.chance_level(coded.by_side(poles)),
        quality.settled_answers(coded),
    )
    loss = projection_loss(coded, label, scored, seed=seed)
    annotators = () if anonymous else score_annotators(coded)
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
        dimensions=scored,
        conflict=conflict,
        weighting=weighting,
        majority_filter=majority_filter(coded, conflicting),
        disputed={kind: len(items) for kind, items in sort_disputes(coded, poles).items()},
        annotators=annotators,
        rests_on=quality.decisive(loss, annotators),
        pairs=pairs,
        warnings=(
            *checks.unheeded_order(coded),
            *checks.thin_questions((label, *scored), coded.coefficient),
            *(() if anonymous else on_annotators),
            *checks.identical_files(pairs),
        ),
        seed=seed,
        resamples=RESAMPLES,
        facts=tuple(facts),
        disclosures=tuple(disclosures),
        _answers=coded,
        _texts=texts or {},
    )


def _conflict_figures(
    answers: Answers, poles: tuple[str, str] | None, seed: int
) -> tuple[Flags | Undefined, Conflict | Undefined, Weighting]:
    if len(answers.dimensions) < 2 or poles is None:
        few = len(answers.dimensions) < 2
        why = Undefined("conflict takes two dimensions or more") if few else NO_POLES
        return why, why, Weighting(why, 0)
    conflicting, consistent = classify(answers, poles)
    sides = answers.by_side(poles)
    weighting = weighting_test(sides, poles, conflicting, seed=seed)
    return (
        conflicting,
        describe_conflict(answers, conflicting, consistent),
        with_power(weighting, sides, poles, conflicting, seed=seed),
    )


def _steps(categories: Sequence[str], *, inferred: bool) -> Sequence[str]:
    """The order can be inferred only from numbers, and only if no step between them is unused."""
    if inferred and (numbers := step_numbers(categories)):
        if len({round(b - a, 9) for a, b in pairwise(sorted(numbers))}) <= 1:
            return [name for _, name in sorted(zip(numbers, categories, strict=True))]
    elif not inferred and is_in_order(categories):
        return categories
    raise InputError(
        f"The scale is ordinal, but {listing(categories)} are not known to be its steps in order. "
        "List every step, from one end to the other, with --categories."
    )


def _seen(column: pd.Series) -> list[str]:
    return list(dict.fromkeys(str(value) for value in column.dropna().unique()))
