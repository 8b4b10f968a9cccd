"""Pins and recorded revisions, through the real hub client against a hub on loopback."""

import json
import logging
import re
from pathlib import Path

import pytest
from huggingface_hub import constants, hf_hub_download

from discovery.config import ModelSettings
from discovery.errors import InputError
from discovery.models.endpoint import DEFAULT_MODEL, ENTAILMENT_MODEL, SMALL_MODEL, resolve
from discovery.models.hub import PINNED, HubName
from discovery.models.local.embedding import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER, full_name
from discovery.models.local.loading import load_pretrained
from discovery.store.folder import Folder
from discovery.store.model_use import note_revisions
from tests.support.server import Response, only_server

OLD, NEW, PIN = "a" * 40, "b" * 40, PINNED[SMALL_MODEL]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Every model has the commits in `hub.commits`, the last of which is `main`."""

    def answer(call):
        asked = re.search(r"/(revision|tree|resolve)/(\w+)", call.path)
        kind, revision = asked.groups() if asked else ("revision", "main")
        commit = server.commits[-1] if revision == "main" else revision
        if commit not in server.commits:
            return Response({"error": "Invalid rev id"}, 404, {"X-Error-Code": "RevisionNotFound"})
        if kind == "revision":
            return Response({"id": "some/model", "sha": commit})
        if kind == "tree":
            return Response([{"type": "file", "path": "config.json", "size": 40, "oid": commit}])
        if server.gated:
            return Response({"error": "Access is restricted."}, 401, {"X-Error-Code": "GatedRepo"})
        return Response(commit, headers={"X-Repo-Commit": commit, "ETag": f'"{commit}"'})

    with only_server(monkeypatch, answer) as server:
        server.commits, server.gated = [OLD, NEW], False
        address = f"http://{server.host}"
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_OFFLINE": False,
        }.items():
            monkeypatch.setattr(constants, name, value)
        yield server


def loaded(written):
    """The commit whose file was read."""

    def load(name, **where):
        return Path(hf_hub_download(name, "config.json", **where)).read_text()

    commit = load_pretrained(load, written, "model")
    assert HubName.read(written).commit_here() == commit
    return commit


def test_every_default_is_pinned():
    embedders = DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
    assert PINNED.keys() == {DEFAULT_MODEL, SMALL_MODEL, ENTAILMENT_MODEL, *embedders}


def test_a_pin_is_read_though_main_has_moved(hub):
    hub.commits = [OLD, PIN, NEW]
    assert [*map(loaded, [SMALL_MODEL, f"some/model@{OLD}", "some/model"])] == [PIN, OLD, NEW]


def test_the_hub_is_asked_only_for_a_model_that_is_not_here(hub):
    first = loaded("some/model")
    hub.commits.append("c" * 40)
    hub.calls.clear()
    assert (loaded("some/model"), hub.calls) == (first, [])


def test_on_a_mirror_with_only_main_our_pin_gives_way_and_hers_does_not(hub, caplog):
    hub.commits = [NEW]
    assert loaded(SMALL_MODEL) == NEW
    [warning] = [r.getMessage() for r in caplog.records if r.levelno == logging.WARNING]
    assert NEW in warning
    with pytest.raises(InputError, match="Check the name and the commit in `model`"):
        loaded(f"{SMALL_MODEL}@{PIN}")


def test_a_default_from_an_earlier_download_still_loads_with_no_network(hub, monkeypatch):
    hf_hub_download(SMALL_MODEL, "config.json")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert loaded(SMALL_MODEL) == NEW


def test_a_gated_model_says_how_to_get_access(hub):
    hub.gated = True
    with pytest.raises(InputError, match=r"is gated. Accept its terms .*some/model.*hf auth login"):
        loaded("some/model")


def test_replies_are_stored_by_her_pin_and_ours_changes_no_key():
    def identity(name):
        return resolve(ModelSettings(name=name)).identity

    assert identity("local/small") == identity(f"local/small@{PIN}") == ("local", SMALL_MODEL)
    assert identity(f"local/small@{OLD.upper()}") == ("local", f"{SMALL_MODEL}@{OLD}")
    assert identity(f"entailment@{OLD}") == ("entailment", f"{ENTAILMENT_MODEL}@{OLD}")
    assert identity("vertex_ai/claude@20250101")[1] == "vertex_ai/claude@20250101"


@pytest.mark.parametrize(
    ("setting", "fix"),
    [
        ("model: local/some/model@main", "needs a whole commit"),
        ("embedding_model: some/model@aaaaaaa", "needs a whole commit"),
        (f"annotation: {{model: local/pair@{OLD}}}", "two models"),
    ],
)
def test_what_is_no_pin_is_refused_before_any_work(cli, tmp_path, setting, fix):
    config = tmp_path / "study.yaml"
    config.write_text(f"target: A\ncorpus: a.csv\n{setting}", encoding="utf-8")
    result = cli("run", config)
    assert result.code == 2
    assert fix in result.err


def test_a_folder_may_have_an_at_sign_and_has_no_revision(tmp_path):
    (folder := tmp_path / "me@lab").mkdir()
    [model] = resolve(ModelSettings(name=f"local/{folder}")).hub_models
    assert (model.name, model.commit_here()) == (str(folder), None)


def test_an_embedder_may_go_without_its_owner():
    assert full_name("all-MiniLM-L6-v2") == DEFAULT_EMBEDDER
    assert full_name("bert-base-uncased") == "bert-base-uncased"


def test_the_record_has_each_commit_that_a_model_was_read_at(hub, tmp_path, caplog):
    folder, pinned = Folder(tmp_path), f"other/model@{OLD}"
    for commits in [OLD], [OLD], [OLD, NEW]:
        hub.commits = commits
        hf_hub_download("some/model", "config.json")  # as another program might
        loaded(pinned)
        note_revisions(folder, [HubName("some/model"), HubName.read(pinned)])
    assert json.loads(folder.run.read_bytes())["revisions"] == {
        "some/model": [OLD, NEW],
        pinned: [OLD],
    }
    assert caplog.text.count(f"add @{OLD} to its name") == 1
    assert folder.record().revisions_of(f"local/some/model+{pinned}") == {
        "some/model": [OLD, NEW],
        "other/model": [OLD],
    }
    assert folder.record().revisions_of("openai/some/model") == {}
