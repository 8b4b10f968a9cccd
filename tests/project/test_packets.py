"""One packet for all targets, and the sorting of what comes back. All answers are simulated."""

import csv
import json
import shutil
import subprocess
from collections import Counter

import openpyxl
import pandas as pd
import pytest

from discovery import InputError, Project
from tests.support.crowd import form_of
from tests.support.projects import (
    MARKET,
    STADIUM,
    TARGETS,
    TRAM,
    annotated_project,
    files_of,
    fill_workbook,
    finalized_project,
    owed_answers,
    stored_answers,
)
from tests.support.studies import edit

CROWD = "annotation: {crowd: {url: 'https://a.example', upload_url: 'https://b.example'}}\n"


@pytest.fixture(scope="module")
def finalized(tmp_path_factory):
    return finalized_project(tmp_path_factory.mktemp("project"), settings=CROWD).path.parent


@pytest.fixture
def project(finalized, tmp_path):
    return Project(shutil.copytree(finalized, tmp_path / "project") / "project.yaml")


def counts(project, **options):
    return project.answers(**options)["target"].value_counts().to_dict()


def test_a_workbook_has_each_targets_guidelines_before_its_texts(cli, project, tmp_path):
    packets = project.sheets(["ana", "ben"], size=4)
    assert [path.name for path in sorted(project.path.parent.rglob("*.xlsx"))] == [
        "ana.xlsx",
        "ben.xlsx",
    ]
    sheets = openpyxl.load_workbook(packets[0]).worksheets
    for number, target in enumerate(TARGETS):
        guide, form = sheets[2 * number : 2 * number + 2]
        assert guide["A1"].value == f"Annotation guidelines: {target}"
        assert all(target in row[2] for row in form.iter_rows(min_row=2, values_only=True))
    assert project.sheets(["ana", "ben"]).wrote == []

    entered = fill_workbook(packets[0], tmp_path / "ana.xlsx")
    result = cli("collect", project.path, tmp_path / "ana.xlsx", "--simulated")
    assert (result.code, result.err) == (0, "")
    assert "Stored 48 simulated answers on 3 targets" in result.out
    assert stored_answers(project) == entered
    assert project.collect(tmp_path / "ana.xlsx").details.known == 48


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on the PATH")
def test_a_workbook_comes_back_from_libreoffice(project, tmp_path):
    entered = fill_workbook(project.sheets(["ana"], size=2)[0], tmp_path / "ana.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "ods", "ana.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    project.collect(tmp_path / "ana.ods")
    assert stored_answers(project) == entered


def test_one_invalid_cell_stops_every_study(project, tmp_path):
    fill_workbook(project.sheets(["ana"], size=4)[0], path := tmp_path / "ana.xlsx")
    book = openpyxl.load_workbook(path)
    book.worksheets[5]["D2"] = "maybe"
    book.save(path)
    before = files_of(project.path.parent)
    with pytest.raises(InputError, match=f"^{STADIUM}: .*sheet '3 Texts - The stadium', cell D2"):
        project.collect(path)
    assert files_of(project.path.parent) == before
    project.collect(path, skip_invalid=True)
    assert counts(project) == {MARKET: 16, TRAM: 16, STADIUM: 15}


def test_a_study_alone_takes_its_part_of_a_packet(project, tmp_path, cli):
    entered = fill_workbook(project.sheets(["ana"], size=4)[0], tmp_path / "ana.xlsx")
    result = cli("collect", project.studies[TRAM].path, tmp_path / "ana.xlsx")
    assert (result.code, "left out 8 rows of other studies" in result.err) == (0, True)
    assert counts(project) == {TRAM: 16}
    assert project.collect(tmp_path / "ana.xlsx").details.known == 16
    assert stored_answers(project) == entered


def test_no_round_is_recorded_if_one_study_cannot_draw_it(project):
    project.studies[STADIUM].sheets(["ana"], size=5)
    before = files_of(project.path.parent)
    with pytest.raises(InputError, match=f"^{STADIUM} .*already has 5 texts"):
        project.sheets(["ana"], size=4)
    assert files_of(project.path.parent) == before


def test_after_one_revision_only_that_target_is_asked_again(project, tmp_path):
    fill_workbook(project.sheets(["ana"], size=4)[0], tmp_path / "ana.xlsx")
    project.collect(tmp_path / "ana.xlsx")
    edit(project.studies[TRAM].folder / "consolidation.yaml", "Shops gain.", "Traders do well.")
    assert project.finalize().next == ("sheets", "--missing")
    again = project.sheets(missing=True)
    assert [(own.target, own.assignment.questions) for own in again.packets] == [(TRAM, ("trade",))]
    assert again[0].name == "ana-2.xlsx"


def test_a_plain_table_is_sorted_by_target_item_or_text(project):
    project.sheets(["ana", "ben", "cy"], size=4)
    table = owed_answers(project)
    ana, ben, cy = (table[table["annotator"] == name] for name in ("ana", "ben", "cy"))
    texts = project.texts().set_index("item")["text"]
    project.collect(
        {
            "by target": ana.assign(target=ana["target"].str.upper()),
            "by item": ben.drop(columns="target"),
            "by text": cy.assign(text=cy["item"].map(texts)).drop(columns=["target", "item"]),
        }
    )
    assert counts(project) == dict.fromkeys(TARGETS, 48)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"target": "A tram lane"}, "Did you mean 'A tram line'.* 1 more row"),
        ({"packet": "p123"}, "is not a packet of any study"),
        ({"item": "ket1"}, "does not say which target it is about, and no study drew it"),
        ({"id": "ket1"}, "has no column to say which target"),
    ],
)
def test_a_row_of_no_study_is_refused(project, columns, message):
    table = pd.DataFrame({"annotator": ["ana", "ben"], "label": "favor", **columns})
    with pytest.raises(InputError, match=message):
        project.collect(table)


def test_a_text_under_two_targets_needs_its_target(project):
    corpus = project.path.with_name("corpus.csv")
    rows = pd.read_csv(corpus).groupby("target").head(1)
    rows.assign(text="One text on all of them.").to_csv(corpus, index=False)
    project.run(until="sample")
    table = project.texts().assign(annotator="ana", label=["favor", "against", "neutral"])
    with pytest.raises(InputError, match="its text is in the studies of"):
        project.collect(table.drop(columns="target"))
    project.collect(table)
    assert project.answers()["answer"].tolist() == ["favor", "against", "neutral"]


def test_a_page_in_chromium(project, browser, tmp_path):
    """Guidelines open at each new target, and a download serves the project and a study alike."""
    [packet] = project.sheets(["ana"], size=2, format="html")
    form, entered, errors = form_of(packet), {}, []
    context = browser.new_context(offline=True)
    context.on("weberror", errors.append)
    page = context.new_page()
    page.goto(packet.as_uri())
    for number, text in enumerate(form["texts"]):
        part = form["parts"][text["part"]]
        if number % 2 == 0:
            assert page.inner_text("#guidelines h1:visible").endswith(part["target"])
            page.keyboard.press("Escape")
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 100)))")
        assert (page.inner_text("#target"), page.inner_text("#text")) == (
            part["target"],
            text["text"],
        )
        assert page.locator(".question:visible").count() == 4
        for k, question in enumerate(text["asked"]):
            page.keyboard.press("123"[(number + k) % 3])
            answer = ["favor", "against", "neutral"][(number + k) % 3]
            entered[part["packet"], text["item"], question] = answer
        page.keyboard.press("Enter")
    with page.expect_download() as started:
        page.click("#download")
    started.value.save_as(download := tmp_path / "ana.json")
    page.evaluate("localStorage.clear()")
    page.set_input_files("#file", download)
    page.wait_for_selector("#done:has-text('6 of 6')")
    context.close()
    assert errors == []

    project.studies[STADIUM].collect(download)
    assert counts(project) == {STADIUM: 8}
    project.collect(download)
    assert stored_answers(project) == entered


def test_a_crowd_gets_one_link_and_one_code_for_all_targets(project):
    pages = project.sheets(crowd=2, size=4, checks=1)
    with pages[0].with_name("links.csv").open(encoding="utf-8-sig") as file:
        links = list(csv.DictReader(file))
    assert [link["link"] for link in links] == [f"https://a.example/{page.name}" for page in pages]
    assert f"hidden>{links[0]['code']}<" in pages[0].read_text(encoding="utf-8")
    assert len(form_of(pages[0])["texts"]) == 3 * (4 + 1)
    edit(project.studies[TRAM].path, "a.example", "c.example")
    with pytest.raises(InputError, match="the configs differ in"):
        project.sheets(crowd=3)


def test_label_studio_has_a_folder_for_each_target(project):
    files = project.sheets(["ana"], size=2, format="label-studio")
    tasks = {
        path.parent.name: json.loads(path.read_bytes()) for path in files if "tasks" in path.name
    }
    assert list(tasks) == ["the-night-market", "a-tram-line", "the-stadium"]
    assert all(TRAM in task["data"]["text"] for task in tasks["a-tram-line"])


def test_one_packet_of_disputes_gives_each_study_its_rulings(tmp_path):
    project = annotated_project(tmp_path, size=8)
    found = project.adjudicate(format="xlsx", size=2)
    assert (found.texts, found.path.parent.parent) == (6, project.folder)
    book = openpyxl.load_workbook(found.path)
    for sheet in book.worksheets[1:-1:2]:
        for cell in (cell for row in sheet.iter_rows(min_row=2) for cell in row[4:-1]):
            cell.value = cell.value or "favor"
    book.save(tmp_path / "ruled.xlsx")
    project.collect(tmp_path / "ruled.xlsx")
    rulings = project.answers(kind="ruling")
    assert (len(rulings), set(rulings["target"])) == (found.questions, set(TARGETS))


def test_loads_are_balanced_across_the_targets(project):
    packets = project.sheets(list("abcdefg"), size=10, per_text=3).packets
    loads = Counter(own.assignment.annotator for own in packets for _ in own.assignment.items)
    assert (loads.total(), set(loads.values())) == (90, {12, 13})


def test_a_study_that_joins_later_gets_a_packet_of_its_own(project):
    line = '  - "the-stadium.yaml"\n'
    edit(project.path, line, "")
    [first] = project.sheets(["ana"], size=4)
    edit(project.path, "# output", f"{line}# output")
    again = project.sheets(["ana"], size=4)
    assert [path.name for path in again.wrote] == ["ana-2.xlsx"]
    assert [own.paths == [first] for own in again.packets] == [True, True, False]


@pytest.mark.parametrize(
    ("damage", "code", "message"),
    [
        (lambda sheet: sheet.delete_rows(1), 2, "sheet '2 Texts - A tram line'"),
        (lambda sheet: sheet.delete_cols(1, 2), 2, "name the person with --annotator"),
        (lambda sheet: sheet.delete_cols(4, 4), 0, "has no answer on this target yet"),
        (lambda sheet: sheet.parent.remove(sheet), 0, f"lacks its packet's part on '{TRAM}'"),
    ],
    ids=["no header", "no ids", "no answers", "deleted"],
)
def test_no_sheet_is_passed_over_in_silence(cli, project, tmp_path, damage, code, message):
    fill_workbook(project.sheets(["ana"], size=4)[0], path := tmp_path / "ana.xlsx")
    book = openpyxl.load_workbook(path)
    damage(book.worksheets[3])
    book.save(path)
    result = cli("collect", project.path, path)
    assert (result.code, message in result.err) == (code, True), result.err


def test_a_table_may_name_the_targets_as_the_corpus_does(project):
    project.sheets(["ana"], size=4)
    table = owed_answers(project)
    edit(project.path.with_name("corpus.csv"), "id,target", "id,Issue")
    for number, (target, study) in enumerate(project.studies.items()):
        edit(study.path, f'{{"target": "{target}"}}', f"{{issue: code_{number}}}")
    codes = table["target"].map({target: f"code_{n}" for n, target in enumerate(TARGETS)})
    with pytest.raises(InputError, match="is not among the study's texts"):
        project.collect(table.drop(columns="target").assign(issue="code_0"))
    project.collect(table.assign(target=codes))
    assert counts(project) == dict.fromkeys(TARGETS, 16)
