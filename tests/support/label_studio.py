"""A real Label Studio, in an environment of its own, on loopback and with telemetry off."""

import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

REQUIREMENT = "label-studio==1.23.*"
ENVIRONMENT = Path(__file__).parents[2] / "outputs" / ".label-studio"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
NO_TELEMETRY = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}
SECONDS_TO_START = 400


def install():
    finished = ENVIRONMENT / "installed"
    if not finished.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
        subprocess.run([PROGRAMS / "python", "-m", "pip", "install", "-q", REQUIREMENT], check=True)
        finished.touch()


@contextmanager
def serve(data):
    """Yield the address of a new server that keeps its files in `data`."""
    install()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [PROGRAMS / "label-studio", "start", "--no-browser", "--data-dir", data]
    command += ["--internal-host", "127.0.0.1", "--port", str(port)]
    command += ["--username", "researcher@example.org", "--password", secrets.token_hex(8)]
    settings = {"LABEL_STUDIO_BASE_DATA_DIR": str(data), "XDG_CONFIG_HOME": str(data)}
    log = data / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            command, env=os.environ | NO_TELEMETRY | settings, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + SECONDS_TO_START
        while not _listens(port):
            assert server.poll() is None, log.read_text(errors="replace")
            assert time.monotonic() < deadline, "Label Studio did not start in time"
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
