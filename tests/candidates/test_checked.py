"""The checked way, with a scripted model and a bag-of-words embedder. Texts are model-written."""

import pytest

from discovery.candidates.checked.way import CheckedWay
from discovery.candidates.measure import measure
from discovery.candidates.space import IssueSpace
from discovery.candidates.strategy import DiscoverySettings
from discovery.candidates.wording import GENERAL, UNSURE
from discovery.config import OwnDimension
from discovery.corpus.texts import Text, item_id
from discovery.models.choices import odds_text
from tests.support.models import FakeChat, FakeEmbedder, local_answer, market_texts

TARGET = "The night market"


def run(texts=None, change=lambda question, opening: None, **options):
    """`change` may give another reply than the faultless one."""

    def answer(request):
        question, opening = (turn.content for turn in request.messages[-2:])
        return change(question, opening) or local_answer(request)

    texts = [Text(item=item_id(t), source_id="", text=t) for t in texts or market_texts()]
    way, chat = CheckedWay(DiscoverySettings(TARGET, **options)), FakeChat(answer)
    space = IssueSpace(TARGET, texts, way.extract(texts, chat), FakeEmbedder())
    found = measure(space, way.find(space, chat), {})
    return found, {candidate.id: candidate for candidate in found.candidates}, chat


def test_each_issue_gets_a_question_turned_poles_and_its_texts():
    found, by_id, _ = run()
    noise = by_id["noise"]
    assert by_id.keys() == {"noise", "litter", "parking"}
    assert (noise.definition, noise.favor, noise.against) == (
        *("Is noise a trouble?", "Little noise arises.", "Much noise arises."),
    )
    assert set(noise.against_items) == set(noise.items) == set(map(item_id, market_texts()[::3]))
    assert (noise.favor_items, noise.notes, noise.recurrence) == ([], [], 1)
    assert found.saturation.settled


def test_a_text_is_not_asked_about_an_issue_that_is_far_from_it():
    turns = [request.messages[-2:] for request in run()[2].requests]
    asked = [text.content for text, claim in turns if 'argue "Much litter' in claim.content]
    assert [("litter" in text) for text in asked] == [True] * 8


def test_a_text_that_gives_no_reason_is_on_no_dimension():
    idle = "What a noise you all make in this thread."
    found, _, _ = run(
        [*market_texts(), idle],
        lambda question, opening: idle in question and "give a reason" in opening and "No",
    )
    assert (found.texts.no_issue, found.uncovered) == (1, [item_id(idle)])


def test_a_text_can_be_on_two_dimensions_and_on_either_side():
    both = "Hardly any noise, but so much litter."

    def change(question, opening):
        if both in question and opening == "Issues:":
            return "noise, litter"
        if both in question and "argue" in opening:
            return "Yes" if "Little noise" in opening or "Much litter" in opening else "No"
        return None

    _, by_id, _ = run([*market_texts(), both], change)
    assert by_id["noise"].favor_items == [item_id(both)]
    assert item_id(both) in by_id["litter"].against_items


@pytest.mark.parametrize(("said", "kept"), [("Yes", True), ("No", False)])
def test_a_proposal_is_kept_and_marked_only_if_texts_bear_it_out(said, kept):
    def change(question, opening):
        if "crowds" in question and opening.startswith(("Issues", "Does the text")):
            return "crowds of " + question.split()[-1] if opening == "Issues:" else "Yes"
        return "crowds" in question and "Much crowds" in opening and said

    _, by_id, _ = run(market_texts() + [f"Such crowds of {w}" for w in ("men", "dogs")], change)
    assert ("crowds" in by_id, "tourism" in by_id) == (kept, False)
    if kept:
        assert by_id["crowds"].origin == "target"
        assert "from the target alone" in by_id["crowds"].notes[0]


@pytest.mark.parametrize(("odds", "note"), [(0.5, "plain template"), (2, UNSURE)])
def test_poles_of_doubtful_direction_say_so(odds, note):
    def change(question, opening):
        first_is_right = ("A: Little" in question) != ("No market" in question)
        if "Is the author" in opening:
            return odds_text(0)
        return "\nA: " in question and odds_text(odds if first_is_right else -odds)

    noise = run(change=change)[1]["noise"]
    assert note in noise.notes[0]
    assert bool(noise.against_items) == (note == UNSURE)


@pytest.mark.parametrize(("stance", "worded"), [(None, True), ("Yes", False)])
def test_the_texts_turn_the_poles_where_the_model_always_picks_the_first(stance, worded):
    def change(question, opening):
        return stance if "Is the author" in opening else "\nA: " in question and "A"

    noise = run(change=change)[1]["noise"]
    assert (noise.favor == "Little noise arises.", bool(noise.notes)) == (worded, not worded)


def test_a_question_that_asks_for_the_overall_stance_is_no_dimension():
    reply = "A night market? Yes: The noise is fine. No: The noise is bad."
    _, by_id, _ = run(change=lambda _, opening: "question of noise" in opening and reply)
    assert "plain template" in by_id["noise"].notes[0]


@pytest.mark.parametrize(("count", "ids"), [(2, ["litter", "parking"]), (3, ["litter", "noise"])])
def test_the_overall_stance_in_other_words_is_marked_and_takes_only_a_spare_place(count, ids):
    found, by_id, _ = run(
        change=lambda _, opening: opening == "Is noise a trouble? Kind:" and "general", count=count
    )
    assert (sorted(by_id)[:2], len(by_id)) == (ids, count)
    assert [GENERAL in c.notes for c in found.candidates] == [False, False, True][:count]


def test_two_names_for_one_dispute_give_one_candidate():
    reply = "Is noise a trouble? Yes: Much noise arises. No: Little noise arises."

    def change(question, opening):
        if "din" in question and opening.startswith(("Issues", "The question", "Does the")):
            return {"Iss": "din", "The": reply}.get(opening[:3], "Yes")
        return None

    _, by_id, _ = run(market_texts() + [f"A din, says {n}" for n in range(3)], change)
    assert by_id.keys() == {"noise", "litter", "parking"}


@pytest.mark.parametrize(
    "first", ["Is it fun? Yes: Everybody enjoys it. No: Nobody enjoys it.", "Sorry."]
)
def test_a_draft_that_strays_is_asked_for_again(first):
    _, by_id, _ = run(
        change=lambda q, opening: "question of" in opening and "itself" not in q and first
    )
    assert by_id["noise"].against == "Much noise arises."


def test_a_draft_that_stops_at_its_question_is_completed():
    def change(_, opening):
        if opening.startswith("The question of noise"):
            return "Much noise arises. No: Little noise arises." if "Yes:" in opening else "Loud?"
        return None

    noise = run(change=change)[1]["noise"]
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
        OwnDimension(name="Parking", definition="Is there room?"),
        OwnDimension(name="Litter", favor="Much litter is fine.", against="Any litter is bad."),
    ]
    found, by_id, _ = run(dimensions=own, count=1)
    assert [(c.id, len(c.items)) for c in found.candidates] == [
        *(("tourism", 0), ("parking", 8), ("litter", 8), ("noise", 8))
    ]
    assert (by_id["parking"].definition, by_id["parking"].favor) == (
        *("Is there room?", "Little Parking arises."),
    )
    assert (by_id["litter"].favor, len(by_id["litter"].favor_items)) == ("Much litter is fine.", 8)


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
