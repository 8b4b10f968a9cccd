"""What a project's steps return, and the one command that comes next for all its studies."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from discovery.files.stored import FORMAT
from discovery.study.next_step import Step

T = TypeVar("T")

_ORDER = (
    "run",
    "review",
    "finalize",
    "sheets",
    "collect",
    "evaluate",
    "label",
    "estimate",
    "score",
    "export",
)
_HARMLESS = {
    ("run",),
    ("review",),
    ("finalize",),
    ("sheets", "--missing"),
    ("collect", "FILES"),
    ("score",),
    ("export",),
}
"""The steps that ask nothing new of a study which does not need them."""


class ByTarget(dict[str, T]):
    """Each study's own result of a step, by its target.

    Attributes:
        wrote: The files that were written, in all the studies.
        next: The project's next command and its arguments, without the project file.
    """

    def __init__(
        self, results: Mapping[str, T], wrote: Iterable[Path] = (), next: Step = ()
    ) -> None:
        super().__init__(results)
        self.wrote = list(wrote)
        self.next = next

    @property
    def details(self) -> "ByTarget[Any]":
        """Each study's `details`, where its result is a table, with the same `wrote` and `next`."""
        details = {target: _details_of(result) for target, result in self.items()}
        return ByTarget(details, self.wrote, self.next)

    def to_dict(self) -> dict[str, Any]:
        """Return each result as plain data under `targets`, as `--json` prints them."""
        results = {target: result.to_dict() for target, result in self.details.items()}
        return {"format": FORMAT, "targets": [own | {"target": t} for t, own in results.items()]}

    def to_frame(self) -> pd.DataFrame:
        """Return the results' tables as one, with a first column `target`."""
        tables: Mapping[str, Any] = self
        return joined_tables(
            {
                t: own if isinstance(own, pd.DataFrame) else own.to_frame()
                for t, own in tables.items()
            }
        )


def _details_of(result: Any) -> Any:
    """Return the `details` of a stage's table, and any other `result` as it is."""
    return result.details if isinstance(result, pd.DataFrame) else result


def finished(results: Mapping[str, T]) -> ByTarget[T]:
    """Return the `results` of a stage, each of which says what it `wrote` and what comes `next`."""
    details = [_details_of(result) for result in results.values()]
    wrote = [path for own in details for path in own.wrote]
    return ByTarget(results, wrote, joint_step(own.next for own in details))


def joined_tables(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the `tables` of several targets as one, with a first column `target`."""
    own = {t: table.rename(columns={"target": "corpus_target"}) for t, table in tables.items()}
    return pd.concat(own, names=["target"]).reset_index("target").reset_index(drop=True)


def earliest_step(steps: Iterable[Step]) -> Step:
    """Return the one of the studies' next `steps` that comes first. A waiting chatbot's does."""

    def position(step: Step) -> int:
        return -1 if "--reply" in step else _ORDER.index(step[0])

    return min(filter(None, steps), key=position, default=())


def joint_step(steps: Iterable[Step]) -> Step:
    """Return the project's next command, given each study's next in `steps`.

    It is `status` if the earliest is for some of the studies only, as that then names one.
    """
    steps = list(steps)
    step = earliest_step(steps)
    is_joint = set(steps) == {step} or step in _HARMLESS or "--reply" in step
    return step if is_joint else ("status",)
