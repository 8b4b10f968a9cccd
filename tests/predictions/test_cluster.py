"""Against a real Dask scheduler and worker processes, on loopback."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import pandas as pd
import pytest

from discovery import InputError
from discovery.models.endpoint import ENTAILMENT_MODEL
from discovery.models.hub import HubName
from discovery.models.local.embedding import DEFAULT_EMBEDDER
from discovery.predictions import cluster
from tests.conftest import ROOT
from tests.support.market import market_corpus, market_study, reads_well
from tests.support.models import fake_models
from tests.support.server import only_server

distributed = pytest.importorskip("distributed")


@contextmanager
def running_cluster(notes, *worker_options):
    """`dask scheduler` and two of `dask worker`. Yields the address."""
    found = notes / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--no-nanny", "--nthreads", "2", "--memory-limit", "0", *worker_options]
    environment = os.environ | {"NOTES": str(notes), "FATAL": "Fatal", "PYTHONPATH": str(ROOT)}
    with ExitStack() as stack:
        log = stack.enter_context((notes / "log").open("w"))
        for words in (["scheduler", "--port", "0"], worker, worker):
            command = [sys.executable, "-m", "dask", *words, *local, "--scheduler-file", found]
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, cwd=notes)
            stack.callback(process.wait)
            stack.callback(process.kill)
        with distributed.Client(scheduler_file=found, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads(found.read_bytes())["address"]


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def address(notes):
    with running_cluster(notes, "--preload", "tests.support.worker_models") as found:
        yield found


def labelled(where, corpus, *, settings="", **options):
    where.mkdir()
    return market_study(where, corpus, settings=settings).api.label(**options).to_frame()


def test_a_remote_models_concurrency_holds_for_the_whole_cluster(tmp_path, monkeypatch, address):
    in_flight, most = set(), []

    def answer(call):
        in_flight.add(threading.get_ident())
        most.append(len(in_flight))
        time.sleep(0.002)
        in_flight.remove(threading.get_ident())
        return "favor"

    with only_server(monkeypatch, answer) as server:
        own = f"annotation: {{model: {{name: test, base_url: '{server.url}', concurrency: 2}}}}"
        table = labelled(
            tmp_path / "a", market_corpus(40), settings=own, sample=20, scheduler=address
        )
    assert (len(table), len(server.calls)) == (40, 1 + 80)  # The model fails a trial of batches.
    assert max(most) <= 2


def test_the_labels_are_those_of_one_process_though_a_worker_dies(
    tmp_path, monkeypatch, address, notes
):
    corpus = market_corpus(120)
    corpus.loc[60:, "text"] = "Fatal. " + corpus["text"]
    here = fake_models(monkeypatch, reads_well)
    spread = labelled(tmp_path / "cluster", corpus, sample=60, scheduler=address)
    assert (here.loads, (notes / "killed").exists()) == (["embedder"], True)
    loads = (notes / "loads").read_text().splitlines()
    assert len(loads) == len(set(loads))
    pd.testing.assert_frame_equal(spread, labelled(tmp_path / "alone", corpus, sample=60))


def test_the_revisions_are_the_workers_and_not_this_machines(tmp_path, monkeypatch, address, notes):
    monkeypatch.setattr(HubName, "commit_here", lambda _: "f" * 40)
    study = market_study(tmp_path, market_corpus(40))
    study.api.label(model="entailment", sample=20, scheduler=address)
    revisions = study.folder.record().revisions
    assert revisions.keys() == {ENTAILMENT_MODEL, DEFAULT_EMBEDDER}
    workers = {f"{line.split()[0]:0>40}" for line in (notes / "loads").read_text().splitlines()}
    assert all(set(commits) <= workers for commits in revisions.values())


def test_an_address_where_no_scheduler_answers_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        silent = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler answers at '{silent}'"):
            labelled(tmp_path / "a", market_corpus(20), scheduler=silent)


@pytest.mark.integration
def test_real_models_give_the_same_labels_wherever_they_run(tmp_path):
    corpus, options = market_corpus(60), {"model": "entailment", "sample": 20}
    alone = labelled(tmp_path / "alone", corpus, **options)
    pd.testing.assert_frame_equal(labelled(tmp_path / "own", corpus, workers=2, **options), alone)
    with running_cluster(tmp_path) as address:
        joined = labelled(tmp_path / "joined", corpus, scheduler=address, **options)
    pd.testing.assert_frame_equal(joined, alone)


@pytest.mark.parametrize(
    ("error", "fix"),
    [
        (RuntimeError("CUDA out of memory. Tried to allocate 2 GiB."), "ran out of memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "ran out of memory"),
        (MemoryError(), "ran out of memory"),
        (ModuleNotFoundError("No module named 'discovery'"), "Install dimension-discovery"),
        (RuntimeError("Error during deserialization of the task graph."), "Install dimension"),
        (RuntimeError("CUDA error: unspecified launch failure"), "workers' logs"),
    ],
)
def test_a_workers_error_gets_the_fix_that_suits_it(error, fix):
    class FailedJob:
        def result(self, timeout):
            raise error

    with pytest.raises(InputError, match=fix):
        cluster._Cluster(None, "auto")._wait(FailedJob())


def test_a_script_without_a_main_guard_can_start_workers(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from discovery.predictions.cluster import open_workers\n"
        "with open_workers(1, None) as workers:\n"
        "    print(workers.room > 0)\n"
        "print(__file__)\n"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, script], env=environment, capture_output=True, text=True, timeout=120
    )
    assert (done.stdout.split(), done.stderr) == (["True", str(script)], "")
