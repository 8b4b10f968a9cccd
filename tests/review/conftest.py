import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import uvicorn
from playwright.sync_api import expect

from discovery import Study
from discovery.review.routes import application
from discovery.store.folder import Folder
from tests.support.review import on_server, quick_models, run_study, server_answer
from tests.support.server import Server

expect.set_options(timeout=30_000)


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
def served():
    """Serve a review, or a project's reviews, from this process, and return the address."""

    @contextmanager
    def serving(review):
        with socket.create_server(("127.0.0.1", 0)) as port:
            app = application(review, "secret", lambda *words: " ".join(words))
            server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="off"))
            thread = threading.Thread(target=server.run, args=([port],))
            thread.start()
            yield f"http://127.0.0.1:{port.getsockname()[1]}/?token=secret"
            server.should_exit = True
            thread.join()
        for session in review.values() if isinstance(review, dict) else [review]:
            session.close(None)

    with ExitStack() as servers:
        yield lambda review: servers.enter_context(serving(review))


@pytest.fixture
def address(study, monkeypatch, served):
    """The review of `study`."""
    quick_models(monkeypatch)
    return served(Study(study.config).review())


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


@pytest.fixture
def tab(browser):
    """Opens an address in a new tab. A script's error, or a request elsewhere, fails the test."""
    context, wrong = browser.new_context(viewport={"width": 820, "height": 1100}), []
    context.on("weberror", lambda error: wrong.append(error.error))
    context.on("request", lambda r: urlsplit(r.url).hostname == "127.0.0.1" or wrong.append(r.url))

    def tab(address):
        page = context.new_page()
        page.goto(address)
        page.wait_for_selector("main")
        return page

    yield tab
    context.close()
    assert not wrong
