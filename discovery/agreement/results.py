"""The results for several targets side by side, and the paper's tests across them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import pandas as pd
from scipy.special import bdtrc

from discovery.agreement.figures import (
    TOLERANCE,
    Interval,
    Undefined,
    as_json,
    defined,
    frame_html,
    interval_columns,
    with_reasons,
)
from discovery.agreement.target import TargetAgreement
from discovery.errors import InputError

FORMAT = 1


@dataclass(frozen=True)
class RankedTarget:
    """A target's entry in the ranking by projection loss.

    Attributes:
        target: The target's name.
        loss: Its projection loss.
        loss_ci: The 95% interval of the loss.
    """

    target: str
    loss: float
    loss_ci: Interval | Undefined


@dataclass(frozen=True)
class AcrossTargets:
    """Tests of the paper's predictions that the label loses agreement, and unequally by target.

    Only targets whose loss is defined take part. A tie is not a win, and each p is one-sided.

    Attributes:
        comparisons: The number of dimensions that were compared with their target's label.
        ac1_wins: How many of them have a higher coefficient than the label. The coefficient is
            AC1, or AC2 for a target with an ordinal scale.
        observed_wins: How many of them have a higher observed agreement than the label.
        binomial_p: The paper's binomial test of `ac1_wins`. A target's comparisons share one
            label, so this overstates the evidence.
        observed_binomial_p: The same test of `observed_wins`.
        targets: The number of targets that take part.
        weakest_wins: The number of targets whose weakest dimension beats the label.
        positive_losses: The number of targets whose loss is positive.
        sign_p: The sign test of `positive_losses`, which counts each target once.
        ranking: The targets, with the largest loss first.
        separated: The pairs of targets whose intervals do not overlap, with the larger loss first.
    """

    comparisons: int
    ac1_wins: int
    observed_wins: int
    binomial_p: float
    observed_binomial_p: float
    targets: int
    weakest_wins: int
    positive_losses: int
    sign_p: float
    ranking: tuple[RankedTarget, ...]
    separated: tuple[tuple[str, str], ...]


class Agreement:
    """The agreement figures of one target or more, and the tests across them.

    Index it by a target's name to get that target's figures. In a notebook it shows as tables.

    Args:
        targets: The result of `score_target` for each target.

    Attributes:
        targets: Each target's figures, in the order given.
        across: The ranking of the targets by projection loss, and the tests across them.

    Raises:
        InputError: If there is no target, or if two targets have the same name.

    Examples:
        >>> import pandas as pd
        >>> from discovery.agreement import Agreement, score_target
        >>> answers = pd.DataFrame(
        ...     {
        ...         "item": ["t1", "t1", "t2", "t2"] * 2,
        ...         "annotator": ["ana", "ben"] * 4,
        ...         "question": ["label"] * 4 + ["cost"] * 4,
        ...         "answer": ["favor", "against", "favor", "favor"] + ["against"] * 4,
        ...     }
        ... )
        >>> result = Agreement([score_target(answers, target="Nuclear power")])
        >>> round(result["Nuclear power"].loss, 3)
        0.8
        >>> result.to_frame()[["question", "observed", "ac1"]]
          question  observed  ac1
        0    label       0.5  0.2
        1     cost       1.0  1.0
    """

    def __init__(self, targets: Iterable[TargetAgreement]) -> None:
        self.targets = tuple(targets)
        names = [target.target for target in self.targets]
        if not names:
            raise InputError("There is no target to score.")
        for name in names:
            if names.count(name) > 1:
                raise InputError(
                    f"The target {name!r} is given twice, and would count twice in the tests "
                    "across targets. Score the two apart, or give them different names."
                )
        self.across = _compare_targets(self.targets)

    def __getitem__(self, target: str) -> TargetAgreement:
        """Return the figures of the target with this name, or raise `KeyError`."""
        by_name = {scores.target: scores for scores in self.targets}
        return by_name[target]

    @property
    def ranked(self) -> list[TargetAgreement]:
        """The targets with the largest loss first. Those whose loss is undefined come last."""
        with_loss = [self[entry.target] for entry in self.across.ranking]
        without_loss = [target for target in self.targets if not defined(target.loss)]
        return with_loss + without_loss

    @property
    def coefficient(self) -> str:
        """The name of the targets' coefficient: `"AC1"`, `"AC2"`, or `"AC1 or AC2"` for a mix."""
        return " or ".join(sorted({target.coefficient.upper() for target in self.targets}))

    def to_dict(self) -> dict[str, Any]:
        """Return every figure as plain data, as `agreement.json` holds it.

        Returns:
            A dict with the keys `format`, `across` and `targets`. An undefined figure `x` is None,
                and has `x_reason` beside it.
        """
        targets = [target.to_dict() for target in self.targets]
        return {"format": FORMAT, "across": as_json(self.across), "targets": targets}

    def to_frame(self) -> pd.DataFrame:
        """Return the agreement on each question, which is the paper's Table 3.

        Returns:
            A row for each target and question, with the columns of `TargetAgreement.to_frame`.
        """
        return pd.concat([target.to_frame() for target in self.targets], ignore_index=True)

    def loss_frame(self) -> pd.DataFrame:
        """Return the projection loss of each target, which is the paper's Table 4.

        Returns:
            A row for each target, with the largest loss first. It holds the label's coefficient,
                the dimensions' mean and minimum, the loss, the retention and the matched loss with
                their 95% bounds, and the weighting test's p. The last column, `undefined`,
                explains any NaN.
        """
        any_ordered = any(target.ordered for target in self.targets)
        rows = []
        for target in self.ranked:
            row: dict[str, Any] = {"target": target.target, "label_ac1": target.label.ac1}
            if any_ordered:
                row |= {"label_ac2": target.label.ac2, "coefficient": target.coefficient}
            row |= {
                "dimension_mean": target.dimension_mean,
                "dimension_min": target.dimension_min,
                "loss": target.loss,
                **interval_columns("loss", target.loss_ci),
                "retention": target.retention,
                **interval_columns("retention", target.retention_ci),
                "matched_loss": target.matched_loss,
                **interval_columns("matched_loss", target.matched_loss_ci),
                "weighting_p": target.weighting.p,
            }
            rows.append(with_reasons(row))
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        frame = self.loss_frame() if self.across.targets else self.to_frame()
        return str(frame.to_string(index=False, na_rep="undefined", float_format="{:.3f}".format))

    def _repr_html_(self) -> str:
        frames = [self.to_frame()]
        if self.across.targets:
            frames.append(self.loss_frame())
        notes = [f"{target.target}: {note}" for target in self.targets for note in target._notes]
        return frame_html(frames, notes)


def _compare_targets(targets: Sequence[TargetAgreement]) -> AcrossTargets:
    ranked = [target for target in targets if defined(target.loss)]
    ranked.sort(key=lambda target: (-target.loss, target.target))
    comparisons = [
        (dimension, target.label)
        for target in ranked
        for dimension in target.dimensions
        if defined(dimension.gwet)
    ]
    ac1_wins = _count_wins(dimension.gwet - label.gwet for dimension, label in comparisons)
    observed_wins = _count_wins(
        dimension.uncorrected - label.uncorrected for dimension, label in comparisons
    )
    positive_losses = _count_wins(target.loss for target in ranked)
    ranking = tuple(RankedTarget(target.target, target.loss, target.loss_ci) for target in ranked)
    return AcrossTargets(
        comparisons=len(comparisons),
        ac1_wins=ac1_wins,
        observed_wins=observed_wins,
        binomial_p=_binomial_p(ac1_wins, len(comparisons)),
        observed_binomial_p=_binomial_p(observed_wins, len(comparisons)),
        targets=len(ranked),
        weakest_wins=_count_wins(target.dimension_min - target.label.gwet for target in ranked),
        positive_losses=positive_losses,
        sign_p=_binomial_p(positive_losses, len(ranked)),
        ranking=ranking,
        separated=_separated_pairs(ranking),
    )


def _separated_pairs(ranking: Sequence[RankedTarget]) -> tuple[tuple[str, str], ...]:
    intervals = {
        entry.target: entry.loss_ci for entry in ranking if isinstance(entry.loss_ci, Interval)
    }
    return tuple(
        (larger, smaller)
        for larger, smaller in combinations(intervals, 2)
        if intervals[larger].low > intervals[smaller].high
    )


def _count_wins(gaps: Iterable[float]) -> int:
    return sum(gap > TOLERANCE for gap in gaps)


def _binomial_p(wins: int, trials: int) -> float:
    """Return P(X >= wins) for X ~ Binomial(trials, 1/2)."""
    if not trials:
        return Undefined("no target has an AC1 for both its label and a dimension")
    return float(bdtrc(wins - 1, trials, 0.5))
