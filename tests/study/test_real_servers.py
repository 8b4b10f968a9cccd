"""The commands behind real servers: `transformers serve`, and llama.cpp's `llama-server`."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from discovery.config import ModelSettings
from discovery.models.endpoint import SMALL_MODEL
from discovery.models.pool import Models
from discovery.models.protocols import Message, Request, Stop
from discovery.progress import log
from tests.support import llama_cpp
from tests.support.packets import records_of
from tests.support.real_study import TEXTS, check_candidates, write_study
from tests.support.studies import finalized_study

pytestmark = pytest.mark.integration

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextmanager
def serving(command, folder):
    """The address of a server, as soon as it listens."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command, said = [*command, "--host", "127.0.0.1", "--port", str(port)], folder / "server.log"
    quiet = {**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with (
        said.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=quiet) as server,
    ):
        try:
            deadline = time.monotonic() + 300
            while not is_listening(port):
                assert server.poll() is None, said.read_text(errors="replace")
                assert time.monotonic() < deadline
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    pytest.importorskip("uvicorn", reason="needs the extra `integration`")
    command = [Path(sys.executable).with_name("transformers"), "serve", TINY, "--dtype", "float32"]
    with serving(command, tmp_path_factory.mktemp("serve")) as url:
        yield url


@pytest.mark.parametrize("client", ["openai", "litellm"])
def test_discovery_through_transformers_serve(cli, tmp_path, served, monkeypatch, client):
    monkeypatch.setenv("HOSTED_VLLM_API_BASE", served)
    model = {
        "openai": f"name: {TINY}, base_url: '{served}'",
        "litellm": f"name: hosted_vllm/{TINY}",
    }
    config = write_study(tmp_path, f"{{{model[client]}, concurrency: 2, timeout: 300}}")
    result = cli("run", config)
    assert result.code == 0, result.err
    assert "got the plain prompt" in result.err  # it ignores the schema, and the model is weak
    check_candidates(tmp_path)
    # Asked for a side in one word, this model writes a sentence.
    assert "their counts of texts are too low" in result.err


def test_a_model_that_the_real_server_does_not_have_stops_the_run(cli, tmp_path, served):
    result = cli("run", write_study(tmp_path, f"{{name: another, base_url: '{served}'}}"))
    assert result.code == 2
    assert "has no model 'another'" in result.err


@contextmanager
def llama_server(folder, *options):
    command = [llama_cpp.server_program(), "--model", llama_cpp.model_file(SMALL_MODEL)]
    with serving([*command, "--offline", "--no-webui", *options], folder) as url:
        yield url


def served_model(url, more=""):
    return f"{{name: smol, base_url: '{url}', timeout: 600, {more}}}"


@contextmanager
def loading_until_awaited(path):
    """A lease on the model's file holds up a server's loading, until the run says that it waits."""
    fcntl = pytest.importorskip("fcntl")
    if not hasattr(fcntl, "F_SETLEASE"):
        pytest.skip("needs Linux's file leases")

    def release(record):
        if "to load its model" in record.getMessage():
            file.close()
        return True

    with path.open("rb") as file:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # the default signal would end us
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        log.addFilter(release)
        try:
            yield
        finally:
            log.removeFilter(release)


def test_structured_extraction_through_a_llama_server_that_is_still_loading(cli, tmp_path):
    llama_cpp.server_program()
    with loading_until_awaited(llama_cpp.model_file(SMALL_MODEL)), llama_server(tmp_path) as url:
        config = write_study(tmp_path, served_model(url, "structured: true, texts_per_call: 1"))
        result = cli("run", config)
    assert "to load its model" in result.err
    # This model quotes the texts, but in place of a draft it copies the prompt's example.
    assert result.code == 2
    assert "did not draft the dimensions" in result.err
    lines = (tmp_path / "out" / "mentions.jsonl").read_text(encoding="utf-8").splitlines()
    assert any(issue["quote"] for line in lines for issue in json.loads(line)["issues"])


def test_annotation_and_labels_through_llama_server(cli, tmp_path):
    with llama_server(tmp_path) as url:
        settings = f"annotation: {{model: {served_model(url)}}}"
        config, _, folder = finalized_study(tmp_path, texts=TEXTS[4:8], size=2, settings=settings)
        annotated, labelled = cli("annotate", config), cli("label", config)
    assert annotated.code == 0, annotated.err
    assert [record.annotator for record in records_of(folder)] == ["smol"] * 2 * 4
    assert labelled.code == 0, labelled.err
    assert "Model-labelled by smol" in labelled.out
    assert "on 4 rows" in labelled.out


def test_a_text_beyond_llama_servers_context_is_an_overflow(tmp_path):
    request = Request((Message("user", "word " * 1000),), 600)
    with llama_server(tmp_path, "--ctx-size", "512") as url:
        settings = ModelSettings(name="smol", base_url=url)
        with Models().open(settings, tmp_path / "cache.sqlite") as chat:
            [(_, reply)] = chat.complete([request])
    assert reply.stop is Stop.OVERFLOW
