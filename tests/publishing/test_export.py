import csv
import json

import pandas as pd
import pytest

from discovery.files.atomic import write_text
from tests.support.annotated import NAMES, annotated_study, weighing_answers
from tests.support.studies import CONSOLIDATION, edit

ANSWERS = ["f--- a---", "ffa- ffa- afa-", *weighing_answers(30)]
TEXTS = [
    '=1+1 "quoted"\n\tsecond line 🙂',
    *(f"A remark on the market, number {n}." for n in range(31)),
]
QUOTING = CONSOLIDATION.replace("Shops gain.", TEXTS[5]) + "    examples: [Look at the mess]\n"


@pytest.fixture
def study(tmp_path):
    return annotated_study(tmp_path, ANSWERS, texts=TEXTS, consolidation=QUOTING)


def test_every_format_holds_every_text_disputed_or_not(study, cli, tmp_path):
    import datasets

    path, _, folder = study
    assert cli("export", path).code == 0
    bundle = folder.path / "benchmark"
    loaded = datasets.Dataset.from_parquet(str(bundle / "items.parquet"), cache_dir=str(tmp_path))
    lines = (bundle / "items.jsonl").read_text(encoding="utf-8").splitlines()
    assert loaded.to_list() == [json.loads(line) for line in lines]
    items = {row["source_id"]: row for row in loaded}
    assert len(items) == len(ANSWERS)
    assert (items["p0"]["Tweet"], items["p0"]["Stance"]) == (TEXTS[0], "UNKNOWN")
    expected = {
        "Stance": "FAVOR",
        "conflicting": True,
        "dimension.trade": "against",
        "votes.label.against": 1,
        "votes.litter.N/A": 3,
    }
    assert expected.items() <= items["p1"].items()
    assert "'" + TEXTS[0] in set(pd.read_csv(bundle / "items.csv")["Tweet"])
    semeval = pd.read_csv(bundle / "semeval.txt", sep="\t", quoting=csv.QUOTE_NONE)
    assert (list(semeval), len(semeval)) == (["ID", "Target", "Tweet", "Stance"], len(ANSWERS))
    assert "simulated annotators" in (bundle / "README.md").read_text(encoding="utf-8")


def test_the_text_free_bundle_hides_texts_and_names_yet_rebuilds_the_figures(study, cli):
    path, _, folder = study
    assert cli("export", path, "--no-text").code == 0
    bundle = folder.path / "benchmark-no-text"
    for file in bundle.iterdir():
        content = (
            pd.read_parquet(file).to_csv() if file.suffix == ".parquet" else file.read_text("utf-8")
        )
        for secret in (*NAMES, "remark on the market", "second line", "Look at the mess"):
            assert secret not in content
    (own,) = json.loads(cli("score", path, "--json").out)["targets"]
    (rebuilt,) = json.loads(cli("agreement", bundle, "--json", "--no-report").out)["targets"]
    for key in ("target", "label", "dimensions", "loss", "loss_ci", "retention", "conflict"):
        assert rebuilt[key] == own[key]
    assert rebuilt["weighting"]["p"] == own["weighting"]["p"]


def test_an_export_is_swapped_whole_and_keeps_the_publishers_files(study, monkeypatch):
    _, api, folder = study
    bundle = api.export()
    write_text(bundle / "LICENSE", "CC BY 4.0")
    (bundle / ".git" / "refs").mkdir(parents=True)
    edit(bundle / "README.md", "To be filled in by the publisher", "Our terms")
    edit(folder.consolidation, 'name: "Litter"', 'name: "Rubbish"')
    api.finalize()

    def files():
        return {path: path.is_file() and path.read_bytes() for path in bundle.rglob("*")}

    def interrupt(*_):
        raise KeyboardInterrupt

    before = files()
    with monkeypatch.context() as patch:
        patch.setattr("discovery.publishing.benchmark.write_package", interrupt)
        with pytest.raises(KeyboardInterrupt):
            api.export(replication=True)
    assert files() == before
    assert (bundle / "OUT-OF-DATE.txt").exists()

    api.export()
    assert {path.name for path in files().keys() ^ before.keys()} == {
        "OUT-OF-DATE.txt",
        "README.edited.md",
    }
    assert "Our terms" in (bundle / "README.edited.md").read_text("utf-8")
    assert "Rubbish" in (bundle / "README.md").read_text("utf-8")
