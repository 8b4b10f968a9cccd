"""The offline form, in real Chromium, by keyboard."""

import pytest

from discovery.answers.rounds import read_rounds
from tests.support.crowd import STEPS
from tests.support.packets import (
    AWKWARD_ANSWERS,
    QUESTIONS,
    awkward_study,
    opinion,
    records_of,
    stored,
    write_rows,
)
from tests.support.studies import finalized_study

KEYS = dict(zip([*AWKWARD_ANSWERS, "N/A", "skip"], "123ns", strict=True))


@pytest.fixture
def study(tmp_path):
    path, api, folder = awkward_study(tmp_path)
    api.sheets(["ana", "ben"], format="html")
    return path, api, folder


@pytest.fixture
def visit(browser, study):
    """Open a packet in a new tab. Any script error or request for another file fails the test."""
    context = browser.new_context(offline=True, has_touch=True)
    trouble = []
    context.on("weberror", lambda error: trouble.append(error.error))
    context.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url))

    def open_packet(name="ana"):
        page = context.new_page()
        page.goto((study[2].rounds / "main" / f"{name}.html").as_uri())
        if page.is_visible("#guidelines"):
            page.keyboard.press("Escape")
        # The dialog's close event, which moves the focus, comes with the next frame.
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 100)))")
        return page

    open_packet.context = context
    yield open_packet
    context.close()
    assert trouble == []


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def chosen(page):
    return page.eval_on_selector_all("[aria-pressed=true]", "all => all.map(b => b.dataset.value)")


def download(page, path):
    with page.expect_download() as started:
        page.keyboard.press("d")
    started.value.save_as(path)
    return path


def test_fill_reload_close_download_collect(study, visit, tmp_path, cli):
    config, _, folder = study
    items = read_rounds(folder.rounds)["main"].assignments[0].items
    page, entered = visit(), {}
    for number, item in enumerate(items):
        assert page.inner_text("#text") == folder.texts()[item].text
        assert chosen(page) == []
        for question in QUESTIONS:
            if (number, question) == (4, "trade"):
                page.reload()
                assert chosen(page) == [entered[item, "label"], entered[item, "noise"]]
            entered[item, question] = opinion("ana", item, question, AWKWARD_ANSWERS)
            press(page, KEYS[entered[item, question]])
        if number == 1:
            press(page, "c")
            page.keyboard.type("=1 is not sure 🙂")
            press(page, "Escape")
        press(page, "Enter")
        assert page.evaluate("window.broken") is None
        if number == 6:
            page.close()
            page = visit()
    assert page.inner_text("#done") == "9 of 9 done"
    assert "All done" in page.inner_text("#message")

    result = cli("collect", config, download(page, tmp_path / "final (1).json"))

    assert result.code == 0
    assert all("faster than they can be read" in line for line in result.err.splitlines())
    assert stored(folder, "ana") == entered
    notes = {(r.item, r.note) for r in records_of(folder) if r.note}
    assert notes == {(items[1], "=1 is not sure 🙂")}


def test_a_skip_and_a_blank_are_not_answers(study, visit, tmp_path, cli):
    config, _, folder = study
    page = visit()
    press(page, "x 2 s ArrowRight")
    assert cli("collect", config, download(page, tmp_path / "part.json")).code == 0
    assert list(stored(folder, "ana").values()) == [*["skip"] * 4, "No", "skip"]


def test_keys_correct_mistakes_and_do_not_run_ahead(visit):
    page = visit()
    press(page, "n")
    assert chosen(page) == []  # the label has no N/A
    press(page, "1 2 Backspace 3 ArrowUp ArrowUp 2 Enter")
    assert chosen(page) == ["No", "None"]
    assert page.inner_text("#position") == "Text 1 of 9"
    assert "open questions" in page.inner_text("#message")
    for _ in range(3):
        page.keyboard.down("2")
    assert chosen(page) == ["No", "None", "No"]


def test_guidelines_come_first_and_stay_at_hand(study, visit):
    page = visit.context.new_page()
    page.goto((study[2].rounds / "main" / "ana.html").as_uri())
    assert "Content warning" in page.inner_text("#guidelines")
    press(page, "1 Escape")
    assert page.is_hidden("#guidelines")
    assert chosen(page) == []
    press(page, "g")
    assert page.is_visible("#guidelines")


def test_tabs_share_a_packet_and_annotators_do_not(visit):
    one, other = visit(), visit()
    press(one, "2")
    other.wait_for_selector("[aria-pressed=true]")
    press(other, "ArrowDown 3")
    one.reload()
    assert chosen(one) == ["No", "None"]
    assert chosen(visit("ben")) == []


def test_a_download_carries_the_work_to_another_browser(visit, tmp_path):
    page = visit()
    press(page, "2 2 n 3")
    saved = download(page, tmp_path / "saved.json")
    page.evaluate("localStorage.clear()")
    page.set_input_files("#file", saved)
    page.wait_for_selector("#message:has-text('Loaded')")
    press(page, "ArrowLeft")
    assert chosen(page) == ["No", "No", "N/A", "None"]
    page.close()  # so that its writes to the shared storage cannot redraw the other tab
    ben = visit("ben")
    ben.set_input_files("#file", saved)
    ben.wait_for_selector("#message:has-text('is not a download from this packet')")


def test_a_browser_that_saves_nothing_says_so_and_still_works(visit):
    visit.context.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    page = visit()
    press(page, "2")
    assert page.is_visible("#unsaved")
    assert chosen(page) == ["No"]


def test_a_follow_up_shows_only_what_each_text_lacks(study, visit, tmp_path, cli):
    path, api, folder = study
    first, second, *_ = items = list(folder.texts())
    rows = [{"item": i, "annotator": "ana", **dict.fromkeys(QUESTIONS, "No")} for i in items]
    rows[0]["noise"] = rows[1]["litter"] = ""
    cli("collect", path, write_rows(tmp_path / "table.csv", rows))
    api.sheets(["ana"], format="html", missing=True)
    page = visit("ana-2")
    assert page.locator(".question:visible").count() == 1
    press(page, "3 Enter 3")
    assert cli("collect", path, download(page, tmp_path / "rest.json")).code == 0
    new = {key for key, answer in stored(folder, "ana").items() if answer == "None"}
    assert new == {(first, "noise"), (second, "litter")}


def test_the_page_itself_is_no_answer(study, cli):
    result = cli("collect", study[0], study[2].rounds / "main" / "ana.html")
    assert result.code == 2
    assert "Download answers" in result.err


def test_a_double_tap_answers_one_question_and_a_double_click_skips_one_text(visit):
    page = visit()
    page.set_viewport_size({"width": 412, "height": 500})
    button = page.locator("[data-id=noise] [data-value=No]")
    button.scroll_into_view_if_needed()
    box, top = button.bounding_box(), page.evaluate("scrollY")
    for _ in range(2):
        page.touchscreen.tap(box["x"] + 9, box["y"] + 9)
    assert (chosen(page), page.evaluate("scrollY")) == (["No"], top)
    page.tap("[data-id=noise] .clear")
    assert chosen(page) == []

    page.set_viewport_size({"width": 1200, "height": 800})
    page.dblclick("#skip-text")
    assert (page.inner_text("#done"), chosen(page)) == ("1 of 9 done", [])


def test_the_later_of_a_download_and_a_browser_holds(visit, tmp_path):
    page = visit()
    press(page, "1 1")
    old, stale = download(page, tmp_path / "old.json"), page.evaluate("({...localStorage})")
    press(page, "Backspace ArrowUp 2")
    corrected = download(page, tmp_path / "corrected.json")
    page.evaluate("stale => Object.assign(localStorage, stale)", stale)
    for file, told in (corrected, "2 from the file, 0"), (old, "0 from the file, 2"):
        page.set_input_files("#file", file)
        page.wait_for_selector(f"#message:has-text('{told}')")
        assert chosen(page) == ["No"]


def test_a_slow_clock_corrects_and_a_later_note_reverts_nothing(study, browser, visit, tmp_path):
    _, api, folder = study
    page = visit()
    press(page, "1 1")
    first = download(page, tmp_path / "first.json")
    with browser.new_context() as elsewhere:
        slow = elsewhere.new_page()
        slow.add_init_script("const now = Date.now; Date.now = () => now() - 3600e3")
        slow.goto(page.url)
        slow.set_input_files("#file", first)
        slow.click("#guidelines button")
        slow.click("[data-id=label] [data-value=No]")
        corrected = download(slow, tmp_path / "corrected.json")
    page.fill("#note", "Hm.")
    press(page, "Escape")
    for file in first, corrected, download(page, tmp_path / "noted.json"):
        api.collect(file, replace=True)
    assert list(stored(folder, "ana").values()) == ["No", AWKWARD_ANSWERS[0]]
    assert [record.note for record in records_of(folder)[-2:]] == ["Hm."] * 2


def test_keys_follow_the_tab_focus(visit):
    page = visit()
    press(page, "Tab " * 5 + "2")
    assert page.get_attribute("[data-id=noise] [data-value=No]", "aria-pressed") == "true"
    page.focus("#download")
    press(page, "1")
    assert chosen(page) == ["No"]


def test_a_reload_does_not_pass_the_content_warning(study, visit):
    page = visit.context.new_page()
    page.goto((study[2].rounds / "main" / "ana.html").as_uri())
    page.reload()
    assert page.is_visible("#guidelines")
    assert page.title().endswith("(main, version 1)")


def one_text(tmp_path, text, settings=""):
    (where := tmp_path / "other").mkdir()
    return finalized_study(where, texts=[text], size=1, settings=settings)[1]


def opened(visit, path, query=""):
    page = visit.context.new_page()
    page.goto(path.as_uri() + query)
    page.click("#guidelines button")
    page.wait_for_function("document.activeElement.matches('.question')")
    return page


def test_a_long_text_can_be_read_whole_and_in_its_own_direction(visit, tmp_path):
    api = one_text(tmp_path, "@stallholder " + "السوق الليلي فكرة رائعة " * 200)
    page = opened(visit, api.sheets(["ana"], format="html")[0])
    assert page.get_attribute("#text", "dir") == "rtl"
    assert page.is_visible("#more")
    press(page, "PageDown")
    assert page.eval_on_selector("#text", "box => box.scrollTop") > 0
    page.set_viewport_size({"width": 320, "height": 500})
    assert page.eval_on_selector("#text", "box => box.scrollHeight - box.clientHeight") == 0


def test_a_worker_hands_in_and_an_adjudicator_rules(visit, tmp_path):
    api = one_text(
        tmp_path,
        "Too loud.",
        "categories: [-2, -1, 0, 1, 2]\nscale: ordinal\nannotation: {crowd: "
        "{url: https://lab.example, upload_url: https://lab.example/up, completion_code: C0DE}}",
    )
    first, second = api.sheets(crowd=2, checks=0)
    for path, query, keys in (first, "?PROLIFIC_PID=5f3a", "q q n n"), (second, "", "w q n n"):
        page = opened(visit, path, query)
        page.wait_for_timeout(100)
        press(page, f"{keys} c")
        page.keyboard.type("<b>loud")
        press(page, "Escape Enter")
        if not query:
            page.keyboard.type("A1X")
        assert page.is_hidden("#code")
        with page.expect_download() as started:
            page.click("#hand-in-download")
        assert page.inner_text("#code") == "C0DE"
        assert all(api.collect(started.value.path()).details.added["seconds"] > 0)
    assert list(api.answers().query("question == 'label'")["annotator"]) == ["5f3a", "A1X"]

    page = opened(visit, api.adjudicate().path)
    assert "Note from A1X: <b>loud" in page.inner_text("#opinions")
    assert page.locator(".question:visible").count() == 1
    press(page, "w")
    api.collect(download(page, tmp_path / "rulings.json"))
    assert list(api.answers(kind="ruling")["answer"]) == ["-1"]


def test_workers_share_a_phone(visit, tmp_path):
    crowd = "{crowd: {url: https://lab.example, upload_url: https://lab.example/up}}"
    api = one_text(
        tmp_path, "Too loud. " * 40, f"categories: {STEPS}\nscale: ordinal\nannotation: {crowd}"
    )
    (path,) = api.sheets(crowd=1, checks=0)
    page = opened(visit, path)
    page.set_viewport_size({"width": 360, "height": 640})

    def is_in_sight(selector):
        box = page.locator(selector).bounding_box()
        return 0 <= box["y"] <= 640 - box["height"]

    steps = page.locator("[data-id=noise] .steps button")
    assert len({step.bounding_box()["y"] for step in steps.all()}) == 1
    page.set_viewport_size({"width": 200, "height": 640})
    page.wait_for_selector(".stacked")
    assert len({step.bounding_box()["x"] for step in steps.all()}) == 1
    page.set_viewport_size({"width": 360, "height": 640})
    press(page, "1 Enter")
    assert "open questions" in page.inner_text("#message")
    assert is_in_sight("#message")
    page.reload()
    assert chosen(page) == [STEPS[0]]

    page.goto(path.as_uri())  # a link without an ID may be another worker's
    assert chosen(page) == []
    page.click("#guidelines button")
    page.click("#resume")
    page.wait_for_selector("[aria-pressed=true]")
    press(page, "n n n Enter")
    page.keyboard.type("A1")
    page.tap("#hand-in-download")
    assert is_in_sight("#code")
    assert page.locator("#code").bounding_box()["y"] < page.locator("#message").bounding_box()["y"]

    page.goto(path.as_uri())
    assert (chosen(page), page.input_value("#worker")) == ([], "")
    assert page.is_hidden("#resume")
