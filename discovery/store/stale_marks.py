"""Marking the pages and folders on disk whose inputs have changed since they were written."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import filelock

from discovery.errors import InputError
from discovery.files.atomic import remove_file, write_bytes, write_text
from discovery.store import results
from discovery.store.finder import search_inputs
from discovery.store.folder import BENCHMARK, BENCHMARK_NO_TEXT, ConfigSource, Folder
from discovery.store.matches import FOUND, FOUND_PAGE, FOUND_RECORD
from discovery.store.project_results import project_results, projects_of
from discovery.store.snapshot import Snapshot

_NOTICE = (
    "{} out of date: the study's answers, codebook, labels or corpus have changed since. Do not "
    "cite or publish these figures. Run `discovery {}` again."
)
_BANNER = (
    '<p id="out-of-date" role="alert" style="position: sticky; top: 0; z-index: 9; margin: 0; '
    "padding: .6rem 1rem; font-weight: 600; color: #1d2430; background: #fff6df; "
    'border: 3px solid #d69a00">{}</p>'
)
_BODY = re.compile(rb'(<body\b[^>]*>)(<p id="out-of-date".*?</p>)?')


def mark_stale_results(source: ConfigSource) -> None:
    """Mark each stale result of a study, and take the mark off those that are current again.

    It never waits and never fails. A study that is read-only, damaged or in use by another command
    is left as it is.
    """
    with suppress(InputError, OSError, filelock.Timeout):
        config, folder = source.open()
        if not any(map(Path.exists, [folder.annotations, folder.estimates, folder.path / FOUND])):
            return
        with _lock_of(folder).acquire(timeout=0):
            _mark_all(Snapshot(config, folder))


def mark_stale_project_results(project: Folder, studies: Sequence[Snapshot]) -> None:
    """Do what `mark_stale_results` does, for the results of a `project` with these `studies`."""
    with suppress(InputError, OSError, filelock.Timeout), ExitStack() as locks:
        if stored := project_results(project):
            for study in studies:
                if study.folder.path.exists():
                    locks.enter_context(_lock_of(study.folder).acquire(timeout=0))
            for path, result in stored.items():
                _mark(path, result.command, not result.is_current(project, studies))


def _lock_of(folder: Folder) -> filelock.BaseFileLock:
    return filelock.FileLock(folder.path.resolve() / ".lock", is_singleton=True)


def _mark_all(snapshot: Snapshot) -> None:
    folder = snapshot.folder
    if stored := results.read_estimates(folder.estimates):
        is_stale = not results.estimates_are_current(snapshot, stored)
        _mark(folder.estimates_page, "estimate", is_stale)
    if folder.report.exists():
        _mark(folder.report, "score", results.report_is_stale(snapshot))
    stale = results.stale_exports(snapshot)
    for bundle in folder.path / BENCHMARK, folder.path / BENCHMARK_NO_TEXT:
        _mark_folder(bundle, "export", any(path.is_relative_to(bundle) for path in stale))
    for path, is_stale in results.scoped_results(snapshot).items():
        _mark(path, "export" if path.is_dir() else "score", is_stale)
    for record in folder.path.glob(f"{FOUND}/*/{FOUND_RECORD}"):
        is_stale = search_inputs(snapshot).encode() not in record.read_bytes()
        _mark_page(record.with_name(FOUND_PAGE), "find", is_stale)
        _mark_folder(record.parent, "find", is_stale)
    for project in map(Folder, projects_of(folder)):
        for path, result in project_results(project).items():
            if not result.matches(project, snapshot):
                _mark(path, result.command, is_stale=True)


def _mark(result: Path, command: str, is_stale: bool) -> None:
    """Mark a folder, or a page and the folder of the same name that holds its tables."""
    if result.suffix == ".html":
        _mark_page(result, command, is_stale)
        result = result.with_suffix("")
    _mark_folder(result, command, is_stale)


def _mark_page(page: Path, command: str, is_stale: bool) -> None:
    if page.exists():
        notice = re.sub("`(.*)`", r"<code>\1</code>", _NOTICE.format("This page is", command))
        banner = _BANNER.format(notice).encode() if is_stale else b""
        write_bytes(page, _BODY.sub(lambda body: body[1] + banner, page.read_bytes(), count=1))


def _mark_folder(folder: Path, command: str, is_stale: bool) -> None:
    notice = folder / results.STALE_NOTICE
    if is_stale and folder.is_dir():
        write_text(notice, _NOTICE.format("The files in this folder are", command) + "\n")
    elif notice.exists():
        remove_file(notice)
