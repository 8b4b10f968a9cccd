import pytest

from discovery.codebook.model import Question
from discovery.errors import InputError
from tests.support.studies import edit, finalized_study

MERGE = ("litter\n    decision: keep", "litter\n    decision: merge\n    into: noise")
REDEFINE = ("How loud the evenings become.", "Noise after midnight.")
DROP = ("litter\n    decision: keep", "litter\n    decision: drop")
SWAP = [
    ('favor: "Shops gain."', 'favor: "Shops lose."'),
    ('against: "Shops lose."', 'against: "Shops gain."'),
]
FIRST = {"label": "label@1", "noise": "noise@1", "trade": "trade@1", "litter": "litter@1"}


@pytest.fixture
def revise(tmp_path):
    _, api, folder = finalized_study(tmp_path)

    def run(*edits):
        for old, new in edits:
            edit(folder.consolidation, old, new)
        return api.finalize()

    return run


def meanings(book):
    return {name: question.meaning for name, question in book.questions.items()}


def test_comments_and_spacing_make_no_version(revise):
    assert (
        revise(("dimensions:", "dimensions: # checked"), ("Shops gain.", "Shops  gain.")).version
        == 1
    )


def test_a_new_name_or_id_keeps_the_meaning(revise):
    book = revise(('"Noise"', '"Din"'), ("id: trade", "id: shops"))
    assert [*meanings(book).values()] == [*FIRST.values()]
    assert {change.kind for change in book.changes} == {"edited"}


def test_a_new_definition_is_a_new_meaning_until_it_is_undone(revise):
    assert meanings(revise(REDEFINE)) == FIRST | {"noise": "noise@2"}
    assert meanings(revise(REDEFINE[::-1])) == FIRST


@pytest.mark.parametrize(
    ("id", "line", "indent", "words"),
    [("noise", "id: noise", "    ", REDEFINE[0]), ("label", "label:", "  ", "The author wants")],
)
def test_same_meaning_holds_for_one_revision(revise, caplog, id, line, indent, words):
    book = revise((words, "First"), (line, f"{line}\n{indent}same_meaning: true"))
    assert (meanings(book), [change.kind for change in book.changes]) == (FIRST, ["reworded"])
    assert revise() == book
    assert "new meaning" not in caplog.text
    revise(('"Litter"', '"Rubbish"'))
    assert meanings(revise(("First", "Second")))[id] == f"{id}@4"
    assert "write `same_meaning: 4`" in caplog.text
    assert meanings(revise(("Second", "Third")))[id] == f"{id}@5"
    assert meanings(revise(("Third", "Fourth"), ("true", "6")))[id] == f"{id}@5"
    assert meanings(revise(("Fourth", "Fifth")))[id] == f"{id}@7"
    assert revise(("same_meaning: 6", "")).version == 7


def test_same_meaning_never_holds_for_swapped_poles(revise, caplog):
    book = revise(*SWAP, ("id: trade", "id: trade\n    same_meaning: true"))
    assert meanings(book) == FIRST | {"trade": "trade@2"}
    assert "its poles are swapped" in caplog.text


@pytest.mark.parametrize(
    ("favor", "against", "is_swapped"),
    [
        ("the charge does not reduce traffic.", "Something else entirely", True),
        ("The charge does not reduce the traffic", "The charge reduces the traffic", True),
        ("The charge does reduce traffic", "The charge fails to reduce traffic", False),
        ("Queues are not as long", "Queues are as long", False),
    ],
)
def test_a_swap_is_seen_through_a_light_rewording(favor, against, is_swapped):
    poles = {"favor": "The charge reduces traffic", "against": "The charge does not reduce traffic"}
    assert Question(**poles, meaning="").is_swapped_in(favor, against) == is_swapped


def test_a_swap_that_was_stored_with_the_same_meaning_opens_with_its_own(revise, tmp_path):
    revise(*SWAP, ("id: trade", "id: trade\n    same_meaning: true"))
    edit(tmp_path / "out/codebook/v2.yaml", "trade@2", "trade@1")
    book = revise()
    assert (book.version, meanings(book)) == (2, FIRST | {"trade": "trade@2"})
    back = revise(*((new, old) for old, new in SWAP))
    assert (meanings(back), revise()) == (FIRST, back)


def test_a_merge_derives_from_both_and_can_be_undone(revise):
    merged = revise(MERGE)
    assert merged.questions["noise"].merged_from == ("noise@1", "litter@1")
    assert revise() == merged
    assert meanings(revise(MERGE[::-1])) == FIRST


def test_a_merge_with_a_new_definition_derives_nothing(revise):
    assert revise(MERGE, REDEFINE).questions["noise"].merged_from == ()


def test_a_dropped_id_never_names_another_dimension(revise):
    assert [change.kind for change in revise(DROP).changes] == ["dropped"]
    with pytest.raises(InputError, match="used the id 'litter' for 'Litter'"):
        revise(DROP[::-1], ('"Litter"', '"Cats"'), ("The state of the streets", "Kittens"))


def test_other_categories_change_every_meaning(tmp_path):
    path, api, _ = finalized_study(tmp_path)
    edit(path, "output: out", "output: out\ncategories: [favor, against]")
    book = api.finalize()
    assert all(meaning.endswith("@2") for meaning in meanings(book).values())
