"""`Project`, which has the methods of `Study` for several targets at once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Self

import pandas as pd

from discovery.codebook.model import Codebook
from discovery.codebook.sharing import wording_warnings
from discovery.editing.session import Review
from discovery.estimation.targets import Comparison
from discovery.evaluation.results import Evaluation
from discovery.files.tables import Tables, origins
from discovery.models.pool import Models
from discovery.names import as_list
from discovery.predictions.file_reader import prediction_origins
from discovery.progress import each_warning_once, log
from discovery.project import figures
from discovery.project.collect import collect
from discovery.project.init import write_project
from discovery.project.members import Member, Members
from discovery.project.model_steps import ask_models
from discovery.project.predictions import sort_predictions, systems_to_remove
from discovery.project.results import ByTarget, finished, joined_tables, joint_step
from discovery.project.status import ProjectStatus, project_status
from discovery.store.finalizing import Revision, check_drafted
from discovery.store.folder import ConfigSource, File
from discovery.study.adjudicate import Adjudication, plan_disputes, send_disputes
from discovery.study.collect import Collected, accounts_table, collect_options
from discovery.study.evaluate import prepare_evaluation
from discovery.study.finalize import log_effects, prepare_revision
from discovery.study.find import Found, prepare_search
from discovery.study.init import NewCorpus
from discovery.study.label import prepare_import, table_to_import
from discovery.study.results import ResultFrame
from discovery.study.score import StudyAgreement
from discovery.study.sheets import RoundPlan, Sheets, plan_round, send_round
from discovery.study.study import Study


class Project:
    """Several studies, each of one target, that take every step together.

    Each method takes the keywords of the `Study` method of the same name. It first checks the step
    in every study, so if any cannot take it, the `InputError` names those and none is changed.
    A result that is a `ByTarget` is a dict of each study's own, with `wrote`, `next`, `to_frame()`
    and `to_dict()`.

    Args:
        project: The project file. It and its configs are read again at every call.
        corpus: A corpus to use in place of every config's.
        model: A discovery model to use in place of every config's.
        seed: A seed to use in place of every config's.
        output: A folder for the joint packets, report and benchmark, in place of the file's. Each
            study keeps its own folder.

    Raises:
        InputError: If a file is missing or invalid, or two studies share a target or a folder.
    """

    def __init__(
        self,
        project: File,
        *,
        corpus: File | None = None,
        model: str | None = None,
        seed: int | None = None,
        output: File | None = None,
    ) -> None:
        self._source = ConfigSource.of(
            project, corpus=corpus, model=model, seed=seed, output=output
        )
        Members.open(self._source)

    def __repr__(self) -> str:
        return f"Project({str(self._source.path)!r})"

    @classmethod
    def init(
        cls,
        corpus: File | pd.DataFrame,
        *,
        target_column: str | None = None,
        config: File = "project.yaml",
        **options: Any,
    ) -> Self:
        """Write a project file for a corpus of several targets, with a config for each beside it.

        Args:
            corpus: A table of texts.
            target_column: The column of each text's target. By default, `target` or `topic`.
            config: The project file to write. It must not exist yet.
            **options: `text`, `model` and the other keywords of `Study.init`, for every config.

        Returns:
            The new project.
        """
        new = NewCorpus.open(corpus, Path(config), **options)
        return cls(write_project(new, target_column, Path(config)))

    @property
    def studies(self) -> dict[str, Study]:
        """Each study by its target, in the order of the project file."""
        return {member.target: member.study for member in Members.open(self._source).studies}

    @property
    def path(self) -> Path:
        """The project file."""
        return self._source.path

    @property
    def folder(self) -> Path:
        """The folder that holds the joint packets, report and benchmark."""
        return Members.open(self._source).folder.path

    def run(self, **options: Any) -> ByTarget[Any]:
        """Draft candidate dimensions for one target after another. Each model loads once.

        Args:
            **options: As for `Study.run`. A `reply` goes to the study whose prompt is waiting.

        Returns:
            Each study's result.
        """
        with self._open() as members:
            return ask_models(members, Study.run, options)

    def review(self) -> dict[str, Review]:
        """Begin a review of every study's `consolidation.yaml`.

        Returns:
            Each session by its target. `discovery.review.serve` shows them as one page.
        """
        with self._open() as members:
            return members.check(lambda member: member.study.review())

    def finalize(
        self,
        *,
        accept_top: int | None = None,
        dry_run: bool = False,
        approve: Callable[[ByTarget[Revision]], bool] | None = None,
    ) -> ByTarget[Codebook]:
        """Freeze every study's decisions, and warn where a shared dimension's wording differs.

        Args:
            accept_top: Keep this many of each study's first candidates, with no review.
            dry_run: Only work out the next versions. Nothing is written.
            approve: A function that is shown every study's revision, and returns whether to write
                them all.

        Returns:
            The codebook that each study's decisions amount to.
        """
        with self._open() as members:
            members.check(lambda member: check_drafted(member.folder))
            with members.locked():
                prepared = members.check(lambda own: prepare_revision(own.snapshot(), accept_top))
                revisions = {target: revision for target, (revision, _) in prepared.items()}
                books = {target: revision.codebook for target, revision in revisions.items()}
                for warning in wording_warnings(list(books.values())):
                    log.warning("%s", warning)
                files = [path for revision in revisions.values() for path in revision.files]
                step = joint_step(revision.next for revision in revisions.values())
                if approve is None:
                    members.check(lambda member: log_effects(revisions[member.target]))
                elif not approve(ByTarget(revisions, files, step)):
                    return ByTarget(books)
                if dry_run:
                    return ByTarget(books)
                members.finish({target: write for target, (_, write) in prepared.items()})
                return ByTarget(books, files, step)

    def guidelines(self) -> list[Path]:
        """Write every study's guidelines again.

        Returns:
            The files.
        """
        with self._locked() as members:
            written = members.each(lambda member: member.study.guidelines())
            return [path for paths in written.values() for path in paths]

    def sheets(self, annotators: Sequence[str] | None = None, **options: Any) -> Sheets:
        """Make one packet for each annotator, with each target's guidelines and then its texts.

        Args:
            annotators: The names of those who are to annotate.
            **options: As for `Study.sheets`. `size` and `checks` count for each target.

        Returns:
            The packets' files, which are in the project's folder.
        """
        with self._locked() as members:
            plans: list[RoundPlan] = []

            def plan(member: Member) -> None:
                plans.append(plan_round(member.snapshot(), annotators, plans, **options))

            members.check(plan)
            return send_round(plans, members.folder)

    def collect(
        self, files: Tables, *, replace: bool = False, skip_invalid: bool = False, **options: Any
    ) -> ResultFrame[Collected]:
        """Sort returned answers among the studies. If any is invalid, no study stores anything.

        Args:
            files: Returned packets, or tables whose rows say their `target`, `item` or `text`.
            replace: Let changed or cleared answers replace the earlier ones.
            skip_invalid: Store the valid answers even if others are invalid.
            **options: As for `Study.collect`.

        Returns:
            A row for each target in each file, as `Study.collect` has for each file.
        """
        with self._locked() as members:
            how = collect_options(**options)
            stored = collect(
                members, origins(files), how, replace=replace, skip_invalid=skip_invalid
            )
            return accounts_table(stored)

    def adjudicate(self, **options: Any) -> Adjudication:
        """Make one packet of every target's open disputes.

        Args:
            **options: As for `Study.adjudicate`. `size` counts for each target.

        Returns:
            The counts in all, and the packet's path in the project's folder.
        """
        with self._locked() as members:
            plans = members.check(lambda member: plan_disputes(member.snapshot(), **options))
            return send_disputes(list(plans.values()), members.folder)

    def annotate(self, **options: Any) -> ByTarget[Any]:
        """Have a model answer each codebook's questions.

        Args:
            **options: As for `Study.annotate`.

        Returns:
            Each study's result.
        """
        with self._open() as members:
            return ask_models(members, Study.annotate, options)

    def score(
        self, *, rounds: Sequence[str] | None = None, codebook: int | None = None
    ) -> StudyAgreement:
        """Write each study's report, and one across the targets with the paper's Tables 3 and 4.

        Args:
            rounds: The rounds to read. By default, all but the pilots.
            codebook: The version to read every study's answers under. By default, its newest.

        Returns:
            The figures of all targets. The first of its `wrote` is the project's report.
        """
        with self._locked() as members:
            return figures.score(members, rounds, codebook)

    def evaluate(
        self, predictions: Tables = (), *, remove: Sequence[str] = (), **options: Any
    ) -> ByTarget[Evaluation]:
        """Score stance models on each target, and add them to each study's own report.

        Args:
            predictions: A table for each system, with a column `target`.
            remove: The names of earlier systems to forget, in each study that has them.
            **options: As for `Study.evaluate`.

        Returns:
            Each study's evaluation.
        """
        with self._locked() as members:
            tables = sort_predictions(members, prediction_origins(predictions))

            def prepare(member: Member) -> Callable[[], Evaluation]:
                own, where = tables.of(member)
                gone = systems_to_remove(members, member, as_list(remove) or [])
                study = member.snapshot()
                return prepare_evaluation(study, own, where=where, remove=gone, **options)

            results = members.finish(members.check(prepare))
            return ByTarget(results, (path for own in results.values() for path in own.wrote))

    def label(
        self, *, predictions: File | pd.DataFrame | None = None, **options: Any
    ) -> ByTarget[Any]:
        """Label every text of each target's corpus.

        Args:
            predictions: A table of another system's labels to store, with a column `target`.
            **options: As for `Study.label`. `sample` counts for each target.

        Returns:
            Each study's result.
        """
        if predictions is None:
            with self._open() as members:
                return ask_models(members, Study.label, options)
        column, learn = options.pop("prediction_column", None), options.pop("learn", True)
        origin = table_to_import(predictions, options.values())
        with self._locked() as members:
            tables = sort_predictions(members, [origin])
            writers = members.check(
                lambda own: prepare_import(own.snapshot(), origin, column, learn, tables.of(own)[1])
            )
            return finished(members.finish(writers))

    def find(self, words: str | Sequence[str] | None = None, **options: Any) -> ByTarget[Found]:
        """Search each target's corpus. With a `dimension`, only the targets that have it.

        Args:
            words: The words that a text must have.
            **options: As for `Study.find`.

        Returns:
            Each searched study's matches.
        """
        with self._open() as members:
            chosen = members.with_dimension(options.get("dimension"))
            models = cache(Models)  # by device

            def prepare(member: Member) -> Callable[[], Found]:
                config = member.config
                return prepare_search(
                    config, member.folder, models(config.device), words, **options
                )

            results = chosen.finish(chosen.check(prepare))
            return ByTarget(results, (path for own in results.values() for path in own.wrote))

    def estimate(self, **options: Any) -> Comparison:
        """Estimate each target's shares, and compare the targets on the questions that they share.

        A dimension is shared if several codebooks have its id. The overall label always is.

        Args:
            **options: As for `Study.estimate`. Groups and trends are within each target.

        Returns:
            The shares, each with its target as its `group`, the `differences` between targets,
                and in `targets` each study's own estimates.
        """
        with self._locked() as members:
            return figures.estimate(members, **options)

    def export(self, **options: Any) -> Path:
        """Write one benchmark with a folder for each target, and the figures across them.

        Args:
            **options: As for `Study.export`. An annotator has the same pseudonym in every folder.

        Returns:
            The benchmark's folder. With `replication`, `Study.replicate` checks all of it.
        """
        with self._locked() as members:
            return figures.export(members, **options)

    def status(self) -> ProjectStatus:
        """Report where each study stands. It works while another command is running.

        Returns:
            A row for each target, each study's own status, and the next command.
        """
        with self._open() as members:
            return project_status(members)

    def texts(self) -> pd.DataFrame:
        """Return what `Study.texts` does for every study, with a column `target`."""
        return self._tables(Study.texts)

    def candidates(self) -> pd.DataFrame:
        """Return what `Study.candidates` does for every study, with a column `target`."""
        return self._tables(Study.candidates)

    def answers(self, **options: Any) -> pd.DataFrame:
        """Return what `Study.answers` does with these `options`, with a column `target`."""
        return self._tables(lambda study: study.answers(**options))

    def _tables(self, read: Callable[[Study], pd.DataFrame]) -> pd.DataFrame:
        return joined_tables(Members.open(self._source).check(lambda member: read(member.study)))

    @contextmanager
    def _open(self) -> Iterator[Members]:
        """Yield the studies, and end by marking the results that are out of date."""
        members = Members.open(self._source)
        try:
            with each_warning_once():
                yield members
        finally:
            members.mark_stale_results()

    @contextmanager
    def _locked(self) -> Iterator[Members]:
        """Yield the studies under their locks, for a step that needs a codebook in each."""
        with self._open() as members, members.locked():
            members.check_codebooks()
            yield members
