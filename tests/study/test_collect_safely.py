"""`collect` in real processes, killed and raced."""

import subprocess
import sys

import pytest

from tests.support.packets import QUESTIONS, opinion, records_of, write_rows
from tests.support.studies import finalized_study

# The real command, made to wait when its lines are in the store but not yet declared finished.
PAUSED = """
import os, sys
from discovery.cli.app import main
store = os.stat(os.path.join(os.path.dirname(sys.argv[2]), "out", "annotations.jsonl"))
def wait(descriptor):
    if os.path.samestat(os.fstat(descriptor), store):
        print("writing", flush=True)
        sys.stdin.readline()
os.fsync = wait
main(sys.argv[1:])
"""


@pytest.fixture
def study(tmp_path):
    path, api, folder = finalized_study(tmp_path)
    tables = {}
    for name in ("ana", "ben", "cai"):
        rows = [
            {"item": item, "annotator": name} | {q: opinion(name, item, q) for q in QUESTIONS}
            for item in folder.texts()
        ]
        tables[name] = write_rows(tmp_path / f"{name}.csv", rows)
    api.collect([tables["ana"]])
    return path, folder, tables


def start(config, table):
    command = [sys.executable, "-c", PAUSED, "collect", config, table]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, **pipes)


def test_a_killed_collect_stores_nothing_and_frees_the_lock(study, cli):
    path, folder, tables = study
    before = folder.annotations.read_bytes()
    with start(path, tables["ben"]) as process:
        assert process.stdout.readline() == "writing\n"
        process.kill()
    assert len(records_of(folder)) == 48
    assert cli("collect", path, tables["ben"]).code == 0
    assert len(records_of(folder)) == 96
    assert folder.annotations.read_bytes().startswith(before)


def test_collects_at_once_neither_lose_nor_double_an_answer(study, cli, monkeypatch):
    monkeypatch.setattr("discovery.store.folder.SECONDS_TO_WAIT", 0.1)
    path, folder, tables = study
    with start(path, tables["ben"]) as first:
        assert first.stdout.readline() == "writing\n"
        second = cli("collect", path, tables["cai"])
        assert second.code == 2
        assert "another discovery command is working" in second.err
        first.communicate("\n")
    assert first.returncode == 0
    racers = [start(path, tables[name]) for name in ("cai", "cai")]
    for racer in racers:
        racer.stdin.write("\n")
        racer.stdin.flush()
    for racer in racers:
        racer.communicate()
    assert [racer.returncode for racer in racers] == [0, 0]
    cells = [(r.annotator, r.item, r.question) for r in records_of(folder)]
    assert len(cells) == len(set(cells)) == 144
