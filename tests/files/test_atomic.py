"""Windows refuses to rename or delete a file while a scanner holds it. Here that is simulated."""

import errno
import itertools
import shutil
import sys
from pathlib import Path

import pytest

from discovery.errors import InputError
from discovery.files import atomic
from discovery.files.appending import append_lines, whole_lines
from discovery.store.editable import write_keeping_edits
from discovery.store.folder import Folder


@pytest.fixture
def hold(monkeypatch):
    """Make a method of `Path` fail so many times. Return the list of its refusals."""
    monkeypatch.setattr(atomic, "_SECONDS_BETWEEN_TRIES", [0] * 8)

    def refuse(method, times, winerror=32):
        real, refusals = getattr(Path, method), []

        def held(path, *arguments):
            if len(refusals) == times or not path.exists():
                return real(path, *arguments)
            error = PermissionError(errno.EACCES, "Access is denied")
            error.winerror = winerror
            refusals.append(path)
            raise error

        monkeypatch.setattr(Path, method, held)
        return refusals

    return refuse


@pytest.mark.parametrize("winerror", [5, 32])
def test_a_write_waits_for_a_scanner(tmp_path, hold, winerror):
    path = atomic.write_text(tmp_path / "file", "old")
    hold("replace", 3, winerror)
    atomic.write_text(path, "new")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("new", [path])


@pytest.mark.parametrize(("winerror", "tries"), [(32, 9), (None, 1)])
def test_a_lasting_refusal_leaves_the_old_file(tmp_path, hold, winerror, tries):
    path = atomic.write_text(tmp_path / "file", "old")
    refusals = hold("replace", 100, winerror)
    with pytest.raises(InputError, match="Close it in other programs"):
        atomic.write_text(path, "new")
    assert (path.read_text(), list(tmp_path.iterdir()), len(refusals)) == ("old", [path], tries)


def test_an_append_is_kept_though_a_scanner_holds_its_marker(tmp_path, hold):
    append_lines(tmp_path / "store", ["one\n"])
    hold("unlink", 3)
    append_lines(tmp_path / "store", ["two\n"])
    assert list(whole_lines(tmp_path / "store")) == ["one\n", "two\n"]


def test_an_edited_file_is_moved_aside_though_a_scanner_holds_it(tmp_path, hold):
    path = atomic.write_text(tmp_path / "methods.md", "hers")
    refusals = hold("replace", 3)
    write_keeping_edits(Folder(tmp_path), path, "ours")
    assert refusals == [path] * 3
    assert (path.read_text(), (tmp_path / "methods.edited.md").read_text()) == ("ours", "hers")


def _content(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_kill_at_any_line_leaves_the_old_folder_or_the_new(tmp_path, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(atomic, "_exchange", lambda *_: False)
    study, moments = tmp_path / "study", itertools.count()
    old, new = {"a": "old", "b": "old"}, {"b": "new", "c": "new"}
    for name, text in old.items():
        atomic.write_text(study / "labels" / name, text)

    def copy_the_disk(frame, event, _):
        if frame.f_code.co_name != "replacing_folder":
            return None
        shutil.copytree(study, tmp_path / f"killed-{next(moments)}")
        return copy_the_disk

    tracer = sys.gettrace()
    sys.settrace(copy_the_disk)
    try:
        with atomic.replacing_folder(study / "labels") as staging:
            for name, text in new.items():
                (staging / name).write_text(text)
    finally:
        sys.settrace(tracer)

    found = []
    for killed in tmp_path.glob("killed-*"):
        if not can_exchange:
            atomic.finish_replacing(killed)
        found.append(_content(killed / "labels"))
        atomic.remove_unfinished(killed)
        assert (_content(killed / "labels"), list(killed.glob("*.tmp"))) == (found[-1], [])
    assert {frozenset(each.items()) for each in found} == {
        frozenset(old.items()),
        frozenset(new.items()),
    }
    assert (_content(study / "labels"), list(study.iterdir())) == (new, [study / "labels"])


def test_an_error_while_staging_leaves_the_old_folder(tmp_path):
    atomic.write_text(tmp_path / "labels" / "a", "old")
    with pytest.raises(FileNotFoundError), atomic.replacing_folder(tmp_path / "labels") as staging:
        (staging / "missing" / "a").write_text("new")
    assert (_content(tmp_path / "labels"), len(list(tmp_path.iterdir()))) == ({"a": "old"}, 1)
