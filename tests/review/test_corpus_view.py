"""The review page's view of the whole corpus, in real Chromium."""

import pandas as pd
from playwright.sync_api import expect

from discovery import Study


def test_she_searches_lists_the_confirmed_and_downloads_them(browser, address, study):
    api = Study(study.config)
    api.finalize(accept_top=3)
    before = study.file.read_bytes()
    with browser.new_context() as context:
        context.set_default_timeout(30_000)
        page = context.new_page()
        page.goto(address)
        page.get_by_role("link", name="Find", exact=True).click()
        page.get_by_role("searchbox", name="Words").press_sequentially("SOOT and dusk")
        expect(page.locator("#corpus-result")).to_contain_text("No text matches", timeout=30_000)
        page.get_by_role("searchbox", name="Words").fill("SOOT")
        expect(page.locator(".hits mark")).to_have_text(["soot", "Soot"], timeout=30_000)

        page.get_by_label("Show").select_option("yes")
        expect(page.locator(".hits li")).to_have_count(0, timeout=30_000)
        text = api.find("washing").hits[0]
        api.collect(pd.DataFrame({"item": [text.item], "annotator": "ana", "litter": "against"}))
        expect(page.locator(".hits li")).to_contain_text(["people (ana: against)"], timeout=30_000)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the table").click()
        table = api.find("SOOT", confirmed=True).wrote[0]
        assert download.value.path().read_bytes() == table.read_bytes()
    assert study.file.read_bytes() == before
