from discovery.codebook.guidelines import guideline_blocks, guidelines_markdown
from tests.support.studies import CONSOLIDATION, edit, finalized_study


def test_they_regenerate_byte_for_byte_and_keep_an_edited_copy(tmp_path, cli):
    path, _, folder = finalized_study(tmp_path)
    first = folder.guidelines.read_bytes(), folder.guidelines_page.read_bytes()
    folder.guidelines_page.unlink()
    edit(folder.guidelines, "## Procedure", "## My own rule")
    assert cli("guidelines", path).code == 0
    assert (folder.guidelines.read_bytes(), folder.guidelines_page.read_bytes()) == first
    assert b"My own rule" in (folder.path / "guidelines.edited.md").read_bytes()


def test_they_hold_every_pole_and_nothing_of_the_hypothesis(tmp_path):
    (book,) = finalized_study(tmp_path)[2].codebooks()
    text = guidelines_markdown(guideline_blocks(book))
    assert all(q.favor in text and q.against in text for q in book.questions.values())
    assert not any(word in text.lower() for word in ("weigh", "projection", "agreement"))


def test_the_label_pass_shows_no_dimension(tmp_path):
    (book,) = finalized_study(tmp_path)[2].codebooks()
    text = guidelines_markdown(guideline_blocks(book, dimensions=False)).lower()
    assert not any(word in text for word in ("dimension", "noise", "litter", "n/a"))


def test_the_page_shows_wording_as_text(tmp_path, browser):
    markup = "<script>document.title = 1</script> <b>x</b>"
    folder = finalized_study(tmp_path, consolidation=CONSOLIDATION.replace("Shops gain.", markup))[
        2
    ]
    page = browser.new_page()
    page.goto(folder.guidelines_page.as_uri())
    assert markup in page.inner_text("main")
    assert page.title() == "Annotation guidelines: The night market"


def test_only_a_named_neighbour_is_kept_apart_and_the_crib_has_every_answer(tmp_path):
    decisions = CONSOLIDATION + "    neighbour: noise\n"
    (book,) = finalized_study(tmp_path, consolidation=decisions)[2].codebooks()
    text = guidelines_markdown(guideline_blocks(book))
    assert (text.count("Keep it apart from"), "apart from “Noise”" in text) == (1, True)
    crib = text.partition("## Crib")[2]
    assert "**neutral:** The text raises this issue and takes neither side." in crib
