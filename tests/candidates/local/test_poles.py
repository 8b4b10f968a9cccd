"""A model that writes poles, scripted, with a bag-of-words embedder. Texts are model-written."""

import pytest

from discovery.candidates.local.poles import GENERAL, UNSURE
from discovery.config import OwnDimension
from discovery.corpus.texts import item_id
from discovery.models.choices import odds_text
from tests.support.discovering import discover
from tests.support.models import FakeChat, local_answer, market_texts


def run(texts=None, change=lambda question, opening: None, **options):
    """`change` may give another reply than the faultless one."""

    def answer(request):
        question, opening = (turn.content for turn in request.messages[-2:])
        return change(question, opening) or local_answer(request)

    chat = FakeChat(answer)
    found = discover(texts or market_texts(), chat, **options)
    return found, {candidate.id: candidate for candidate in found.candidates}, chat


def test_each_issue_gets_a_question_turned_poles_and_its_texts():
    found, by_id, _ = run()
    noise = by_id["noise"]
    assert by_id.keys() == {"noise", "litter", "parking"}
    assert noise.definition == "Is noise bad?"
    assert (noise.favor, noise.against) == ("Little noise arises.", "Much noise arises.")
    assert set(noise.against_items) == set(noise.items) == set(map(item_id, market_texts()[::3]))
    assert (noise.favor_items, noise.notes, noise.recurrence) == (
        [],
        [],
        pytest.approx(1, abs=0.02),
    )
    assert all(issue.candidate == issue.phrase and not issue.reason for issue in found.issues)


def test_a_text_that_gives_no_reason_raises_no_issue():
    idle = "What a racket you all make in this thread."
    found, _, _ = run([*market_texts(), idle])
    assert (found.texts.no_issue, found.uncovered) == (1, [item_id(idle)])


def test_a_text_can_be_on_two_dimensions_and_on_either_side():
    both = "Hardly any noise. Much litter."

    def change(question, opening):
        if both in question and "argue" in opening:
            return "Yes" if "Little noise" in opening or "Much litter" in opening else "No"
        return None

    _, by_id, _ = run([*market_texts(), both], change)
    assert by_id["noise"].favor_items == [item_id(both)]
    assert item_id(both) in by_id["litter"].against_items


@pytest.mark.parametrize(("said", "kept"), [("Yes", True), ("No", False)])
def test_an_expected_issue_is_kept_and_marked_only_if_texts_bear_it_out(said, kept):
    def change(question, opening):
        return "crowds" in question and "Much crowds" in opening and said

    _, by_id, _ = run(market_texts() + [f"Such crowds of {w}" for w in ("men", "dogs")], change)
    assert ("crowds" in by_id, "tourism" in by_id) == (kept, False)
    if kept:
        assert by_id["crowds"].origin == "target"
        assert "from the target alone" in by_id["crowds"].notes[0]


def test_an_issue_that_the_model_finds_foreign_to_the_debate_gives_way():
    texts = market_texts() + [f"More noise, says visitor {number}." for number in range(4)]

    def change(_, opening):
        return opening == 'Issue: "noise". Answer:' and "No"

    assert list(run(texts, count=1)[1]) == ["noise"]
    assert "noise" not in run(texts, change, count=1)[1]


def test_poles_of_doubtful_direction_are_kept_and_say_so():
    def change(question, opening):
        if opening.endswith("Answer: It"):
            return odds_text(0)
        first_is_right = ("A: Little" in question) != ("No market" in question)
        return "\nA: " in question and odds_text(0.5 if first_is_right else -0.5)

    noise = run(change=change)[1]["noise"]
    assert (noise.favor, noise.notes) == ("Little noise arises.", [UNSURE])


@pytest.mark.parametrize(
    "reply",
    [
        "Is noise bad? Yes: Much noise arises. No: Ortega is a liar.",
        "Is it fun? Yes: Everybody enjoys it. No: Nobody enjoys it.",
        "Sorry.",
    ],
)
def test_an_issue_whose_wording_is_unusable_gives_way_and_is_accounted_for(reply):
    found, by_id, _ = run(change=lambda _, opening: "question of noise" in opening and reply)
    assert by_id.keys() == {"litter", "parking"}
    reasons = {issue.reason for issue in found.issues if issue.phrase == "noise"}
    assert reasons == {"It went into “noise”, for which the model wrote no usable poles."}


def test_a_question_that_only_repeats_the_target_is_no_definition():
    reply = "A night market? Yes: Little noise arises. No: Much noise arises."
    noise = run(change=lambda _, opening: "question of noise" in opening and reply)[1]["noise"]
    assert (noise.definition, noise.favor) == (
        "What the text says about noise.",
        "Little noise arises.",
    )


def test_a_model_that_can_word_nothing_gives_marked_templates():
    _, by_id, _ = run(change=lambda _, opening: "question of" in opening and "Sorry.")
    assert by_id.keys() == {"noise", "litter", "parking"}
    assert "plain template" in by_id["noise"].notes[0]


@pytest.mark.parametrize("count", [2, 3])
def test_the_overall_stance_in_other_words_is_marked_and_takes_only_a_spare_place(count):
    _, by_id, _ = run(
        change=lambda _, opening: opening == "Is noise bad? Kind:" and "general", count=count
    )
    assert len(by_id) == count
    assert [id for id in by_id if GENERAL in by_id[id].notes] == ["noise"][: count - 2]


@pytest.mark.parametrize(("kind", "expected"), [("specific", 2), ("general", 1)])
def test_a_place_that_no_text_bears_out_goes_to_a_specific_spare(kind, expected):
    texts = market_texts() + [f"More noise, says visitor {number}." for number in range(4)]
    [spare] = {"noise", "litter", "parking"} - run(texts, count=2)[1].keys()

    def change(_, opening):
        if opening.startswith("Does the author argue") and "noise" in opening:
            return "No"
        return opening == f"Is {spare} bad? Kind:" and kind

    found, by_id, _ = run(texts, change, count=2)
    assert (len(by_id), spare in by_id) == (expected, kind == "specific")
    reasons = {issue.reason for issue in found.issues if issue.phrase == "noise"}
    assert reasons == {"It went into “noise”, which too few texts turned out to address."}


def test_two_names_for_one_question_give_one_candidate():
    reply = "Is noise bad? Yes: Much din arises. No: Little din arises."

    def change(question, opening):
        if "din" in question and opening.startswith(("Issues", "The question", "Does the")):
            return {"Iss": "din", "The": reply}.get(opening[:3], "Yes")
        return None

    _, by_id, _ = run(market_texts() + [f"A din, says {n}" for n in range(3)], change)
    assert by_id.keys() == {"noise", "litter", "parking"}


def test_drafts_are_asked_for_again_where_most_fail():
    _, by_id, _ = run(
        change=lambda q, opening: "question of" in opening and "itself" not in q and "Sorry."
    )
    assert by_id["noise"].against == "Much noise arises."


def test_a_draft_of_her_own_dimension_that_stops_at_its_question_is_completed():
    def change(_, opening):
        if opening.startswith("The question of noise"):
            return "Much noise arises. No: Little noise arises." if "Yes:" in opening else "Loud?"
        return None

    noise = run(change=change, dimensions=[OwnDimension(name="noise")])[1]["noise"]
    assert (noise.favor, noise.against) == ("Little noise arises.", "Much noise arises.")


def test_a_poles_prompt_written_for_format_1_still_works(tmp_path):
    own = tmp_path / "own.jinja"
    turns = "{% call message('user') %}{{ target }}{% endcall %}{% call message('user') %}"
    own.write_text(turns + "{{ supporters_first }} {{ issue }}{% endcall %}", encoding="utf-8")
    reply = "Supporters: Little noise arises. Opponents: Much noise arises."
    _, by_id, _ = run(
        change=lambda _, last: last == "True noise" and reply, own_prompts={"poles": own}
    )
    assert by_id["noise"].favor == "Little noise arises."


def test_her_own_dimensions_come_first_and_keep_her_words():
    own = [
        OwnDimension(name="Tourism"),
        OwnDimension(name="parking", definition="Is there room?"),
        OwnDimension(name="Litter", favor="Much litter is fine.", against="Any litter is bad."),
    ]
    found, by_id, _ = run(dimensions=own, count=1)
    counts = [(c.id, len(c.items)) for c in found.candidates]
    assert counts == [("tourism", 0), ("parking", 8), ("litter", 8), ("noise", 8)]
    parking, litter = by_id["parking"], by_id["litter"]
    assert (parking.definition, parking.favor) == ("Is there room?", "Little parking arises.")
    assert (litter.favor, len(litter.favor_items)) == ("Much litter is fine.", 8)


def test_texts_in_another_language_are_answered_in_it():
    german = [f"Wieder dieser noise, sagt Nachbar {number}." for number in range(4)]
    _, _, chat = run(german, lambda _, opening: opening.endswith("written in") and "German.")
    asked = [
        r.messages for r in chat.requests if r.messages[-1].content.startswith(("Issues", "The q"))
    ]
    assert asked
    assert all("in German" in messages[0].content for messages in asked)


@pytest.mark.parametrize("texts", [["Good morning."], ["Such noise."], ["Hello.", "Such noise."]])
def test_too_little_gives_no_candidates(texts):
    assert not run(texts)[1]
