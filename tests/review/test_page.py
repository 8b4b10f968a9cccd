"""The page in real Chromium."""

import re
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from discovery.codebook.consolidation import read_consolidation
from discovery.codebook.working_copy import WorkingCopy
from discovery.scale import STANCES
from tests.support.packets import fill, opinion
from tests.support.review import CHATBOT, OTHER_TEXTS, button, chatbot_answer, run_study
from tests.support.studies import edit

NOISE = "#view=dimension&id=noise"


def saved(page, study):
    expect(page.locator("#saving")).to_have_text("Saved")
    return study.file.read_text(encoding="utf-8")


def test_from_candidates_to_a_codebook(tab, address, study):
    page = tab(address)
    expect(page.locator("#large-map circle")).to_have_count(28)
    expect(page.locator("#texts")).to_contain_text(OTHER_TEXTS[-1])
    assert page.evaluate("document.documentElement.scrollWidth") <= 820

    page.get_by_label("Search").fill("SOOT")
    expect(page.locator("#texts li")).to_have_count(2)
    for box in page.locator("#texts input").all():
        box.check()
    button(page, "Draft a dimension").click()
    expect(page.get_by_label("Against pole")).to_have_value("Much soot comes.")

    page.locator("#list").get_by_role("link", name="Litter").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Litter")
    button(page, "Merge…").click()
    page.get_by_label("Into").select_option("noise")
    button(page, "Merge").click()
    page.locator("#remarks").get_by_role("link", name="Noise").click()
    expect(page.locator("#covers h2")).to_contain_text("Covers 9 of 28")
    expect(page.locator("[data-key=missed]")).to_contain_text("from Litter")
    quote = page.locator(".pole.against-side .quote", has_text="Use as an example").first
    example = quote.locator("blockquote").inner_text()
    quote.get_by_role("button").click()

    page.get_by_label("Favor pole").fill("")
    expect(page.get_by_label("Favor pole")).to_have_accessible_description(
        "'noise' is kept, but has no favor pole. Write one."
    )
    page.get_by_role("link", name="Preview and finalize").click()
    page.locator(".faults").get_by_role("link", name="Noise").click()
    expect(page.get_by_label("Favor pole")).to_be_focused()
    page.keyboard.type('<b>"Quiet"</b>: #enough')
    page.get_by_role("link", name="Preview and finalize").click()
    expect(page.locator("#guidelines")).to_contain_text('<b>"Quiet"</b>: #enough')
    button(page, "Finalize version 1").click()
    expect(page.locator("#verdict")).to_contain_text("version 1 is frozen")

    noise, soot = study.folder.codebooks()[0].dimensions
    assert (noise.favor, noise.includes) == ('<b>"Quiet"</b>: #enough', ("Litter",))
    assert (noise.examples[-1].text, noise.examples[-1].answer) == (example, "against")
    assert soot.id == "soot"
    assert "# 1. Raised by" in saved(page, study)


def test_every_extracted_issue_is_shown_with_where_it_went(tab, address):
    page = tab(address + "#view=issues")
    expect(page.locator("#issues .issues p")).to_have_count(28)
    expect(page.locator("#issues [data-key=noise] .issues p")).to_have_count(9)
    left_out = page.locator("#issues details", has_text="The model passed over it")
    expect(left_out.locator("li > span")).to_have_text(["soot · 2", "cost"])
    expect(left_out).to_contain_text("“Soot”")
    left_out.get_by_role("button", name="Make it a dimension").first.click()
    expect(page.get_by_label("Against pole")).to_have_value("Much soot comes.")
    page.get_by_role("link", name="Issues").click()
    expect(left_out.locator("li").first).to_contain_text("Open dimension 4")


class TestWithAChatbot:
    @pytest.fixture
    def study(self, tmp_path):
        config, _, folder = run_study(tmp_path, CHATBOT)
        return SimpleNamespace(config=config, file=folder.consolidation)

    def test_the_box_carries_a_prompt_there_and_its_answer_back(self, tab, address, study):
        page = tab(address + "#view=dimension&id=parking")
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        box, pole = page.locator("#chatbot"), "Plenty of </textarea><b>room</b> is free."

        def copied():
            button(page, "Copy").click()
            expect(page.locator("#copied")).to_have_text("Copied")
            return page.evaluate("navigator.clipboard.readText()")

        def paste(answer):
            page.get_by_label("whole answer").fill(answer)
            button(page, "Use this answer").click()

        page.get_by_label("Favor pole").fill(pole)
        button(page.locator("#basis"), "Ask the chatbot…").click()
        expect(box).to_contain_text("sends them to the company that runs Le Chat")
        prompt = copied()
        assert pole in prompt
        assert OTHER_TEXTS[-1] in prompt
        paste("I am sorry, I cannot do that.")
        expect(box.get_by_role("alert")).to_contain_text("holds no answer in the JSON form")
        paste(chatbot_answer(prompt).replace('"quote": "Plenty"', '"quote": "never said"'))
        expect(box).to_contain_text("asks again about 1 text")
        paste(chatbot_answer(copied()))
        expect(box).to_have_count(0)
        expect(page.locator("#covers h2")).to_contain_text("Covers 9 of 28")
        expect(page.locator(".pole.favor-side q")).to_have_text("plenty")

        page.keyboard.press("a")
        page.keyboard.type("soot\n")
        button(page.locator("#on-wording"), "Ask the chatbot…").click()
        paste(chatbot_answer(copied()))
        expect(page.locator("#covers h2")).to_contain_text("Covers 2 of 28")
        assert "Much soot comes." in saved(page, study)


def test_by_keyboard_alone(tab, address, study):
    page = tab(address)
    first, second, third = (li.get_attribute("data-key") for li in page.locator("#list li").all())
    page.keyboard.type("nkndnk[")  # faster than the views arrive
    expect(page.locator("#list li").nth(1)).to_have_attribute("data-key", third)
    page.keyboard.press("Control+z")
    expect(page.locator("#list li").nth(1)).to_have_attribute("data-key", second)
    page.keyboard.press("a")
    page.keyboard.type("kids and dogs\n")  # these letters are no commands
    expect(page.get_by_label("Favor pole")).to_have_value("Little kids and dogs comes.")
    saved(page, study)
    decisions = read_consolidation(study.file, STANCES)
    assert [entry.id for entry in decisions.kept] == [first, third, "kids_and_dogs"]
    assert not decisions.undecided


def test_typing_is_never_a_command(tab, address, study):
    page = tab(address + NOISE)
    page.get_by_label("Favor pole").fill("Quiet")
    page.keyboard.type("\nsuits us")
    before = saved(page, study)
    assert '"Quiet\\nsuits us"' in before
    page.keyboard.press("Tab")  # onto the button that swaps
    page.keyboard.type("sad kids\n")
    expect(page.get_by_role("alert")).to_contain_text("typing outside a field")
    page.locator("h1").click()
    page.keyboard.type("dusk falls", delay=30)
    assert saved(page, study) == before
    page.keyboard.press("Escape")
    page.keyboard.press("d")
    expect(page.get_by_role("alert")).to_contain_text("Drop: “Noise”. Z undoes that.")
    assert saved(page, study) == before.replace(
        '"noise"\n    decision: undecided', '"noise"\n    decision: drop'
    )


@pytest.mark.integration
def test_a_split_drafts_both_halves_and_a_refused_edit_can_be_discarded(tab, address, study):
    page = tab(address + NOISE)
    button(page, "Split…").click()
    page.get_by_label("The first issue").fill("music")
    page.get_by_label("The second issue").fill("shouting")
    button(page, "Split").click()
    page.locator("#list").get_by_role("link", name="Shouting").click()
    expect(page.get_by_label("Against pole")).to_have_value("Much shouting comes.")
    before = saved(page, study)
    assert [e.id for e in read_consolidation(study.file, STANCES).kept] == ["music", "shouting"]

    page.get_by_text("Column name and neighbour").click()
    page.get_by_label("Column name").fill("music")
    button(page, "Change").click()
    expect(page.get_by_role("alert")).to_contain_text("Another dimension has the id 'music'")
    button(page, "Discard").click()
    assert saved(page, study) == before


@pytest.mark.integration
def test_a_revision_shows_what_becomes_of_the_answers(tab, address, study, cli):
    edit(study.file, 'id: "noise"\n    decision: undecided', 'id: "noise"\n    decision: keep')
    edit(study.config, "output:", "annotation: {reuse_sample: true}\noutput:")
    cli("finalize", study.config)
    cli("sheets", study.config, "--annotators", "ana,ben")
    returned = study.config.with_name("ana.xlsx")
    packet = study.folder.rounds / "main" / "ana.xlsx"
    fill(packet, returned, lambda *asked: opinion("ana", *asked, ("favor", "against")))
    assert cli("collect", study.config, returned).code == 0
    page = tab(address + NOISE)
    page.get_by_label("Definition").fill("Is it too loud?")
    page.get_by_role("link", name="Preview and finalize").click()
    answers = page.locator("#verdict").get_by_text(re.compile("^Noise:"))
    expect(answers).to_contain_text("become stale")
    page.get_by_label("means the same as before").check()
    expect(answers).to_contain_text("stay valid")


def test_a_reload_loses_nothing_not_even_what_was_still_on_its_way(tab, address, study):
    page = tab(address + NOISE)
    page.route("**/act", lambda route: None)
    page.get_by_label("Definition").fill("Typed a moment ago")
    expect(page.locator("#saving")).to_have_text("Saving…")
    page.route("**/static/main.js", lambda route: (page.unroute("**/act"), route.continue_()))
    page.reload()
    expect(page.get_by_label("Definition")).to_have_value("Typed a moment ago")
    assert 'definition: "Typed a moment ago"' in saved(page, study)
    expect(button(page, "Undo")).to_be_enabled()


def test_an_outside_edit_is_shown_and_never_overwritten(tab, address, study):
    page, other = tab(address + NOISE), tab(address + NOISE)
    other.get_by_label("Name", exact=True).fill("Din")
    expect(page.get_by_role("alert")).to_contain_text("changed in an editor or in another tab")
    expect(page.get_by_label("Name", exact=True)).to_have_value("Din")
    other.close()

    def editor_saves_first(route):
        edit(study.file, '"Din"', "Racket  # from my editor")
        route.continue_()

    page.route("**/act", editor_saves_first, times=1)
    page.get_by_label("Definition").fill("From the page")
    expect(page.get_by_role("alert")).to_contain_text("Definition of “Din”: “From the page”")
    expect(page.locator("#field-name")).to_have_value("Racket")
    assert "From the page" not in study.file.read_text(encoding="utf-8")
    button(page, "Apply to the file as it is now").click()
    assert 'Racket  # from my editor\n    definition: "From the page"' in saved(page, study)

    edit(study.file, "Racket", "a: b")
    expect(page.locator("main")).to_contain_text("is not valid YAML")
    edit(study.file, "a: b", "Mended")
    expect(page.get_by_label("Name", exact=True)).to_have_value("Mended")


@pytest.mark.parametrize("port", ["same", pytest.param("other", marks=pytest.mark.integration)])
def test_a_restart_with_the_old_tab_open_loses_and_repeats_nothing(tab, start, study, port):
    process, address = start()
    old = tab(address + NOISE)
    poles = [old.get_by_label(f"{side} pole").input_value() for side in ("Against", "Favor")]

    def saved_but_unanswered(route):
        route.fetch()
        process.kill()
        process.wait()
        route.abort()

    old.route("**/act", saved_but_unanswered, times=1)
    button(old, "Swap the poles").click()
    expect(old.get_by_role("alert")).to_contain_text("The review has stopped")
    expect(old.get_by_label("Favor pole")).to_have_value(poles[0])
    old.get_by_label("Definition").fill("Typed into the void")
    button(old, "+ Add a dimension").click()
    old.keyboard.type("soot\n")
    expect(old.locator("#saving")).to_have_text("Not saved")

    _, again = start(urlsplit(address).port if port == "same" else 0)
    new = tab(again + NOISE)
    if port == "other":
        expect(new.get_by_role("alert")).to_contain_text("has edits that are not saved")
        old.get_by_label("paste its new address").fill(again)
        button(old, "Go on there").click()
    expect(new.get_by_label("Definition")).to_have_value("Typed into the void")
    expect(new.locator("#list")).to_contain_text("Soot")
    expect(old.locator("#saving")).to_have_text("Saved")
    expect(new.locator("#list [data-key=soot]")).to_contain_text("2 texts")
    new.reload()
    new.get_by_label("Definition").fill("Her newer words")
    saved(new, study)
    new.reload()
    expect(new.get_by_label("Definition")).to_have_value("Her newer words")
    expect(new.get_by_role("alert")).to_have_count(0)
    entries = WorkingCopy(saved(new, study), study.file, STANCES, []).entries
    assert [entries["noise"].favor, entries["noise"].against] == poles
    assert sorted(entries) == ["litter", "noise", "parking", "soot"]
