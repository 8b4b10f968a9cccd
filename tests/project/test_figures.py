"""One report, comparison and package for several targets. All answers are simulated."""

import json
import math
import shutil

import pandas as pd
import pytest
from scipy.stats import binomtest

from discovery import InputError, Project, Study, score_tables
from discovery.files.atomic import write_text
from tests.support.projects import (
    MARKET,
    STADIUM,
    TARGETS,
    TRAM,
    annotated_project,
    files_of,
    finalized_project,
    noisy_tram,
    owed_answers,
    sampled_project,
)
from tests.support.studies import edit


@pytest.fixture(scope="module")
def estimated(tmp_path_factory):
    project = annotated_project(tmp_path_factory.mktemp("project"))
    return project.path.parent, project.estimate()


@pytest.fixture
def project(estimated, tmp_path):
    return Project(shutil.copytree(estimated[0], tmp_path / "project") / "project.yaml")


def page(path):
    return path.read_text(encoding="utf-8")


def is_marked(path):
    return (
        (path / "OUT-OF-DATE.txt").exists() if path.is_dir() else 'id="out-of-date"' in page(path)
    )


def test_each_targets_shares_are_its_studys_own(cli, project):
    result = cli("estimate", project.path, "--json")
    rows = json.loads(result.out)["estimates"]
    assert {row["group"] for row in rows} == set(TARGETS)
    own = project.studies[STADIUM].estimate().to_dict()["estimates"]
    assert [row | {"group": None} for row in rows if row["group"] == STADIUM] == json.loads(
        json.dumps(own)
    )
    assert "The wording of the shared dimension 'noise' differs" in result.err


def test_only_shared_questions_are_compared(estimated):
    _, found = estimated
    assert found.shared == {"label": TARGETS, "noise": TARGETS, "trade": [MARKET, TRAM]}
    gaps = {(gap.question, gap.share, gap.group, gap.other): gap for gap in found.differences}
    assert len(gaps) == len(found.differences)
    assert {key[2:] for key in gaps if key[0] == "trade"} == {(MARKET, TRAM)}
    assert {key[0] for key in gaps} == set(found.shared)


def test_a_difference_is_newcombes(tmp_path):
    """Newcombe (1998) gives 0.0524 to 0.3339 for 56 of 70 against 48 of 80."""
    project = finalized_project(tmp_path, [MARKET, TRAM], texts=100)
    for study, size in zip(project.studies.values(), (70, 80), strict=True):
        study.sheets(["ana"], size=size)
    table = owed_answers(project)
    cases = table.groupby("target").cumcount() < table["target"].map({MARKET: 56, TRAM: 48})
    project.collect(table.assign(noise=cases.map({True: "against", False: "N/A"})))
    found = project.estimate()
    [gap] = [g for g in found.differences if (g.question, g.share) == ("noise", "addressed")]
    assert (gap.value, *gap.ci) == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)
    level = 1 - 0.05 / len(found.differences)
    one, other = (binomtest(*n).proportion_ci(level, "wilson") for n in [(56, 70), (48, 80)])
    assert gap.adjusted_ci.low == pytest.approx(0.2 - math.hypot(0.8 - one.low, other.high - 0.6))


def test_the_same_texts_under_two_targets_widen_a_difference(tmp_path):
    project = finalized_project(tmp_path, [MARKET, TRAM], texts=40)
    corpus = pd.read_csv(tmp_path / "corpus.csv")
    corpus.assign(text=corpus["text"].str.partition(" on ")[0]).to_csv(tmp_path / "corpus.csv")
    project.run(until="sample")
    project.sheets(["ana"], size=40)
    project.collect(owed_answers(project))
    found = project.estimate()
    gap = found.differences[0]
    one, other = (found.get(gap.question, gap.share, target).ci for target in (MARKET, TRAM))
    assert gap.ci == pytest.approx((one.low - other.high, one.high - other.low))
    assert any("texts or clusters in common" in warning for warning in found.warnings)


def test_other_scales_are_compared_on_their_sides(tmp_path):
    project = sampled_project(tmp_path, [MARKET, TRAM])
    steps = "[strongly against, against, favor, strongly favor]\nscale: ordinal"
    edit(project.studies[TRAM].path, "[favor, against, neutral]", steps)
    project.finalize()
    project.sheets(["ana", "ben"], size=20)
    table = owed_answers(project)
    is_tram = table["target"] == TRAM
    table[is_tram] = table[is_tram].replace("neutral", "strongly favor")
    project.collect(table)
    found = project.estimate()
    shares = {gap.share for gap in found.differences}
    assert shares == {"addressed", "favor side", "against side", "favor among sides"}
    assert any("The answers on offer differ" in warning for warning in found.warnings)
    assert "Favor side" in page(project.folder / "estimates" / "by-target.md")


def test_raw_counts_do_not_stand_among_estimates(tmp_path):
    project = finalized_project(tmp_path, [MARKET, TRAM])
    corpus = pd.read_csv(tmp_path / "corpus.csv")
    project.label(predictions=corpus[["id", "target"]].assign(label="favor"))
    assert not project.estimate().corrected
    project.studies[MARKET].sheets(["ana"], size=20)
    project.collect(owed_answers(project, noisy_tram))
    found = project.estimate()
    share = found.get("label", "favor", TRAM)
    assert (share.value, share.model_only, found.differences) == (None, 1, [])


def test_texts_are_not_compared_with_rows(project):
    corpus = project.path.with_name("corpus.csv")
    pd.read_csv(corpus).assign(w=2).to_csv(corpus, index=False)
    edit(project.studies[TRAM].path, '# weight: "..."', "weight: w")
    with pytest.raises(InputError, match="cannot be compared"):
        project.estimate()


def test_groups_are_within_each_target(project):
    found = project.estimate(by="ward")
    own = found.targets[1].get("noise", "addressed", "N")
    assert found.get("noise", "addressed", f"{TRAM} × N").ci == own.ci
    assert found.get("noise", "addressed", TRAM).answers == 30


def test_one_report_has_the_papers_tables_and_the_comparison(cli, project):
    printed = json.loads(cli("score", project.path, "--json").out)
    alone = [study.score().to_dict()["targets"][0] for study in project.studies.values()]
    assert printed["targets"] == json.loads(json.dumps(alone))
    report = page(project.folder / "report.html")
    for part in ("Table 3", "Table 4", "Agreement lost by", "say", "Noise by target", "simulated"):
        assert part in report
    assert 'href="../a-tram-line/report.html"' in report


def test_no_report_changes_if_one_study_has_no_answers(project):
    (project.studies[STADIUM].folder / "annotations.jsonl").unlink()
    project.status()  # which marks what is now out of date
    before = files_of(project.path.parent)
    for step in (project.score, project.export):
        with pytest.raises(InputError, match=f"^{STADIUM} "):
            step()
    assert files_of(project.path.parent) == before


def test_a_study_that_changes_by_itself_outdates_the_project(project):
    bundle = project.export()
    results = [project.folder / "report.html", project.folder / "estimates.html", bundle]
    assert not any(map(is_marked, results))
    project.studies[TRAM].sheets(["dee"])
    project.studies[TRAM].collect(owed_answers(project), simulated=True)
    assert all(map(is_marked, results))
    project.studies[TRAM].estimate()
    assert project.status().next == ("estimate",)
    project.score()
    assert "Noise by target" not in page(results[0])
    project.estimate()
    assert list(map(is_marked, results)) == [False, False, True]
    edit(project.path, '  - "the-stadium.yaml"\n', "")
    project.status()
    assert all(map(is_marked, results))


def test_predictions_are_sorted_by_target(project):
    texts = project.texts().assign(
        label=lambda t: t["target"].map({TRAM: "against"}).fillna("favor")
    )
    found = project.evaluate({"mine": texts[["target", "item", "label"]]})
    assert [[system.name for system in own.systems] for own in found.values()] == [["mine"]] * 3
    kept = json.loads(page(project.studies[TRAM].folder / "systems.json"))
    assert set(kept["systems"][0]["answers"]["label"].values()) == {"against"}
    before = files_of(project.path.parent)
    for table, message in [
        (texts[["item", "label"]], "has no column `target`"),
        (texts[texts["target"] != STADIUM], f"^{STADIUM} .*no row of the predictions"),
        (texts.replace(TRAM, "A bus"), "'A bus' is not a target of this project"),
    ]:
        with pytest.raises(InputError, match=message):
            project.evaluate(table)
    assert files_of(project.path.parent) == before
    project.studies[TRAM].evaluate({"other": texts.query("target == @TRAM")[["item", "label"]]})
    assert [len(own.systems) for own in project.evaluate(remove="other").values()] == [1, 1, 1]


def test_find_leaves_out_the_targets_that_lack_the_dimension(project):
    assert list(project.find(dimension="Local trade")) == [MARKET, TRAM]


def test_one_package_without_texts_replicates(project, tmp_path):
    bundle = project.export(text=False, replication=True)
    content = b"".join(files_of(bundle).values())
    assert not any(word in content for word in (b"Opinion 1", b"Anneliese", bytes(tmp_path)))
    # The pseudonym of one person's answers is the same in every folder.
    answers = project.answers().query("annotator == 'Cyprian' and question == 'label'")
    published = pd.concat(map(pd.read_parquet, bundle.glob("*/annotations.parquet")))
    rows = published.merge(answers[["item", "answer"]]).query("label == answer")
    assert (rows["annotator"].value_counts() == len(answers)).sum() == 1

    checked = Study.replicate(bundle, output=tmp_path / "again")
    assert (checked.differences, len(checked.figures)) == ([], 5)
    assert "Noise by target" in page(tmp_path / "again" / "report.html")
    path = bundle / "replication" / "published" / "estimates.json"
    figures = json.loads(page(path))
    figures["differences"][0]["value"] += 0.1
    write_text(path, json.dumps(figures))
    differences = Study.replicate(bundle, output=tmp_path / "again").differences
    assert [line.split(" is ")[0] for line in differences[1:]] == [
        "estimates.json: differences[0].value"
    ]


def test_an_export_keeps_the_publishers_files_and_drops_a_study_that_left(project):
    bundle = project.export()
    assert [own.target for own in score_tables(bundle).targets] == TARGETS
    for name in ("LICENSE", "a-tram-line/README.md", "the-stadium/notes.txt"):
        write_text(bundle / name, "Mine.")
    edit(project.path, '  - "the-stadium.yaml"\n', "")
    project.export()
    assert page(bundle / "LICENSE") == page(bundle / "a-tram-line/README.edited.md") == "Mine."
    assert [path.name for path in (bundle / "the-stadium").iterdir()] == ["notes.txt"]
    assert STADIUM not in page(bundle / "semeval.txt")


def test_a_shared_wording_leaks_nothing_of_another_study(project):
    secret = "Heard the late drums from my own balcony all through that long August."
    write_text(project.path.with_name("tram.csv"), f"id,target,text\n1,{TRAM},{secret}\n")
    edit(project.studies[TRAM].path, '"corpus.csv"', '["corpus.csv", "tram.csv"]')
    project.studies[TRAM].sheets(["Dorothea"])
    consolidation = project.studies[MARKET].folder / "consolidation.yaml"
    edit(
        consolidation, "How loud the evenings become.", f'As in: {secret}"\n    same_meaning: "true'
    )
    edit(consolidation, '"Local trade"', '"Trade, as Dorothea has it"')
    project.finalize()
    content = b"".join(files_of(project.export(text=False, replication=True)).values())
    assert (b"late drums" in content, b"Dorothea" in content) == (False, False)


def test_status_keeps_the_options_of_the_comparison(project):
    project.estimate(unit="row", rounds=["main"])
    edit(project.studies[TRAM].path, "model: local", "annotation: {exclude: {Cyprian: ill}}")
    assert project.status().next == ("estimate", "--unit", "row", "--round", "main")


def test_the_methods_say_whose_each_method_is(project):
    edit(project.studies[TRAM].path, '# cluster: "..."', "cluster: id")
    project.estimate()
    methods = page(project.folder / "estimates" / "methods.txt")
    before, _ = methods.split("The intervals allow for clusters")
    assert before.rpartition("For ")[2].startswith(f'"{TRAM}": ')
    assert methods.count("95% Wilson intervals") == 1


def test_a_pair_with_one_scale_is_compared_in_full_beside_another_scale(tmp_path):
    project = sampled_project(tmp_path)
    for target in (MARKET, TRAM):
        edit(project.studies[target].path, "[favor, against, neutral]", "[red, blue, green]")
    project.finalize()
    project.sheets(["ana"], size=20)
    colours = {"favor": "red", "against": "blue", "neutral": "green"}
    table = owed_answers(project)
    project.collect(table.where(table["target"] == STADIUM, table.replace(colours)))
    found = project.estimate()
    on_label = {(g.share, g.group, g.other) for g in found.differences if g.question == "label"}
    assert on_label == {(colour, MARKET, TRAM) for colour in colours.values()}
    assert any(warning.startswith("Not compared on 'label'") for warning in found.warnings)
