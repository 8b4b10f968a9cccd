"""The way in, for Python and for the command line."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import pandas as pd

from discovery.errors import InputError
from discovery.files.tables import Frame
from discovery.models.pool import Models
from discovery.study import (
    adjudicate,
    annotate,
    collect,
    estimate,
    evaluate,
    export,
    finalize,
    init,
    label,
    run,
    score,
    sheets,
    status,
)
from discovery.study.base import File, StudyBase
from discovery.study.replication.replicate import replicate
from discovery.study.review.session import review


class Study(StudyBase):
    """A study, known by its config file. Each command is the method of the same name.

    The config is read again at every call, so an edit takes effect at once. Whatever the user can
    mend raises `InputError`; warnings go to the `discovery` logger.
    """

    run = run.run
    review = review
    guidelines = finalize.guidelines
    finalize = finalize.finalize
    sheets = sheets.sheets
    collect = collect.collect
    adjudicate = adjudicate.adjudicate
    annotate = annotate.annotate
    score = score.score
    evaluate = evaluate.evaluate
    label = label.label
    estimate = estimate.estimate
    export = export.export
    replicate = staticmethod(replicate)
    status = status.status

    @classmethod
    def init(
        cls,
        corpus: File | pd.DataFrame,
        *,
        target: str,
        config: File = "study.yaml",
        text: str | None = None,
        header_row: int | None = None,
    ) -> Self:
        """Write a config for a corpus, and open it."""
        origin = Frame(corpus) if isinstance(corpus, pd.DataFrame) else Path(corpus)
        return cls(
            init.write_config(origin, target, Path(config), text=text, header_row=header_row)
        )

    @classmethod
    def example(cls, folder: File) -> Self:
        """Copy the example study into `folder`, and open it."""
        return cls(init.copy_example(Path(folder)))

    @classmethod
    def several(cls, configs: Iterable[File], **overrides: Any) -> list[Self]:
        """Studies to run in turn. All are checked before one runs, and each model loads once."""
        studies, models = [cls(config, **overrides) for config in configs], Models()
        owners: dict[Path, Path] = {}
        for study in studies:
            path, (config, _) = study._path, study._open()
            try:
                run.check_models(config)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            owner = owners.setdefault(config.output.resolve(), path)
            if owner.resolve() != path.resolve():
                raise InputError(
                    f"{owner} and {path} would both write to {config.output}. "
                    "Give each config its own `output`, and leave out --output."
                )
            study._shared_models = models
        return studies
