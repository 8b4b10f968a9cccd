import gc
import shutil
import signal
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from matplotlib.figure import Figure

from discovery.cli.app import main

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and the tests that send one would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)
# With torch and litellm loaded, collecting as often as Python does by default is slow.
gc.set_threshold(50_000)

ROOT = Path(__file__).parent.parent


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(scope="session")
def shared():
    """The public data sets, which may not be committed."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="module", autouse=True)
def _blank_plots(request):
    """Build every plot, but render it only in a module marked `plots`, since that is slow."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        if not request.node.get_closest_marker("plots"):
            monkeypatch.setattr(Figure, "savefig", lambda _, file, **__: file.write(b"<svg></svg>"))
        yield


@pytest.fixture
def cli(capsys):
    """Run `discovery` in this process: `cli("status", config)`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def browser():
    """Real Chromium, through Playwright."""
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking", "--disable-quic"]
        )
