import json
import shutil

import pandas as pd
import pytest

from discovery import InputError, Study
from discovery.config import load_config
from discovery.files.atomic import write_text
from tests.support.annotated import NAMES, WORDS, weighing_answers
from tests.support.models import fake_models, market_texts
from tests.support.studies import CONSOLIDATION, edit, sampled_study

TEXTS = market_texts(40)
SETTINGS = """\
prompts: {annotate_label: own.jinja}
annotation:
  exclude: {Dorothea: Dorothea guessed}
  crowd: {url: "https://lab.example/p", upload_url: "https://lab.example/secret-upload"}
"""
SECRETS = [*NAMES, "Dorothea", "says neighbour", "secret-upload", "A private note", "A pasted post"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """It has two codebooks, a correction, an exclusion, a ruling and a stance model."""
    where = tmp_path_factory.mktemp("study")
    write_text(where / "own.jinja", f"Such as: {TEXTS[1]} Now: {{{{ text }}}}")
    _, study, folder = sampled_study(where, texts=TEXTS, size=40, settings=SETTINGS)
    with pytest.MonkeyPatch.context() as monkeypatch:
        fake_models(monkeypatch)
        study.run()
    quoting = CONSOLIDATION.replace("Shops gain.", f"As in “{TEXTS[2].upper()}”")
    write_text(folder.consolidation, f"# {TEXTS[3]}\n{quoting}    examples: [A pasted post]\n")
    study.finalize()
    edit(folder.consolidation, 'name: "Litter"', 'name: "Rubbish"')
    study.finalize()
    rows = [
        [f"p{number}", name, *map(WORDS.get, profile), "A private note"]
        for number, profiles in enumerate(weighing_answers(40))
        for name, profile in zip([*NAMES, "Dorothea"], [*profiles.split(), "nfa-"], strict=True)
    ]
    answers = pd.DataFrame(rows, columns="item annotator label noise trade litter note".split())
    study.collect(answers)
    study.collect(answers.head(1).assign(label="neutral"), replace=True)
    ruling = pd.DataFrame({"item": ["p1"], "label": "neutral", "reason": "A private note"})
    study.collect(ruling, rulings=True)
    chances = {"favor": 0.6, "against": 0.3, "neutral": 0.1}
    study.evaluate({"bert": study.texts()[["item"]].assign(**chances)}, epsilon=0.2)
    return study


@pytest.fixture(scope="module")
def bundle(study):
    return study.export(text=False, replication=True)


def read(path):
    return json.loads(path.read_bytes(), parse_float=lambda digits: round(float(digits), 9))


def contents(bundle):
    for file in bundle.rglob("*.*"):
        yield (
            pd.read_parquet(file).to_csv() if file.suffix == ".parquet" else file.read_text("utf-8")
        )


def test_one_command_recomputes_the_reports_figures_anywhere(study, bundle, cli, tmp_path):
    copy, out = shutil.copytree(bundle, tmp_path / "copy"), tmp_path / "out"
    result = cli("replicate", copy, "--output", out)
    assert (result.code, "come out the same" in result.out) == (0, True)
    for name in ("agreement.csv", "loss.csv"):
        assert (out / "report" / name).read_bytes() == (study.folder / "report" / name).read_bytes()
    then, now = (read(folder / "evaluation.json") for folder in (study.folder, out))
    assert (now["differences"], now["rulings"], now["epsilon"]) == (then["differences"], 1, 0.2)
    assert now["systems"][0]["classes"] == then["systems"][0]["classes"]

    disclosed = " ".join(then["disclosures"])
    for name, opening in {"first": "On first answers", "unexcluded": "nobody excluded"}.items():
        (target,) = read(out / f"agreement-{name}.json")["targets"]
        assert f"{opening}, AC1 is {target['label']['ac1']:.3f} on the label" in disclosed


def test_a_changed_answer_or_a_missing_file_is_found(bundle, cli, tmp_path):
    copy = shutil.copytree(bundle, tmp_path / "copy")
    edit(copy / "annotations.jsonl", '"label": "favor"', '"label": "against"')
    result = cli("replicate", copy / "replication", "--output", tmp_path / "out")
    assert result.code == 1
    assert "agreement.json: targets[0].loss is " in result.out
    (copy / "replication" / "annotations-first.jsonl").unlink()
    with pytest.raises(InputError, match=r"first\.jsonl: is missing"):
        Study.replicate(copy)
    with pytest.raises(InputError, match="export --replication"):
        Study.replicate(tmp_path)


def test_without_text_no_file_holds_a_text_a_name_or_a_path(study, bundle):
    published = " ".join(contents(bundle)).lower()
    assert [
        word for word in (*SECRETS, str(study.folder.parent)) if word.lower() in published
    ] == []


def test_it_holds_how_the_study_was_made_and_stays_up_to_date(study):
    package = study.export(replication=True) / "replication"
    for name in ("consolidation.yaml", "candidates.json", "codebook/v1.yaml", "codebook/v2.yaml"):
        assert (package / name).read_bytes() == (study.folder / name).read_bytes()
    config = load_config(package / "study.yaml")
    assert (config.sample.size, config.corpus.path.name) == (40, "corpus.csv")
    assert TEXTS[1] in config.prompts["annotate_label"].read_text("utf-8")
    assert f"pandas=={pd.__version__}\n" in (package / "requirements.txt").read_text("utf-8")
    (package / "published" / "agreement.json").unlink()
    study.export()
    assert (package / "published" / "agreement.json").exists()


@pytest.mark.parametrize("has_checksums", [True, False])
def test_an_altered_or_mixed_package_does_not_replicate(
    bundle, tmp_path, monkeypatch, has_checksums
):
    monkeypatch.setattr("discovery.publishing.replicate.write_report", lambda *_, **__: [])
    monkeypatch.setattr("discovery.publishing.replicate._sections", lambda *_: [])
    copy = shutil.copytree(bundle, tmp_path / "copy")
    package = copy / "replication"
    if not has_checksums:  # as an earlier release wrote it
        (package / "checksums.json").unlink()
        edit(package / "replication.json", '"has_checksums": true', '"has_checksums": false')
    edit(copy / "README.md", "To be filled in by the publisher", "CC BY 4.0")
    write_text(copy / "LICENSE", "CC BY 4.0")
    (copy / "rulings.csv").write_bytes((copy / "rulings.csv").read_bytes().replace(b"\n", b"\r\n"))
    edit(copy / "items.csv", "FAVOR", "AGAINST")
    edit(copy / "items.jsonl", "AGAINST", "FAVOR")
    pd.read_parquet(copy / "annotations.parquet")[1:].to_parquet(copy / "annotations.parquet")
    shutil.copy(package / "published" / "agreement.json", package / "published" / "estimates.json")
    edit(package / "study.yaml", "size: 40", "size: 400")

    result = Study.replicate(copy, output=tmp_path / "out")
    named = {line.partition(":")[0] for line in result.differences}
    altered = {"items.csv", "items.jsonl", "items.parquet", "annotations.parquet"}
    altered.add("replication/published/estimates.json")
    assert named == altered | ({"replication/study.yaml"} if has_checksums else set())
