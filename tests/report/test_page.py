"""A study's report as it is read: on a desk, on a phone, in the dark and on paper."""

import re
import runpy

import pandas as pd
import pypdfium2
import pytest

from discovery import Study, score_tables
from discovery.files.atomic import write_text
from discovery.report.agreement import write_report
from tests.support.annotated import DIMENSIONS, WORDS, annotated_study, weighing_answers
from tests.support.studies import CONSOLIDATION, write_csv

pytestmark = pytest.mark.plots

ANSWERS = ["ffa- afa- ffa-", "ff-- fa-- ff--", *weighing_answers(38), *["n--- n--- n---"] * 10]
NOTE = "Is <b>this</b> sarcasm?"
A4_WIDTH, MARGIN = 595, 42  # in points


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's texts, names and simulated annotators, without its minutes of model time."""
    where = tmp_path_factory.mktemp("demo")
    study = Study.example(where)
    study.run(until="sample")
    decisions = CONSOLIDATION.replace("Litter", "Accessibility of public transportation")
    write_text(study.folder / "consolidation.yaml", decisions)
    study.finalize()
    study.collect(runpy.run_path(str(where / "simulate.py"))["simulate"](study), simulated=True)
    always = pd.read_csv(where / "corpus.csv")[["id"]].assign(label="favor")
    study.label(predictions=always)
    study.estimate(by="forum")
    study.evaluate({"always favor": always})
    return study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    where = tmp_path_factory.mktemp("study")
    _, api, _ = annotated_study(where, ANSWERS)
    rows = [["p0", "Dee", *["skip"] * 4, NOTE], ["p49", "Dee", "neutral", *["N/A"] * 3, "News."]]
    header = ["item", "annotator", "label", *DIMENSIONS, "note"]
    api.collect(write_csv(where / "dee.csv", header, rows))
    gold = [WORDS[max("fan", key=own[::5].count)] for own in ANSWERS]
    guesses = [label.replace("neutral", "favor") for label in gold]
    ids = [f"p{number}" for number in range(len(gold))]
    api.evaluate({"bert": pd.DataFrame({"id": ids, "prediction": guesses, "label": gold})})
    return api


@pytest.fixture
def visit(browser):
    pages = []

    def visit(folder, width=1280, height=800, **options):
        pages.append(browser.new_page(viewport={"width": width, "height": height}, **options))
        pages[-1].goto((folder / "report.html").as_uri())
        return pages[-1]

    yield visit
    for page in pages:
        page.close()


def squeezed(text):
    return re.sub(r"[\s\x02\ufffe-]", "", text)  # a line may break at a hyphen


def is_on_screen(page, locator):
    box = locator.first.bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= page.viewport_size["height"]


def test_an_a4_print_has_the_agreement_first_and_long_lists_only_once_opened(demo, visit):
    page = visit(demo.folder)

    def sheets():
        return [sheet.get_textpage() for sheet in pypdfium2.PdfDocument(page.pdf(format="A4"))]

    printed = [squeezed(sheet.get_text_range()) for sheet in sheets()]
    tables = [squeezed(table) for table in page.locator("table:visible").all_text_contents()]
    assert len(tables) >= 10
    assert len(printed) <= 11
    assert "Kappa" in tables[0]
    assert tables[0] in printed[0] + printed[1]
    for table in tables:
        assert any(table in sheet for sheet in printed), table

    disputed = {*demo.score().targets[0].disputes().index.get_level_values("text")}
    assert sum(squeezed(text) in "".join(printed) for text in disputed) < 10 < len(disputed)
    page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
    opened = sheets()
    whole = "".join(squeezed(sheet.get_text_range()) for sheet in opened)
    assert all(squeezed(text) in whole for text in disputed)
    right = max(sheet.get_rect(n)[2] for sheet in opened for n in range(sheet.count_rects()))
    assert right <= A4_WIDTH - MARGIN + 1


def test_the_first_screen_has_the_answer_its_picture_and_the_way_to_the_texts(study, visit):
    page = visit(study.folder)
    parts = ["What was found", "How sure it is", "What could overturn it", "What to do next"]
    assert page.locator(".verdict h3").all_inner_texts() == parts
    assert is_on_screen(page, page.locator(".verdict:has(figure .dot)"))
    page.get_by_role("link", name="Read the texts").click()
    assert is_on_screen(page, page.get_by_text("the texts that bear on projection"))
    assert is_on_screen(page, page.locator(".disputes .text"))


def test_a_text_shows_its_id_answers_skips_and_notes_and_can_be_filtered(study, visit):
    page = visit(study.folder)
    cards = page.locator(".disputes .text:visible")
    page.get_by_label("Annotator").select_option(label="Answered by Dee")
    first, noted = (" ".join(text.split()) for text in cards.all_inner_texts())
    assert first.startswith("id p0 ")
    assert (
        f"Dee notes: {NOTE} Label favor Anneliese, Cyprian against Bartholomew skipped Dee" in first
    )
    assert "Dee notes: News." in noted

    page.get_by_label("Annotator").select_option(label="In the minority: Bartholomew")
    page.get_by_label("Dimension").select_option(label="Disputed on Noise")
    assert [text.split()[1] for text in cards.all_inner_texts()] == ["p1"]
    listed = pd.read_csv(study.folder / "report" / "disputed.csv").set_index("note").loc[NOTE]
    assert [*listed[["kind", "source_id", "label"]]] == ["label", "p0", "skip"]


def test_a_table_with_no_study_brings_its_notes_and_skips_too(tmp_path):
    rows = [[1, "a", "yes", "no", ""], [1, "b", "no", "Skip", "Hard."], [2, "a", "no", "no", ""]]
    table = write_csv(tmp_path / "t.csv", ["item", "annotator", "label", "cost", "Comment"], rows)
    write_report(score_tables(table), tmp_path)
    last = pd.read_csv(tmp_path / "report" / "disputed.csv").iloc[-1]
    assert [*last[["annotator", "cost", "note"]]] == ["b", "skip", "Hard."]


def test_a_model_that_misses_only_the_neutral_texts_is_described_as_just_that(study, visit):
    page = visit(study.folder)
    said = "It is right on every favor and against text, and wrong on every neutral one."
    assert said in page.inner_text(".also")
    system = page.locator(".system")
    assert f"{said} Where it misses neutral, it says favor (10)." in system.inner_text()
    rows = [row.split() for row in system.locator("tbody tr").all_inner_texts()]
    assert ["neutral", "10", "0", "0", "10"] in rows
    assert ["Unclassified", "0", "10", "10"] in rows
    system.get_by_text("The texts that it missed (10)").click()
    missed = {text.split()[1] for text in system.locator(".text").all_inner_texts()}
    assert missed == {f"p{number}" for number in range(40, 50)}


def test_on_a_dark_phone_the_loss_shows_and_nothing_scrolls_sideways(demo, visit):
    page = visit(demo.folder, 390, 844, color_scheme="dark")
    assert is_on_screen(page, page.get_by_text("a loss of"))
    page.eval_on_selector_all("details", "all => all.forEach(folded => folded.open = true)")
    wide = "all => all.filter(part => part.scrollWidth > part.clientWidth).length"
    assert page.eval_on_selector_all("html, .scroll, .card", wide) == 0
    assert page.locator("svg:visible").count() == 0 < page.locator(".corpus .dot:visible").count()
    paper = "getComputedStyle(document.body).backgroundColor"
    assert max(map(int, re.findall(r"\d+", page.evaluate(paper)))) < 60
    page.emulate_media(media="print")
    assert page.evaluate(paper) == "rgb(255, 255, 255)"
