import json
import shutil
import subprocess
from dataclasses import replace

import pandas as pd
import pytest

from discovery.agreement.figures import Interval
from discovery.estimation.results import CorpusGroup, ShareEstimate, Trend
from discovery.report.estimates import findings, plots
from tests.support.market import answer, draw_round, market_corpus, market_study, true_answers

pytestmark = pytest.mark.plots

AWKWARD = "=<img src=x onerror=alert(1)> $5 & 50%_\\"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    corpus = market_corpus(300)
    corpus["text"] += " <script>alert(1)</script>"
    study = market_study(tmp_path_factory.mktemp("study"), corpus.replace("north", AWKWARD))
    study.api.label(predictions=true_answers(corpus).assign(litter="N/A"))
    answer(study, draw_round(study, 120), simulated=True)
    study.api.estimate(by="date")
    study.found = study.api.estimate(by="ward")
    return study


def written(study, name):
    return (study.folder.estimates / name).read_text(encoding="utf-8")


def test_the_report_has_every_split_and_keeps_texts_as_text(study, browser):
    page, alerts = browser.new_page(), []
    page.on("dialog", lambda dialog: alerts.append(dialog) or dialog.dismiss())
    for path in (study.folder.report, study.folder.estimates_page):
        page.goto(path.as_uri())
        said = page.text_content("main")
        for words in ("By month of date", "By ward", AWKWARD, "<script>alert(1)", "PPI++"):
            assert words in said
        assert (
            said.index("The commonest dimensions") < said.index("By ward") < said.index("All the")
        )
        assert "the larger side: The noise is too much." in said
    page.close()
    assert alerts == []


def test_every_file_to_publish_says_that_the_answers_are_simulated(study):
    for stem in ("shares", "by-ward", "by-date"):
        assert (study.folder.estimates / f"{stem}.pdf").read_bytes().startswith(b"%PDF")
        for kind in ("tex", "md", "svg", "csv"):
            assert "simulated" in written(study, f"{stem}.{kind}").lower()
    assert "simulated annotations" in written(study, "methods.txt")
    table = pd.read_csv(study.folder.estimates / "by-ward.csv").set_index(
        ["question", "share", "group"]
    )
    expected = study.found.get("noise", "against", AWKWARD)
    assert table.loc[("noise", "against", f"'{AWKWARD}"), "low"] == pytest.approx(expected.ci.low)


def test_typical_texts_are_those_that_people_put_on_that_side(study):
    loud = [t for t in study.found.typical if (t.question, t.side) == ("noise", "against side")]
    assert [("loud" in t.text, t.by) for t in loud] == [(True, "people")] * 3


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_the_latex_compiles(study, tmp_path):
    body = "".join(written(study, f"{name}.tex") for name in ("shares", "by-ward", "methods"))
    preamble = r"\documentclass{article}\usepackage{booktabs}\setlength{\textwidth}{14cm}"
    paper = rf"{preamble}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-800:]
    assert "Overfull \\hbox" not in done.stdout


def test_figures_from_earlier_labels_leave_the_report_until_they_are_refreshed(study, caplog):
    study.api.label(predictions=true_answers(study.corpus))
    study.api.score()
    assert "is from earlier answers or labels" in caplog.text
    assert "By ward" not in study.folder.report.read_text(encoding="utf-8")
    assert study.api.status().next == ("estimate",)
    study.api.estimate()
    assert "By ward" in study.folder.report.read_text(encoding="utf-8")
    assert json.loads(written(study, "by-ward.json"))["inputs"] != study.found.inputs
    (study.folder.estimates / "mine.R").write_text("library(dsl)")
    study.api.estimate(forget=True)
    assert [*study.folder.estimates.glob("by-*")] == []
    assert written(study, "mine.R") == "library(dsl)"


def test_long_names_get_a_panel_to_a_row_and_no_estimate_does_not_hide_them(study):
    names = [f"The residents of the long street behind the market, house {n}" for n in (1, 2)]
    found = replace(study.found, groups=[CorpusGroup(name, 5, 0) for name in names])
    missing = [
        ShareEstimate(question=question, share=share, group=name)
        for question in found.names
        for share in found.steps
        for name in names
    ]
    figure = plots._by_group(replace(found, sides=missing), list(found.names))
    figure.draw_without_rendering()
    for panel in figure.axes:
        labels = panel.get_yticklabels()
        assert [label.get_text()[-7:] for label in labels] == ["house 1", "house 2"]
        others = [*panel.texts, *(other.title for other in figure.axes)]
        boxes = [text.get_window_extent() for text in others]
        assert not any(label.get_window_extent().count_overlaps(boxes) for label in labels)
    assert len({panel.get_position().x0 for panel in figure.axes}) == 1


def test_the_summary_has_a_steady_fall_with_both_shares_in_the_poles_words(study):
    fall = Interval(-0.2, -0.1)
    trend = Trend(
        "noise",
        "against",
        None,
        -0.15,
        fall,
        fall,
        0.02,
        "2023-01-01",
        "2024-12-31",
        0.33,
        0.03,
        120,
    )
    assert findings.changes(replace(study.found, differences=[], trends=[trend])) == [
        "Noise: the share that says “The noise is too much” fell from 33% to 3% between 2023-01 "
        "and 2024-12, by 15.0 points a year (95% interval 10.0 to 20.0)."
    ]
