import pytest

from discovery.candidates.records import Candidate, Discovery, TextCounts
from discovery.codebook.consolidation import read_consolidation
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.store.finalizing import offer_consolidation
from tests.support.studies import CONSOLIDATION, edit, sampled_study

AWKWARD = ['He said "no": #never\n- id: x', "=1+1 </script> \u202eשלום 🙂", "{{ 7 * 7 }}", "No"]


def problems(tmp_path, text):
    with pytest.raises(InputError) as error:
        read_consolidation(write_text(tmp_path / "c.yaml", text), ["favor", "against"])
    return str(error.value)


def found(folder, *names):
    items = [text.item for text in folder.sampled_texts()]
    candidates = [
        Candidate(
            id=name,
            name=name.title(),
            definition=f"About {name}: #{name}",
            favor=f"Good {name}.",
            against=f"Bad {name}.",
            items=items,
            notes=["one\nformat: 9"],
        )
        for name in names
    ]
    counts = TextCounts(sampled=len(items), used=len(items), no_issue=0, failed=0)
    return Discovery(target="T\nx: 1", texts=counts, candidates=candidates), folder.sampled_texts()


def test_mistakes_are_reported_together_with_their_lines(tmp_path):
    message = problems(
        tmp_path,
        """\
label: {favor: a, against: b}
dimensions:
  - id: one
    decision: keep
    name: Support for #MeToo
    name: Again
    definition: Something
    favor: Yes
  - {id: two, decision: merge, into: oen}
  - {id: three, decision: merge, into: four}
  - {id: four, decision: merge, into: three}
  - {id: text, decision: drop}
  - {id: five, decision: kepe}
  - {id: six, decision: merge, into: text}
  - {id: One, decision: drop}
  - {id: seven, decision: merge, into: five}
""",
    )
    expected = [
        "line 3: 'one' is kept, but has no `against` pole",
        "line 5: YAML takes '#MeToo' for a comment",
        "line 6: duplicate key 'name'",
        "line 9: there is no 'oen' to merge into. Did you mean 'One'?",
        "line 10: the merges go in a circle: three -> four -> three",
        "line 11: the merges go in a circle",
        "line 12: the id 'text' is the name of another column",
        "line 13: `decision` is 'kepe'",
        "line 14: 'six' is merged into 'text', which is not kept",
        "line 15: duplicate id 'One'",
    ]
    for line, words in zip(message.splitlines()[1:], expected, strict=True):
        assert words in line


def test_bad_yaml_and_nothing_kept(tmp_path):
    assert "line 8: is not valid YAML" in problems(
        tmp_path, CONSOLIDATION.replace('"Noise"', "a: b")
    )
    assert "nothing is kept" in problems(tmp_path, CONSOLIDATION.replace("keep", "undecided"))


def test_a_plain_comment_is_no_mistake(tmp_path):
    text = CONSOLIDATION.replace("keep", "Keep #sure").replace('"Noise"', "Noise  # renamed")
    kept = read_consolidation(write_text(tmp_path / "c.yaml", text), ["favor", "against"]).kept
    assert [entry.name for entry in kept] == ["Noise", "Local trade", "Litter"]


def test_a_draft_holds_any_text_as_text(tmp_path):
    _, api, folder = sampled_study(tmp_path, texts=AWKWARD)
    discovery, texts = found(folder, "cost", "null")
    offer_consolidation(folder, discovery, texts)
    book = api.finalize(accept_top=2)
    assert [d.id for d in book.dimensions] == ["cost", "null"]
    assert book.dimensions[0].definition == "About cost: #cost"
    assert [e.text for e in book.dimensions[0].examples] == [text.text for text in texts[:2]]
    assert folder.codebooks() == [book]


def test_no_run_overwrites_an_edit(tmp_path):
    _, _api, folder = sampled_study(tmp_path)

    def offer(name):
        return offer_consolidation(folder, *found(folder, name))

    assert offer("first") == offer("second") == folder.consolidation
    edit(folder.consolidation, "dimensions:", "dimensions: # mine")
    mine = folder.consolidation.read_bytes()
    assert offer("second") == folder.consolidation
    new = offer("third")
    assert new.name == "consolidation.new.yaml"
    edit(new, "undecided\n", "keep\n")
    assert offer("fourth").name == "consolidation.new2.yaml"
    assert folder.consolidation.read_bytes() == mine
    assert "decision: keep\n" in new.read_text(encoding="utf-8")


def test_accept_top_is_recorded_and_respects_decisions(tmp_path):
    _, api, folder = sampled_study(tmp_path)
    offer_consolidation(folder, *found(folder, "a", "b", "c", "d"))
    edit(folder.consolidation, "decision: undecided", "decision: drop")
    book = api.finalize(accept_top=2)
    assert ([d.id for d in book.dimensions], book.accept_top) == (["b", "c"], 2)
    assert api.finalize(accept_top=2) == api.finalize() == book
    for _ in range(2):
        edit(folder.consolidation, "decision: undecided", "decision: keep")
    assert api.finalize().accept_top is None
