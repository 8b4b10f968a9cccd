import difflib
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from discovery.codebook.edits import Edit, EditContext
from discovery.codebook.working_copy import WorkingCopy
from discovery.corpus.texts import Text, item_id
from discovery.errors import InputError
from discovery.scale import STANCES, Scale
from tests.support.review import HAND_EDITED
from tests.support.studies import CONSOLIDATION

FORMAT_1 = (Path(__file__).parents[1] / "fixtures/format-1/study/consolidation.yaml").read_text(
    encoding="utf-8"
)
AWKWARD = ['say "no": #never\n- id: x', "No", "null", "\\ \u2028 שלום 🙂", "one", "three", "four"]
TEXTS = {item_id(text): Text(item=item_id(text), source_id="", text=text) for text in AWKWARD}
SCALE = Scale.of(STANCES)


def edited(text, *edits, scale=SCALE):
    copy = WorkingCopy(text, Path("c.yaml"), scale.categories, [])
    for edit in edits:
        copy = copy.changed(TypeAdapter(Edit).validate_python(edit), EditContext(scale, TEXTS, []))
    return copy


def difference(text, *edits):
    lines = difflib.ndiff(text.splitlines(), edited(text, *edits).text.splitlines())
    return [line for line in lines if line[0] in "+-"]


def comments(text):
    return sorted(re.findall(r"(?m)(?:^|\s)(# (?!no comment).*)", text))


def edits_of(ids):
    id, item, words = map(st.sampled_from, (ids, [*TEXTS], ["", *AWKWARD]))
    kinds = {
        "decide": {"id": id, "decision": st.sampled_from(["keep", "drop", "undecided"])},
        "merge": {"id": id, "into": id},
        "reword": {
            "id": id,
            "field": st.sampled_from(["name", "definition", "favor", "against"]),
            "value": words,
        },
        "same_meaning": {"id": id | st.none(), "value": st.booleans()},
        "neighbour": {"id": id, "value": id | st.just("")},
        "swap": {"id": id},
        "move": {"id": id, "by": st.integers(-3, 3)},
        "add": {"name": st.sampled_from(AWKWARD), "items": st.lists(item, max_size=2, unique=True)},
        "split": {"id": id, "first": st.just("Noise"), "second": st.just("text")},
        "example": {"id": id, "item": item, "value": st.sampled_from(["", "favor", "N/A"])},
        "remove_example": {"id": id, "item": item},
    }
    options = (st.fixed_dictionaries({"action": st.just(k), **v}) for k, v in kinds.items())
    return st.lists(st.one_of(*options), min_size=1, max_size=4)


@pytest.mark.parametrize("text", [HAND_EDITED, FORMAT_1], ids=["by hand", "format 1"])
@settings(max_examples=20)
@given(data=st.data())
def test_any_edits_can_be_made_and_keep_every_comment(text, data):
    edits = data.draw(edits_of([*edited(text).entries]))
    assert comments(edited(text, *edits).text) == comments(text)


def test_an_edit_touches_only_its_own_lines():
    reword = {"action": "reword", "id": "noise", "field": "name", "value": "Din: #1"}
    assert difference(HAND_EDITED, reword) == [
        "- -   name: Noise   # renamed",
        '+ -   name: "Din: #1"   # renamed',
    ]
    assert difference(CONSOLIDATION, {"action": "merge", "id": "trade", "into": "noise"}) == [
        "-     decision: keep",
        "+     decision: merge",
        '+     into: "noise"',
    ]


def test_an_entry_moves_with_the_comments_above_and_below_it():
    moved = edited(HAND_EDITED, {"action": "move", "id": "noise", "by": 2})
    assert [*moved.entries] == ["trade", "litter", "noise"]
    assert "- four\n# the big one\n-   name: Noise" in moved.text
    assert moved.text.endswith("    # to do: more examples\n# the end\n")


def test_the_models_guess_goes_with_its_example_but_her_comment_stays():
    text = CONSOLIDATION + (
        '    examples:\n      - "one"  # the model reads this as favor\n      - "four"  # mine\n'
    )
    removals = (
        {"action": "remove_example", "id": "litter", "item": item_id(t)} for t in ("one", "four")
    )
    assert edited(text, *removals).text == CONSOLIDATION + "    # mine\n"


def test_swapping_mirrors_the_examples_on_an_ordered_scale():
    scale = Scale.of(["strongly against", "against", "favor", "strongly favor"], ordered=True)
    example = {"action": "example", "id": "noise", "item": item_id("one")}
    swap = {"action": "swap", "id": "noise"}
    copy = edited(CONSOLIDATION, example | {"value": "strongly favor"}, swap, scale=scale)
    noise = copy.entries["noise"]
    assert (noise.favor, noise.against) == ("The noise is too much.", "The noise is bearable.")
    assert [(e.text, e.answer) for e in noise.examples] == [("one", "strongly against")]


def test_a_draft_fills_only_blanks():
    draft = {"action": "fill", "id": "litter", "definition": "D", "favor": "F", "against": "A"}
    litter = edited(HAND_EDITED, draft).entries["litter"]
    assert (litter.definition, litter.favor, litter.against) == ("D", "F", "Dirty")


def test_a_split_gets_free_ids_and_a_new_id_takes_its_merges_along():
    split = {"action": "split", "id": "litter", "first": "noise", "second": "Text"}
    copy = edited(HAND_EDITED, split, {"action": "id", "id": "noise", "value": "din"})
    assert [*copy.entries] == ["din", "trade", "litter", "noise_2", "text_2"]
    assert (copy.kept, copy.decisions.merged) == (["din", "noise_2", "text_2"], {"trade": "din"})
    with pytest.raises(InputError, match="Another dimension has the id 'trade'"):
        edited(HAND_EDITED, {"action": "id", "id": "noise", "value": "trade"})


def test_faults_are_known_by_their_field():
    copy = edited(
        CONSOLIDATION,
        {"action": "reword", "id": None, "field": "favor", "value": " "},
        {"action": "reword", "id": "trade", "field": "against", "value": "shops gain."},
    )
    assert [(f.entry, f.field) for f in copy.faults] == [
        (None, "label.favor"),
        ("trade", "against"),
    ]


def test_a_shared_value_is_not_changed_in_two_places():
    text = CONSOLIDATION.replace('"Shops gain."', "&good Fine").replace(
        '"The streets stay clean."', "*good"
    )
    with pytest.raises(InputError, match="would also alter another part"):
        edited(text, {"action": "reword", "id": "trade", "field": "favor", "value": "New"})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("id: trade", "id: noise", "line 12: duplicate id 'noise'"),
        ("decision: keep", "decision: kepe", "line 7: `decision` is 'kepe'"),
        ('"Noise"', "a: b", "line 8: is not valid YAML"),
        (CONSOLIDATION, "", "needs `label:`"),
    ],
)
def test_a_file_that_cannot_be_followed_is_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        edited(CONSOLIDATION.replace(old, new, 1))
