"""The page of a project, in real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from discovery import Project
from discovery.files.atomic import write_text
from tests.support.review import button, quick_models
from tests.support.studies import edit


@pytest.fixture
def project(study, finished_run, tmp_path, monkeypatch):
    quick_models(monkeypatch)
    other = shutil.copytree(finished_run, tmp_path / "other") / "study.yaml"
    edit(other, "The night market", "The <b>fair")
    return Project(write_text(tmp_path / "p.yaml", "studies: [study/study.yaml, other/study.yaml]"))


def test_the_page_moves_between_targets_and_shares_a_dimension(tab, project, served):
    market, fair = project.studies.values()
    edit(market.folder / "consolidation.yaml", 'id: "noise"', "id: din")
    page = tab(served(project.review()) + "#view=dimension&id=din")
    page.keyboard.press("k")  # which is not saved for half a second
    page.click("#show-targets")
    page.click("#targets a:has-text('The <b>fair')")
    expect(page.locator("h1")).to_have_text("Dimensions of The <b>fair")

    button(page, "+ Add a dimension").click()
    button(page, "+ Noise").click()
    expect(page.locator("#remarks")).to_contain_text("The night market, which has the same wording")
    page.get_by_role("link", name="Preview and finalize").click()
    button(page, "Finalize version 1").click()
    page.click("#verdict a:has-text('to finalize')")
    expect(page.locator("h1")).to_have_text("Dimensions of The night market")
    assert [own.id for own in fair.codebook().dimensions] == ["din"]
    assert project.status().to_frame()["codebook"].tolist() == ["to finalize", "v1, 1 dimension"]
