"""The commands on real models: in this process, and behind a real `transformers serve`."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from discovery.corpus.texts import item_id
from discovery.models.endpoint import ENTAILMENT_MODEL, SMALL_MODEL
from discovery.models.local.embedding import DEFAULT_EMBEDDER
from tests.support.packets import records_of
from tests.support.studies import finalized_study, write_csv

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Model-written.
TEXTS = [
    "The night market is so loud that my children cannot sleep. Close it.",
    "Music until two in the morning is too much noise for a residential street.",
    "I love the night market: my shop has twice the customers it used to.",
    "Local businesses earn far more on market nights, and they hire more staff.",
    "Every Sunday morning the square is covered in rubbish from the stalls.",
    "Food wrappers and bottles fill the gutters after each market.",
    "The noise from the generators keeps the whole block awake.",
    "Shouting and loud speakers every weekend: we need some quiet.",
    "Nobody clears the waste, and the bins overflow for days.",
    "The stalls leave piles of trash and plastic waste behind.",
    "It gives small businesses a cheap way to find customers.",
    "The market is good for local business and brings jobs.",
]


def write_study(where, model):
    write_csv(where / "corpus.csv", ["text"], [[text] for text in TEXTS])
    settings = f"target: The night market\ncorpus: corpus.csv\ncandidates: 3\nmodel: {model}\n"
    (where / "study.yaml").write_text(settings + "output: out\n", encoding="utf-8")
    return where / "study.yaml"


def check_candidates(where):
    found = json.loads((where / "out" / "candidates.json").read_text(encoding="utf-8"))
    assert found["texts"]["used"] >= 9
    assert len({candidate["name"] for candidate in found["candidates"]}) >= 2
    assert all(c["items"] and c["favor"] != c["against"] for c in found["candidates"])
    assert json.loads((where / "out" / "run.json").read_bytes())["tokens"]["output"] > 0


@pytest.mark.integration
def test_the_default_model_writes_poles_and_tells_the_sides(cli, tmp_path):
    result = cli("run", write_study(tmp_path, "local"))
    assert result.code == 0, result.err
    found = json.loads((tmp_path / "out" / "candidates.json").read_bytes())["candidates"]
    assert not any("template" in note for candidate in found for note in candidate["notes"])
    for text, side in (TEXTS[1], "against_items"), (TEXTS[3], "favor_items"):
        assert any(item_id(text) in candidate[side] for candidate in found)


def test_the_small_model_finds_candidates(cli, tmp_path):
    config = write_study(tmp_path, "local/small")
    result = cli("run", config)
    assert result.code == 0, result.err
    check_candidates(tmp_path)
    assert "noise" in (tmp_path / "out" / "mentions.jsonl").read_text(encoding="utf-8").lower()
    revisions = json.loads((tmp_path / "out" / "run.json").read_bytes())["revisions"]
    assert revisions.keys() == {SMALL_MODEL, ENTAILMENT_MODEL, DEFAULT_EMBEDDER}
    assert all(len(commit) == 40 for [commit] in revisions.values())
    assert cli("finalize", config, "--accept-top", "2").code == 0


@pytest.mark.parametrize(
    "model", ["local/small", pytest.param("local", marks=pytest.mark.integration)]
)
def test_the_default_annotator_reads_plain_cases(cli, tmp_path, model):
    loud, trade, long = TEXTS[0], TEXTS[2], "The market again. " * 130 + TEXTS[1]
    config, _, folder = finalized_study(
        tmp_path, texts=[loud, trade, long], settings=f"model: {model}"
    )
    result = cli("annotate", config)
    assert result.code == 0, result.err
    texts = folder.texts()
    said = {(texts[r.item].text, r.question): r.response for r in records_of(folder)}
    assert [said[loud, q] for q in ("label", "noise")] == ["against", "against"]
    assert [said[trade, q] for q in ("label", "trade")] == ["favor", "favor"]
    assert (
        said[long, "noise"] == "against"
    )  # past the 512 tokens that the small model reads at once


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The address of a real server."""
    pytest.importorskip("uvicorn", reason="needs the extra `integration`")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    command = [program, "serve", SMALL, "--host", "127.0.0.1", "--port", str(port)]
    log = tmp_path_factory.mktemp("serve") / "log.txt"
    quiet = {**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [*command, "--dtype", "float32"], stdout=output, stderr=output, env=quiet
        ) as server,
    ):
        try:
            deadline = time.monotonic() + 300
            while not is_listening(port):
                assert server.poll() is None, log.read_text(errors="replace")
                assert time.monotonic() < deadline
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.integration
@pytest.mark.parametrize("client", ["openai", "litellm"])
def test_discovery_through_transformers_serve(cli, tmp_path, served, monkeypatch, client):
    monkeypatch.setenv("HOSTED_VLLM_API_BASE", served)
    model = {
        "openai": f"name: {SMALL}, base_url: '{served}'",
        "litellm": f"name: hosted_vllm/{SMALL}",
    }
    config = write_study(tmp_path, f"{{{model[client]}, concurrency: 2, timeout: 300}}")
    result = cli("run", config)
    assert result.code == 0, result.err
    assert "got the plain prompt" in result.err  # it ignores the schema, and the model is weak
    check_candidates(tmp_path)


@pytest.mark.integration
def test_a_model_that_the_real_server_does_not_have_stops_the_run(cli, tmp_path, served):
    result = cli("run", write_study(tmp_path, f"{{name: another, base_url: '{served}'}}"))
    assert result.code == 2
    assert "has no model 'another'" in result.err
