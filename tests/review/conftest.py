import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
import uvicorn

from discovery import Study
from discovery.review.routes import application
from discovery.store.folder import Folder
from tests.support.review import on_server, quick_models, reviewing, run_study, server_answer
from tests.support.server import Server


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    with Server(server_answer) as server:
        yield run_study(tmp_path_factory.mktemp("run"), on_server(server))[0].parent


@pytest.fixture
def study(finished_run, tmp_path):
    config = shutil.copytree(finished_run, tmp_path / "study") / "study.yaml"
    folder = Folder(Study(config).folder)
    return SimpleNamespace(config=config, folder=folder, file=folder.consolidation)


@pytest.fixture
def address(study, monkeypatch):
    """The review of `study`, served from this process."""
    quick_models(monkeypatch)
    with reviewing(Study(study.config)) as review, socket.create_server(("127.0.0.1", 0)) as port:
        app = application(review, "secret", lambda *words: " ".join(words))
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="off"))
        thread = threading.Thread(target=server.run, args=([port],))
        thread.start()
        yield f"http://127.0.0.1:{port.getsockname()[1]}/?token=secret"
        server.should_exit = True
        thread.join()


@pytest.fixture
def start(study):
    """Start `discovery review` on `study`, and return the process and the address it printed."""
    started = []

    def start(port=0):
        arguments = ["review", str(study.config), "--no-open", "--port", str(port)]
        process = subprocess.Popen(
            [sys.executable, "-m", "tests.support.review", *arguments],
            cwd=Path(__file__).parents[2],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return process, process.stdout.readline().strip()

    yield start
    for process in started:
        process.kill()
        process.communicate()
