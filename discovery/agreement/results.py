"""Several targets' figures, side by side."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from discovery.agreement.across import compare_targets
from discovery.agreement.figures import as_json, defined, frame_html, interval_columns, with_reasons
from discovery.agreement.target import TargetAgreement
from discovery.errors import InputError

FORMAT = 1


class Agreement:
    """The results of `score_target` for one target or more, and the tests across them."""

    def __init__(self, targets: Iterable[TargetAgreement]) -> None:
        self.targets = tuple(targets)
        names = [t.target for t in self.targets]
        if not names:
            raise InputError("There is no target to score.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(
                f"The target {twice[0]!r} is given twice, and would count twice in the tests "
                "across targets. Score the two apart, or give them different names."
            )
        self.across = compare_targets(self.targets)

    def __getitem__(self, target: str) -> TargetAgreement:
        return {t.target: t for t in self.targets}[target]

    @property
    def ranked(self) -> list[TargetAgreement]:
        """The targets, largest loss first, and last those that have none."""
        without = [t for t in self.targets if not defined(t.loss)]
        return [*(self[entry.target] for entry in self.across.ranking), *without]

    @property
    def coefficient(self) -> str:
        """What a table of all the targets calls their coefficient."""
        return " or ".join(sorted({t.coefficient.upper() for t in self.targets}))

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        targets = [t.to_dict() for t in self.targets]
        return {"format": FORMAT, "across": as_json(self.across), "targets": targets}

    def to_frame(self) -> pd.DataFrame:
        """The paper's Table 3, with a row per target and question."""
        return pd.concat([t.to_frame() for t in self.targets], ignore_index=True)

    def loss_frame(self) -> pd.DataFrame:
        """The paper's Table 4, with a row per target."""
        ordered = any(t.ordered for t in self.targets)
        return pd.DataFrame(
            with_reasons(
                {
                    "target": t.target,
                    "label_ac1": t.label.ac1,
                    **({"label_ac2": t.label.ac2, "coefficient": t.coefficient} if ordered else {}),
                    "dimension_mean": t.dimension_mean,
                    "dimension_min": t.dimension_min,
                    "loss": t.loss,
                    **interval_columns("loss", t.loss_ci),
                    "retention": t.retention,
                    **interval_columns("retention", t.retention_ci),
                    "matched_loss": t.matched_loss,
                    **interval_columns("matched_loss", t.matched_loss_ci),
                    "weighting_p": t.weighting.p,
                }
            )
            for t in self.ranked
        )

    def __repr__(self) -> str:
        frame = self.loss_frame() if self.across.targets else self.to_frame()
        return str(frame.to_string(index=False, na_rep="undefined", float_format="{:.3f}".format))

    def _repr_html_(self) -> str:
        notes = [
            f"{t.target}: {note}"
            for t in self.targets
            for note in (*t.disclosures, *(warning.message for warning in t.warnings))
        ]
        losses = [self.loss_frame()] if self.across.targets else []
        return frame_html([self.to_frame(), *losses], notes)
