import csv
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration_worlds import World, as_frame, simulate
from discovery.agreement import Agreement, score_target
from discovery.agreement.disputes import Particulars
from discovery.agreement.target import with_particulars
from discovery.answers.annotator_checks import Conduct
from discovery.files.atomic import write_text
from discovery.report import ReportSection
from discovery.report.agreement import conduct_section, write_report
from discovery.report.agreement.disputes import disputed_texts
from discovery.report.agreement.plots import figure_files
from discovery.report.agreement.tables import publishable_tables, question_table, usage_table
from discovery.report.agreement.verdict import across_targets, paper_claims, target_verdict
from discovery.report.markup import latex

pytestmark = pytest.mark.plots

AWKWARD = {"d1": "[R&D] 100% of $x_1$", "d2": "<b>a|b</b> \\input{x} #~^", "d3": "=1+1"}
TEXT = '=SUM(A1) <script>document.title = "run"</script> <img src="x.png">'
SIMULATED = "These answers are simulated."


def study(world, texts=200):
    return as_frame(simulate(world, texts, np.random.default_rng(0)))


def repeated(*texts):
    """Twenty of each text, given as the (label, dimension) answers of each annotator."""
    rows = [
        (item, annotator, question, answer)
        for item, text in enumerate(texts * 20)
        for annotator, answers in enumerate(text)
        for question, answer in zip(("label", "d1"), answers.split(), strict=True)
    ]
    return pd.DataFrame(rows, columns=["item", "annotator", "question", "answer"])


@pytest.fixture(scope="module")
def result():
    answers = study(World(own_weight=0.8, reading_noise=0.4), 120)
    return Agreement(
        [
            score_target(
                answers,
                target="*Trams* & <i>buses</i>",
                dimensions=AWKWARD,
                texts=dict.fromkeys(answers["item"], TEXT),
                facts=["The codebook was version 2."],
                disclosures=[SIMULATED],
            ),
            score_target(repeated(["no N/A"]), target="Nothing to score"),
        ]
    )


@pytest.fixture(scope="module")
def folder(result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_report(
        result, folder, sections=[ReportSection("extra", "Extra", "<p id='mine'>More</p>")]
    )
    return folder


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (study(World(own_weight=0.8)), "loses agreement, and annotators weigh the dimensions"),
        (study(World(flips=(0.15,))), "label that is merely noisier"),
        (repeated(["y y", "y n"], ["n n", "n n"]), "agree more on the single label"),
        (repeated(["y y", "n n"], ["n n", "n n"]), "cannot show whether"),
        (
            repeated(["y y", "n y"], ["n n", "n y"], ["n n", "n n"], ["y y", "y y"]).drop(7),
            "could be chance",
        ),
        (
            repeated(["y y", "n n"], ["n n", "n n"], ["y y", "y y"], ["y N/A", "n N/A"]),
            "may only reflect that annotators may pass over a hard dimension",
        ),
        (
            repeated(["y y", "n y"], ["n n", "n n"]),
            "the loss survives both",
        ),
        (
            repeated(
                ["y y", "n y"],
                ["n y", "n y"],
                ["y y", "y y"],
                ["y y", "n y"],
                ["n y", "n n"],
                ["y y", "y y"],
                ["y y", "n y"],
            ),
            "may only reflect that answers on the dimensions are more one-sided",
        ),
        (repeated(["y N/A", "n N/A"]), "no projection loss to measure"),
        (repeated(["y y", "n y"]), "The loss has no interval"),
        (study(World(own_weight=0.8), 8), "too few texts for a verdict"),
    ],
)
def test_the_verdict_follows_the_data(answers, expected):
    said = target_verdict(score_target(answers))
    assert expected in " ".join([said.headline, *said.found, said.certainty, *said.doubts])


def test_a_loss_below_zero_whose_interval_reaches_above_is_not_called_none():
    texts = [["y y", "y n"]] * 2 + [["y y", "n y"]] + [["n n", "n n"], ["y y", "y y"]] * 4
    found = score_target(repeated(*texts).query("item < 33"))
    assert found.loss < 0 < found.loss_ci.high
    assert (
        f"one of up to {found.loss_ci.high:.3f} is not ruled out" in target_verdict(found).headline
    )


def test_a_table_counts_the_texts_that_agreement_rests_on_and_names_the_commonest_answer():
    found = score_target(repeated(["y y", "y N/A"], ["y y", "n y"], ["n n", "n N/A"]))
    assert [row[1] for row in question_table(found).rows] == ["60", "20"]
    assert [row[1] for row in usage_table(found).rows] == ["n or y, 50%", "y, 75%"]


def test_predictions_can_fail():
    answers = repeated(["y y", "y n"], ["n n", "n n"])
    result = Agreement(score_target(answers, target=name) for name in "AB")
    assert across_targets(result).details[0] == "Annotators agree more on the label for A and B."
    first, second = paper_claims(result)
    assert "is not supported" in first.headline
    assert second.headline.endswith("is not shown.")


def test_the_page_in_chromium(browser, folder):
    page = browser.new_page(viewport={"width": 420, "height": 800})
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto((folder / "report.html").as_uri())

    assert [url for url in requested if not url.startswith("data:")] == [page.url]
    assert page.title() == "Report: 2 targets"
    assert page.locator("blockquote").first.inner_text() == TEXT
    assert page.evaluate("document.documentElement.scrollWidth") <= 420
    assert page.locator("#mine").inner_text() == "More"
    shown = page.locator("main").inner_text()
    assert f"a0001 leans on {AWKWARD['d2']}" in shown
    assert "undefined, as no text has answers from two annotators" in shown
    assert "nan" not in shown.lower().split()
    page.close()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_the_latex_compiles_and_long_names_stay_on_the_page(folder, tmp_path):
    shutil.copytree(folder / "report", tmp_path, dirs_exist_ok=True)
    names = ["access_to_public_transport_for_wheelchair_users", "Straßenbaufinanzierungsgesetze"]
    long = score_target(
        study(World(), 40),
        target="https://example.org/petitions/a-congestion-charge-for-the-city-centre",
        dimensions=dict(zip(AWKWARD, [*names, "Whether it helps " * 5], strict=True)),
        categories=["strongly against", "against", "neutral", "favor", "strongly favor"],
        scale="ordinal",
    )
    (tmp_path / "long.tex").write_text(latex(publishable_tables(Agreement([long]))), "utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{methods}"
        r"\includegraphics[width=5cm]{agreement.pdf}\input{tables}\input{long}\end{document}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-1000:]
    assert b"Overfull" not in done.stdout.partition(b"tables.tex")[2]


def test_plots_borrow_letters_from_other_fonts(caplog):
    files = figure_files(Agreement([score_target(repeated(["y y", "n y"]), target="の")]))
    assert "No font" not in caplog.text  # matplotlib brings STIX, which has that letter
    assert b"LastResort" not in files["loss.pdf"]


def test_published_pieces_keep_text_as_text_and_carry_disclosures(folder):
    def read(name):
        return (folder / "report" / name).read_text(encoding="utf-8")

    assert r"| \<b\>a\|b\</b\>" in read("tables.md")
    assert AWKWARD["d1"].replace("&", "&amp;") in read("agreement.svg")
    assert next(csv.DictReader(read("disputed.csv").splitlines()))["text"] == f"'{TEXT}"
    assert "3 annotators on 120 texts" in read("methods.txt")
    assert "The codebook was version 2." in read("methods.txt")
    assert all(SIMULATED in read(name) for name in ("methods.txt", "tables.md", "tables.tex"))


def test_csv_has_full_precision_and_reasons(result, folder):
    first, second = pd.read_csv(folder / "report" / "loss.csv").itertuples()
    assert first.loss_low == pytest.approx(result.targets[0].loss_ci.low, abs=1e-14)
    assert "no dimension has an AC1" in second.undefined


def test_the_same_figures_give_the_same_files(result, folder, tmp_path):
    write_report(result, tmp_path)
    for path in (folder / "report").iterdir():
        assert (tmp_path / "report" / path.name).read_bytes() == path.read_bytes(), path.name


def test_the_conduct_section_lists_the_excluded_and_then_the_flagged_first():
    def person(name, checks=0, failed_checks=0):
        return Conduct(name, 20, checks, failed_checks, median_seconds=None, timed=0, rushed=0)

    assert conduct_section([person("Ana")], excluded={}) is None
    everyone = [person("Ana", 2), person("Ben", 2, failed_checks=1), person("Cyd")]
    html = conduct_section(everyone, excluded={"Cyd": "left early"}).html
    shown = ["Cyd", "left early", "Ben", "1 of 2", "Ana", "0 of 2"]
    assert sorted(shown, key=html.index) == shown


def test_a_loss_that_stays_clear_without_an_annotator_does_not_rest_on_her():
    found = score_target(study(World(flips=(0.3, 0, 0))))
    without = found.annotators[0].loss_without
    assert 0 < without < min(found.loss / 2, found.loss_ci.low)
    verdict = target_verdict(found)
    assert "rests on" not in verdict.headline
    assert verdict.doubts[0] == f"Without a0000, the loss is {without:.3f}; the conclusion holds."


def test_a_thin_dimension_that_removes_the_interval_is_named_with_the_interval_without_it():
    answers = study(World(own_weight=0.8), 80)
    is_kept = (answers["question"] != "d3") | answers["item"].isin(answers["item"].unique()[:2])
    answers["answer"] = answers["answer"].where(is_kept, "N/A")
    answers.loc[is_kept & (answers["question"] == "d3"), "answer"] = "favor"
    low, high = score_target(answers[answers["question"] != "d3"]).loss_ci
    advice = target_verdict(score_target(answers)).advice
    assert advice.startswith("Drop d3 (2 texts)")
    assert f"between {low:.3f} and {high:.3f}" in advice


def test_texts_that_address_no_dimension_are_not_said_to_bear_on_projection():
    answers = repeated(*[["favor N/A", "against N/A"]] * 2, ["favor favor", "against favor"])
    listings = disputed_texts(score_target(answers)).listings
    assert [(each.kind, each.total) for each in listings] == [("label", 20), ("no_dimension", 40)]


def test_a_disputed_text_has_its_context_and_her_own_files_stay(tmp_path):
    target = score_target(repeated(["favor N/A", "against N/A"]), texts={"0": "Nothing."})
    target = with_particulars(target, Particulars(contexts={"0": "=<What was good?>"}))
    own = write_text(tmp_path / "report" / "mine" / "notes.txt", "Mine")
    write_report(Agreement([target]), tmp_path)
    assert "=&lt;What was good?&gt;" in (tmp_path / "report.html").read_text(encoding="utf-8")
    first = pd.read_csv(tmp_path / "report" / "disputed.csv").iloc[0]
    assert (first["text"], first["context"]) == ("Nothing.", "'=<What was good?>")
    assert own.exists()
