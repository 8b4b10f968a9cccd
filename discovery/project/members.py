"""The studies of an open project, and how a step is taken in all of them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

from discovery.codebook.model import question_names
from discovery.config import Config, is_project, load_project
from discovery.errors import InputError, listing
from discovery.files.tables.cells import value_key
from discovery.names import fold
from discovery.packets.sorting import TargetNames
from discovery.progress import log, logging_about
from discovery.store.folder import BENCHMARK, BENCHMARK_NO_TEXT, ConfigSource, Folder
from discovery.store.snapshot import Snapshot
from discovery.store.stale_marks import mark_stale_project_results, mark_stale_results
from discovery.study.study import Study

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Member:
    """One study of a project, with its config as it was when the project was opened."""

    study: Study
    source: ConfigSource
    config: Config
    folder: Folder

    @property
    def target(self) -> str:
        """The study's target, by which the project knows it."""
        return self.config.target

    def snapshot(self) -> Snapshot:
        """Return the study as it is now."""
        return Snapshot(self.config, self.folder)

    @property
    def filters(self) -> dict[str, set[str]]:
        """The `value_key` of each value that `corpus.where` keeps, by its case-folded column."""
        where = self.config.corpus.where
        return {fold(column): set(map(value_key, values)) for column, values in where.items()}


@dataclass(frozen=True)
class Members:
    """A project's own `folder`, and its `studies` in the order of its file."""

    folder: Folder
    studies: list[Member]

    @classmethod
    def open(cls, source: ConfigSource) -> Self:
        """Read the project file of `source` and its configs, as they are now.

        Raises:
            InputError: If one is invalid, or two studies have the same target or folder.
        """
        if not is_project(source.path):
            raise InputError(
                f"{source.path}: has no list of `studies`, so it is no project file. If it is one "
                "study's config, open it with `Study`."
            )
        project = load_project(source.path)
        studies = Study.several(
            project.studies, corpus=source.corpus, model=source.model, seed=source.seed
        )
        sources = [replace(source, path=path, output=None) for path in project.studies]
        members = [
            Member(study, own, *own.open()) for study, own in zip(studies, sources, strict=True)
        ]
        opened = cls(Folder(source.output or project.output), members)
        _check_distinct(
            {member: member.target for member in members}, "Give each its own `target`."
        )
        opened._check_folder(source.path)
        return opened

    def snapshots(self) -> list[Snapshot]:
        """Return each study as it is now."""
        return [member.snapshot() for member in self.studies]

    def target_names(self) -> TargetNames:
        """Return how a table can name the targets: as the configs, codebooks or corpora do.

        A name that several studies answer to stands only for the one whose target it is.
        """
        columns = ["target"]
        for column in dict.fromkeys(name for member in self.studies for name in member.filters):
            kept = [member.filters.get(column, set()) for member in self.studies]
            tells_apart = all(kept) and sum(map(len, kept)) == len(set().union(*kept))
            if tells_apart or column == "topic":
                columns.append(column)
        holders = defaultdict(set)
        for member in self.studies:
            names = {value_key(book.target) for book in member.snapshot().codebooks}
            for name in names.union(*(member.filters.get(column, ()) for column in columns)):
                holders[name].add(member.target)
        targets = {name: own.pop() for name, own in holders.items() if len(own) == 1}
        return TargetNames(columns, targets | {value_key(m.target): m.target for m in self.studies})

    def with_dimension(self, name: str | None) -> Self:
        """Return the studies that have the dimension with this id or `name`, or all if none has."""

        def has(member: Member) -> bool:
            books = member.snapshot().codebooks[-1:]
            known = [own for book in books for pair in question_names(book).items() for own in pair]
            return fold(name or "") in map(fold, known)

        holders = list(filter(has, self.studies))
        if holders and (others := [own.target for own in self.studies if own not in holders]):
            log.info("Left out, since their codebooks do not have %r: %s.", name, listing(others))
        return replace(self, studies=holders or self.studies)

    def check(self, prepare: Callable[[Member], T]) -> dict[str, T]:
        """Return what `prepare`, which writes nothing, makes of each study, by target.

        Raises:
            InputError: If any study cannot take the step. It names every one that cannot.
        """
        prepared, refusing = {}, defaultdict(list)
        for member in self.studies:
            try:
                with logging_about(member.target):
                    prepared[member.target] = prepare(member)
            except InputError as error:
                refusing[str(error).removeprefix(f"{member.folder.path}: ")].append(member)
        if not refusing:
            return prepared
        problems = [f"{self._named(members)}: {message}" for message, members in refusing.items()]
        raise InputError(f"{InputError.together(problems)}\nNo study was changed.")

    def each(self, step: Callable[[Member], T]) -> dict[str, T]:
        """Take a `step` in one study after another, and return its results by target.

        Raises:
            InputError: If a study fails all the same. Those before it have finished the step.
        """
        results: dict[str, T] = {}
        for member in self.studies:
            try:
                with logging_about(member.target):
                    results[member.target] = step(member)
            except InputError as error:
                kept = f"\nThe step is finished in {listing(results)}, and that work is kept."
                raise InputError(
                    f"{self._named([member])}: {error}{kept if results else ''}"
                ) from None
        return results

    def finish(self, writers: Mapping[str, Callable[[], T]]) -> dict[str, T]:
        """Call the `writers` that `check` has returned, as `each` takes a step."""
        return self.each(lambda member: writers[member.target]())

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold every study's lock. The project's own folder is written only under all of them."""
        with ExitStack() as locks:
            self.check(lambda own: locks.enter_context(Snapshot.locked(own.config, own.folder)))
            yield

    def check_codebooks(self) -> None:
        """Raise `InputError` unless each study has a codebook, on a target of its own."""
        books = self.check(lambda member: member.snapshot().codebook())
        targets = {member: books[member.target].target for member in self.studies}
        _check_distinct(targets, "Run `discovery finalize`, so that each codebook has its own.")

    def mark_stale_results(self) -> None:
        """Mark the results that are out of date, in each study and in the project."""
        for member in self.studies:
            mark_stale_results(member.source)
        mark_stale_project_results(self.folder, self.snapshots())

    def _named(self, members: list[Member]) -> str:
        if len(members) == len(self.studies) > 1:
            return "Every study"
        return ", ".join(f"{member.target} ({member.source.path})" for member in members)

    def _check_folder(self, path: Path) -> None:
        """Refuse a folder in which the project would write over a study's files."""
        own = self.folder
        replaced = [own.path / name for name in ("report", "reports", BENCHMARK, BENCHMARK_NO_TEXT)]
        replaced += [own.estimates, own.rounds, own.adjudication]
        fix = "Give the project a folder of its own, with `output` or --output."
        for member in self.studies:
            folder = member.folder.path.resolve()
            is_inside = any(folder.is_relative_to(other.resolve()) for other in replaced)
            if is_inside or folder == own.path.resolve():
                raise InputError(
                    f"{path} and {member.source.path} would both write to {folder}. {fix}"
                )
        if own.sample.exists():
            raise InputError(f"{own.path}: is a study's folder. {fix}")


def _check_distinct(targets: dict[Member, str], fix: str) -> None:
    first_with: dict[str, Member] = {}
    for member, target in targets.items():
        if (first := first_with.setdefault(fold(target), member)) is not member:
            raise InputError(
                f"{first.source.path} and {member.source.path} are both about {target!r}, and a "
                f"project tells its studies apart by their targets. {fix}"
            )
