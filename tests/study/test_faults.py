"""Whatever goes wrong around a command, it says so and the study stays as it was."""

import errno
import os
import subprocess
import sys

import pytest

from discovery.store import folder as folder_module
from tests.support.annotated import annotated_study, weighing_answers
from tests.support.models import fake_models
from tests.support.studies import edit, write_csv

COMMANDS = [
    ["run", "--seed", "5"],
    ["finalize"],
    ["guidelines"],
    ["sheets", "--annotators", "dee"],
    ["collect", "late.csv"],
    ["annotate"],
    ["score"],
    ["evaluate", "late.csv", "--allow-missing"],
    ["export"],
]
every_command = pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A study in which each command has something to write."""
    monkeypatch.chdir(tmp_path)
    fake_models(monkeypatch)
    path, _, folder = annotated_study(tmp_path, weighing_answers(8))
    edit(folder.consolidation, '"Noise"', '"Din"')
    folder.guidelines.unlink()
    write_csv("late.csv", ["id", "annotator", "label"], [["p0", "dee", "favor"]])
    return path, folder


def contents(folder):
    files = (p for p in folder.path.rglob("*") if p.is_file())
    return {p: p.read_bytes() for p in files if not p.name.startswith((".lock", "cache."))}


def assert_harmless(cli, study, command, code, message):
    path, folder = study
    before = contents(folder)
    result = cli(command[0], path, *command[1:])
    assert result.code == code
    assert message in result.err
    assert contents(folder) == before


@every_command
@pytest.mark.parametrize(
    ("fault", "code", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 2, "Free some space"),
        (KeyboardInterrupt(), 130, "Interrupted. Finished work is kept"),
    ],
    ids=["full disk", "ctrl-c"],
)
def test_a_write_that_is_stopped(cli, study, monkeypatch, command, fault, code, message):
    def stop(_):
        raise fault

    monkeypatch.setattr(os, "fsync", stop)
    assert_harmless(cli, study, command, code, message)


@pytest.mark.parametrize("command", [*COMMANDS, ["status"]], ids=lambda command: command[0])
def test_a_study_from_a_newer_release(cli, study, command):
    edit(study[1].run, '"format": 1', '"format": 2')
    assert_harmless(cli, study, command, 2, "from a newer release")


def test_another_command_on_the_study(cli, study, monkeypatch):
    monkeypatch.setattr(folder_module, "SECONDS_TO_WAIT", 0.01)
    holder = "import filelock, sys; (lock := filelock.FileLock(sys.argv[1])).acquire(); input('x')"
    arguments = [sys.executable, "-c", holder, study[1].path / ".lock"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.read(1)
        for command in COMMANDS:
            assert_harmless(cli, study, command, 2, "another discovery command is working")
        other.communicate(b"\n")


def test_an_output_folder_that_cannot_be_made(cli, study):
    result = cli("run", study[0], "--output", study[0] / "below-a-file")
    assert result.code == 2
    assert "choose a folder that you may write to" in result.err
