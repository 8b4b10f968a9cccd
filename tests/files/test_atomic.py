"""Windows refuses to rename or delete a file while a scanner holds it. Here that is simulated."""

import errno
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
