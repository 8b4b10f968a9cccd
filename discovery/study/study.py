"""`Study`, through which Python programs and the command line run every stage."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, cast, get_args, overload

import pandas as pd

import discovery
from discovery.answers.records import AnnotatorKind
from discovery.answers.rounds import ADJUDICATOR, MAIN_ROUND, Pass
from discovery.candidates.records import Discovery
from discovery.codebook.model import Codebook
from discovery.config import is_project, study_configs
from discovery.editing.session import Review
from discovery.errors import InputError, suggestion
from discovery.estimation.results import Estimates
from discovery.evaluation.results import Evaluation
from discovery.files.stored import read_json
from discovery.files.tables import Tables, origins
from discovery.files.tables.where import Where
from discovery.models.pool import Models
from discovery.names import as_list
from discovery.predictions.file_reader import prediction_origins
from discovery.progress import each_warning_once
from discovery.publishing.benchmark import write_benchmark
from discovery.publishing.replicate import Replication, replicate
from discovery.store.collecting import index_study
from discovery.store.finalizing import Revision
from discovery.store.folder import ConfigSource, File
from discovery.store.model_choice import check_models
from discovery.store.model_use import DryRun
from discovery.store.scored_answers import read_scored_answers
from discovery.store.snapshot import Snapshot, read_without_lock
from discovery.store.stale_marks import mark_stale_results
from discovery.store.waiting_command import remember_if_waiting
from discovery.study.adjudicate import Adjudication, plan_disputes, send_disputes
from discovery.study.annotate import ModelAnswers, annotate
from discovery.study.collect import Collected, accounts_table, collect_options, prepare_collection
from discovery.study.estimate import prepare_estimates
from discovery.study.evaluate import prepare_evaluation
from discovery.study.export import prepare_export
from discovery.study.finalize import finalize, guidelines
from discovery.study.find import Found, prepare_search
from discovery.study.init import NewCorpus, copy_example, write_config
from discovery.study.label import Labelled, label
from discovery.study.results import ResultFrame, candidates_table, texts_table
from discovery.study.run import Run, run
from discovery.study.score import StudyAgreement, score_and_report
from discovery.study.sheets import Sheets, plan_round, send_round
from discovery.study.status import Status, status

_Method = TypeVar("_Method", bound=Callable[..., Any])


def _marks_stale_results(method: _Method) -> _Method:
    """Have a method of `Study` end by marking the pages and folders that are out of date."""

    @wraps(method)
    def marking(study: "Study", *arguments: Any, **options: Any) -> Any:
        try:
            return method(study, *arguments, **options)
        finally:
            mark_stale_results(study._source)

    return cast(_Method, marking)


class _OpensProjects:
    """Lets a project file stand in for a config in `Study(...)`, as it does in every command.

    It is a base class so that `help` and type checkers still see the arguments of `Study`.
    """

    def __new__(cls, config: Any = None, *_: Any, **overrides: Any) -> Self:
        if cls is Study and config is not None and is_project(Path(config)):
            return cast(Self, discovery.Project(config, **overrides))
        return super().__new__(cls)


class Study(_OpensProjects):
    """A study of one target in one corpus. Each command is the method of the same name.

    The config is read again at every call, so an edit takes effect at once. Any problem that you
    can fix raises `InputError`. Progress and warnings go to the `discovery` logger.

    Args:
        config: The study's config file. A project file gives a `Project` instead.
        corpus: A corpus to use in place of the config's.
        model: A discovery model to use in place of the config's.
        seed: A seed to use in place of the config's.
        output: A folder for the study's files, in place of the config's.

    Raises:
        InputError: If the config is missing or invalid.
    """

    def __init__(
        self,
        config: File,
        *,
        corpus: File | None = None,
        model: str | None = None,
        seed: int | None = None,
        output: File | None = None,
    ) -> None:
        self._source = ConfigSource.of(config, corpus=corpus, model=model, seed=seed, output=output)
        self._shared_models: Models | None = None
        self._source.open()

    def __repr__(self) -> str:
        return f"Study({str(self._source.path)!r})"

    @classmethod
    def init(
        cls,
        corpus: File | pd.DataFrame,
        *,
        target: str,
        config: File = "study.yaml",
        text: str | None = None,
        header_row: int | None = None,
        model: str | None = None,
        context: str | Sequence[str] = (),
        weight: str | None = None,
        cluster: str | None = None,
    ) -> Self:
        """Write a commented config for a corpus, and open it.

        Args:
            corpus: A table of texts, or a folder of text files. A DataFrame is saved beside the
                config, because later stages read the corpus again.
            target: What the texts take a stance on, such as "Rent control".
            config: The file to write. It must not exist yet.
            text: The column that holds the texts. By default, it is detected.
            header_row: The row that names the columns, or 0 if there is none. By default, it is
                detected.
            model: The model to write into the config. By default, the local one.
            context: The column, or the columns, with each text's question, title or parent post.
            weight: The column of survey weights.
            cluster: The column that rows share if they are not independent, such as a respondent's.

        Returns:
            The new study.
        """
        new = NewCorpus.open(
            corpus,
            Path(config),
            text=text,
            header_row=header_row,
            model=model,
            context=context,
            weight=weight,
            cluster=cluster,
        )
        return cls(write_config(new, target, Path(config)))

    @classmethod
    def example(cls, folder: File) -> Self:
        """Copy the example study, and open it.

        Args:
            folder: Where to put the example's config, corpus and simulation script.

        Returns:
            The example study.
        """
        return cls(copy_example(Path(folder)))

    @classmethod
    def several(cls, configs: Iterable[File], **overrides: Any) -> list[Self]:
        """Open studies to run one after another. They share their models, so each loads once.

        Args:
            configs: The config file of each study. A project file stands for all of its own.
            **overrides: `corpus`, `model`, `seed` or `output`, as `Study` takes them.

        Returns:
            A study for each config, in the same order.

        Raises:
            InputError: If any config is invalid, or two of them name the same output folder.
        """
        studies = [cls(path, **overrides) for path in study_configs(map(Path, configs))]
        models: dict[str, Models] = {}  # by device
        owners: dict[Path, Path] = {}
        for study in studies:
            path = study._source.path
            config, _ = study._source.open()
            try:
                check_models(config)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            owner = owners.setdefault(config.output.resolve(), path)
            if owner.resolve() != path.resolve():
                raise InputError(
                    f"{owner} and {path} would both write to {config.output}. "
                    "Give each config its own `output`, and leave out --output."
                )
            study._shared_models = models.setdefault(config.device, Models(config.device))
        return studies

    @overload
    def run(
        self,
        *,
        until: Literal["sample"] | None = None,
        retry_failed: bool = False,
        dry_run: Literal[False] = False,
        reply: File | None = None,
        uncovered: bool = False,
    ) -> ResultFrame[Run]: ...
    @overload
    def run(self, *, dry_run: Literal[True], uncovered: bool = False) -> DryRun: ...
    @_marks_stale_results
    def run(
        self,
        *,
        until: Literal["sample"] | None = None,
        retry_failed: bool = False,
        dry_run: bool = False,
        reply: File | None = None,
        uncovered: bool = False,
    ) -> ResultFrame[Run] | DryRun:
        """Sample the corpus, have a model name the issues, and draft candidate dimensions.

        Only the steps whose inputs have changed are run again. The candidates are written to
        `consolidation.yaml`, or beside it if you have edited or finalized that file.

        Args:
            until: "sample" stops once the sample is drawn, before any model loads.
            retry_failed: Ask again wherever the model failed before.
            dry_run: Only estimate what would be sent. Nothing is sent or written.
            reply: With `model: chatbot`, a file that holds the chatbot's answer to the last
                prompt. "-" reads it from stdin.
            uncovered: Look only at the texts that no kept dimension covers. The new candidates go
                to `consolidation.new.yaml`.

        Returns:
            A row for each candidate, best first, or for each text with `until="sample"`. The
                table's `details` hold the sampled texts, the model's usage and the files that
                were written. With `dry_run`, the estimate is returned instead.

        Raises:
            AwaitingReply: With `model: chatbot`, a prompt is waiting to be pasted.
        """
        source = self._source
        config, folder = source.open()
        remembering = remember_if_waiting(
            folder,
            "run",
            corpus=source.corpus,
            model=source.model,
            seed=source.seed,
            uncovered=uncovered,
        )
        with nullcontext() if dry_run or until else remembering:
            return run(
                config,
                folder,
                self._models(),
                until=until,
                retry_failed=retry_failed,
                dry_run=dry_run,
                reply=reply,
                uncovered=uncovered,
            )

    @_marks_stale_results
    def review(self) -> Review:
        """Begin a review of `consolidation.yaml`.

        Returns:
            The session, which `discovery.review.serve` shows in a browser.
        """
        return Review(self._source, self._models(), self.finalize)

    @_marks_stale_results
    def finalize(
        self,
        *,
        accept_top: int | None = None,
        dry_run: bool = False,
        approve: Callable[[Revision], bool] | None = None,
    ) -> Codebook:
        """Freeze the decisions in `consolidation.yaml` as the next codebook, and write guidelines.

        Args:
            accept_top: Keep this many of the first candidates, with no review. Every report says
                that no person chose them.
            dry_run: Only work out the next version. Nothing is written.
            approve: A function that is shown the new version and its effects on the answers that
                are already collected, and returns whether to write it. Without one, the effects
                are logged as warnings.

        Returns:
            The codebook that the decisions amount to. If they have not changed, it is the newest
                existing version.
        """
        config, folder = self._source.open()
        return finalize(config, folder, accept_top=accept_top, dry_run=dry_run, approve=approve)

    @_marks_stale_results
    def guidelines(self) -> list[Path]:
        """Write the newest codebook's guidelines again. A copy that you have edited is set aside.

        Returns:
            The Markdown file and the HTML page.
        """
        config, folder = self._source.open()
        return guidelines(config, folder)

    @_marks_stale_results
    def sheets(
        self,
        annotators: Sequence[str] | None = None,
        *,
        format: str = "xlsx",
        round: str = MAIN_ROUND,
        size: int | None = None,
        per_text: int | None = None,
        layers: Pass | None = None,
        missing: bool = False,
        crowd: int | None = None,
        checks: int | None = None,
        enrich: bool | str = False,
        stratify: str | None = None,
        unit: str | None = None,
    ) -> Sheets:
        """Make one blind packet for each annotator. An existing packet is never overwritten.

        Args:
            annotators: The names of those who are to annotate. Each keeps the same texts
                throughout a round.
            format: "xlsx", "html" or "label-studio".
            round: The round's name. A new round draws fresh texts. A name that starts with "pilot"
                keeps its answers out of the headline figures.
            size: The number of texts in a new round, in place of the config's.
            per_text: Give each text to this many annotators. By default, everyone gets every text.
            layers: "label" or "dimensions" sends that layer by itself, and "both" sends them
                together, which is the default. It is `--pass` on the command line.
            missing: Ask only for the answers that are stale or missing. Without `annotators`,
                everyone in the round is asked.
            crowd: Make this many HTML packets for workers who are not known yet, whatever the
                `format`. The config needs `annotation.crowd`.
            checks: The number of attention checks in a packet. By default, 2 for a crowd and
                otherwise none.
            enrich: A dimension's id or name, to draw more of the texts that the model's labels
                find likely on it. True draws more of those that are likely on any rare dimension,
                that the model is unsure of, or that seem in conflict.
            stratify: A column of the corpus. Its small groups get more of the texts.
            unit: "row" makes a text likelier the more copies and weight it has, for shares of
                rows. By default, "text", unless the config names `corpus.weight`.

        Returns:
            A list of the packets' files. Its `wrote` holds the files that this call wrote, and its
                `packets` say who is asked what.
        """
        with self._locked() as snapshot:
            plan = plan_round(
                snapshot,
                annotators,
                format=format,
                round=round,
                size=size,
                per_text=per_text,
                layers=layers,
                missing=missing,
                crowd=crowd,
                checks=checks,
                enrich=enrich,
                stratify=stratify,
                unit=unit,
            )
            return send_round([plan], snapshot.folder)

    @_marks_stale_results
    def collect(
        self,
        files: Tables,
        *,
        annotator: str | None = None,
        account: str | None = None,
        round: str | None = None,
        codebook: int | None = None,
        na: str | None = None,
        replace: bool = False,
        skip_invalid: bool = False,
        simulated: bool = False,
        missing: str | float | Sequence[str | float] = (),
        where: Where | None = None,
        rulings: bool = False,
        ignore_times: bool = False,
    ) -> ResultFrame[Collected]:
        """Check returned answers, and store the new ones. If any is invalid, nothing is stored.

        Args:
            files: Returned packets, exports of annotation tools or plain tables: one path or
                DataFrame, or several.
            annotator: Who filled in these files, where they do not say so themselves.
            account: Read only this account's work from a tool's export.
            round: The round that a plain table belongs to. A packet knows its own.
            codebook: The codebook version that a plain table was filled in under. By default, the
                newest.
            na: Another mark that stands for N/A (not addressed).
            replace: Let changed or cleared answers replace the earlier ones, which stay on file.
                Without it, the earlier answers stand and each change is logged as a warning.
            skip_invalid: Store the valid answers even if others are invalid.
            simulated: Mark the answers as simulated. Every report then says so.
            missing: One or more codes that mean no answer, such as -99.
            where: Read only the rows that match. It maps each column to a value or to a list of
                values, as in `{"batch": ["1", "2"]}`.
            rulings: Store the answers as rulings on disputed texts, which no agreement figure
                uses.
            ignore_times: Let a browser's download change answers that have later times than its
                own, as when that computer's clock was behind. It needs `replace` too.

        Returns:
            A row for each file, with the number of answers that were expected, read and left out.
                The table's `details` hold the added records, the changed answers and the files
                that were written.

        Raises:
            InputError: If a file cannot be read, or holds invalid answers and `skip_invalid` is
                not set. The message names each place.
        """
        options = collect_options(
            annotator=annotator,
            account=account,
            round=round,
            codebook=codebook,
            na=na,
            simulated=simulated,
            missing=missing,
            where=where,
            rulings=rulings,
            ignore_times=ignore_times,
        )
        with each_warning_once(), self._locked() as snapshot:
            _, store = prepare_collection(
                snapshot,
                index_study(snapshot),
                dict.fromkeys(origins(files)),
                options,
                replace=replace,
                skip_invalid=skip_invalid,
            )
            return accounts_table(store())

    @_marks_stale_results
    def adjudicate(
        self,
        *,
        format: str = "html",
        annotator: str = ADJUDICATOR,
        size: int | None = None,
        label_only: bool = False,
        rounds: Sequence[str] | None = None,
    ) -> Adjudication:
        """Make a packet of the disputes that no ruling has settled, most disputed first.

        The packet shows everyone's answers and notes. Read it back in with `collect`.

        Args:
            format: "html" or "xlsx".
            annotator: The name of the person who rules.
            size: The largest number of texts to put in the packet. By default, all disputed texts.
            label_only: Ask only about the overall label, and not about the dimensions.
            rounds: The rounds to read. By default, all but the pilots.

        Returns:
            The number of disputed texts and the packet's path, which is None if there are none.
        """
        with self._locked() as snapshot:
            plan = plan_disputes(
                snapshot,
                format=format,
                annotator=annotator,
                size=size,
                label_only=label_only,
                rounds=rounds,
            )
            return send_disputes([plan], snapshot.folder)

    @overload
    def annotate(
        self,
        *,
        model: str | None = None,
        round: str | None = None,
        retry_failed: bool = False,
        dry_run: Literal[False] = False,
        reply: File | None = None,
    ) -> ResultFrame[ModelAnswers]: ...
    @overload
    def annotate(
        self, *, model: str | None = None, round: str | None = None, dry_run: Literal[True]
    ) -> DryRun: ...
    @_marks_stale_results
    def annotate(
        self,
        *,
        model: str | None = None,
        round: str | None = None,
        retry_failed: bool = False,
        dry_run: bool = False,
        reply: File | None = None,
    ) -> ResultFrame[ModelAnswers] | DryRun:
        """Have a model answer the codebook's questions, as a preview or as a baseline.

        The answers are stored as model-labelled. They never enter people's agreement.

        Args:
            model: The annotator, such as "entailment" or "provider/name". By default,
                `annotation.model` in the config, or else its hosted model or chatbot, or else
                the local annotator.
            round: The round whose texts to answer, or "sample" for the discovery sample. By
                default, the main round or the only round, and the sample if there is no round.
            retry_failed: Ask again wherever the model failed before.
            dry_run: Only estimate what would be sent. Nothing is sent or written.
            reply: With a chatbot as the model, a file that holds its answer to the last prompt.
                "-" reads it from stdin.

        Returns:
            A row for each of the model's answers. The table's `details` say how often each
                dimension is addressed, and which dimensions overlap. With `dry_run`, the estimate
                is returned instead.
        """
        config, folder = self._source.open()
        remembering = remember_if_waiting(folder, "annotate", model=model, round=round)
        with nullcontext() if dry_run else remembering:
            return annotate(
                config,
                folder,
                self._models(),
                model=model,
                round=round,
                retry_failed=retry_failed,
                dry_run=dry_run,
                reply=reply,
            )

    @_marks_stale_results
    def score(
        self, *, rounds: Sequence[str] | None = None, codebook: int | None = None
    ) -> StudyAgreement:
        """Measure people's agreement and the projection loss, and write the report.

        The report of named rounds or of an earlier codebook goes under `reports/`, so it does not
        replace the study's headline report.

        Args:
            rounds: The rounds to read. By default, all but the pilots.
            codebook: The codebook version to read the answers under. By default, the newest.

        Returns:
            The figures, as `discovery.agreement` gives them, with the report's files in `wrote`.
        """
        with self._locked() as snapshot:
            return score_and_report(read_scored_answers(snapshot, rounds, codebook))

    @_marks_stale_results
    def evaluate(
        self,
        predictions: Tables = (),
        *,
        epsilon: float = 0.15,
        allow_missing: bool = False,
        rounds: Sequence[str] | None = None,
        codebook: int | None = None,
        prediction_column: str | None = None,
        remove: Sequence[str] = (),
    ) -> Evaluation:
        """Score stance models and the model annotator against people, and add them to the report.

        The study keeps each system's predictions, and scores them again with later ones.

        Args:
            predictions: A table of predictions for each system: one path or DataFrame, or several.
            epsilon: The lead that a person may have in the alternative annotator test. The usual
                values are 0.2 for experts, 0.15 for students and 0.1 for crowd workers.
            allow_missing: Score a system even if it has no prediction for some labelled texts.
            rounds: The rounds to read. By default, all but the pilots.
            codebook: The codebook version to read the answers under. By default, the newest.
            prediction_column: The column that holds the predicted label. By default, it is
                detected.
            remove: The names of earlier systems to forget.

        Returns:
            Each system's figures, with the files that were written in `wrote`.
        """
        with self._locked() as snapshot:
            write = prepare_evaluation(
                snapshot,
                prediction_origins(predictions),
                epsilon=epsilon,
                allow_missing=allow_missing,
                rounds=rounds,
                codebook=codebook,
                prediction_column=prediction_column,
                remove=remove,
            )
            return write()

    @_marks_stale_results
    def label(
        self,
        *,
        model: str | None = None,
        predictions: File | pd.DataFrame | None = None,
        prediction_column: str | None = None,
        sample: int | str | None = None,
        learn: bool = True,
        workers: int | None = None,
        scheduler: str | None = None,
        retry_failed: bool = False,
        dry_run: bool = False,
        reply: File | None = None,
    ) -> Labelled | DryRun:
        """Label every text of the corpus, and store the labels in `labels/`.

        A language model reads a random sample of the texts. A classifier learns from its answers,
        from people's and from the codebook, and labels every text.

        Args:
            model: The annotator, such as "entailment" or "provider/name". By default,
                `annotation.model` in the config, or else its hosted model or chatbot, or else
                the local annotator.
            predictions: A table of another system's labels to store, in which case no model runs.
            prediction_column: The column of `predictions` that holds the predicted label. By
                default, it is detected.
            sample: How many texts the language model reads, or "all". By default, 2,000, or 180
                for a chatbot. With 0, no language model is used.
            learn: Learn from people's answers and rulings. Without it, the labels have seen none.
            workers: Run local models in this many processes.
            scheduler: The address of a Dask scheduler, to run local models on its cluster.
            retry_failed: Ask again wherever the model failed before.
            dry_run: Only estimate what would be sent. Nothing is sent or written.
            reply: With a chatbot as the model, a file that holds its answer to the last prompt.
                "-" reads it from stdin.

        Returns:
            The uncorrected counts of each answer. Its `to_frame()` has a row for each row of the
                corpus. With `dry_run`, the estimate is returned instead.
        """
        config, folder = self._source.open()
        remembering = remember_if_waiting(
            folder, "label", model=model, sample=sample, no_learn=not learn or None
        )
        with each_warning_once(), nullcontext() if dry_run else remembering:
            return label(
                config,
                folder,
                model=model,
                predictions=predictions,
                prediction_column=prediction_column,
                sample=sample,
                learn=learn,
                workers=workers,
                scheduler=scheduler,
                retry_failed=retry_failed,
                dry_run=dry_run,
                reply=reply,
            )

    @_marks_stale_results
    def find(
        self,
        words: str | Sequence[str] | None = None,
        *,
        dimension: str | None = None,
        side: str | None = None,
        confirmed: bool = False,
        exact: bool = False,
        limit: int = 10,
    ) -> Found:
        """Search the whole corpus, and write the matches under `found/` as a table and a page.

        It works while another command is running. A count of matches is not a share of the corpus.

        Args:
            words: The words that a text must have, in any letter case. Quotation marks keep a
                phrase together. Texts of like meaning follow, if `label` has kept embeddings.
            dimension: A dimension's id or name. Only texts that address it match: by people's
                answers, or by the model's label where nobody has answered.
            side: "favor", "against" or one answer. Without `dimension`, it is the overall label's.
            confirmed: Only the texts that a ruling or most of their annotators put there. Without
                `dimension` or `side`, those on any dimension.
            exact: Leave out the texts of like meaning, so that no model loads.
            limit: How many texts to return in `hits`.

        Returns:
            The best texts and the counts. Its `to_frame()` has every matching row of the corpus.
        """
        write = prepare_search(
            *self._source.open(),
            self._models(),
            words,
            dimension=dimension,
            side=side,
            confirmed=confirmed,
            exact=exact,
            limit=limit,
        )
        return write()

    @_marks_stale_results
    def estimate(
        self,
        *,
        by: str | Sequence[str] | None = None,
        period: str | None = None,
        dates: str | None = None,
        trend: str | None = None,
        adjust: str | None = None,
        unit: str | None = None,
        rounds: Sequence[str] | None = None,
        drawn_at_random: bool = False,
        forget: bool = False,
    ) -> Estimates:
        """Estimate each answer's share of the corpus, and write `estimates.html`.

        The model's labels are corrected by people's answers on a random sample. With only one of
        the two, the result says what it rests on. The groups and trends of earlier calls stay on
        the page, and are brought up to date.

        Args:
            by: A column of the corpus, or several to cross. The shares are also estimated for each
                group. A column of dates gets trends too.
            period: How to group a `by` column of dates: "day", "week", "month", "quarter" or
                "year", or "none" if they are not dates. By default, the shortest period with
                enough answers.
            dates: How to read dates that are in doubt, such as "day-first" or "month-first". An
                error names the choices when one is needed.
            trend: A column of dates. Each share gets a slope, in the corpus and in each group.
            adjust: A column whose mix is held fixed, in the trends and between the groups.
            unit: "text" for shares of distinct texts, or "row" for shares of rows. By default,
                texts, unless the config names `corpus.weight`.
            rounds: The rounds whose answers correct the labels. By default, all but the pilots.
            drawn_at_random: State that you drew people's texts from the corpus at random yourself.
                Otherwise only the texts that the study drew are used.
            forget: Drop the groups and trends of earlier calls.

        Returns:
            The shares and their intervals, with the files that were written in `wrote`.
        """
        with each_warning_once(), self._locked() as snapshot:
            return prepare_estimates(
                snapshot,
                by=by,
                period=period,
                dates=dates,
                trend=trend,
                adjust=adjust,
                unit=unit,
                rounds=rounds,
                drawn_at_random=drawn_at_random,
                forget=forget,
            ).write()

    @_marks_stale_results
    def export(
        self,
        *,
        text: bool = True,
        rounds: Sequence[str] | None = None,
        codebook: int | None = None,
        replication: bool = False,
        include: Sequence[str] | None = None,
        name_groups: Sequence[str] | None = None,
        omit_splits: Sequence[str] | None = None,
        ids: bool = True,
    ) -> Path:
        """Write the two-layer benchmark: labels, dimensions, votes, codebook and data card.

        Args:
            text: Include the texts. Without them, the annotators also get pseudonyms.
            rounds: The rounds to read. By default, all but the pilots.
            codebook: The codebook version to read the answers under. By default, the newest.
            replication: Add how the study was made, and everything that `replicate` needs. A
                package that an earlier export wrote is kept up to date in any case.
            include: What to add to an export without texts: any of "ids", "reasons", "filters",
                "names", "prompts" and "quotations". The export logs what it holds and leaves out.
            name_groups: The columns whose groups keep their names in an export without texts.
                Other groups get numbers.
            omit_splits: The columns whose estimates stay out of the replication package.
            ids: Include the corpus's own ids. Without texts, only numbers and codes are included,
                unless `include` has "ids".

        Returns:
            The benchmark's folder.
        """
        with each_warning_once(), self._locked() as snapshot:
            publication, bundle = prepare_export(
                snapshot,
                snapshot.folder,
                text=text,
                rounds=rounds,
                codebook=codebook,
                replication=replication,
                include=include,
                name_groups=name_groups,
                omit_splits=omit_splits,
                ids=ids,
            )
            return write_benchmark(publication, bundle)

    @staticmethod
    def replicate(benchmark: File, *, output: File | None = None) -> Replication:
        """Recompute a replication package's figures, and compare them with the published ones.

        It needs no study, corpus or model.

        Args:
            benchmark: The folder that `export(replication=True)` wrote.
            output: Where to write the recomputed figures and their report. By default,
                `outputs/<benchmark>-replicated`.

        Returns:
            The number of figures that were checked, and those that came out differently.
        """
        return replicate(Path(benchmark), Path(output) if output else None)

    @_marks_stale_results
    def status(self) -> Status:
        """Report where the study stands. It works while another command is running.

        Returns:
            A few words on each stage, what each annotator still owes, and the next command.
        """
        config, folder = self._source.open()
        return read_without_lock(config, folder, status)

    @property
    def path(self) -> Path:
        """The study's config file."""
        return self._source.path

    @property
    def folder(self) -> Path:
        """The folder that holds the study's files."""
        _, folder = self._source.open()
        return folder.path

    def texts(self) -> pd.DataFrame:
        """Return the texts of the sample, and then those of the rounds.

        Returns:
            A row for each text, with its `item`, `source_id` and `text`.
        """
        config, folder = self._source.open()
        return texts_table(Snapshot(config, folder).texts.values())

    def candidates(self) -> pd.DataFrame:
        """Return the candidate dimensions that the last run found.

        Returns:
            A row for each candidate, best first.

        Raises:
            InputError: If the study has not been run yet.
        """
        _, folder = self._source.open()
        if not folder.candidates.exists():
            raise InputError(f"{folder.candidates}: is not there yet. Run the study first.")
        return candidates_table(read_json(folder.candidates, Discovery))

    def codebook(self, version: int | None = None) -> Codebook:
        """Return a frozen codebook.

        Args:
            version: The version's number, counted from 1. By default, the newest.

        Returns:
            The codebook, with its `label` and `dimensions`.

        Raises:
            InputError: If the study has no such version.
        """
        config, folder = self._source.open()
        return Snapshot(config, folder).codebook(version)

    def answers(
        self,
        *,
        rounds: Sequence[str] | None = None,
        codebook: int | None = None,
        kind: AnnotatorKind = "person",
    ) -> pd.DataFrame:
        """Return the answers that count under a codebook, without those of excluded annotators.

        Args:
            rounds: The rounds to read. By default, all but the pilots. Rulings belong to no round,
                so all of them are returned.
            codebook: The codebook version to read the answers under. By default, the newest.
            kind: "person" for people's independent answers, "model" for model labels, "ruling"
                for adjudicators' rulings, or "check" for answers to attention checks.

        Returns:
            A row for each answer, with its `item`, `annotator`, `question`, `answer` and `round`,
                and whether it is `derived` from merged dimensions. A ruling has `item`,
                `question`, `answer` and `reason`.

        Raises:
            InputError: If there is no such kind, round or codebook version.
        """
        kinds = get_args(AnnotatorKind)
        if kind not in kinds:
            fix = suggestion(str(kind), kinds)
            raise InputError(f"`kind`: {kind!r} is not a kind of answer. {fix}")

        def read(snapshot: Snapshot) -> pd.DataFrame:
            if kind == "ruling":
                return snapshot.rulings(codebook)
            return snapshot.answers(as_list(rounds), codebook, kind).frame

        config, folder = self._source.open()
        return read_without_lock(config, folder, read)

    def _models(self) -> Models:
        return self._shared_models or Models(self._source.open()[0].device)

    def _locked(self) -> AbstractContextManager[Snapshot]:
        return Snapshot.locked(*self._source.open())
