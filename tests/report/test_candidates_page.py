import pytest

from discovery.candidates.records import Candidate, Discovery, Saturation, TextCounts
from discovery.corpus.texts import Text
from discovery.report.candidates import candidates_page

WORDS = ["<b>loud</b> &amp; {{ late }}", "two\n  lines", "ضجيج في الليل", "x" * 300]


def page_for(candidates):
    texts = [Text(item=f"t{n}", source_id='"', text=words) for n, words in enumerate(WORDS)]
    discovery = Discovery(
        target="<i>A night market</i>",
        texts=TextCounts(sampled=4, used=3, no_issue=1, failed=0),
        candidates=candidates,
        uncovered=["t3"],
        warnings=["Few texts."],
        saturation=Saturation(texts=[2, 3], found=[0.2, 0.6], settled=False),
    )
    return candidates_page(discovery, texts)


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_quotes_verbatim_fits_and_is_offline(browser, width):
    noise = Candidate(
        **dict.fromkeys(("name", "definition", "favor", "against"), "Noise <i>at night</i>"),
        id="noise",
        items=["t0", "t1", "t2"],
        favor_items=["t0"],
        coverage=0.75,
        recurrence=0.5,
    )
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_content(page_for([noise]))
    assert page.locator("blockquote").all_text_contents() == WORDS
    assert page.locator(".pole").first.locator("blockquote").count() == 1
    assert page.locator(".meter").all_inner_texts()[:2] == ["75%", "50%"]
    assert page.locator(".map circle").all_text_contents()[:3] == WORDS[:3]
    assert page.locator(".legend li").all_inner_texts() == [
        "1 favor",
        "2 no clear side",
        "1 not covered",
    ]
    assert page.locator("i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not requests


def test_a_run_without_candidates_still_shows_its_warnings():
    assert "Few texts." in page_for([])
