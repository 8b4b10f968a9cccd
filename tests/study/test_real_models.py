"""The commands on real models, in this process."""

import json

import pytest

from discovery.corpus.texts import item_id
from discovery.models.endpoint import ENTAILMENT_MODEL, SMALL_MODEL
from discovery.models.local.embedding import DEFAULT_EMBEDDER
from tests.support.packets import records_of
from tests.support.real_study import TEXTS, check_candidates, write_study
from tests.support.studies import finalized_study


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
    assert all(candidate["items"] for candidate in check_candidates(tmp_path))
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
